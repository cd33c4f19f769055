// Times kinds of allocation and of reference stores, in nanoseconds for each. Arguments: the kinds, by default all.
import java.lang.ref.WeakReference;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;

public final class Allocations {
    private static final int ROUNDS = 7;
    private static final byte[] BYTES = new byte[20_000];
    private static final String[] NAMES = new String[5_000];

    /** Does something this many times, keeping the results in a ring of 64. */
    private interface Loop {
        void run(Object[] ring, int count);
    }

    private record Kind(int count, int threads, Loop loop) {}

    private record Pair(Object first, Object second) {}

    private static void pairs(Object[] ring, int count) {
        for (int i = 0; i < count; i++) {
            ring[i & 63] = new Pair(new Pair(ring, null), new Pair(null, ring));
        }
    }

    private static void stores(Object[] ring, int count) {
        for (int i = 0; i < count; i++) {
            ring[i & 31] = ring[32 + (i * 7 & 31)];
        }
    }

    private static Map<String, Kind> kinds() {
        Map<String, Kind> kinds = new LinkedHashMap<>();
        kinds.put("pairs", new Kind(2_000_000, 1, Allocations::pairs));
        kinds.put("pairs-2-threads", new Kind(2_000_000, 2, Allocations::pairs));
        kinds.put("pairs-16-threads", new Kind(400_000, 16, Allocations::pairs));
        kinds.put("stores", new Kind(10_000_000, 1, Allocations::stores));
        kinds.put("stores-2-threads", new Kind(10_000_000, 2, Allocations::stores));
        kinds.put("weak", new Kind(1_000_000, 1, (ring, count) -> {
            for (int i = 0; i < count; i++) {
                ring[i & 63] = new WeakReference<>(ring);
            }
        }));
        kinds.put("matrix-3x3", new Kind(300_000, 1, (ring, count) -> {
            for (int i = 0; i < count; i++) {
                ring[i & 63] = new double[3][3];
            }
        }));
        kinds.put("matrix-nxn", new Kind(100_000, 1, (ring, count) -> {
            for (int i = 0; i < count; i++) {
                ring[i & 63] = new int[2 + (i & 7)][2 + (i & 7)];
            }
        }));
        kinds.put("clone", new Kind(10_000, 1, (ring, count) -> {
            for (int i = 0; i < count; i++) {
                ring[i & 3] = BYTES.clone();
            }
        }));
        kinds.put("copy-of", new Kind(5_000, 1, (ring, count) -> {
            for (int i = 0; i < count; i++) {
                ring[i & 3] = Arrays.copyOf(BYTES, 24_000);
                ring[i & 3] = Arrays.copyOf(NAMES, 6_000);
            }
        }));
        kinds.put("growing", new Kind(2_000, 1, (ring, count) -> {
            for (int i = 0; i < count; i++) {
                StringBuilder text = new StringBuilder();
                List<String> lines = new ArrayList<>();
                while (text.length() < 20_000) {
                    text.append("a line of text that is added again and again\n");
                    lines.add("line");
                }
                ring[i & 3] = new Pair(text.toString(), lines.toArray());
            }
        }));
        return kinds;
    }

    private static long time(Kind kind, Object[][] rings) throws InterruptedException {
        List<Thread> threads = Arrays.stream(rings).map(ring -> new Thread(() -> kind.loop.run(ring, kind.count))).toList();
        long start = System.nanoTime();
        threads.forEach(Thread::start);
        for (Thread thread : threads) {
            thread.join();
        }
        return System.nanoTime() - start;
    }

    public static void main(String[] args) throws InterruptedException {
        Map<String, Kind> kinds = kinds();
        for (String name : args.length > 0 ? List.of(args) : kinds.keySet()) {
            Kind kind = kinds.get(name);
            Object[][] rings = new Object[kind.threads][64];
            Arrays.stream(rings).forEach(ring -> Arrays.fill(ring, name));
            System.gc();
            long best = Long.MAX_VALUE;
            for (int round = 0; round < ROUNDS; round++) {
                best = Math.min(best, time(kind, rings));
            }
            System.out.printf("%-18s %8.1f%n", name, (double) best / kind.count / kind.threads);
        }
    }
}
