// While Churn's workers run, short-lived threads load classes, heat them and drop them. Fails on a wrong result, and
// unless each kind of memory stays flat. Arguments: a length such as `600s` or `40` rounds; `leak` to keep the classes.
import java.io.IOException;
import java.lang.invoke.MethodHandle;
import java.lang.invoke.MethodHandles;
import java.lang.invoke.MethodType;
import java.lang.management.ManagementFactory;
import java.lang.management.MemoryMXBean;
import java.lang.reflect.Method;
import java.lang.reflect.Proxy;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.Callable;
import java.util.concurrent.FutureTask;
import java.util.function.IntSupplier;
import java.util.function.IntUnaryOperator;

public class Soak {
    static final int PERIODS = 20;

    public static final class Guest extends Churn.Base implements IntUnaryOperator {
        static final int[] TABLE = new int[20_000];

        @Override public int offset() { return 1; }

        @Override public int applyAsInt(int value) {
            IntUnaryOperator measure = x -> ("#" + x % 10).length();
            try {
                return measure.applyAsInt(value) + TABLE[value % 200 == 0 ? -1 : value];
            } catch (ArrayIndexOutOfBoundsException e) {
                return e.getStackTrace()[0].getClassName().length() - "Soak$Guest".length() + 2;
            }
        }
    }

    public static final class Nameless extends Churn.Base {
        @Override public int offset() { return 1; }
    }

    /** Kilobytes, which may grow by `slack` between the run's second quarter and its last. */
    record Gauge(String name, long slack, Callable<Long> reading, List<Long> readings) {
        Gauge(String name, long slack, Callable<Long> reading) { this(name, slack, reading, new ArrayList<>()); }

        // Only a leak raises the least reading.
        long leastIn(int quarter) {
            return readings.subList(quarter * PERIODS / 4, (quarter + 1) * PERIODS / 4).stream().min(Long::compare).orElseThrow();
        }

        boolean isFlat() { return leastIn(3) <= leastIn(1) + slack; }
    }

    static long resident() throws IOException {
        String line = Files.readAllLines(Path.of("/proc/self/status")).stream().filter(row -> row.startsWith("VmRSS")).findFirst().orElseThrow();
        return Long.parseLong(line.replaceAll("\\D", ""));
    }

    static void expect(boolean isRight) {
        if (!isRight) Churn.WRONG.incrementAndGet();
    }

    static Class<?> visit(int round, byte[] guestFile, byte[] namelessFile) throws Throwable {
        Churn.Loader loader = new Churn.Loader();
        Class<?> guest = loader.define(guestFile);
        Class<?> nameless = MethodHandles.lookup().defineHiddenClass(namelessFile, true).lookupClass();
        Churn.current = (Churn.Base) (round % 3 == 0 ? guest : round % 3 == 1 ? nameless : Churn.Base.class).getConstructor().newInstance();

        IntUnaryOperator operator = (IntUnaryOperator) guest.getConstructor().newInstance();
        for (int i = 0; i < (round % 4 == 0 ? 1000 : 10); i++) expect(operator.applyAsInt(i) == 2);
        Method method = guest.getMethod("applyAsInt", int.class);
        MethodHandle handle = MethodHandles.publicLookup().unreflect(method).asType(MethodType.genericMethodType(2));
        for (int i = 0; i < 20; i++) expect(method.invoke(operator, i).equals(handle.invoke(operator, i)));
        IntSupplier proxy = (IntSupplier) Proxy.newProxyInstance(loader, new Class<?>[] {IntSupplier.class}, (self, called, arguments) -> round);
        expect(proxy.getAsInt() == round);
        return guest;
    }

    static Class<?> visitInThread(int round, byte[] guestFile, byte[] namelessFile) throws Exception {
        FutureTask<Class<?>> task = new FutureTask<>(() -> {
            try { return visit(round, guestFile, namelessFile); } catch (Throwable e) { throw new AssertionError(e); }
        });
        new Thread(task).start();
        return task.get();
    }

    public static void main(String[] args) throws Exception {
        boolean isTimed = args[0].endsWith("s"), leaks = args.length > 1;
        long length = Long.parseLong(args[0].replace("s", "")), start = System.nanoTime();
        byte[] guestFile = Churn.classFile("Soak$Guest"), namelessFile = Churn.classFile("Soak$Nameless");
        MemoryMXBean memory = ManagementFactory.getMemoryMXBean();
        List<Gauge> gauges = List.of(
            new Gauge("heap", 512, () -> memory.getHeapMemoryUsage().getUsed() >> 10),
            new Gauge("metadata", 1024, () -> memory.getNonHeapMemoryUsage().getUsed() >> 10),
            new Gauge("resident", 8192, Soak::resident));
        List<Class<?>> kept = new ArrayList<>();

        Churn.startWorkers();
        try {
            for (int period = 1, round = 0; period <= PERIODS; period++) {
                while ((isTimed ? (System.nanoTime() - start) / 1e9 : round) * PERIODS < length * period) {
                    Class<?> guest = visitInThread(round++, guestFile, namelessFile);
                    if (leaks) kept.add(guest);
                }
                System.gc();
                StringBuilder line = new StringBuilder().append(round).append(" rounds");
                for (Gauge gauge : gauges) {
                    gauge.readings.add(gauge.reading.call());
                    line.append(", ").append(gauge.name).append(' ').append(gauge.readings.get(period - 1)).append(" KB");
                }
                System.err.println(line);
            }
        } finally {
            System.out.println(Churn.stopWorkers() + " wrong");
        }
        gauges.forEach(gauge -> System.out.println(gauge.name + (gauge.isFlat() ? " is flat" : " grows")));
        System.exit(Churn.stopWorkers() == 0 && gauges.stream().allMatch(Gauge::isFlat) ? 0 : 1);
    }
}
