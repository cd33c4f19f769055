// Workers allocate, lock and call through hot code, while classes that break its assumptions are loaded and dropped.
// With a number of seconds it goes on for that long, and reports its resident memory.
import java.io.IOException;
import java.io.InputStream;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.stream.Stream;

public class Churn {
    public static class Base {
        public int offset() { return 0; }
    }

    public static final class Guest extends Base {
        @Override public int offset() { return 1; }
    }

    static final class Loader extends ClassLoader {
        Class<?> define(byte[] bytes) { return defineClass(null, bytes, 0, bytes.length); }
    }

    record Node(int value, Node next) {}

    static final Node[] SHARED = new Node[64];
    static final AtomicInteger WRONG = new AtomicInteger(), STEPS = new AtomicInteger();
    static volatile Base current = new Base();
    static volatile boolean isOver;
    static int lockedSteps;

    static synchronized void count() { lockedSteps++; }

    static synchronized Node swap(int slot, Node list) {
        count();
        Node before = SHARED[slot];
        SHARED[slot] = list;
        return before;
    }

    static void step(int round) {
        Base base = current;
        Node list = null;
        for (int i = 0; i < 20; i++) list = new Node(i + base.offset() - (base.getClass() == Base.class ? 0 : 1), list);
        int expected = 20;
        for (Node node = swap(round & 63, list); node != null; node = node.next) {
            if (node.value != --expected) WRONG.incrementAndGet();
        }
        STEPS.incrementAndGet();
    }

    static String resident() throws IOException {
        try (Stream<String> lines = Files.lines(Path.of("/proc/self/status"))) {
            return lines.filter(line -> line.startsWith("VmRSS")).findFirst().orElseThrow();
        }
    }

    public static void main(String[] args) throws Exception {
        byte[] guest;
        try (InputStream in = Churn.class.getResourceAsStream("Churn$Guest.class")) { guest = in.readAllBytes(); }
        Thread[] workers = new Thread[3];
        for (int i = 0; i < workers.length; i++) {
            workers[i] = new Thread(() -> { for (int round = 0; !isOver; round++) step(round); });
            workers[i].start();
        }
        long end = System.currentTimeMillis() + (args.length == 0 ? 0 : 1000L * Integer.parseInt(args[0]));
        for (int round = 1; round <= 24 || System.currentTimeMillis() < end; round++) {
            for (int before = STEPS.get(); STEPS.get() - before < 500; ) Thread.sleep(1);
            current = round % 4 < 2 ? new Base() : (Base) new Loader().define(guest).getConstructor().newInstance();
            if (round % 4 == 1) System.gc();
            if (round % 500 == 0) System.out.println(round + " " + resident());
        }
        isOver = true;
        for (Thread worker : workers) worker.join();
        System.out.println("wrong " + WRONG + ", uncounted " + (STEPS.get() - lockedSteps));
    }
}
