import java.util.List;
import java.util.function.IntFunction;

/** Methods at the limits of the class file format. Each is called until it is compiled, or the compiler refuses it. */
public class ExtremeCode {
    static void check(String name, String code) throws ReflectiveOperationException {
        UnusualBytecode.check(name, code, 400);
    }

    static String repeat(int count, IntFunction<String> part) {
        return UnusualBytecode.repeat(count, part);
    }

    static void lengths() throws ReflectiveOperationException {
        check("LongestMethod", "iload 1, " + "iload 1, iadd, iconst_3, imul, ".repeat(13_106) + "nop, nop, ireturn");
        check("DeepExpression", "iload 1, " + "dup, iconst_1, ishl, ixor, ".repeat(1900) + "ireturn");
        check("MostArguments", "stack 256, " + repeat(255, i -> "iload 1, bipush " + i % 100 + ", imul, ")
            + "invokestatic MostArguments.f (" + "I".repeat(255) + ")I, ireturn\n"
            + "static method f (" + "I".repeat(255) + ")I, locals 255, iconst_0, "
            + repeat(255, i -> "iconst_3, imul, iload " + i + ", iadd, ") + "ireturn");
        String mixed = "JDFLjava/lang/Object;I".repeat(36);
        check("MostArgumentsOfAllKinds", "stack 256, aload 0, "
            + "iload 1, i2l, iload 1, i2d, iload 1, i2f, aload 0, iinc 1 1, iload 1, ".repeat(36)
            + "invokevirtual MostArgumentsOfAllKinds.f (" + mixed + ")I, ireturn\n"
            + "method f (" + mixed + ")I, locals 255, iconst_0, " + repeat(36, i -> """
                iconst_3, imul, lload %d, l2i, iadd, dload %d, d2i, ixor, fload %d, f2i, isub, aload %d
                instanceof MostArgumentsOfAllKinds, iadd, iload %d, iadd
                """.formatted(7 * i + 1, 7 * i + 3, 7 * i + 5, 7 * i + 6, 7 * i + 7)) + "ireturn");
    }

    static void branches() throws ReflectiveOperationException {
        for (String kind : List.of("tableswitch", "lookupswitch")) {
            check("ManyCases", "iload 1, sipush 211, imul, sipush 5003, irem, " + kind + " other"
                + repeat(5000, i -> " c" + i) + ", other: iconst_m1, ireturn, "
                + repeat(5000, i -> "c" + i + ": sipush " + i * 7 % 4001 + ", ireturn, "));
        }
        check("ManyDiamonds", "iconst_0, istore 2, "
            + repeat(1500, i -> "iload 1, bipush " + i % 23 + ", if_icmple d" + i
            + ", iinc 2 " + i % 100 + ", d" + i + ": ") + "iload 2, ireturn");
        check("BackwardChain", "goto b2999, b0: iload 1, ireturn, "
            + repeat(2999, i -> "b" + (i + 1) + ": iinc 1 1, goto b" + i + ", "));
    }

    /** The compiler takes these when they are small, and refuses them when they are large. */
    static void shapes(int size) throws ReflectiveOperationException {
        check("NestedLoops", repeat(size, i -> "l" + i + ": iinc 1 -100, ")
            + repeat(size, i -> "iload 1, ifgt l" + (size - 1 - i) + ", ") + "iload 1, ireturn");
        check("EntriesEverywhere", "iload 1, sipush " + size / 6 + ", irem, tableswitch e0"
            + repeat(size / 6, i -> " e" + i)
            + repeat(size / 6, i -> ", e" + i
                + ": iinc 1 -1, iload 1, iflt end, iload 1, iconst_3, iand, ifeq e" + i * 7 % (size / 6))
            + ", goto e0, end: iload 1, ireturn");
        check("ManyHandlers", repeat(size, i -> "t" + i + ": iconst_1, iload 1, sipush " + 131 * i % size
            + ", isub, idiv, pop, ")
            + "t" + size + ": iconst_m1, ireturn, " + repeat(size, i -> "h" + i + ": pop, sipush " + i + ", ireturn, "
                + "catch t" + i + " t" + (i + 1) + " h" + i + " java/lang/ArithmeticException, "));
        check("NestedHandlers", repeat(size / 2, i -> "t" + i + ": iconst_1, iload 1, sipush " + i
            + ", isub, idiv, istore 2, ")
            + "end: iconst_m1, ireturn, " + repeat(size / 2, i -> "h" + i + ": pop, sipush " + i + ", ireturn, "
                + "catch t" + (size / 2 - 1 - i) + " end h" + i + " java/lang/" + (i % 9 == 0 ? "Exception" : "Error")
                + ", "));
        check("ManyLiveLocals", "locals " + (2 + size) + ", "
            + repeat(size, i -> "iinc 1 3, iload 1, wide istore " + (2 + i) + ", ")
            + "iconst_0, " + repeat(size, i -> "iconst_3, imul, wide iload " + (2 + i * 7 % size) + ", iadd, ")
            + "ireturn");
        check("TallStack", "stack " + size + ", " + "iinc 1 1, iload 1, ".repeat(size) + "isub, ".repeat(size - 1)
            + "ireturn");
    }

    static void frames() throws ReflectiveOperationException {
        String code = """
            iconst_1, newarray 10, astore 2, iload 1, i2l, wide lstore 250, iconst_0, wide istore LAST
            loop: iconst_3, newarray 8, wide astore MIDDLE, wide iinc LAST 300, jsr sub, iinc 1 -1, iload 1, ifgt loop
            wide lload 250, l2i, wide iload LAST, iadd, wide aload MIDDLE, arraylength, iadd, aload 2, iconst_0, iaload
            iadd, ireturn, sub: astore 3, aload 2, iconst_0, wide iload LAST, iastore, ret 3""";
        for (int locals : List.of(300, 32_769, 65_535)) {
            String spread = code.replace("LAST", "" + (locals - 1)).replace("MIDDLE", "" + locals / 2);
            check("ManyLocals", "locals " + locals + ", stack " + (locals < 40_000 ? locals : 16) + ", " + spread);
            check("ManyLocals", "locals " + locals + ", " + spread.replace("jsr sub,", "").replace("ret 3", "ireturn"));
        }
    }

    public static void main(String[] args) throws ReflectiveOperationException {
        lengths();
        branches();
        shapes(50);
        shapes(2000);
        frames();
    }
}
