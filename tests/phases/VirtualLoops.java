// An object that is new on each round stays virtual through the loop, and so do its lock and a box.
public class VirtualLoops {
    static final class Sum { final long value; Sum(long value) { this.value = value; } }

    static long fires(int n) {
        Sum sum = new Sum(0);
        for (int i = 0; i < n; i++) {
            Long boxed = sum.value + i;
            sum = new Sum(boxed);
        }
        synchronized (sum) {
            return sum.value;
        }
    }

    static int mustNot(Object lock, int n) { synchronized (lock) { return n; } }

    public static void main(String[] args) {
        for (int i = 0; i < 3000; i++) {
            fires(2);
            mustNot(args, i);
        }
    }
}
