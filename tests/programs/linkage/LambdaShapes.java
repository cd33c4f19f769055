import java.io.*;
import java.lang.invoke.*;
import java.util.*;
import java.util.concurrent.Callable;
import java.util.function.*;

// Lambdas and method references in every shape that javac gives them, with each conversion of arguments and results.
public class LambdaShapes {
    interface Marker {}
    interface Wide { Object apply(byte b, short s, char c, int i, long l, float f, double d, boolean z); }
    interface FromByte { double apply(byte value); }
    interface FromFloat { double apply(float value); }
    interface ToBoolean<T> { boolean apply(T value); }
    interface ToChar<T> { char apply(T value); }
    interface General { Object make(); }
    interface Special { String make(); }
    interface Both extends General, Special {}
    interface Noisy { int FIELD = note("Noisy is initialized"); void run(); default void other() {} }
    interface Greeter {
        private String secret() { return "secret"; }
        static String shared() { return "shared"; }
        default Supplier<String> lambda() { return () -> secret() + shared(); }
        default Supplier<String> reference() { return this::secret; }
    }
    static class Base { String name() { return "base"; } }
    static class Derived extends Base {
        private Derived() {}
        @Override String name() { return "derived"; }
        Supplier<String> inherited() { return super::name; }
    }
    static class Protected extends ArrayList<String> {
        private static final long serialVersionUID = 1;
        BiConsumer<Integer, Integer> remover() { return this::removeRange; }
    }
    static class Late { static { note("Late is initialized"); } static int get() { return 1; } }

    private int count = 5;

    static int note(String text) { System.out.println(text); return 0; }
    static long twice(long value) { return 2 * value; }
    static float half(float value) { return value / 2; }
    static double same(double value) { return value; }
    static String describe(Number value) { return value.getClass().getSimpleName() + value; }
    static String join(Object... values) { return Arrays.toString(values); }
    static <T> T identity(T value) { return value; }
    private int next() { return ++count; }
    static Runnable constant() { return () -> {}; }
    static IntSupplier capturing(int value) { return () -> value; }

    static void show(String label, Callable<Object> work) {
        try {
            System.out.println(label + ": " + work.call());
        } catch (Exception e) {
            System.out.println(label + ": " + e + " in " + e.getStackTrace()[0].getMethodName());
        }
    }

    public static void main(String[] args) {
        captures();
        references();
        conversions();
        failures();
        classes();
        serializable(3, 1L << 40, "text");
        throughTheJdk();
    }

    static void captures() {
        byte b = (byte) -Integer.parseInt("1");
        short s = (short) (b * 2);
        char c = (char) b;
        long l = Long.MIN_VALUE - b;
        float f = b / 2f;
        double d = b / 4.0;
        boolean z = b < 0;
        int[] array = {7};
        Wide wide = (b2, s2, c2, i2, l2, f2, d2, z2) ->
                join(b, s, (int) c, l, f, d, z, array[0], b2, s2, c2, i2, l2, f2, d2, z2);
        show("all kinds", () -> wide.apply((byte) 1, (short) 2, 'c', 4, 5, 6, 7, false));
        show("one instance", () -> constant() == constant());
        show("an instance each", () -> capturing(1) != capturing(1) && capturing(2).getAsInt() == 2);
        Function<Integer, Function<Long, Supplier<Double>>> curried = x -> y -> () -> x + y + d;
        show("nested", () -> curried.apply(1).apply(2L).get());
    }

    static void references() {
        LambdaShapes shapes = new LambdaShapes();
        IntSupplier bound = shapes::next;
        ToIntFunction<LambdaShapes> unbound = LambdaShapes::next;
        show("private", () -> bound.getAsInt() + unbound.applyAsInt(shapes));
        Greeter greeter = new Greeter() {};
        show("in an interface", () -> greeter.lambda().get() + greeter.reference().get());
        show("static in an interface", Greeter::shared);
        Supplier<Derived> constructor = Derived::new;
        show("virtual", () -> ((Function<Base, String>) Base::name).apply(constructor.get()));
        show("super", () -> constructor.get().inherited().get());
        show("constructor", () -> ((IntFunction<StringBuilder>) StringBuilder::new).apply(40).capacity());
        show("array", () -> ((IntFunction<long[][]>) long[][]::new).apply(3).length);
        show("array clone", () -> ((UnaryOperator<int[]>) int[]::clone).apply(new int[2]).length);
        show("varargs", () -> ((BiFunction<String, Integer, String>) LambdaShapes::join).apply("a", 1));
        show("Object's method of an interface", List.of(1, 2)::toString);
        show("inherited default",
                () -> ((Function<TreeSet<Integer>, ?>) TreeSet::stream).apply(new TreeSet<>()) != null);
        Protected list = new Protected();
        list.addAll(List.of("a", "b", "c"));
        list.remover().accept(0, 2);
        show("protected", list::toString);
        IntSupplier late = Late::get;
        note("Late is referred to");
        show("initialized by the call", late::getAsInt);
        Noisy noisy = () -> note("ran");
        noisy.run();
    }

    static void conversions() {
        show("int to long to double", () -> ((IntToDoubleFunction) LambdaShapes::twice).applyAsDouble(1 << 30));
        show("byte to float to double", () -> ((FromByte) LambdaShapes::half).apply((byte) -3));
        show("float to double", () -> ((FromFloat) LambdaShapes::same).apply(0.1f));
        show("long to float", () -> ((LongToDoubleFunction) LambdaShapes::half).applyAsDouble(Long.MAX_VALUE));
        show("unbox and widen", () -> ((Function<Integer, Long>) LambdaShapes::twice).apply(21));
        show("unbox a char", () -> ((Function<Character, Object>) LambdaShapes::twice).apply('\uffff'));
        show("box to a supertype", () -> ((LongFunction<String>) LambdaShapes::describe).apply(3));
        show("unbox the result", () -> ((ToLongFunction<String>) Integer::valueOf).applyAsLong("-4"));
        show("generic number", () -> ((ToDoubleFunction<Short>) LambdaShapes::identity).applyAsDouble((short) 5));
        show("generic boolean", () -> ((ToBoolean<Boolean>) LambdaShapes::identity).apply(true));
        show("generic char", () -> ((ToChar<Character>) LambdaShapes::identity).apply('x'));
        show("box and unbox", () -> ((IntUnaryOperator) LambdaShapes::identity).applyAsInt(1000));
        show("box a boolean", () -> ((Function<String, Boolean>) String::isEmpty).apply(""));
        ((LongConsumer) LambdaShapes::twice).accept(1);
        ((Runnable) Object::new).run();
    }

    @SuppressWarnings({"unchecked", "rawtypes"})
    static void failures() {
        Function length = (Function<String, Integer>) String::length;
        show("wrong argument", () -> length.apply(1));
        show("null receiver", () -> length.apply(null));
        show("null to unbox", () -> ((Function<Long, Long>) LambdaShapes::twice).apply(null));
        ToIntFunction unboxing = (ToIntFunction<Integer>) LambdaShapes::identity;
        show("wrong box", () -> unboxing.applyAsInt(1L));
        Function widened = (Function<String, String>) Objects::toString;
        show("cast that the body does not need", () -> widened.apply(1));
    }

    static void classes() {
        Class<?> type = capturing(1).getClass();
        show("name", () -> type.getName().replaceAll("\\d+/", "N/").replaceAll("0x\\p{XDigit}{16}", "ADDRESS"));
        show("properties", () -> join(type.isHidden(), type.isSynthetic(), type.getModifiers(), type.getNestHost()));
        show("fields", () -> type.getDeclaredFields()[0].getName() + type.getDeclaredFields()[0].getModifiers());
        show("no fields", () -> constant().getClass().getDeclaredFields().length);
        show("domain", () -> type.getProtectionDomain() == LambdaShapes.class.getProtectionDomain());
        Runnable marked = (Runnable & Marker) () -> {};
        show("marker", () -> Arrays.toString(marked.getClass().getInterfaces()));
        Both both = () -> "made";
        show("bridge", () -> ((General) both).make() + " " + ((Special) both).make());
        show("frames",
                () -> Arrays.stream(new Throwable().getStackTrace()).map(StackTraceElement::getClassName).toList());
    }

    static byte[] serialize(Object lambda) throws IOException {
        ByteArrayOutputStream bytes = new ByteArrayOutputStream();
        new ObjectOutputStream(bytes).writeObject(lambda);
        return bytes.toByteArray();
    }

    static String roundTrip(Supplier<?> lambda) throws Exception {
        byte[] form = serialize(lambda);
        Supplier<?> copy = (Supplier<?>) new ObjectInputStream(new ByteArrayInputStream(form)).readObject();
        return copy.get() + " " + Arrays.toString(lambda.getClass().getInterfaces()) + " " + Arrays.hashCode(form);
    }

    static void serializable(int small, long large, String text) {
        show("serializable", () -> roundTrip((Supplier<?> & Serializable) () -> text + small + large));
        show("serializable, marked", () -> roundTrip((Supplier<?> & Marker & Serializable) () -> "constant"));
        show("serializable reference", () -> roundTrip((Supplier<?> & Serializable) List::of));
        show("not serializable", () -> ((Supplier<?>) () -> "plain") instanceof Serializable);
    }

    static void throughTheJdk() {
        show("serializable, bound", () -> roundTrip((Supplier<?> & Serializable) "text"::length));
        show("caller",
                () -> ((Supplier<MethodHandles.Lookup>) MethodHandles::lookup).get().lookupClass().getNestHost());
    }
}
