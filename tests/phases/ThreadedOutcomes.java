// Each path branches on its own comparison, and no boolean is computed to be tested after the merge.
public class ThreadedOutcomes {
    static int sink;

    static int fires(int x, int y, boolean isAscending) {
        int order = isAscending ? Integer.compare(x, y) : Integer.compare(y, x);
        if (order < 0) sink += x;
        return order == 0 ? x : y;
    }

    static int mustNot(int x, int y, boolean isAscending) {
        int order = y - x;
        if (isAscending) { sink += 1; order = x - y; }
        if (order < 0) sink += x;
        return order;
    }

    public static void main(String[] args) {
        for (int i = 0; i < 3000; i++) {
            fires(i % 7, i % 5, i % 2 == 0);
            mustNot(i % 7, i % 5, i % 2 == 0);
        }
    }
}
