// A first round that differs from the others is peeled off.
public class Peel {
    static int sink;

    static void fires(int n) {
        boolean first = true;
        for (int i = 0; i < n; i++) {
            if (first) sink = 0;
            sink += i;
            first = false;
        }
    }

    static void mustNot(int n) { for (int i = 0; i < n; i++) sink += i; }

    public static void main(String[] args) {
        for (int i = 0; i < 3000; i++) {
            fires(6);
            mustNot(6);
        }
    }
}
