import java.lang.module.Configuration;
import java.lang.module.ModuleDescriptor;
import java.lang.module.ModuleFinder;
import java.lang.module.ModuleReader;
import java.lang.module.ModuleReference;
import java.util.List;
import java.util.Optional;
import java.util.Set;
import java.util.function.Consumer;

/** A class may use another only if its module reads the other's, and that exports the package to it. */
public class ModuleAccess {
    static final String CLASSES = """
        public class a/Main, public static method run ()I, invokestatic b/Target.f ()I, ireturn
        public class a/Sub, extends b/Target
        public class a/Implementor, implements b/Face
        public class a/Outward, public static method run ()V, ldc [LPlain;, return
        public class b/Target, public static method f ()I, iconst_5, ireturn
        public interface class b/Face
        public class Plain, public static method run ()I, invokestatic b/Target.f ()I, ireturn
        public class Internal, public static method run ()V, ldc jdk/internal/misc/Unsafe, return
        """;

    static ModuleDescriptor.Builder module(String name) {
        return ModuleDescriptor.newModule(name).packages(Set.of(name));
    }

    static ModuleFinder finder(ModuleDescriptor descriptor) {
        ModuleReference reference = new ModuleReference(descriptor, null) {
            @Override
            public ModuleReader open() {
                throw new UnsupportedOperationException();
            }
        };
        return new ModuleFinder() {
            @Override
            public Optional<ModuleReference> find(String name) {
                return Optional.of(reference).filter(found -> name.equals(descriptor.name()));
            }

            @Override
            public Set<ModuleReference> findAll() {
                return Set.of(reference);
            }
        };
    }

    record Layer(ModuleLayer.Controller controller, Module a, Module b, Module unnamed) {}

    static void check(String what, ModuleDescriptor.Builder a, ModuleDescriptor.Builder b, Consumer<Layer> change) {
        Sandbox sandbox = new Sandbox(CLASSES);
        ModuleFinder both = ModuleFinder.compose(finder(a.build()), finder(b.build()));
        Configuration graph = ModuleLayer.boot().configuration().resolve(both, ModuleFinder.of(), Set.of("a", "b"));
        ModuleLayer.Controller controller = ModuleLayer.defineModules(graph, List.of(ModuleLayer.boot()), m -> sandbox);
        Module first = controller.layer().findModule("a").orElseThrow();
        Module second = controller.layer().findModule("b").orElseThrow();
        change.accept(new Layer(controller, first, second, sandbox.getUnnamedModule()));
        System.out.println(what);
        for (String name : List.of("a.Main", "a.Outward", "Plain")) {
            System.out.println("  " + Sandbox.outcome(() -> {
                var run = sandbox.loadClass(name).getMethod("run");
                if (name.startsWith("a.")) {
                    controller.addExports(first, "a", ModuleAccess.class.getModule());
                }
                return run.invoke(null);
            }));
        }
        for (String name : List.of("a.Sub", "a.Implementor")) {
            System.out.println("  " + Sandbox.outcome(() -> sandbox.loadClass(name)));
        }
    }

    public static void main(String[] args) {
        Consumer<Layer> nothing = layer -> {};
        check("read and exported", module("a").requires("b"), module("b").exports("b"), nothing);
        check("not read", module("a"), module("b").exports("b"), nothing);
        check("not exported", module("a").requires("b"), module("b"), nothing);
        check("exported to it", module("a").requires("b"), module("b").exports("b", Set.of("a")), nothing);
        check("exported to another", module("a").requires("b"), module("b").exports("b", Set.of("java.sql")), nothing);
        check("open", module("a").requires("b"), ModuleDescriptor.newOpenModule("b").packages(Set.of("b")), nothing);
        check("automatic", ModuleDescriptor.newAutomaticModule("a").packages(Set.of("a")), module("b"), nothing);
        check("granted later", module("a"), module("b"), layer -> layer.controller
            .addReads(layer.a, layer.b).addReads(layer.a, layer.unnamed)
            .addExports(layer.b, "b", layer.a).addExports(layer.b, "b", layer.unnamed));
        check("read the other way", module("a"), module("b").exports("b"),
            layer -> layer.controller.addReads(layer.b, layer.a));
        System.out.println(new Sandbox(CLASSES).run("Internal"));
    }
}
