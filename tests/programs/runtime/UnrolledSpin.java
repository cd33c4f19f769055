// A loop that waits inside one that is unrolled must still let the collector run.
public class UnrolledSpin {
    static volatile int pending;
    static volatile boolean spinning;

    static int spin(int step) {
        int rounds = 0;
        for (int pass = 0; pass < 2; pass++) {
            spinning = true;
            for (int left = 3; (left | pending) != 0; left = Math.max(0, left - step)) {
                rounds |= 1 << pass;
            }
        }
        return rounds;
    }

    public static void main(String[] args) throws InterruptedException {
        int sum = 0;
        for (int i = 0; i < 50_000; i++) {
            sum += spin(1);
        }
        pending = 1;
        spinning = false;
        Thread spinner = new Thread(() -> spin(1));
        spinner.start();
        while (!spinning) {
            Thread.sleep(1);
        }
        System.gc();
        pending = 0;
        spinner.join();
        System.out.println(sum);
    }
}
