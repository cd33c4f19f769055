// One call site sees twelve classes, so the call in the hot loop cannot be inlined.
import java.util.function.IntUnaryOperator;

public class Megamorphic {
    static final IntUnaryOperator[] STEPS = {
        x -> x + 1, x -> x * 3, x -> x ^ 5, x -> x - 7, x -> x >> 1, x -> x | 9,
        x -> x + 2, x -> x * 5, x -> x ^ 6, x -> x - 8, x -> x << 1, x -> x & ~4,
    };

    static int run(int value) {
        for (IntUnaryOperator step : STEPS) {
            value = step.applyAsInt(value);
        }
        return value;
    }

    public static void main(String[] args) {
        int value = 0;
        for (int i = 0; i < 2_000_000; i++) {
            value = run(value + i);
        }
        System.out.println(value);
    }
}
