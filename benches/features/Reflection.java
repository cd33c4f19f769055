// Reflection, handles, proxies and class loading.
import java.io.InputStream;
import java.lang.invoke.MethodHandle;
import java.lang.invoke.MethodHandles;
import java.lang.invoke.MethodType;
import java.lang.invoke.VarHandle;
import java.lang.reflect.Array;
import java.lang.reflect.Constructor;
import java.lang.reflect.Field;
import java.lang.reflect.Method;
import java.lang.reflect.Proxy;
import java.util.function.IntUnaryOperator;

public final class Reflection {
    public static final class Target implements IntUnaryOperator {
        public int value = 3;

        public Target() {}

        @Override public int applyAsInt(int x) { return x + value; }
    }

    private static final class Loader extends ClassLoader {
        Class<?> define(byte[] bytes) { return defineClass(null, bytes, 0, bytes.length); }
    }

    private static final MethodHandle HANDLE;
    private static final VarHandle VALUE;

    static {
        try {
            MethodHandles.Lookup lookup = MethodHandles.lookup();
            HANDLE = lookup.findVirtual(Target.class, "applyAsInt", MethodType.methodType(int.class, int.class));
            VALUE = lookup.findVarHandle(Target.class, "value", int.class);
        } catch (ReflectiveOperationException e) {
            throw new AssertionError(e);
        }
    }

    private Reflection() {}

    public static void main(String[] args) throws Throwable {
        Target target = new Target();
        Method method = Target.class.getMethod("applyAsInt", int.class);
        Field field = Target.class.getField("value");
        Constructor<Target> constructor = Target.class.getConstructor();
        Class<?>[] classes = {Target.class, String.class, Runnable.class, int[].class};
        Object numbers = new int[16];
        Feature.time("reflection, invoke", count -> {
            long sum = 0;
            for (int i = 0; i < count; i++) {
                sum += (Integer) method.invoke(target, i);
            }
            return sum;
        });
        Feature.time("reflection, field", count -> {
            long sum = 0;
            for (int i = 0; i < count; i++) {
                sum += field.getInt(target);
            }
            return sum;
        });
        Feature.time("reflection, newInstance", count -> {
            for (int i = 0; i < count; i++) {
                Feature.sink = constructor.newInstance();
            }
            return count;
        });
        Feature.time("reflection, getMethod", count -> {
            long sum = 0;
            for (int i = 0; i < count; i++) {
                sum += Target.class.getMethod("applyAsInt", int.class).getParameterCount();
            }
            return sum;
        });
        Feature.time("reflection, forName", count -> {
            for (int i = 0; i < count; i++) {
                Feature.sink = Class.forName("java.util.ArrayList");
            }
            return count;
        });
        Feature.time("reflection, modifiers", count -> {
            long sum = 0;
            for (int i = 0; i < count; i++) {
                sum += classes[i & 3].getModifiers();
            }
            return sum;
        });
        Feature.time("reflection, Array.get", count -> {
            long sum = 0;
            for (int i = 0; i < count; i++) {
                sum += (Integer) Array.get(numbers, i & 15);
            }
            return sum;
        });
        Feature.time("method handle, constant", count -> {
            long sum = 0;
            for (int i = 0; i < count; i++) {
                sum += (int) HANDLE.invokeExact(target, i);
            }
            return sum;
        });
        MethodHandle[] handles = {HANDLE.bindTo(target), MethodHandles.identity(int.class)};
        Feature.time("method handle, variable", count -> {
            long sum = 0;
            for (int i = 0; i < count; i++) {
                sum += (int) handles[i >> 6 & 1].invokeExact(i);
            }
            return sum;
        });
        Feature.time("method handle, converting", count -> {
            long sum = 0;
            for (int i = 0; i < count; i++) {
                sum += (Integer) handles[i >> 6 & 1].invoke((Object) i);
            }
            return sum;
        });
        Feature.time("method handle, bindTo", count -> {
            for (int i = 0; i < count; i++) {
                Feature.sink = HANDLE.bindTo(target);
            }
            return count;
        });
        Feature.time("VarHandle, constant", count -> {
            long sum = 0;
            for (int i = 0; i < count; i++) {
                sum += VALUE.compareAndSet(target, 3, 3) ? (int) VALUE.getAcquire(target) : 0;
            }
            return sum;
        });
        VarHandle[] variables = {VALUE};
        Feature.time("VarHandle, variable", count -> {
            long sum = 0;
            for (int i = 0; i < count; i++) {
                sum += (int) variables[0].getVolatile(target);
            }
            return sum;
        });
        IntUnaryOperator proxy = (IntUnaryOperator) Proxy.newProxyInstance(Target.class.getClassLoader(),
                new Class<?>[] {IntUnaryOperator.class}, (self, called, arguments) -> arguments[0]);
        Feature.time("proxy", count -> {
            long sum = 0;
            for (int i = 0; i < count; i++) {
                sum += proxy.applyAsInt(i);
            }
            return sum;
        });
        try (InputStream file = Target.class.getResourceAsStream("Reflection$Target.class")) {
            byte[] bytes = file.readAllBytes();
            Feature.time("class loading", count -> {
                long sum = 0;
                for (int i = 0; i < count; i++) {
                    sum += ((IntUnaryOperator) new Loader().define(bytes).getConstructor().newInstance()).applyAsInt(i);
                }
                return sum;
            });
        }
    }
}
