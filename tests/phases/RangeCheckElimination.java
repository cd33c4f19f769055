// An index that moves steadily is checked before the loop.
public class RangeCheckElimination {
    static int fires(int[] a, int n) { int sum = 0; for (int i = 1; i < n; i++) sum = sum * 3 + a[2 * i]; return sum; }

    static int mustNot(int[] a, int i) { int sum = 0; while (i != 0) { sum += i; i = a[i]; } return sum; }

    public static void main(String[] args) {
        int[] chain = {0, 0, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10};
        for (int i = 0; i < 3000; i++) {
            fires(chain, 6);
            mustNot(chain, 5);
        }
    }
}
