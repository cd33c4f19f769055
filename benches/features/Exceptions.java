// Throwing and catching, and looking at the stack.
public final class Exceptions {
    private static final RuntimeException SHARED = new IllegalStateException();
    // Every other element makes an operation fail, so that no loop can be replaced by its result.
    private static final int[][] ARRAYS = {{1}, null};
    private static final int[] DIVISORS = {3, 0};
    private static final Object[] NUMBERS = {1, "text"};

    private static int fail(int depth, boolean isFresh) {
        if (depth == 0) {
            throw isFresh ? new IllegalStateException("failed") : SHARED;
        }
        return fail(depth - 1, isFresh) + 1;
    }

    private static int overflow(int depth) { return overflow(depth + 1) + 1; }

    private Exceptions() {}

    public static void main(String[] args) throws Throwable {
        for (int depth : new int[] {0, 50}) {
            Feature.time("exception, new, depth " + depth, count -> {
                long sum = 0;
                for (int i = 0; i < count; i++) {
                    try {
                        fail(depth, true);
                    } catch (IllegalStateException e) {
                        sum = sum * 3 + i;
                    }
                }
                return sum;
            });
            Feature.time("exception, shared, depth " + depth, count -> {
                long sum = 0;
                for (int i = 0; i < count; i++) {
                    try {
                        fail(depth, false);
                    } catch (IllegalStateException e) {
                        sum = sum * 3 + i;
                    }
                }
                return sum;
            });
            Feature.time("exception, trace read, depth " + depth, count -> {
                long sum = 0;
                for (int i = 0; i < count; i++) {
                    try {
                        fail(depth, true);
                    } catch (IllegalStateException e) {
                        sum += e.getStackTrace()[0].getLineNumber();
                    }
                }
                return sum;
            });
        }
        Feature.time("exception, null pointer", count -> {
            long sum = 0;
            for (int i = 0; i < count; i++) {
                try {
                    sum += ARRAYS[i & 1].length;
                } catch (NullPointerException e) {
                    sum++;
                }
            }
            return sum;
        });
        Feature.time("exception, array index", count -> {
            long sum = 0;
            for (int i = 0; i < count; i++) {
                try {
                    sum += DIVISORS[i & 2];
                } catch (ArrayIndexOutOfBoundsException e) {
                    sum++;
                }
            }
            return sum;
        });
        Feature.time("exception, division", count -> {
            long sum = 0;
            for (int i = 0; i < count; i++) {
                try {
                    sum += i / DIVISORS[i & 1];
                } catch (ArithmeticException e) {
                    sum++;
                }
            }
            return sum;
        });
        Feature.time("exception, cast", count -> {
            long sum = 0;
            for (int i = 0; i < count; i++) {
                try {
                    sum += (Integer) NUMBERS[i & 1];
                } catch (ClassCastException e) {
                    sum++;
                }
            }
            return sum;
        });
        Feature.time("exception, parseInt", count -> {
            long sum = 0;
            for (int i = 0; i < count; i++) {
                try {
                    sum += Integer.parseInt("12x");
                } catch (NumberFormatException e) {
                    sum++;
                }
            }
            return sum;
        });
        Feature.time("exception, stack overflow", count -> {
            long sum = 0;
            for (int i = 0; i < count; i++) {
                try {
                    overflow(0);
                } catch (StackOverflowError e) {
                    sum++;
                }
            }
            return sum;
        });
        Feature.time("StackWalker, caller", count -> {
            long sum = 0;
            for (int i = 0; i < count; i++) {
                sum += StackWalker.getInstance().walk(frames -> frames.skip(1).findFirst()).get().getLineNumber();
            }
            return sum;
        });
        Feature.time("StackWalker, all frames", count -> {
            long sum = 0;
            for (int i = 0; i < count; i++) {
                sum += StackWalker.getInstance().walk(frames -> frames.count());
            }
            return sum;
        });
    }
}
