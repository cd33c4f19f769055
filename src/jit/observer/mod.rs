//! Watches compilations, and shows of each what the user has asked to see.

mod folder;
mod perf_map;
pub mod shortfalls;
mod statistics;

use std::ops::Range;
use std::time::Duration;

pub use statistics::Statistics;

use self::folder::Folder;
use self::shortfalls::Fate;
use super::broker::Task;
use super::host::method_of;
use super::options::Action;
use super::{Options, jit, log};
use crate::compiler::code::Tier;
use crate::compiler::remarks::Remark;
use crate::compiler::schedule::Schedule;
use crate::compiler::{Observer, PhaseReport, dump};
use crate::report::Recorder;
use crate::runtime::MethodRef;

/// Watches one compilation.
pub struct Watcher {
    options: &'static Options,
    task: Task,
    prints_ir: bool,
    prints_assembly: bool,
    /// Where the graphs go, if they are wanted.
    folder: Option<Folder>,
    recorder: Option<Recorder>,
    phases: Vec<(&'static str, Duration)>,
}

fn is_requested(options: &Options, method: MethodRef) -> bool {
    options.requests().any(|request| request.pattern.selects(method))
}

/// Notes why a method cannot be compiled, in case the user is waiting to see it.
pub fn refused(method: MethodRef, reason: &str) {
    if is_requested(&jit().options, method) {
        shortfalls::record(method, Fate::Refused(reason.into()));
    }
}

impl Watcher {
    /// Whether the user has asked to see this method's compilation.
    pub fn is_wanted(options: &Options, method: MethodRef) -> bool {
        options.print_inlining || options.print_assembly || is_requested(options, method)
    }

    pub fn new(options: &'static Options, task: &Task) -> Watcher {
        let selects = |pattern: &super::pattern::MethodPattern| pattern.selects(task.method);
        // With a tree of calls, the line waits for it: another thread's must not come between them.
        if !options.print_inlining {
            log::compilation(task, "");
        }
        Watcher {
            options,
            task: *task,
            prints_ir: options.print_ir.iter().any(selects),
            prints_assembly: options.print_assembly || options.patterns(Action::Print).any(selects),
            folder: options.dump_graphs.iter().any(selects).then(|| Folder::new(options, *task)),
            recorder: Recorder::new(task.id, task.method, task.tier, is_requested(options, task.method)),
            phases: Vec::new(),
        }
    }

    /// The compilation has ended, with its code at these addresses if that was installed.
    pub fn finish(&mut self, code: Option<Range<usize>>) {
        if let Some(recorder) = self.recorder.take() {
            recorder.finish(method_of);
        }
        if let Some(folder) = self.folder.take() {
            folder.close();
        }
        if let Some(code) = code.filter(|_| self.options.perf_map) {
            perf_map::add(&self.task, code);
        }
    }

    fn record_fates(&self, report: &PhaseReport) {
        for (index, scope) in report.graph.scopes.iter().enumerate() {
            let method = method_of(scope.method);
            if is_requested(self.options, method) {
                shortfalls::record(
                    method,
                    if index == 0 { Fate::Compiled } else { Fate::InlinedInto(self.task.method) },
                );
            }
        }
    }
}

impl Observer for Watcher {
    fn wants_origins(&self) -> bool {
        self.prints_assembly || self.recorder.is_some()
    }

    fn wants_remarks(&self) -> bool {
        // Economy code misses every optimization.
        self.task.tier == Tier::Optimizing && (jit().explanation.is_some() || self.recorder.is_some())
    }

    fn remarks(&mut self, remarks: Vec<Remark>) {
        if let Some(recorder) = &mut self.recorder {
            recorder.remarks(&remarks);
        }
        jit().explanation.as_ref().inspect(|explanation| explanation.compiled(&self.task, remarks));
    }

    fn after_phase(&mut self, report: &PhaseReport) {
        let &PhaseReport { name, time, graph, schedule, generated } = report;
        let (task, is_scheduling) = (&self.task, schedule.is_some() && generated.is_none());
        if self.options.print_inlining && is_scheduling {
            log::line(format_args!("{}{}", log::heading(task, ""), dump::inlining(graph)));
        }
        if self.prints_ir && self.options.chooses_phase(name).unwrap_or(is_scheduling) {
            let text = dump::text(graph, &schedule.cloned().unwrap_or_else(|| Schedule::new(graph)));
            log::line(format_args!("IR of {task} after {name}:\n{text}"));
        }
        if let Some(generated) = generated.filter(|_| self.prints_assembly) {
            let listing = dump::assembly(graph, generated);
            log::line(format_args!("Assembly of {task}, {} bytes:\n{listing}", generated.code_size));
        }
        if let Some(folder) = &mut self.folder {
            folder.add(self.phases.len(), report);
        }
        if generated.is_some() && self.options.requests().next().is_some() {
            self.record_fates(report);
        }
        if let Some(recorder) = &mut self.recorder {
            recorder.after_phase(report);
        }
        self.phases.push((name, time));
    }
}
