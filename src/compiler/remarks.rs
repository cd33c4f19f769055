//! Optimization remarks: what became of calls, allocations, range checks and locks, and why, in plain words.
//!
//! They are read off the graph just before it is lowered, so they describe what is really left.

use super::dump::{class_name, method_name, percent};
use super::host::{ClassId, Dispatch, MethodId};
use super::ir::{Access, Alias, Cfg, Finding, Graph, NodeId, Op, Position};
use super::phases::loops::diagnosis;
use super::profile::SiteProfile;
use crate::classfile::bytecode::Bci;

/// What runs this many times less often than the hottest block is not worth a remark.
const RARE: f32 = 2000.0;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord, serde::Serialize)]
#[serde(rename_all = "lowercase")]
pub enum Verdict {
    Missed,
    Optimized,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Remark {
    /// The instruction, then the call that it was inlined at, and so on outwards.
    pub positions: Vec<(MethodId, Bci)>,
    pub verdict: Verdict,
    pub text: String,
}

struct Collector<'g, 'h> {
    graph: &'g Graph<'h>,
    findings: &'g [(Position, Finding)],
    rare: f32,
    remarks: Vec<Remark>,
}

/// Empty unless the graph has kept its findings. Leaves floating nodes that nothing uses.
pub fn collect(graph: &mut Graph) -> Vec<Remark> {
    let Some(findings) = graph.findings.take() else { return Vec::new() };
    let (checks, cfg) = (diagnosis::remaining_range_checks(graph), Cfg::new(graph));
    let frequency = |node| cfg.block_of(node).map_or(0.0, |block| cfg[block].frequency);
    let rare = cfg.blocks.iter().map(|block| block.frequency).fold(1.0, f32::max) / RARE;
    let mut collector = Collector { rare, graph, findings: &findings, remarks: Vec::new() };
    if let [(position, Finding::OverBudget), ..] = findings[..] {
        collector.add(position, Verdict::Missed, "the method is too large to optimize: split it".into());
        return collector.remarks;
    }
    for (check, _, reason) in checks.into_iter().filter(|check| check.1 >= rare) {
        collector.add(graph.position(check), Verdict::Missed, format!("the bounds check stays in the loop: {reason}"));
    }
    let mut allocations: Vec<(NodeId, f32)> = Vec::new();
    for node in graph.nodes() {
        match graph.op(node) {
            Op::Invoke(_) if frequency(node) >= rare => collector.call(node),
            _ if graph.makes_object(node) => {
                match allocations.iter_mut().find(|(other, _)| graph.position(*other) == graph.position(node)) {
                    Some((_, sum)) => *sum += frequency(node),
                    None => allocations.push((node, frequency(node))),
                }
            }
            _ => {}
        }
    }
    allocations.iter().for_each(|&(node, frequency)| collector.allocation(node, frequency));
    for &(position, finding) in &findings {
        let is_gone = || allocations.iter().all(|&(node, _)| graph.position(node) != position);
        let text = match finding {
            Finding::Tracked { class, frequency } if frequency >= rare && is_gone() => {
                format!("the allocation of {} is removed: its fields are kept in registers", class_name(graph, class))
            }
            Finding::LockElided => "the lock is elided: no other thread can reach the object".into(),
            Finding::LockMerged => "the lock is kept from the synchronized code just before".into(),
            Finding::RangeCheckHoisted => "the bounds check is removed from the loop".into(),
            Finding::Vectorized { lanes } => format!("the loop is vectorized, {lanes} elements at a time"),
            Finding::NotVectorized { reason, frequency } if frequency >= rare => {
                collector.add(position, Verdict::Missed, format!("the loop is not vectorized: {reason}"));
                continue;
            }
            _ => continue,
        };
        collector.add(position, Verdict::Optimized, text);
    }
    collector.remarks
}

impl Collector<'_, '_> {
    fn add(&mut self, position: Position, verdict: Verdict, text: String) {
        let positions = self.graph.call_chain(position).map(|at| (self.graph.method_at(at), at.bci)).collect();
        let remark = Remark { positions, verdict, text };
        if !self.remarks.contains(&remark) {
            self.remarks.push(remark);
        }
    }

    fn findings_at(&self, position: Position) -> impl DoubleEndedIterator<Item = Finding> {
        self.findings.iter().filter(move |found| found.0 == position).map(|found| found.1)
    }

    fn call(&mut self, invoke: NodeId) {
        let (graph, position) = (self.graph, self.graph.position(invoke));
        let Op::Invoke(index) = graph.op(invoke) else { return };
        let call = graph.calls[index as usize];
        let decision = graph.inlining.iter().rfind(|decision| {
            decision.at == position && decision.callee == call.method && decision.inlined_as.is_none()
        });
        let mut text = format!("the call of {} is not inlined", method_name(graph, call.method));
        text += &decision.map_or(String::new(), |decision| format!(": {}", decision.reason));
        if call.dispatch != Dispatch::Direct {
            text += &self.receivers(position).unwrap_or_default();
        } else if decision.is_some_and(|decision| decision.reason.starts_with("too large")) {
            text += &format!(" ({} bytes of bytecode)", graph.host.method(call.method).code.len());
        }
        self.add(position, Verdict::Missed, text);
    }

    fn receivers(&self, position: Position) -> Option<String> {
        let mut profile = self.graph.host.profile(self.graph.method_at(position));
        let Some(SiteProfile::Types(types)) = profile.sites.remove(&position.bci) else { return None };
        let share = |count: u32| percent(f64::from(count) / types.total() as f64);
        // A lambda's number tells it from the others, without its address.
        let name = |class| class_name(self.graph, class).split("+0x").next().unwrap_or_default().to_owned();
        let named = types.classes.iter().map(|&(class, count)| (name(class), count));
        let shares = named.chain((types.others > 0).then(|| ("others".into(), types.others)));
        let shares: Vec<String> = shares.map(|(name, count)| format!("{name} {}", share(count))).collect();
        (!shares.is_empty()).then(|| format!(" ({})", shares.join(", ")))
    }

    fn allocation(&mut self, node: NodeId, frequency: f32) {
        let (graph, position) = (self.graph, self.graph.position(node));
        let name = graph.object_stamp(node).class.map_or("an array".into(), |class: ClassId| class_name(graph, class));
        let before = self.findings_at(position).find_map(|finding| match finding {
            Finding::Tracked { frequency, .. } => Some(frequency),
            _ => None,
        });
        let escape = self.findings_at(position).find_map(|finding| match finding {
            Finding::Escapes { user, at, held } => Some(self.escape(user, at, held, position)),
            _ => None,
        });
        let (verdict, text) = match (before, escape) {
            _ if before.unwrap_or(frequency) < self.rare => return,
            (Some(before), Some(escape)) if frequency < before / 2.0 => {
                let share = 100.0 * frequency / before;
                (Verdict::Optimized, format!("{name} is allocated only on the {share:.1}% of paths where {escape}"))
            }
            (_, Some(escape)) => (Verdict::Missed, format!("the allocation of {name} stays: {escape}")),
            _ if matches!(graph.op(node), Op::NewArray(_)) => {
                (Verdict::Missed, format!("the allocation of {name} stays: its length is not a small constant"))
            }
            _ => (
                Verdict::Missed,
                format!("the allocation of {name} stays: it is large, known to the VM, or escapes while locked"),
            ),
        };
        self.add(position, verdict, text);
    }

    fn escape(&self, user: Op, at: Position, held: bool, allocation: Position) -> String {
        let graph = self.graph;
        let how = match user {
            Op::Invoke(call) => {
                format!("is passed to {}, which is not inlined", method_name(graph, graph.calls[call as usize].method))
            }
            Op::Store(Access { alias: Alias::Field(field), .. }) => {
                let field = graph.field(field);
                format!("is stored in the field {}.{}", class_name(graph, field.holder), field.name)
            }
            Op::Store(_) | Op::Load(_) => "is stored in an array, or indexed by a variable".into(),
            Op::Return => "is returned".into(),
            Op::Throw => "is thrown".into(),
            Op::End => "shares a variable with an object from elsewhere".into(),
            _ => "is needed for its identity or its address".into(),
        };
        // The line is given in the innermost method that the allocation and the escape are both in.
        let is_shared = |at: &Position| graph.call_chain(allocation).any(|other| other.scope == at.scope);
        let shared = graph.call_chain(at).find(is_shared).unwrap_or(at);
        let line = graph.host.source_line(graph.method_at(shared), shared.bci);
        let place = line
            .map_or(String::new(), |line| format!(" (line {line} of {})", method_name(graph, graph.method_at(shared))));
        format!("{} {how}{place}", if held { "an object that holds it" } else { "it" })
    }
}
