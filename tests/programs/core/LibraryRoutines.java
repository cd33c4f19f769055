// The JDK's methods that compiled code replaces: strings of every length, class queries and calls through handles.
import java.lang.invoke.MethodHandle;
import java.lang.invoke.MethodHandles;
import java.lang.invoke.MethodType;
import java.nio.charset.StandardCharsets;

public class LibraryRoutines {
    static final Class<?>[] CLASSES = {int.class, Object.class, Runnable.class, String.class, int[].class, Long.class};
    static MethodHandle[] handles;

    static class Failing {
        static int value = Integer.parseInt("not a number");
    }

    static long strings(String text, String other, int from) {
        long sum = text.compareTo(other) + 3L * text.indexOf('\u00e9', from) + 5L * text.indexOf("cab", from);
        sum += text.equals(other) ? 7 : 0;
        // The string is allocated before the loop that scans the bytes, and its constructor is too large to inline.
        sum += new String(text.getBytes(StandardCharsets.UTF_8), StandardCharsets.UTF_8).hashCode();
        return sum + new String(other.toCharArray()).hashCode();
    }

    static int describe(Class<?> type) {
        Class<?> parent = type.getSuperclass();
        return (type.isInterface() ? 1 : 0) + (type.isPrimitive() ? 2 : 0) + (parent == null ? 4 : parent.getName().length());
    }

    static Class<?> asker() {
        return MethodHandles.lookup().lookupClass();
    }

    static int touch(boolean failing) {
        return failing ? Failing.value : 1;
    }

    static int catching(boolean failing) {
        try {
            return touch(failing);
        } catch (Error error) {
            return error.getClass().getName().length();
        }
    }

    public static void main(String[] args) throws Throwable {
        MethodType binary = MethodType.methodType(int.class, int.class, int.class);
        MethodHandle max = MethodHandles.lookup().findStatic(Math.class, "max", binary);
        handles = new MethodHandle[] {max, MethodHandles.lookup().findStatic(Integer.class, "sum", binary),
            MethodHandles.permuteArguments(max, binary, 1, 1)};
        String ascii = "abcabcabdcab".repeat(8);
        String[] sources = {ascii, ascii.replace('d', '\u00e9'), ascii.replace('d', '\u20ac')};
        for (int source = 0; source < sources.length; source++) {
            long sum = 0;
            for (int i = 0; i < 6000; i++) {
                String text = sources[source].substring(0, i % 97);
                sum = sum * 31 + strings(text, sources[i % (source + 1)].substring(0, i % 97 / (1 + i % 2)), i % 5 - 1);
                sum += describe(CLASSES[i % CLASSES.length]) + (int) handles[i % 3].invokeExact(i, 77);
                sum += catching(false) + (asker() == LibraryRoutines.class ? 0 : 1);
            }
            System.out.println(sum);
        }
        System.out.println(catching(true) + " " + catching(true));
    }
}
