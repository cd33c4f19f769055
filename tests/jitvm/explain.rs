//! `--explain` finds the line and the cause in each of the slow programs of the docs.

use crate::support::{Program, jitvm, run};

fn explanation(folder: &str, class: &str) -> String {
    let program = Program::named(folder, class);
    let outcome = run(jitvm().args(["-Xbatch", &format!("--explain={class}::*")]).args(program.command_line()));
    assert_eq!(outcome.stdout, program.expected().stdout, "remarks must not mix with the program's output");
    outcome.stderr
}

#[track_caller]
fn assert_says(explanation: &str, start: &str, cause: &str) {
    assert!(explanation.lines().any(|line| line.starts_with(start) && line.contains(cause)), "{explanation}");
}

#[test]
fn a_megamorphic_call() {
    let said = explanation("docs/examples", "Megamorphic");
    assert_says(&said, "Megamorphic.java:12: missed: the call of", "too many receiver classes");
}

#[test]
fn an_allocation_that_escapes() {
    let said = explanation("docs/examples", "Escaping");
    assert_says(&said, "Escaping.java:8: optimized: the allocation", "is removed");
    assert_says(&said, "Escaping.java:9: missed: the allocation", "the field Escaping.lastMidpoint (line 10");
}

#[test]
fn a_deoptimization_storm() {
    let said = explanation("docs/examples", "Storm");
    (4..=7).for_each(|line| assert_says(&said, &format!("Storm.java:{line}: deoptimized:"), "never gone"));
}

#[test]
fn bounds_checks_and_locks() {
    let said = explanation("tests/phases", "RangeCheckElimination");
    assert_says(&said, "RangeCheckElimination.java:3: optimized:", "bounds check is removed");
    assert_says(&said, "RangeCheckElimination.java:5: missed:", "the index does not change by the same amount");
    assert_says(&explanation("tests/phases", "VirtualLoops"), "VirtualLoops.java:11: optimized:", "the lock is elided");
}
