import java.io.IOException;
import java.io.InputStream;
import java.lang.invoke.MethodHandle;
import java.lang.invoke.MethodHandles;
import java.lang.invoke.MethodType;
import java.lang.reflect.Method;
import java.lang.reflect.Proxy;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import java.util.concurrent.Future;
import java.util.function.IntUnaryOperator;

/**
 * Threads load classes, heat them and drop them, often while they are still being compiled. The arguments are the
 * numbers of rounds and of threads. The resident memory goes to standard error after each tenth.
 */
public class ClassChurn {
    /** Its subclasses come and go, and with them what compiled code may assume. */
    public abstract static class Base implements IntUnaryOperator {
        public int weigh(Token token) {
            return token.weight;
        }
    }

    public static class Token {
        public int weight = 3;
    }

    public interface Face {
        int size();
    }

    public record Pair(int first, String second) implements Face {
        @Override
        public int size() {
            return first + second.length();
        }
    }

    public static class Failure extends RuntimeException {
        private static final long serialVersionUID = 1;
    }

    public static class Guest extends Base {
        static final Pair[] PAIRS = {new Pair(1, "one"), new Pair(2, "three")};

        @Override
        public int weigh(Token token) {
            return token.weight + 1;
        }

        @Override
        public int applyAsInt(int value) {
            IntUnaryOperator sized = x -> x + PAIRS[x & 1].size();
            try {
                return sized.applyAsInt(checked(value)) + ("#" + value).length() + PAIRS[value & 1].hashCode();
            } catch (Failure e) {
                return e.getStackTrace()[0].getMethodName().length();
            }
        }

        public static int checked(int value) {
            if (value % 1000 == 999) {
                throw new Failure();
            }
            return value;
        }

        public static int proxied() {
            Class<?>[] faces = {Face.class};
            return ((Face) Proxy.newProxyInstance(Guest.class.getClassLoader(), faces, (p, m, a) -> 7)).size();
        }
    }

    public static class Nameless extends Base {
        @Override
        public int applyAsInt(int value) {
            return value ^ 5;
        }
    }

    static final Map<String, byte[]> FILES = new HashMap<>();

    static byte[] bytes(String name) throws IOException {
        try (InputStream in = ClassChurn.class.getResourceAsStream(name + ".class")) {
            return in.readAllBytes();
        }
    }

    static int heat(Class<?> holder, int calls) throws ReflectiveOperationException {
        Base base = (Base) holder.getConstructor().newInstance();
        int sum = 0;
        for (int i = 0; i < calls; i++) {
            sum += base.applyAsInt(i) + base.weigh(new Token());
        }
        return sum;
    }

    static int reflect(Class<?> guest) throws Throwable {
        Method method = guest.getMethod("checked", int.class);
        MethodHandle handle = MethodHandles.lookup().unreflect(method).asType(MethodType.methodType(long.class, int.class));
        int sum = (int) guest.getMethod("proxied").invoke(null);
        for (int i = 0; i < 200; i++) {
            sum += (int) method.invoke(null, i) + (int) (long) handle.invokeExact(i);
        }
        return sum;
    }

    static int round(int number, byte[] nameless) {
        try {
            int calls = number % 8 == 0 ? 3000 : 10;
            Class<?> guest = new Sandbox("guest", ClassChurn.class.getClassLoader(), FILES).define("ClassChurn$Guest");
            Class<?> hidden = MethodHandles.lookup().defineHiddenClass(nameless, true).lookupClass();
            int sum = heat(guest, calls) + heat(hidden, calls) + (number % 4 == 1 ? reflect(guest) : 0);
            if (number % 50 == 0) {
                System.gc();
            }
            return sum;
        } catch (Throwable e) {
            throw new AssertionError(e);
        }
    }

    public static void main(String[] args) throws Exception {
        int rounds = args.length > 0 ? Integer.parseInt(args[0]) : 200;
        ExecutorService pool = Executors.newFixedThreadPool(args.length > 1 ? Integer.parseInt(args[1]) : 4);
        for (String name : List.of("Guest", "Face", "Pair", "Failure")) {
            FILES.put("ClassChurn$" + name, bytes("ClassChurn$" + name));
        }
        byte[] nameless = bytes("ClassChurn$Nameless");
        for (int tenth = 0; tenth < 10; tenth++) {
            List<Future<Integer>> results = new ArrayList<>();
            for (int i = tenth * rounds / 10; i < (tenth + 1) * rounds / 10; i++) {
                int number = i;
                results.add(pool.submit(() -> round(number, nameless)));
            }
            int hash = 0;
            for (Future<Integer> result : results) {
                hash = 31 * hash + result.get();
            }
            System.out.println(hash);
            Files.readAllLines(Path.of("/proc/self/status")).stream().filter(line -> line.startsWith("VmRSS"))
                .forEach(System.err::println);
        }
        pool.shutdown();
    }
}
