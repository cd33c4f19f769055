import java.util.List;
import java.util.function.ToIntFunction;

// How the message of a NullPointerException spells out the expression that was null.
public class NullMessages {
    NullMessages next, none;
    int value;
    static NullMessages ring = new NullMessages();
    static Object[][][][][][][] deep = new Object[1][1][1][1][1][1][];
    static int[][] rows = new int[300][];
    static int[] indices = {0};
    static byte[] small = {0};
    static boolean[] flags;
    static boolean yes = true;

    static NullMessages make(Object o, String[] s, StringBuilder b, List<?> l, long[][] x) { return null; }
    static NullMessages[] several() { return new NullMessages[1]; }
    static int zero() { return 0; }
    static int parameter(long skipped, String text) { return text.length(); }
    int overwritten(String text) { text = yes ? null : text; return text.length(); }
    int own() { return none.value; }
    int local() { int index = 0; int[][] table = rows; return table[index][0]; }

    static void show(Runnable work) {
        try {
            work.run();
            System.out.println("no exception");
        } catch (NullPointerException e) {
            System.out.println(e.getMessage());
        }
    }

    public static void main(String[] args) {
        ring.next = ring;
        show(() -> parameter(0, null));
        show(() -> ring.overwritten(""));
        show(() -> ring.own());
        show(() -> ring.local());
        show(() -> ring.next.next.next.none.value++);
        show(() -> ring.next.next.next.next.next.next.none.value = 1);
        show(() -> deep[0][0][0][0][0][0][0] = null);
        show(() -> rows[200][0] += 1);
        show(() -> rows[indices[indices[indices[indices[indices[indices[0]]]]]]][0]++);
        show(() -> rows[small[0]][0]++);
        show(() -> rows[zero()][0]++);
        show(() -> rows[zero() + 1][0]++);
        show(() -> rows[ring.value].clone());
        show(() -> several()[0].own());
        show(() -> make(null, null, null, null, null).own());
        show(() -> new NullMessages().none.own());
        show(() -> (yes ? ring.none : ring).own());
        show(() -> ring.none.overwritten(yes ? "a" : "b"));
        show(() -> (ring.none = null).own());
        show(() -> (ring.next.none = several()[0]).own());
        show(() -> ((String) null).length());
        show(() -> ((Object) null).toString());
        show(() -> flags[0] = true);
        show(() -> ((ToIntFunction<String>) String::length).applyAsInt(null));
        show(() -> System.arraycopy(null, 0, null, 0, 0));
        show(() -> { throw new NullPointerException(); });
    }
}
