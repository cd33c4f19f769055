// Stresses dot products, scaled additions and Math.exp over float arrays: training a small neural network.
public final class Perceptron {
    private static final int EXAMPLES = 12_000;
    private static final int INPUTS = 64, HIDDEN = 48, CLASSES = 10;
    private static final float RATE = 0.05f;

    private static final class Layer {
        final float[][] weights;
        final float[] biases, outputs, errors;

        Layer(int inputs, int size, Harness.Rng rng) {
            weights = new float[size][inputs];
            biases = new float[size];
            outputs = new float[size];
            errors = new float[size];
            for (float[] row : weights) {
                for (int i = 0; i < inputs; i++) {
                    row[i] = (float) (rng.nextDouble() - 0.5) / 4;
                }
            }
        }

        float[] forward(float[] input) {
            for (int n = 0; n < outputs.length; n++) {
                float sum = biases[n];
                for (int i = 0; i < input.length; i++) {
                    sum += weights[n][i] * input[i];
                }
                // Rounded to a grid, so that the last bit of exp does not reach the checksum.
                outputs[n] = Math.round(4096 / (1 + Math.exp(-sum))) / 4096f;
            }
            return outputs;
        }

        void blame(Layer previous) {
            for (int i = 0; i < previous.errors.length; i++) {
                float sum = 0;
                for (int n = 0; n < errors.length; n++) {
                    sum += errors[n] * weights[n][i];
                }
                previous.errors[i] = sum * previous.outputs[i] * (1 - previous.outputs[i]);
            }
        }

        void learn(float[] input) {
            for (int n = 0; n < errors.length; n++) {
                float step = RATE * errors[n];
                float[] row = weights[n];
                for (int i = 0; i < row.length; i++) {
                    row[i] += step * input[i];
                }
                biases[n] += step;
            }
        }
    }

    private Perceptron() {}

    public static void main(String[] args) {
        Harness.run(args, scale -> train(Harness.scaled(EXAMPLES, scale)));
    }

    private static long train(int examples) {
        Harness.Rng rng = new Harness.Rng(105);
        Layer hidden = new Layer(INPUTS, HIDDEN, rng), last = new Layer(HIDDEN, CLASSES, rng);
        float[] input = new float[INPUTS];
        long checksum = 0;
        for (int example = 0; example < examples; example++) {
            int label = rng.nextInt(CLASSES);
            for (int i = 0; i < INPUTS; i++) {
                input[i] = (i * (label + 3) % 13 < 4 ? 0.5f : 0) + (float) rng.nextDouble() - 0.5f;
            }
            float[] scores = last.forward(hidden.forward(input));
            int guess = 0;
            for (int n = 0; n < CLASSES; n++) {
                guess = scores[n] > scores[guess] ? n : guess;
                last.errors[n] = (n == label ? 1 : 0) - scores[n];
            }
            last.blame(hidden);
            last.learn(hidden.outputs);
            hidden.learn(input);
            checksum = Harness.mix(checksum, guess);
        }
        return checksum;
    }
}
