// A store that is overwritten goes, unless a load may see it.
public class DeadStores {
    int a;

    static void fires(DeadStores x) { x.a = 1; x.a = 2; }

    int mustNot(DeadStores other) { int unused = other.a; a = 1; int seen = other.a; a = 2; return seen + unused; }

    public static void main(String[] args) {
        DeadStores object = new DeadStores();
        for (int i = 0; i < 3000; i++) {
            fires(object);
            object.mustNot(object);
        }
    }
}
