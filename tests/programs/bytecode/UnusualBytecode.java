import java.util.Map;
import java.util.Random;
import java.util.function.IntFunction;
import java.util.function.IntUnaryOperator;
import java.util.stream.Collectors;
import java.util.stream.IntStream;

/** Valid code that javac never writes. Each method is called until it is compiled, and then once with a long loop. */
public class UnusualBytecode {
    /** The code has its argument in local 1. */
    static IntUnaryOperator operator(String name, String code) throws ReflectiveOperationException {
        Sandbox sandbox = new Sandbox("public class " + name + ", version 49, public constructor\n"
            + "implements java/util/function/IntUnaryOperator, public method applyAsInt (I)I\n" + code);
        return (IntUnaryOperator) sandbox.define(name).getConstructor().newInstance();
    }

    static int apply(IntUnaryOperator operator, int argument) {
        try {
            return operator.applyAsInt(argument);
        } catch (RuntimeException e) {
            return e.getClass().getName().hashCode();
        }
    }

    static void check(String name, String code) throws ReflectiveOperationException {
        check(name, code, 3000);
    }

    static void check(String name, String code, int calls) throws ReflectiveOperationException {
        IntUnaryOperator called = operator(name, code);
        int hash = 0;
        for (int i = 0; i < calls; i++) {
            hash = 31 * hash + apply(called, i % 23);
        }
        System.out.println(name + " " + hash + " " + apply(called, 4999) + " " + apply(operator(name, code), 40_000));
    }

    static String repeat(int count, IntFunction<String> part) {
        return IntStream.range(0, count).mapToObj(part).collect(Collectors.joining());
    }

    /** Blocks that jump to each other at random, until the argument has been counted down. */
    static String tangle(Random random) {
        int blocks = 2 + random.nextInt(6);
        return "iconst_1, istore 2, iload 1, iconst_1, iand, ifeq b" + random.nextInt(blocks) + "\n"
            + repeat(blocks, block -> """
                b%d: iinc 1 -1, iload 1, iflt end, iload 2, bipush 31, imul, bipush %d, iadd, iload 1, ixor, istore 2
                iload 2, bipush %d, iand, ifeq b%d
                """.formatted(block, block, 1 << random.nextInt(6), random.nextInt(blocks)))
            + "goto b" + random.nextInt(blocks) + ", end: iload 2, ireturn";
    }

    static void loops() throws ReflectiveOperationException {
        check("TwoEntries", """
            iconst_0, istore 2, iload 1, iconst_1, iand, ifeq second
            first: iinc 2 3, iinc 1 -1
            second: iload 2, iload 1, ixor, istore 2, iload 1, ifgt first, iload 2, ireturn""");
        check("Coroutine", """
            iconst_0, istore 2, iconst_2, istore 3, iload 1, iconst_4, irem, tableswitch outer inner resumed after
            outer: iconst_3, istore 3
            inner: iinc 2 7
            resumed: iload 2, iconst_3, imul, istore 2, iinc 3 -1, iload 3, ifgt inner
            after: iinc 1 -1, iload 1, ifgt outer, iload 2, ireturn""");
        Random random = new Random(1);
        for (int i = 0; i < 25; i++) {
            check("Tangle" + i, tangle(random));
        }
        check("StackAcrossBackEdge", """
            iconst_1, newarray 10, lconst_1, iconst_0
            loop: iload 1, iadd, istore 2, iload 2, i2l, lxor, iload 2, iinc 1 -1, iload 1, ifgt loop
            i2l, ladd, l2i, swap, arraylength, iadd, ireturn""");
        check("UnconstructedAcrossBackEdge", """
            new java/lang/StringBuilder, dup, iconst_0
            loop: iload 1, ixor, iinc 1 -1, iload 1, ifgt loop
            bipush 63, iand, invokespecial java/lang/StringBuilder.<init> (I)V
            invokevirtual java/lang/StringBuilder.capacity ()I, ireturn""");
        check("SwappedOnStack", """
            iconst_1, iconst_2, loop: swap, iload 1, iadd, iinc 1 -1, iload 1, ifgt loop, iconst_3, imul, isub, ireturn""");
    }

    static void handlers() throws ReflectiveOperationException {
        check("CoversItself", """
            iconst_0, istore 2, aconst_null
            again: pop, iinc 2 1, iinc 1 -1, iload 2, iload 1, iconst_3, iand, iconst_3, idiv, idiv, end: ireturn
            catch again end again java/lang/ArithmeticException""");
        check("HandlerBeforeItsRange", """
            goto try, caught: pop, iinc 1 1, try: bipush 100, iload 1, iconst_5, irem, idiv, end: ireturn
            catch try end caught""");
        check("JumpIntoHandler", """
            iload 1, iconst_1, iand, ifeq try, aconst_null, caught: ifnull quiet, iconst_m1, ireturn
            quiet: iinc 1 1, try: bipush 100, iload 1, iconst_5, irem, idiv, end: ireturn, catch try end caught""");
        check("HandlersInACycle", """
            a: iinc 1 -1, iload 1, ifle done, aconst_null, athrow, toB: pop
            b: iinc 1 -2, iconst_1, iload 1, iconst_3, irem, idiv, ireturn, toA: pop, goto a, done: iload 1, ireturn
            catch a toB toB, catch b toA toA""");
        check("SubroutineLeftByException", """
            loop: jsr sub, iinc 1 -1, iload 1, ifgt loop, iconst_0, ireturn
            sub: astore 2, try: iconst_1, iload 1, bipush 7, irem, idiv, pop, end: ret 2
            caught: pop, iload 1, ireturn, catch try end caught""");
        check("Subroutines", """
            iconst_0, istore 2
            loop: iconst_1, istore 5, jsr outer, iload 5, pop, aload 0, astore 5, jsr outer, aload 5, pop
            iinc 1 -1, iload 1, ifgt loop, iload 2, ireturn
            outer: astore 3, jsr inner, iinc 2 1, ret 3
            inner: astore 4, iconst_2, newarray 10, arraylength, iload 2, imul, iload 1, iadd, istore 2, ret 4""");
    }

    static void monitors() throws ReflectiveOperationException {
        String other = "iconst_0, newarray 10, astore 2, ";
        String holds = "invokestatic java/lang/Thread.holdsLock (Ljava/lang/Object;)Z, ";
        String spin = "spin: iinc 1 -1, iload 1, ifgt spin, ";
        check("CrossedLocks", other + "aload 0, monitorenter, aload 2, monitorenter, " + spin + "aload 0, monitorexit, "
            + "aload 0, " + holds + "iconst_2, imul, aload 2, " + holds + "iadd, aload 2, monitorexit, ireturn");
        check("ExitOfAnother", other + "aload 0, monitorenter, " + spin + "aload 2, monitorexit, iconst_0, ireturn");
        check("ExitWithoutEntry", spin + "aload 0, monitorexit, iconst_0, ireturn");
        check("ExitOfNull", "aload 0, monitorenter, " + spin + "try: aconst_null, monitorexit, end: iconst_0, ireturn, "
            + "caught: aload 0, monitorexit, athrow, catch try end caught");
        check("LateExitWithoutEntry", "iload 1, istore 3, iload 1, sipush 100, if_icmplt early, "
            + "try: aload 0, monitorexit, early: iconst_0, ireturn, caught: pop, iload 3, ireturn, catch try early caught");
        check("ReturnWithLock", "aload 0, monitorenter, " + spin + "iconst_0, ireturn");
        check("ThrowWithLock", "aload 0, monitorenter, " + spin + "aconst_null, athrow");
        check("LockOnOnePath", """
            iload 1, iconst_1, iand, dup, ifeq joined, aload 0, monitorenter
            joined: ifeq done, aload 0, monitorexit, done: iload 1, ireturn""");
        check("DeeplyLocked", "aload 0, monitorenter, ".repeat(300) + spin + "iconst_1, iload 1, iconst_5, irem, idiv, "
            + "aload 0, monitorexit, ".repeat(300) + "aload 0, " + holds + "iadd, ireturn");
        check("LocksInALoop", """
            iload 1, bipush 15, iand, dup, istore 2, istore 3
            enter: aload 0, monitorenter, iinc 2 -1, iload 2, ifge enter
            exit: aload 0, monitorexit, iinc 3 -1, iload 3, ifge exit, iload 1, ireturn""");
    }

    static void narrowValues() throws ReflectiveOperationException {
        for (String type : "Z B C S".split(" ")) {
            String array = Map.of("Z", "4 b", "B", "8 b", "C", "5 c", "S", "9 s").get(type);
            check("Narrow", """
                iload 1, sipush 3001, imul, istore 1
                iload 1, putstatic Narrow.shared T, getstatic Narrow.shared T, bipush 31, imul
                aload 0, iload 1, putfield Narrow.own T, aload 0, getfield Narrow.own T, iadd, bipush 31, imul
                new Narrow, dup, invokespecial Narrow.<init> ()V, dup, iload 1, putfield Narrow.own T
                getfield Narrow.own T, iadd, bipush 31, imul
                iload 1, invokestatic Narrow.result (I)T, iadd, bipush 31, imul
                iconst_1, newarray %s, dup, iconst_0, iload 1, %sastore, iconst_0, %2$saload, iadd, ireturn
                static field shared T, field own T, static method result (I)T, iload 0, ireturn
                """.replace("T", type).formatted((Object[]) array.split(" ")));
            // Nothing narrows an argument. Each comparison would fold if the compiler took its type for its range.
            check("Unnarrowed", """
                iload 1, sipush 3001, imul, sipush 9000, isub, istore 1
                iload 1, invokestatic Unnarrowed.pass (T)I, aload 0, iload 1, invokevirtual Unnarrowed.test (T)I, iadd
                iload 1, invokestatic java/lang/String.valueOf (Z)Ljava/lang/String;
                invokevirtual java/lang/String.length ()I, iadd, ireturn
                static method pass (T)I, iload 0, i2l, l2i, iconst_1, iushr, ireturn
                method test (T)I, iload 1, sipush -200, if_icmplt low, iload 1, bipush 16, ishr, ifeq middle
                iconst_1, ireturn, low: iconst_2, ireturn, middle: iload 1, iconst_1, ixor, ireturn
                """.replace("T", type));
            check("NarrowAndLocked", """
                iload 1, sipush 3001, imul, istore 1
                aload 0, iload 1, putfield NarrowAndLocked.own T, aload 0, getfield NarrowAndLocked.own T
                bipush 31, imul, iload 1, invokestatic NarrowAndLocked.result (I)T, iadd, ireturn
                volatile field own T, static synchronized method result (I)T, iload 0, ireturn""".replace("T", type));
        }
    }

    public static void main(String[] args) throws ReflectiveOperationException {
        loops();
        handlers();
        monitors();
        narrowValues();
    }
}
