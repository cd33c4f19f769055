// Stresses byte arrays, data-dependent loops and ByteBuffer: compressing and expanding text by repeated phrases.
import java.nio.ByteBuffer;
import java.util.Arrays;

public final class SlidingWindow implements Harness.Benchmark {
    private static final int BLOCKS = 60;
    private static final int BLOCK_SIZE = 1 << 16;
    private static final int SHORTEST = 4;

    private static byte[] prose(Harness.Rng random) {
        byte[] text = new byte[BLOCK_SIZE];
        for (int at = 0; at < text.length; ) {
            long word = (1 + random.nextInt(1 + random.nextInt(600))) * 0x9E3779B97F4A7C15L;
            for (int letters = 2 + (int) (word >>> 61); letters >= 0 && at < text.length; letters--, word >>>= 5) {
                text[at++] = (byte) (letters == 0 ? ' ' : 'a' + (word & 15));
            }
        }
        return text;
    }

    private static ByteBuffer compress(byte[] text) {
        ByteBuffer view = ByteBuffer.wrap(text);
        ByteBuffer out = ByteBuffer.allocate(2 * text.length);
        int[] latest = new int[1 << 13];
        int[] earlier = new int[text.length];
        Arrays.fill(latest, -1);
        for (int at = 0; at < text.length; ) {
            int bestLength = 0;
            int bestStart = 0;
            if (at + SHORTEST <= text.length) {
                int hash = view.getInt(at) * 0x2545F491 >>> 19;
                for (int start = latest[hash], tries = 16; start >= 0 && tries > 0; start = earlier[start], tries--) {
                    int length = 0;
                    while (length < 127 && at + length < text.length && text[start + length] == text[at + length]) {
                        length++;
                    }
                    if (length > bestLength) {
                        bestLength = length;
                        bestStart = start;
                    }
                }
                earlier[at] = latest[hash];
                latest[hash] = at;
            }
            if (bestLength >= SHORTEST) {
                out.put((byte) -bestLength).putChar((char) (at - bestStart));
                at += bestLength;
            } else {
                out.put(text[at++]);
            }
        }
        return out.flip();
    }

    private static byte[] expand(ByteBuffer in) {
        byte[] text = new byte[BLOCK_SIZE];
        for (int at = 0; in.hasRemaining(); ) {
            byte token = in.get();
            if (token >= 0) {
                text[at++] = token;
            } else {
                for (int from = at - in.getChar(), end = at - token; at < end; ) {
                    text[at++] = text[from++];
                }
            }
        }
        return text;
    }

    @Override
    public long round(int scale) {
        Harness.Rng random = new Harness.Rng(12);
        long checksum = 0;
        for (int i = Harness.scaled(BLOCKS, scale); i > 0; i--) {
            byte[] text = prose(random);
            ByteBuffer packed = compress(text);
            checksum = Harness.mix(checksum, packed.remaining());
            checksum = Harness.mix(checksum, Arrays.equals(text, expand(packed)) ? Arrays.hashCode(text) : -1);
        }
        return checksum;
    }

    public static void main(String[] args) {
        Harness.run(args, new SlidingWindow());
    }
}
