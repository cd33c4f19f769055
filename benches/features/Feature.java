// Times small pieces of work: prints a checksum of each on stdout, and its nanoseconds for one operation on stderr.
import java.util.Arrays;
import java.util.regex.Pattern;

public final class Feature {
    /** Does an operation {@code count} times, and returns a value that depends on nothing but the count. */
    public interface Work {
        long repeat(int count) throws Throwable;
    }

    /** Keeps objects from being optimized away. */
    public static Object sink;
    /** Does the same for the work whose only effect is its result. */
    private static volatile long result;

    private static final int BATCHES = 30;
    private static final long BATCH_NANOS = Long.getLong("feature.millis", 900) * 1_000_000 / BATCHES;
    private static final Pattern WANTED =
            Pattern.compile(System.getProperty("feature.names", ""), Pattern.CASE_INSENSITIVE);

    private Feature() {}

    /** Reports the median of the last third of the batches, if the name is wanted. */
    public static void time(String name, Work work) throws Throwable {
        if (!WANTED.matcher(name).find()) {
            return;
        }
        double[] nanos = new double[BATCHES];
        for (int batch = 0, count = 1; batch < BATCHES; batch++) {
            long start = System.nanoTime(), operations = 0, elapsed;
            do {
                result = work.repeat(count);
                operations += count;
                elapsed = System.nanoTime() - start;
            } while (elapsed < BATCH_NANOS);
            nanos[batch] = (double) elapsed / operations;
            // Many short calls, so that the whole method is compiled and not only its loop.
            count = (int) Math.max(1, Math.min(1000, 100_000 / nanos[batch]));
        }
        Arrays.sort(nanos, BATCHES * 2 / 3, BATCHES);
        System.out.println(name + " " + work.repeat(2));
        System.err.println("feature " + nanos[BATCHES * 5 / 6] + " " + name);
    }

    /** Runs the work on several threads at once, and adds their results. */
    public static long together(int count, Work... works) throws InterruptedException {
        long[] results = new long[works.length];
        Thread[] threads = new Thread[works.length];
        for (int i = 0; i < works.length; i++) {
            int index = i;
            threads[i] = new Thread(() -> {
                try {
                    results[index] = works[index].repeat(count);
                } catch (Throwable failure) {
                    failure.printStackTrace();
                    System.exit(1);
                }
            });
            threads[i].start();
        }
        for (Thread thread : threads) {
            thread.join();
        }
        return Arrays.stream(results).sum();
    }
}
