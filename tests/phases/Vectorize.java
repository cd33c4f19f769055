// Independent rounds run as vectors. A round that needs the one before it does not.
public class Vectorize {
    static void fires(int[] a, int k) { for (int i = 0; i < a.length; i++) a[i] *= k; }

    static void mustNot(int[] a) { for (int i = 1; i < a.length; i++) a[i] += a[i - 1]; }

    public static void main(String[] args) {
        int[] values = new int[40];
        for (int i = 0; i < 3000; i++) {
            fires(values, i);
            mustNot(values);
        }
    }
}
