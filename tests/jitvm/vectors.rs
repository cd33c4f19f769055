//! The vectorizer, on the loops of `tests/programs/vectors`, at each level that this processor has.

use jitvm::compiler::backend::Cpu;

use crate::support::{Program, check};

const SOURCE: &str = include_str!("../programs/vectors/Loops.java");

/// The values of `-XX:UseAVX` that differ here in their vectors.
pub fn levels() -> Vec<u8> {
    let mut levels = vec![0, 2, 3];
    levels.dedup_by_key(|&mut level| Cpu::detect(level).vectors);
    levels
}

/// Checks the results, and answers with the remarks.
fn explanation(level: u8, usual_length: &str) -> String {
    let program = Program::named("tests/programs/vectors", "Loops").with_arguments(&[usual_length]);
    let options = "-Xbatch --verify-ir -XX:CompileThreshold=15 --explain=Loops::lambda* \
        -XX:CompileCommand=quiet -XX:CompileCommand=exclude,Driver::run";
    let said = check(&program, &format!("{options} -XX:UseAVX={level}").split(' ').collect::<Vec<_>>()).stderr;
    assert!(!said.contains("cannot compile"), "{said}");
    said
}

#[test]
fn each_loop_is_vectorized_or_has_its_reason() {
    for level in levels().into_iter().skip(1) {
        let said = explanation(level, "200");
        for (line, number) in SOURCE.lines().zip(1..) {
            let Some((_, verdict)) = line.split_once("); // ") else { continue };
            let start = format!("Loops.java:{number}:");
            let remarks: Vec<_> = said.lines().filter(|remark| remark.starts_with(&start)).collect();
            let says = |text| remarks.iter().any(|remark| remark.contains(text));
            let holds = match (verdict, level) {
                ("vector", _) | ("AVX-512", 3) => says("is vectorized"),
                ("scalar", _) => !says("vectorized"),
                (reason, _) => says(reason) && !says("is vectorized"),
            };
            assert!(holds, "at level {level}:\n{line}\n{remarks:#?}");
        }
    }
}

#[test]
fn short_and_long_loops_compute_the_same() {
    for level in levels().into_iter().skip(1) {
        ["12", "3000"].into_iter().for_each(|length| assert!(explanation(level, length).contains("is vectorized")));
    }
}

#[test]
fn level_0_has_no_vectors() {
    assert!(!explanation(0, "200").contains("vectorized"));
}
