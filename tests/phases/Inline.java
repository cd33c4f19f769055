// A call with one receiver is inlined, and one with many is not.
public class Inline {
    interface Step { int go(int x); }

    static final Step ONE = x -> x * x + 1;
    static final Step[] MANY = new Step[32];

    static int fires(Step step, int x) { return step.go(x); }

    static int mustNot(Step step, int x) { return step.go(x); }

    public static void main(String[] args) {
        Step[] kinds = {x -> 0, x -> 1, x -> 2, x -> 3, x -> 4, x -> 5, x -> 6, x -> 7, x -> 8, x -> 9, x -> 10, x -> 11};
        java.util.Arrays.setAll(MANY, i -> kinds[i % kinds.length]);
        for (int i = 0; i < 3000; i++) {
            fires(ONE, i);
            mustNot(MANY[i % 24], i);
        }
    }
}
