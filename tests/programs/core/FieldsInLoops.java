// Loops that load and store a field: on some paths only, narrowed, through aliases, and ended by an exception.
public class FieldsInLoops {
    static long total;
    int position, count;
    byte small;
    double mean;
    FieldsInLoops next = this;

    int skipWhile(int[] values, int wanted) {
        try {
            while (values[position] % 7 != wanted) {
                if (values[position] > 50) count++;
                else if (values[position] < 10) count -= position;
                small += 100;
                position++;
            }
        } catch (ArrayIndexOutOfBoundsException e) {
            count ^= position;
        }
        return position;
    }

    void accumulate(FieldsInLoops other, int rounds) {
        for (int i = 0; i < rounds; i++) {
            mean = mean / 2 + i;
            total += other.mean > 3 ? total >> 5 : 1;
            if (i % 3 == 0) other.count += 2;
            count = count * 3 + 1;
        }
    }

    int walk(int steps) {
        int sum = 0;
        for (int i = 0; i < steps; i++) {
            next = next.next;
            sum += next.position;
        }
        return sum;
    }

    public static void main(String[] args) {
        int[] values = new int[40];
        for (int i = 0; i < values.length; i++) values[i] = i * 37 % 61;
        FieldsInLoops one = new FieldsInLoops(), two = new FieldsInLoops(), three = new FieldsInLoops();
        two.next = three;
        three.next = two;
        three.position = 5;
        for (int round = 0; round < 3; round++) {
            long sum = 0;
            for (int i = 0; i < 5000; i++) {
                one.position = i % 11;
                one.next = i % 4 == 0 ? one : two;
                sum = sum * 31 + one.skipWhile(values, i % (round == 0 ? 7 : 9)) + one.walk(i % 6);
                one.accumulate(round == 2 && i % 2 == 0 ? one : two, i % 13);
                sum += one.count + one.small + two.count + (long) one.mean + total;
            }
            System.out.println(sum);
        }
    }
}
