import java.io.IOException;
import java.io.InputStream;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Random;

/** Changes one byte of a class file, and prints how far it gets. The arguments are a count and a seed. */
public class MutatedFiles {
    static class Sample extends ArrayList<String> implements Runnable {
        private static final long serialVersionUID = 7;
        static final String NAME = "sample";
        private int[][] grid = new int[2][3];

        Sample(boolean isLarge) {
            super(isLarge ? 100 : 1);
        }

        @Override
        public void run() {
            for (int[] row : grid) {
                synchronized (row) {
                    row[0] += modCount;
                }
            }
        }

        static double mix(long whole, float part, Object any) throws IOException {
            try {
                Number number = whole > 0 ? (Number) Long.valueOf(whole) : (Number) Float.valueOf(part);
                return any instanceof List<?> ? number.doubleValue() : whole++ * 0.5;
            } catch (IllegalStateException e) {
                throw new IOException(e);
            }
        }

        char pick(int key, CharSequence text) {
            switch (key) {
                case 1, 2, 3:
                    return text.charAt(key);
                default:
                    return key < 0 ? 'a' : get(key).charAt(0);
            }
        }
    }

    static String link(byte[] bytes) {
        String name = Sample.class.getName();
        Sandbox sandbox = new Sandbox("mutant", null, Map.of(name, bytes));
        try {
            sandbox.define(name);
        } catch (LinkageError e) {
            // One byte can make several faults in the format, and no rule says which is reported.
            return "not defined";
        }
        try {
            Class.forName(name, true, sandbox);
            return "accepted";
        } catch (LinkageError | ClassNotFoundException e) {
            return e.getClass().getSimpleName();
        }
    }

    public static void main(String[] args) throws IOException {
        byte[] original;
        try (InputStream in = MutatedFiles.class.getResourceAsStream("MutatedFiles$Sample.class")) {
            original = in.readAllBytes();
        }
        int count = args.length > 0 ? Integer.parseInt(args[0]) : 10_000;
        Random random = new Random(args.length > 1 ? Long.parseLong(args[1]) : 2);
        for (int i = 0; i < count; i++) {
            byte[] bytes = original.clone();
            // Version 50 is left out: releases of java differ on which broken stack maps they overlook there.
            bytes[7] = (byte) List.of(48, 49, 51, 55, 61).get(random.nextInt(5)).intValue();
            int at = 8 + random.nextInt(bytes.length - 8);
            bytes[at] = (byte) (random.nextBoolean() ? random.nextInt(256) : bytes[at] ^ 1 << random.nextInt(8));
            int value = bytes[at] & 255;
            String outcome = link(bytes);
            // java takes these for opcodes of its own at first, so it may find another fault before the bad instruction.
            if (value >= 203 && value <= 238) {
                outcome = outcome.replaceAll("VerifyError|ClassFormatError", "not verified");
            }
            System.out.println("version " + bytes[7] + ", byte " + at + " = " + value + ": " + outcome);
        }
    }
}
