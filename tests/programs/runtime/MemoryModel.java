// Litmus tests: two threads race over a batch of fresh cells, and no cell may show an outcome that the memory model forbids.
import java.lang.invoke.VarHandle;
import java.util.Arrays;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.function.Consumer;
import java.util.function.Predicate;

public class MemoryModel {
    static final int BATCHES = 30, CELLS = 1000;

    static final class Frozen {
        final int[] values;
        Frozen(int value) { values = new int[] {value}; }
    }

    record Outer(Frozen left, Frozen right) {}

    static final class Cell {
        volatile int volatileX, volatileY;
        volatile long wide;
        final AtomicInteger atomic = new AtomicInteger();
        int x, y, first, second;
        Frozen published;
        Outer outer;
    }

    static void race(String name, Consumer<Cell> left, Consumer<Cell> right, Predicate<Cell> forbidden) throws InterruptedException {
        Cell[][] batches = new Cell[BATCHES][CELLS];
        for (Cell[] batch : batches) Arrays.setAll(batch, index -> new Cell());
        AtomicInteger arrived = new AtomicInteger();
        Thread other = new Thread(() -> act(batches, right, arrived));
        other.start();
        act(batches, left, arrived);
        other.join();
        System.out.println(name + ": " + Arrays.stream(batches).flatMap(Arrays::stream).filter(forbidden).count() + " forbidden");
    }

    static void act(Cell[][] batches, Consumer<Cell> actor, AtomicInteger arrived) {
        for (int i = 0; i < BATCHES; i++) {
            arrived.incrementAndGet();
            while (arrived.get() < 2 * (i + 1)) Thread.yield();
            for (Cell cell : batches[i]) actor.accept(cell);
        }
    }

    /** A loop that has been compiled while it waited must still see the signal, and what was written before it. */
    static void await(String name, Consumer<Cell> signal, Consumer<Cell> loop) throws InterruptedException {
        Cell cell = new Cell();
        Thread waiter = new Thread(() -> { int early = cell.x; loop.accept(cell); cell.second = cell.x | early; });
        waiter.start();
        Thread.sleep(40);
        cell.x = 1;
        signal.accept(cell);
        waiter.join();
        System.out.println(name + ": " + cell.second);
    }

    public static void main(String[] args) throws InterruptedException {
        Predicate<Cell> neitherSeen = c -> c.first == 0 && c.second == 0;
        race("volatile store, then load",
            c -> { c.volatileX = 1; c.first = c.volatileY; },
            c -> { c.volatileY = 1; c.second = c.volatileX; }, neitherSeen);
        race("full fence",
            c -> { c.x = 1; VarHandle.fullFence(); c.first = c.y; },
            c -> { c.y = 1; VarHandle.fullFence(); c.second = c.x; }, neitherSeen);
        race("atomic update, then load",
            c -> { c.atomic.incrementAndGet(); c.first = c.volatileY; },
            c -> { c.volatileY = 1; c.second = c.atomic.get(); }, neitherSeen);

        Predicate<Cell> flagWithoutData = c -> c.first == 1 && c.second == 0;
        race("message by volatile",
            c -> { c.x = 1; c.volatileY = 1; },
            c -> { int early = c.x; c.first = c.volatileY; c.second = c.x | early; }, flagWithoutData);
        race("message by monitor",
            c -> { c.x = 1; synchronized (c) { c.y = 1; } },
            c -> { int early = c.x; synchronized (c) { c.first = c.y; } c.second = c.x | early; }, flagWithoutData);
        race("volatile reads in order",
            c -> c.volatileX = 1,
            c -> { c.first = c.volatileX; c.second = c.volatileX; }, flagWithoutData);
        race("final field",
            c -> c.published = new Frozen(1),
            c -> { Frozen seen = c.published; if (seen != null) { c.first = 1; c.second = seen.values[0]; } }, flagWithoutData);
        race("volatile long",
            c -> c.wide = -1,
            c -> { long seen = c.wide; c.first = (int) seen; c.second = (int) (seen >> 32); }, c -> c.first != c.second);

        Consumer<Cell> increment = c -> { synchronized (c) { synchronized (c) { c.x++; } c.x++; } synchronized (c) { c.x++; } };
        race("mutual exclusion", increment, increment, c -> c.x != 6);
        race("hash of a locked object", increment, c -> c.first = c.hashCode(), c -> c.first != c.hashCode() || Thread.holdsLock(c));
        race("final fields of objects made together",
            c -> c.outer = new Outer(new Frozen(1), new Frozen(2)),
            c -> { Outer seen = c.outer; if (seen != null) { c.first = 1; c.second = seen.left.values[0] * seen.right.values[0]; } },
            flagWithoutData);

        await("waiting on a volatile", c -> c.volatileY = 1, c -> { while (c.volatileY == 0) c.first++; });
        await("waiting on an acquiring load", c -> c.atomic.setRelease(1), c -> { while (c.atomic.getAcquire() == 0) c.first++; });
        await("waiting behind a fence", c -> { VarHandle.releaseFence(); c.y = 1; }, c -> { while (c.y == 0) VarHandle.acquireFence(); });
        await("waiting on a monitor", c -> { synchronized (c) { c.y = 1; } }, c -> {
            while (true) { synchronized (c) { if (c.y != 0) return; } }
        });
    }
}
