// Uses up one resource, gives it back, and shows that the VM still works.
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
            case "descriptors" -> descriptors();
            case "max-memory" -> System.out.println(Runtime.getRuntime().maxMemory() >> 20);
            default -> throw new IllegalArgumentException(args[0]);
        }
        threads(2);
    }
}
