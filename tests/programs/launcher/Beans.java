import com.sun.management.GarbageCollectorMXBean;
import com.sun.management.HotSpotDiagnosticMXBean;
import java.lang.management.ManagementFactory;
import java.lang.management.MemoryType;
import java.lang.management.MonitorInfo;
import java.lang.management.ThreadInfo;
import java.lang.management.ThreadMXBean;
import java.util.Arrays;
import java.util.List;
import java.util.Set;
import java.util.TreeSet;
import java.util.concurrent.BlockingQueue;
import java.util.concurrent.LinkedBlockingQueue;
import java.util.stream.Stream;
import javax.management.MBeanAttributeInfo;
import javax.management.MBeanServer;
import javax.management.NotificationEmitter;
import javax.management.NotificationListener;
import javax.management.ObjectName;
import javax.management.RuntimeMBeanException;

// options: -Xmx64m -XX:ActiveProcessorCount=3
/** Asks the platform's beans what every VM must answer alike. */
public class Beans {
    static final ThreadMXBean THREADS = ManagementFactory.getThreadMXBean();

    static List<String> names(long[] ids) {
        return Arrays.stream(THREADS.getThreadInfo(ids)).map(ThreadInfo::getThreadName).sorted().toList();
    }

    static void threads() {
        System.out.println(THREADS.findDeadlockedThreads());
        long before = THREADS.getTotalStartedThreadCount();
        Deadlocks.create();
        long[] ids = Arrays.stream(THREADS.getAllThreadIds()).sorted().toArray();
        System.out.println(THREADS.getTotalStartedThreadCount() - before);
        System.out.println(THREADS.getPeakThreadCount() == THREADS.getThreadCount());
        System.out.println(names(THREADS.findMonitorDeadlockedThreads()) + " " + names(THREADS.findDeadlockedThreads()));
        for (ThreadInfo info : THREADS.getThreadInfo(ids, true, true)) {
            if (!List.of("left", "right", "up", "down", "waiter").contains(info.getThreadName())) continue;
            System.out.println(Arrays.asList(info.getThreadName(), info.getThreadState(), info.getLockOwnerName(),
                    info.getLockInfo().getClassName(), info.getLockedSynchronizers().length,
                    info.getBlockedCount() + info.getWaitedCount() > 0, THREADS.getThreadCpuTime(info.getThreadId()) > 0));
            for (MonitorInfo monitor : info.getLockedMonitors()) {
                System.out.println("  " + monitor.getClassName() + " in " + monitor.getLockedStackFrame());
            }
        }
        System.out.println(THREADS.getThreadInfo(Long.MAX_VALUE) + " " + THREADS.getThreadCpuTime(Long.MAX_VALUE));
        System.out.println(THREADS.getThreadInfo(ids[0], 2).getStackTrace().length);
    }

    static void memory() {
        System.gc();
        System.out.println(ManagementFactory.getPlatformMXBeans(GarbageCollectorMXBean.class).stream()
                .anyMatch(bean -> bean.getCollectionCount() > 0 && !bean.getLastGcInfo().getMemoryUsageAfterGc().isEmpty()));
        System.out.println(ManagementFactory.getMemoryPoolMXBeans().stream()
                .anyMatch(pool -> pool.getType() == MemoryType.HEAP && pool.getCollectionUsage().getUsed() > 0));
        HotSpotDiagnosticMXBean flags = ManagementFactory.getPlatformMXBean(HotSpotDiagnosticMXBean.class);
        for (String name : List.of("UseCompressedOops", "ObjectAlignmentInBytes", "MaxHeapSize")) {
            System.out.println(flags.getVMOption(name).getValue());
        }
    }

    static void measurements() throws InterruptedException {
        var allocations = (com.sun.management.ThreadMXBean) THREADS;
        Object[] kept = new Object[100];
        long before = allocations.getCurrentThreadAllocatedBytes();
        for (int i = 0; i < 100_000; i++) kept[i % kept.length] = new byte[1000 - 16];
        System.out.println(Math.round((allocations.getCurrentThreadAllocatedBytes() - before) / 1e6));

        long id = Thread.currentThread().getId();
        System.out.println(THREADS.getThreadInfo(id).getWaitedTime());
        THREADS.setThreadContentionMonitoringEnabled(true);
        Thread.sleep(3);
        System.out.println(THREADS.getThreadInfo(id).getWaitedTime() > 0);
    }

    static void notifications() throws InterruptedException {
        BlockingQueue<String> heard = new LinkedBlockingQueue<>();
        NotificationListener listener = (notification, handback) -> heard.add(notification.getType());
        Stream.concat(ManagementFactory.getGarbageCollectorMXBeans().stream(), Stream.of(ManagementFactory.getMemoryMXBean()))
                .forEach(bean -> ((NotificationEmitter) bean).addNotificationListener(listener, null, null));
        for (var pool : ManagementFactory.getMemoryPoolMXBeans()) {
            if (pool.getType() == MemoryType.HEAP && pool.isUsageThresholdSupported()) {
                pool.setUsageThreshold(1);
                pool.setCollectionUsageThreshold(1);
            }
        }
        System.gc();
        Set<String> types = new TreeSet<>();
        while (types.size() < 3) types.add(heard.take());
        System.out.println(types);
    }

    /** An attribute may be optional, but no other failure is allowed. */
    static void readEverything() throws Exception {
        MBeanServer server = ManagementFactory.getPlatformMBeanServer();
        for (ObjectName name : server.queryNames(new ObjectName("java.*:*"), null)) {
            for (MBeanAttributeInfo attribute : server.getMBeanInfo(name).getAttributes()) {
                try {
                    server.getAttribute(name, attribute.getName());
                } catch (RuntimeMBeanException e) {
                    if (!(e.getCause() instanceof UnsupportedOperationException)) throw e;
                }
            }
        }
        System.out.println(server.getAttribute(new ObjectName("java.lang:type=OperatingSystem"), "AvailableProcessors"));
    }

    public static void main(String[] args) throws Exception {
        System.out.println(ManagementFactory.getRuntimeMXBean().getInputArguments().contains("-Xmx64m"));
        System.out.println(ManagementFactory.getClassLoadingMXBean().getLoadedClassCount() > 300);
        threads();
        memory();
        measurements();
        notifications();
        readEverything();
    }
}
