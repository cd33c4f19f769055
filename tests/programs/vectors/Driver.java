import java.util.Random;

/** Gets a loop compiled, and prints a digest of what it does over ranges of each length and alignment. */
class Driver {
    /** All arrays have it at the same few places, and nowhere else. */
    static final int STOP = 77;
    static final Object LAST = new Object();
    private static final int LENGTH = 150;
    private static final double[] SPECIALS = {Double.NaN, 0.0, -0.0, 1e300, -1 / 0.0, 0x1p31, 0x1p63, 2.5, 1e-310};

    /** How long the loops are while they are profiled. It decides their lanes, and whether they are aligned. */
    static int usualLength;
    static int from, to, k;
    static boolean[] flags;
    static byte[] bytes, otherBytes;
    static short[] shorts;
    static char[] chars;
    static int[] ints, otherInts;
    static long[] longs, otherLongs;
    static float[] floats;
    static double[] doubles, otherDoubles;
    static Object[] objects;
    private static long digest;
    private static Data usual, tested;

    static void note(long value) {
        digest = digest * 1_000_003 + value;
    }

    static void note(double value) {
        note(Double.doubleToLongBits(value));
    }

    static void check(Runnable loop) {
        if (usual == null) {
            usual = new Data(usualLength + 50, usualLength - 3);
            tested = new Data(LENGTH, 5, 41, 110);
        }
        for (int call = 0; call < 20 + 6000 / usualLength; call++) {
            usual.install(false);
            run(loop, 0, usualLength, 9);
        }
        digest = 0;
        for (int length = 0; length < 140; length++) {
            tested.install(length % 3 == 0);
            run(loop, length * 5 % 9, length, length * 7 % 11 % (LENGTH - 8 - length + 1));
            noteArrays();
        }
        // These leave the arrays, at one end or the other.
        for (int start : new int[] {111, 7, -1}) {
            tested.install(false);
            run(loop, start, LENGTH + 3 - start, 40);
            noteArrays();
        }
        System.out.println(digest);
    }

    private static void run(Runnable loop, int start, int length, int parameter) {
        from = start;
        to = start + length;
        k = parameter;
        try {
            loop.run();
        } catch (ArithmeticException | IndexOutOfBoundsException e) {
            note(e.getMessage().hashCode());
        }
    }

    private static void noteArrays() {
        for (int i = 0; i < LENGTH; i++) {
            note(bytes[i] + 3 * otherBytes[i] + 5 * shorts[i] + 7 * chars[i] + 9L * ints[i] + 11L * otherInts[i]);
            note(longs[i] + 3 * otherLongs[i] + (flags[i] ? 5 : 0) + (objects[i] == null ? 7 : 0));
            note(floats[i]);
            note(doubles[i]);
        }
    }

    private static final class Data {
        final boolean[] z;
        final byte[][] b;
        final short[] s;
        final char[] c;
        final int[][] i;
        final long[][] l;
        final float[] f;
        final double[][] d;
        final Object[] o;

        Data(int length, int... stops) {
            z = new boolean[length];
            b = new byte[2][length];
            s = new short[length];
            c = new char[length];
            i = new int[2][length];
            l = new long[2][length];
            f = new float[length];
            d = new double[2][length];
            o = new Object[length];
            Random random = new Random(1);
            for (int at = 0; at < length; at++) {
                for (int copy = 0; copy < 2; copy++) {
                    long bits = random.nextInt(16) == 0 ? -1L << 8 * random.nextInt(9) - 1 : random.nextLong();
                    b[copy][at] = (byte) ((byte) bits == STOP ? 0 : bits);
                    i[copy][at] = (int) bits;
                    l[copy][at] = bits;
                    d[copy][at] = random.nextInt(8) == 0 ? SPECIALS[random.nextInt(SPECIALS.length)] : bits / 1e17;
                }
                z[at] = random.nextBoolean();
                s[at] = (short) (random.nextInt() & -2);
                c[at] = (char) (at % 128 == 20 ? 0 : random.nextInt() & -2 | 512);
                f[at] = (float) d[1][at];
                o[at] = this;
            }
            for (int at : stops) {
                d[0][at] = l[0][at] = i[0][at] = c[at] = (char) (s[at] = b[0][at] = STOP);
                o[at] = LAST;
            }
        }

        void install(boolean areSame) {
            flags = z.clone();
            bytes = b[0].clone();
            shorts = s.clone();
            chars = c.clone();
            ints = i[0].clone();
            longs = l[0].clone();
            floats = f.clone();
            doubles = d[0].clone();
            objects = o.clone();
            otherBytes = areSame ? bytes : b[1].clone();
            otherInts = areSame ? ints : i[1].clone();
            otherLongs = areSame ? longs : l[1].clone();
            otherDoubles = areSame ? doubles : d[1].clone();
        }
    }
}
