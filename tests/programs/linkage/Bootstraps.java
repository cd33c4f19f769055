import java.io.ByteArrayOutputStream;
import java.io.DataOutputStream;
import java.io.IOException;
import java.lang.invoke.*;
import java.lang.invoke.MethodHandles.Lookup;
import java.lang.reflect.InvocationTargetException;
import java.lang.reflect.Method;
import java.util.Arrays;

// Call sites and dynamic constants that javac does not write: those of other bootstrap methods, and faulty ones.
public class Bootstraps {
    static final String COMMON = "(Ljava/lang/invoke/MethodHandles$Lookup;Ljava/lang/String;";
    static final String TYPE = "Ljava/lang/invoke/MethodType;", SITE = "Ljava/lang/invoke/CallSite;";
    static final String OBJECT = "Ljava/lang/Object;", STRING = "Ljava/lang/String;";

    static Object bootstrap(Lookup lookup, String name, TypeDescriptor type, Object... arguments) {
        System.out.println("  bootstrap " + name + " " + type + " " + Arrays.toString(arguments));
        return switch (name) {
            case "site" -> new ConstantCallSite(MethodHandles.constant(Object.class, "linked"));
            case "first" -> arguments[0];
            case "none" -> null;
            default -> throw new IllegalStateException(name);
        };
    }

    /** A class whose one method returns what one instruction pushes. */
    static final class Writer {
        final ByteArrayOutputStream pool = new ByteArrayOutputStream(), bootstraps = new ByteArrayOutputStream();
        int count = 1, bootstrapCount;

        static void put(ByteArrayOutputStream out, int... words) {
            for (int word : words) { out.write(word >> 8); out.write(word); }
        }

        int entry(int tag, int... words) { pool.write(tag); put(pool, words); return count++; }
        int text(String text) throws IOException {
            pool.write(1);
            new DataOutputStream(pool).writeUTF(text);
            return count++;
        }

        int string(String text) throws IOException { return entry(8, text(text)); }
        int type(String descriptor) throws IOException { return entry(16, text(descriptor)); }
        int number(int value) { return entry(3, value >> 16, value); }

        int handle(String owner, String name, String descriptor) throws IOException {
            int method = entry(10, entry(7, text(owner)), entry(12, text(name), text(descriptor)));
            pool.write(15);
            return entry(6, method);
        }

        int dynamic(int bootstrap, String name, String descriptor, int... arguments) throws IOException {
            put(bootstraps, bootstrap, arguments.length);
            put(bootstraps, arguments);
            int tag = descriptor.startsWith("(") ? 18 : 17;
            return entry(tag, bootstrapCount++, entry(12, text(name), text(descriptor)));
        }

        int own(String name, String descriptor, int... arguments) throws IOException {
            String rest = "Ljava/lang/invoke/TypeDescriptor;[" + OBJECT + ")" + OBJECT;
            return dynamic(handle("Bootstraps", "bootstrap", COMMON + rest), name, descriptor, arguments);
        }

        int concatenation(int... arguments) throws IOException {
            String descriptor = COMMON + TYPE + STRING + "[" + OBJECT + ")" + SITE;
            int bootstrap = handle("java/lang/invoke/StringConcatFactory", "makeConcatWithConstants", descriptor);
            return dynamic(bootstrap, "concat", "()" + STRING, arguments);
        }

        int lambda(String functional, String erased, String body, String instantiated) throws IOException {
            String descriptor = COMMON + TYPE + TYPE + "Ljava/lang/invoke/MethodHandle;" + TYPE + ")" + SITE;
            int bootstrap = handle("java/lang/invoke/LambdaMetafactory", "metafactory", descriptor);
            int method = handle("java/lang/Integer", "parseInt", body);
            return dynamic(bootstrap, "apply", "()L" + functional + ";", type(erased), method, type(instantiated));
        }

        Method define(String name, String result, boolean isCall, int index) throws Exception {
            int[] own = {entry(7, text(name)), entry(7, text("java/lang/Object"))};
            int[] method = {text("run"), text("()" + result), 1, text("Code")};
            int attribute = text("BootstrapMethods");
            ByteArrayOutputStream file = new ByteArrayOutputStream();
            put(file, 0xcafe, 0xbabe, 0, 61, count);
            pool.writeTo(file);
            put(file, 0x21, own[0], own[1], 0, 0, 1, 9);
            put(file, method);
            put(file, 0, 18, 2, 0, 0, 6);
            file.write(isCall ? 186 : result.equals("J") ? 20 : 19);
            put(file, index, 0);
            file.write(result.equals("J") ? 173 : result.equals("B") ? 172 : 176);
            put(file, 0, 0, 1, attribute, 0, bootstraps.size() + 2, bootstrapCount);
            bootstraps.writeTo(file);
            return MethodHandles.lookup().defineClass(file.toByteArray()).getMethod("run");
        }
    }

    interface Entry { int write(Writer writer) throws IOException; }

    static void runTwice(String name, String result, boolean isCall, Entry entry) throws Exception {
        Writer writer = new Writer();
        Method method = writer.define(name, result, isCall, entry.write(writer));
        System.out.println(name);
        for (int round = 0; round < 2; round++) {
            try {
                System.out.println("  " + method.invoke(null));
            } catch (InvocationTargetException e) {
                Throwable error = e.getCause();
                System.out.println("  " + error.getClass() + (round == 0 ? " caused by " + error.getCause() : ""));
            }
        }
    }

    static void call(String name, Entry entry) throws Exception { runTwice(name, OBJECT, true, entry); }

    public static void main(String[] args) throws Exception {
        call("WithArguments", w -> w.own("site", "()" + OBJECT,
                w.number(-7), w.type("(I)V"), w.own("first", "J", w.number(3))));
        call("Throwing", w -> w.own("throw", "()" + OBJECT));
        call("NoSite", w -> w.own("none", "()" + OBJECT));
        call("MissingType", w -> w.own("site", "()" + OBJECT, w.type("(LAbsent;)V")));
        runTwice("Widened", "J", false, w -> w.own("first", "J", w.number(-1)));
        runTwice("Narrowed", "B", false, w -> w.own("first", "B", w.number(1)));
        runTwice("Null", OBJECT, false, w -> w.own("none", OBJECT));
        runTwice("Failing", OBJECT, false, w -> w.own("throw", OBJECT));
        runTwice("Handle", OBJECT, false, w -> w.handle("java/lang/Math", "abs", "(J)J"));
        runTwice("MissingMethod", OBJECT, false, w -> w.handle("java/lang/Math", "absent", "(J)J"));

        call("OnlyText", w -> w.concatenation(w.string("a\2b"), w.string("\1")));
        call("NoText", w -> w.concatenation(w.string("")));
        call("NumberAsConstant", w -> w.concatenation(w.string("a\2"), w.number(1)));
        call("MissingOperand", w -> w.concatenation(w.string("a\1")));
        call("SpareConstant", w -> w.concatenation(w.string("a"), w.string("b")));

        String function = "java/util/function/Function", erased = "(" + OBJECT + ")" + OBJECT,
               parse = "(" + STRING + ")I";
        call("NoInterface", w -> w.lambda("java/lang/Number", erased, parse, "(" + STRING + ")" + OBJECT));
        call("WrongArity", w -> w.lambda(function, "()" + OBJECT, parse, "()" + OBJECT));
        call("WrongParameter", w -> w.lambda(function, erased, parse, erased));
        call("WrongResult", w -> w.lambda(function, parse.replace("I", "S"), parse, parse.replace("I", "S")));
        call("NotAnInstantiation", w -> w.lambda(function, "(I)I", parse, parse));
        call("MissingBody", w -> w.lambda(function, erased, "(J)I", erased));
    }
}
