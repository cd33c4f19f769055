//! The commands in the samples' README show what they say.

use crate::support::{Program, jitvm, run};

fn output(class: &str, option: &str) -> String {
    let outcome = run(jitvm().args(["-Xbatch", option]).args(Program::named("java-samples", class).command_line()));
    assert!(outcome.status.success(), "{}", outcome.stderr);
    outcome.stdout + &outcome.stderr
}

#[test]
fn each_sample_shows_its_optimization() {
    for (class, option, expected) in [
        ("Folding", "--print-ir=Folding::seconds", "* v0 C(86400)"),
        ("Inlining", "--print-ir=Inlining::paintFor", "LoadField Inlining$Frame.side"),
        ("OnStackReplacement", "-XX:+PrintCompilation", "OnStackReplacement::main @"),
        ("Deoptimization", "--explain=Deoptimization::fee", "Deoptimization.java:4: deoptimized"),
        ("EscapeAnalysis", "--explain=EscapeAnalysis::distance", "EscapeAnalysis$Point is removed"),
        ("RangeChecks", "--explain=RangeChecks::sum", "the bounds check is removed from the loop"),
        ("Vectors", "--explain=Vectors::brighten", "Vectors.java:4: optimized"),
        ("MillerRabin", "-XX:+PrintInlining", "70435 primes"),
    ] {
        let output = output(class, option);
        assert!(output.contains(expected), "{class} {option}:\n{output}");
    }
}
