// Each loop ends with what `--explain` must say of it: that it is a vector loop, that it is one only with AVX-512, or
// why it is not. Of a scalar one it says nothing. The driver runs each over many ranges, with arrays that are the same
// and that are not.
// options: -XX:-OmitStackTraceInFastThrow
public class Loops extends Driver {
    static void maps() {
        check(() -> { for (int i = from; i < to; i++) ints[i] = otherInts[i] * k + 3; }); // vector
        check(() -> { for (int i = from; i < to; i++) longs[i] = longs[i] * otherLongs[i] ^ longs[i] >> 7; }); // vector
        check(() -> { for (int i = from; i < to; i++) longs[i] = Math.abs(Math.min(longs[i], otherLongs[i])); }); // vector
        check(() -> { for (int i = from; i < to; i++) bytes[i] += otherBytes[i]; }); // vector
        check(() -> { for (int i = from; i < to; i++) bytes[i] = (byte) (bytes[i] * otherBytes[i] >>> 3); }); // vector
        check(() -> { for (int i = from; i < to; i++) bytes[i] = (byte) Math.max(Math.abs(bytes[i]), 9); }); // vector
        check(() -> { for (int i = from; i < to; i++) shorts[i] = (short) (shorts[i] * k >> 2); }); // vector
        check(() -> { for (int i = from; i < to; i++) chars[i] = (char) (chars[i] >> 3 | chars[i] << 5); }); // vector
        check(() -> { for (int i = from; i < to; i++) ints[i] = Integer.rotateLeft(ints[i], otherInts[i]); }); // vector
        check(() -> { for (int i = from; i < to; i++) longs[i] >>= ints[i]; }); // vector
        check(() -> { for (int i = from; i < to; i++) ints[i] = ints[i] / 7 + ints[i] % 16 + ints[i] / -1; }); // vector
        check(() -> { for (int i = from; i < to; i++) ints[i] %= otherInts[i] | 1; }); // vector
        check(() -> { for (int i = from; i < to; i++) ints[i] = Integer.bitCount(ints[i]); }); // AVX-512
        check(() -> { for (int i = from; i < to; i++) ints[i] = Long.numberOfLeadingZeros(longs[i]); }); // AVX-512
        check(() -> { for (int i = from; i < to; i++) longs[i] /= otherLongs[i] | 1; }); // it divides longs
        check(() -> { for (int i = from; i < to; i++) doubles[i] = doubles[i] % 3; }); // it has a call
        check(() -> { for (int i = from; i < to; i++) ints[i] = otherInts[bytes[i] & 63]; }); // does not move by one
        check(() -> { for (int i = from; i < to; i += 2) ints[i] += k; }); // does not move by one
    }

    static void floatingPoint() {
        check(() -> { for (int i = from; i < to; i++) doubles[i] += 0.1 * otherDoubles[i]; }); // vector
        check(() -> { for (int i = from; i < to; i++) floats[i] = -floats[i] / (Math.abs(floats[i]) + k); }); // vector
        check(() -> { for (int i = from; i < to; i++) doubles[i] = Math.fma(doubles[i], 0.1, otherDoubles[i]); }); // vector
        check(() -> { for (int i = from; i < to; i++) doubles[i] = Math.min(doubles[i], otherDoubles[i]); }); // vector
        check(() -> { for (int i = from; i < to; i++) floats[i] = Math.max(floats[i], -0f); }); // vector
        check(() -> { for (int i = from; i < to; i++) floats[i] = (float) Math.sqrt(floats[i]); }); // vector
        check(() -> { for (int i = from; i < to; i++) doubles[i] = Math.floor(doubles[i]) * Math.rint(floats[i]); }); // vector
        check(() -> { for (int i = from; i < to; i++) ints[i] = (int) doubles[i] + (int) floats[i]; }); // vector
        check(() -> { for (int i = from; i < to; i++) floats[i] = ints[i] + (float) doubles[i]; }); // vector
        check(() -> { for (int i = from; i < to; i++) longs[i] = (long) (doubles[i] + longs[i]); }); // AVX-512
    }

    static void widths() {
        check(() -> { for (int i = from; i < to; i++) chars[i] = (char) (bytes[i] & 0xFF); }); // vector
        check(() -> { for (int i = from; i < to; i++) bytes[i] = (byte) chars[i]; }); // vector
        check(() -> { for (int i = from; i < to; i++) bytes[i] = (byte) (ints[i] >> 8); }); // vector
        check(() -> { for (int i = from; i < to; i++) bytes[i] = (byte) (longs[i] >>> 40); }); // vector
        check(() -> { for (int i = from; i < to; i++) shorts[i] = (short) (longs[i] + ints[i]); }); // vector
        check(() -> { for (int i = from; i < to; i++) ints[i] = shorts[i] * chars[i] - bytes[i]; }); // vector
        check(() -> { for (int i = from; i < to; i++) longs[i] = (long) ints[i] * otherInts[i] + chars[i]; }); // vector
        check(() -> { for (int i = from; i < to; i++) longs[i] = (ints[i] & 0xFFFFFFFFL) * chars[i]; }); // vector
    }

    static void fillsAndCounters() {
        check(() -> { for (int i = from; i < to; i++) bytes[i] = (byte) k; }); // vector
        check(() -> { for (int i = to - 1; i >= from; i--) doubles[i] = k; }); // vector
        check(() -> { for (int i = from; i < to; i++) objects[i] = null; }); // vector
        check(() -> { for (int i = from; i < to; i++) objects[i] = "x"; }); // scalar
        check(() -> { for (int i = from; i < to; i++) ints[i] = i * i; }); // vector
        check(() -> { for (int i = to - 1; i >= from; i--) shorts[i] = (short) (k - i); }); // vector
        check(() -> { for (int i = from, j = 5; i < to; i++, j += k) longs[i] = j; }); // vector
        check(() -> { for (int i = to - 1, j = 5; i > from; i--, j -= 3) bytes[i] = (byte) j; }); // vector
        check(() -> { for (long i = from; i < to; i++) longs[(int) i] += i; }); // vector
        check(() -> { for (int i = from; i != to; i++) chars[i] = (char) i; }); // vector
    }

    static void overlaps() {
        check(() -> { for (int i = from; i < to; i++) ints[i + k] = otherInts[i] + 1; }); // vector
        check(() -> { for (int i = from; i < to; i++) bytes[i] = otherBytes[i + k]; }); // vector
        check(() -> { for (int i = to - 1; i >= from; i--) bytes[i] = otherBytes[i + k]; }); // vector
        check(() -> { for (int i = to - 1; i >= k; i--) ints[i] = Math.max(ints[i], ints[i - k] + 5); }); // vector
        check(() -> { for (int i = from; i < to; i++) ints[i] = ints[i + 1] + ints[i + 2]; }); // vector
        check(() -> { for (int i = from; i < to; i++) ints[i] += otherInts[k]; }); // vector
        check(() -> { for (int i = from; i < to; i++) { ints[i] = i; otherInts[i + k] += ints[i]; } }); // vector
        check(() -> { for (int i = from; i < to; i++) ints[i + 2] += ints[i]; }); // what the one before has stored
        check(() -> { for (int i = from; i < to; i++) ints[i] = otherInts[to - i]; }); // up one array and down another
    }

    static void conditions() {
        check(() -> { for (int i = from; i < to; i++) if (ints[i] < 0) ints[i] = k; }); // vector
        check(() -> { for (int i = from; i < to; i++) if (bytes[i] > 120) doubles[i] = k; }); // vector
        check(() -> { for (int i = from; i < to; i++) if (doubles[i] < 1 || ints[i] > 0) floats[i] *= 2; }); // vector
        check(() -> { for (int i = from; i < to; i++) if (bytes[i] < 0) bytes[i] = 0; }); // vector
        check(() -> { for (int i = to - 1; i >= from; i--) if (ints[i] < 0) chars[i] -= 32; }); // vector
        check(() -> { for (int i = from; i < to; i++) if (longs[i] < 0) bytes[i] = 1; else bytes[i]--; }); // vector
        check(() -> { for (int i = from; i < to; i++) chars[i] += chars[i] >= 900 && chars[i] < 50000 ? 32 : 0; }); // vector
        check(() -> { for (int i = from; i < to; i++) flags[i] = (ints[i] & 4) != 0 ^ flags[i]; }); // vector
        check(() -> { for (int i = from; i < to; i++) if (flags[i]) ints[i] = otherInts[i + k]; }); // vector
        check(() -> { for (int i = from; i < to; i++) if (shorts[i] != 0) ints[i] /= shorts[i]; }); // vector
        check(() -> { for (int i = from; i < to; i++) if (chars[i] == 0) note(i); else ints[i]++; }); // vector
        check(() -> { for (int i = from; i < to; i++) if (flags[i]) note(i); }); // a field
    }

    static void reductions() {
        check(() -> { int s = k; for (int i = from; i < to; i++) s += ints[i] * otherInts[i]; note(s); }); // vector
        check(() -> { long s = k; for (int i = to - 1; i >= from; i--) s -= bytes[i]; note(s); }); // vector
        check(() -> { long s = k; for (int i = from; i < to; i++) s ^= longs[i]; note(s); }); // vector
        check(() -> { int s = -1; for (int i = from; i < to; i++) s &= ints[i] | -64 << i; note(s); }); // vector
        check(() -> { int s = k; for (int i = from; i < to; i++) s = Math.max(s, shorts[i]); note(s); }); // vector
        check(() -> { long s = k; for (int i = from; i < to; i++) if (longs[i] < s) s = longs[i]; note(s); }); // vector
        check(() -> { float s = k; for (int i = from; i < to; i++) s = Math.min(s, floats[i]); note(s); }); // vector
        check(() -> { double s = -0.0; for (int i = from; i < to; i++) s = Math.max(doubles[i], s); note(s); }); // vector
        check(() -> { int s = 0; for (int i = from; i < to; i++) if (flags[i]) s++; note(s); }); // vector
        check(() -> { int s = 0; for (int i = from; i < to; i++) if (bytes[i] > 0) s += longs[i] > 0 ? 1 : 0; note(s); }); // vector
        check(() -> { long s = 0; for (int i = from; i < to; i++) if (ints[i] > k) s += ints[i]; note(s); }); // vector
        check(() -> { int s = k; for (int i = from; i < to; i++) s = 31 * s + chars[i]; note(s); }); // vector
        check(() -> { int s = k; for (int i = from; i < to; i++) s = (s << 5) + s + bytes[i]; note(s); }); // vector
        check(() -> { long s = k; for (int i = from; i < to; i++) s = (s + ints[i]) * 1000003; note(s); }); // vector
        check(() -> { long s = 0; for (long i = from; i < to; i++) s += i * i ^ i; note(s); }); // vector
        check(() -> { for (int i = from; i < to; i++) note(ints[i]); }); // vector
        check(() -> { for (int i = from; bytes[i] != STOP; i++) note(bytes[i]); }); // vector
        check(() -> { int s = 0; for (int i = from; i < to; i++) s = s * 31 ^ ints[i]; note(s); }); // one before has computed
        check(() -> { int s = 0; for (int i = from; i < to; i++) ints[i] = s += ints[i]; }); // one before has computed
        check(() -> { double s = 0; for (int i = from; i < to; i++) s += doubles[i]; note(s); }); // must keep its order
    }

    static void searches() {
        check(() -> { int i = from; while (i < to && bytes[i] != STOP) i++; note(i); }); // vector
        check(() -> { int i = to - 5; while (i >= from && longs[i] != STOP) i--; note(i); }); // vector
        check(() -> { int i = from; while (chars[i] != STOP) i++; note(i); }); // vector
        check(() -> { int i = from; while (i < to && objects[i] != LAST) i++; note(i); }); // vector
        check(() -> { int i = from; while (i < to && !(doubles[i] == STOP & ints[i] == STOP)) i++; note(i); }); // vector
        check(() -> { for (int i = from; i < to && shorts[i] != STOP; i++) bytes[i] = (byte) shorts[i]; }); // vector
        check(() -> { for (int i = to - 5; i >= from && ints[i] != STOP; i--) longs[i] += ints[i]; }); // vector
        check(() -> { int s = 1; for (int i = from; bytes[i] != STOP; i++) s = s * 31 + bytes[i]; note(s); }); // vector
        check(() -> { for (int i = from; i < to; i++) otherInts[i] = 1000 / (bytes[i] - STOP); }); // vector
    }

    /** For the phases that work on scalar loops. */
    static void others() {
        check(() -> { for (int i = from; i < to; i++) bytes[i + 1] = (byte) (bytes[i] - otherBytes[i] + k); });
        check(() -> { for (int i = to - 1; i >= from; i--) if (flags[i]) doubles[i] = doubles[i + 1] * 0.5; else doubles[i]++; });
        check(() -> { for (int i = from; i < to; i++) ints[k] += otherInts[i]; });
        check(() -> { for (int i = from; i < to; i++) ints[i + 1] = flags[i] ? otherInts[i] + 1 : Math.max(ints[i], otherInts[i + 1]); });
        check(() -> { for (int i = from; i < to; i++) if (ints[i] > ints[i + 1]) swap(i, i + 1); });
        check(() -> { for (int i = from, j = to - 1; i < j; i++, j--) swap(i, j); });
        check(() -> { double[][] rows = {otherDoubles, otherDoubles}; for (int i = from; i < to; i++) doubles[i] = product(rows, i); });
        check(() -> { for (int i = from; i < to; i++) for (int j = 0; j < 2 * k; j++) longs[i] += otherLongs[i] * j + ints[j]; });
        check(Loops::manyInvariants);
    }

    /** They are more than the general registers that a kernel leaves over. */
    static void manyInvariants() {
        int a = k * 3, b = k * 5, c = k * 7, d = k * 11, e = k * 13, f = k * 17, g = k * 19, h = k * 23, m = k * 29, n = k * 37;
        for (int i = from; i < to; i++) ints[i] = (((((ints[i] + a ^ b) + c ^ d) + e ^ f) + g ^ h) + m ^ n) + otherInts[i];
    }

    static void swap(int i, int j) {
        int kept = ints[i];
        ints[i] = ints[j];
        ints[j] = kept;
    }

    static double product(double[][] rows, int column) {
        double sum = 0;
        for (int row = 0; row < 20; row++) sum += rows[row & 1][column] * row + rows[0][column & -4];
        return sum;
    }

    public static void main(String[] args) {
        usualLength = Integer.parseInt(args[0]);
        maps();
        floatingPoint();
        widths();
        fillsAndCounters();
        overlaps();
        conditions();
        reductions();
        searches();
        others();
    }
}
