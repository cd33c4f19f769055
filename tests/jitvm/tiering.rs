//! How a method gets from the interpreter through economy code to optimized code.

use crate::support::{Program, check, jitvm, run};

const ECONOMY: &str = "-XX:Tier3InvocationThreshold=10";

fn climber() -> Program {
    let source = "
        public class Climb {
            interface Shape { int sides(); }
            record Triangle() implements Shape { public int sides() { return 3; } }
            record Square() implements Shape { public int sides() { return 4; } }
            static int weigh(Shape shape, int i) {
                if (i == 500) return -1;
                return switch (i / 300) { case 0 -> shape.sides(); case 1 -> 2 * shape.sides(); default -> 7; };
            }
            static long sum(int count) {
                long sum = 0;
                for (int i = 0; i < count; i++) sum += i;
                return sum;
            }
            public static void main(String[] args) {
                Shape[] shapes = {new Triangle(), new Square()};
                long total = 0;
                for (int i = 0; i < 20_000; i++) total += weigh(shapes[i % 1000 < 100 ? 0 : 1], i % 1000);
                for (int i = 0; i < 20; i++) total += sum(3);
                System.out.println(total + sum(1_000_000));
            }
        }
    ";
    Program::from_source("Climb", source)
}

/// The log's lines about one method, from their flags on.
fn history(method: &str, options: &[&str]) -> Vec<String> {
    let mut command = jitvm();
    command.args(["-Xbatch", "--verify-ir", "-XX:+PrintCompilation"]).args(options).args(climber().command_line());
    let outcome = run(&mut command);
    assert!(outcome.stdout.ends_with(&climber().expected().stdout), "{outcome:?}");
    let lines = outcome.stdout.lines().filter(|line| line.contains(method));
    let is_size = |word: &&str| word.starts_with('(') || word.ends_with(')');
    lines
        .map(|line| line.split_whitespace().skip(2).filter(|word| !is_size(word)).collect::<Vec<_>>().join(" "))
        .collect()
}

/// Only economy code sees the rare branch, the later cases and the second class, yet optimized code never traps.
#[test]
fn economy_code_keeps_the_profile() {
    assert_eq!(history("Climb::weigh", &[ECONOMY]), ["b 3 Climb::weigh", "b 4 Climb::weigh"]);
}

#[test]
fn the_economy_tier_can_be_left_out() {
    assert_eq!(history("Climb::weigh", &[ECONOMY, "-XX:-TieredCompilation"]), ["b 4 Climb::weigh"]);
}

#[test]
fn a_long_loop_in_economy_code_gets_an_entry_of_its_own() {
    let history = history("Climb::sum", &[ECONOMY]);
    assert!(history[0] == "b 3 Climb::sum" && history.contains(&"% b 4 Climb::sum @ 4".into()), "{history:?}");
}

#[test]
fn a_full_code_cache_only_slows_the_program() {
    let history = history("Climb::", &[ECONOMY, "-XX:ReservedCodeCacheSize=4k"]);
    assert!(history.iter().any(|line| line.ends_with("COMPILE SKIPPED: the code cache is full")), "{history:?}");
}

#[test]
fn economy_code_computes_the_same() {
    for program in Program::all_in("tests/programs/core") {
        check(&program, &["-Xbatch", "--verify-ir", "-XX:Tier3InvocationThreshold=2"]);
    }
}
