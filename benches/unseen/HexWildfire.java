// Stresses small immutable values, hash sets and a hand-written iterator: fire spreading over a hexagonal map.
import java.util.HashMap;
import java.util.Iterator;
import java.util.LinkedHashSet;
import java.util.Map;
import java.util.Objects;
import java.util.Set;

public final class HexWildfire {
    private static final int FIRES = 20;
    private static final int RADIUS = 40;

    private static final class Hex {
        private static final Hex[] STEPS = {
            new Hex(1, 0), new Hex(1, -1), new Hex(0, -1), new Hex(-1, 0), new Hex(-1, 1), new Hex(0, 1),
        };

        final int q, r;

        Hex(int q, int r) {
            this.q = q;
            this.r = r;
        }

        Hex plus(Hex other) { return new Hex(q + other.q, r + other.r); }

        int distance() { return (Math.abs(q) + Math.abs(r) + Math.abs(q + r)) / 2; }

        Iterable<Hex> neighbours() {
            return () -> new Iterator<>() {
                private int side;

                @Override public boolean hasNext() { return side < STEPS.length; }

                @Override public Hex next() { return plus(STEPS[side++]); }
            };
        }

        @Override
        public boolean equals(Object other) {
            return other instanceof Hex && ((Hex) other).q == q && ((Hex) other).r == r;
        }

        @Override public int hashCode() { return Objects.hash(q, r); }
    }

    private HexWildfire() {}

    public static void main(String[] args) {
        Harness.run(args, scale -> {
            Harness.Rng rng = new Harness.Rng(110);
            long checksum = 0;
            for (int fire = Harness.scaled(FIRES, scale); fire > 0; fire--) {
                checksum = Harness.mix(checksum, burn(forest(rng), rng));
            }
            return checksum;
        });
    }

    private static Map<Hex, Integer> forest(Harness.Rng rng) {
        Map<Hex, Integer> fuel = new HashMap<>();
        for (int q = -RADIUS; q <= RADIUS; q++) {
            for (int r = -RADIUS; r <= RADIUS; r++) {
                Hex hex = new Hex(q, r);
                if (hex.distance() <= RADIUS && (hex.distance() < 3 || rng.nextInt(10) > 0)) {
                    fuel.put(hex, 1 + rng.nextInt(5));
                }
            }
        }
        return fuel;
    }

    private static long burn(Map<Hex, Integer> fuel, Harness.Rng rng) {
        Set<Hex> burning = Set.of(new Hex(0, 0));
        long smoke = 0;
        while (!burning.isEmpty()) {
            Set<Hex> next = new LinkedHashSet<>();
            for (Hex hex : burning) {
                for (Hex neighbour : hex.neighbours()) {
                    if (fuel.containsKey(neighbour) && !burning.contains(neighbour) && rng.nextInt(3) == 0) {
                        next.add(neighbour);
                    }
                }
                if (fuel.computeIfPresent(hex, (place, left) -> left > 1 ? left - 1 : null) != null) {
                    next.add(hex);
                }
                smoke += hex.distance();
            }
            burning = next;
        }
        return Harness.mix(smoke, fuel.size());
    }
}
