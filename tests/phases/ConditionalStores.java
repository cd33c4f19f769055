// A store that about half of the calls make needs no branch. One of a reference keeps it, for the card mark's sake.
public class ConditionalStores {
    static int fires(int[] kept, int count, int x) {
        if (kept.length > 100) return 0;
        if (x < 5) kept[count++] = x;
        return count;
    }

    static int mustNot(Object[] kept, int count, int x) {
        if (kept.length > 100) return 0;
        if (x < 5) kept[count++] = kept;
        return count;
    }

    public static void main(String[] args) {
        for (int i = 0; i < 3000; i++) {
            fires(new int[4], i % 4, i % 10);
            mustNot(new Object[4], i % 4, i % 10);
        }
    }
}
