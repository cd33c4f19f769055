// An object that escapes on a rare path is allocated only there. An array of unknown length stays.
public class EscapeAnalysis {
    static final class Pair { int x; int y; }

    static Object kept;

    static int fires(int x, int y) {
        Pair pair = new Pair();
        pair.x = x;
        pair.y = y;
        if (x % 64 == 0) {
            kept = pair;
        }
        return pair.x + pair.y;
    }

    static int mustNot(int n) { return new int[n].length; }

    public static void main(String[] args) {
        for (int i = 0; i < 3000; i++) {
            fires(i, 2);
            mustNot(i & 7);
        }
    }
}
