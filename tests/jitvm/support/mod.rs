//! Compiles Java programs, and runs them on jitvm and on `java`. The benchmarks use this too.

mod process;
mod program;

pub use process::{Outcome, jdk_tool, jitvm, limit_time, run};
pub use program::Program;

/// Checks that jitvm, given these options, has the standard output and exit status of `java`.
#[track_caller]
pub fn check(program: &Program, options: &[&str]) -> Outcome {
    let actual = run(jitvm().args(options).args(program.command_line()));
    if let Some(difference) = actual.difference(&program.expected()) {
        panic!("{} with {options:?}: {difference}\n{}", program.name, actual.stderr);
    }
    actual
}
