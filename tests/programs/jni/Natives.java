import java.lang.reflect.Field;
import java.lang.reflect.Method;
import java.nio.ByteBuffer;
import java.util.Arrays;

/** Exercises JNI through natives.c, whose library is the argument. */
public class Natives {
    static class Base {
        String describe() { return "base"; }
    }

    static class Derived extends Base {
        final int number;
        final float fraction;

        Derived(int number, float fraction) {
            this.number = number;
            this.fraction = fraction;
        }

        @Override String describe() { return "derived " + number + " " + fraction; }
    }

    boolean flag;
    byte tiny = -3;
    char letter = '\uff00';
    short small = -300;
    long large = 1L << 40;
    float single = 1.5f;
    volatile double precise = 2.25;
    Object link;
    static int counter = 7;
    static String label = "before";

    static native double spill(byte a, float b, short c, double d, char e, float f, int g, double h, long i, float j,
            boolean k, double l, String m, float n, int o, double p, long q, float r, Object absent);
    static native byte narrow(int value);
    static native int over_loaded(int value);
    static native int over_loaded(String[] values);
    static native int registered(int value);
    static native void missing(int[] values);
    native void changeFields();
    static native String callBack();
    static native String construct();
    static native String reverse(String text);
    static native String utf(String text);
    static native int[] arrays(int[] values);
    static native void addCritically(double[] from, double[] to);
    static native void fail(int how);
    static native Throwable swallow(Runnable action);
    static native String references(Object kept);
    static native ByteBuffer buffer(ByteBuffer direct);
    static native Object reflect(Object member);
    static native boolean lock(Object object);
    static native void runOnOwnThread(Runnable action);

    static String many(byte a, float b, short c, double d, char e, float f, int g, double h, long i, float j,
            boolean k, double l, String m, float n, double o, float p) {
        System.gc();
        return Arrays.asList(a, b, c, d, e, f, g, h, i, j, k, l, m, n, o, p).toString();
    }

    static float half(float value) { return value / 2; }

    static void attempt(Runnable action) {
        try {
            action.run();
        } catch (RuntimeException | LinkageError e) {
            System.out.println(e instanceof NoSuchMethodError || e instanceof ArrayStoreException ? e.getClass() : e);
        }
    }

    public static void main(String[] args) throws Exception {
        attempt(() -> narrow(1));
        System.load(args[0]);
        System.out.println(
                spill((byte) -1, 2, (short) -3, 4, '\uffff', 6, 7, 8, 9, 10, true, 12, "four", 14, 15, 16, 17, 18, null));
        System.out.println(narrow(0x1ff) + " " + over_loaded(4) + " " + over_loaded(new String[3]));
        System.out.println(registered(5));
        attempt(() -> missing(null));

        Natives self = new Natives();
        self.changeFields();
        System.out.println(Arrays.asList(self.flag, self.tiny, (int) self.letter, self.small, self.large, self.single,
                self.precise, self.link == self, counter, label));
        System.out.println(callBack());
        System.out.println(construct());
        System.out.println(reverse("abc\u00e9").equals("\u00e9cba"));
        System.out.println(reverse("\u20ac\ud800").equals("\ud800\u20ac"));
        System.out.println(utf("a\0\u00e9\ud83d\ude00").equals("a\0\u00e9\ud83d\ude00|\0\u00e9|11"));

        int[] values = {1, 2, 3, 4};
        System.out.println(Arrays.toString(arrays(values)) + Arrays.toString(values));
        double[] from = new double[1000], to = new double[1000];
        Arrays.fill(from, 0.5);
        Thread collector = new Thread(() -> { for (int i = 0; i < 10; i++) System.gc(); });
        collector.start();
        for (int i = 0; i < 5000; i++) addCritically(from, to);
        collector.join();
        System.out.println(Arrays.stream(to).sum());

        for (int how = 0; how < 7; how++) {
            int chosen = how;
            attempt(() -> fail(chosen));
        }
        System.out.println(swallow(() -> { throw new IllegalStateException("from Java"); }));
        System.out.println(references("kept"));
        ByteBuffer own = buffer(ByteBuffer.allocateDirect(9).put(2, (byte) 42));
        System.out.println(own.capacity() + " " + own.get(0) + " " + own.get(1) + " " + own.get(2));
        Method method = Natives.class.getDeclaredMethod("half", float.class);
        Field field = Natives.class.getDeclaredField("label");
        System.out.println(reflect(method).equals(method) + " " + reflect(field).equals(field));
        System.out.println(lock(self) + " " + Thread.holdsLock(self));

        Thread[] attached = new Thread[1];
        runOnOwnThread(() -> {
            attached[0] = Thread.currentThread();
            // Newer JDKs print the ID too, which is unspecified.
            String description = attached[0].toString().replaceFirst("#\\d+,", "");
            System.out.println(description + " " + attached[0].isDaemon() + " " + attached[0].isAlive());
        });
        System.out.println(attached[0].getState());
    }
}
