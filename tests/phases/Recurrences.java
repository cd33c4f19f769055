// What a round stores stays in a register for the next, and joins the sum last. Not if another store may replace it.
public class Recurrences {
    static void fires(int[] a, int[] b) { for (int i = 1; i < a.length; i++) a[i] = a[i - 1] + b[i] + i; }

    static void mustNot(int[] a, int[] b) {
        for (int i = 1; i < a.length; i++) {
            a[i] = a[i - 1] + 1;
            b[i] = 0;
        }
    }

    public static void main(String[] args) {
        int[] values = new int[40];
        for (int i = 0; i < 3000; i++) {
            fires(values, values);
            mustNot(values, values);
        }
    }
}
