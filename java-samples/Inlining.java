/** An interface call that has seen one class becomes a test for that class, and the method's body. */
public class Inlining {
    interface Shape {
        int area();
    }

    record Frame(int side, int border) implements Shape {
        @Override
        public int area() {
            int hole = side - 2 * border;
            return side * side - hole * hole;
        }
    }

    static int paintFor(Shape shape) {
        return 3 * shape.area();
    }

    public static void main(String[] args) {
        long total = 0;
        for (int side = 0; side < 100_000; side++) total += paintFor(new Frame(side % 100, 1));
        System.out.println(total);
    }
}
