// Stresses priority queues, small value-like keys and library sorting: shortest routes over a rough grid.
import java.util.ArrayList;
import java.util.Arrays;
import java.util.Comparator;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.PriorityQueue;

public final class RoutePlanner implements Harness.Benchmark {
    private static final int MAPS = 30;
    private static final int SIDE = 100;

    private enum Direction {
        NORTH(0, -1), EAST(1, 0), SOUTH(0, 1), WEST(-1, 0);

        final int dx;
        final int dy;

        Direction(int dx, int dy) {
            this.dx = dx;
            this.dy = dy;
        }
    }

    private static final class Cell {
        final int x;
        final int y;

        Cell(int x, int y) {
            this.x = x;
            this.y = y;
        }

        @Override
        public boolean equals(Object other) {
            return other instanceof Cell && ((Cell) other).x == x && ((Cell) other).y == y;
        }

        @Override
        public int hashCode() {
            return Objects.hash(x * 7, y);
        }
    }

    private static Map<Cell, Integer> distances(int[][] cost) {
        Map<Cell, Integer> best = new HashMap<>();
        PriorityQueue<Map.Entry<Cell, Integer>> open = new PriorityQueue<>(Map.Entry.comparingByValue());
        open.add(Map.entry(new Cell(0, 0), 0));
        while (!open.isEmpty()) {
            Map.Entry<Cell, Integer> next = open.poll();
            if (best.putIfAbsent(next.getKey(), next.getValue()) != null) {
                continue;
            }
            for (Direction direction : Direction.values()) {
                Cell to = new Cell(next.getKey().x + direction.dx, next.getKey().y + direction.dy);
                if (to.x >= 0 && to.y >= 0 && to.x < SIDE && to.y < SIDE && !best.containsKey(to)) {
                    open.add(Map.entry(to, next.getValue() + cost[to.y][to.x]));
                }
            }
        }
        return best;
    }

    @Override
    public long round(int scale) {
        Harness.Rng random = new Harness.Rng(13);
        long checksum = 0;
        for (int i = Harness.scaled(MAPS, scale); i > 0; i--) {
            int[][] cost = new int[SIDE][SIDE];
            for (int[] row : cost) {
                Arrays.setAll(row, x -> 1 + random.nextInt(50));
            }
            Map<Cell, Integer> best = distances(cost);
            List<Cell> nearestFirst = new ArrayList<>(best.keySet());
            nearestFirst.sort(Comparator.<Cell, Integer>comparing(best::get).thenComparingInt(c -> c.x * SIDE + c.y));
            int[] sorted = best.values().stream().mapToInt(Integer::intValue).sorted().toArray();
            checksum = Harness.mix(Harness.mix(checksum, nearestFirst.hashCode()), Arrays.hashCode(sorted));
        }
        return checksum;
    }

    public static void main(String[] args) {
        Harness.run(args, new RoutePlanner());
    }
}
