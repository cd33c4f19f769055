// Each phase of the program takes a branch that the code was compiled without, so it is compiled again and again.
public class Storm {
    static int price(int phase, int amount) {
        if (phase == 1) amount += 7;
        if (phase == 2) amount *= 3;
        if (phase == 3) amount ^= 21;
        if (phase == 4) amount -= 11;
        return amount;
    }

    static long total(int phase) {
        long total = 0;
        for (int amount = 0; amount < 3_000_000; amount++) {
            total += price(phase, amount);
        }
        return total;
    }

    public static void main(String[] args) {
        for (int phase = 0; phase < 5; phase++) {
            System.out.println(total(phase));
        }
    }
}
