// What frameworks do behind the language's back.
import java.lang.invoke.MethodHandles;
import java.lang.reflect.Field;
import java.lang.reflect.Proxy;
import java.util.Arrays;
import sun.misc.Unsafe;

@SuppressWarnings({"deprecation", "removal"})
public class LibraryHabits {
    static long counter;
    static Object value;
    long own;

    static void add(Unsafe unsafe, Object base, long offset) {
        unsafe.putLong(base, offset, unsafe.getLong(base, offset) + 1);
    }

    /** On HotSpot the base of a static field is its class, so few libraries ask for it. */
    static void classAsBase(Unsafe unsafe) throws Exception {
        long lookup = unsafe.staticFieldOffset(MethodHandles.Lookup.class.getDeclaredField("IMPL_LOOKUP"));
        MethodHandles.lookup();
        System.out.println(unsafe.getObject(MethodHandles.Lookup.class, lookup));

        long ofValue = unsafe.staticFieldOffset(LibraryHabits.class.getDeclaredField("value"));
        System.out.println(unsafe.compareAndSwapObject(LibraryHabits.class, ofValue, null, "set") + " " + value);

        LibraryHabits instance = new LibraryHabits();
        long ofOwn = unsafe.objectFieldOffset(LibraryHabits.class.getDeclaredField("own"));
        long ofCounter = unsafe.staticFieldOffset(LibraryHabits.class.getDeclaredField("counter"));
        for (int i = 0; i < 20_000; i++) add(unsafe, instance, ofOwn);
        for (int i = 0; i < 20_000; i++) add(unsafe, LibraryHabits.class, ofCounter);
        System.out.println(instance.own + " " + counter);
    }

    /** A proxy of the boot loader is in a package that the JDK cannot describe. */
    static void packages() {
        Proxy.newProxyInstance(null, new Class<?>[] {Runnable.class}, (proxy, method, arguments) -> null);
        System.out.println(Arrays.stream(Package.getPackages()).map(Package::getName)
                .filter(name -> name.contains("proxy") || name.equals("java.lang")).toList());
        System.out.println(Package.getPackage("javax.sound.midi"));
    }

    public static void main(String[] args) throws Exception {
        Field field = Unsafe.class.getDeclaredField("theUnsafe");
        field.setAccessible(true);
        classAsBase((Unsafe) field.get(null));
        packages();
    }
}
