/** Seven operations in the source, and two in the graph. */
public class Folding {
    static int seconds(int days) {
        int perDay = 24;
        perDay *= 60;
        perDay *= 60;
        return (days + 1 - 1) * perDay + (days - days) + 42;
    }

    public static void main(String[] args) {
        long total = 0;
        for (int days = 0; days < 100_000; days++) total += seconds(days % 365);
        System.out.println(total);
    }
}
