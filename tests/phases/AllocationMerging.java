// Objects that are made one after another share an allocation, unless the collector can run between them.
public class AllocationMerging {
    record Pair(Object first, Object second) {}

    static Object fires(Object x) { return new Pair(new Pair(x, x), new int[3]); }

    static Object mustNot(int length) { return new Pair(new int[length], null); }

    public static void main(String[] args) {
        for (int i = 0; i < 3000; i++) {
            fires(args);
            mustNot(i & 3);
        }
    }
}
