import java.util.ArrayList;
import java.util.List;
import java.util.Random;
import java.util.function.IntUnaryOperator;

/**
 * Edits the instructions of methods without stack maps, and runs what still verifies until it is compiled. All jumps
 * go forward, so every method ends. The arguments are a number of mutants and a seed.
 */
public class MutatedCode {
    static final String[] ORIGINALS = {
        """
        iload 1, i2l, lstore 2, iload 1, i2d, dstore 4, lload 2, dload 4, dup2_x2, d2l, ladd, l2i, dup_x2, pop, d2i, swap
        iload 1, iconst_3, iand, ifeq a, iconst_5, goto b, a: iconst_2, b: dup_x1, imul, isub, ixor, i2s, ireturn""",
        """
        iload 1, iconst_1, iand, ifeq a, iload 1, invokestatic java/lang/Integer.valueOf (I)Ljava/lang/Integer;, goto b
        a: lconst_1, invokestatic java/lang/Long.valueOf (J)Ljava/lang/Long;
        b: astore 2, aload 2, invokevirtual java/lang/Number.intValue ()I, aload 2, instanceof java/lang/Long, iadd
        ireturn""",
        """
        iconst_2, newarray 10, astore 2, iconst_1, istore 3
        try: aload 2, iload 1, iconst_3, irem, iload 1, iastore, iconst_2, istore 3, aload 2, iconst_1, iaload, end: ireturn
        caught: astore 4, aload 2, arraylength, iload 3, iadd, ireturn, catch try end caught java/lang/RuntimeException""",
        """
        new java/lang/StringBuilder, dup, iload 1, ifeq a, iconst_4, goto b, a: iconst_5
        b: invokespecial java/lang/StringBuilder.<init> (I)V, astore 2, aload 2
        invokevirtual java/lang/StringBuilder.capacity ()I, ireturn""",
        """
        iload 1, ifeq a, iconst_1, anewarray java/lang/String, goto b, a: iconst_2, anewarray [I
        b: dup, astore 2, iconst_0, aaload, ifnull c, iconst_0, ireturn, c: aload 2, arraylength, ireturn""",
    };
    static final String[] INSTRUCTIONS = """
        nop, aconst_null, iconst_1, lconst_1, fconst_2, dconst_1, pop, pop2, dup, dup_x1, dup_x2, dup2, dup2_x1, swap, \
        iload 1, iload 2, iload 3, lload 2, aload 2, aload 4, istore 1, istore 2, istore 3, lstore 2, astore 2, \
        astore 3, iinc 3 1, iadd, idiv, ineg, lneg, i2b, i2l, l2i, i2f, f2i, lcmp, iaload, aaload, baload, arraylength, \
        athrow, ireturn, areturn, checkcast java/lang/Long, checkcast [I, instanceof [I, newarray 10""".split(", ");

    static String mutant(Random random) {
        List<String> code = new ArrayList<>(
            List.of(ORIGINALS[random.nextInt(ORIGINALS.length)].replace(":", ":,").split("[,\n]")));
        for (int edits = 1 + random.nextInt(2); edits > 0; edits--) {
            int at = random.nextInt(code.size());
            if (random.nextBoolean() && !code.get(at).matches(".*:| *catch.*")) {
                code.remove(at);
            }
            if (random.nextInt(4) > 0) {
                code.add(at, INSTRUCTIONS[random.nextInt(INSTRUCTIONS.length)]);
            }
        }
        return String.join(",", code);
    }

    public static void main(String[] args) throws ReflectiveOperationException {
        int count = args.length > 0 ? Integer.parseInt(args[0]) : 600;
        Random random = new Random(args.length > 1 ? Long.parseLong(args[1]) : 1);
        for (int i = 0; i < count; i++) {
            String code = mutant(random);
            try {
                IntUnaryOperator operator = UnusualBytecode.operator("Mutant", code);
                int hash = 0;
                for (int round = 0; round < 2000; round++) {
                    hash = 31 * hash + UnusualBytecode.apply(operator, round % 7);
                }
                System.out.println(hash + " from " + code);
            } catch (LinkageError e) {
                System.out.println(e.getClass().getSimpleName() + " from " + code);
            }
        }
    }
}
