//! Watches compilations, and shows of each what the user has asked to see.

mod statistics;

use std::path::PathBuf;
use std::time::Duration;

pub use statistics::Statistics;

use super::broker::Task;
use super::pattern::MethodPattern;
use super::{Options, jit, log};
use crate::compiler::remarks::Remark;
use crate::compiler::schedule::Schedule;
use crate::compiler::{Observer, PhaseReport, dump};
use crate::runtime::{MethodRef, text};

/// File systems take names of up to 255 bytes.
const LONGEST_NAME: usize = 200;

/// Watches one compilation.
pub struct Watcher {
    task: Task,
    prints_ir: bool,
    /// Where the graphs go, if they are wanted.
    folder: Option<PathBuf>,
    phases: Vec<(&'static str, Duration)>,
}

impl Watcher {
    /// Whether the user has asked to see this method's compilation.
    pub fn is_wanted(options: &Options, method: MethodRef) -> bool {
        options.requests().any(|(_, pattern)| pattern.selects(method))
    }

    pub fn new(options: &Options, task: &Task) -> Watcher {
        let name = || file_name(&format!("{}-{}.{}", task.id, task.method.holder(), text(task.method.name)));
        let folder = any_selects(&options.dump_graphs, task).then(|| options.dump_dir.join(name()));
        Watcher { task: *task, prints_ir: any_selects(&options.print_ir, task), folder, phases: Vec::new() }
    }
}

fn any_selects(patterns: &[MethodPattern], task: &Task) -> bool {
    patterns.iter().any(|pattern| pattern.selects(task.method))
}

/// A class or method may have nearly any name, and a file's must stay one name in its folder.
fn file_name(name: &str) -> String {
    let safe = |letter: char| if letter.is_alphanumeric() || "-._$".contains(letter) { letter } else { '_' };
    let mut name: String = name.chars().map(safe).collect();
    name.truncate(name.floor_char_boundary(LONGEST_NAME));
    name
}

impl Observer for Watcher {
    fn wants_remarks(&self) -> bool {
        jit().explanation.is_some()
    }

    fn remarks(&mut self, remarks: Vec<Remark>) {
        jit().explanation.as_ref().inspect(|explanation| explanation.compiled(&self.task, remarks));
    }

    fn after_phase(&mut self, report: &PhaseReport) {
        let is_chosen = jit().options.chooses_phase(report.name);
        if self.prints_ir && is_chosen.unwrap_or(report.name == "schedule") {
            let schedule = report.schedule.cloned().unwrap_or_else(|| Schedule::new(report.graph));
            let text = dump::text(report.graph, &schedule);
            log::line(format_args!("IR of {} after {}:\n{text}", self.task, report.name));
        }
        if let Some(folder) = self.folder.as_ref().filter(|_| is_chosen.unwrap_or(true)) {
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
