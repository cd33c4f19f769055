import java.util.Objects;
import java.util.function.IntFunction;

/** Calls the native methods of hot.c, whose library is the argument, often enough to do so from compiled code. */
public class Hot {
    static final int CALLS = 30_000;
    static volatile boolean isDone;

    final int start = 7;

    static native boolean toBoolean(long bits);
    static native byte toByte(long bits);
    static native char toChar(long bits);
    static native short toShort(long bits);
    static native int toInt(long bits);
    static native long toLong(long bits);
    static native float scale(float value, int factor);
    native double spill(byte a, float b, short c, double d, char e, float f, String g, double h, long i, float j,
            boolean k, double l, String m, float n, int o, double p, long q, float r, String s, double t);
    static native Object choose(int which, Object given);
    static native void call(Runnable action);
    static native void rebind(int version);
    static native int version();

    static class Shape {
        int sides() { return 0; }
    }

    static class Square extends Shape {
        static Shape make() { return new Square(); }
        @Override int sides() { return 4; }
    }

    static Shape shape = new Shape();

    static void repeat(String name, IntFunction<Object> work) {
        int hash = 0;
        for (int i = 0; i < CALLS; i++) hash = 31 * hash + Objects.hashCode(work.apply(i));
        System.out.println(name + " " + hash);
    }

    static String attempt(int i) {
        try {
            call(() -> {
                if (i % 1000 == 999) throw new IllegalStateException();
            });
            return null;
        } catch (IllegalStateException e) {
            return e.getStackTrace()[1] + " " + e.getStackTrace()[2];
        }
    }

    static void descend() {
        call(Hot::descend);
    }

    public static void main(String[] args) throws Exception {
        System.load(args[0]);
        // It stops the world, so that some calls return while that is wanted.
        Thread observer = new Thread(() -> {
            while (!isDone) Thread.getAllStackTraces().forEach((thread, trace) -> Thread.yield());
        });
        observer.start();
        repeat("results", i -> {
            long bits = i * 0x9e3779b97f4a7c15L;
            return (toBoolean(bits) ? 1L : 0L) + toByte(bits) + toChar(bits) + toShort(bits) + toInt(bits) + toLong(bits);
        });
        repeat("floats", i -> scale(i / 8f, -i));
        isDone = true;
        observer.join();

        repeat("arguments", i -> new Hot().spill((byte) i, 2, (short) -i, 4, (char) -i, 6, i % 2 == 0 ? null : "g" + i, 8,
                (long) i << 20, 10, i % 3 == 0, 12, "m" + i, 14, i, 16, -i, 18, i % 5 == 1 ? null : "s", i));
        repeat("references", i -> String.valueOf(choose(i % 5, i % 2 == 0 ? null : i)));
        repeat("exceptions", Hot::attempt);
        repeat("invalidation", i -> {
            call(() -> shape = i == CALLS - 10 ? Square.make() : shape);
            return shape.sides();
        });
        try {
            descend();
        } catch (StackOverflowError e) {
            System.out.println("overflow");
        }
        repeat("binding", i -> {
            if (i % (CALLS / 10) == 0) rebind((1 + i / (CALLS / 10)) % 3);
            try {
                return i % 100 == 0 || i / (CALLS / 10) % 3 != 2 ? version() : 0;
            } catch (UnsatisfiedLinkError e) {
                return -1;
            }
        });
    }
}
