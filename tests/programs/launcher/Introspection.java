// Asks the VM about classes, threads, stacks and callers.
import java.lang.reflect.Modifier;
import java.security.AccessController;
import java.security.PrivilegedAction;
import java.util.Arrays;
import java.util.List;
import java.util.Map;
import javax.security.auth.Subject;

@SuppressWarnings("removal")
public class Introspection {
    sealed interface Shape<T> permits Dot {}

    private record Dot() implements Shape<String> {}

    protected static class Checked {}

    public static void main(String[] args) throws Exception {
        class Local {}
        Object anonymous = new Object() {};
        for (Class<?> type : List.of(Shape.class, Dot.class, Checked[][].class, Local.class, anonymous.getClass(),
                int.class, long[].class, Map.Entry.class, java.sql.Date.class, java.util.logging.Level.class)) {
            describe(type);
        }
        System.out.println(Introspection.class.getDeclaredClasses().length + " " + Dot.class.getNestMembers().length);
        System.out.println(Checked.class.desiredAssertionStatus() + " " + Dot.class.desiredAssertionStatus());
        for (String name : List.of("java/lang/String", "[Ljava.lang.String;", "[V", "a..b", "", "java.lang.Absent")) {
            try {
                System.out.println(Class.forName(name));
            } catch (ClassNotFoundException e) {
                System.out.println(e);
            }
        }

        Thread main = Thread.currentThread();
        System.out.println(main + " " + main.getId() + " " + main.getThreadGroup().getParent());
        Map<Thread, StackTraceElement[]> stacks = Thread.getAllStackTraces();
        System.out.println(Arrays.toString(stacks.get(main)));
        System.out.println(stacks.keySet().stream().anyMatch(thread -> thread.getName().equals("Reference Handler")));

        byte[] status = new ProcessBuilder("grep", "SigIgn", "/proc/self/status").start().getInputStream().readAllBytes();
        long ignoredSignals = Long.parseUnsignedLong(new String(status).split("\\s+")[1], 16);
        System.out.println("a child ignores SIGPIPE: " + ((ignoredSignals & 1 << 12) != 0));

        Subject subject = new Subject();
        PrivilegedAction<Boolean> isSubject = () -> Subject.getSubject(AccessController.getContext()) == subject;
        PrivilegedAction<Boolean> nested = () -> AccessController.doPrivileged(isSubject);
        System.out.println(isSubject.run() + " " + Subject.doAs(subject, isSubject) + " " + Subject.doAs(subject, nested));
    }

    private static void describe(Class<?> type) {
        System.out.println(Arrays.asList(type.getName(), type.getSimpleName(), Modifier.toString(type.getModifiers()),
                type.getSuperclass(), Arrays.toString(type.getGenericInterfaces()), type.getDeclaringClass(),
                type.getEnclosingMethod(), type.getNestHost(), type.isRecord(), type.getModule().getName(),
                Arrays.toString(type.getPermittedSubclasses()), type.getPackage()));
    }
}
