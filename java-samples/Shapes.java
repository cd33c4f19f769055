/** Two small methods whose graphs fit on a page. */
public class Shapes {
    record Box(int width, int height) {}

    static int sum(int[] values, int limit) {
        int sum = 0;
        for (int value : values) {
            if (value > limit) break;
            sum += value;
        }
        return sum;
    }

    static int ratio(int width, int height) {
        Box box = new Box(width, height);
        return box.width() / box.height();
    }

    public static void main(String[] args) {
        int[] values = {3, 10, 25, 80};
        long total = 0;
        for (int i = 1; i < 100_000; i++) {
            total += sum(values, i % 100) + ratio(1000, i);
        }
        System.out.println(total);
    }
}
