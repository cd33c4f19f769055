// A synchronized method takes no lock where it is inlined under a lock on the same object.
public class NestedLocks {
    int count;

    synchronized void add() { count++; }

    static void fires(NestedLocks x) { synchronized (x) { x.add(); } }

    static void mustNot(NestedLocks x, NestedLocks y) { synchronized (x) { y.add(); } }

    public static void main(String[] args) {
        NestedLocks x = new NestedLocks();
        for (int i = 0; i < 3000; i++) {
            fires(x);
            mustNot(x, x);
        }
    }
}
