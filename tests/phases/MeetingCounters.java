// Counters that walk towards each other meet at a known place, but not if one of them may wait.
public class MeetingCounters {
    static int fires(int[] a) { int sum = 0; for (int i = 0, j = a.length - 1; i < j; i++, j--) sum += a[j]; return sum; }

    static int mustNot(int[] a) { int sum = 0; for (int i = 0, j = a.length - 1; i < j; i += a[j]) sum += a[j--]; return sum; }

    public static void main(String[] args) {
        for (int i = 0; i < 3000; i++) {
            fires(new int[40]);
            mustNot(new int[40]);
        }
    }
}
