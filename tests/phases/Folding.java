// Nodes fold as they are made, and a static final is a constant. Floating-point sums are not regrouped.
public class Folding {
    static final int[] TABLE = new int[Integer.parseInt("5")];

    static int fires(int x, int a, int b) {
        int two = 2;
        return (1 + (x + 0) + 2) * (two + 3) ^ ((a - b) + b) ^ TABLE.length;
    }

    static double mustNot(double x) { return x + 0.0 + 1 + 2; }

    public static void main(String[] args) {
        for (int i = 0; i < 3000; i++) {
            fires(i, 1, 2);
            mustNot(i);
        }
    }
}
