// Short strings and numbers of many lengths, in an order that no branch predictor learns.
import java.util.HashMap;
import java.util.Map;
import java.util.Random;

public final class Words {
    private static final int COUNT = 1 << 14;
    private static final int DIFFERENT = 500;

    private static int cursor;

    /** The work takes up where it left off, so its result is only the count. */
    private static void time(String name, Step step) throws Throwable {
        Feature.time(name, count -> {
            int from = cursor;
            cursor = (from + count) % (COUNT - 1000);
            Feature.sink = step.run(from, from + count);
            return count;
        });
    }

    private interface Step {
        long run(int from, int end);
    }

    private Words() {}

    public static void main(String[] args) throws Throwable {
        Random random = new Random(1);
        String letters = random.ints(DIFFERENT + 20, 'a', 'z' + 1)
                .collect(StringBuilder::new, StringBuilder::appendCodePoint, StringBuilder::append).toString();
        String[] words = new String[COUNT], copies = new String[COUNT];
        int[] starts = random.ints(COUNT, 0, DIFFERENT).toArray(), ends = new int[COUNT], numbers = new int[COUNT];
        Map<String, Integer> places = new HashMap<>();
        for (int i = 0; i < COUNT; i++) {
            ends[i] = starts[i] + 1 + starts[i] % 13;
            words[i] = letters.substring(starts[i], ends[i]);
            copies[i] = letters.substring(starts[i], ends[i]);
            numbers[i] = random.nextInt() >>> random.nextInt(8, 32);
            places.putIfAbsent(letters.substring(starts[i], ends[i]), starts[i]);
        }
        time("words, equals", (from, end) -> {
            long sum = 0;
            for (int i = from; i < end; i++) {
                sum += words[i].equals(copies[i]) ? 1 : 0;
            }
            return sum;
        });
        time("words, compareTo", (from, end) -> {
            long sum = 0;
            for (int i = from; i < end; i++) {
                sum += words[i].compareTo(copies[i + 1]);
            }
            return sum;
        });
        time("words, substring", (from, end) -> {
            for (int i = from; i < end; i++) {
                Feature.sink = letters.substring(starts[i], ends[i]);
            }
            return 0;
        });
        time("words, cut and looked up", (from, end) -> {
            long sum = 0;
            for (int i = from; i < end; i++) {
                sum += places.get(letters.substring(starts[i], ends[i]));
            }
            return sum;
        });
        time("words, concatenated", (from, end) -> {
            for (int i = from; i < end; i++) {
                Feature.sink = words[i] + ": " + words[i + 1];
            }
            return 0;
        });
        StringBuilder text = new StringBuilder();
        time("words, appended", (from, end) -> {
            text.setLength(0);
            for (int i = from; i < end; i++) {
                text.append(words[i]).append(", ");
            }
            return text.length();
        });
        time("numbers, appended", (from, end) -> {
            text.setLength(0);
            for (int i = from; i < end; i++) {
                text.append(numbers[i]).append(' ');
            }
            return text.length();
        });
        time("numbers, concatenated", (from, end) -> {
            for (int i = from; i < end; i++) {
                Feature.sink = "item " + numbers[i];
            }
            return 0;
        });
    }
}
