// Stresses type tests, string switches, chained environments and boxed numbers: a Lisp that maps and folds lists.
import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.Deque;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.function.Function;

public final class TinyLisp {
    private static final int RUNS = 300;
    private static final String PROGRAM = "(begin"
            + " (define range (lambda (a b) (if (< a b) (cons a (range (+ a 1) b)) nil)))"
            + " (define map (lambda (f l) (if (empty l) nil (cons (f (car l)) (map f (cdr l))))))"
            + " (define keep (lambda (p l) (if (empty l) nil"
            + "   (if (p (car l)) (cons (car l) (keep p (cdr l))) (keep p (cdr l))))))"
            + " (define fold (lambda (f z l) (if (empty l) z (fold f (f z (car l)) (cdr l)))))"
            + " (fold + 0 (keep (lambda (n) (< (mod n 7) 3)) (map (lambda (n) (* n n)) (range seed (+ seed 100))))))";
    private static final Object NIL = new Object();

    private interface Procedure extends Function<List<Object>, Object> {}

    private static final class Scope {
        final Map<String, Object> names = new HashMap<>();
        final Scope outer;

        Scope(Scope outer) { this.outer = outer; }

        Object find(String name) {
            Object value = names.get(name);
            return value != null ? value : outer.find(name);
        }

        void define(String name, Procedure procedure) { names.put(name, procedure); }
    }

    private TinyLisp() {}

    public static void main(String[] args) {
        Harness.run(args, scale -> {
            String[] tokens = PROGRAM.replace("(", " ( ").replace(")", " ) ").trim().split(" +");
            Object program = read(new ArrayDeque<>(Arrays.asList(tokens)));
            long checksum = 0;
            for (long seed = Harness.scaled(RUNS, scale); seed > 0; seed--) {
                Scope globals = globals();
                globals.names.put("seed", seed);
                checksum = Harness.mix(checksum, (Long) evaluate(program, globals));
            }
            return checksum;
        });
    }

    private static Scope globals() {
        Scope scope = new Scope(null);
        scope.names.put("nil", NIL);
        scope.define("+", values -> (Long) values.get(0) + (Long) values.get(1));
        scope.define("*", values -> (Long) values.get(0) * (Long) values.get(1));
        scope.define("mod", values -> (Long) values.get(0) % (Long) values.get(1));
        scope.define("<", values -> (Long) values.get(0) < (Long) values.get(1));
        scope.define("cons", values -> Map.entry(values.get(0), values.get(1)));
        scope.define("car", values -> ((Map.Entry<?, ?>) values.get(0)).getKey());
        scope.define("cdr", values -> ((Map.Entry<?, ?>) values.get(0)).getValue());
        scope.define("empty", values -> values.get(0) == NIL);
        return scope;
    }

    private static Object read(Deque<String> tokens) {
        String token = tokens.pop();
        if (!token.equals("(")) {
            return Character.isDigit(token.charAt(0)) ? Long.valueOf(token) : token;
        }
        List<Object> items = new ArrayList<>();
        while (!tokens.peek().equals(")")) {
            items.add(read(tokens));
        }
        tokens.pop();
        return items;
    }

    private static Object evaluate(Object expression, Scope scope) {
        if (expression instanceof String) {
            return scope.find((String) expression);
        }
        if (!(expression instanceof List)) {
            return expression;
        }
        List<?> form = (List<?>) expression;
        switch (form.get(0) instanceof String ? (String) form.get(0) : "") {
            case "if":
                return evaluate(form.get((Boolean) evaluate(form.get(1), scope) ? 2 : 3), scope);
            case "define":
                scope.names.put((String) form.get(1), evaluate(form.get(2), scope));
                return NIL;
            case "lambda":
                return (Procedure) values -> {
                    Scope inner = new Scope(scope);
                    List<?> parameters = (List<?>) form.get(1);
                    for (int i = 0; i < parameters.size(); i++) {
                        inner.names.put((String) parameters.get(i), values.get(i));
                    }
                    return evaluate(form.get(2), inner);
                };
            case "begin":
                return operands(form, scope).get(form.size() - 2);
            default:
                return ((Procedure) evaluate(form.get(0), scope)).apply(operands(form, scope));
        }
    }

    private static List<Object> operands(List<?> form, Scope scope) {
        List<Object> values = new ArrayList<>();
        for (Object operand : form.subList(1, form.size())) {
            values.add(evaluate(operand, scope));
        }
        return values;
    }
}
