// A test goes if an earlier one implies it.
public class ConditionalElimination {
    static int sink;

    static void fires(int x) { if (x < 10) { sink = 1; if (x < 20) sink = 2; } }

    static void mustNot(int x) { if (x < 20) { sink = 1; if (x < 10) sink = 2; } }

    public static void main(String[] args) {
        for (int i = 0; i < 3000; i++) {
            fires(i % 30);
            mustNot(i % 30);
        }
    }
}
