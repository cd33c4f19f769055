// What java.lang.management tells of the VM, as far as any VM must agree.
import java.lang.management.GarbageCollectorMXBean;
import java.lang.management.ManagementFactory;
import java.lang.management.RuntimeMXBean;
import java.lang.management.ThreadMXBean;
import java.util.Arrays;

public class ManagementBeans {
    static long collections() {
        return ManagementFactory.getGarbageCollectorMXBeans().stream()
                .mapToLong(GarbageCollectorMXBean::getCollectionCount).sum();
    }

    public static void main(String[] args) throws Exception {
        RuntimeMXBean runtime = ManagementFactory.getRuntimeMXBean();
        long uptime = runtime.getUptime();
        Thread.sleep(5);
        System.out.println(runtime.getUptime() > uptime);
        System.out.println(Math.abs(System.currentTimeMillis() - runtime.getStartTime()) < 600_000);
        System.out.println(runtime.getPid() == ProcessHandle.current().pid());

        long collections = collections();
        byte[] kept = new byte[8 << 20];
        System.gc();
        System.out.println(collections() > collections);
        System.out.println(ManagementFactory.getMemoryMXBean().getHeapMemoryUsage().getUsed() > kept.length);
        System.out.println(ManagementFactory.getMemoryMXBean().getNonHeapMemoryUsage().getUsed() > kept[0]);

        ThreadMXBean threads = ManagementFactory.getThreadMXBean();
        System.out.println(threads.getCurrentThreadCpuTime() > 0 && threads.getCurrentThreadUserTime() >= 0);
        System.out.println(threads.getThreadCount() - threads.getDaemonThreadCount());
        long own = Thread.currentThread().getId();
        System.out.println(Arrays.stream(threads.getAllThreadIds()).anyMatch(id -> id == own));
        System.out.println(ManagementFactory.getOperatingSystemMXBean().getAvailableProcessors() > 0);
        System.out.println(ManagementFactory.getPlatformMBeanServer().isRegistered(runtime.getObjectName()));
    }
}
