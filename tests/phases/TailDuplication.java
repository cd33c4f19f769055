import java.util.Optional;

// A new object that is merged with an old one, and then only read, is never allocated.
public class TailDuplication {
    record Half(int value) {}

    static Object kept;

    static Optional<Half> half(int x) {
        return x % 2 == 0 ? Optional.of(new Half(x >> 1)) : Optional.empty();
    }

    static int fires(int x) {
        Optional<Half> half = half(x);
        return half.isPresent() ? half.get().value : -x;
    }

    static void mustNot(int x, Half other) {
        kept = x % 2 == 0 ? new Half(x) : other;
    }

    public static void main(String[] args) {
        for (int i = 0; i < 3000; i++) {
            fires(i);
            mustNot(i, new Half(i));
        }
    }
}
