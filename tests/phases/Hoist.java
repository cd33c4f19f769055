// An invariant check and load leave the loop, unless the load is volatile.
public class Hoist {
    int plain;
    static volatile int shared;

    static int fires(Hoist x, int n) { int sum = 1; for (int i = 0; i < n; i++) sum *= x.plain; return sum; }

    static int mustNot(int n) { int sum = 1; for (int i = 0; i < n; i++) sum *= shared; return sum; }

    public static void main(String[] args) {
        Hoist object = new Hoist();
        for (int i = 0; i < 3000; i++) {
            fires(object, 2);
            mustNot(2);
        }
    }
}
