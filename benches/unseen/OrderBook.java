// Stresses TreeMap, deques and hash lookups by boxed key: an exchange that matches and cancels limit orders.
import java.util.ArrayDeque;
import java.util.Comparator;
import java.util.Deque;
import java.util.HashMap;
import java.util.Map;
import java.util.TreeMap;

public final class OrderBook {
    private static final int EVENTS = 300_000;

    private enum Side { BUY, SELL }

    private static final class Order {
        final long id;
        final Side side;
        final int price;
        int open;

        Order(long id, Side side, int price, int open) {
            this.id = id;
            this.side = side;
            this.price = price;
            this.open = open;
        }
    }

    private final TreeMap<Integer, Deque<Order>> bids = new TreeMap<>(Comparator.reverseOrder());
    private final TreeMap<Integer, Deque<Order>> asks = new TreeMap<>();
    private final Map<Long, Order> resting = new HashMap<>();
    private long turnover;

    public static void main(String[] args) {
        Harness.run(args, scale -> new OrderBook().trade(Harness.scaled(EVENTS, scale)));
    }

    private long trade(int events) {
        Harness.Rng rng = new Harness.Rng(101);
        int middle = 10_000;
        for (long id = 0; id < events; id++) {
            middle += rng.nextInt(3) - 1;
            if (rng.nextInt(3) == 0) {
                cancel(id - rng.nextInt(500));
            } else {
                Side side = rng.nextInt(2) == 0 ? Side.BUY : Side.SELL;
                int away = rng.nextInt(60) - 8;
                submit(new Order(id, side, side == Side.BUY ? middle - away : middle + away, 1 + rng.nextInt(100)));
            }
        }
        return Harness.mix(turnover, resting.size());
    }

    private TreeMap<Integer, Deque<Order>> levels(Side side) { return side == Side.BUY ? bids : asks; }

    private void submit(Order order) {
        TreeMap<Integer, Deque<Order>> opposite = order.side == Side.BUY ? asks : bids;
        while (order.open > 0 && !opposite.isEmpty()) {
            Order best = opposite.firstEntry().getValue().getFirst();
            if (order.side == Side.BUY ? best.price > order.price : best.price < order.price) {
                break;
            }
            int quantity = Math.min(order.open, best.open);
            order.open -= quantity;
            best.open -= quantity;
            turnover += (long) quantity * best.price;
            if (best.open == 0) {
                cancel(best.id);
            }
        }
        if (order.open > 0) {
            levels(order.side).computeIfAbsent(order.price, price -> new ArrayDeque<>()).addLast(order);
            resting.put(order.id, order);
        }
    }

    private void cancel(long id) {
        Order order = resting.remove(id);
        if (order != null) {
            Deque<Order> level = levels(order.side).get(order.price);
            level.remove(order);
            if (level.isEmpty()) {
                levels(order.side).remove(order.price);
            }
        }
    }
}
