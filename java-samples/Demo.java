/** Calls one small method until Ctrl-C, so that it gets hot and the JIT compiles it. */
public class Demo {
    public static void main(String[] args) {
        while (true) {
            new Demo().workload(14, 2);
        }
    }

    int workload(int a, int b) {
        return a + b;
    }
}
