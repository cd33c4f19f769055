//! Class files that javac never writes, and classes that come and go. `java` is the judge.

use crate::support::{Program, check, jitvm, run};

const EACH_TIER: &[&str] = &["-Xbatch", "--verify-ir", "-XX:Tier3InvocationThreshold=100", "-XX:CompileThreshold=300"];

fn program(name: &str) -> Program {
    Program::named("tests/programs/bytecode", name)
}

#[test]
fn linkage_errors_are_those_of_java() {
    check(&program("LinkageErrors"), &[]);
    check(&program("LinkageErrors"), &["-Xcomp", "-XX:CompileOnly=Main::*", "-XX:CompileCommand=quiet", "--verify-ir"]);
}

#[test]
fn modules_are_enforced_when_code_is_linked() {
    check(&program("ModuleAccess"), &[]);
}

#[test]
fn mutated_files_are_accepted_where_java_accepts_them() {
    check(&program("MutatedFiles"), &[]);
}

#[test]
fn mutated_code_verifies_and_runs_as_on_java() {
    check(&program("MutatedCode"), &["-Xint"]);
    check(&program("MutatedCode"), &["-Xbatch", "--verify-ir"]);
}

#[test]
fn mutated_methods_give_the_errors_and_results_of_java() {
    check(&program("MutatedMethods"), &["-Xint"]);
    let early = ["-XX:Tier3InvocationThreshold=2", "-XX:CompileThreshold=30"];
    let only_mutants = ["-XX:CompileOnly=MutatedMethods$*::*", "-XX:CompileCommand=quiet"];
    check(&program("MutatedMethods"), &[["-Xbatch", "--verify-ir"], early, only_mutants].concat());
}

#[test]
fn code_at_the_limits_of_the_format_runs_in_each_tier() {
    check(&program("ExtremeCode"), EACH_TIER);
}

#[test]
fn classes_have_a_thousand_supertypes() {
    check(&program("ExtremeClasses"), EACH_TIER);
}

#[test]
fn unusual_bytecode_runs_in_both_tiers() {
    check(&program("UnusualBytecode"), &["-Xint"]);
    check(&program("UnusualBytecode"), &["--verify-ir"]);
    check(&program("UnusualBytecode"), EACH_TIER);
    check(&program("UnusualBytecode"), &["-Xbatch", "--verify-ir", "--stress=deopt"]);
}

#[test]
fn only_subroutines_and_odd_locks_stay_interpreted() {
    let options = ["-Xbatch", "-XX:+PrintCompilation"];
    let log = run(jitvm().args(options).args(program("UnusualBytecode").command_line())).stdout;
    let is_expected =
        |line: &&str| ["jsr", "not balanced", "too many locks"].iter().any(|reason| line.contains(reason));
    assert_eq!(log.lines().find(|line| line.contains("SKIPPED") && !is_expected(line)), None);
    for name in ["TwoEntries", "Coroutine", "StackAcrossBackEdge"] {
        assert!(log.contains(&format!("{name}::applyAsInt @")), "{name} has no OSR entry:\n{log}");
    }
}

#[test]
fn classes_are_unloaded_while_threads_compile_and_deoptimize() {
    check(&program("ClassChurn"), &["-XX:CompileThreshold=100", "--verify-ir", "--stress=deopt"]);
    check(&program("ClassChurn").with_arguments(&["40"]), &["-XX:CompileThreshold=100", "--stress=gc,deopt"]);
}
