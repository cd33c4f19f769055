import java.lang.reflect.Field;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.Callable;

/** Uses JNI through careless.c, whose library is the argument, at and beyond the edges of the specification. */
public class Careless {
    static native Class<?> find(String name);
    static native Object method(Class<?> type, String name, String descriptor);
    static native void runBoth(Runnable first, Runnable second);
    static native String latin1();
    static native int readStatic(Class<?> type, Field field);
    static native Object keepNewest(Object object);
    static native int pushFrame(int capacity);
    static native Object popFrame(Object kept);
    static native int runCritically(int[] array, Runnable action);
    static native void runTwiceOnOwnThread(Runnable action);

    static class Late {
        static int value = Integer.parseInt("42");
    }

    static void show(Callable<Object> work) {
        try {
            System.out.println(work.call());
        } catch (Exception | LinkageError e) {
            System.out.println(e instanceof NoSuchMethodError ? e.getClass() : e);
        }
    }

    static Object runAfterFailure(Runnable second) {
        runBoth(() -> { throw new IllegalStateException("first"); }, second);
        return "no exception";
    }

    public static void main(String[] args) {
        System.load(args[0]);
        for (String name : new String[] {"Ljava/lang/String;", "java.lang.String", "[[I", "[LCareless;", "[V", "I", "", null}) {
            show(() -> find(name));
        }
        show(() -> method(List.class, "stream", "()Ljava/util/stream/Stream;"));
        show(() -> method(ArrayList.class, "stream", "()Ljava/util/stream/Stream;"));
        show(() -> method(Runnable.class, "hashCode", "()I"));
        show(() -> method(Integer.class, "<init>", "()V"));

        show(() -> runAfterFailure(() -> show(() -> Integer.parseInt("caught"))));
        show(() -> runAfterFailure(() -> { throw new IllegalStateException("second"); }));
        show(() -> latin1().chars().boxed().toList());
        show(() -> readStatic(Late.class, Late.class.getDeclaredField("value")));
        show(() -> keepNewest("newest"));
        show(() -> pushFrame(-1) + " " + pushFrame(Integer.MAX_VALUE) + " " + pushFrame(4) + " " + popFrame("kept"));
        show(() -> runCritically(new int[] {5}, () -> popFrame(null)));
        runTwiceOnOwnThread(() -> System.out.println("visited"));
    }
}
