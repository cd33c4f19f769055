// A product with an invariant becomes a sum, and a square does not.
public class StrengthReduction {
    static int fires(int k, int n) { int x = 0; for (int i = 0; i < n; i++) x ^= i * k; return x; }

    static int mustNot(int n) { int x = 0; for (int i = 0; i < n; i++) x ^= i * i; return x; }

    public static void main(String[] args) {
        for (int i = 0; i < 3000; i++) {
            fires(i, 3);
            mustNot(3);
        }
    }
}
