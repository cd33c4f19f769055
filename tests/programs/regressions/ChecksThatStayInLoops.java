// An access or a division that a branch and a guard make safe together must not leave the loop with the guard alone.
public class ChecksThatStayInLoops {
    static int element(int[] array, int index, int rounds) {
        int sum = array.length;
        for (int i = 0; i < rounds; i++) {
            if (index >= 0) {
                if (index >= array.length) throw new Error();
                sum += array[index];
            }
            if (i == 1000) throw new Error();
        }
        return sum;
    }

    static int quotient(int least, int divisor, int rounds) {
        int sum = 0;
        for (int i = 0; i < rounds; i++) {
            if (least >= 0) {
                if (least >= divisor) throw new Error();
                sum += 1000 / divisor;
            }
            sum ^= i;
        }
        return sum;
    }

    public static void main(String[] args) {
        int[] array = {1, 2, 3, 4};
        long sum = 0;
        for (int i = 0; i < 600; i++) {
            sum += element(array, i % 3 == 0 ? -2_000_000_000 : 1, 5);
            sum += i % 3 == 0 ? quotient(-1, 0, 5) : quotient(1, 7, 5);
        }
        System.out.println(sum);
    }
}
