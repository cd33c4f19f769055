import java.lang.reflect.Array;
import java.util.function.IntFunction;
import java.util.function.IntUnaryOperator;

/** Classes with very many supertypes or members, and arrays with the most dimensions. */
public class ExtremeClasses {
    static String repeat(int count, IntFunction<String> part) {
        return UnusualBytecode.repeat(count, part);
    }

    /** Loads the classes whose names are the prefix and a number in order, and runs the code until it is compiled. */
    static void check(String what, String code, String classes, String prefix, int count) {
        Sandbox sandbox = new Sandbox("public class Main, version 49, public constructor\n"
            + "implements java/util/function/IntUnaryOperator, public method applyAsInt (I)I\n" + code
            + "\n" + classes);
        System.out.println(what + ": " + Sandbox.outcome(() -> {
            for (int i = 0; i < count; i++) {
                Class.forName(prefix + i, true, sandbox);
            }
            IntUnaryOperator operator = (IntUnaryOperator) sandbox.define("Main").getConstructor().newInstance();
            int hash = 0;
            for (int i = 0; i < 400; i++) {
                hash = 31 * hash + UnusualBytecode.apply(operator, i % 2);
            }
            return hash;
        }));
    }

    /** Leaves an object of one class or the other in local 2, where the compiler cannot tell which. */
    static String either(String one, String other) {
        return """
            iload 1, ifeq other, new %1$s, dup, invokespecial %1$s.<init> ()V, goto made
            other: new %2$s, dup, invokespecial %2$s.<init> ()V, made: astore 2
            """.formatted(one, other);
    }

    static void deepHierarchy() {
        String classes = repeat(1000, i -> "public class C" + i + (i > 0 ? ", extends C" + (i - 1) : "")
            + ", public constructor, field f" + i + " I, public method depth ()I, sipush " + i + ", ireturn\n");
        String code = either("C999", "C500") + "aload 2, invokevirtual C0.depth ()I, aload 2, getfield C400.f3 I, iadd"
            + repeat(20, i -> ", iconst_2, imul, aload 2, instanceof C" + (52 * i + 1) + ", iadd")
            + ", iconst_1, anewarray C700, iconst_0, aload 2, aastore, ireturn";
        check("deep hierarchy", code, classes, "C", 1000);
    }

    static void manyInterfaces() {
        String classes = repeat(1000, i -> "public interface class I" + i + ", public method m" + i
            + " ()I, sipush " + i
            + ", ireturn\n") + "public class All, public constructor" + repeat(1000, i -> ", implements I" + i)
            + "\npublic class Even, public constructor" + repeat(500, i -> ", implements I" + 2 * i);
        String code = either("All", "Even") + "iconst_0" + repeat(40, i -> ", iconst_3, imul, aload 2, instanceof I"
            + 23 * i + ", iadd, aload 2, invokeinterface I" + 24 * i + ".m" + 24 * i + " ()I, iadd") + ", ireturn";
        check("many interfaces", code, classes, "I", 1000);
    }

    /** Each interface extends the two before it, so there are exponentially many paths to the first. */
    static void ladderOfInterfaces() {
        String classes = repeat(26, i -> "public interface class I" + i
            + (i > 1 ? ", implements I" + (i - 1) + ", implements I" + (i - 2) : "") + "\n")
            + "public class Base, public constructor, static field x I\n"
            + "public class Top, extends Base, implements I25, public constructor";
        String code = either("Top", "Base") + "getstatic Top.x I, aload 2, instanceof I0, iadd, ireturn";
        check("ladder", code, classes, "I", 26);
    }

    static void manyMembers() {
        IntFunction<String> method = i -> ", public method m" + i + " ()I, sipush " + i;
        String classes = "public class A, public constructor" + repeat(10_000, i -> method.apply(i) + ", ireturn")
            + repeat(20_000, i -> ", field f" + i + " " + "BJ".charAt(i % 2))
            + "\npublic class B, extends A, public constructor"
            + repeat(10_000, i -> method.apply(i) + ", ineg, ireturn");
        String code = either("A", "B") + "aload 2, iconst_5, putfield A.f19998 B, aload 2, getfield A.f19998 B"
            + repeat(30, i -> ", aload 2, invokevirtual A.m" + 333 * i + " ()I, iadd") + ", ireturn";
        check("many members", code, classes, "", 0);
    }

    static void mostDimensions() {
        String brackets = "[".repeat(255);
        String code = "stack 256, iload 1, " + "iconst_1, ".repeat(254) + "multianewarray " + brackets
            + "Ljava/lang/String; 255"
            + ", astore 2, aload 2, instanceof " + brackets + "Ljava/lang/Comparable;, iconst_2, imul"
            + ", aload 2, instanceof " + brackets + "I, iadd, iconst_2, imul"
            + ", aload 2, instanceof " + brackets.substring(100) + "Ljava/lang/Cloneable;, iadd"
            + ", aload 2, " + "iconst_0, aaload, ".repeat(254) + "arraylength, iadd, ireturn";
        check("most dimensions", code, "", "", 0);
        Object deepest = Array.newInstance(int.class, new int[255]);
        System.out.println(deepest.getClass().getName().length() + " " + (deepest instanceof Object[][][]));
    }

    public static void main(String[] args) {
        deepHierarchy();
        manyInterfaces();
        ladderOfInterfaces();
        manyMembers();
        mostDimensions();
    }
}
