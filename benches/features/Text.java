// Strings and arrays, short and long.
import java.nio.charset.StandardCharsets;
import java.util.Arrays;
import java.util.Base64;
import java.util.Random;

public final class Text {
    /** Two equal strings, so that no result is the same in each round of a loop. */
    private static String[] pair(String text) {
        return new String[] {new String(text.toCharArray()), new String(text.toCharArray())};
    }

    private Text() {}

    public static void main(String[] args) throws Throwable {
        for (int size : new int[] {12, 1000}) {
            String prose = "the quick brown fox ".repeat(50).substring(0, size - 3);
            String[] narrow = pair(prose + "end"), wide = pair(prose + "en\u0111");
            char[] chars = narrow[0].toCharArray();
            byte[][] bytes = {narrow[0].getBytes(), narrow[1].getBytes()};
            int[][] ints = {new Random(1).ints(size).toArray(), new Random(1).ints(size).toArray()};
            Feature.time("String.equals, " + size, count -> {
                long sum = 0;
                for (int i = 0; i < count; i++) {
                    sum += narrow[i & 1].equals(narrow[~i & 1]) ? 1 : 0;
                }
                return sum;
            });
            Feature.time("String.compareTo, " + size, count -> {
                long sum = 0;
                for (int i = 0; i < count; i++) {
                    sum += narrow[i & 1].compareTo(narrow[~i & 1]);
                }
                return sum;
            });
            Feature.time("String.compareTo, UTF-16, " + size, count -> {
                long sum = 0;
                for (int i = 0; i < count; i++) {
                    sum += wide[i & 1].compareTo(wide[~i & 1]);
                }
                return sum;
            });
            Feature.time("String.indexOf char, " + size, count -> {
                long sum = 0;
                for (int i = 0; i < count; i++) {
                    sum += narrow[i & 1].indexOf('d');
                }
                return sum;
            });
            Feature.time("String.indexOf char, UTF-16, " + size, count -> {
                long sum = 0;
                for (int i = 0; i < count; i++) {
                    sum += wide[i & 1].indexOf('\u0111');
                }
                return sum;
            });
            Feature.time("String.indexOf, " + size, count -> {
                long sum = 0;
                for (int i = 0; i < count; i++) {
                    sum += narrow[i & 1].indexOf("end");
                }
                return sum;
            });
            Feature.time("String.indexOf, UTF-16, " + size, count -> {
                long sum = 0;
                for (int i = 0; i < count; i++) {
                    sum += wide[i & 1].indexOf("en");
                }
                return sum;
            });
            Feature.time("String.hashCode, " + size, count -> {
                long sum = 0;
                for (int i = 0; i < count; i++) {
                    sum += new String(bytes[i & 1], StandardCharsets.ISO_8859_1).hashCode();
                }
                return sum;
            });
            Feature.time("String from chars, " + size, count -> {
                for (int i = 0; i < count; i++) {
                    Feature.sink = new String(chars);
                }
                return count;
            });
            Feature.time("String.toCharArray, " + size, count -> {
                for (int i = 0; i < count; i++) {
                    Feature.sink = narrow[i & 1].toCharArray();
                }
                return count;
            });
            Feature.time("String.toCharArray, UTF-16, " + size, count -> {
                for (int i = 0; i < count; i++) {
                    Feature.sink = wide[i & 1].toCharArray();
                }
                return count;
            });
            Feature.time("String concatenation, mixed, " + size, count -> {
                for (int i = 0; i < count; i++) {
                    Feature.sink = narrow[i & 1] + wide[i & 1];
                }
                return count;
            });
            Feature.time("UTF-8, encode, " + size, count -> {
                for (int i = 0; i < count; i++) {
                    Feature.sink = narrow[i & 1].getBytes(StandardCharsets.UTF_8);
                }
                return count;
            });
            Feature.time("UTF-8, decode, " + size, count -> {
                for (int i = 0; i < count; i++) {
                    Feature.sink = new String(bytes[i & 1], StandardCharsets.UTF_8);
                }
                return count;
            });
            Feature.time("UTF-8, encoder, " + size, count -> {
                long sum = 0;
                for (int i = 0; i < count; i++) {
                    sum += StandardCharsets.UTF_8.encode(narrow[i & 1]).limit();
                }
                return sum;
            });
            Feature.time("Base64, " + size, count -> {
                long sum = 0;
                for (int i = 0; i < count; i++) {
                    sum += Base64.getDecoder().decode(Base64.getEncoder().encode(bytes[i & 1])).length;
                }
                return sum;
            });
            Feature.time("Arrays.equals, " + size, count -> {
                long sum = 0;
                for (int i = 0; i < count; i++) {
                    sum += Arrays.equals(bytes[i & 1], bytes[~i & 1]) ? 1 : 0;
                }
                return sum;
            });
            Feature.time("Arrays.mismatch, " + size, count -> {
                long sum = 0;
                for (int i = 0; i < count; i++) {
                    sum += Arrays.mismatch(ints[i & 1], ints[~i & 1]);
                }
                return sum;
            });
            Feature.time("Arrays.hashCode, " + size, count -> {
                long sum = 0;
                for (int i = 0; i < count; i++) {
                    sum += Arrays.hashCode(ints[i & 1]);
                }
                return sum;
            });
            Feature.time("Arrays.sort, " + size, count -> {
                long sum = 0;
                for (int i = 0; i < count; i++) {
                    int[] copy = ints[i & 1].clone();
                    Arrays.sort(copy);
                    sum += copy[0];
                }
                return sum;
            });
            Feature.time("Arrays.fill, " + size, count -> {
                for (int i = 0; i < count; i++) {
                    Arrays.fill(bytes[i & 1], (byte) i);
                }
                return count;
            });
        }
        int[] manyInts = new Random(2).ints(200_000).toArray();
        Feature.time("Arrays.sort, 200000", count -> {
            long sum = 0;
            for (int i = 0; i < count; i++) {
                int[] copy = manyInts.clone();
                Arrays.sort(copy);
                sum += copy[0];
            }
            return sum;
        });
        Feature.time("StringBuilder", count -> {
            for (int i = 0; i < count; i++) {
                Feature.sink = new StringBuilder().append("item ").append(i).append(',').toString();
            }
            return count;
        });
        Feature.time("Long.toString", count -> {
            for (int i = 0; i < count; i++) {
                Feature.sink = Long.toString(i * 1_000_003L);
            }
            return count;
        });
        Feature.time("Double.toString", count -> {
            for (int i = 0; i < count; i++) {
                Feature.sink = Double.toString(i * 0.37);
            }
            return count;
        });
        Feature.time("String.format", count -> {
            for (int i = 0; i < count; i++) {
                Feature.sink = String.format("%d: %s", i, "item");
            }
            return count;
        });
    }
}
