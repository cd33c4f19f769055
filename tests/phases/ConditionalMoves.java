// A branch that goes both ways becomes a choice, and one that is predictable stays.
public class ConditionalMoves {
    static int fires(int x, int y) { return (x & 1) == 0 ? y : x; }

    static int mustNot(int x, int y) { return (x & 63) == 0 ? y : x; }

    public static void main(String[] args) {
        for (int i = 0; i < 3000; i++) {
            fires(i, 1);
            mustNot(i, 1);
        }
    }
}
