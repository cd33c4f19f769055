// Workers allocate, lock and call through hot code, while classes that break its assumptions are loaded and dropped.
import java.io.IOException;
import java.io.InputStream;
import java.lang.ref.SoftReference;
import java.util.concurrent.atomic.AtomicLong;
import java.util.concurrent.atomic.AtomicReferenceArray;

public class Churn {
    /** The offset is 0 here, and 1 in every subclass. */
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
    static final AtomicReferenceArray<SoftReference<Node>> KEPT = new AtomicReferenceArray<>(64);
    static final Thread[] WORKERS = new Thread[3];
    static final AtomicLong WRONG = new AtomicLong(), STEPS = new AtomicLong();
    static volatile Base current = new Base();
    static volatile boolean isOver;
    static long lockedSteps;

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
        // The reference is allocated first, and another thread's collection may make it old before it is filled in.
        SoftReference<Node> before = KEPT.getAndSet(round & 63, new SoftReference<>(new Node(7, null)));
        if (before != null && before.get().value != 7) WRONG.incrementAndGet();
        STEPS.incrementAndGet();
    }

    static byte[] classFile(String name) throws IOException {
        try (InputStream in = Churn.class.getResourceAsStream(name + ".class")) { return in.readAllBytes(); }
    }

    static void startWorkers() {
        for (int i = 0; i < WORKERS.length; i++) {
            WORKERS[i] = new Thread(() -> { for (int round = 0; !isOver; round++) step(round); });
            WORKERS[i].start();
        }
    }

    /** Answers with the number of wrong values and lost steps. */
    static long stopWorkers() throws InterruptedException {
        isOver = true;
        for (Thread worker : WORKERS) worker.join();
        return WRONG.get() + Math.abs(STEPS.get() - lockedSteps);
    }

    public static void main(String[] args) throws Exception {
        byte[] guest = classFile("Churn$Guest");
        startWorkers();
        for (int round = 1; round <= 24; round++) {
            for (long before = STEPS.get(); STEPS.get() - before < 500; ) Thread.sleep(1);
            current = round % 4 < 2 ? new Base() : (Base) new Loader().define(guest).getConstructor().newInstance();
            if (round % 4 == 1) System.gc();
        }
        System.out.println(stopWorkers() + " wrong");
    }
}
