import java.util.ArrayList;
import java.util.Comparator;
import java.util.List;
import java.util.function.ToLongBiFunction;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import java.util.stream.Stream;

// Streams whose stages the compiler removes, and which late in the run meet what it did not expect.
public class FoldedStreams {
    static final int ROUNDS = 6000;
    static Stream<Integer> kept;

    static boolean isLate(int round) {
        return round > ROUNDS - 40;
    }

    static long sum(List<Integer> numbers, int round) {
        return numbers.stream().filter(n -> n % 3 != 0).mapToLong(n -> isLate(round) && n == 7 ? -n : n * 2).sum();
    }

    static long thrown(List<Integer> numbers, int round) {
        return numbers.stream().map(n -> 100 / (isLate(round) ? n - 5 : n)).reduce(0, Integer::sum);
    }

    static long modified(List<Integer> numbers, int round) {
        return numbers.stream().peek(n -> { if (isLate(round) && n == 4) numbers.add(9); }).filter(n -> n > 2).count();
    }

    static long first(List<Integer> numbers, int round) {
        return numbers.stream().skip(round % 3).limit(round % 7).filter(n -> n > 3).findFirst().orElse(-1);
    }

    static long nested(List<Integer> numbers, int round) {
        return numbers.stream().flatMapToInt(n -> IntStream.range(0, n % 3)).map(n -> n + round).distinct().sum();
    }

    static long sorted(List<Integer> numbers, int round) {
        return numbers.stream().sorted(Comparator.comparing(n -> n * round % 5)).toList().hashCode();
    }

    static long grouped(List<Integer> numbers, int round) {
        return numbers.stream().collect(Collectors.groupingBy(n -> (n + round) % 3, Collectors.counting())).hashCode();
    }

    static long parallel(List<Integer> numbers, int round) {
        Stream<Integer> stream = numbers.stream().map(n -> n + round);
        return (isLate(round) ? stream.parallel() : stream).mapToInt(n -> n).max().orElse(0);
    }

    static long reused(List<Integer> numbers, int round) {
        Stream<Integer> stream = numbers.stream().map(n -> n + 1);
        if (isLate(round)) kept = stream;
        return stream.filter(n -> n > 4).count() + (isLate(round) ? kept.count() : 0);
    }

    public static void main(String[] args) {
        List<ToLongBiFunction<List<Integer>, Integer>> streams = List.of(FoldedStreams::sum, FoldedStreams::thrown,
                FoldedStreams::modified, FoldedStreams::first, FoldedStreams::nested, FoldedStreams::sorted,
                FoldedStreams::grouped, FoldedStreams::parallel, FoldedStreams::reused);
        for (var stream : streams) {
            long hash = 0;
            for (int round = 0; round < ROUNDS; round++) {
                try {
                    hash = hash * 31 + stream.applyAsLong(new ArrayList<>(List.of(7, 1, 4, 6, 5, 2)), round);
                } catch (RuntimeException e) {
                    hash = hash * 31 + e.getClass().getName().hashCode();
                }
            }
            System.out.println(hash);
        }
    }
}
