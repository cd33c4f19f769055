import java.io.IOException;
import java.io.InputStream;
import java.lang.reflect.Constructor;
import java.nio.ByteBuffer;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Random;
import java.util.function.IntUnaryOperator;

/**
 * Edits what javac has compiled, and prints the error for each mutant, or what it computes while it gets hot. Mutants
 * are checked against their stack maps or, as version 49, by inference. The arguments are a count and a seed.
 */
public class MutatedMethods {
    /** Each loop of a sample starts by burning some. */
    public static class Fuel extends Error {
        private static final Fuel EMPTY = new Fuel();
        private static int left;

        public static boolean burn() {
            if (--left < 0) {
                throw EMPTY;
            }
            return true;
        }
    }

    public static class Numbers implements IntUnaryOperator {
        @Override
        public int applyAsInt(int n) {
            long sum = n * 0x1234_5678_9abcL;
            double scale = n - 2.5;
            float part = n;
            for (int i = 0; Fuel.burn() && i < n; i++) {
                sum = (sum << i ^ sum >>> 7) + sum % (i + 3) - (byte) sum;
                scale = scale < part ? -scale * 1.5 : scale / (i - 4) + sum;
                part = part % 3 + (short) (n * i << 9) - (float) scale;
                n -= sum > 0 ? (char) sum & 1 : n / (i + 5) >> 1;
            }
            return (int) (sum >> 20 | (long) part) + (int) scale * (int) part;
        }
    }

    public static class Arrays implements IntUnaryOperator {
        @Override
        public int applyAsInt(int n) {
            int[] ints = new int[9];
            byte[] bytes = new byte[9];
            char[] chars = new char[9];
            long[] longs = new long[9];
            Object[] objects = (n & 1) == 0 ? new Object[3] : new int[3][];
            int i = 0;
            while (Fuel.burn() && i < n) {
                ints[i] += i * 77 + n;
                bytes[i] = (byte) (chars[i / 2]++ - ints[i]);
                longs[i] = longs[i >> 1] * 3 + bytes[i];
                objects[i++ % 3] = n == 4 ? bytes : ints;
            }
            return ints[n / 2] + (int) longs[n / 3] + chars[1] + (objects[1] instanceof int[] ? objects.length : n);
        }
    }

    public static class Objects implements IntUnaryOperator {
        static int shared;
        Objects next;
        boolean isOdd;
        short small;
        long large;

        public Objects() {
            shared = 1;
        }

        Objects(Objects next, int value) {
            isOdd = (value & 1) != 0;
            small = (short) (value * 9001);
            large = value;
            this.next = next;
        }

        synchronized byte weight(int factor) {
            return (byte) (isOdd ? small * factor : (int) large++ + shared);
        }

        @Override
        public int applyAsInt(int n) {
            Objects list = new Objects(n > 4 ? this : null, n);
            Objects other = new Objects(list, n + 1);
            for (Objects at = other; Fuel.burn() && at != null; at = at.next) {
                shared += at.weight(n) + (at == list ? other.small : n);
                list.large = other.large += at.small;
            }
            return shared + (int) list.large + list.weight(3);
        }
    }

    public static class Exceptions implements IntUnaryOperator {
        static int risky(int n, Object any) {
            if (n == 5) {
                throw new IllegalStateException();
            }
            return ((Number) any).intValue() / (n - 2);
        }

        @Override
        public int applyAsInt(int n) {
            int result = 1;
            Object any = n % 3 == 0 ? "text" : (Object) Integer.valueOf(n * 40);
            for (int i = 0; Fuel.burn() && i < 3; i++) {
                try {
                    result += 2;
                    try {
                        result *= risky(n + i, any);
                    } catch (ArithmeticException e) {
                        result -= 5;
                        any = null;
                    }
                    result ^= i;
                } catch (ClassCastException | IllegalStateException e) {
                    result += e instanceof IllegalStateException ? 7 : n;
                    any = Long.valueOf(i);
                }
            }
            return result;
        }
    }

    public static class Choices extends ArrayList<Object> implements IntUnaryOperator {
        @Override
        public int applyAsInt(int n) {
            List<Object> list = n < 3 ? this : new ArrayList<>();
            CharSequence text = n % 2 == 0 ? "even" : new StringBuilder(n > 4 ? "large" : "small");
            super.clear();
            switch (n) {
                case 0 -> list.add(text);
                case 1, 2 -> n += text.length();
                case 3 -> n = list.isEmpty() ? modCount : -n;
                default -> n *= text.charAt(n - 4);
            }
            return switch (n) {
                case 6, 600 -> list.size();
                case 404 -> text instanceof String ? 1 : 2;
                default -> n + size() + (text != null && n > 9 ? text.length() : 0);
            };
        }
    }

    static final List<Class<?>> SAMPLES =
        List.of(Numbers.class, Arrays.class, Objects.class, Exceptions.class, Choices.class);
    static final int ROUNDS = 100;

    static String run(String name, byte[] bytes) {
        try {
            Sandbox sandbox = new Sandbox("mutant", Sandbox.class.getClassLoader(), Map.of(name, bytes));
            return hash(Class.forName(name, true, sandbox).getConstructor());
        } catch (LinkageError | ReflectiveOperationException e) {
            return e.getClass().getSimpleName();
        }
    }

    /** Later rounds have larger arguments, and so take paths that compiled code has left out. */
    static String hash(Constructor<?> constructor) throws ReflectiveOperationException {
        IntUnaryOperator operator = (IntUnaryOperator) constructor.newInstance();
        int hash = 0;
        for (int round = 0; round < ROUNDS; round++) {
            Fuel.left = 40;
            try {
                hash = 31 * hash + operator.applyAsInt(round % (round < ROUNDS / 2 ? 5 : 11));
            } catch (StackOverflowError e) {
                return "endless recursion";
            } catch (Throwable e) {
                hash = 31 * hash + e.getClass().getName().hashCode();
            }
        }
        return "computes " + hash;
    }

    public static void main(String[] args) throws IOException {
        int count = args.length > 0 ? Integer.parseInt(args[0]) : 1500;
        Random random = new Random(args.length > 1 ? Long.parseLong(args[1]) : 1);
        for (Class<?> sample : SAMPLES) {
            byte[] original;
            try (InputStream in = sample.getResourceAsStream(sample.getName() + ".class")) {
                original = in.readAllBytes();
            }
            Mutator mutator = new Mutator(original);
            for (int i = 0; i < count / SAMPLES.size(); i++) {
                ByteBuffer copy = ByteBuffer.wrap(original.clone()).put(7, (byte) (random.nextBoolean() ? 49 : 61));
                String edits = mutator.mutate(copy, i % 3 == 0 ? 2 : 1, random);
                String outcome = run(sample.getName(), copy.array());
                System.out.println(sample.getSimpleName() + " " + copy.get(7) + ", " + edits + ": " + outcome);
            }
        }
    }
}
