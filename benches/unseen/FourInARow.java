// Stresses recursive search over a small two-dimensional board: alpha-beta players of four in a row.
public final class FourInARow {
    private static final int GAMES = 3;
    private static final int COLUMNS = 7, ROWS = 6, DEPTH = 7, WIN = 10_000;
    private static final int[] CENTRE_FIRST = {3, 2, 4, 1, 5, 0, 6};
    private static final int[][] DIRECTIONS = {{1, 0}, {0, 1}, {1, 1}, {1, -1}};

    private final int[][] cells = new int[COLUMNS][ROWS];
    private final int[] heights = new int[COLUMNS];
    private int bestColumn;
    private long visited;

    public static void main(String[] args) {
        Harness.run(args, scale -> {
            long checksum = 0;
            for (int game = Harness.scaled(GAMES, scale); game > 0; game--) {
                checksum = Harness.mix(checksum, new FourInARow().play(game % COLUMNS));
            }
            return checksum;
        });
    }

    private long play(int opening) {
        cells[opening][heights[opening]++] = -1;
        for (int moves = 1, player = 1; moves < COLUMNS * ROWS; moves++, player = -player) {
            search(player, DEPTH, -2 * WIN, 2 * WIN, 0);
            if (drop(bestColumn, player) >= WIN) {
                break;
            }
        }
        return visited;
    }

    private int search(int player, int depth, int alpha, int beta, int standing) {
        visited++;
        if (depth == 0) {
            return standing;
        }
        int best = Integer.MIN_VALUE;
        for (int column : CENTRE_FIRST) {
            if (heights[column] == ROWS) {
                continue;
            }
            int gain = drop(column, player);
            int score = gain >= WIN ? WIN + depth
                    : -search(-player, depth - 1, -beta, -Math.max(alpha, best), -(standing + gain));
            cells[column][--heights[column]] = 0;
            if (score > best) {
                best = score;
                if (depth == DEPTH) {
                    bestColumn = column;
                }
                if (best >= beta) {
                    break;
                }
            }
        }
        return best == Integer.MIN_VALUE ? 0 : best;
    }

    /** Plays a piece and returns the worth of the lines that it extends. */
    private int drop(int column, int player) {
        int row = heights[column]++, worth = 0;
        cells[column][row] = player;
        for (int[] step : DIRECTIONS) {
            int length = 1 + run(column, row, step[0], step[1]) + run(column, row, -step[0], -step[1]);
            worth += length >= 4 ? WIN : length * length;
        }
        return worth;
    }

    private int run(int column, int row, int right, int up) {
        int length = 0;
        for (int x = column + right, y = row + up; x >= 0 && x < COLUMNS && y >= 0 && y < ROWS; x += right, y += up) {
            if (cells[x][y] != cells[column][row]) {
                break;
            }
            length++;
        }
        return length;
    }
}
