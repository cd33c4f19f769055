/** The loop becomes one node, which works on many elements with each instruction. */
public class Vectors {
    static void brighten(int[] pixels, int amount) {
        for (int index = 0; index < pixels.length; index++) pixels[index] = Math.min(pixels[index] + amount, 255);
    }

    public static void main(String[] args) {
        int[] pixels = new int[1000];
        for (int call = 0; call < 100_000; call++) brighten(pixels, call % 3 - 1);
        System.out.println(pixels[0]);
    }
}
