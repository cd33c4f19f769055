// A long loop makes several rounds for each test, unless it has a second way out.
public class PartialUnroll {
    static int fires(int x, int n) { for (int i = 0; i < n; i++) x *= x + 1; return x; }

    static int mustNot(int x, int n) { for (int i = 0; i < n; i++) if (x++ == 30) return i; return -1; }

    public static void main(String[] args) {
        for (int i = 0; i < 3000; i++) {
            fires(i, 9);
            mustNot(i % 60, 9);
        }
    }
}
