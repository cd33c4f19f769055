//! Watches compilations for `--dump-graphs` and `-XX:+CITime`.

use std::fmt;
use std::path::PathBuf;
use std::time::Duration;

use super::Options;
use super::broker::Task;
use crate::compiler::{Observer, PhaseReport, dump};
use crate::runtime::{MethodRef, text};

/// File systems take names of up to 255 bytes.
const LONGEST_NAME: usize = 200;

/// Watches one compilation.
pub struct Watcher {
    /// Where the graphs go, if they are wanted.
    folder: Option<PathBuf>,
    phases: Vec<(&'static str, Duration)>,
}

impl Watcher {
    /// Whether the user has asked to see this method's compilation.
    pub fn is_wanted(options: &Options, method: MethodRef) -> bool {
        options.dumps_graphs(method.holder().name, method.name, method.descriptor)
    }

    pub fn new(options: &Options, task: &Task) -> Watcher {
        let name = || file_name(&format!("{}-{}.{}", task.id, task.method.holder(), text(task.method.name)));
        let folder = Watcher::is_wanted(options, task.method).then(|| options.dump_dir.join(name()));
        Watcher { folder, phases: Vec::new() }
    }
}

/// A class or method may have nearly any name, and a file's must stay one name in its folder.
fn file_name(name: &str) -> String {
    let safe = |letter: char| if letter.is_alphanumeric() || "-._$".contains(letter) { letter } else { '_' };
    let mut name: String = name.chars().map(safe).collect();
    name.truncate(name.floor_char_boundary(LONGEST_NAME));
    name
}

impl Observer for Watcher {
    fn after_phase(&mut self, report: &PhaseReport) {
        if let Some(folder) = &self.folder {
            let file = folder.join(format!("{:02}-{}.dot", self.phases.len(), report.name));
            let written = std::fs::create_dir_all(folder).and_then(|()| std::fs::write(&file, dump::dot(report.graph)));
            if let Err(error) = written {
                eprintln!("jitvm: cannot write {}: {error}. Choose another place with --dump-dir=DIR.", file.display());
                self.folder = None;
            }
        }
        self.phases.push((report.name, report.time));
    }
}

/// The sums over all compilations.
#[derive(Default)]
pub struct Statistics {
    compilations: usize,
    failures: usize,
    bytecode_bytes: usize,
    code_bytes: usize,
    time: Duration,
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
        let Statistics { compilations, failures, bytecode_bytes, code_bytes, time, phases } = self;
        let rest = time.saturating_sub(phases.iter().map(|phase| phase.1).sum());
        writeln!(out, "\nAccumulated compiler times")?;
        for (name, spent) in phases.iter().chain([&("installation and the rest", rest), &("total", *time)]) {
            let share = 100.0 * spent.as_secs_f64() / time.as_secs_f64().max(f64::MIN_POSITIVE);
            writeln!(out, "  {name:28} {:9.3} ms {share:5.1}%", 1e3 * spent.as_secs_f64())?;
        }
        writeln!(out, "  compilations: {compilations}, of which {failures} were not installed")?;
        writeln!(
            out,
            "  bytecode, inlined methods included: {bytecode_bytes} bytes; machine code: {code_bytes} bytes"
        )?;
        write!(out, "  speed: {:.0} bytes/s", *bytecode_bytes as f64 / time.as_secs_f64().max(f64::MIN_POSITIVE))
    }
}
