import java.nio.ByteBuffer;
import java.nio.charset.StandardCharsets;
import java.util.ArrayList;
import java.util.List;
import java.util.Random;
import java.util.stream.IntStream;

/**
 * Edits the methods of a class file in place, so that stack maps and handlers keep their offsets. What ends goes on
 * ending, if each loop starts with a static call that stops it: that call stays, and no other jump goes back.
 */
final class Mutator {
    private static final int NEWARRAY = 188;
    private static final int ANEWARRAY = 189;
    /** Ranges of opcodes that have the same length and can often stand in for each other. */
    private static final int[][] FAMILIES = {
        {1, 15}, {2, 8}, {21, 25}, {26, 29}, {26, 45}, {42, 45}, {46, 53}, {54, 58}, {59, 62}, {59, 78}, {79, 86},
        {87, 95}, {96, 131}, {133, 147}, {145, 147}, {148, 152}, {153, 158}, {159, 164}, {153, 167}, {172, 177},
        {178, 181}, {182, 184}, {192, 193}, {198, 199},
    };
    private static final int[] WITHOUT_OPERANDS =
        IntStream.range(0, 196).filter(opcode -> fixedLength(opcode) == 1 && (opcode | 1) != 171).toArray();

    /** Positions are in the file. `starts` has the end of the code last. */
    private record Code(String method, List<Integer> starts, List<Integer> loops, int stackMap, int stackMapLength) {}

    private final ByteBuffer file;
    private final int[] tags;
    private final String[] texts;
    private final List<Code> codes = new ArrayList<>();

    Mutator(byte[] original) {
        file = ByteBuffer.wrap(original).position(8);
        tags = new int[file.getChar()];
        texts = new String[tags.length];
        for (int i = 1; i < tags.length; i++) {
            tags[i] = file.get();
            switch (tags[i]) {
                case 1 -> texts[i] = new String(take(file.getChar()), StandardCharsets.UTF_8);
                case 5, 6 -> {
                    take(8);
                    i++;
                }
                case 7, 8 -> take(2);
                default -> take(4);
            }
        }
        take(6);
        take(2 * file.getChar());
        readMembers();
        readMembers();
    }

    private byte[] take(int length) {
        byte[] bytes = new byte[length];
        file.get(bytes);
        return bytes;
    }

    private void readMembers() {
        for (int members = file.getChar(); members > 0; members--) {
            String name = texts[ByteBuffer.wrap(take(6)).getChar(2)];
            for (int attributes = file.getChar(); attributes > 0; attributes--) {
                if (texts[file.getChar()].equals("Code")) {
                    take(8);
                    readCode(name);
                } else {
                    take(file.getInt());
                }
            }
        }
    }

    private void readCode(String method) {
        int start = file.position() + 4;
        int end = start + take(file.getInt()).length;
        List<Integer> starts = new ArrayList<>();
        List<Integer> loops = new ArrayList<>();
        for (int at = start; at < end; at += length(at, start)) {
            starts.add(at);
            if (isJump(file.get(at) & 255) && file.getShort(at + 1) < 0) {
                loops.add(at + file.getShort(at + 1));
            }
        }
        starts.add(end);
        take(8 * file.getChar());
        int stackMap = 0;
        int stackMapLength = 0;
        for (int attributes = file.getChar(); attributes > 0; attributes--) {
            boolean isStackMap = texts[file.getChar()].equals("StackMapTable");
            int length = take(file.getInt()).length;
            if (isStackMap) {
                stackMap = file.position() - length;
                stackMapLength = length;
            }
        }
        codes.add(new Code(method, starts, loops, stackMap, stackMapLength));
    }

    private static boolean isJump(int opcode) {
        return opcode >= 153 && opcode <= 167 || opcode == 198 || opcode == 199;
    }

    private static int fixedLength(int opcode) {
        return switch (opcode) {
            case 16, 18, 21, 22, 23, 24, 25, 54, 55, 56, 57, 58, 169, 188 -> 2;
            case 17, 19, 20, 132, 168, 178, 179, 180, 181, 182, 183, 184, 187, 189, 192, 193 -> 3;
            case 197 -> 4;
            case 185, 186 -> 5;
            default -> isJump(opcode) ? 3 : 1;
        };
    }

    private int length(int at, int start) {
        int words = start + (at - start + 4 & -4);
        return switch (file.get(at) & 255) {
            case 170 -> words - at + 16 + 4 * (file.getInt(words + 8) - file.getInt(words + 4));
            case 171 -> words - at + 8 + 8 * file.getInt(words + 4);
            default -> fixedLength(file.get(at) & 255);
        };
    }

    /** Edits one method in a copy of the file, since no rule says which of two faulty ones is reported. Says how. */
    String mutate(ByteBuffer copy, int edits, Random random) {
        // Longer methods are picked more often.
        List<Code> weighted = codes.stream().flatMap(code -> code.starts.stream().map(start -> code)).toList();
        Code code = weighted.get(random.nextInt(weighted.size()));
        StringBuilder description = new StringBuilder(code.method);
        while (edits > 0) {
            int index = random.nextInt(code.starts.size() - 1);
            if (!isOffLimits(code, index)) {
                boolean isInCode = random.nextInt(8) > 0;
                description.append(", ")
                    .append(isInCode ? editInstruction(copy, code, index, random) : editTables(copy, code, random));
                edits--;
            }
        }
        return description.toString();
    }

    /** The start of a loop, or the length of a new array. */
    private boolean isOffLimits(Code code, int index) {
        int next = file.get(code.starts.get(index + 1)) & 255;
        return code.loops.contains(code.starts.get(index)) || next == NEWARRAY || next == ANEWARRAY;
    }

    private String editInstruction(ByteBuffer copy, Code code, int index, Random random) {
        int at = code.starts.get(index);
        int length = code.starts.get(index + 1) - at;
        int opcode = file.get(at) & 255;
        List<int[]> families = List.of(FAMILIES).stream().filter(it -> it[0] <= opcode && opcode <= it[1]).toList();
        int choice = random.nextInt(8);
        // Two edits of one instruction could make a jump of what is left.
        copy.put(at, file, at, length);
        if (choice < 4 && !families.isEmpty()) {
            int[] family = families.get(random.nextInt(families.size()));
            // In arithmetic, the kinds take turns.
            int step = family[0] == 96 ? 4 : 1;
            int first = family[0] + (opcode - family[0]) % step;
            copy.put(at, (byte) (first + step * random.nextInt((family[1] - first) / step + 1)));
        } else if (choice < 7 && isJump(opcode)) {
            int target = code.starts.get(random.nextInt(code.starts.size()));
            copy.putShort(at + 1, (short) (target > at || code.loops.contains(target) ? target - at : 2));
        } else if (choice < 7 && (opcode == 19 || opcode == 20 || opcode >= 178 && length >= 3)) {
            int tag = tags[file.getChar(at + 1)];
            int[] alike = IntStream.range(1, tags.length).filter(other -> tags[other] == tag).toArray();
            copy.putChar(at + 1, (char) alike[random.nextInt(alike.length)]);
        } else if (choice < 7 && (length == 2 || length == 3)) {
            copy.put(at + 1 + random.nextInt(length - 1), (byte) random.nextInt(13));
        } else if (choice < 6 && length == 1 && code.starts.contains(at + 2)) {
            copy.putShort(at, Short.reverseBytes(file.getShort(at)));
        } else {
            for (int i = 0; i < length; i++) {
                int other = WITHOUT_OPERANDS[random.nextInt(WITHOUT_OPERANDS.length)];
                copy.put(at + i, (byte) (random.nextBoolean() ? 0 : other));
            }
        }
        return "bci " + (at - code.starts.get(0)) + " = "
            + IntStream.range(at, at + Math.min(length + 1, 4)).mapToObj(i -> copy.get(i) & 255).toList();
    }

    /** Changes the stack map, the start of a handler's range, or the size of the frame. */
    private String editTables(ByteBuffer copy, Code code, Random random) {
        int start = code.starts.get(0);
        int handlers = code.starts.get(code.starts.size() - 1);
        int choice = random.nextInt(4);
        int at;
        if (choice < 2 && code.stackMapLength > 0) {
            at = code.stackMap + random.nextInt(code.stackMapLength);
            copy.put(at, (byte) (random.nextBoolean() ? random.nextInt(9) : file.get(at) ^ 1 << random.nextInt(8)));
        } else if (choice < 3 && file.getChar(handlers) > 0) {
            at = handlers + 2 + 8 * random.nextInt(file.getChar(handlers));
            copy.putChar(at++, (char) random.nextInt(handlers - start));
        } else {
            at = start - (random.nextBoolean() ? 5 : 7);
            copy.put(at, (byte) (file.get(at) + random.nextInt(5) - 3));
        }
        return "byte " + (at - start) + " = " + (copy.get(at) & 255);
    }
}
