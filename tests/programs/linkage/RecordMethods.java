import java.util.List;

// The equals, hashCode and toString that records get.
public class RecordMethods {
    record Empty() {}
    record All(boolean z, byte b, char c, short s, int i, long l, float f, double d, String text) {}
    record Pair<T>(T first, T second) {
        @Override public T first() { throw new AssertionError("the fields are read, not the accessors"); }
    }
    record Letters(char[] \u00e9t\u00e9) {}

    static final class Loud {
        final String name;
        Loud(String name) { this.name = name; }
        @Override public boolean equals(Object other) { System.out.println("equals " + name); return true; }
        @Override public int hashCode() { System.out.println("hashCode " + name); return name.length(); }
        @Override public String toString() { System.out.println("toString " + name); return null; }
    }

    static All all(int changed) {
        return new All(changed != 0, (byte) (changed == 1 ? 1 : -1), changed == 2 ? 'x' : 'y',
                (short) (changed == 3 ? 1 : -2), changed == 4 ? 1 : -3, changed == 5 ? 1L << 40 : 1L << 41,
                changed == 6 ? 0f : Float.NaN, changed == 7 ? 0.0 : -0.0, changed == 8 ? null : new String("text"));
    }

    public static void main(String[] args) {
        for (int changed = 0; changed <= 9; changed++) {
            All one = all(changed);
            System.out.println(one + " " + one.hashCode() + " " + one.equals(all(9)) + " " + all(9).equals(one)
                    + " " + one.equals(all(changed)));
        }
        record Local(Empty inner, List<Integer> list) {}
        Local local = new Local(new Empty(), List.of(1));
        System.out.println(local + " " + local.hashCode() + " " + local.equals(null) + " " + local.equals(new Empty()));
        System.out.println(new Empty().equals(new Empty()));

        Pair<Loud> pair = new Pair<>(new Loud("one"), new Loud("three"));
        System.out.println(pair + " " + pair.hashCode() + " " + pair.equals(pair));
        System.out.println(pair.equals(new Pair<>(null, new Loud("other"))));
        System.out.println(pair.equals(new Pair<>(null, pair.second())));

        Letters letters = new Letters(new char[] {'a'});
        System.out.println(letters.toString().startsWith("Letters[\u00e9t\u00e9=[C@"));
        System.out.println(letters.equals(new Letters(new char[] {'a'})));
    }
}
