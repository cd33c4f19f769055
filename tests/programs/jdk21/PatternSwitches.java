// Switches on each kind of pattern, often enough for them to be compiled.
import java.io.Serializable;
import java.util.Arrays;
import java.util.List;
import java.util.function.Function;

public class PatternSwitches {
    sealed interface Expression {}

    record Literal(int value) implements Expression {}

    record Sum(Expression left, Expression right) implements Expression {}

    private record Negation(Expression operand) implements Expression {}

    enum Level {
        LOW,
        MIDDLE {},
        HIGH;

        // This switches on a constant of a class that is still being initialized.
        static final String FIRST = level(LOW);
    }

    static int evaluate(Expression expression) {
        return switch (expression) {
            case Literal(int value) when value < 0 -> 0;
            case Literal literal -> literal.value();
            case Sum(Literal(int left), Literal(int right)) -> 100 + left + right;
            case Sum(Expression left, Expression right) -> evaluate(left) + evaluate(right);
            case Negation(Negation(Expression inner)) -> evaluate(inner);
            case Negation negation -> -evaluate(negation.operand());
        };
    }

    static String type(Object value) {
        return switch (value) {
            case null -> "null";
            case String text when text.isEmpty() -> "empty";
            case String text when text.length() > 3 -> "long";
            case CharSequence text -> "text " + text;
            case int[] numbers -> "ints " + numbers.length;
            case Object[][] rows -> "rows " + rows.length;
            case Number number when number.intValue() > 1 -> "many";
            case Serializable other -> "serializable";
            default -> "other";
        };
    }

    static String text(String value) {
        return switch (value) {
            case "a", "é€" -> "listed";
            case String other when other.startsWith("a") -> "prefixed";
            case "ab", "b" -> "later";
            case String other -> "rest";
        };
    }

    static String number(Integer value) {
        return switch (value) {
            case -1, 100_000 -> "listed";
            case Integer other when other > 5 -> "large";
            case Integer other -> "rest";
        };
    }

    static String letter(Character value) {
        return switch (value) {
            case 'a', '\uffff' -> "listed";
            case Character other when other > 'x' -> "late";
            case null, default -> "rest";
        };
    }

    static String level(Level value) {
        return switch (value) {
            case Level any when any.ordinal() == 2 -> "top";
            case MIDDLE -> "middle";
            case HIGH -> "unreachable";
            case Level any -> "rest";
        };
    }

    static <T> void show(Function<T, Object> choice, List<T> values) {
        for (T value : values) {
            Object result = null;
            for (int round = 0; round < 3000; round++) {
                try {
                    result = choice.apply(value);
                } catch (NullPointerException e) {
                    result = "refused";
                    break;
                }
            }
            System.out.print(result + "; ");
        }
        System.out.println();
    }

    public static void main(String[] args) {
        Expression one = new Literal(1);
        Expression two = new Sum(one, one);
        show(PatternSwitches::evaluate, Arrays.asList(one, new Literal(-4), two, new Sum(two, one), new Negation(two),
                new Negation(new Negation(two)), null));
        show(PatternSwitches::type, Arrays.asList(null, "", "abcd", "ab", new StringBuilder("c"), new int[2],
                new String[3][], 2L, 1, new Object()));
        show(PatternSwitches::text, Arrays.asList("a", new String("é€"), "ab", "b", "c", null));
        show(PatternSwitches::number, Arrays.asList(-1, 100_000, 6, 5, null));
        show(PatternSwitches::letter, Arrays.asList('a', '\uffff', 'z', 'b', null));
        show(PatternSwitches::level, Arrays.asList(Level.LOW, Level.MIDDLE, Level.HIGH, null));
        System.out.println(Level.FIRST);
    }
}
