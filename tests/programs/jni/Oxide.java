import java.util.function.IntConsumer;

/** Uses oxide.rs, a library in Rust, which it finds by name. */
public class Oxide {
    static {
        System.loadLibrary("oxide");
    }

    static native String relay();
    static native int registered(int value);
    static native void countOnOwnThread(IntConsumer action, int limit);
    static native void lock(Object object);
    static native void unlock(Object object);

    static String mix(int a, double b, long c, float d, boolean e, char f) {
        return a + " " + b + " " + c + " " + d + " " + e + " " + f;
    }

    static synchronized void lockForLonger(Object object) {
        synchronized (object) {
            lock(object);
        }
    }

    public static void main(String[] args) {
        System.out.println(relay() + " " + registered(20));
        long[] sum = new long[1];
        countOnOwnThread(number -> sum[0] += Thread.currentThread().isDaemon() ? 0 : number, 20_000);
        System.out.println(sum[0]);
        Object outer = new Object(), inner = new Object();
        int held = 0;
        for (int round = 0; round < 20_000; round++) {
            synchronized (outer) {
                lock(inner);
            }
            held += (Thread.holdsLock(inner) ? 1 : 0) + (Thread.holdsLock(outer) ? 100 : 0);
            unlock(inner);
            lockForLonger(inner);
            held += Thread.holdsLock(inner) ? 1 : 0;
            synchronized (inner) {
                unlock(inner);
                inner.notify();
            }
        }
        System.out.println(held + " " + Thread.holdsLock(inner));
        Thread other = new Thread(() -> {
            synchronized (inner) {
                System.out.println("free again");
            }
        });
        other.start();
    }
}
