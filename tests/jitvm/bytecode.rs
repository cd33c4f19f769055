//! Class files that javac never writes, and classes that come and go. `java` is the judge.

use crate::support::{Program, check, jitvm, run};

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
fn unusual_bytecode_runs_in_both_tiers() {
    check(&program("UnusualBytecode"), &["-Xint"]);
    check(&program("UnusualBytecode"), &["--verify-ir"]);
    check(&program("UnusualBytecode"), &["-Xbatch", "--verify-ir", "--stress=deopt"]);
}

#[test]
fn only_subroutines_and_unbalanced_locks_stay_interpreted() {
    let options = ["-Xbatch", "-XX:+PrintCompilation"];
    let log = run(jitvm().args(options).args(program("UnusualBytecode").command_line())).stdout;
    let mut skipped = log.lines().filter(|line| line.contains("SKIPPED"));
    assert_eq!(skipped.find(|line| !line.contains("jsr") && !line.contains("not balanced")), None);
    for name in ["TwoEntries", "Coroutine", "StackAcrossBackEdge"] {
        assert!(log.contains(&format!("{name}::applyAsInt @")), "{name} has no OSR entry:\n{log}");
    }
}

#[test]
fn classes_are_unloaded_while_threads_compile_and_deoptimize() {
    check(&program("ClassChurn"), &["-XX:CompileThreshold=100", "--verify-ir", "--stress=deopt"]);
    check(&program("ClassChurn").with_arguments(&["40"]), &["-XX:CompileThreshold=100", "--stress=gc,deopt"]);
}
