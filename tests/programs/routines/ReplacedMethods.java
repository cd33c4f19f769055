// The methods for which the VM has routines of its own, at the lengths and offsets where a vector or a limb ends.
import java.math.BigDecimal;
import java.math.BigInteger;
import java.nio.ByteBuffer;
import java.nio.CharBuffer;
import java.nio.charset.StandardCharsets;
import java.security.MessageDigest;
import java.util.Arrays;
import java.util.Base64;
import java.util.Map;
import java.util.Random;
import java.util.concurrent.Callable;
import java.util.function.IntUnaryOperator;
import java.util.zip.Adler32;
import java.util.zip.CRC32;
import java.util.zip.CRC32C;
import java.util.zip.Checksum;
import javax.crypto.Cipher;
import javax.crypto.spec.ChaCha20ParameterSpec;
import javax.crypto.spec.GCMParameterSpec;
import javax.crypto.spec.IvParameterSpec;
import javax.crypto.spec.SecretKeySpec;

public class ReplacedMethods {
    static final int[] LENGTHS = {0, 1, 2, 3, 4, 5, 7, 8, 9, 15, 16, 17, 21, 24, 31, 32, 33, 47, 48, 63, 64, 65, 127, 128, 129, 300, 1100};
    static final Random RANDOM = new Random(7);
    static long sum;

    // The sum does not use the hashes that are under test.
    static void add(long value) { sum = (Long.rotateLeft(sum, 23) + value + 1) * 0x9E3779B97F4A7C15L; }
    static void add(boolean value) { add(value ? 1 : 0); }
    static void add(byte[] bytes) { for (byte value : bytes) add(value); }
    static void add(String text) { for (int i = 0; i < text.length(); i++) add(text.charAt(i)); }
    static void add(BigInteger number) { add(number.toByteArray()); }

    static void addFailure(Callable<?> action) {
        try {
            action.call();
            add(0);
        } catch (Exception failure) {
            add(failure.getClass().getName());
        }
    }

    static void report(String area) {
        System.out.println(area + " " + sum);
        sum = 0;
    }

    static byte[] bytes(int length) {
        byte[] bytes = new byte[length];
        RANDOM.nextBytes(bytes);
        return bytes;
    }

    static void strings(int length, String alphabet, char rare) {
        char[] chars = new char[length];
        for (int i = 0; i < length; i++) chars[i] = alphabet.charAt(RANDOM.nextInt(alphabet.length()));
        String plain = new String(chars);
        for (int place : new int[] {0, length / 2, length - 1}) {
            char[] changed = chars.clone();
            if (length > 0) changed[place] = rare;
            String text = new String(changed), prefix = text.substring(0, length / 2);
            add(text);
            add(text.hashCode());
            add(text.equals(plain));
            add(text.equals(new String(changed)));
            add(text.compareTo(plain));
            add(plain.compareTo(text));
            add(prefix.compareTo(text));
            for (int from : new int[] {-1, 1, place, length, length + 1}) {
                add(text.indexOf(rare, from));
                add(text.indexOf(rare + 0x100, from));
                add(text.indexOf("abba", from));
                add(text.indexOf("b" + rare, from));
                add(text.indexOf(text.substring(length * 2 / 3), from));
                add(prefix.indexOf(text, from));
            }
            add(new StringBuilder(length + 40).append(text).indexOf("\0"));
            add(new StringBuilder(length + 40).append(text).indexOf("a\0"));
            add(new String(text.toCharArray(), length / 3, length / 2));
            add(plain + text + '\u20ac');
            add(new String(text.getBytes(StandardCharsets.UTF_8), StandardCharsets.UTF_8));
            add(text.getBytes(StandardCharsets.ISO_8859_1));
            add(StandardCharsets.UTF_8.encode(CharBuffer.wrap(changed)).hashCode());
            add(StandardCharsets.ISO_8859_1.encode(CharBuffer.wrap(changed)).hashCode());
            addFailure(() -> {
                text.getChars(0, length, new char[length], 1);
                return null;
            });
        }
    }

    /** The bytes around each string differ, so a comparison or a copy that goes too far shows. */
    static void words(String letters, int length) {
        String word = letters.substring(3, 3 + length);
        for (int place = 0; place <= length; place++) {
            String other = word.substring(0, place) + "\u00e9" + word.substring(Math.min(place + 1, length));
            for (String text : new String[] {other, word.substring(0, place), word + "\0"}) {
                add(word.equals(text));
                add(text.equals("defghijk"));
                add("defghijklm".equals(text));
                add(word.compareTo(text));
                add(text.compareTo(word));
                add(text.compareTo("defghijklm"));
                add(letters.substring(0, 24).indexOf(text));
                add(text.indexOf('\u00e9'));
                add(text.indexOf((char) ('d' + place), place / 2));
                add(text.indexOf(0));
                add(text.indexOf("\u00e9"));
                add(text.indexOf("rstu"));
                add(text.indexOf("h\u00e9j", place - 2));
                add(new StringBuilder(word).delete(place, length).indexOf("ij"));
                add(new StringBuilder().append("one ").append(text).append(" and another").insert(place, word).toString());
            }
            add(Arrays.copyOfRange(word.getBytes(StandardCharsets.ISO_8859_1), place, 20));
        }
    }

    static void digits(long value) {
        add(Long.toString(value));
        add(Integer.toString((int) value));
        add("<" + value + ">" + (int) value);
        add(new StringBuilder("x").append(value).append((int) value).append('\u20ac').append(value).toString());
    }

    static void arrays(int length) {
        byte[] bytes = bytes(length);
        int[] ints = RANDOM.ints(length).toArray();
        long[] longs = RANDOM.longs(length).toArray();
        add(Arrays.hashCode(bytes));
        add(Arrays.hashCode(ints));
        add(Arrays.hashCode(new String(bytes, StandardCharsets.UTF_16LE).toCharArray()));
        short[] shorts = new short[length / 2];
        ByteBuffer.wrap(bytes).asShortBuffer().get(shorts);
        add(Arrays.hashCode(shorts));
        add(ByteBuffer.wrap(bytes, length / 3, length / 2).hashCode());
        add(new BigInteger(1, bytes).hashCode());
        add(Arrays.equals(bytes, null));
        add(Arrays.equals(bytes, Arrays.copyOf(bytes, length + 1)));
        ByteBuffer direct = ByteBuffer.allocateDirect(length).put(bytes).flip();
        for (int place = 0; place <= length; place += 1 + length / 20) {
            byte[] otherBytes = bytes.clone();
            long[] otherLongs = longs.clone();
            if (place < length) {
                otherBytes[place] ^= (byte) 0x80;
                otherLongs[place] ^= 1L << place;
            }
            add(Arrays.equals(bytes, otherBytes));
            add(Arrays.equals(longs, otherLongs));
            add(Arrays.mismatch(longs, otherLongs));
            add(Arrays.compare(bytes, length / 3, length, otherBytes, length / 3, length));
            add(direct.mismatch(ByteBuffer.wrap(otherBytes)));
        }
        double[] specials = {Double.NaN, 0.0, -0.0, Double.NEGATIVE_INFINITY, Double.MIN_VALUE, -1.5, 2.5};
        double[] doubles = new double[length];
        float[] floats = new float[length];
        for (int i = 0; i < length; i++) {
            doubles[i] = i % 3 == 0 ? specials[RANDOM.nextInt(specials.length)] : ints[i];
            floats[i] = (float) doubles[i];
        }
        Arrays.sort(ints, length / 4, length);
        Arrays.sort(longs);
        Arrays.sort(doubles);
        Arrays.sort(floats, 0, length / 2);
        for (int i = 0; i < length; i++) {
            add(ints[i] + longs[i] + Double.doubleToLongBits(doubles[i]) + Float.floatToIntBits(floats[i]));
        }
    }

    /** Each shape takes another way through the sort: runs up, runs down, few values, and keys that share bytes. */
    static void sorts(int length) {
        IntUnaryOperator[] shapes = {i -> i % 97, i -> -(i % 97), i -> RANDOM.nextInt(3) - 1, i -> RANDOM.nextInt() << 24};
        for (IntUnaryOperator shape : shapes) {
            int[] ints = new int[length];
            Arrays.setAll(ints, shape);
            float[] floats = new float[length];
            for (int i = 0; i < length; i++) floats[i] = ints[i] * -0.5f;
            Arrays.sort(ints);
            Arrays.sort(floats);
            for (int i = 0; i < length; i++) add(ints[i] * 31L + Float.floatToIntBits(floats[i]));
        }
    }

    /** All ones make the longest carries. */
    static BigInteger number(int bits, boolean isAllOnes) {
        return isAllOnes ? BigInteger.ONE.shiftLeft(bits).subtract(BigInteger.ONE) : new BigInteger(bits, RANDOM).setBit(bits - 1);
    }

    static void numbers(int bits, int otherBits, boolean isAllOnes) {
        BigInteger x = number(bits, isAllOnes), y = number(otherBits, isAllOnes), product = x.multiply(y);
        add(product);
        add(x.pow(2));
        add(x.add(y).subtract(y.shiftLeft(1)));
        add(product.add(x).divide(y));
        add(x.negate().remainder(y));
        add(x.shiftLeft(otherBits));
        add(x.negate().shiftRight(otherBits % 67));
        add(x.modPow(BigInteger.valueOf(0x1234567), y.setBit(0)));
    }

    static void checksums(byte[] data) throws Exception {
        int cut = data.length / 3, rest = data.length - cut;
        for (Checksum checksum : new Checksum[] {new CRC32(), new CRC32C(), new Adler32()}) {
            checksum.update(data, cut, rest);
            checksum.update(data.length - 200);
            checksum.update(ByteBuffer.allocateDirect(data.length).put(data).position(cut));
            add(checksum.getValue());
        }
        for (String name : new String[] {"MD5", "SHA-1", "SHA-224", "SHA-256", "SHA-384", "SHA-512/256", "SHA3-256"}) {
            MessageDigest digest = MessageDigest.getInstance(name);
            digest.update(data, 0, cut);
            digest.update(data, cut, rest);
            add(digest.digest());
        }
    }

    static void base64(byte[] data) {
        Base64.Encoder[] encoders = {Base64.getEncoder(), Base64.getUrlEncoder().withoutPadding(), Base64.getMimeEncoder()};
        Base64.Decoder[] decoders = {Base64.getDecoder(), Base64.getUrlDecoder(), Base64.getMimeDecoder()};
        for (int i = 0; i < encoders.length; i++) {
            Base64.Decoder decoder = decoders[i];
            byte[] text = encoders[i].encode(data);
            add(text);
            add(decoder.decode(text));
            for (byte wrong : new byte[] {'=', '*', -1}) {
                byte[] spoiled = text.clone();
                if (text.length > 0) spoiled[RANDOM.nextInt(text.length)] = wrong;
                addFailure(() -> decoder.decode(spoiled));
            }
        }
    }

    static void ciphers(byte[] data) throws Exception {
        SecretKeySpec key = new SecretKeySpec(bytes(16 + 8 * RANDOM.nextInt(3)), "AES");
        // The counter carries into its upper half.
        byte[] start = bytes(16);
        Arrays.fill(start, 7, 15, (byte) -1);
        start[15] = -3;
        for (String mode : new String[] {"ECB/PKCS5Padding", "CBC/PKCS5Padding", "CTR/NoPadding", "CFB/NoPadding", "GCM/NoPadding"}) {
            Cipher cipher = Cipher.getInstance("AES/" + mode);
            byte[] buffer = Arrays.copyOf(data, data.length + 32);
            int length = data.length;
            for (int direction : new int[] {Cipher.ENCRYPT_MODE, Cipher.DECRYPT_MODE}) {
                cipher.init(direction, key, mode.startsWith("ECB") ? null
                    : mode.startsWith("GCM") ? new GCMParameterSpec(128, start, 0, 12) : new IvParameterSpec(start));
                byte[] input = buffer.clone();
                int cut = length / 3, done = cipher.update(buffer, 0, cut, buffer, 0);
                length = done + cipher.doFinal(input, cut, length - cut, buffer, done);
                add(Arrays.copyOf(buffer, length));
            }
        }
        // The counter wraps around.
        Cipher stream = Cipher.getInstance("ChaCha20");
        stream.init(Cipher.ENCRYPT_MODE, new SecretKeySpec(bytes(32), "ChaCha20"), new ChaCha20ParameterSpec(bytes(12), -3));
        add(stream.doFinal(data));
    }

    public static void main(String[] args) throws Exception {
        for (int length : LENGTHS) {
            strings(length, "ab", 'c');
            strings(length, "ab", '\u00e9');
            strings(length, "ab\u00ff", '\u0161');
            strings(length, "ab\u6162", '\uff61');
        }
        report("strings");
        for (int round = 0; round < 10; round++) {
            for (int length = 0; length <= 20; length++) words("abcdefghijklmnopqrstuvwxyz", length);
        }
        report("words");
        for (long power = 1, exponent = 0; exponent <= 18; power *= 10, exponent++) {
            for (long value : new long[] {power, power - 1, -power, 1 - power}) digits(value);
        }
        for (long value : new long[] {Long.MIN_VALUE, Long.MAX_VALUE, Integer.MIN_VALUE, Integer.MAX_VALUE}) digits(value);
        for (int i = 0; i < 1000; i++) digits(RANDOM.nextLong() >> i);
        report("digits");
        for (int length : LENGTHS) arrays(length);
        add(Arrays.hashCode((int[]) null));
        add(Arrays.equals((char[]) null, null));
        report("arrays");
        for (int length : LENGTHS) sorts(length);
        report("sorts");
        Class<?>[] classes = {int.class, void.class, long[][].class, Map.Entry.class, Map.Entry[].class, Thread.State.class, String.class};
        for (int i = 0; i < 1000; i++) add(classes[i % classes.length].getModifiers());
        report("modifiers");
        int[] sizes = {1, 31, 32, 33, 64, 65, 96, 256, 288, 672, 1024, 1025, 2112};
        for (int bits : sizes) {
            for (int otherBits : sizes) {
                numbers(bits, otherBits, false);
                numbers(bits, otherBits, true);
            }
        }
        report("numbers");
        double logarithm = Math.log10(1.7618060899446868);
        BigDecimal error = new BigDecimal(logarithm).subtract(new BigDecimal("0.2459581068562369109077000"));
        System.out.println("log10 is within an ulp: " + (error.abs().doubleValue() < Math.ulp(logarithm)));
        for (int length : LENGTHS) checksums(bytes(length));
        report("checksums");
        for (int length : LENGTHS) base64(bytes(length));
        report("Base64");
        for (int length : LENGTHS) ciphers(bytes(length));
        report("ciphers");
    }
}
