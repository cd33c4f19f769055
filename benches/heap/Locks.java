// Times kinds of locking and of waiting, in nanoseconds for each. Arguments: the kinds, by default all.
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.concurrent.ArrayBlockingQueue;
import java.util.concurrent.BlockingQueue;
import java.util.concurrent.locks.LockSupport;
import java.util.concurrent.locks.ReentrantLock;

public final class Locks {
    private final ReentrantLock lock = new ReentrantLock();
    private final BlockingQueue<Integer> queue = new ArrayBlockingQueue<>(64);
    private final StringBuffer text = new StringBuffer();
    private Thread[] threads;
    private volatile int turn;
    private long total;

    /** What one of the threads does, this many times. */
    private interface Loop {
        void run(Locks shared, int self, int count) throws InterruptedException;
    }

    private void monitor(int self, int count) {
        for (int i = 0; i < count; i++) {
            synchronized (this) {
                total += i;
            }
        }
    }

    private void nested(int self, int count) {
        for (int i = 0; i < count; i++) {
            text.setLength(0);
            text.append((CharSequence) "item ").insert(0, (CharSequence) "an ");
        }
    }

    private void reentrantLock(int self, int count) {
        for (int i = 0; i < count; i++) {
            lock.lock();
            total += i;
            lock.unlock();
        }
    }

    private synchronized void waitAndNotify(int self, int count) throws InterruptedException {
        for (int i = 0; i < count; i++) {
            while (turn != self) {
                wait();
            }
            turn = (self + 1) % threads.length;
            notifyAll();
        }
    }

    private void park(int self, int count) {
        for (int i = 0; i < count; i++) {
            while (turn != self) {
                LockSupport.park();
            }
            int next = (self + 1) % threads.length;
            turn = next;
            LockSupport.unpark(threads[next]);
        }
    }

    private void queue(int self, int count) throws InterruptedException {
        for (int i = 0; i < count; i++) {
            if (self % 2 == 0) {
                queue.put(i);
            } else {
                queue.take();
            }
        }
    }

    private void start(int self, int count) throws InterruptedException {
        for (int i = 0; i < count; i++) {
            Thread thread = new Thread(() -> total++);
            thread.start();
            thread.join();
        }
    }

    private static Map<String, Rounds.Kind<Loop>> kinds() {
        Map<String, Rounds.Kind<Loop>> kinds = new LinkedHashMap<>();
        kinds.put("monitor", new Rounds.Kind<>(2_000_000, 1, Locks::monitor));
        kinds.put("nested", new Rounds.Kind<>(500_000, 1, Locks::nested));
        kinds.put("monitor-2-threads", new Rounds.Kind<>(400_000, 2, Locks::monitor));
        kinds.put("monitor-16-threads", new Rounds.Kind<>(50_000, 16, Locks::monitor));
        kinds.put("lock-4-threads", new Rounds.Kind<>(200_000, 4, Locks::reentrantLock));
        kinds.put("wait-2-threads", new Rounds.Kind<>(1_000, 2, Locks::waitAndNotify));
        kinds.put("wait-8-threads", new Rounds.Kind<>(100, 8, Locks::waitAndNotify));
        kinds.put("park-2-threads", new Rounds.Kind<>(1_000, 2, Locks::park));
        kinds.put("park-8-threads", new Rounds.Kind<>(250, 8, Locks::park));
        kinds.put("queue-4-threads", new Rounds.Kind<>(20_000, 4, Locks::queue));
        kinds.put("start", new Rounds.Kind<>(300, 1, Locks::start));
        return kinds;
    }

    private List<Thread> prepare(Rounds.Kind<Loop> kind) {
        threads = new Thread[kind.threads()];
        for (int i = 0; i < threads.length; i++) {
            int self = i;
            threads[i] = new Thread(() -> {
                try {
                    kind.loop().run(this, self, kind.count());
                } catch (InterruptedException unexpected) {
                    throw new AssertionError(unexpected);
                }
            });
        }
        return List.of(threads);
    }

    public static void main(String[] args) throws InterruptedException {
        Rounds.report(args, kinds(), kind -> new Locks().prepare(kind));
    }
}
