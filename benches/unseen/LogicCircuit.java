// Stresses abstract classes, observers and short lists: an event-driven simulation of an accumulating adder.
import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.List;
import java.util.Queue;

public final class LogicCircuit {
    private static final int ADDITIONS = 16_000;
    private static final int BITS = 32;

    private final Queue<Gate> pending = new ArrayDeque<>();

    private final class Wire {
        final List<Gate> readers = new ArrayList<>();
        boolean high;

        void drive(boolean level) {
            if (level != high) {
                high = level;
                for (Gate gate : readers) {
                    gate.wake();
                }
            }
        }
    }

    private abstract class Gate {
        final Wire left, right, output = new Wire();
        private boolean awake;

        Gate(Wire left, Wire right) {
            this.left = left;
            this.right = right;
            left.readers.add(this);
            right.readers.add(this);
            wake();
        }

        abstract boolean evaluate();

        final void wake() {
            if (!awake) {
                awake = true;
                pending.add(this);
            }
        }

        final void update() {
            awake = false;
            output.drive(evaluate());
        }
    }

    private final class And extends Gate {
        And(Wire left, Wire right) { super(left, right); }

        @Override boolean evaluate() { return left.high && right.high; }
    }

    private final class Or extends Gate {
        Or(Wire left, Wire right) { super(left, right); }

        @Override boolean evaluate() { return left.high || right.high; }
    }

    private final class Xor extends Gate {
        Xor(Wire left, Wire right) { super(left, right); }

        @Override boolean evaluate() { return left.high != right.high; }
    }

    private final class Nand extends Gate {
        Nand(Wire left, Wire right) { super(left, right); }

        @Override boolean evaluate() { return !(left.high && right.high); }
    }

    public static void main(String[] args) {
        Harness.run(args, scale -> new LogicCircuit().accumulate(Harness.scaled(ADDITIONS, scale)));
    }

    private long accumulate(int additions) {
        Wire[] a = new Wire[BITS], b = new Wire[BITS], sum = new Wire[BITS];
        Wire carry = new Wire();
        for (int i = 0; i < BITS; i++) {
            a[i] = new Wire();
            b[i] = new Wire();
            Wire half = new Xor(a[i], b[i]).output;
            sum[i] = new Xor(half, carry).output;
            carry = i % 2 == 0
                    ? new Or(new And(a[i], b[i]).output, new And(half, carry).output).output
                    : new Nand(new Nand(a[i], b[i]).output, new Nand(half, carry).output).output;
        }
        Harness.Rng rng = new Harness.Rng(103);
        long total = 0, updates = 0;
        for (int n = 0; n < additions; n++) {
            long addend = rng.nextLong();
            for (int i = 0; i < BITS; i++) {
                a[i].drive((total >> i & 1) != 0);
                b[i].drive((addend >> i & 1) != 0);
            }
            for (Gate gate; (gate = pending.poll()) != null; updates++) {
                gate.update();
            }
            total = 0;
            for (int i = 0; i < BITS; i++) {
                total |= sum[i].high ? 1L << i : 0;
            }
        }
        return Harness.mix(total, updates);
    }
}
