// Prints what the JDK knows of the process. The last line tells whether a snapshot is mapped.
import java.io.File;
import java.lang.ref.ReferenceQueue;
import java.lang.ref.WeakReference;
import java.math.BigDecimal;
import java.nio.ByteBuffer;
import java.nio.charset.Charset;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.ZoneId;
import java.util.Arrays;
import java.util.Locale;
import java.util.Random;
import java.util.concurrent.ForkJoinPool;

public class Surroundings {
    public static void main(String[] args) throws Exception {
        System.out.println(System.getProperties());
        System.out.println(args[0] + " " + args[0].length() + " " + System.getenv("SAMPLE"));
        System.out.printf("%s %s %s %,.2f%n", Charset.defaultCharset(), Locale.getDefault(), ZoneId.systemDefault(), 1e4);
        System.out.println(new File("a").getAbsolutePath() + " " + Path.of("a").toAbsolutePath());
        System.out.println(Surroundings.class.getResource("Surroundings.class"));
        System.out.println(Object.class.getResource("Object.class").openStream().read());
        System.out.println(Surroundings.class.desiredAssertionStatus() + " " + String.class.desiredAssertionStatus());
        System.out.println(String.class.getModule().isOpen("java.lang", Surroundings.class.getModule()));
        System.out.println(Runtime.getRuntime().maxMemory() + " " + hasDirectMemory());
        System.out.println(Thread.currentThread() + " " + Thread.activeCount() + " " + new Thread().getName());

        System.out.println(BigDecimal.TEN.pow(3) + " " + ForkJoinPool.getCommonPoolParallelism());
        System.out.println(libraryFailure() + " " + toleratesBrokenOrder());

        Path temporary = Files.createTempFile("surroundings", null);
        System.out.println(temporary.getParent());
        Files.delete(temporary);

        ReferenceQueue<Object> queue = new ReferenceQueue<>();
        WeakReference<Object> reference = new WeakReference<>(new Object(), queue);
        System.gc();
        System.out.println(queue.remove() == reference);

        System.out.println(Files.readString(Path.of("/proc/self/maps")).contains(".snapshot"));
    }

    private static String libraryFailure() {
        try {
            System.loadLibrary("absent");
            return "loaded";
        } catch (UnsatisfiedLinkError e) {
            return e.getMessage();
        }
    }

    private static boolean toleratesBrokenOrder() {
        System.setProperty("java.util.Arrays.useLegacyMergeSort", "true");
        Random random = new Random(1);
        try {
            Arrays.sort(new Object[5000], (first, second) -> random.nextInt(3) - 1);
            return true;
        } catch (IllegalArgumentException e) {
            return false;
        }
    }

    private static boolean hasDirectMemory() {
        try {
            return ByteBuffer.allocateDirect(1 << 20).isDirect();
        } catch (OutOfMemoryError e) {
            return false;
        }
    }
}
