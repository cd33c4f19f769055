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
fn a_method_that_runs_long_streams_is_optimized_after_few_calls() {
    let source = "
        public class Rare {
            static long sum(int count) { return java.util.stream.IntStream.range(0, count).map(x -> x * x % 7).sum(); }
            public static void main(String[] args) { for (int i = 0; i < 1500; i++) sum(200_000); }
        }
    ";
    let outcome = run(jitvm().arg("-XX:+PrintCompilation").args(Program::from_source("Rare", source).command_line()));
    assert!(outcome.stdout.contains("4       Rare::sum "), "{}", outcome.stdout);
}

/// Each stage passes `end` on to one of several others, and the profile cannot tell that this ever stops.
#[test]
fn the_stages_of_unknown_streams_are_not_inlined_without_end() {
    let source = "
        public class Stages {
            public static void main(String[] args) {
                for (int i = 0; i < 3000; i++) java.util.stream.IntStream.of(i).map(x -> x).map(x -> x).boxed()
                    .map(x -> x).map(x -> x).mapToInt(x -> x).map(x -> x).sum();
            }
        }
    ";
    let options = ["-Xbatch", "-XX:+PrintInlining", "-XX:CompileOnly=java.util.stream.Sink$Chained*::end"];
    let log = run(jitvm().args(options).args(Program::from_source("Stages", source).command_line())).stdout;
    assert!(log.contains("recursion too deep") && !log.contains("the graph is too large"), "{log}");
}

/// What `--explain` says of a method with this body.
fn explain_huge(body: &str) -> String {
    let source = format!(
        "public class Huge {{
            record Link(Link next) {{}}
            static int sum;
            static void add(int x, int y) {{ {body} sum += x; }}
            public static void main(String[] args) {{ for (int i = 1; i < 200; i++) add(1, i); System.out.println(sum); }}
        }}"
    );
    let program = Program::from_source("Huge", &source);
    let options = ["-Xbatch", "-XX:CompileThreshold=100", "--explain=Huge::add"];
    let outcome = run(jitvm().args(options).args(program.command_line()));
    assert_eq!(outcome.stdout, program.expected().stdout);
    outcome.stderr
}

/// With escape analysis, the state at each division would describe all the links so far.
#[test]
fn a_method_over_budget_is_compiled_without_optimization() {
    let remarks = explain_huge(&format!("Link link = null; {}", "link = new Link(link); x = y / x;".repeat(3200)));
    assert!(remarks.contains("the method is too large to optimize"), "{remarks}");
}

#[test]
fn economy_code_computes_the_same() {
    for program in Program::all_in("tests/programs/core") {
        check(&program, &["-Xbatch", "--verify-ir", "-XX:Tier3InvocationThreshold=2"]);
    }
}
