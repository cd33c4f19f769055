import java.lang.invoke.MethodHandles;
import java.lang.invoke.MethodType;
import java.util.concurrent.Semaphore;
import java.util.concurrent.TimeUnit;

/** Every way to make an object gets it finalized, exactly once. */
@SuppressWarnings("deprecation")
public class Finalizers {
    static final Semaphore finalized = new Semaphore(0);

    static class Resource implements Cloneable {
        @Override protected void finalize() { finalized.release(); }

        Object copy() throws CloneNotSupportedException { return clone(); }
    }

    static class Inheriting extends Resource {}

    static class Silenced extends Resource {
        @Override protected void finalize() {}
    }

    static void make(int rounds) throws Throwable {
        new Inheriting().copy();
        Resource.class.getDeclaredConstructor().newInstance();
        MethodHandles.lookup().findConstructor(Resource.class, MethodType.methodType(void.class)).invoke();
        for (int i = 0; i < rounds; i++) {
            new Resource();
            new Silenced();
        }
    }

    public static void main(String[] args) throws Throwable {
        int rounds = 30_000;
        make(rounds);
        System.gc();
        System.out.println(finalized.tryAcquire(rounds + 4, 60, TimeUnit.SECONDS));
        System.gc();
        System.runFinalization();
        System.out.println(finalized.availablePermits());
    }
}
