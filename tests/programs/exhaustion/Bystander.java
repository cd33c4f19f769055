// Runs another program's main class while a second thread collects, so that objects move wherever the first can stop.
import java.lang.reflect.InvocationTargetException;
import java.util.Arrays;
import java.util.concurrent.locks.LockSupport;

public class Bystander {
    static Object garbage;

    /** Under `--stress=gc`, each round causes a collection or two. */
    static void litter() {
        for (int round = 1; ; round++) {
            for (int i = 0; i < 8; i++) garbage = new byte[4000];
            if (round % 100 == 0) System.gc();
            LockSupport.parkNanos(100_000);
        }
    }

    public static void main(String[] args) throws Throwable {
        Thread collector = new Thread(Bystander::litter);
        collector.setDaemon(true);
        collector.start();
        try {
            Class.forName(args[0]).getMethod("main", String[].class).invoke(null, (Object) Arrays.copyOfRange(args, 1, args.length));
        } catch (InvocationTargetException e) {
            throw e.getCause();
        }
    }
}
