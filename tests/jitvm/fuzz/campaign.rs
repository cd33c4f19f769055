//! Takes programs through `java`, jitvm's interpreter and its compiler, and explains the first that differs.

use std::fs;
use std::ops::Range;
use std::path::{Path, PathBuf};

use jitvm::compiler::optional_phases;

use super::generator;
use super::oracle::Oracle;
use super::shrink::shrink;
use super::tree::Tree;
use super::vm::{COMPILED_MODES, Coverage, Fault, Vm, compiled_mode};
use crate::vectors::levels;

/// Enough programs to make a VM's start-up negligible.
const LARGEST_BATCH: u64 = 400;

pub struct Campaign {
    oracle: Oracle,
    vm: Vm,
    pub coverage: Coverage,
}

fn name(seed: u64) -> String {
    format!("Fuzz{seed}")
}

fn new_folder() -> tempfile::TempDir {
    tempfile::Builder::new().prefix("fuzz-").tempdir_in(env!("CARGO_TARGET_TMPDIR")).unwrap()
}

impl Campaign {
    pub fn new() -> Campaign {
        Campaign { oracle: Oracle::start(), vm: Vm::new(), coverage: Coverage::default() }
    }

    /// The batches take turns at the ways to compile. A failure is answered with its report.
    pub fn run(&mut self, seeds: Range<u64>) -> Result<(), String> {
        let size = (seeds.end - seeds.start).div_ceil(COMPILED_MODES).clamp(1, LARGEST_BATCH);
        for first in seeds.clone().step_by(size as usize) {
            self.run_batch(first..seeds.end.min(first + size), &compiled_mode(first / size, first))?;
            println!("{}", self.coverage);
        }
        Ok(())
    }

    fn run_batch(&mut self, seeds: Range<u64>, compiled_mode: &str) -> Result<(), String> {
        let source = |seed| (name(seed), generator::program(&name(seed), seed).source());
        let sources: Vec<_> = seeds.clone().map(source).collect();
        let mut folder = new_folder();
        // What a report speaks of stays.
        folder.disable_cleanup(true);
        let expected = self.oracle.results(folder.path(), &sources)?;
        let compiled = levels().into_iter().map(|level| format!("{compiled_mode} -XX:UseAVX={level}"));
        let ways: Vec<String> = ["-Xint".into()].into_iter().chain(compiled).collect();
        for options in &ways {
            let coverage = if Some(options) == ways.last() { &mut self.coverage } else { &mut Coverage::default() };
            if let Some(fault) = self.vm.first_fault(folder.path(), options, &expected, coverage) {
                return Err(self.explain(seeds.start + fault.index as u64, folder.path(), options, fault));
            }
        }
        folder.disable_cleanup(false);
        Ok(())
    }

    fn explain(&mut self, seed: u64, batch: &Path, options: &str, fault: Fault) -> String {
        let (name, folder) = (name(seed), new_folder());
        let heading = format!("{name} with {options}: {:?}: {}", fault.symptom, fault.details);
        println!("{heading}\nShrinking it.");
        let mut check = |program: &Tree, options: &str| {
            let expected = self.oracle.results(folder.path(), &[(name.clone(), program.source())]).ok()?;
            self.vm.first_fault(folder.path(), options, &expected, &mut Coverage::default())
        };
        let mut fails = |program: &Tree| check(program, options).is_some_and(|other| other.symptom == fault.symptom);
        let program = generator::program(&name, seed);
        if !fails(&program) {
            return format!("{heading}\nIt fails only after the programs before it in {}.", batch.display());
        }
        let program = shrink(program, fails);
        let hides = |phase: &&str| check(&program, &format!("{options} --disable-phase={phase}")).is_none();
        let phase = match optional_phases().find(hides) {
            Some(phase) => format!("--disable-phase={phase} hides it."),
            None => "Disabling no single phase hides it.".into(),
        };
        let details = check(&program, options).map_or(fault.details, |fault| fault.details);
        fs::remove_dir_all(batch).unwrap();
        let file: PathBuf = folder.keep().join(format!("{name}.java"));
        format!("{}\n{}\nWith {options}: {details}\n{phase}", file.display(), program.source())
    }
}
