/** main is called only once, so its loop is compiled while it runs, and the interpreter's frame moves into that code. */
public class OnStackReplacement {
    public static void main(String[] args) {
        long hash = 1;
        for (int round = 0; round < 100_000_000; round++) hash = (hash ^ hash >>> 29) * 31 + round;
        System.out.println(hash);
    }
}
