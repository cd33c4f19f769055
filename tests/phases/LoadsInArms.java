// Both arms' elements are loaded and one is chosen, unless the branch is what keeps an index in range.
public class LoadsInArms {
    static void fires(int[] a, int[] b, int[] c) {
        for (int i = 0; i < a.length; i++) if (a[i] > 0) c[i] = b[i]; else c[i] = b[i + 1];
    }

    static void mustNot(int[] a, int[] b, int[] c) {
        for (int i = 0; i < a.length; i++) if (a[i] > 0) c[i] = b[a[i]]; else c[i] = 0;
    }

    public static void main(String[] args) {
        int[] signs = new java.util.Random(1).ints(40, -9, 9).toArray();
        for (int i = 0; i < 3000; i++) {
            fires(signs, new int[41], new int[40]);
            mustNot(signs, new int[41], new int[40]);
        }
    }
}
