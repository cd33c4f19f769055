// The operand forms of machine instructions: memory operands, address modes, bit counts, shifts, atomics and
// arguments on the stack. Each group runs on every pair of edge values, and prints a checksum.
import java.util.concurrent.atomic.AtomicInteger;
import java.util.concurrent.atomic.AtomicLongArray;
import java.util.concurrent.atomic.AtomicReference;
import java.util.function.LongBinaryOperator;

public class InstructionForms {
    static final long[] EDGES = {
        0, 1, -1, 2, 7, 31, 32, 63, 64, 127, -128, 255, 65535, Integer.MAX_VALUE, Integer.MIN_VALUE, 1L << 32,
        0x7ff0000000000000L, 0x7ff8000000000000L, 0x43e0000000000000L, 0xc1e0000000000000L, 0x3ff8000000000000L,
        0xc004000000000000L, Long.MAX_VALUE, Long.MIN_VALUE,
    };
    static final int[] INTS = new int[16];
    static final long[] LONGS = new long[16];
    static final byte[] BYTES = new byte[16];
    static final char[] CHARS = new char[16];
    static final float[] FLOATS = new float[16];
    static final AtomicInteger COUNTER = new AtomicInteger();
    static final AtomicLongArray CELLS = new AtomicLongArray(4);
    static final AtomicReference<int[]> HOLDER = new AtomicReference<>(new int[1]);
    static int total;
    static boolean flag;

    static long mix(long hash, long value) {
        return (hash ^ hash >>> 29) * 0x9e3779b97f4a7c15L + value;
    }

    static long mix(long hash, double value) {
        return mix(hash, Double.doubleToLongBits(value));
    }

    static long bits(long x, long y) {
        int i = (int) x, j = (int) y;
        long hash = mix(Long.bitCount(x), Integer.bitCount(i));
        hash = mix(mix(hash, Long.numberOfLeadingZeros(x)), Integer.numberOfLeadingZeros(i));
        hash = mix(mix(hash, Long.numberOfTrailingZeros(x)), Integer.numberOfTrailingZeros(i));
        hash = mix(mix(hash, Long.reverseBytes(x)), Integer.reverseBytes(i));
        hash = mix(mix(hash, Long.rotateLeft(x, j)), Integer.rotateRight(i, j));
        hash = mix(mix(hash, Long.rotateLeft(x, 13)), Integer.rotateRight(i, 5));
        hash = mix(mix(hash, x << j ^ x >> j + 1 ^ x >>> (j & 63)), i << i ^ i >> j ^ j >>> (i & 15));
        hash = mix(mix(hash, ~x & y), j & ~i);
        return mix(mix(hash, x & 0xff ^ y & 0xffff), i & 0xffffffffL);
    }

    static long arithmetic(long x, long y) {
        int i = (int) x, j = (int) y;
        long hash = mix(x + (y << 3) + 5, (i << 2) + j - 9);
        hash = mix(mix(hash, x * 9 - y * 1000), i * 3 + (j << 1) - 1);
        hash = mix(mix(hash, 100 - x), Math.multiplyHigh(x, y));
        hash = mix(mix(hash, Math.abs(x)), Math.abs(i));
        hash = mix(mix(hash, Math.min(x, y)), Math.max(i, j));
        hash = mix(mix(hash, Math.max(x, 0)), Math.min(i, -5));
        hash = mix(mix(hash, x < y ? 1 : 0), (i & j) == 0 ? i : 3);
        hash = mix(mix(hash, (byte) x + (short) y), (char) i);
        return j == 0 ? hash : mix(mix(hash, x / y + x % y), i / j ^ i % j);
    }

    static long floats(long x, long y) {
        double a = Double.longBitsToDouble(x), b = Double.longBitsToDouble(y);
        float f = (float) a, g = Float.intBitsToFloat((int) y);
        long hash = mix(mix(0, Math.min(a, b)), Math.max(f, g));
        hash = mix(mix(hash, Math.max(a, b)), Math.min(f, g));
        hash = mix(mix(mix(hash, Math.floor(a)), Math.ceil(a)), Math.rint(b));
        hash = mix(mix(mix(hash, Math.abs(a) - -b), Math.sqrt(a)), -f / Math.abs(g));
        hash = mix(mix(hash, (long) a + (int) a), (long) g + (int) g);
        hash = mix(mix(hash, (double) x + (int) y), (float) y - (int) x);
        hash = mix(mix(hash, a == b ? 1 : 0), f != g ? x : y);
        hash = mix(mix(hash, Math.fma((int) x, 0.1, (int) y)), Math.fma((int) y, 0.1f, (int) x));
        return mix(mix(hash, a < b ? a : 2.5), a % b + f % g);
    }

    static long memory(long x, long y) {
        int i = (int) x & 7, j = (int) y;
        INTS[i + 1] += j;
        INTS[i] ^= 0x12345;
        LONGS[i + 8] = x - LONGS[i + 8];
        LONGS[i] |= y;
        BYTES[i + 2] = (byte) j;
        CHARS[i] = (char) (byte) j;
        CHARS[15] = 0xfffe;
        FLOATS[i] = j < 0 ? -1.5f : j;
        total -= INTS[j & 15];
        flag = BYTES[j & 15] == -128;
        long hash = mix(INTS[i] * 77, j - INTS[i + 2]);
        hash = mix(mix(hash, LONGS[j & 15] < x ? 1 : 2), FLOATS[j & 7] * 3);
        return mix(mix(hash, (long) INTS[i + 3] + CHARS[j & 15]), flag ? total : BYTES[i]);
    }

    static long atomics(long x, long y) {
        int i = (int) x & 3;
        long hash = mix(COUNTER.getAndAdd((int) y), COUNTER.compareAndSet((int) x, i) ? 1 : 0);
        hash = mix(mix(hash, COUNTER.getAndSet((int) x)), CELLS.compareAndExchange(i, x, y));
        int[] old = HOLDER.getAndSet(new int[] {(int) y});
        return mix(mix(hash, CELLS.getAndSet(3 - i, x)), HOLDER.compareAndSet(old, null) ? 0 : old[0]);
    }

    // Passes its arguments on in another order, so that registers and stack slots must change places.
    static long rotate(int depth, long a, int b, Object c, long d, int e, long f, int g, Object h, double p, float q,
            double r, double s, double t, double u, double v, float w, double z) {
        if (depth == 0) {
            long hash = mix(mix(mix(mix(a, b), d), e), f) + g + (c == null ? 1 : 0) + (h == null ? 2 : 0);
            return mix(hash, p + 2 * q + 3 * r + 4 * s + 5 * t + 6 * u + 7 * v + 8 * w + 9 * z);
        }
        return rotate(depth - 1, d, g, h, f, b, a, e, c, r, w, p, z, s, t, u, q, v) + a;
    }

    static long arguments(long x, long y) {
        int i = (int) x, j = (int) y;
        return rotate(j & 7, x, i, EDGES, y, j, 1L << 40, -3, null, i, j, 0.1, x, 5, y, 0, 2.5f, -7);
    }

    static void run(String name, LongBinaryOperator group) {
        long hash = 0;
        for (int round = 0; round < 40; round++) {
            for (long x : EDGES) {
                for (long y : EDGES) {
                    hash = mix(hash, group.applyAsLong(x, y));
                }
            }
        }
        System.out.println(name + " " + Long.toHexString(hash));
    }

    public static void main(String[] args) {
        run("bits", InstructionForms::bits);
        run("arithmetic", InstructionForms::arithmetic);
        run("floats", InstructionForms::floats);
        run("memory", InstructionForms::memory);
        run("atomics", InstructionForms::atomics);
        run("arguments", InstructionForms::arguments);
    }
}
