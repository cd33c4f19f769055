import java.io.BufferedReader;
import java.io.IOException;
import java.io.InputStreamReader;
import java.net.URL;
import java.net.URLClassLoader;
import java.nio.file.Path;
import java.util.List;
import javax.tools.Diagnostic;
import javax.tools.DiagnosticCollector;
import javax.tools.JavaCompiler;
import javax.tools.JavaFileObject;
import javax.tools.StandardJavaFileManager;
import javax.tools.StandardLocation;
import javax.tools.ToolProvider;

/**
 * Compiles and runs generated programs on request. A request is a line with a folder and the names of sources in it,
 * between tabs. The answer is javac's first error, or "compiled" and then what {@link Batch} would print.
 */
public class Oracle {
    private static final JavaCompiler JAVAC = ToolProvider.getSystemJavaCompiler();
    private static final StandardJavaFileManager FILES = JAVAC.getStandardFileManager(null, null, null);
    private static final List<String> OPTIONS = List.of("-proc:none", "-Xlint:none", "--limit-modules", "java.base");

    public static void main(String[] args) throws IOException, ReflectiveOperationException {
        BufferedReader requests = new BufferedReader(new InputStreamReader(System.in));
        for (String request; (request = requests.readLine()) != null; ) {
            List<String> words = List.of(request.split("\t"));
            answer(Path.of(words.get(0)), words.subList(1, words.size()));
        }
    }

    private static void answer(Path folder, List<String> names) throws IOException, ReflectiveOperationException {
        FILES.setLocationFromPaths(StandardLocation.CLASS_OUTPUT, List.of(folder));
        var sources = FILES.getJavaFileObjectsFromPaths(names.stream().map(n -> folder.resolve(n + ".java")).toList());
        var diagnostics = new DiagnosticCollector<JavaFileObject>();
        if (!JAVAC.getTask(null, FILES, diagnostics, OPTIONS, null, sources).call()) {
            var errors = diagnostics.getDiagnostics().stream().filter(d -> d.getKind() == Diagnostic.Kind.ERROR);
            System.out.println(errors.findFirst().map(Object::toString).orElse("javac failed").replace('\n', ' '));
            return;
        }
        System.out.println("compiled");
        try (URLClassLoader loader = new URLClassLoader(new URL[] {folder.toUri().toURL()})) {
            for (String name : names) {
                System.out.println(Batch.result(loader, name));
            }
        }
    }
}
