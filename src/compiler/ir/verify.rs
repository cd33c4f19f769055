//! The graph verifier. It holds a graph to these invariants:
//!
//! 1. Inputs are alive, and the lists of uses mirror them.
//! 2. Every fixed node is reachable, has as many successors as its op needs, and is their predecessor.
//! 3. Exactly the successors of splits are `Begin`s and `Catch`es, and exactly the predecessors of merges are `End`s.
//! 4. A phi has a value of its own kind for each end of its merge.
//! 5. Conditions, states, anchors and values each stand only where they belong, and kinds agree.
//! 6. A loop's header dominates its back edges, and every definition can be placed to dominate its uses.

use super::{Cfg, Graph, NodeId, NodeTable, Op};
use crate::classfile::Kind;
use crate::compiler::schedule;

type Check = Result<(), &'static str>;

fn ensure(holds: bool, complaint: &'static str) -> Check {
    if holds { Ok(()) } else { Err(complaint) }
}

/// The first broken invariant, in words.
pub fn verify(graph: &Graph) -> Result<(), String> {
    let check_all = |check: &dyn Fn(NodeId) -> Check| {
        let blame = |node, complaint| format!("{node} ({:?}) {complaint}", graph.op(node));
        graph.nodes().try_for_each(|node| check(node).map_err(|complaint| blame(node, complaint)))
    };
    let mut use_counts = NodeTable::new(graph, 0);
    for input in graph.nodes().flat_map(|node| graph.inputs(node)).filter_map(|input| input.some()) {
        use_counts[input] += usize::from(graph.as_constant(input).is_none());
    }
    check_all(&|node| data_edges(graph, node, use_counts[node]).and_then(|()| control_edges(graph, node)))?;
    check_all(&|node| roles(graph, node).and_then(|()| kinds(graph, node)))?;

    let cfg = Cfg::new(graph);
    check_all(&|node| ensure(!graph.op(node).is_fixed() || cfg.block_of(node).is_some(), "is unreachable"))?;
    for header in cfg.loops.iter().map(|natural| natural.header) {
        if !cfg[header].predecessors[1..].iter().all(|&latch| cfg.dominates(header, latch)) {
            return Err(format!("the loop at {} has a second entry", cfg[header].begin));
        }
    }
    schedule::check_dominance(graph, &cfg)
}

fn data_edges(graph: &Graph, node: NodeId, use_count: usize) -> Check {
    let mut inputs = graph.inputs(node).iter().filter_map(|input| input.some());
    ensure(inputs.all(|input| graph.is_alive(input)), "has a deleted input")?;
    let uses = graph.uses(node);
    ensure(uses.len() == use_count && uses.iter().all(|&user| graph.inputs(user).contains(&node)), "has wrong uses")
}

fn control_edges(graph: &Graph, node: NodeId) -> Check {
    let (op, successors) = (graph.op(node), graph.successors(node));
    let expected = match op {
        Op::Return | Op::Throw | Op::Deoptimize(_) => 0..=0,
        Op::If => 2..=2,
        Op::Switch(_) => 2..=usize::MAX,
        Op::Invoke(_) | Op::Call { .. } | Op::Runtime(_) => 1..=2,
        _ if op.is_fixed() => 1..=1,
        _ => 0..=0,
    };
    ensure(expected.contains(&successors.len()), "has the wrong number of successors")?;
    for (index, &successor) in successors.iter().enumerate() {
        let follows = graph.predecessor(successor) == node;
        let fits = match graph.op(successor) {
            Op::Merge | Op::LoopBegin => op == Op::End && graph.inputs(successor).contains(&node),
            Op::Begin(_) => follows && successors.len() > 1 && (index == 0 || !op.has_state()),
            Op::Catch => follows && index == 1 && op.has_state(),
            other => follows && other.is_fixed() && successors.len() == 1 && op != Op::End,
        };
        ensure(fits, "has a successor that does not belong there")?;
    }
    let leads_here = |&end: &NodeId| graph.op(end) == Op::End && graph.successors(end) == [node];
    ensure(!op.is_merge() || graph.inputs(node).iter().all(leads_here), "has an input that is not its end")
}

fn roles(graph: &Graph, node: NodeId) -> Check {
    let (op, inputs) = (graph.op(node), graph.inputs(node));
    for (index, &input) in inputs.iter().enumerate().filter(|&(_, &input)| input != NodeId::NONE) {
        let (role, is_value) = (graph.op(input), graph.kind(input) != Kind::Void);
        match (op, index) {
            (Op::Merge | Op::LoopBegin, _) => {}
            (Op::If | Op::Guard { .. } | Op::Select, 0) => ensure(role.is_condition(), "lacks a condition")?,
            (Op::Phi, 0) => {
                ensure(role.is_merge() && graph.inputs(input).len() == inputs.len() - 1, "misfits its merge")?
            }
            (Op::FrameState(_), 0) => ensure(matches!(role, Op::FrameState(_)), "has a caller that is no state")?,
            (Op::FrameState(_) | Op::VirtualState, _) => ensure(is_value || role.is_state(), "holds a non-value")?,
            _ if op.has_state() && index == inputs.len() - 1 => {
                ensure(matches!(role, Op::FrameState(_)), "lacks a state")?
            }
            _ if op.anchor_index() == Some(index) => ensure(role.is_fixed(), "has an anchor that floats")?,
            _ => ensure(is_value, "has an operand that is no value")?,
        }
    }
    let may_lack_state =
        matches!(op, Op::Start | Op::Runtime(_) | Op::NewInstance { .. } | Op::NewArray(_) | Op::Reserve { .. })
            || !op.has_state();
    ensure(may_lack_state || graph.state(node).is_some(), "lacks a state")
}

fn kinds(graph: &Graph, node: NodeId) -> Check {
    let inputs = graph.inputs(node);
    let all = |values: &[NodeId], kind| values.iter().all(|&value| value != NodeId::NONE && graph.kind(value) == kind);
    let agree = match graph.op(node) {
        Op::Phi | Op::Select => all(&inputs[1..], graph.kind(node)),
        Op::Binary(op) if op.is_shift() => all(&inputs[..1], graph.kind(node)) && all(&inputs[1..], Kind::Int),
        Op::Binary(_) | Op::Min | Op::Max | Op::MultiplyHigh => all(&inputs[..2], graph.kind(node)),
        Op::Compare(_) | Op::ThreeWay { .. } => all(inputs, graph.kind(inputs[0])),
        Op::Store(access) => all(&inputs[3..], access.kind.on_stack()),
        Op::Switch(_) | Op::ZeroExtend | Op::Mirror | Op::IsSubtype => all(inputs, Kind::Int),
        Op::Pi(_) | Op::ArrayLength | Op::ClassOf | Op::InstanceOf(_) | Op::Uncompress | Op::Throw => {
            all(&inputs[..1], Kind::Reference)
        }
        _ => true,
    };
    ensure(agree, "has an operand of the wrong kind")
}
