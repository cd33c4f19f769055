/** Checks of the first and the last index, before the loop, replace one in each round. */
public class RangeChecks {
    static double sum(double[] values, int from, int to) {
        double sum = 0;
        for (int index = from; index < to; index++) sum += values[index];
        return sum;
    }

    public static void main(String[] args) {
        double[] values = new double[100];
        java.util.Arrays.fill(values, 0.5);
        double total = 0;
        for (int call = 0; call < 100_000; call++) total += sum(values, call % 10, 90);
        System.out.println(total);
    }
}
