import java.util.concurrent.CountDownLatch;

/** Stops threads wherever they are, as a prompt does on Ctrl-C. Newer JDKs refuse to. */
public class Stops {
    static final Object LOCK = new Object();
    static volatile long rounds;
    static Object last;

    interface Work {
        void run() throws InterruptedException;
    }

    static long fibonacci(int n) {
        rounds++;
        return n < 2 ? n : fibonacci(n - 1) + fibonacci(n - 2);
    }

    static void spin() {
        synchronized (LOCK) {
            while (true) rounds++;
        }
    }

    static final class Mortal {
        @Override
        @SuppressWarnings({"deprecation", "removal"})
        protected void finalize() {
            last = null;
        }
    }

    /** Most of its time goes into Java code that the VM calls for it, to make an exception or to register a finalizer. */
    static void useTheVm(int[] none, int rows, int columns) {
        try {
            last = none != null ? none[0] : rows > 0 ? new int[rows][columns] : new Mortal();
        } catch (RuntimeException expected) {
            last = expected;
        }
        rounds += 40;
    }

    static void await() throws InterruptedException {
        synchronized (LOCK) {
            LOCK.wait();
        }
    }

    @SuppressWarnings({"deprecation", "removal"})
    static void stop(String name, Work work) throws InterruptedException {
        rounds = 0;
        Thread thread = new Thread(() -> {
            try {
                work.run();
            } catch (Throwable thrown) {
                System.out.println(name + " " + thrown + " " + Thread.holdsLock(LOCK));
            }
        });
        thread.setDaemon(true);
        thread.start();
        while (rounds < 300_000 && thread.getState() == Thread.State.RUNNABLE) Thread.yield();
        thread.stop();
        thread.join();
    }

    public static void main(String[] args) throws InterruptedException {
        stop("loop", Stops::spin);
        stop("recursion", () -> fibonacci(90));
        for (int i = 0; i < 4; i++) {
            stop("bad index", () -> { while (true) useTheVm(new int[0], 0, 0); });
            stop("bad size", () -> { while (true) useTheVm(null, 1, -1); });
            stop("finalizer", () -> { while (true) useTheVm(null, 0, 0); });
        }
        stop("sleep", () -> Thread.sleep(Long.MAX_VALUE));
        stop("wait", Stops::await);
        stop("park", () -> new CountDownLatch(1).await());
    }
}
