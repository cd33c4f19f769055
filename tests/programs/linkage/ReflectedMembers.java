import java.lang.annotation.*;
import java.lang.invoke.*;
import java.lang.reflect.*;
import java.util.Arrays;
import java.util.List;

// What reflection and method handle lookups answer, and how they refuse.
public class ReflectedMembers {
    @Retention(RetentionPolicy.RUNTIME)
    @interface Note { String value() default "none"; long big() default 1L << 40; }

    @Retention(RetentionPolicy.RUNTIME)
    @Target(ElementType.TYPE_USE)
    @interface Typed { float value(); }

    record Point(@Note("x") int x, List<@Typed(0.5f) String> tags) {}

    @Note
    abstract static class Sample implements @Typed(1) Runnable {
        static volatile long total;
        private @Typed(2) String label;
        static double widen(@Note("p") double value, long other) throws @Typed(3) Exception { return value + other; }
        static void fail() { throw new IllegalStateException("inside"); }
    }

    interface Work { Object run() throws Throwable; }

    static void show(Work work) {
        try {
            System.out.println(Arrays.deepToString(new Object[] {work.run()}));
        } catch (Throwable t) {
            String text = t + (t instanceof InvocationTargetException ? " of " + t.getCause() : "");
            System.out.println(text.replaceAll("@\\p{XDigit}+", "@HASH"));
        }
    }

    public static void main(String[] args) throws Exception {
        members();
        calls();
        arrays();
        lookups();
    }

    static void members() {
        show(() -> Sample.class.getDeclaredFields());
        show(() -> Sample.class.getAnnotation(Note.class).big());
        show(() -> Sample.class.getAnnotatedInterfaces());
        show(() -> Sample.class.getDeclaredField("label").getAnnotatedType());
        show(() -> widen().getAnnotatedExceptionTypes());
        show(() -> ((Note) widen().getParameterAnnotations()[0][0]).value());
        show(() -> Point.class.getRecordComponents()[0].getAnnotation(Note.class).value());
        show(() -> Point.class.getRecordComponents()[1].getAnnotatedType());
        show(() -> Point.class.getRecordComponents()[1].getAccessor().toGenericString());
        show(() -> Point.class.getDeclaredConstructors()[0].getParameters());
        show(() -> Arrays.stream(Class.class.getDeclaredFields()).anyMatch(field -> field.getName().startsWith("vm")));
        show(() -> int[].class.getDeclaredMethods().length + int.class.getDeclaredFields().length);
        System.out.println(new Object() {}.getClass().getEnclosingMethod());
    }

    static Method widen() throws NoSuchMethodException {
        return Sample.class.getDeclaredMethod("widen", double.class, long.class);
    }

    static void calls() throws Exception {
        show(() -> widen().invoke(null, 'a', (byte) -1));
        show(() -> widen().invoke(null, 1, 1f));
        show(() -> widen().invoke(null, 1, null));
        show(() -> widen().invoke(null, 1));
        show(() -> Sample.class.getDeclaredMethod("fail").invoke(null));
        show(() -> CharSequence.class.getMethod("charAt", int.class).invoke("abc", 1));
        show(() -> CharSequence.class.getMethod("length").invoke(1));
        show(() -> CharSequence.class.getMethod("length").invoke(null));
        show(() -> Sample.class.getDeclaredConstructor().newInstance());
        show(() -> Point.class.getDeclaredConstructors()[0].newInstance((short) 1, List.of()));
        // The JDK generates an accessor for a method that is called often.
        Method often = widen();
        double sum = 0;
        for (int i = 0; i < 40; i++) {
            sum += (double) often.invoke(null, i, i);
        }
        System.out.println(sum);
    }

    static void arrays() {
        show(() -> Array.get(new char[] {'a'}, 0));
        show(() -> Array.getDouble(new byte[] {-1}, 0));
        show(() -> Array.getInt(new long[1], 0));
        show(() -> Array.getInt(new Integer[] {1}, 0));
        show(() -> Array.get(new int[1], 1));
        show(() -> Array.get("text", 0));
        show(() -> Array.getLength("text"));
        show(() -> Array.newInstance(int.class, 2, 1));
        show(() -> Array.newInstance(int.class, 0, -1));
        show(() -> Array.newInstance(int.class, new int[0]));
        show(() -> Array.newInstance(void.class, 1));
        show(() -> Array.newInstance(int.class, new int[256]) != null);
        for (Object array : new Object[] {new long[1], new boolean[1], new Number[1]}) {
            for (Object value : new Object[] {'a', 1, true, "text", null}) {
                show(() -> { Array.set(array, 0, value); return array; });
            }
            show(() -> { Array.setShort(array, 0, (short) -1); return array; });
        }
    }

    static void lookups() {
        MethodHandles.Lookup lookup = MethodHandles.lookup();
        MethodType toInt = MethodType.methodType(int.class);
        show(() -> lookup.findVirtual(String.class, "absent", toInt));
        show(() -> lookup.findStatic(String.class, "length", toInt));
        show(() -> lookup.findVirtual(String.class, "coder", MethodType.methodType(byte.class)));
        show(() -> lookup.findGetter(Sample.class, "total", long.class));
        show(() -> lookup.findGetter(Sample.class, "absent", long.class));
        show(() -> lookup.findSetter(Point.class, "x", int.class));
        show(() -> lookup.findVirtual(List.class, "hashCode", toInt).invoke(List.of(1)));
        show(() -> lookup.findVirtual(Runnable.class, "hashCode", toInt).type());
        show(() -> lookup.revealDirect(lookup.findVirtual(Sample.class, "run", MethodType.methodType(void.class))));
        show(() -> MethodHandles.publicLookup()
                .findVirtual(int[].class, "clone", MethodType.methodType(Object.class)).invoke(new int[2]));
        show(() -> lookup.unreflect(widen()).invoke(1, 2));
        show(() -> lookup.findStaticVarHandle(Sample.class, "total", long.class).getAndAdd(5L) + " " + Sample.total);
        show(() -> lookup.unreflectGetter(Sample.class.getDeclaredField("total")).invoke());
        show(() -> lookup.findConstructor(Point.class, MethodType.methodType(void.class, int.class, List.class))
                .invoke(1, null));
        show(() -> {
            MutableCallSite site = new MutableCallSite(MethodHandles.constant(int.class, 1));
            MethodHandle invoker = site.dynamicInvoker();
            int before = (int) invoker.invokeExact();
            site.setTarget(MethodHandles.constant(int.class, 2));
            return before + " " + (int) invoker.invokeExact();
        });
    }
}
