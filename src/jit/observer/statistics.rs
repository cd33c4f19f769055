//! `-XX:+CITime`: where the compiler spent its time.

use std::fmt;
use std::time::Duration;

use super::Watcher;
use crate::compiler::code::Tier;

/// The sums over all compilations.
#[derive(Default)]
pub struct Statistics {
    compilations: usize,
    failures: usize,
    /// The economy tier's part of the compilations and of the time.
    economy: (usize, Duration),
    bytecode_bytes: usize,
    code_bytes: usize,
    pub time: Duration,
    phases: Vec<(&'static str, Duration)>,
}

impl Statistics {
    /// `sizes` are those of the bytecode and of the machine code, if that was installed.
    pub fn add(&mut self, watcher: Watcher, time: Duration, sizes: Option<(usize, usize)>) {
        self.compilations += 1;
        self.failures += usize::from(sizes.is_none());
        self.bytecode_bytes += sizes.map_or(0, |sizes| sizes.0);
        self.code_bytes += sizes.map_or(0, |sizes| sizes.1);
        self.time += time;
        if watcher.task.tier == Tier::Economy {
            self.economy = (self.economy.0 + 1, self.economy.1 + time);
        }
        for (name, time) in watcher.phases {
            match self.phases.iter_mut().find(|phase| phase.0 == name) {
                Some(phase) => phase.1 += time,
                None => self.phases.push((name, time)),
            }
        }
    }
}

impl fmt::Display for Statistics {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        let Statistics { compilations, failures, economy, bytecode_bytes, code_bytes, time, phases } = self;
        let rest = time.saturating_sub(phases.iter().map(|phase| phase.1).sum());
        writeln!(out, "\nAccumulated compiler times")?;
        for (name, spent) in phases.iter().chain([&("installation and the rest", rest), &("total", *time)]) {
            let share = 100.0 * spent.as_secs_f64() / time.as_secs_f64().max(f64::MIN_POSITIVE);
            writeln!(out, "  {name:28} {:9.3} ms {share:5.1}%", 1e3 * spent.as_secs_f64())?;
        }
        writeln!(out, "  compilations: {compilations}, of which {failures} were not installed")?;
        writeln!(out, "  in the economy tier: {}, in {:.3} ms", economy.0, 1e3 * economy.1.as_secs_f64())?;
        writeln!(
            out,
            "  bytecode, inlined methods included: {bytecode_bytes} bytes; machine code: {code_bytes} bytes"
        )?;
        write!(out, "  speed: {:.0} bytes/s", *bytecode_bytes as f64 / time.as_secs_f64().max(f64::MIN_POSITIVE))
    }
}
