// Stresses short- and medium-lived allocation of linked objects: edits to an immutable rope, with an undo history.
import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.Deque;
import java.util.List;

public final class RopeEditor {
    private static final int EDITS = 70_000;
    private static final int SHORT_LEAF = 24, DEEPEST = 32, HISTORY = 500;

    private abstract static class Rope {
        final int length, depth;

        Rope(int length, int depth) {
            this.length = length;
            this.depth = depth;
        }

        abstract char charAt(int index);

        abstract Rope slice(int from, int to);

        abstract void addLeaves(List<Rope> leaves);

        Rope plus(Rope other) {
            if (length == 0 || other.length == 0) {
                return length == 0 ? other : this;
            }
            if (this instanceof Leaf && other instanceof Leaf && length + other.length <= SHORT_LEAF) {
                return new Leaf(((Leaf) this).text + ((Leaf) other).text);
            }
            return new Pair(this, other);
        }
    }

    private static final class Leaf extends Rope {
        final String text;

        Leaf(String text) {
            super(text.length(), 0);
            this.text = text;
        }

        @Override char charAt(int index) { return text.charAt(index); }

        @Override Rope slice(int from, int to) { return new Leaf(text.substring(from, to)); }

        @Override void addLeaves(List<Rope> leaves) { leaves.add(this); }
    }

    private static final class Pair extends Rope {
        final Rope left, right;

        Pair(Rope left, Rope right) {
            super(left.length + right.length, 1 + Math.max(left.depth, right.depth));
            this.left = left;
            this.right = right;
        }

        @Override
        char charAt(int index) { return index < left.length ? left.charAt(index) : right.charAt(index - left.length); }

        @Override
        Rope slice(int from, int to) {
            if (to - from == length) {
                return this;
            } else if (to <= left.length) {
                return left.slice(from, to);
            } else if (from >= left.length) {
                return right.slice(from - left.length, to - left.length);
            }
            return left.slice(from, left.length).plus(right.slice(0, to - left.length));
        }

        @Override
        void addLeaves(List<Rope> leaves) {
            left.addLeaves(leaves);
            right.addLeaves(leaves);
        }
    }

    private RopeEditor() {}

    public static void main(String[] args) {
        Harness.run(args, scale -> edit(Harness.scaled(EDITS, scale)));
    }

    private static long edit(int edits) {
        Harness.Rng rng = new Harness.Rng(108);
        Rope text = new Leaf("It was a bright day. ".repeat(400));
        Deque<Rope> history = new ArrayDeque<>();
        long checksum = 0;
        for (int i = 0; i < edits; i++) {
            if (rng.nextInt(10) == 0 && !history.isEmpty()) {
                text = history.removeLast();
                continue;
            }
            history.addLast(text);
            if (history.size() > HISTORY) {
                history.removeFirst();
            }
            int at = rng.nextInt(text.length - 20), removed = rng.nextInt(text.length > 8000 ? 20 : 8);
            text = text.slice(0, at).plus(new Leaf("word" + i % 100)).plus(text.slice(at + removed, text.length));
            if (text.depth > DEEPEST) {
                List<Rope> leaves = new ArrayList<>();
                text.addLeaves(leaves);
                text = balanced(leaves, 0, leaves.size());
            }
            checksum = Harness.mix(checksum, text.charAt(rng.nextInt(text.length)));
        }
        return checksum;
    }

    private static Rope balanced(List<Rope> leaves, int from, int to) {
        int middle = (from + to) >>> 1;
        return to - from == 1 ? leaves.get(from) : balanced(leaves, from, middle).plus(balanced(leaves, middle, to));
    }
}
