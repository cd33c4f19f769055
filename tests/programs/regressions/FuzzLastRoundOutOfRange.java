/** A range check that has moved before its loop must still cover the loop's last round. */
public class FuzzLastRoundOutOfRange {
    static void increment(int[] values, int end) {
        for (int i = 0; i < end; i++) {
            values[i]++;
        }
    }

    public static void main(String[] args) {
        int[] values = new int[41];
        for (int round = 0; round < 60; round++) {
            try {
                increment(values, round < 56 ? 41 : 42);
            } catch (ArrayIndexOutOfBoundsException e) {
                System.out.println(round + ": " + values[40]);
            }
        }
    }
}
