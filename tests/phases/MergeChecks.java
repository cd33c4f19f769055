// Two bounds of one value are one comparison, and neighbouring indices are checked at their extremes.
public class MergeChecks {
    static int sink;

    static void fires(int[] a, int i, int c) {
        if (c >= '0' && c <= '9') sink = a[i - 1] + a[i] + a[i + 1] + a[i + 2];
    }

    static void mustNot(int[] a, int i, int c) {
        if (c >= '0' && sink++ != -1 && c <= '9') sink = a[i] + a[i + 1] + a[c & 3];
    }

    public static void main(String[] args) {
        int[] a = new int[8];
        for (int i = 0; i < 3000; i++) {
            fires(a, 1 + i % 4, 40 + i % 25);
            mustNot(a, 1 + i % 4, 40 + i % 25);
        }
    }
}
