// Stresses strided floating-point loops, stencils and long arithmetic: transforms, blurs and a modular hash.
public final class SignalFilters implements Harness.Benchmark {
    private static final int SIGNALS = 500;
    private static final int SIDE = 64;
    private static final int SIZE = SIDE * SIDE;

    /** The Walsh-Hadamard transform, which needs no transcendental function and so gives the same bits everywhere. */
    private static void transform(double[] signal) {
        for (int half = 1; half < signal.length; half *= 2) {
            for (int start = 0; start < signal.length; start += 2 * half) {
                for (int i = start; i < start + half; i++) {
                    double sum = signal[i] + signal[i + half];
                    signal[i + half] = (signal[i] - signal[i + half]) * 0.5;
                    signal[i] = sum * 0.5;
                }
            }
        }
    }

    private static void blur(float[] from, float[] to) {
        for (int y = 1; y < SIDE - 1; y++) {
            for (int x = 1; x < SIDE - 1; x++) {
                int at = y * SIDE + x;
                to[at] = 0.2f * (from[at] + from[at - 1] + from[at + 1] + from[at - SIDE] + from[at + SIDE]);
            }
        }
    }

    private static long fingerprint(float[] image) {
        long hash = 0;
        for (float pixel : image) {
            hash = (hash * 257 + Math.max(0, Math.min(255, Math.round(pixel * 4000)))) % 1_000_000_007L;
        }
        return hash;
    }

    @Override
    public long round(int scale) {
        Harness.Rng random = new Harness.Rng(14);
        long checksum = 0;
        for (int i = Harness.scaled(SIGNALS, scale); i > 0; i--) {
            double[] signal = new double[SIZE];
            for (int at = 0; at < SIZE; at++) {
                signal[at] = random.nextDouble();
            }
            for (int pass = 0; pass < 3; pass++) {
                transform(signal);
            }
            float[] image = new float[SIZE];
            float[] scratch = new float[SIZE];
            for (int at = 0; at < SIZE; at++) {
                image[at] = (float) Math.abs(signal[at] * SIZE);
            }
            for (int pass = 0; pass < 10; pass++) {
                blur(image, scratch);
                blur(scratch, image);
            }
            checksum = Harness.mix(checksum, fingerprint(image));
        }
        return checksum;
    }

    public static void main(String[] args) {
        Harness.run(args, new SignalFilters());
    }
}
