// Virtual threads that sleep, park, wait, are interrupted and fail.
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.CountDownLatch;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import java.util.concurrent.Future;
import java.util.concurrent.SynchronousQueue;
import java.util.concurrent.locks.LockSupport;

public class VirtualThreads {
    static final ThreadLocal<Integer> NUMBER = new ThreadLocal<>();

    static void allAreAliveAtOnce(int count) throws Exception {
        CountDownLatch started = new CountDownLatch(count);
        List<Future<Integer>> results = new ArrayList<>();
        try (ExecutorService executor = Executors.newVirtualThreadPerTaskExecutor()) {
            for (int i = 0; i < count; i++) {
                int number = i;
                results.add(executor.submit(() -> {
                    NUMBER.set(number);
                    started.countDown();
                    started.await();
                    Thread.sleep(Duration.ofNanos(1000));
                    return Thread.currentThread().isVirtual() ? NUMBER.get() : 0;
                }));
            }
        }
        System.out.println(results.stream().mapToInt(Future::resultNow).sum());
    }

    static void isInterruptedWhileParked() throws Exception {
        Thread sleeper = Thread.ofVirtual().name("sleeper").unstarted(() -> {
            while (!Thread.currentThread().isInterrupted()) {
                LockSupport.park();
            }
        });
        System.out.println(sleeper.getState() + " " + sleeper.isDaemon() + " " + sleeper.getThreadGroup().getName());
        sleeper.start();
        while (sleeper.getState() != Thread.State.WAITING) {
            Thread.yield();
        }
        System.out.println(Thread.getAllStackTraces().containsKey(sleeper));
        sleeper.interrupt();
        System.out.println(sleeper.join(Duration.ofMinutes(1)) + " " + sleeper.getState());
    }

    static void failsToItsHandler() throws Exception {
        SynchronousQueue<String> messages = new SynchronousQueue<>();
        Thread.ofVirtual().name("failing").uncaughtExceptionHandler((thread, failure) -> {
            while (!messages.offer(thread.getName() + " " + failure)) {
                Thread.yield();
            }
        }).start(() -> {
            throw new IllegalStateException("thrown");
        });
        System.out.println(messages.take());
    }

    public static void main(String[] args) throws Exception {
        allAreAliveAtOnce(args.length == 0 ? 200 : Integer.parseInt(args[0]));
        isInterruptedWhileParked();
        failsToItsHandler();
        // It does not keep the VM alive.
        Thread.startVirtualThread(LockSupport::park);
    }
}
