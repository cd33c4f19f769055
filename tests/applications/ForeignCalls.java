import static java.lang.foreign.ValueLayout.ADDRESS;
import static java.lang.foreign.ValueLayout.JAVA_BYTE;
import static java.lang.foreign.ValueLayout.JAVA_DOUBLE;
import static java.lang.foreign.ValueLayout.JAVA_FLOAT;
import static java.lang.foreign.ValueLayout.JAVA_INT;
import static java.lang.foreign.ValueLayout.JAVA_LONG;

import java.lang.foreign.Arena;
import java.lang.foreign.FunctionDescriptor;
import java.lang.foreign.Linker;
import java.lang.foreign.MemoryLayout;
import java.lang.foreign.MemorySegment;
import java.lang.foreign.SymbolLookup;
import java.lang.invoke.MethodHandle;
import java.lang.invoke.MethodHandles;
import java.util.Arrays;
import java.util.Collections;
import java.util.List;

/** Calls the C library, and has it call back. */
@SuppressWarnings("restricted")
public class ForeignCalls {
    static final Linker LINKER = Linker.nativeLinker();
    static final Arena ARENA = Arena.global();

    static MethodHandle function(String name, FunctionDescriptor type, Linker.Option... options) {
        return LINKER.downcallHandle(LINKER.defaultLookup().findOrThrow(name), type, options);
    }

    static MemorySegment callback(String name, FunctionDescriptor type) throws ReflectiveOperationException {
        return LINKER.upcallStub(MethodHandles.lookup().findStatic(ForeignCalls.class, name, type.toMethodType()), type, ARENA);
    }

    static void scalars() throws Throwable {
        MethodHandle scale = function("ldexpf", FunctionDescriptor.of(JAVA_FLOAT, JAVA_FLOAT, JAVA_INT));
        float sum = 0;
        for (int i = 0; i < 2000; i++) sum += (float) scale.invokeExact(1.5f, i % 7 - 3);
        System.out.println(sum);

        MethodHandle print = function("snprintf", FunctionDescriptor.of(JAVA_INT, ADDRESS, JAVA_LONG, ADDRESS, JAVA_INT,
                JAVA_DOUBLE, JAVA_LONG, JAVA_INT, JAVA_INT, ADDRESS), Linker.Option.firstVariadicArg(3));
        MemorySegment text = ARENA.allocate(80);
        print.invoke(text, 80L, ARENA.allocateFrom("%d %.2f %ld %d %d %s"), -1, 2.5, 3L << 40, 4, 5, ARENA.allocateFrom("six"));
        System.out.println(text.getString(0));

        MemorySegment state = ARENA.allocate(Linker.Option.captureStateLayout());
        MethodHandle close = function("close", FunctionDescriptor.of(JAVA_INT, JAVA_INT), Linker.Option.captureCallState("errno"));
        System.out.println(close.invoke(state, -1) + " " + state.get(JAVA_INT, 0));

        MethodHandle length = function("strlen", FunctionDescriptor.of(JAVA_LONG, ADDRESS), Linker.Option.critical(true));
        System.out.println(length.invoke(MemorySegment.ofArray("on the heap\0".getBytes()).asSlice(3)));
    }

    static long weigh(long a, double b, int c, long d, float e, int f, long g, int h) {
        return a + 2 * (long) b + 3 * c + 5 * d + 7 * (long) e + 11 * f + 13 * g + 17 * h;
    }

    /** Calls that share a signature once it is erased, often enough for them to be compiled. */
    static void hot() throws Throwable {
        MethodHandle whole = function("abs", FunctionDescriptor.of(JAVA_INT, JAVA_INT));
        MethodHandle lowest = function("abs", FunctionDescriptor.of(JAVA_BYTE, JAVA_INT));
        MethodHandle scale = function("ldexp", FunctionDescriptor.of(JAVA_DOUBLE, JAVA_DOUBLE, JAVA_INT));
        FunctionDescriptor type = FunctionDescriptor.of(JAVA_LONG, JAVA_LONG, JAVA_DOUBLE, JAVA_INT, JAVA_LONG, JAVA_FLOAT,
                JAVA_INT, JAVA_LONG, JAVA_INT);
        MethodHandle weigh = LINKER.downcallHandle(callback("weigh", type), type);
        long[] sums = new long[4];
        for (int i = 0; i < 3000; i++) {
            sums[0] += (int) whole.invokeExact(-i);
            sums[1] += (byte) lowest.invokeExact(-i);
            sums[2] += (long) (double) scale.invokeExact(0.5 * i, i % 5);
            sums[3] += (long) weigh.invokeExact(1L << 40, 2.0 * i, -i, 4L, 5f, 6, 7L * i, 8);
        }
        System.out.println(Arrays.toString(sums));
    }

    static MemorySegment second(MemorySegment first, MemorySegment second, byte small) {
        second.set(JAVA_BYTE, 0, (byte) (first.get(JAVA_BYTE, 9) + small));
        return second;
    }

    /** What C itself returns in registers, and then every mix of them through a callback. */
    static void structs() throws Throwable {
        MemoryLayout longs = MemoryLayout.structLayout(JAVA_LONG, JAVA_LONG);
        MemoryLayout doubles = MemoryLayout.structLayout(JAVA_DOUBLE, JAVA_DOUBLE);
        var quotient = (MemorySegment) function("ldiv", FunctionDescriptor.of(longs, JAVA_LONG, JAVA_LONG)).invoke(ARENA, 47L, 5L);
        var root = (MemorySegment) LINKER.downcallHandle(SymbolLookup.libraryLookup("libm.so.6", ARENA).findOrThrow("csqrt"),
                FunctionDescriptor.of(doubles, doubles)).invoke(ARENA, ARENA.allocateFrom(JAVA_DOUBLE, -5, 12));
        System.out.println(Arrays.toString(quotient.toArray(JAVA_LONG)) + Arrays.toString(root.toArray(JAVA_DOUBLE)));

        for (MemoryLayout layout : List.of(longs, doubles, MemoryLayout.structLayout(JAVA_LONG, JAVA_DOUBLE),
                MemoryLayout.structLayout(JAVA_FLOAT, JAVA_FLOAT, JAVA_LONG),
                MemoryLayout.structLayout(Collections.nCopies(3, JAVA_LONG).toArray(MemoryLayout[]::new)))) {
            FunctionDescriptor type = FunctionDescriptor.of(layout, layout, layout, JAVA_BYTE);
            var result = (MemorySegment) LINKER.downcallHandle(callback("second", type), type).invoke(ARENA,
                    ARENA.allocateFrom("abcdefghijklmnopqrstuvw"), ARENA.allocateFrom("ABCDEFGHIJKLMNOPQRSTUVW"), (byte) -2);
            System.out.println(new String(result.toArray(JAVA_BYTE)).trim());
        }
    }

    static int compare(MemorySegment x, MemorySegment y) {
        return Integer.compare(x.reinterpret(4).get(JAVA_INT, 0), y.reinterpret(4).get(JAVA_INT, 0));
    }

    static long onOwnThread(long argument) {
        System.gc();
        return Thread.currentThread().isDaemon() ? argument + 1 : 0;
    }

    static void callbacks() throws Throwable {
        MemorySegment numbers = ARENA.allocate(JAVA_INT, 500);
        for (int i = 0; i < 500; i++) numbers.setAtIndex(JAVA_INT, i, i * 7919 % 1009 - 500);
        function("qsort", FunctionDescriptor.ofVoid(ADDRESS, JAVA_LONG, JAVA_LONG, ADDRESS))
                .invoke(numbers, 500L, 4L, callback("compare", FunctionDescriptor.of(JAVA_INT, ADDRESS, ADDRESS)));
        System.out.println(Arrays.hashCode(numbers.toArray(JAVA_INT)));

        int threads = Thread.activeCount();
        MemorySegment word = ARENA.allocate(JAVA_LONG);
        function("pthread_create", FunctionDescriptor.of(JAVA_INT, ADDRESS, JAVA_LONG, ADDRESS, JAVA_LONG))
                .invoke(word, 0L, callback("onOwnThread", FunctionDescriptor.of(JAVA_LONG, JAVA_LONG)), 41L);
        function("pthread_join", FunctionDescriptor.of(JAVA_INT, JAVA_LONG, ADDRESS)).invoke(word.get(JAVA_LONG, 0), word);
        System.out.println(word.get(JAVA_LONG, 0) + " " + (Thread.activeCount() - threads));
    }

    public static void main(String[] args) throws Throwable {
        scalars();
        hot();
        structs();
        callbacks();
    }
}
