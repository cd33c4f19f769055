// Loops need no poll if all their rounds together are few, or if an array ends them.
public class ShortLoops {
    static int fires(int[] a, int n) {
        int sum = 0, at = 0;
        for (int i = 0; i < 100; i++) for (int j = 0; j < 100; j++) sum += sum >> j ^ i;
        while (a[at] != n) at++;
        return sum + at;
    }

    static int mustNot(int[] a, int n) {
        int sum = 0, at = 0;
        for (int i = 0; i < 5000 && i < 50 * n; i++) for (int j = 0; j < 20; j++) sum += sum >> j ^ i;
        while (a[at] != n) at = at + 1 & 7;
        return sum + at;
    }

    public static void main(String[] args) {
        int[] a = {0, 1, 2, 3, 4, 5, 6, 7};
        for (int i = 0; i < 1100; i++) {
            fires(a, 7);
            mustNot(a, 7);
        }
    }
}
