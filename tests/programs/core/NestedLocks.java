// Inlined synchronized methods share their caller's lock, which stays counted through deoptimization, exceptions and wait.
public class NestedLocks {
    static final Object OTHER = new Object();
    static int surprise;
    int total;

    synchronized int outer(int n) throws InterruptedException {
        int result;
        try {
            synchronized (OTHER) { result = middle(n); }
        } catch (ArithmeticException e) {
            result = -1;
        }
        // This throws unless the lock is still held.
        notify();
        return result;
    }

    synchronized int middle(int n) throws InterruptedException { return inner(n) + inner(n + 1); }

    synchronized int inner(int n) throws InterruptedException {
        total += n;
        if (surprise == 1) total += Thread.holdsLock(this) ? 1 : 1000;
        if (surprise == 2) wait(0, 1);
        if (surprise == 3) throw new IllegalStateException();
        return total / (n % 100);
    }

    static synchronized int outerStatic(int n) { return innerStatic(n) + 1; }
    static synchronized int innerStatic(int n) { return surprise == 1 ? -n : n; }

    static int round(NestedLocks shared, int n) throws InterruptedException {
        try {
            return shared.outer(n) + new NestedLocks().middle(n % 50 + 1) + outerStatic(n);
        } catch (IllegalStateException e) {
            return 7;
        }
    }

    public static void main(String[] args) throws InterruptedException {
        NestedLocks shared = new NestedLocks();
        for (int kind = 1; kind <= 3; kind++) {
            int sum = 0;
            for (int i = 0; i < 20_000; i++) {
                surprise = i == 19_990 ? kind : 0;
                sum += round(shared, i);
            }
            System.out.println(sum + " " + Thread.holdsLock(shared) + " " + Thread.holdsLock(OTHER) + " " + Thread.holdsLock(NestedLocks.class));
        }
    }
}
