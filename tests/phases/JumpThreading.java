// A new object that is merged with null, and then told apart from it, is never allocated.
public class JumpThreading {
    record Half(int value) {}

    static int sink;

    static Half half(int x) {
        return x % 2 == 0 ? new Half(x >> 1) : null;
    }

    static int fires(int x) {
        Half half = half(x);
        if (half != null) sink += half.value;
        return half == null ? x : -x;
    }

    static int mustNot(int x, int y) {
        int chosen = x;
        if (x % 2 == 0) { sink += 1; chosen = y; }
        if (chosen > 100) sink += chosen;
        return chosen;
    }

    public static void main(String[] args) {
        for (int i = 0; i < 3000; i++) {
            fires(i);
            mustNot(i, i % 200);
        }
    }
}
