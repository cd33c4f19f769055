// Methods that the compiler spells out, first with ordinary arguments and then with those that they leave to the JDK.
import java.lang.invoke.MethodHandles;
import java.lang.invoke.VarHandle;
import java.nio.ByteBuffer;
import java.nio.ByteOrder;
import java.util.Arrays;

public class IntrinsicEdges {
    static final VarHandle INTS = MethodHandles.byteArrayViewVarHandle(int[].class, ByteOrder.LITTLE_ENDIAN);
    static final VarHandle COUNTER;
    static int counter;

    static {
        try {
            COUNTER = MethodHandles.lookup().findStaticVarHandle(IntrinsicEdges.class, "counter", int.class);
        } catch (ReflectiveOperationException e) {
            throw new AssertionError(e);
        }
    }

    static class Base {
        final boolean flag;
        byte small;

        Base(int seed) {
            flag = seed % 3 == 0;
            small = (byte) seed;
        }

        Base tryCopy() {
            try {
                return (Base) clone();
            } catch (CloneNotSupportedException e) {
                return new Base(1);
            }
        }
    }

    static class Item extends Base implements Cloneable {
        char letter;
        volatile long large;
        double fraction;
        String name;

        Item(int seed) {
            super(seed);
            letter = (char) -seed;
            large = seed * 0x1234567891L;
            fraction = seed / 4.0;
            name = seed % 2 == 0 ? "even" : null;
        }

        Item copy() throws CloneNotSupportedException { return (Item) super.clone(); }

        long sum() { return (flag ? 1 : 0) + small + letter + large + (long) fraction + (name == null ? 0 : 4); }
    }

    static final class Special extends Item {
        int extra;

        Special(int seed) {
            super(seed);
            extra = seed;
        }

        @Override long sum() { return super.sum() * extra; }
    }

    static long clones(int seed, boolean isOdd) throws CloneNotSupportedException {
        Item original = isOdd ? new Special(seed) : new Item(seed), copy = original.copy();
        original.small++;
        Base other = (isOdd ? new Base(seed) : original).tryCopy();
        return copy.sum() * 31 + original.sum() + (copy == original ? 1 : 0) + other.small;
    }

    static long copies(Object[] original, int from, int to, Class<? extends Object[]> type) {
        try {
            Object[] part = Arrays.copyOfRange(original, from, to, type), whole = Arrays.copyOf(original, to, type);
            return Arrays.hashCode(part) * 31L + Arrays.hashCode(whole) + part.getClass().getName().length();
        } catch (RuntimeException e) {
            return e.getClass().getName().hashCode();
        }
    }

    static long product(long x, long y) {
        try {
            return Math.multiplyExact(x, y);
        } catch (ArithmeticException e) {
            return 12345;
        }
    }

    /** Each store through `Unsafe` lies between two reads of what it changes. */
    static long rawStores(byte[] bytes, ByteBuffer heap, ByteBuffer direct, int value) {
        bytes[1] = 7;
        INTS.set(bytes, 0, value);
        long sum = bytes[1] + bytes[5];
        for (int i = 0; i < 3; i++) {
            heap.putShort(4, (short) (value + i));
            sum = sum * 31 + bytes[5] + direct.getInt(0) + counter;
            direct.putInt(0, value ^ i);
            COUNTER.set(value - i);
        }
        return sum + counter;
    }

    /** Copies of constant lengths, which overlap in both directions, each between reads of what it changes. */
    static long shortCopies(byte[] bytes, char[] chars, double[] doubles, int from, int to) {
        bytes[from] += 5;
        chars[from] -= 77;
        doubles[from] += 0.5;
        long sum = bytes[to] + chars[to] + (long) doubles[to];
        System.arraycopy(bytes, from, bytes, to, 1);
        System.arraycopy(bytes, to + 1, bytes, from, 3);
        System.arraycopy(bytes, from, bytes, to + 2, 7);
        System.arraycopy(bytes, to, bytes, from + 1, 29);
        System.arraycopy(chars, from, chars, to, 5);
        System.arraycopy(doubles, from, doubles, to, 4);
        sum = sum * 31 + bytes[to] + chars[to] + (long) doubles[to] + chars[from];
        System.arraycopy(chars, to, chars, from, to + 1);
        char[] fresh = {chars[from], 0xffff};
        boolean[] flags = new boolean[] {from > 2, to > 2}.clone();
        sum += fresh.clone()[1] + Arrays.copyOf(fresh, 1)[0] + (flags[1] ? 1 : 0);
        return sum + Arrays.hashCode(bytes) + Arrays.hashCode(chars) + Arrays.hashCode(doubles);
    }

    static long strict(double x, double y) {
        double sum = StrictMath.atan2(x, y) + StrictMath.IEEEremainder(x, y) + StrictMath.log(x) + StrictMath.sinh(y);
        return Double.doubleToLongBits(sum + x * y);
    }

    public static void main(String[] args) throws Exception {
        Object[][] originals = {new String[] {"a", "b", null, "c"}, {"a", "b"}, {"a", 1}, {}, null};
        int[] indices = {0, 1, 2, 5, -1, -3};
        long[] factors = {0, 3, -1, 1L << 31, -(1L << 32), 1L << 32, 3037000500L, Long.MAX_VALUE, Long.MIN_VALUE};
        byte[] bytes = new byte[8], manyBytes = new byte[36];
        char[] chars = new char[12];
        double[] doubles = new double[10];
        ByteBuffer heap = ByteBuffer.wrap(bytes), direct = ByteBuffer.allocateDirect(8);
        for (int round = 0; round < 2; round++) {
            boolean isOdd = round > 0;
            long[] sums = new long[6];
            for (int i = 0; i < 6000; i++) {
                sums[0] = sums[0] * 31 + clones(i, isOdd && i % 5 == 0);
                sums[1] = sums[1] * 31 + copies(originals[i % (isOdd ? 5 : 2)], indices[i / 5 % (isOdd ? 6 : 2)],
                    indices[isOdd ? i / 30 % 6 : 1 + i % 3], i % 7 < 3 ? String[].class : Object[].class);
                sums[2] = sums[2] * 31 + product(factors[i % (isOdd ? 9 : 5)], factors[i / 9 % (isOdd ? 9 : 4)]);
                sums[3] = sums[3] * 31 + rawStores(bytes, heap, direct, i * 0x9E3779B9);
                sums[4] = sums[4] * 31 + shortCopies(manyBytes, chars, doubles, i % 7, i % 5);
                sums[5] = sums[5] * 31 + strict(i * 0.37, i % 9 - 2);
            }
            System.out.println(Arrays.toString(sums));
        }
    }
}
