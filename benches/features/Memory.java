// Objects and arrays: type checks, copies, hashes, and a large live heap.
import java.lang.ref.WeakReference;
import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.RandomAccess;

public final class Memory {
    private static final class Point implements Cloneable {
        long x, y;

        Object copy() throws CloneNotSupportedException { return clone(); }
    }

    private Memory() {}

    public static void main(String[] args) throws Throwable {
        Object[] mixed = {"text", 1, 2.0, new ArrayList<>(), new ArrayDeque<>(), new int[0], 3L, new HashMap<>()};
        Feature.time("type check, class", count -> {
            long sum = 0;
            for (int i = 0; i < count; i++) {
                sum += mixed[i & 7] instanceof Number ? 1 : 0;
            }
            return sum;
        });
        Feature.time("type check, interface", count -> {
            long sum = 0;
            for (int i = 0; i < count; i++) {
                sum += mixed[i & 7] instanceof RandomAccess || mixed[i & 7] instanceof Comparable ? 1 : 0;
            }
            return sum;
        });
        Feature.time("type check, isInstance", count -> {
            long sum = 0;
            for (int i = 0; i < count; i++) {
                sum += mixed[i & 7].getClass().isInstance(mixed[i >> 3 & 7]) ? 1 : 0;
            }
            return sum;
        });
        Object[] comparables = new Comparable<?>[4];
        Feature.time("type check, array store", count -> {
            for (int i = 0; i < count; i++) {
                comparables[i & 3] = mixed[i & 1];
            }
            return count;
        });
        Feature.time("identity hash, first", count -> {
            long sum = 0;
            for (int i = 0; i < count; i++) {
                sum += new Object().hashCode() == 0 ? 0 : 1;
            }
            return sum;
        });
        Feature.time("identity hash, again", count -> {
            long sum = 0;
            for (int i = 0; i < count; i++) {
                sum += System.identityHashCode(mixed[i & 7]) == 0 ? 0 : 1;
            }
            return sum;
        });
        String[] names = new String[1024];
        Arrays.setAll(names, i -> "name" + i);
        Feature.time("intern", count -> {
            long sum = 0;
            for (int i = 0; i < count; i++) {
                sum += names[i & 1023].intern().length();
            }
            return sum;
        });
        Point point = new Point();
        Feature.time("clone, object", count -> {
            for (int i = 0; i < count; i++) {
                Feature.sink = point.copy();
            }
            return count;
        });
        for (int size : new int[] {8, 1000}) {
            int[] numbers = new int[size + 1];
            Object[] objects = Arrays.copyOf(names, size + 1, Object[].class);
            Feature.time("clone, ints, " + size, count -> {
                for (int i = 0; i < count; i++) {
                    Feature.sink = numbers.clone();
                }
                return count;
            });
            Feature.time("arraycopy, ints, " + size, count -> {
                for (int i = 0; i < count; i++) {
                    System.arraycopy(numbers, i & 1, numbers, ~i & 1, size);
                }
                return count;
            });
            Feature.time("arraycopy, objects, " + size, count -> {
                for (int i = 0; i < count; i++) {
                    System.arraycopy(names, 0, objects, i & 1, size);
                }
                return count;
            });
            Feature.time("arraycopy, checked, " + size, count -> {
                for (int i = 0; i < count; i++) {
                    System.arraycopy(objects, 0, names, 0, size);
                }
                return count;
            });
            Feature.time("copyOfRange, objects, " + size, count -> {
                for (int i = 0; i < count; i++) {
                    Feature.sink = Arrays.copyOfRange(objects, 1, size);
                }
                return count;
            });
        }
        Feature.time("allocation, two dimensions", count -> {
            for (int i = 0; i < count; i++) {
                Feature.sink = new int[4][4 + (i & 1)];
            }
            return count;
        });
        Feature.time("allocation, WeakReference", count -> {
            for (int i = 0; i < count; i++) {
                Feature.sink = new WeakReference<>(point);
            }
            return count;
        });
        Feature.time("allocation, 1 MB", count -> {
            for (int i = 0; i < count; i++) {
                Feature.sink = new byte[1 << 20];
            }
            return count;
        });
        Map<Integer, List<int[]>> live = new HashMap<>();
        Feature.time("large live heap", count -> {
            int keys = 1 << 20;
            for (int i = live.isEmpty() ? keys : count * 100_000; i > 0; i--) {
                live.put(live.size() < keys ? i - 1 : i * 7919 & keys - 1, List.of(new int[16], new int[4]));
            }
            return live.size();
        });
    }
}
