// A copy of a few elements needs no call. One of any length does, unless its target is new.
public class ShortCopies {
    static void fires(byte[] from, byte[] to) { System.arraycopy(from, 1, to, 2, 11); }

    static void mustNot(byte[] from, byte[] to, int length) { System.arraycopy(from, 1, to, 0, length); }

    public static void main(String[] args) {
        byte[] bytes = new byte[16];
        for (int i = 0; i < 3000; i++) {
            fires(bytes, bytes);
            mustNot(bytes, bytes, i & 7);
        }
    }
}
