// Four elements gather their sums side by side, unless the sums read the array that they are in.
public class SumsInPlace {
    static void fires(int[] in, int[] out) {
        for (int i = 0; i < 20; i++) for (int k = 0; k < 30; k++) out[i] += in[i + k];
    }

    static void mustNot(int[] both) {
        for (int i = 0; i < 20; i++) for (int k = 0; k < 30; k++) both[i] += both[i + k];
    }

    public static void main(String[] args) {
        for (int i = 0; i < 2000; i++) {
            fires(new int[60], new int[20]);
            mustNot(new int[60]);
        }
    }
}
