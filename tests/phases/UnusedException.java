// A failed check makes no exception, unless the handler looks at it.
public class UnusedException {
    static int fires(int[] values, int index) {
        try {
            return values[index];
        } catch (IndexOutOfBoundsException e) {
            return -1;
        }
    }

    static int mustNot(int[] values, int index) {
        try {
            return values[index];
        } catch (IndexOutOfBoundsException e) {
            return e.getMessage().length();
        }
    }

    public static void main(String[] args) {
        int[] values = new int[2];
        for (int i = 0; i < 6000; i++) {
            fires(values, i % 3);
            mustNot(values, i % 3);
        }
    }
}
