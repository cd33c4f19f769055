import java.io.InputStream;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Arrays;

/** Prints all that depends on how it was launched. */
public class Launched {
    public static void main(String[] args) throws Exception {
        Arrays.stream(args).forEach(argument -> System.out.println(argument.chars().boxed().toList()));
        System.out.println(System.getProperty("greeting") + " " + System.getProperty("java.class.path"));
        System.out.println(String.class.getModule().isOpen("java.lang", Launched.class.getModule()));
        System.out.println(Launched.class.getProtectionDomain().getCodeSource().getLocation());
        try (InputStream resource = Launched.class.getResourceAsStream("/edition.txt")) {
            System.out.println(resource == null ? "no resource" : new String(resource.readAllBytes()));
        }
        Files.readAllLines(Path.of("/proc/self/limits")).stream()
                .filter(limit -> limit.contains("open files")).forEach(System.out::println);
    }
}
