import java.lang.invoke.MethodHandles;
import java.lang.invoke.MethodType;
import java.lang.management.ManagementFactory;
import java.lang.management.ThreadMXBean;
import java.lang.ref.ReferenceQueue;
import java.lang.reflect.Array;
import java.lang.reflect.Method;
import java.lang.reflect.Modifier;
import java.nio.ByteBuffer;
import java.nio.channels.FileChannel;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.StandardOpenOption;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.Comparator;
import java.util.List;
import java.util.concurrent.Callable;
import java.util.concurrent.locks.LockSupport;

/** Gives the natives of the VM the oddest arguments that the JDK lets through. */
public class Extremes {
    interface Action {
        void run() throws Exception;
    }

    static class Definer extends ClassLoader {
        Class<?> define(String name, byte[] bytes, int offset, int length) {
            return defineClass(name, bytes, offset, length);
        }

        Class<?> define(ByteBuffer bytes) {
            return defineClass(null, bytes, null);
        }

        Class<?> loaded(String name) {
            return findLoadedClass(name);
        }
    }

    static class Answering extends ClassLoader {
        final Class<?> answer;

        Answering(Class<?> answer) {
            this.answer = answer;
        }

        @Override
        public Class<?> loadClass(String name) {
            return answer;
        }
    }

    static String describe(Callable<Object> work) {
        try {
            return Arrays.deepToString(new Object[] {work.call()});
        } catch (Throwable thrown) {
            Throwable cause = thrown instanceof java.lang.reflect.InvocationTargetException ? thrown.getCause() : thrown;
            // The messages of these are the VM's own.
            boolean isFree = cause instanceof ClassFormatError || cause instanceof NullPointerException;
            return isFree ? cause.getClass().toString() : cause.toString();
        }
    }

    static void show(String name, Callable<Object> work) {
        String line = name + ": " + describe(work);
        System.out.println(line.length() > 200 ? line.substring(0, 200) : line);
    }

    static void attempt(String name, Action action) {
        show(name, () -> {
            action.run();
            return "done";
        });
    }

    /** The action must wait until it is interrupted, or else return at once. */
    static void interrupting(String name, Action action) throws InterruptedException {
        Thread thread = new Thread(() -> attempt(name, action));
        thread.start();
        while (thread.getState() == Thread.State.RUNNABLE) Thread.yield();
        thread.interrupt();
        thread.join();
    }

    static void waiting() throws InterruptedException {
        Object lock = new Object();
        for (long time : new long[] {Long.MAX_VALUE, Long.MAX_VALUE / 1000, -1, Long.MIN_VALUE}) {
            interrupting("sleep", () -> Thread.sleep(time, 999_999));
            interrupting("wait", () -> { synchronized (lock) { lock.wait(time); } });
            interrupting("park", () -> LockSupport.parkNanos(time));
            interrupting("park until", () -> LockSupport.parkUntil(time));
            interrupting("remove", () -> new ReferenceQueue<>().remove(time));
        }
        attempt("wait unlocked", () -> lock.wait(1));
        attempt("notify unlocked", lock::notifyAll);
        show("holdsLock", () -> Thread.holdsLock(null));
    }

    static void threads() throws InterruptedException {
        for (String name : new String[] {"", "a\0b", "\ud800", "\u20ac".repeat(9), "x".repeat(70_000)}) {
            for (long stack : new long[] {-1, 1}) {
                Thread thread = new Thread(null, () -> Thread.currentThread().setName(name + "!"), name, stack);
                thread.start();
                thread.join();
                show("name", () -> thread.getName().length() + " " + thread.getStackTrace().length);
            }
        }
        ThreadMXBean bean = ManagementFactory.getThreadMXBean();
        for (long id : new long[] {0, Long.MAX_VALUE}) {
            show("info", () -> bean.getThreadInfo(id, Integer.MAX_VALUE));
            show("time", () -> bean.getThreadCpuTime(id));
        }
        show("no threads", () -> bean.getThreadInfo(new long[0], true, true));
    }

    static void names() {
        String[] names = {"", ".", "[", "[V", "[L;", "[Lx", "[II", "[".repeat(255) + "I", "[".repeat(256) + "I", "int", "a\0b",
            "java/lang/String", "[Ljava/lang/String;", "Ljava.lang.String;", "java..lang", "\ud83d\ude00"};
        for (String name : names) {
            show("forName", () -> Class.forName(name).isArray());
            show("boot", () -> Class.forName(name, false, null).isArray());
            show("in module", () -> Class.forName(Object.class.getModule(), name));
            show("loaded", () -> new Definer().loaded(name));
        }
        show("long name", () -> describe(() -> Class.forName("x".repeat(70_000))).substring(0, 32));
        for (Class<?> answer : new Class<?>[] {null, String.class, int.class, int[].class}) {
            show("wrong answer", () -> Class.forName("Wanted", true, new Answering(answer)));
        }
        attempt("library", () -> describe(() -> { System.load("/no\0such"); return null; }));
        show("library name", () -> System.mapLibraryName("x".repeat(300)));
    }

    static void definitions() throws Exception {
        byte[] bytes = Extremes.class.getResourceAsStream("Extremes$Action.class").readAllBytes();
        int[][] ranges = {{-1, 1}, {0, -1}, {1, bytes.length}, {Integer.MAX_VALUE, 2}, {0, 0}, {0, 9}};
        for (int[] range : ranges) {
            show("range", () -> describe(() -> new Definer().define(null, bytes, range[0], range[1])).split(":")[0]);
        }
        show("no bytes", () -> new Definer().define(null, null, 0, 0));
        show("empty buffer", () -> new Definer().define(ByteBuffer.allocateDirect(0)));
        show("buffer", () -> new Definer().define(ByteBuffer.allocateDirect(9999).put((byte) 1).put(bytes).flip().position(1)));
    }

    /** Calls each method without parameters on the classes that have no class file. */
    static void mirrors() {
        List<Method> methods = new ArrayList<>(List.of(Class.class.getDeclaredMethods()));
        methods.removeIf(method -> !Modifier.isPublic(method.getModifiers()) || method.getParameterCount() > 0);
        methods.removeIf(method -> method.getName().matches("getClassLoader|getProtectionDomain|getModule|getMethods"));
        methods.sort(Comparator.comparing(Method::toString));
        for (Class<?> type : new Class<?>[] {void.class, int.class, long[][].class, Action[].class}) {
            methods.forEach(method -> show(type + " " + method.getName(), () -> method.invoke(type)));
            show("array of", () -> Array.newInstance(type, new int[254]).getClass().getName().length());
            show("lookup", () -> MethodHandles.lookup().findStatic(type, "none", MethodType.methodType(void.class)));
            show("initialize", () -> MethodHandles.lookup().ensureInitialized(type));
        }
    }

    static void memory() throws Exception {
        Object[] arrays = {null, "text", new int[2], new long[2], new Object[] {1, "b"}, new String[2]};
        for (Object from : arrays) {
            for (Object to : arrays) attempt("copy", () -> System.arraycopy(from, 0, to, 0, 2));
            attempt("copy past", () -> System.arraycopy(from, Integer.MAX_VALUE, from, 1, Integer.MAX_VALUE));
            attempt("copy before", () -> System.arraycopy(from, 0, from, Integer.MIN_VALUE, -1));
            show("get", () -> Array.getInt(from, -1));
            attempt("set", () -> Array.set(from, 0, 1.5));
        }
        Path path = Files.createTempFile("extremes", null);
        try (FileChannel channel = FileChannel.open(path, StandardOpenOption.READ, StandardOpenOption.WRITE,
                StandardOpenOption.DELETE_ON_CLOSE)) {
            show("mapped", () -> channel.map(FileChannel.MapMode.READ_WRITE, 1, 10).load().force().isLoaded());
        }
    }

    public static void main(String[] args) throws Exception {
        waiting();
        threads();
        names();
        definitions();
        mirrors();
        memory();
    }
}
