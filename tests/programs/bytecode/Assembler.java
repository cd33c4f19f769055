import java.io.ByteArrayOutputStream;
import java.nio.ByteBuffer;
import java.nio.charset.StandardCharsets;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.HashMap;
import java.util.List;
import java.util.Map;

/**
 * Makes class files that javac would refuse to. Statements end at a comma or at the end of a line:
 *
 * <pre>
 * public class A, version 49, extends B, implements I, NestMembers C D
 * static field count I
 * public static method f (I)I
 *     from: iload 0, invokestatic B.g (I)I, ireturn, to: pop, iconst_0, ireturn, catch from to to java/lang/Error
 * </pre>
 *
 * It writes no stack maps, so code with jumps needs version 50 or less.
 */
final class Assembler {
    private static final Map<String, Integer> OPCODES = numbered("""
        nop aconst_null iconst_m1 iconst_0 iconst_1 iconst_2 iconst_3 iconst_4 iconst_5 lconst_0 lconst_1 fconst_0
        fconst_1 fconst_2 dconst_0 dconst_1 bipush sipush - ldc ldc2 iload lload fload dload aload - - - - - - - - - -
        - - - - - - - - - - iaload laload faload daload aaload baload caload saload istore lstore fstore dstore astore
        - - - - - - - - - - - - - - - - - - - - iastore lastore fastore dastore aastore bastore castore sastore pop
        pop2 dup dup_x1 dup_x2 dup2 dup2_x1 dup2_x2 swap iadd ladd fadd dadd isub lsub fsub dsub imul lmul fmul dmul
        idiv ldiv fdiv ddiv irem lrem frem drem ineg lneg fneg dneg ishl lshl ishr lshr iushr lushr iand land ior lor
        ixor lxor iinc i2l i2f i2d l2i l2f l2d f2i f2l f2d d2i d2l d2f i2b i2c i2s lcmp fcmpl fcmpg dcmpl dcmpg ifeq
        ifne iflt ifge ifgt ifle if_icmpeq if_icmpne if_icmplt if_icmpge if_icmpgt if_icmple if_acmpeq if_acmpne goto
        jsr ret tableswitch lookupswitch ireturn lreturn freturn dreturn areturn return getstatic putstatic getfield
        putfield invokevirtual invokespecial invokestatic invokeinterface - new newarray anewarray arraylength athrow
        checkcast instanceof monitorenter monitorexit wide multianewarray ifnull ifnonnull goto_w""".split("\\s+"));
    private static final List<String> FLAGS =
        List.of("public private protected static final synchronized volatile - native interface abstract".split(" "));
    private static final String BOOTSTRAP =
        "(Ljava/lang/invoke/MethodHandles$Lookup;Ljava/lang/String;Ljava/lang/Class;)Ljava/lang/Object;";

    private final Table pool = new Table();
    private final Map<String, Integer> constants = new HashMap<>();
    private final Table interfaces = new Table();
    private final Table fields = new Table();
    private final Table methods = new Table();
    private final Table attributes = new Table();
    private final Table bootstraps = new Table();
    private String name;
    private String superclass = "java/lang/Object";
    private int version = 55;
    private int minorVersion;
    private int access;
    private Code code;

    private static Map<String, Integer> numbered(String[] names) {
        Map<String, Integer> numbers = new HashMap<>();
        for (int i = 0; i < names.length; i++) {
            numbers.put(names[i], i);
        }
        return numbers;
    }

    /** The class files of all classes in the text, by binary name. */
    static Map<String, byte[]> assemble(String text) {
        List<Assembler> classes = new ArrayList<>();
        for (String statement : text.replace(":", ":,").replace('\n', ',').split(",")) {
            List<String> words = new ArrayList<>(List.of(statement.trim().split(" ")));
            int flags = 0;
            while (FLAGS.contains(words.get(0))) {
                flags |= 1 << FLAGS.indexOf(words.remove(0));
            }
            if (words.get(0).equals("class")) {
                classes.add(new Assembler());
            }
            if (!statement.isBlank()) {
                classes.get(classes.size() - 1).statement(flags, words.toArray(String[]::new));
            }
        }
        Map<String, byte[]> files = new HashMap<>();
        classes.forEach(assembler -> files.put(assembler.name.replace('/', '.'), assembler.finish()));
        return files;
    }

    private void statement(int flags, String[] words) {
        switch (words[0]) {
            case "class" -> {
                name = words[1];
                access = flags | ((flags & 0x200) != 0 ? 0x400 : 0x20);
            }
            case "version" -> version = Integer.parseInt(words[1]);
            case "minor" -> minorVersion = Integer.parseInt(words[1]);
            case "extends" -> superclass = words[1];
            case "implements" -> interfaces.row().u2(type(words[1]));
            case "NestHost" -> attributes.row().u2(utf8(words[0])).sized(new Bytes().u2(type(words[1])));
            case "NestMembers", "PermittedSubclasses" -> {
                Table list = new Table();
                Arrays.stream(words).skip(1).forEach(member -> list.row().u2(type(member)));
                attributes.row().u2(utf8(words[0])).sized(new Bytes().table(list));
            }
            case "field" -> fields.row().u2(flags, utf8(words[1]), utf8(words[2]), 0);
            case "constructor" -> {
                statement(flags, new String[] {"method", "<init>", "()V"});
                code.instruction("aload", "0");
                code.instruction("invokespecial", superclass + ".<init>", "()V");
                code.instruction("return");
            }
            case "method" -> {
                endMethod();
                code = (flags & 0x500) == 0 ? new Code() : null;
                methods.row().u2(flags, utf8(words[1]), utf8(words[2]), code == null ? 0 : 1);
            }
            default -> code.instruction(words);
        }
    }

    private void endMethod() {
        if (code != null) {
            methods.u2(utf8("Code")).sized(code.finish());
        }
    }

    private byte[] finish() {
        endMethod();
        if (bootstraps.rows > 0) {
            attributes.row().u2(utf8("BootstrapMethods")).sized(new Bytes().table(bootstraps));
        }
        Bytes header = new Bytes().u2(access, type(name), type(superclass));
        Bytes file = new Bytes().u2(0xcafe, 0xbabe, minorVersion, version, pool.rows + 1).append(pool).append(header);
        return file.table(interfaces).table(fields).table(methods).table(attributes).toArray();
    }

    private int constant(Bytes entry) {
        return constants.computeIfAbsent(Arrays.toString(entry.toArray()), key -> {
            pool.row().append(entry);
            return pool.rows;
        });
    }

    private int utf8(String text) {
        Bytes entry = new Bytes().u1(1).u2(text.length());
        entry.out.writeBytes(text.getBytes(StandardCharsets.US_ASCII));
        return constant(entry);
    }

    private int type(String type) {
        return constant(new Bytes().u1(7).u2(utf8(type)));
    }

    private int nameAndType(String member, String descriptor) {
        return constant(new Bytes().u1(12).u2(utf8(member), utf8(descriptor)));
    }

    private int member(int tag, String path, String descriptor) {
        String[] parts = path.split("\\.");
        return constant(new Bytes().u1(tag).u2(type(parts[0]), nameAndType(parts[1], descriptor)));
    }

    private record Jump(int from, int position, String label, boolean isWide) {}

    private final class Code {
        final Bytes bytes = new Bytes();
        final Map<String, Integer> labels = new HashMap<>();
        final List<Jump> jumps = new ArrayList<>();
        final List<String[]> handlers = new ArrayList<>();
        int maxLocals = 12;
        int maxStack = 16;

        void instruction(String... words) {
            if (words[0].endsWith(":")) {
                labels.put(words[0].replace(":", ""), bytes.size());
            } else if (words[0].equals("catch")) {
                handlers.add(words);
            } else if (words[0].equals("locals")) {
                maxLocals = Integer.parseInt(words[1]);
            } else if (words[0].equals("stack")) {
                maxStack = Integer.parseInt(words[1]);
            } else if (OPCODES.containsKey(words[0])) {
                bytes.u1(OPCODES.get(words[0]));
                operands(bytes.size() - 1, words);
            } else {
                throw new IllegalArgumentException(words[0]);
            }
        }

        /**
         * A call ends in `I` to name its method as one of an interface. A switch has its default first, and the keys of
         * a `lookupswitch` are the squares.
         */
        void operands(int start, String[] words) {
            switch (words[0]) {
                case "sipush" -> bytes.u2(Integer.parseInt(words[1]));
                case "ldc", "ldc2" -> bytes.u2(words.length == 2 ? type(words[1]) : dynamic(words[1], words[2]));
                case "new", "anewarray", "checkcast", "instanceof" -> bytes.u2(type(words[1]));
                case "getstatic", "putstatic", "getfield", "putfield" -> bytes.u2(member(9, words[1], words[2]));
                case "invokevirtual", "invokespecial", "invokestatic" ->
                    bytes.u2(member(words.length > 3 ? 11 : 10, words[1], words[2]));
                case "invokeinterface" -> bytes.u2(member(11, words[1], words[2])).u1(1).u1(0);
                case "multianewarray" -> bytes.u2(type(words[1])).u1(Integer.parseInt(words[2]));
                case "wide" -> {
                    bytes.u1(OPCODES.get(words[1]));
                    Arrays.stream(words).skip(2).forEach(operand -> bytes.u2(Integer.parseInt(operand)));
                }
                case "tableswitch" -> {
                    defaultCase(start, words[1]).u4(0).u4(words.length - 3);
                    Arrays.stream(words).skip(2).forEach(label -> jump(start, label, true));
                }
                case "lookupswitch" -> {
                    defaultCase(start, words[1]).u4(words.length - 2);
                    for (int i = 0; i < words.length - 2; i++) {
                        bytes.u4(i * i);
                        jump(start, words[2 + i], true);
                    }
                }
                default -> {
                    if (words[0].startsWith("if") || words[0].startsWith("goto") || words[0].equals("jsr")) {
                        jump(start, words[1], words[0].equals("goto_w"));
                    } else {
                        Arrays.stream(words).skip(1).forEach(operand -> bytes.u1(Integer.parseInt(operand)));
                    }
                }
            }
        }

        Bytes defaultCase(int start, String label) {
            while (bytes.size() % 4 != 0) {
                bytes.u1(0);
            }
            jump(start, label, true);
            return bytes;
        }

        int dynamic(String bootstrap, String descriptor) {
            int handle = constant(new Bytes().u1(15).u1(6).u2(member(10, bootstrap, BOOTSTRAP)));
            if (bootstraps.rows == 0) {
                bootstraps.row().u2(handle, 0);
            }
            return constant(new Bytes().u1(17).u2(0, nameAndType("value", descriptor)));
        }

        void jump(int from, String label, boolean isWide) {
            jumps.add(new Jump(from, bytes.size(), label, isWide));
            bytes.u2(new int[isWide ? 2 : 1]);
        }

        Bytes finish() {
            ByteBuffer linked = ByteBuffer.wrap(bytes.toArray());
            for (Jump jump : jumps) {
                int offset = labels.get(jump.label) - jump.from;
                if (jump.isWide) {
                    linked.putInt(jump.position, offset);
                } else {
                    linked.putShort(jump.position, (short) offset);
                }
            }
            Bytes instructions = new Bytes();
            instructions.out.writeBytes(linked.array());
            Table rows = new Table();
            for (String[] row : handlers) {
                int caught = row.length > 4 ? type(row[4]) : 0;
                rows.row().u2(labels.get(row[1]), labels.get(row[2]), labels.get(row[3]), caught);
            }
            return new Bytes().u2(maxStack, maxLocals).sized(instructions).table(rows).u2(0);
        }
    }

    private static class Bytes {
        final ByteArrayOutputStream out = new ByteArrayOutputStream();

        Bytes u1(int value) {
            out.write(value);
            return this;
        }

        Bytes u2(int... values) {
            for (int value : values) {
                u1(value >> 8).u1(value);
            }
            return this;
        }

        Bytes u4(int value) {
            return u2(value >> 16, value);
        }

        Bytes append(Bytes other) {
            out.writeBytes(other.toArray());
            return this;
        }

        Bytes sized(Bytes other) {
            return u4(other.size()).append(other);
        }

        Bytes table(Table table) {
            return u2(table.rows).append(table);
        }

        int size() {
            return out.size();
        }

        byte[] toArray() {
            return out.toByteArray();
        }
    }

    private static final class Table extends Bytes {
        int rows;

        Bytes row() {
            rows++;
            return this;
        }
    }
}
