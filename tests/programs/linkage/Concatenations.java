// String concatenation with every kind of operand, in both of a string's encodings.
public class Concatenations {
    static byte b = Byte.MIN_VALUE;
    static short s = Short.MIN_VALUE;
    static char narrow = '\u00e9', wide = '\u20ac', surrogate = '\ud800';
    static int i = Integer.MIN_VALUE;
    static long l = Long.MIN_VALUE;
    static float f = 0.1f;
    static double d = -0.0;
    static boolean z = true;
    static String text = "text", empty = "", none;
    static Object nothing;
    static Object nameless = new Object() { @Override public String toString() { return null; } };

    static Object loud(String name) {
        return new Object() {
            @Override public String toString() { System.out.println("asked " + name); return name; }
        };
    }

    static void show(String result) {
        StringBuilder escaped = new StringBuilder();
        for (char c : result.toCharArray()) {
            escaped.append(c >= ' ' && c < 127 ? String.valueOf(c) : "\\u".concat(Integer.toHexString(c)));
        }
        // Strings that differ only in their encoding are not equal.
        System.out.println(escaped.append(' ').append(result.equals(new String(result.toCharArray()))));
    }

    public static void main(String[] args) {
        for (String alone : new String[] {"" + b, "" + s, "" + wide, "" + i, "" + l, "" + f, "" + d, "" + z}) {
            show(alone);
        }
        show("" + none);
        show("" + nameless);
        show(none + nothing);
        show(empty + empty);
        show(b + "," + s + "," + narrow + i + "; " + l + f + d + z + !z + nothing + nameless + none + text);
        show(text + wide + narrow + surrogate);
        show("\u00ff" + i + "\u00e9\u00e9");
        show("\u0100" + l + text + '.');
        show("\ud83d\ude00" + z + "\0" + i + "\udc00");
        show("tag \1" + i + "tags \2\1" + text + "\2\u20ac");
        show(loud("first") + "" + f + loud("second") + d + loud("third"));
        show(Integer.valueOf(1) + text + Character.valueOf(wide) + new StringBuilder("built") + Thread.State.NEW);
        show("new " + (text + empty != text) + " " + ("" + text != text));
        String grown = null;
        for (int round = 0; round < 20_000; round++) {
            grown = (round % 100 == 0 ? "" : grown) + round + (char) (round / 64);
        }
        show("hash " + grown.hashCode());
        show("" + d + d + d + d + d + d + d + d + d + d + d + d + d + d + d + d + d + d + d + d + d + d + d + d + d
                + d + d + d + d + d + d + d + d + d + d + d + d + d + d + d + d + d + d + d + d + d + d + d + d + d
                + d + d + d + d + d + d + d + d + d + d + d + d + d + d + d + d + d + d + d + d + d + d + d + d + d
                + l + l + l + l + l + l + l + l + l + l + l + l + l + l + l + l + l + l + l + l + l + l + l + l + l
                + i);
    }
}
