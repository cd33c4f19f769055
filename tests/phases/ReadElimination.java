// A field is loaded once, unless a store to the same field of an object that may be the same comes between.
public class ReadElimination {
    int a;
    int b;

    static int fires(ReadElimination x, ReadElimination y) { int first = x.a; y.b = 1; return first + x.a; }

    static int mustNot(ReadElimination x, ReadElimination y) { int first = x.a; y.a = 1; return first + x.a; }

    public static void main(String[] args) {
        ReadElimination object = new ReadElimination();
        for (int i = 0; i < 3000; i++) {
            fires(object, object);
            mustNot(object, object);
        }
    }
}
