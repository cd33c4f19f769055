/** A branch that was never taken is left out. When it is taken after all, the interpreter takes over. */
public class Deoptimization {
    static int fee(int balance) {
        if (balance < 0) return -balance / 10;
        return 1;
    }

    public static void main(String[] args) {
        long total = 0;
        for (int balance = 100_000; balance > -100_000; balance--) total += fee(balance);
        System.out.println(total);
    }
}
