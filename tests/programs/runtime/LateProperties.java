import java.text.NumberFormat;
import java.util.Locale;

/** A property that main sets must reach the classes that read it on their first use. */
public class LateProperties {
    public static void main(String[] args) {
        System.setProperty("java.locale.providers", "COMPAT");
        NumberFormat.getCurrencyInstance(Locale.GERMANY).format(1234.5).chars().forEach(System.out::println);
    }
}
