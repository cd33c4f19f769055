// A search chooses its direction without a branch, unless the two tests are of different things.
public class Searches {
    static int fires(int key, int middle, int step) {
        int next;
        if (key < middle) next = step;
        else if (key > middle) next = -step;
        else return middle;
        return next * key;
    }

    static int mustNot(int key, int middle, int step) {
        int next;
        if (key < middle) next = step;
        else if ((key & 7) != 2) next = -step;
        else return middle;
        return next * key;
    }

    public static void main(String[] args) {
        for (int i = 0; i < 3000; i++) {
            fires(i % 21, 10, i);
            mustNot(i % 21, 10, i);
        }
    }
}
