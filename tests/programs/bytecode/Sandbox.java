import java.lang.reflect.InvocationTargetException;
import java.util.Map;
import java.util.concurrent.Callable;

/** A loader that prefers its own class files to those of its parent. */
final class Sandbox extends ClassLoader {
    private final Map<String, byte[]> files;

    Sandbox(String name, ClassLoader parent, Map<String, byte[]> files) {
        super(name, parent);
        this.files = files;
    }

    Sandbox(String name, ClassLoader parent, String text) {
        this(name, parent, Assembler.assemble(text));
    }

    Sandbox(String text) {
        this("sandbox", Sandbox.class.getClassLoader(), text);
    }

    @Override
    protected Class<?> loadClass(String name, boolean resolve) throws ClassNotFoundException {
        Class<?> loaded = findLoadedClass(name);
        return loaded != null ? loaded : files.containsKey(name) ? define(name) : super.loadClass(name, resolve);
    }

    Class<?> define(String name) {
        return defineClass(name, files.get(name), 0, files.get(name).length);
    }

    /** What the static method `run` of a class answers or throws. */
    String run(String name) {
        return outcome(() -> Class.forName(name, true, this).getMethod("run").invoke(null));
    }

    /** A result or an exception with its causes, without identity hashes. */
    static String outcome(Callable<?> action) {
        try {
            return String.valueOf(action.call());
        } catch (Throwable e) {
            return describe(e instanceof InvocationTargetException ? e.getCause() : e).replaceAll("@(0x)?\\w+", "@");
        }
    }

    private static String describe(Throwable e) {
        return e + (e.getCause() == null ? "" : " <- " + describe(e.getCause()));
    }
}
