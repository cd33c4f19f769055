// A loop of a few known rounds becomes straight code.
public class FullUnroll {
    static int fires(int x) { for (int i = 0; i < 3; i++) x = x * x + i; return x; }

    static int mustNot(int x, int n) { for (int i = 0; i < n; i++) x = x * x + i; return x; }

    public static void main(String[] args) {
        for (int i = 0; i < 3000; i++) {
            fires(i);
            mustNot(i, 3);
        }
    }
}
