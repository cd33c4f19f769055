// Times kinds of allocation and of reference stores, in nanoseconds for each. Arguments: the kinds, by default all.
import java.lang.ref.WeakReference;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;

public final class Allocations {
    private static final byte[] BYTES = new byte[20_000];
    private static final String[] NAMES = new String[5_000];

    /** Does something this many times, keeping the results in a ring of 64. */
    private interface Loop {
        void run(Object[] ring, int count);
    }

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

    private static Map<String, Rounds.Kind<Loop>> kinds() {
        Map<String, Rounds.Kind<Loop>> kinds = new LinkedHashMap<>();
        kinds.put("pairs", new Rounds.Kind<>(2_000_000, 1, Allocations::pairs));
        kinds.put("pairs-2-threads", new Rounds.Kind<>(2_000_000, 2, Allocations::pairs));
        kinds.put("pairs-16-threads", new Rounds.Kind<>(400_000, 16, Allocations::pairs));
        kinds.put("stores", new Rounds.Kind<>(10_000_000, 1, Allocations::stores));
        kinds.put("stores-2-threads", new Rounds.Kind<>(10_000_000, 2, Allocations::stores));
        kinds.put("weak", new Rounds.Kind<>(1_000_000, 1, (ring, count) -> {
            for (int i = 0; i < count; i++) {
                ring[i & 63] = new WeakReference<>(ring);
            }
        }));
        kinds.put("matrix-3x3", new Rounds.Kind<>(300_000, 1, (ring, count) -> {
            for (int i = 0; i < count; i++) {
                ring[i & 63] = new double[3][3];
            }
        }));
        kinds.put("matrix-nxn", new Rounds.Kind<>(100_000, 1, (ring, count) -> {
            for (int i = 0; i < count; i++) {
                ring[i & 63] = new int[2 + (i & 7)][2 + (i & 7)];
            }
        }));
        kinds.put("clone", new Rounds.Kind<>(10_000, 1, (ring, count) -> {
            for (int i = 0; i < count; i++) {
                ring[i & 3] = BYTES.clone();
            }
        }));
        kinds.put("copy-of", new Rounds.Kind<>(5_000, 1, (ring, count) -> {
            for (int i = 0; i < count; i++) {
                ring[i & 3] = Arrays.copyOf(BYTES, 24_000);
                ring[i & 3] = Arrays.copyOf(NAMES, 6_000);
            }
        }));
        kinds.put("growing", new Rounds.Kind<>(2_000, 1, (ring, count) -> {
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

    private static List<Thread> prepare(Rounds.Kind<Loop> kind) {
        Object[][] rings = new Object[kind.threads()][64];
        Arrays.stream(rings).forEach(ring -> Arrays.fill(ring, kind));
        // The rings are to be old, as most objects that a program stores into are.
        System.gc();
        return Arrays.stream(rings).map(ring -> new Thread(() -> kind.loop().run(ring, kind.count()))).toList();
    }

    public static void main(String[] args) throws InterruptedException {
        Rounds.report(args, kinds(), Allocations::prepare);
    }
}
