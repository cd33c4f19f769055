import java.util.concurrent.CountDownLatch;
import java.util.concurrent.locks.ReentrantLock;

/** Leaves two threads in a deadlock of monitors, two in one of locks, and one waiting. */
public class Deadlocks {
    static final class Fork {}

    static final CountDownLatch HOLDING = new CountDownLatch(4);

    static void awaitTheOthers() {
        HOLDING.countDown();
        while (HOLDING.getCount() > 0) Thread.yield();
    }

    static void enterBoth(Fork first, Fork second) {
        synchronized (first) {
            awaitTheOthers();
            enter(second);
        }
    }

    static void enter(Fork fork) {
        synchronized (fork) {
            fork.notify();
        }
    }

    static void lockBoth(ReentrantLock first, ReentrantLock second) {
        first.lock();
        awaitTheOthers();
        second.lock();
    }

    static synchronized void waitForever() {
        try {
            Deadlocks.class.wait();
        } catch (InterruptedException e) {
            throw new AssertionError(e);
        }
    }

    static Thread start(String name, Runnable work) {
        Thread thread = new Thread(work, name);
        thread.setDaemon(true);
        thread.start();
        return thread;
    }

    static Thread[] create() {
        Fork left = new Fork(), right = new Fork();
        ReentrantLock up = new ReentrantLock(), down = new ReentrantLock();
        Thread[] threads = {
            start("left", () -> enterBoth(left, right)), start("right", () -> enterBoth(right, left)),
            start("up", () -> lockBoth(up, down)), start("down", () -> lockBoth(down, up)),
            start("waiter", Deadlocks::waitForever),
        };
        for (int i = 0; i < threads.length; i++) {
            while (threads[i].getState() != (i < 2 ? Thread.State.BLOCKED : Thread.State.WAITING)) Thread.yield();
        }
        return threads;
    }

    public static void main(String[] args) throws Exception {
        create();
        System.out.println("stuck");
        System.in.read();
    }
}
