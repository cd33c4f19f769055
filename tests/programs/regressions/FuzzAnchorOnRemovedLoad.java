/** A check was anchored to a load, and lost its place when read elimination removed that load. */
public class FuzzAnchorOnRemovedLoad {
    static long hash;
    static int round;
    static Node[] s12 = new Node[41];
    static { for (int i = 0; i < 41; i++) s12[i] = i % 3 == 0 ? new Node(1) : new Node(1); }
    static double method1(Node p2, boolean p3, double[] p4, int p5) {
        long sum = 0;
        if (round == 56) throw new IllegalStateException();
        return 1d;
    }
    static double s21 = 1d;
    static float s22 = 1f;
    static Node method16(int depth, Node p17) {
        if (depth <= 0) return p17;
        long sum = 0;
        Node v20 = new Node(1);
        double v23 = method1(v20, (s22 != 1f) ? (1d <= s21) : (s21 >= 1d), new double[4], 1);
        return v20;
    }
    static Node s30 = new Node(1);
    static int[] s36 = new int[41];
    static { for (int i = 0; i < 41; i++) s36[i] = i % 3 == 0 ? 1 : i * 1 + i; }
    static int[] method24(int[] p25, float p26) {
        long sum = 0;
        int v28 = 1;
        boolean v29 = false;
        Node v32 = method16(v28 & 3, s30);
        int[] array33 = s36;
        int[] array34 = s36;
        loop37: for (int i35 : array33) {
            double v40 = method1((round >= 36 && false) ? v32 : v32, false, new double[4], 1);
        }
        if (round >= 56) escaped = v29;
        if (Integer.valueOf(((s21 >= 1d) ? 0 : v28) & 3) == Integer.valueOf(2 & 3)) s12[3] = new Node(1);
        return p25;
    }
    public static long run() {
        for (round = 0; round < 60; round++) {
            int[] result = method24(s36, 1f);
        }
        return hash;
    }
    static final class Node implements Cloneable {
        final int key;
        Node(int key) { this.key = key; }
    }
    static Object escaped;
    public static void main(String[] args) {
        System.out.println(run());
    }
}
