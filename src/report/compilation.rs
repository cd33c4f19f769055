//! What is kept of one compilation.

use rustc_hash::FxHashSet;
use serde::Serialize;

use super::bytecode::Profile;
use super::graphs::{Graphs, Position, number};
use super::sampler::{self, Tier};
use super::{Report, milliseconds};
use crate::classfile::bytecode::Bci;
use crate::compiler::PhaseReport;
use crate::compiler::backend::{Generated, Part, listing};
use crate::compiler::dump::note_text;
use crate::compiler::host::MethodId;
use crate::compiler::ir::Graph;
use crate::compiler::remarks::{self, Verdict};
use crate::runtime::MethodRef;

#[derive(Default)]
pub(super) struct Compilation {
    pub id: u32,
    /// Whether the user has named its method in an option.
    pub is_requested: bool,
    /// All that its decisions name.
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
    /// `None` unless a page is being made.
    pub fn new(id: u32, is_requested: bool) -> Option<Recorder> {
        let report = super::for_page()?;
        sampler::dedicate_thread(Tier::Compiler);
        Some(Recorder { report, compilation: Compilation { id, is_requested, ..Compilation::default() } })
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
        let named = scopes.iter().map(|scope| scope.method).chain(inlining.iter().map(|call| call.callee));
        self.compilation.methods = named.map(method_of).collect();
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
