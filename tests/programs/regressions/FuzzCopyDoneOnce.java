/** A deoptimization just after {@code arraycopy} must not make the interpreter copy again. */
public class FuzzCopyDoneOnce {
    static int shifted(Integer[] values) {
        System.arraycopy(values, 1, values, 0, 3);
        return values[0];
    }

    public static void main(String[] args) {
        int sum = 0;
        for (int round = 0; round < 5000; round++) {
            sum += shifted(new Integer[] {1, 2, 3, 4});
        }
        System.out.println(sum);
    }
}
