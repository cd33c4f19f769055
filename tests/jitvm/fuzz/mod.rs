//! A differential fuzzer: generated programs must give the same result on `java` and in each tier of jitvm.

mod campaign;
mod generator;
mod oracle;
mod shrink;
mod tree;
mod types;
mod vm;

use campaign::Campaign;

use crate::support::{Program, check};

fn setting(name: &str, default: u64) -> u64 {
    std::env::var(name).map_or(default, |text| text.parse().unwrap_or_else(|_| panic!("{name}={text} is no number")))
}

/// `make fuzz` is this test with more programs.
#[test]
fn generated_programs_agree_with_java() {
    let (first, count) = (setting("FUZZ_SEED", 0), setting("FUZZ_PROGRAMS", 120));
    let mut campaign = Campaign::new();
    campaign.run(first..first + count).unwrap_or_else(|report| panic!("{report}"));
}

#[test]
fn shrunk_programs_agree_with_java() {
    for program in Program::all_in("tests/programs/regressions") {
        for number in 0..vm::COMPILED_MODES {
            check(&program, &vm::compiled_mode(number, number).split(' ').collect::<Vec<_>>());
        }
    }
}
