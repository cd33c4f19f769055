// Of the two points that each call makes, one is kept in a field for debugging, and so must be allocated.
public class Escaping {
    record Point(double x, double y) {}

    static Point lastMidpoint;

    static double midpointDistance(double x, double y) {
        Point end = new Point(x, y);
        Point middle = new Point(end.x() / 2, end.y() / 2);
        lastMidpoint = middle;
        return Math.sqrt(middle.x() * middle.x() + middle.y() * middle.y());
    }

    public static void main(String[] args) {
        double sum = 0;
        for (int i = 0; i < 20_000_000; i++) {
            sum += midpointDistance(i, i + 1);
        }
        System.out.println(sum);
    }
}
