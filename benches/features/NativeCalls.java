// Calls that leave the VM: JNI, clocks, files and memory outside the heap.
import java.io.RandomAccessFile;
import java.nio.ByteBuffer;
import java.nio.channels.FileChannel;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Instant;
import java.util.zip.Deflater;

public final class NativeCalls {
    private static long fillAndSum(ByteBuffer buffer) {
        long sum = 0;
        for (buffer.clear(); buffer.hasRemaining(); ) {
            buffer.putInt(buffer.position()).put((byte) 1).put((byte) 2).putShort((short) 3);
        }
        for (buffer.flip(); buffer.hasRemaining(); ) {
            sum += buffer.getLong();
        }
        return sum;
    }

    private NativeCalls() {}

    public static void main(String[] args) throws Throwable {
        Deflater deflater = new Deflater();
        Feature.time("JNI, no work", count -> {
            long sum = 0;
            for (int i = 0; i < count; i++) {
                sum += deflater.getAdler();
            }
            return sum;
        });
        byte[] small = new byte[16], packed = new byte[64];
        Feature.time("JNI, arrays", count -> {
            long sum = 0;
            for (int i = 0; i < count; i++) {
                deflater.setInput(small, 0, 0);
                sum += deflater.deflate(packed) / packed.length;
            }
            return sum;
        });
        Feature.time("clock, nanoTime", count -> {
            long sum = 0;
            for (int i = 0; i < count; i++) {
                sum += System.nanoTime() == 0 ? 0 : 1;
            }
            return sum;
        });
        Feature.time("clock, currentTimeMillis", count -> {
            long sum = 0;
            for (int i = 0; i < count; i++) {
                sum += System.currentTimeMillis() == 0 ? 0 : 1;
            }
            return sum;
        });
        Feature.time("clock, Instant.now", count -> {
            long sum = 0;
            for (int i = 0; i < count; i++) {
                sum += Instant.now().getNano() < 0 ? 0 : 1;
            }
            return sum;
        });
        ByteBuffer heap = ByteBuffer.allocate(1024), direct = ByteBuffer.allocateDirect(1024);
        Feature.time("ByteBuffer, direct", count -> {
            long sum = 0;
            for (int i = 0; i < count; i++) {
                sum += fillAndSum(direct);
            }
            return sum;
        });
        Feature.time("ByteBuffer, direct, bulk", count -> {
            long sum = 0;
            for (int i = 0; i < count; i++) {
                sum += direct.clear().put(packed).position();
            }
            return sum;
        });
        Feature.time("ByteBuffer, heap", count -> {
            long sum = 0;
            for (int i = 0; i < count; i++) {
                sum += fillAndSum(heap);
            }
            return sum;
        });
        Feature.time("ByteBuffer, allocateDirect", count -> {
            long sum = 0;
            for (int i = 0; i < count; i++) {
                sum += ByteBuffer.allocateDirect(64).capacity();
            }
            return sum;
        });
        Path path = Files.createTempFile("feature", null);
        byte[] large = new byte[1 << 18];
        Feature.time("file, write and read 256 KB", count -> {
            long sum = 0;
            for (int i = 0; i < count; i++) {
                sum += Files.readAllBytes(Files.write(path, large)).length;
            }
            return sum;
        });
        Feature.time("file, attributes", count -> {
            long sum = 0;
            for (int i = 0; i < count; i++) {
                sum += Files.size(path) < 0 ? 0 : 1;
            }
            return sum;
        });
        try (RandomAccessFile file = new RandomAccessFile(path.toFile(), "rw")) {
            Feature.time("file, 16 bytes", count -> {
                long sum = 0;
                for (int i = 0; i < count; i++) {
                    file.seek(0);
                    file.write(small);
                    file.seek(0);
                    sum += file.read(small);
                }
                return sum;
            });
            FileChannel channel = file.getChannel();
            Feature.time("file, channel", count -> {
                long sum = 0;
                for (int i = 0; i < count; i++) {
                    sum += channel.write(direct.clear(), 0) + channel.read(direct.clear(), 0);
                }
                return sum;
            });
        }
        Files.delete(path);
    }
}
