// Ends in the way that its argument names.
public class Endings {
    public static void main(String[] args) {
        Runtime.getRuntime().addShutdownHook(new Thread(() -> System.out.println("hook")));
        System.out.println("started");
        switch (args[0]) {
            case "exit" -> System.exit(7);
            case "halt" -> Runtime.getRuntime().halt(8);
            case "throw" -> throw new IllegalStateException("thrown");
            case "outlive" -> {
                start(Thread.currentThread(), false);
                start(null, true);
            }
            case "spin" -> {
                while (true) {
                    Thread.onSpinWait();
                }
            }
            default -> System.out.println("returning");
        }
    }

    /** Starts a thread that waits for another to end, or for itself. */
    private static void start(Thread awaited, boolean daemon) {
        Thread thread = new Thread(() -> {
            try {
                (awaited == null ? Thread.currentThread() : awaited).join();
            } catch (InterruptedException e) {
                throw new AssertionError(e);
            }
            System.out.println(Thread.currentThread().getName() + " saw " + awaited.getState());
        });
        thread.setDaemon(daemon);
        thread.start();
    }
}
