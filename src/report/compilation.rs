//! What is kept of one compilation.

use std::sync::atomic::AtomicU32;
use std::sync::atomic::Ordering::Relaxed;

use rustc_hash::FxHashSet;
use serde::Serialize;

use super::bytecode::Profile;
use super::graphs::{Graphs, Position, number};
use super::sampler::{self, Tier};
use super::{Report, is_own, milliseconds};
use crate::classfile::bytecode::Bci;
use crate::compiler::backend::{Generated, Part, listing};
use crate::compiler::dump::note_text;
use crate::compiler::host::MethodId;
use crate::compiler::ir::Graph;
use crate::compiler::remarks::{self, Verdict};
use crate::compiler::{PhaseReport, code};
use crate::runtime::MethodRef;

/// How many economy compilations are recorded of the user's methods, and how many of the JDK's. A large program has
/// thousands, which show no optimization and take longer to record than to make.
const MOST_ECONOMY: u32 = 50;

#[derive(Default)]
pub(super) struct Compilation {
    pub id: u32,
    /// Whether the user has named its method in an option.
    pub is_requested: bool,
    /// The compiled one, then those of the other scopes, then the callees.
    pub methods: Vec<MethodRef>,
    pub decisions: Decisions,
    pub code: Code,
}

#[derive(Default, Serialize)]
pub(super) struct Decisions {
    pub scopes: Vec<Scope>,
    inlining: Vec<Call>,
    remarks: Vec<Remark>,
    profiles: Vec<Profile>,
    phases: Vec<Phase>,
}

#[derive(Default, Serialize)]
pub(super) struct Code {
    graphs: Graphs,
    listing: Vec<Instruction>,
}

#[derive(Serialize)]
pub(super) struct Scope {
    method: MethodId,
    caller: Option<Position>,
}

#[derive(Serialize)]
struct Call {
    at: Position,
    callee: MethodId,
    inlined_as: Option<u16>,
    reason: &'static str,
}

#[derive(Serialize)]
struct Remark {
    /// The innermost first.
    frames: Vec<Frame>,
    kind: Verdict,
    text: String,
}

#[derive(Serialize)]
struct Frame {
    method: MethodId,
    bci: Bci,
}

#[derive(Serialize)]
struct Phase {
    name: &'static str,
    time: f64,
    nodes: usize,
}

/// Its offset, scope, bytecode index, node, text and comment, and the label before it.
#[derive(Serialize)]
struct Instruction(u32, u16, Bci, u32, String, Option<String>, Option<String>);

/// Which inlined methods each part of the machine code belongs to.
#[derive(Default)]
pub(super) struct Owners {
    scopes: Vec<Scope>,
    /// The offsets at which the scope changes.
    runs: Vec<(u32, u16)>,
}

/// Follows a compilation, on its thread. It needs the remarks, and the origins of the generated code.
pub struct Recorder {
    report: &'static Report,
    compilation: Compilation,
}

impl Recorder {
    /// `None` unless a page is being made, and is to have more of this compilation than its times and samples.
    pub fn new(id: u32, method: MethodRef, tier: code::Tier, is_requested: bool) -> Option<Recorder> {
        static ECONOMY_COMPILATIONS: [AtomicU32; 2] = [const { AtomicU32::new(0) }; _];
        let report = super::for_page()?;
        sampler::dedicate_thread(Tier::Compiler);
        let is_early = || ECONOMY_COMPILATIONS[usize::from(is_own(method))].fetch_add(1, Relaxed) < MOST_ECONOMY;
        let begin = || Compilation { id, is_requested, methods: vec![method], ..Compilation::default() };
        (tier == code::Tier::Optimizing || is_requested || is_early())
            .then(|| Recorder { report, compilation: begin() })
    }

    pub fn after_phase(&mut self, phase: &PhaseReport) {
        let Compilation { decisions, code, .. } = &mut self.compilation;
        let nodes = code.graphs.add(phase.graph, phase.schedule);
        decisions.phases.push(Phase { name: phase.name, time: milliseconds(phase.time), nodes });
        decisions.catch_up(phase.graph);
        if let Some(generated) = phase.generated {
            code.listing = instructions(phase.graph, generated);
        }
    }

    pub fn remarks(&mut self, remarks: &[remarks::Remark]) {
        self.compilation.decisions.remarks.extend(remarks.iter().map(|remark| Remark {
            frames: remark.positions.iter().map(|&(method, bci)| Frame { method, bci }).collect(),
            kind: remark.verdict,
            text: remark.text.clone(),
        }));
    }

    pub fn finish(mut self, method_of: fn(MethodId) -> MethodRef) {
        let Decisions { scopes, inlining, .. } = &self.compilation.decisions;
        let named = scopes.iter().skip(1).map(|scope| scope.method).chain(inlining.iter().map(|call| call.callee));
        self.compilation.methods.extend(named.map(method_of));
        self.report.compilations.lock().push(self.compilation);
    }
}

impl Owners {
    pub fn new(decisions: Decisions, code: &Code) -> Owners {
        let runs = code.listing.chunk_by(|one, next| one.1 == next.1).map(|run| (run[0].0, run[0].1));
        Owners { scopes: decisions.scopes, runs: runs.collect() }
    }

    /// The methods that the instruction at `offset` was inlined from, each once, and never the compiled one.
    pub fn at(&self, offset: u32) -> FxHashSet<MethodId> {
        let scope = |index: u16| &self.scopes[usize::from(index)];
        let run = self.runs[..self.runs.partition_point(|run| run.0 <= offset)].last();
        let chain = std::iter::successors(run.map(|run| scope(run.1)), |inner| Some(scope(inner.caller?.scope)));
        chain.map(|scope| scope.method).filter(|&method| method != scope(0).method).collect()
    }
}

impl Decisions {
    /// The interpreter goes on counting, so a profile is read as soon as the compiler has used it.
    fn catch_up(&mut self, graph: &Graph) {
        for scope in &graph.scopes[self.scopes.len()..] {
            self.scopes.push(Scope { method: scope.method, caller: scope.caller.map(Position::from) });
            if self.profiles.iter().all(|profile| profile.method != scope.method) {
                self.profiles.push(Profile::of(graph, scope.method));
            }
        }
        self.inlining.extend(graph.inlining[self.inlining.len()..].iter().map(|call| Call {
            at: call.at.into(),
            callee: call.callee,
            inlined_as: call.inlined_as.map(|scope| scope.0),
            reason: call.reason,
        }));
    }
}

fn instructions(graph: &Graph, generated: &Generated) -> Vec<Instruction> {
    let lines = listing::lines(graph, generated);
    let slow_paths = lines.iter().find(|line| line.part == Part::SlowPath).map(|line| line.offset);
    let instruction = |listing::Line { offset, text, node, position, note, is_jumped_to, .. }| {
        let label = match slow_paths == Some(offset) {
            true => Some(format!("{offset:#x}: the slow paths")),
            false => is_jumped_to.then(|| format!("{offset:#x}:")),
        };
        let comment = note.map(|note| note_text(graph, note));
        Instruction(offset, position.scope.0, position.bci, number(node), text, comment, label)
    };
    lines.into_iter().map(instruction).collect()
}
