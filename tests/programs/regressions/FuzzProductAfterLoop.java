/** A product of the counter after its loop is no induction variable: the other factor is not there yet. */
public class FuzzProductAfterLoop {
    static int scaled(int[] values, int[] factor) {
        int i = 0;
        while (values[i] > 0) {
            factor[0] += values[i++] % factor[1];
        }
        return i * factor[0];
    }

    public static void main(String[] args) {
        int sum = 0;
        for (int round = 0; round < 5000; round++) {
            sum += scaled(new int[] {5, 6, 7, 8, 0}, new int[] {round, 4});
        }
        System.out.println(sum);
    }
}
