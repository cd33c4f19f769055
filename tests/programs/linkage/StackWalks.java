import java.lang.StackWalker.Option;
import java.lang.StackWalker.StackFrame;
import java.util.List;
import java.util.function.Supplier;

// StackWalker, over stacks that take several batches and hold hidden and reflective frames.
public class StackWalks {
    static final StackWalker WALKER = StackWalker.getInstance(Option.RETAIN_CLASS_REFERENCE);

    static class Callee { static Class<?> caller() { return WALKER.getCallerClass(); } }

    static <T> T below(int depth, Supplier<T> work) { return depth == 0 ? work.get() : below(depth - 1, work); }

    static String describe(StackFrame frame) {
        return frame + " " + frame.getDescriptor() + " " + frame.getMethodType() + " " + frame.getByteCodeIndex();
    }

    public static List<String> names(StackWalker walker) {
        return walker.walk(frames -> frames.map(frame -> frame.getMethodName() + frame.isNativeMethod()).toList());
    }

    public static void main(String[] args) throws Exception {
        System.out.println(Callee.caller());
        System.out.println(below(0, Callee::caller));
        below(1, () -> WALKER.walk(frames -> frames.map(StackWalks::describe).toList())).forEach(System.out::println);
        for (int depth : new int[] {2, 3, 4, 15, 1000}) {
            long count = below(depth,
                    () -> WALKER.walk(frames -> frames.filter(frame -> Callee.caller() != null).count()));
            System.out.println(count);
        }
        for (Option option : Option.values()) {
            Object names = StackWalks.class.getMethod("names", StackWalker.class)
                    .invoke(null, StackWalker.getInstance(option));
            System.out.println(option + " " + names);
        }
        System.out.println(below(0, () -> names(StackWalker.getInstance(Option.SHOW_HIDDEN_FRAMES))));
    }
}
