// Locks, hand-overs between threads, and their start.
import java.util.concurrent.ArrayBlockingQueue;
import java.util.concurrent.BlockingQueue;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import java.util.concurrent.SynchronousQueue;
import java.util.concurrent.atomic.AtomicLong;
import java.util.concurrent.locks.ReentrantLock;

public final class Threads {
    private static final Object MONITOR = new Object();
    private static final ReentrantLock LOCK = new ReentrantLock();
    private static final ThreadLocal<int[]> LOCAL = ThreadLocal.withInitial(() -> new int[] {1});
    private static long shared;

    private static long countInMonitor(int count) {
        for (int i = 0; i < count; i++) {
            synchronized (MONITOR) {
                shared++;
            }
        }
        return count;
    }

    private static long countInLock(int count) {
        for (int i = 0; i < count; i++) {
            LOCK.lock();
            shared++;
            LOCK.unlock();
        }
        return count;
    }

    private static long takeTurns(int count, int parity) throws InterruptedException {
        synchronized (MONITOR) {
            for (int i = 0; i < count; i++) {
                while ((shared & 1) != parity) {
                    MONITOR.wait();
                }
                shared++;
                MONITOR.notify();
            }
        }
        return count;
    }

    private static long pass(int items, BlockingQueue<Integer> queue) throws InterruptedException {
        return Feature.together(items, count -> {
            for (int i = 0; i < count; i++) {
                queue.put(i);
            }
            return 0;
        }, count -> {
            long sum = 0;
            for (int i = 0; i < count; i++) {
                sum += queue.take();
            }
            return sum;
        });
    }

    private Threads() {}

    public static void main(String[] args) throws Throwable {
        Feature.time("synchronized, uncontended", Threads::countInMonitor);
        Feature.time("ReentrantLock, uncontended", Threads::countInLock);
        Feature.time("synchronized, nested", count -> {
            long sum = 0;
            for (int i = 0; i < count; i++) {
                synchronized (MONITOR) {
                    sum += countInMonitor(2);
                }
            }
            return sum;
        });
        Feature.time("StringBuffer, local", count -> {
            long sum = 0;
            for (int i = 0; i < count; i++) {
                sum += new StringBuffer().append("item ").append(i).append(',').toString().length();
            }
            return sum;
        });
        StringBuffer buffer = new StringBuffer();
        Feature.time("StringBuffer, shared", count -> {
            long sum = 0;
            for (int i = 0; i < count; i++) {
                buffer.setLength(0);
                sum += buffer.append("item ").append(i).append(',').length();
            }
            return sum;
        });
        Feature.time("synchronized, contended",
                count -> Feature.together(count * 100_000, Threads::countInMonitor, Threads::countInMonitor));
        Feature.time("ReentrantLock, contended",
                count -> Feature.together(count * 100_000, Threads::countInLock, Threads::countInLock));
        Feature.time("wait and notify",
                count -> Feature.together(count * 200, turns -> takeTurns(turns, 0), turns -> takeTurns(turns, 1)));
        Feature.time("ArrayBlockingQueue", count -> pass(count * 10_000, new ArrayBlockingQueue<>(64)));
        Feature.time("SynchronousQueue", count -> pass(count * 1000, new SynchronousQueue<>()));
        ExecutorService pool = Executors.newFixedThreadPool(2);
        Feature.time("park, executor round trip", count -> {
            long sum = 0;
            for (int i = 0; i < count; i++) {
                sum += CompletableFuture.supplyAsync(() -> 1, pool).get();
            }
            return sum;
        });
        pool.shutdown();
        Feature.time("thread start and join", count -> {
            long sum = 0;
            for (int i = 0; i < count; i++) {
                sum += Feature.together(1, one -> one);
            }
            return sum;
        });
        Feature.time("ThreadLocal", count -> {
            long sum = 0;
            for (int i = 0; i < count; i++) {
                sum += LOCAL.get()[0];
            }
            return sum;
        });
        AtomicLong counter = new AtomicLong();
        Feature.time("AtomicLong", count -> {
            for (int i = 0; i < count; i++) {
                counter.incrementAndGet();
            }
            return count;
        });
        Feature.time("notify, no waiter", count -> {
            for (int i = 0; i < count; i++) {
                synchronized (MONITOR) {
                    MONITOR.notifyAll();
                }
            }
            return count;
        });
        Feature.time("Thread.holdsLock", count -> {
            long sum = 0;
            for (int i = 0; i < count; i++) {
                sum += Thread.holdsLock(MONITOR) ? 1 : 0;
            }
            return sum;
        });
    }
}
