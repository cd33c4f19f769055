// options: --add-exports=java.base/jdk.internal.misc=ALL-UNNAMED
import java.lang.reflect.Field;
import java.nio.ByteBuffer;
import java.nio.ByteOrder;
import java.util.Arrays;
import sun.misc.Unsafe;

/** sun.misc.Unsafe on fields, arrays and memory outside the heap. */
@SuppressWarnings("removal")
public class UnsafeAccess {
    static Object shared = "static";
    byte tiny = -2;
    char letter = '\ufffe';
    long wide = -1;
    Object link;

    UnsafeAccess() { throw new AssertionError(); }

    static class Lazy {
        static { System.out.println("initialized"); }
    }

    /** Newer JDKs have these methods only in their internal Unsafe. */
    static Object onLazy(String method) throws Exception {
        Class<?> internal = Class.forName("jdk.internal.misc.Unsafe");
        return internal.getMethod(method, Class.class).invoke(internal.getMethod("getUnsafe").invoke(null), Lazy.class);
    }

    public static void main(String[] args) throws Exception {
        Field instance = Unsafe.class.getDeclaredField("theUnsafe");
        instance.setAccessible(true);
        Unsafe unsafe = (Unsafe) instance.get(null);
        Class<?> own = UnsafeAccess.class;

        UnsafeAccess bare = (UnsafeAccess) unsafe.allocateInstance(own);
        long tiny = unsafe.objectFieldOffset(own.getDeclaredField("tiny"));
        long letter = unsafe.objectFieldOffset(own.getDeclaredField("letter"));
        long wide = unsafe.objectFieldOffset(own.getDeclaredField("wide"));
        long link = unsafe.objectFieldOffset(own.getDeclaredField("link"));
        unsafe.putByteVolatile(bare, tiny, (byte) -5);
        unsafe.putChar(bare, letter, '\uff00');
        System.out.println(unsafe.getByte(bare, tiny) + " " + (int) unsafe.getCharVolatile(bare, letter));
        System.out.println(unsafe.compareAndSwapLong(bare, wide, 1, 2));
        System.out.println(unsafe.getAndAddLong(bare, wide, 1L << 40));
        System.out.println(unsafe.compareAndSwapLong(bare, wide, 1L << 40, -7) + " " + bare.wide);

        // A young object that only an old one refers to survives only if the store was recorded.
        System.gc();
        unsafe.compareAndSwapObject(bare, link, null, new int[] {1, 2, 3});
        Field field = own.getDeclaredField("shared");
        Object old = unsafe.getAndSetObject(unsafe.staticFieldBase(field), unsafe.staticFieldOffset(field), new int[2]);
        Object[] garbage = new Object[1];
        for (int i = 0; i < 2000; i++) garbage[0] = new long[4000];
        System.out.println(old + Arrays.toString((int[]) bare.link) + Arrays.toString((int[]) shared));

        long memory = unsafe.allocateMemory(16);
        unsafe.setMemory(memory, 16, (byte) 1);
        unsafe.putInt(memory + 1, 0x02030405);
        memory = unsafe.reallocateMemory(memory, 1 << 20);
        byte[] copy = new byte[7];
        unsafe.copyMemory(null, memory, copy, Unsafe.ARRAY_BYTE_BASE_OFFSET + 1, 6);
        unsafe.freeMemory(memory);
        System.out.println(Arrays.toString(copy) + Unsafe.ARRAY_LONG_INDEX_SCALE + " " + unsafe.addressSize());

        ByteBuffer swapped = ByteBuffer.allocateDirect(64).order(ByteOrder.BIG_ENDIAN);
        swapped.asIntBuffer().put(new int[] {1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 13, 14, 15, 16});
        long[] longs = new long[8];
        swapped.asLongBuffer().get(longs);
        System.out.println(Arrays.toString(longs) + swapped.getShort(3));

        System.out.println(onLazy("shouldBeInitialized"));
        onLazy("ensureClassInitialized");
        System.out.println(onLazy("shouldBeInitialized"));
        for (Class<?> refused : new Class<?>[] {Runnable.class, Number.class, int[].class, int.class, Class.class}) {
            try {
                unsafe.allocateInstance(refused);
            } catch (Exception e) {
                System.out.println(e.getClass());
            }
        }

        unsafe.unpark(Thread.currentThread());
        unsafe.park(false, 0);
        unsafe.park(false, -1);
        unsafe.park(true, System.currentTimeMillis() + 1);
        System.out.println("awake");
    }
}
