// Each action is tried at every depth from the stack's end upwards until it succeeds, so the stack overflows in all its parts.
import java.io.InputStream;
import java.lang.invoke.MethodHandle;
import java.lang.invoke.MethodHandles;
import java.lang.invoke.MethodType;
import java.lang.reflect.Method;
import java.util.zip.Deflater;

public class OverflowAnywhere {
    interface Action { Object run() throws Throwable; }

    public static final class Fresh {
        public static final int DEPTH = depth(20);
        static int depth(int n) { return n == 0 ? 0 : depth(n - 1) + 1; }
    }

    static final class Loader extends ClassLoader {
        Class<?> define(byte[] bytes) { return defineClass(null, bytes, 0, bytes.length); }
    }

    static Object descend(Action action) throws Throwable {
        try { return descend(action); } catch (StackOverflowError e) { return attempt(action); }
    }

    static Object attempt(Action action) throws Throwable {
        try {
            return action.run();
        } catch (Exception | LinkageError | InternalError e) {
            for (Throwable cause = e; cause != null; cause = cause.getCause()) {
                if (cause instanceof StackOverflowError overflow) throw overflow;
            }
            throw e;
        }
    }

    static void check(String name, Action action) throws Throwable {
        // The JDK's own classes would stay broken if their initializers overflowed.
        for (int i = 0; i < 20; i++) action.run();
        System.out.println(name + ": " + descend(action) + ", then " + action.run());
    }

    public static int square(int n) { return n * n; }

    static int surprise;
    static int speculate(int n) {
        int[] box = {n};
        synchronized (box) { return surprise == 0 ? box[0] : Fresh.depth(box[0]) + 1; }
    }

    static void checkAll() throws Throwable {
        byte[] fresh;
        try (InputStream in = OverflowAnywhere.class.getResourceAsStream("OverflowAnywhere$Fresh.class")) { fresh = in.readAllBytes(); }
        check("class initializer", () -> new Loader().define(fresh).getField("DEPTH").get(null));
        Method method = OverflowAnywhere.class.getMethod("square", int.class);
        check("reflection", () -> method.invoke(null, 7));
        MethodHandle handle = MethodHandles.lookup().unreflect(method).asType(MethodType.genericMethodType(1));
        check("method handle", () -> handle.invoke(8));
        check("native code", () -> {
            Deflater deflater = new Deflater();
            deflater.setInput(new byte[1000]);
            deflater.finish();
            int length = deflater.deflate(new byte[100]);
            deflater.end();
            return length > 0;
        });
        check("stack trace", () -> new Exception().getStackTrace()[0].getFileName());
        check("implicit exception", () -> {
            try { return fresh[-1]; } catch (ArrayIndexOutOfBoundsException e) { return e.getClass(); }
        });
        check("wait", () -> { synchronized (fresh) { fresh.wait(1); } return Thread.holdsLock(fresh); });

        int sum = 0;
        for (int i = 0; i < 30_000; i++) sum += speculate(i & 3);
        surprise = 1;
        System.out.println("deoptimization: " + sum + " " + descend(() -> speculate(30)));
    }

    public static void main(String[] args) {
        Runnable checks = () -> { try { checkAll(); } catch (Throwable e) { System.out.println(e); } };
        new Thread(null, checks, "small stack", 200_000).start();
    }
}
