// An invariant branch leaves the loop.
public class Unswitch {
    static int sink;

    static void fires(boolean up, int n) { for (int i = 0; i < n; i++) if (up) sink += i; else sink ^= i; }

    static void mustNot(int n) { for (int i = 0; i < n; i++) if (i % 2 == 0) sink += i; else sink ^= i; }

    public static void main(String[] args) {
        for (int i = 0; i < 3000; i++) {
            fires(i % 2 == 0, 9);
            mustNot(9);
        }
    }
}
