import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.text.NumberFormat;
import java.text.SimpleDateFormat;
import java.time.LocalDate;
import java.time.format.DateTimeFormatter;
import java.util.Currency;
import java.util.Date;
import java.util.Locale;
import java.util.TimeZone;
import java.util.jar.JarFile;

/** What a program sets, in any class and in any way, reaches the classes of the JDK that read it on their first use. */
public class LateProperties {
    static class Configuration {
        static void apply(Path currencies) {
            // It needs no locale data, so it is no use of the providers yet.
            System.out.println(String.format("%s", "text"));
            System.getProperties().put(String.join(".", "java", "locale", "providers"), "SPI");
            System.setProperty("jdk.util.jar.version", "11");
            System.setProperty("java.util.currency.data", currencies.toString());
            System.setProperty("user.timezone", "Asia/Tokyo");
            Locale.setDefault(Locale.Category.FORMAT, Locale.ITALY);
        }
    }

    public static void main(String[] args) throws IOException {
        Path currencies = Files.createTempFile("currencies", null);
        Files.writeString(currencies, "US=XTS,963,3");
        Configuration.apply(currencies);
        System.out.println(Currency.getInstance(Locale.US));
        Files.delete(currencies);
        System.out.println(JarFile.runtimeVersion());
        System.out.println(TimeZone.getDefault().getID());
        System.out.println(DateTimeFormatter.ISO_DATE.getLocale());
        for (Locale locale : new Locale[] {Locale.ROOT, Locale.ENGLISH, Locale.US, Locale.GERMANY}) {
            System.out.println(String.format(locale, "%,.1f", 1234.5));
            System.out.println(NumberFormat.getCurrencyInstance(locale).format(1234.5).chars().boxed().toList());
            System.out.println(new SimpleDateFormat("EEEE MMMM G", locale).format(new Date(0)));
            System.out.println(DateTimeFormatter.ofPattern("EEEE MMMM G", locale).format(LocalDate.EPOCH));
        }
    }
}
