// A lock is kept between two blocks on the same object.
public class LockCoarsening {
    static int count;

    static void fires(Object x) { synchronized (x) { count++; } synchronized (x) { count *= 3; } }

    static void mustNot(Object x, Object y) { synchronized (x) { count++; } synchronized (y) { count *= 3; } }

    public static void main(String[] args) {
        for (int i = 0; i < 3000; i++) {
            fires(args);
            mustNot(args, args);
        }
    }
}
