// Stresses character-at-a-time string work, instanceof chains and small maps: printing and parsing JSON documents.
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;

public final class JsonRoundTrip implements Harness.Benchmark {
    private static final int DOCUMENTS = 12_000;
    private static final String[] KEYS = {"id", "name", "tags", "children", "weight", "note", "owner", "ok"};

    private static Object generate(Harness.Rng random, int depth) {
        switch (random.nextInt(depth == 0 ? 3 : 6)) {
            case 0:
                return (long) random.nextInt(2_000_000) - 1_000_000;
            case 1:
                return "item \"" + random.nextInt(1000) + "\" of " + KEYS[random.nextInt(KEYS.length)];
            case 2:
                return random.nextInt(2) == 0;
            case 3:
                List<Object> list = new ArrayList<>();
                for (int i = random.nextInt(8); i > 0; i--) {
                    list.add(generate(random, depth - 1));
                }
                return list;
            default:
                Map<String, Object> map = new LinkedHashMap<>();
                for (int i = 2 + random.nextInt(7); i > 0; i--) {
                    map.put(KEYS[random.nextInt(KEYS.length)], generate(random, depth - 1));
                }
                return map;
        }
    }

    private static void print(Object value, StringBuilder out) {
        if (value instanceof String) {
            out.append('"').append(((String) value).replace("\"", "\\\"")).append('"');
        } else if (value instanceof List) {
            out.append('[');
            for (Object element : (List<?>) value) {
                print(element, out);
                out.append(',');
            }
            out.append(']');
        } else if (value instanceof Map) {
            out.append('{');
            for (Map.Entry<?, ?> entry : ((Map<?, ?>) value).entrySet()) {
                print(entry.getKey(), out);
                print(entry.getValue(), out.append(':'));
                out.append(',');
            }
            out.append('}');
        } else {
            out.append(value);
        }
    }

    private static final class Parser {
        private final String text;
        private int position;

        Parser(String text) {
            this.text = text;
        }

        private boolean skip(String token) {
            boolean found = text.startsWith(token, position);
            position += found ? token.length() : 0;
            return found;
        }

        Object value() {
            if (skip("[")) {
                List<Object> list = new ArrayList<>();
                for (; !skip("]"); skip(",")) {
                    list.add(value());
                }
                return list;
            }
            if (skip("{")) {
                Map<Object, Object> map = new LinkedHashMap<>();
                for (; !skip("}"); skip(",")) {
                    Object key = value();
                    skip(":");
                    map.put(key, value());
                }
                return map;
            }
            if (skip("\"")) {
                StringBuilder content = new StringBuilder();
                for (char c; (c = text.charAt(position++)) != '"'; ) {
                    content.append(c == '\\' ? text.charAt(position++) : c);
                }
                return content.toString();
            }
            if (skip("true")) {
                return true;
            }
            if (skip("false")) {
                return false;
            }
            int start = position++;
            while (position < text.length() && Character.isDigit(text.charAt(position))) {
                position++;
            }
            return Long.parseLong(text.substring(start, position));
        }
    }

    @Override
    public long round(int scale) {
        Harness.Rng random = new Harness.Rng(11);
        long checksum = 0;
        for (int i = Harness.scaled(DOCUMENTS, scale); i > 0; i--) {
            Object document = generate(random, 4);
            StringBuilder text = new StringBuilder();
            print(document, text);
            Object parsed = new Parser(text.toString()).value();
            checksum = Harness.mix(checksum, parsed.equals(document) ? parsed.hashCode() : -1);
        }
        return checksum;
    }

    public static void main(String[] args) {
        Harness.run(args, new JsonRoundTrip());
    }
}
