//! Runs a batch of compiled programs in one jitvm process, and finds the first that goes wrong.

use std::fmt;
use std::os::unix::process::CommandExt;
use std::path::{Path, PathBuf};

use fastrand::Rng;
use jitvm::compiler::optional_phases;

use super::oracle::DRIVERS;
use crate::support::{Program, jitvm, run};

const HOT: &str = "-Xbatch --verify-ir -XX:CompileThreshold=";
/// The programs, and the library code that they spend their time in.
const COMPILE_ONLY: &str = "-XX:CompileOnly=Fuzz*::*,java/lang/Object::*,java/lang/Math::*,java/lang/Number::*,\
    java/lang/Integer::*,java/lang/Long::*,java/lang/String::*,java/util/Arrays::*";

pub const COMPILED_MODES: u64 = 7;

/// The options for one of the ways to compile. The seed may add some that change what the later phases get to see.
pub fn compiled_mode(number: u64, seed: u64) -> String {
    let mut options = match number % COMPILED_MODES {
        0 => format!("{HOT}25"),
        1 => format!("{HOT}25 --stress=deopt:{seed}"),
        2 => format!("-Xcomp --verify-ir -XX:CompileCommand=quiet {COMPILE_ONLY}"),
        3 => format!("{HOT}25 --stress=gc"),
        4 => format!("{HOT}12"),
        5 => format!("{HOT}30 -XX:Tier3InvocationThreshold=2"),
        _ => format!("{HOT}20 --stress=gc,deopt:{seed}"),
    };
    let mut random = Rng::with_seed(seed);
    let phases: Vec<&str> = optional_phases().collect();
    let without_phase = format!(" --disable-phase={}", random.choice(phases).unwrap());
    let extras = [" -XX:CompileCommand=quiet -XX:CompileCommand=dontinline,Fuzz*::method*", &without_phase];
    options.extend(extras.into_iter().filter(|_| random.u8(..4) == 0));
    options
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Symptom {
    WrongResult,
    NotCompiled,
    /// The VM ended before the program did: by a signal, a time limit or a failed check.
    Died,
}

#[derive(Debug)]
pub struct Fault {
    /// Which program of the batch.
    pub index: usize,
    pub symptom: Symptom,
    pub details: String,
}

/// In how many programs each thing happened to a method of the program's own.
#[derive(Default)]
pub struct Coverage {
    pub runs: usize,
    pub compiled: usize,
    pub entered_by_osr: usize,
    pub deoptimized: usize,
}

impl Coverage {
    fn add(&mut self, log: &[&str]) {
        let saw = |mark| usize::from(log.iter().any(|line| line.contains(" Fuzz") && line.contains(mark)));
        self.runs += 1;
        self.compiled += saw("::");
        self.entered_by_osr += saw(" @ ");
        self.deoptimized += saw("made not entrant");
    }
}

impl fmt::Display for Coverage {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        let Coverage { runs, compiled, entered_by_osr, deoptimized } = self;
        write!(out, "{runs} programs: {compiled} compiled, {entered_by_osr} with OSR, {deoptimized} deoptimized")
    }
}

pub struct Vm {
    driver: PathBuf,
}

impl Vm {
    pub fn new() -> Vm {
        Vm { driver: Program::named(DRIVERS, "Batch").classes }
    }

    /// `expected` holds `java`'s line for each program, which starts with its name.
    pub fn first_fault(
        &self,
        folder: &Path,
        options: &str,
        expected: &[String],
        coverage: &mut Coverage,
    ) -> Option<Fault> {
        let mut command = jitvm();
        command.args(options.split(' ')).args(["-XX:+PrintCompilation", "-cp"]);
        command.arg(std::env::join_paths([folder, &self.driver]).unwrap()).arg("Batch");
        command.args(expected.iter().filter_map(|line| line.split(' ').next()));
        // Processor time, unlike the clock, does not depend on what else the machine does.
        let seconds = 5 + expected.len() as u64 / 4;
        let limit = libc::rlimit { rlim_cur: seconds, rlim_max: seconds + 1 };
        // SAFETY: `setrlimit` is a plain system call.
        unsafe {
            command.pre_exec(move || {
                libc::setrlimit(libc::RLIMIT_CPU, &limit);
                Ok(())
            })
        };
        let outcome = run(&mut command);

        let mut lines = outcome.stdout.lines().peekable();
        expected.iter().enumerate().find_map(|(index, expected)| {
            let log: Vec<&str> = std::iter::from_fn(|| lines.next_if(|line| !line.starts_with("Fuzz"))).collect();
            coverage.add(&log);
            let (symptom, details) = match (log.iter().find(|line| line.contains("COMPILE SKIPPED")), lines.next()) {
                (Some(line), _) => (Symptom::NotCompiled, line.trim().into()),
                (_, None) => {
                    let last_words: Vec<&str> =
                        log.last().copied().into_iter().chain(outcome.stderr.lines().take(8)).collect();
                    (Symptom::Died, format!("{}\n{}", outcome.status, last_words.join("\n")))
                }
                (_, Some(actual)) if actual != expected => (Symptom::WrongResult, format!("{actual}, not {expected}")),
                _ => return None,
            };
            Some(Fault { index, symptom, details })
        })
    }
}
