// A store into an object that has just been made marks no card.
public class BarrierElimination {
    Object next;

    static Object fires(Object x) { Object[] box = new Object[40]; box[0] = x; return box; }

    static void mustNot(BarrierElimination old, Object x) { old.next = x; }

    public static void main(String[] args) {
        BarrierElimination object = new BarrierElimination();
        for (int i = 0; i < 3000; i++) {
            fires(args);
            mustNot(object, args);
        }
    }
}
