import java.util.ArrayList;
import java.util.List;
import java.util.stream.Stream;

// A stream that is set up and run in one method leaves only its loop.
public class Streams {
    static int fires(List<String> words, int least) {
        return words.stream().filter(word -> word.length() > least).mapToInt(String::length).sum();
    }

    static long mustNot(Stream<String> words) {
        return words.filter(String::isEmpty).count();
    }

    public static void main(String[] args) {
        List<String> words = new ArrayList<>(List.of("", "a", "bc", "def"));
        for (int i = 0; i < 3000; i++) {
            mustNot(i % 2 == 0 ? words.stream().map(String::trim).skip(1) : words.stream().sorted().peek(word -> {}));
            fires(words, i % 3);
        }
    }
}
