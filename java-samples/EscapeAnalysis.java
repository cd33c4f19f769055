/** Three objects in the source, and no allocation in the graph. */
public class EscapeAnalysis {
    record Point(double x, double y) {
        Point minus(Point other) {
            return new Point(x - other.x, y - other.y);
        }
    }

    static double distance(double x, double y) {
        Point way = new Point(x, y).minus(new Point(3, 4));
        return Math.sqrt(way.x * way.x + way.y * way.y);
    }

    public static void main(String[] args) {
        double total = 0;
        for (int step = 0; step < 100_000; step++) total += distance(step, -step);
        System.out.println(total);
    }
}
