import java.lang.reflect.InvocationTargetException;

/** Runs the generated programs that its arguments name, and prints a line for each. */
public class Batch {
    public static void main(String[] names) throws ReflectiveOperationException {
        for (String name : names) {
            System.out.println(result(Batch.class.getClassLoader(), name));
        }
    }

    static String result(ClassLoader loader, String name) throws ReflectiveOperationException {
        StringBuilder line = new StringBuilder(name).append(' ');
        try {
            line.append(loader.loadClass(name).getMethod("run").invoke(null));
        } catch (InvocationTargetException e) {
            line.append(e.getCause().getClass().getName());
        }
        return line.toString();
    }
}
