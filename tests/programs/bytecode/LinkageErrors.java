import java.lang.invoke.MethodHandles;
import java.lang.invoke.MethodHandles.Lookup.ClassOption;
import java.util.Map;

/** Classes that do not fit together: which error each gives, and in what words. */
public class LinkageErrors {
    static final String MAIN = "public class Main, public constructor\n";
    static final String RUN = "public static method run ()V\n";
    static final String NEW_A = "new p/A, dup, invokespecial p/A.<init> ()V, ";
    static final String A = "public class p/A, public constructor, ";
    static final String I = "public interface class p/I, ";

    /** The second run must fail as the first did. */
    static void show(String what, Sandbox sandbox) {
        String first = sandbox.run("Main");
        String second = sandbox.run("Main");
        System.out.println(what + ": " + first + (second.equals(first) ? "" : "\n  then: " + second));
    }

    static void check(String what, String code, String others) {
        show(what, new Sandbox(MAIN + RUN + code + ", return\n" + others));
    }

    static void load(String what, String classes) {
        check(what, "ldc p/A", classes);
    }

    static void supertypes() {
        load("missing", "");
        load("missing superclass", "public class p/A, extends p/B");
        load("circle", "public class p/A, extends p/B, public class p/B, extends p/A");
        load("final superclass", "public class p/A, extends p/B, public final class p/B");
        load("interface as superclass", "public class p/A, extends p/I, " + I);
        load("class as interface", "public class p/A, implements p/B, public class p/B");
        load("interfaces load first", "public class p/A, extends p/B, implements p/I");
        load("hidden superclass", "public class p/A, extends q/B, class q/B");
        load("hidden abstract superclass", "public class p/A, extends q/B, abstract class q/B");
        load("hidden interface", "public class p/A, implements q/I, interface class q/I");
        load("final method", "public class p/A, extends p/B, method f ()V, return, "
            + "public class p/B, final method f ()V, return");
        load("access before overriding", "public class p/A, extends q/B, public method f ()V, return, "
            + "class q/B, public final method f ()V, return");
        load("too new", "public class p/A, version 99");
        load("minor version", "public class p/A, version 56, minor 1");
        load("minor version of an old class", "public class p/A, version 55, minor 1");
        load("too new to read", "public class p/A, version 99, field x ?");
        load("too old", "public class p/A, version 44");
        Map<String, byte[]> files = Assembler.assemble("public class A");
        System.out.println(Sandbox.outcome(() -> new Sandbox("s", null, Map.of("B", files.get("A"))).define("B")));
        Sandbox twice = new Sandbox("twice", null, files);
        twice.define("A");
        System.out.println(Sandbox.outcome(() -> twice.define("A")));
    }

    static void sealed() {
        String sealed = "version 61, PermittedSubclasses ";
        load("permitted", "public class p/A, extends p/B, public class p/B, " + sealed + "p/A");
        load("permitted elsewhere", "public class p/A, extends q/B, public class q/B, " + sealed + "p/A");
        load("sealed too early", "public class p/A, extends p/B, public class p/B, PermittedSubclasses p/C");
        refused("public class p/A, extends p/B, public class p/B, " + sealed + "p/C");
        refused("public class p/A, implements p/I, " + I + sealed + "p/C");
        refused("public interface class p/A, implements p/I, " + I + sealed + "p/C");
        refused("class p/A, extends q/B, public class q/B, " + sealed + "p/A");
        Sandbox parent = new Sandbox("public class p/B, " + sealed + "p/A");
        Sandbox child = new Sandbox("child", parent, "public class p/A, extends p/B");
        System.out.println(Sandbox.outcome(() -> child.define("p.A")));
    }

    static void refused(String classes) {
        System.out.println(Sandbox.outcome(() -> new Sandbox(classes).define("p.A")));
    }

    static void fields() {
        check("hidden class", "ldc p/A", "class p/A");
        check("hidden element", "ldc [[Lp/A;", "class p/A");
        check("no field", "getstatic p/A.x I", A);
        check("no field of that type", "getstatic p/A.x [Ljava/lang/String;", A + "public static field x I");
        check("private field", "getstatic p/A.x I", A + "private static field x I");
        check("protected field", "getstatic p/A.x I", A + "protected static field x I");
        check("package field", "getstatic p/A.x I", A + "static field x I");
        check("instance field", "getstatic p/A.x I", A + "public field x I");
        check("static field", "aconst_null, getfield p/A.x I", A + "public static field x I");
        check("access before kind", "getstatic p/A.x I", A + "private field x I");
        check("final of another", "iconst_0, putstatic p/A.x I", A + "public static final field x I");
        check("final of an object", NEW_A + "iconst_0, putfield p/A.x I", A + "public final field x I");
        check("own final", "iconst_0, putstatic Main.x I", "static final field x I");
        check("own final, long ago", "iconst_0, putstatic Main.x I", "static final field x I, version 52");
        check("own final of an object", "aconst_null, iconst_0, putfield Main.x I", "final field x I");
    }

    static void methods() {
        String call = "invokestatic p/A.f ()V";
        check("no method", "iconst_0, aconst_null, invokestatic p/A.f (I[[Ljava/lang/String;)J", A);
        check("inherited constructor", "new p/A, invokespecial p/A.<init> ()V", "public class p/A");
        check("private method", call, A + "private static method f ()V, return");
        check("protected method", call, A + "protected static method f ()V, return");
        check("inherited method", call, "public class p/A, extends p/B, class p/B, static method f ()V, return");
        check("instance method", call, A + "public method f ()V, return");
        check("static method", NEW_A + "invokevirtual p/A.f ()V", A + "public static method f ()V, return");
        check("static in interface", "aconst_null, invokeinterface p/I.f ()V", I + "public static method f ()V, return");
        check("special of static", "aconst_null, invokespecial Main.run ()V", "");
        check("interface as class", "aconst_null, invokevirtual p/I.f ()V", I + "public abstract method f ()V");
        check("class as interface", "aconst_null, invokeinterface p/A.f ()V", A + "public method f ()V, return");
        check("class constant", "invokestatic p/I.f ()V", I + "public static method f ()V, return");
        check("interface constant", call + " I", A + "public static method f ()V, return");
        check("abstract instance", "new p/A", "public abstract class p/A");
        check("no native code", call, A + "public static native method f ()V");
        show("protected through a sibling", new Sandbox("public class Main, extends p/B\n" + RUN
            + "aconst_null, invokevirtual p/A.f ()V, return, public class p/A, extends p/B, "
            + "public class p/B, protected method f ()V, return"));
    }

    /** They fit any descriptor, so nothing but linking keeps code from the ones that check nothing. */
    static void polymorphicMethods() {
        String handle = "java/lang/invoke/MethodHandle";
        for (String code : new String[] {
            "invokestatic " + handle + ".invoke ()V",
            "invokestatic java/lang/invoke/VarHandle.get ()V",
            "aconst_null, invokeinterface " + handle + ".invokeExact ()V",
            "aconst_null, invokevirtual " + handle + ".invokeBasic ()V",
            "ldc Main, invokestatic " + handle + ".linkToStatic (Ljava/lang/Object;)V",
        }) {
            System.out.println(code + ": " + new Sandbox(MAIN + RUN + code + ", return").run("Main").split(":")[0]);
        }
    }

    static void selection() {
        String call = NEW_A + "invokeinterface p/I.f ()V";
        String declares = I + "public abstract method f ()V";
        check("not implemented", call, A + declares);
        check("no implementation", call, A + "implements p/I, " + declares);
        check("not public", call, A + "implements p/I, method f ()V, return, " + declares);
        check("private", call, A + "implements p/I, private method f ()V, return, " + declares);
        check("abstract in superclass", NEW_A + "invokevirtual p/B.f ()V", "public class p/A, extends p/B, "
            + "public constructor, public abstract class p/B, public constructor, public abstract method f ()V");
        // Before JDK 25, java throws a subclass of the error that the specification names.
        Sandbox twoDefaults = new Sandbox(MAIN + RUN + call + ", return\n" + A + "implements p/I, implements p/J, "
            + I + "public method f ()V, return, public interface class p/J, public method f ()V, return");
        String error = twoDefaults.run("Main");
        System.out.println(Runtime.version().feature() >= 25 ? error : error.matches(".*(Change|Method)Error.*"));
    }

    /** The superclass of B and C is not the class that Main means by its name. */
    static void namesakes() {
        String a = A + "public field x I\n";
        Sandbox parent = new Sandbox(a + "public class p/B, extends p/A, public class p/C, extends p/A");
        String b = "aconst_null, checkcast p/B, ";
        String merged = b + "dup, ifnull met, pop, aconst_null, checkcast p/C, met: version 49, ";
        for (String object : new String[] {b, merged}) {
            Sandbox child = new Sandbox("child", parent, a + MAIN + RUN + object + "getfield p/A.x I, return");
            System.out.println("namesake of a superclass: " + child.run("Main").split(":")[0]);
        }
    }

    static void nests() {
        String call = "invokestatic A.f ()V";
        String member = "class A, private static method f ()V, return, ";
        check("nestmate", call, "NestMembers A, " + member + "NestHost Main");
        check("unlisted", call, member + "NestHost Main");
        check("unclaimed", call, "NestMembers A, " + member);
        check("missing host", call, member + "NestHost Missing");
        check("before nests", call, "NestMembers A, " + member + "NestHost Main, version 54");
    }

    /** Defines a hidden class in the package and the loader of `Host`, and answers with what its `run` does. */
    static void hidden(String what, String text, ClassOption... options) {
        Sandbox sandbox = new Sandbox("""
            public class Host, private static method secret ()I, iconst_5, ireturn
            public static method lookup ()TYPE, invokestatic java/lang/invoke/MethodHandles.lookup ()TYPE, areturn
            """.replace("TYPE", MethodHandles.Lookup.class.descriptorString()));
        String outcome = Sandbox.outcome(() -> {
            var host = (MethodHandles.Lookup) sandbox.define("Host").getMethod("lookup").invoke(null);
            byte[] bytes = Assembler.assemble(text).values().iterator().next();
            Class<?> hidden = host.defineHiddenClass(bytes, true, options).lookupClass();
            return hidden.getMethod("run").invoke(null) + " in the nest of " + hidden.getNestHost();
        });
        System.out.println(what + ": " + outcome.replaceAll("[/+]0x\\w+", "/0x").replaceAll("(?s)(?<=VerifyError).*", ""));
    }

    static void hiddenClasses() {
        String run = "public class H, public constructor, static field self LH;, public static method run ()I, ";
        String secret = run + "invokestatic Host.secret ()I, ireturn";
        hidden("hidden nestmate", secret, ClassOption.NESTMATE);
        hidden("hidden stranger", secret);
        hidden("hidden claimant", run + "iconst_0, ireturn, NestHost Host");
        hidden("own name", run + "new H, dup, invokespecial H.<init> ()V, instanceof H, ireturn");
        hidden("own name in a field", run + "new H, dup, invokespecial H.<init> ()V, putstatic H.self LH;, iconst_0, ireturn");
        hidden("own name in an array", run + "ldc [LH;, pop, iconst_0, ireturn");
        hidden("array of itself", run + "iconst_3, anewarray H, arraylength, ireturn");
        hidden("namesake of its host", "public class Host, public constructor, public static method run ()LHost;, "
            + "new Host, dup, invokespecial Host.<init> ()V, areturn");
        hidden("other package", "public class p/H");
    }

    static void initialization() {
        String initializer = "public static field x I, static method <clinit> ()V, ";
        check("exception", "getstatic p/A.x I", A + initializer + "iconst_0, iconst_0, idiv, return");
        check("error", "getstatic p/A.x I", A + initializer + "ldc Missing, return");
    }

    static int calls;

    public static Object counts(MethodHandles.Lookup lookup, String name, Class<?> type) {
        return ++calls;
    }

    public static Object fails(MethodHandles.Lookup lookup, String name, Class<?> type) {
        throw new IllegalStateException("call " + ++calls);
    }

    static void dynamicConstants() {
        String run = MAIN + "public static method run ";
        show("once", new Sandbox(run + "()I, ldc LinkageErrors.counts I, ldc LinkageErrors.counts I, iadd, ireturn"));
        show("widened", new Sandbox(run + "()J, ldc2 LinkageErrors.counts J, lreturn"));
        for (String constant : new String[] {"counts Ljava/lang/String;", "fails I", "counts LMissing;", "absent I"}) {
            Sandbox sandbox = new Sandbox(run + "()V, ldc LinkageErrors." + constant + ", return");
            System.out.println(sandbox.run("Main") + ", again: " + sandbox.run("Main").split(":")[0] + ", " + calls);
        }
    }

    /** Two loaders each have a class `T`, and meet in a member that names it. */
    static void constraints() {
        String own = "public class T, public field x I\n";
        String shared = "public class B, public constructor, public static field t LT;, public method g (LT;)V, return, "
            + "public static method f ([LT;)V, return, public interface class I, public abstract method g (LT;)V\n";
        String[] uses = {
            MAIN + RUN + "aconst_null, invokestatic B.f ([LT;)V, return",
            MAIN + RUN + "getstatic B.t LT;, return",
            "public class Main, extends B, public method g (LT;)V, return, " + RUN + "return",
            "public class Main, implements I, public method g (LT;)V, return, " + RUN + "return",
        };
        for (String use : uses) {
            for (int loaded = 0; loaded < 4; loaded++) {
                Sandbox parent = new Sandbox("parent", null, own + shared);
                Sandbox child = new Sandbox("child", parent, own + use);
                Sandbox[] loaders = {parent, child};
                for (int i = 0; i < 2; i++) {
                    if ((loaded >> i & 1) == 1) {
                        loaders[i].define("T");
                    }
                }
                System.out.println(loaded + " " + child.run("Main"));
                for (Sandbox loader : loaders) {
                    System.out.println("  " + Sandbox.outcome(() -> Class.forName("T", false, loader)));
                }
            }
        }
    }

    public static void main(String[] args) {
        supertypes();
        sealed();
        fields();
        methods();
        polymorphicMethods();
        selection();
        namesakes();
        nests();
        hiddenClasses();
        initialization();
        dynamicConstants();
        constraints();
    }
}
