// What the timings of allocation and of locks share.
import java.util.Arrays;
import java.util.List;
import java.util.Map;
import java.util.function.Function;

final class Rounds {
    private static final int ROUNDS = 7;

    /** A loop that each of some threads runs this many times. */
    record Kind<L>(int count, int threads, L loop) {}

    private Rounds() {}

    /** Prints the median nanoseconds for one operation of each kind that is named, or of all. */
    static <L> void report(String[] names, Map<String, Kind<L>> kinds, Function<Kind<L>, List<Thread>> prepare)
            throws InterruptedException {
        for (String name : names.length > 0 ? List.of(names) : kinds.keySet()) {
            Kind<L> kind = kinds.get(name);
            long[] times = new long[ROUNDS];
            for (int round = 0; round < ROUNDS; round++) {
                times[round] = time(prepare.apply(kind));
            }
            Arrays.sort(times);
            System.out.printf("%-18s %8.1f%n", name, (double) times[ROUNDS / 2] / kind.count / kind.threads);
        }
    }

    private static long time(List<Thread> threads) throws InterruptedException {
        long start = System.nanoTime();
        threads.forEach(Thread::start);
        for (Thread thread : threads) {
            thread.join();
        }
        return System.nanoTime() - start;
    }
}
