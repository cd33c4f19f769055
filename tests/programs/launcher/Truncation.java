import java.nio.MappedByteBuffer;
import java.nio.channels.FileChannel;
import java.nio.file.Files;
import java.nio.file.StandardOpenOption;

/** Touches a mapped file beyond its end. The error may come late, so each access is repeated until it does. */
public class Truncation {
    static int sum;

    static void repeat(String name, Runnable access) {
        try {
            while (true) {
                access.run();
                Thread.yield();
            }
        } catch (InternalError e) {
            System.out.println(name + " fails");
        }
    }

    public static void main(String[] args) throws Exception {
        try (FileChannel file = FileChannel.open(Files.createTempFile("mapped", null), StandardOpenOption.READ,
                StandardOpenOption.WRITE, StandardOpenOption.DELETE_ON_CLOSE)) {
            MappedByteBuffer buffer = file.map(FileChannel.MapMode.READ_WRITE, 0, 1 << 16);
            file.truncate(4096);
            repeat("get", () -> sum += buffer.get(9000));
            repeat("put", () -> buffer.putLong(9000, 1));
            repeat("copy", () -> buffer.get(0, new byte[20000]));
            file.write(buffer.duplicate().put(0, (byte) 7).limit(1), 9000);
            System.out.println(buffer.get(9000));
        }
    }
}
