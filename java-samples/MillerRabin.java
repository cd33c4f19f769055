/** A whole small algorithm: a primality test that is exact for ints, with its modular power inlined. */
public class MillerRabin {
    static long power(long base, long exponent, long modulus) {
        long result = 1;
        for (; exponent > 0; exponent >>= 1) {
            if ((exponent & 1) == 1) result = result * base % modulus;
            base = base * base % modulus;
        }
        return result;
    }

    /** Whether this odd number behaves like a prime for this base. */
    static boolean passes(int number, int base) {
        int twos = Integer.numberOfTrailingZeros(number - 1);
        long x = power(base, (number - 1) >> twos, number);
        if (x == 1) return true;
        for (; twos > 0; twos--) {
            if (x == number - 1) return true;
            x = x * x % number;
        }
        return false;
    }

    public static void main(String[] args) {
        int primes = 0;
        for (int number = 1_000_001; number < 2_000_000; number += 2) {
            if (passes(number, 2) && passes(number, 7) && passes(number, 61)) primes++;
        }
        System.out.println(primes + " primes between one and two million");
    }
}
