// Four sums run side by side, unless each starts from the one before.
public class UnrollAndJam {
    static void fires(double[] in, double[] out) {
        for (int i = 0; i < out.length; i++) {
            double sum = 0;
            for (int k = 0; k < 30; k++) sum += in[i + k];
            out[i] = sum;
        }
    }

    static void mustNot(double[] in, double[] out) {
        double sum = 0;
        for (int i = 0; i < out.length; i++) {
            for (int k = 0; k < 30; k++) sum += in[i + k];
            out[i] = sum;
        }
    }

    public static void main(String[] args) {
        for (int i = 0; i < 2000; i++) {
            fires(new double[60], new double[20]);
            mustNot(new double[60], new double[20]);
        }
    }
}
