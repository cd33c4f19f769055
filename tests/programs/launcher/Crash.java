import java.lang.reflect.Field;
import sun.misc.Unsafe;

/** Reads an address that nothing is mapped at, once its methods are hot. */
public class Crash {
    static final Unsafe UNSAFE = unsafe();

    static Unsafe unsafe() {
        try {
            Field field = Unsafe.class.getDeclaredField("theUnsafe");
            field.setAccessible(true);
            return (Unsafe) field.get(null);
        } catch (ReflectiveOperationException e) {
            throw new AssertionError(e);
        }
    }

    @SuppressWarnings("removal")
    static int read(long address) {
        return UNSAFE.getInt(address);
    }

    static int relay(long address) {
        return read(address) + 1;
    }

    @SuppressWarnings("removal")
    public static void main(String[] args) {
        long valid = UNSAFE.allocateMemory(4);
        for (int i = 0; i < 30_000; i++) relay(valid);
        relay(0x1230);
    }
}
