// Uses up one resource, gives it back, and shows that the VM still works.
import java.io.ByteArrayOutputStream;
import java.io.DataOutputStream;
import java.io.FileInputStream;
import java.io.IOException;
import java.lang.ref.Reference;
import java.lang.ref.ReferenceQueue;
import java.lang.ref.WeakReference;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.CountDownLatch;
import java.util.concurrent.atomic.AtomicInteger;

public class Exhaust {
    record Link(Link next, long[] payload) {}

    /** Starts up to this many threads, which keep an object and wait on one monitor while the heap is collected. */
    static void threads(int most) throws InterruptedException {
        CountDownLatch release = new CountDownLatch(1);
        AtomicInteger intact = new AtomicInteger();
        List<Thread> started = new ArrayList<>();
        String outcome = "started all";
        try {
            while (started.size() < most) {
                int id = started.size();
                Thread thread = new Thread(() -> {
                    int[] own = {id};
                    try {
                        release.await();
                    } catch (InterruptedException unexpected) {
                        return;
                    }
                    synchronized (started) { if (own[0] == id) intact.incrementAndGet(); }
                });
                thread.start();
                started.add(thread);
            }
        } catch (OutOfMemoryError e) {
            outcome = e.getMessage().split(":")[0];
        }
        // The VM now wants threads of its own, to compile this loop and to enqueue the reference.
        ReferenceQueue<Object> queue = new ReferenceQueue<>();
        Reference<Object> reference = new WeakReference<>(new Object(), queue);
        for (int i = 0; i < 300_000; i++) intact.set(0);
        System.gc();
        Thread.sleep(20);
        synchronized (started) {
            release.countDown();
            System.gc();
        }
        for (Thread thread : started) thread.join();
        if (queue.remove() != reference) throw new AssertionError();
        System.out.println(outcome + ", intact " + (intact.get() == started.size()));
    }

    /** Several threads fill the heap at once. */
    static void heap() throws InterruptedException {
        AtomicInteger errors = new AtomicInteger(0);
        Runnable fill = () -> {
            try {
                for (Link chain = null; ; ) chain = new Link(chain, new long[chain == null ? 1 : chain.payload.length % 500 + 1]);
            } catch (OutOfMemoryError e) {
                errors.incrementAndGet();
            }
        };
        Object gate = new Object();
        Thread[] threads = new Thread[4];
        synchronized (gate) {
            for (int i = 0; i < threads.length; i++) {
                threads[i] = new Thread(() -> { synchronized (gate) { errors.get(); } fill.run(); });
                threads[i].start();
            }
        }
        for (Thread thread : threads) thread.join();
        System.out.println(errors + " errors");
    }

    record Pair(Object first, Object second) {}

    static Object grow(Object chain, int count) {
        for (int i = 0; i < count; i++) chain = new Pair(new Pair(null, null), chain);
        return chain;
    }

    /** A counted loop without calls, whose objects escape analysis has moved, fills the heap. */
    static void heapInLoop() {
        for (int i = 0; i < 2000; i++) grow(null, 100);
        try {
            grow(null, 1_000_000_000);
        } catch (OutOfMemoryError e) {
            System.out.println(e.getMessage());
        }
    }

    /** An empty class with a megabyte of constants. */
    static byte[] bulkyClass() throws IOException {
        ByteArrayOutputStream bytes = new ByteArrayOutputStream();
        DataOutputStream out = new DataOutputStream(bytes);
        out.writeLong(0xcafebabe_0000_003dL);
        out.writeShort(21);
        for (int i = 0; i < 18; i++) {
            out.writeByte(1);
            out.writeUTF(i == 0 ? "Bulky" : i == 1 ? "java/lang/Object" : String.valueOf((char) ('a' + i)).repeat(65_535));
        }
        out.write(new byte[] {7, 0, 1, 7, 0, 2});
        for (int word : new int[] {0x21, 19, 20, 0, 0, 0, 0}) out.writeShort(word);
        return bytes.toByteArray();
    }

    static void metadata() throws IOException {
        byte[] bulky = bulkyClass();
        List<Class<?>> kept = new ArrayList<>();
        try {
            while (true) kept.add(new Churn.Loader().define(bulky));
        } catch (OutOfMemoryError e) {
            kept.clear();
            System.out.println(e.getMessage() + ", then " + new Churn.Loader().define(bulky).getName());
        }
    }

    static void descriptors() throws IOException {
        List<FileInputStream> open = new ArrayList<>();
        try {
            while (true) open.add(new FileInputStream("/dev/null"));
        } catch (IOException e) {
            System.out.println(String.format("%s", e.getClass().getSimpleName()));
        }
        for (FileInputStream stream : open) stream.close();
    }

    public static void main(String[] args) throws Exception {
        switch (args[0]) {
            case "threads" -> threads(Integer.parseInt(args[1]));
            case "heap" -> heap();
            case "heap-in-loop" -> heapInLoop();
            case "metadata" -> metadata();
            case "descriptors" -> descriptors();
            case "max-memory" -> System.out.println(Runtime.getRuntime().maxMemory() >> 20);
            default -> throw new IllegalArgumentException(args[0]);
        }
        threads(2);
    }
}
