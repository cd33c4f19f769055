// Stresses integer loops over pixels: grey levels, histogram equalization, dithering and labelling regions.
public final class PhotoScanner implements Harness.Benchmark {
    private static final int PHOTOS = 30;
    private static final int WIDTH = 480, HEIGHT = 320;

    private final int[] photo = new int[WIDTH * HEIGHT];

    private PhotoScanner() {
        Harness.Rng rng = new Harness.Rng(109);
        for (int i = 0; i < photo.length; i++) {
            int x = i % WIDTH, y = i / WIDTH;
            photo[i] = (x * y / 300 + rng.nextInt(16) & 255) << 16 | (x + y) / 4 << 8 | (x / 40 ^ y / 40) * 16;
        }
    }

    public static void main(String[] args) {
        Harness.run(args, new PhotoScanner());
    }

    @Override
    public long round(int scale) {
        long checksum = 0;
        for (int i = Harness.scaled(PHOTOS, scale); i > 0; i--) {
            byte[] grey = grey(i % 40);
            equalize(grey);
            checksum = Harness.mix(Harness.mix(checksum, inkDots(grey)), darkRegions(grey));
        }
        return checksum;
    }

    private byte[] grey(int brighter) {
        byte[] grey = new byte[photo.length];
        for (int i = 0; i < photo.length; i++) {
            int rgb = photo[i];
            int level = (77 * (rgb >> 16 & 255) + 150 * (rgb >> 8 & 255) + 29 * (rgb & 255)) >> 8;
            grey[i] = (byte) Math.min(255, level + brighter);
        }
        return grey;
    }

    private static void equalize(byte[] grey) {
        int[] levels = new int[256];
        for (byte level : grey) {
            levels[level & 255]++;
        }
        for (int level = 0, darker = 0; level < 256; level++) {
            darker += levels[level];
            levels[level] = darker * 255 / grey.length;
        }
        for (int i = 0; i < grey.length; i++) {
            grey[i] = (byte) levels[grey[i] & 255];
        }
    }

    /** Floyd and Steinberg's error diffusion. */
    private static int inkDots(byte[] grey) {
        int dots = 0;
        int[] errors = new int[WIDTH + 2];
        for (int y = 0; y < HEIGHT; y++) {
            int[] below = new int[WIDTH + 2];
            for (int x = 0; x < WIDTH; x++) {
                int error = (grey[y * WIDTH + x] & 255) + errors[x + 1] / 16;
                if (error < 128) {
                    dots++;
                } else {
                    error -= 255;
                }
                errors[x + 2] += 7 * error;
                below[x] += 3 * error;
                below[x + 1] += 5 * error;
                below[x + 2] += error;
            }
            errors = below;
        }
        return dots;
    }

    private static int darkRegions(byte[] grey) {
        int[] parents = new int[grey.length];
        int regions = 0;
        for (int i = 0; i < grey.length; i++) {
            parents[i] = i;
            if (grey[i] >= 0) {
                regions++;
                if (i % WIDTH > 0 && grey[i - 1] >= 0 && join(parents, i, i - 1)) {
                    regions--;
                }
                if (i >= WIDTH && grey[i - WIDTH] >= 0 && join(parents, i, i - WIDTH)) {
                    regions--;
                }
            }
        }
        return regions;
    }

    private static boolean join(int[] parents, int a, int b) {
        int first = root(parents, a), second = root(parents, b);
        parents[Math.max(first, second)] = Math.min(first, second);
        return first != second;
    }

    private static int root(int[] parents, int pixel) {
        while (parents[pixel] != pixel) {
            parents[pixel] = parents[parents[pixel]];
            pixel = parents[pixel];
        }
        return pixel;
    }
}
