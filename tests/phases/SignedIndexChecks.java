// A signed test that an index has always passed is made on the first and the last, unless the index jumps about.
public class SignedIndexChecks {
    static int checked(int index, int size) {
        if (index >= size) throw new IllegalArgumentException();
        return index;
    }

    static int fires(int n, int size) { int sum = 0; for (int i = 0; i < n; i++) sum += checked(i, size); return sum; }

    static int mustNot(int n, int size) { int sum = 0; for (int i = 0; i < n; i++) sum += checked(i ^ 5, size); return sum; }

    public static void main(String[] args) {
        for (int i = 0; i < 3000; i++) {
            fires(40, 64);
            mustNot(40, 64);
        }
    }
}
