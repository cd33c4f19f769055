import static org.junit.Assert.assertEquals;

import java.util.List;
import org.junit.Ignore;
import org.junit.Test;
import org.junit.runner.JUnitCore;
import org.junit.runner.Result;
import org.junit.runner.RunWith;
import org.junit.runners.Parameterized;
import org.junit.runners.Suite;

/** A JUnit 4 suite with each kind of outcome. */
@RunWith(Suite.class)
@Suite.SuiteClasses({Checks.Plain.class, Checks.Odd.class})
public class Checks {
    public static class Plain {
        @Test(expected = NumberFormatException.class)
        public void throwsAsExpected() {
            Integer.parseInt("one");
        }

        @Test(timeout = 10)
        public void neverEnds() throws InterruptedException {
            Thread.sleep(Long.MAX_VALUE);
        }

        @Ignore
        @Test
        public void isIgnored() {}
    }

    @RunWith(Parameterized.class)
    public static class Odd {
        @Parameterized.Parameter
        public int number;

        @Parameterized.Parameters
        public static List<Integer> numbers() {
            return List.of(1, 2, 3);
        }

        @Test
        public void leavesOne() {
            assertEquals(1, number % 2);
        }
    }

    public static void main(String[] args) {
        Result result = JUnitCore.runClasses(Checks.class);
        System.out.println(result.getRunCount() + " ran, " + result.getIgnoreCount() + " ignored");
        result.getFailures().forEach(System.out::println);
    }
}
