// Builds a large live heap of one shape, then keeps changing it. Arguments: map|tree|array|cache MEGABYTES [ROUNDS]
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.Map;
import java.util.SplittableRandom;

public final class LargeHeap {
    private static final SplittableRandom RANDOM = new SplittableRandom(1);

    /** Replaces about a tenth of the live data, and returns a checksum of what it dropped. */
    private interface Round {
        long run();
    }

    private record Account(long balance, String owner) {}

    private record Tree(Tree left, Tree right) {
        static Tree of(int depth) {
            return depth == 0 ? new Tree(null, null) : new Tree(of(depth - 1), of(depth - 1));
        }

        int size() {
            return left == null ? 1 : 1 + left.size() + right.size();
        }
    }

    /** A hash map whose values are replaced at random. */
    private static Round map(long bytes) {
        int size = (int) (bytes / 136);
        Map<Integer, Account> accounts = new HashMap<>();
        for (int key = 0; key < size; key++) {
            accounts.put(key * 0x9E3779B9, new Account(key, "o" + key));
        }
        return () -> {
            long sum = 0;
            for (int i = 0; i < size / 10; i++) {
                int key = RANDOM.nextInt(size);
                sum += accounts.put(key * 0x9E3779B9, new Account(i, "o" + key)).balance();
            }
            return sum;
        };
    }

    /** Binary trees, of which whole ones are replaced. */
    private static Round tree(long bytes) {
        Tree[] forest = new Tree[(int) (bytes >> 19)];
        java.util.Arrays.setAll(forest, index -> Tree.of(14));
        return () -> {
            long sum = 0;
            for (int i = 0; i < forest.length / 10; i++) {
                int index = RANDOM.nextInt(forest.length);
                sum += forest[index].size() + Tree.of(14).size();
                forest[index] = Tree.of(14);
            }
            return sum;
        };
    }

    /** One array of references, with stores all over it. */
    private static Round array(long bytes) {
        long[][] cells = new long[(int) (bytes / 36)][];
        java.util.Arrays.setAll(cells, index -> new long[] {index, 0});
        return () -> {
            long sum = 0;
            for (int i = 0; i < cells.length / 10; i++) {
                int index = RANDOM.nextInt(cells.length);
                sum += cells[index][0];
                cells[index] = new long[] {i, sum};
            }
            return sum;
        };
    }

    /** A cache that drops the entry that was used least recently. Half of its look-ups miss. */
    private static Round cache(long bytes) {
        int size = (int) (bytes / 340);
        Map<Integer, byte[]> cache = new LinkedHashMap<>(16, 0.75f, true);
        for (int key = 0; key < size; key++) {
            cache.put(2 * key, new byte[64 + RANDOM.nextInt(384)]);
        }
        return () -> {
            long sum = 0;
            for (int i = 0; i < size / 5; i++) {
                sum += cache.computeIfAbsent(RANDOM.nextInt(2 * size), key -> new byte[64 + RANDOM.nextInt(384)]).length;
                if (cache.size() > size) {
                    cache.remove(cache.keySet().iterator().next());
                }
            }
            return sum;
        };
    }

    public static void main(String[] args) {
        long bytes = Long.parseLong(args[1]) << 20;
        Round round = switch (args[0]) {
            case "map" -> map(bytes);
            case "tree" -> tree(bytes);
            case "array" -> array(bytes);
            case "cache" -> cache(bytes);
            default -> throw new IllegalArgumentException(args[0]);
        };
        long checksum = 0;
        for (int i = 1; i <= (args.length > 2 ? Integer.parseInt(args[2]) : 12); i++) {
            long start = System.nanoTime();
            checksum = 31 * checksum + round.run();
            System.err.println("round " + i + " " + (System.nanoTime() - start));
        }
        System.out.println("checksum " + checksum);
    }
}
