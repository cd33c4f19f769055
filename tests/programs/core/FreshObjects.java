// Compiled code makes several objects at once and fills them in without card marks, whatever the collector does meanwhile.
public class FreshObjects {
    record Pair(Object first, Object second) {}

    static class Holder {
        final int[] values;
        Holder(int value) { values = new int[] {value}; }
    }

    /** The VM runs Java code to register it, during which it may become old. */
    static final class Mortal extends Holder {
        Mortal(int value) { super(value); }

        @Override
        @SuppressWarnings({"deprecation", "removal"})
        protected void finalize() { values[0] = -1; }
    }

    static Object last;

    static Pair group(int value) {
        Object[] empty = {};
        return new Pair(new Pair(new long[] {value, ~value}, empty), new Pair(new byte[3], new Holder(value)));
    }

    static int check(Pair pair, int value) {
        Pair left = (Pair) pair.first, right = (Pair) pair.second;
        long[] longs = (long[]) left.first;
        byte[] bytes = (byte[]) right.first;
        boolean isIntact = longs.length == 2 && longs[0] == value && longs[1] == ~value && ((Object[]) left.second).length == 0
            && bytes.length == 3 && (bytes[0] | bytes[1] | bytes[2]) == 0 && ((Holder) right.second).values[0] == value;
        return isIntact ? 0 : 1;
    }

    /** The cast fails between two allocations, and the first object's first field stays null. */
    static Pair aroundCast(Object text) {
        last = new Pair(null, text);
        int length = ((String) text).length();
        return new Pair(last, new int[] {length});
    }

    static Holder holder(int value) { return new Mortal(value); }

    public static void main(String[] args) {
        Pair[] groups = new Pair[500];
        Holder[] holders = new Holder[groups.length];
        int wrong = 0, failures = 0;
        for (int i = 0; i < 30_000; i++) {
            int slot = i % groups.length, earlier = i - groups.length;
            if (earlier >= 0) wrong += check(groups[slot], earlier) + (holders[slot].values[0] == earlier ? 0 : 1);
            groups[slot] = group(i);
            holders[slot] = holder(i);
            try {
                wrong += ((int[]) aroundCast(i % 9000 == 8999 ? groups : "four").second)[0] - 4;
            } catch (ClassCastException expected) {
                failures++;
            }
            if (((Pair) last).first != null) wrong++;
        }
        System.out.println(wrong + " wrong, " + failures + " failures");
    }
}
