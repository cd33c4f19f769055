import java.io.IOException;
import java.io.InputStream;
import java.lang.invoke.MethodHandle;
import java.lang.invoke.MethodHandles;
import java.lang.invoke.MethodHandles.Lookup.ClassOption;
import java.lang.invoke.MethodType;
import java.lang.invoke.VarHandle;
import java.lang.ref.Reference;
import java.lang.ref.WeakReference;
import java.lang.reflect.Array;
import java.nio.ByteBuffer;
import java.util.Arrays;
import java.util.concurrent.Semaphore;
import java.util.function.IntUnaryOperator;

/** What keeps a class loaded, and what does not. With a count, it only loads, heats and drops that many. */
public class Unloading {
    public static class Guest implements IntUnaryOperator {
        public static String motto = "still " + "here".repeat(2);
        static final int[] TABLE = {3, 1, 4, 1};

        @Override
        public int applyAsInt(int value) {
            IntUnaryOperator twice = x -> x * 2;
            return twice.applyAsInt(TABLE[value & 3]) + ("#" + value).length();
        }

        public static String motto() {
            return motto;
        }

        public static Throwable failure() {
            return new IllegalStateException();
        }

        public static void linger(Runnable inside) {
            inside.run();
            System.out.println(motto);
        }

        static native void unused();
    }

    public static class Neighbour {
        public static String motto() {
            return Guest.motto;
        }
    }

    public static class Nameless implements IntUnaryOperator {
        @Override
        public int applyAsInt(int value) {
            return value ^ 5;
        }
    }

    /** Defines one class, and may borrow another from a loader that it then forgets. */
    static class Loader extends ClassLoader {
        Class<?> borrowed;

        Class<?> define(byte[] bytes) {
            return defineClass(null, bytes, 0, bytes.length);
        }

        @Override
        protected Class<?> loadClass(String name, boolean resolve) throws ClassNotFoundException {
            return borrowed != null && borrowed.getName().equals(name) ? borrowed : super.loadClass(name, resolve);
        }
    }

    interface Step<A, R> {
        R apply(A argument) throws Throwable;
    }

    static final byte[] GUEST = bytes("Guest");
    static final byte[] NAMELESS = bytes("Nameless");
    static Object kept;

    static byte[] bytes(String name) {
        try (InputStream in = Unloading.class.getResourceAsStream("Unloading$" + name + ".class")) {
            return in.readAllBytes();
        } catch (IOException e) {
            throw new AssertionError(e);
        }
    }

    /** A compilation holds its classes until it ends, so a class that is to go gets several chances. */
    static boolean goes(Reference<?> reference, int chances) throws InterruptedException {
        for (int i = 0; i < chances && !reference.refersTo(null); i++) {
            System.gc();
            Thread.sleep(i);
        }
        return reference.refersTo(null);
    }

    static Reference<?> keep(Step<Class<?>, Object> part) throws Throwable {
        Loader loader = new Loader();
        kept = part.apply(loader.define(GUEST));
        return new WeakReference<>(loader);
    }

    static void check(String what, Step<Class<?>, Object> part, Step<Object, Object> use) throws Throwable {
        Reference<?> loader = keep(part);
        System.out.println(what + " keeps it: " + !goes(loader, 2) + ", " + use.apply(kept));
        kept = null;
        System.out.println("  then it goes: " + goes(loader, 100));
    }

    static Object call(Class<?> holder, String name) throws ReflectiveOperationException {
        return holder.getMethod(name).invoke(null);
    }

    static MethodHandle handle(Class<?> holder, String name, Class<?> result, Class<?>... parameters) throws Exception {
        return MethodHandles.lookup().findStatic(holder, name, MethodType.methodType(result, parameters));
    }

    static IntUnaryOperator instance(Class<?> holder) throws ReflectiveOperationException {
        return (IntUnaryOperator) holder.getConstructor().newInstance();
    }

    static int heat(IntUnaryOperator operator, int rounds) {
        int sum = 0;
        for (int i = 0; i < rounds; i++) {
            sum += operator.applyAsInt(i);
        }
        return sum;
    }

    static Class<?> hidden(ClassOption... options) throws IllegalAccessException {
        return MethodHandles.lookup().defineHiddenClass(NAMELESS, true, options).lookupClass();
    }

    static Reference<?> heated(Class<?> holder) throws ReflectiveOperationException {
        System.out.println(heat(instance(holder), 30_000));
        return new WeakReference<>(holder);
    }

    static Object borrower(Class<?> guest) throws ReflectiveOperationException {
        Loader loader = new Loader();
        loader.borrowed = guest;
        Class<?> neighbour = loader.define(bytes("Neighbour"));
        call(neighbour, "motto");
        loader.borrowed = null;
        return neighbour;
    }

    static void framesKeepClasses() throws Throwable {
        Semaphore entered = new Semaphore(0);
        Semaphore leave = new Semaphore(0);
        Runnable inside = () -> {
            kept = null;
            entered.release();
            leave.acquireUninterruptibly();
        };
        Reference<?> loader = keep(guest -> handle(guest, "linger", void.class, Runnable.class));
        Thread thread = new Thread(() -> {
            try {
                ((MethodHandle) kept).invokeExact(inside);
            } catch (Throwable e) {
                throw new AssertionError(e);
            }
        });
        thread.start();
        entered.acquire();
        System.out.println("a frame keeps it: " + !goes(loader, 2));
        leave.release();
        thread.join();
        System.out.println("  then it goes: " + goes(loader, 100));
    }

    /** The class file with an attribute of unknown name and this size. */
    static byte[] padded(byte[] original, int size) {
        int start = original.length - 2;
        while (!endsInAttributes(original, start)) {
            start--;
        }
        ByteBuffer bytes = ByteBuffer.wrap(Arrays.copyOf(original, original.length + 6 + size));
        bytes.putShort(start, (short) (bytes.getShort(start) + 1));
        // Entry 4 is the superclass's name.
        return bytes.putShort(original.length, (short) 4).putInt(original.length + 2, size).array();
    }

    /** javac gives this class a source file, a nest host and inner classes. */
    static boolean endsInAttributes(byte[] bytes, int start) {
        ByteBuffer buffer = ByteBuffer.wrap(bytes);
        return start + 8 <= bytes.length && buffer.getShort(start) == 3 && buffer.getInt(start + 4) == 2;
    }

    static void churn(int count) throws Exception {
        byte[] large = padded(NAMELESS, 200_000);
        long sum = 0;
        for (int i = 0; i < count; i++) {
            int rounds = i % 64 == 0 ? 20_000 : 10;
            sum += heat(instance(new Loader().define(GUEST)), rounds) + heat(instance(hidden()), rounds);
            sum += heat(instance(new Loader().define(large)), rounds);
        }
        System.out.println(sum);
    }

    public static void main(String[] args) throws Throwable {
        if (args.length > 0) {
            churn(Integer.parseInt(args[0]));
            return;
        }
        check("an instance", Unloading::instance, guest -> heat((IntUnaryOperator) guest, 30_000));
        check("an array", guest -> Array.newInstance(guest, 1, 0), array -> array.getClass().getName());
        check("the class", guest -> guest, guest -> call((Class<?>) guest, "motto"));
        check("the loader", guest -> {
            call(guest, "motto");
            return guest.getClassLoader();
        }, loader -> call(Class.forName("Unloading$Guest", false, (ClassLoader) loader), "motto"));
        check("a handle", guest -> handle(guest, "motto", String.class),
            it -> (String) ((MethodHandle) it).invokeExact());
        check("a stack trace", guest -> call(guest, "failure"),
            it -> ((Throwable) it).getStackTrace()[0].getMethodName());
        check("another class", Unloading::borrower, neighbour -> call((Class<?>) neighbour, "motto"));
        framesKeepClasses();

        keep(guest -> MethodHandles.lookup().findStaticVarHandle(guest, "motto", String.class));
        System.gc();
        System.out.println((String) ((VarHandle) kept).get());

        System.out.println("a hidden class goes: " + goes(heated(hidden()), 100));
        System.out.println("a nestmate goes: " + goes(heated(hidden(ClassOption.NESTMATE)), 100));
        System.out.println("a strong one stays: " + !goes(heated(hidden(ClassOption.STRONG)), 2));
    }
}
