// Paths that merge only to be told apart again go straight on, which undoes an inlined boolean.
public class PathDuplication {
    static int sink;

    static void fires(int x) {
        int kind;
        if (x % 3 == 0) { sink += 1; kind = 0; } else { sink *= 3; kind = 1; }
        if (kind == 0) sink ^= 5; else sink -= 7;
    }

    static void mustNot(int x, int y) {
        int kind;
        if (x % 3 == 0) { sink += 1; kind = x; } else { sink *= 3; kind = y; }
        if (kind == 0) sink ^= 5; else sink -= 7;
    }

    public static void main(String[] args) {
        for (int i = 0; i < 3000; i++) {
            fires(i);
            mustNot(i, i & 1);
        }
    }
}
