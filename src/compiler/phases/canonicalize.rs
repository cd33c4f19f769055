//! The canonicalizer: applies the folding rules and simplifies control flow until nothing changes.
//!
//! It looks only at the nodes that the graph has noted as new or changed, so running it often costs little.

use super::jump_threading::thread_if_trivial;
use crate::classfile::Kind;
use crate::compiler::abi::LeafCall;
use crate::compiler::code::Trap;
use crate::compiler::host::Constant;
use crate::compiler::ir::{Access, Graph, Inputs, NodeId, Op, Stamp, Test};

pub fn run(graph: &mut Graph) {
    drain(graph, simplify);
}

/// Simplifies floating nodes only, so that a [`Cfg`](crate::compiler::ir::Cfg) stays valid.
pub fn values_only(graph: &mut Graph, postponed: &mut Vec<NodeId>) {
    drain(graph, |graph, node| if graph.op(node).is_fixed() { postponed.push(node) } else { simplify(graph, node) });
}

fn drain(graph: &mut Graph, mut visit: impl FnMut(&mut Graph, NodeId)) {
    let origin = graph.origin;
    loop {
        let mut work = graph.take_touched();
        if work.is_empty() {
            graph.origin = origin;
            return;
        }
        // Older nodes first, since inputs are mostly older than their users.
        work.sort_unstable();
        work.dedup();
        for node in work {
            graph.origin = graph.position(node);
            visit(graph, node);
        }
    }
}

/// Whether a fixed node does nothing but give its value.
pub fn is_removable(graph: &Graph, node: NodeId) -> bool {
    match graph.op(node) {
        Op::Load(access) => !access.is_ordered,
        Op::Leaf(call) => matches!(call, LeafCall::Math(_) | LeafCall::FloatRemainder | LeafCall::DoubleRemainder),
        Op::Runtime(call) => call.exception_made().is_some(),
        Op::NewInstance { class, .. } => graph.host.class(class).is_plain,
        op => matches!(op, Op::Anchor | Op::Box(_)),
    }
}

fn simplify(graph: &mut Graph, node: NodeId) {
    let (op, is_unused) = (graph.op(node), graph.uses(node).is_empty());
    match op {
        Op::Deleted | Op::Constant(_) => {}
        _ if is_unused && !op.is_fixed() => graph.delete(node),
        _ if is_unused && is_removable(graph, node) => graph.remove_fixed(node, NodeId::NONE),
        Op::Merge | Op::LoopBegin if graph.inputs(node).len() == 1 => remove_merge(graph, node),
        Op::Merge => thread_if_trivial(graph, node),
        Op::If => simplify_if(graph, node),
        Op::End if graph.op(graph.predecessor(node)).begins_block() => {
            if let Some(split) = graph.predecessor(graph.predecessor(node)).some() {
                graph.touch(split);
            }
        }
        Op::Switch(table) => {
            if let Some(key) = graph.as_integer(graph.input(node, 0)) {
                graph.fold_split(node, graph.successors(node)[graph.switches[table as usize].successor(key)]);
            }
        }
        Op::Guard { expected, trap } => simplify_guard(graph, node, expected, trap),
        Op::Load(access) => {
            if let Some(constant) = graph.fold_load(access, graph.input(node, 0), graph.input(node, 1)) {
                graph.remove_fixed(node, constant);
            }
        }
        Op::Store(Access { kind: kind @ (Kind::Byte | Kind::Char | Kind::Short), .. }) => {
            if let Some(source) = graph.low_bits_source(graph.input(node, 3), kind) {
                graph.set_input(node, 3, source);
            }
        }
        Op::Phi => simplify_phi(graph, node),
        _ if op.is_condition() => simplify_condition(graph, node),
        Op::Parameter(_) => {}
        _ if op.is_value_numbered() => simplify_value(graph, node),
        _ => {}
    }
}

fn simplify_value(graph: &mut Graph, node: NodeId) {
    let (op, inputs) = (graph.op(node), Inputs::from(graph.inputs(node)));
    let better = graph.fold(op, &inputs).unwrap_or_else(|| graph.renumber(node));
    if better == node { improve_stamp(graph, node, graph.infer(op, &inputs)) } else { graph.replace(node, better) }
}

fn improve_stamp(graph: &mut Graph, node: NodeId, stamp: Stamp) {
    if stamp != graph.stamp(node) {
        graph.set_stamp(node, graph.stamp(node).join(stamp, graph.host));
    }
    if let Some(constant) = graph.stamp(node).constant() {
        let constant = graph.constant(constant);
        graph.replace(node, constant);
    }
}

fn simplify_phi(graph: &mut Graph, phi: NodeId) {
    let inputs = Inputs::from(graph.inputs(phi));
    if let Some(value) = graph.fold_phi(phi, &inputs) {
        return graph.replace(phi, value);
    }
    // A range that depends on itself could shrink by one for each of billions of rounds, so it shrinks only once.
    let (kind, is_in_loop) = (graph.kind(phi), graph.op(inputs[0]) == Op::LoopBegin);
    if !is_in_loop || kind == Kind::Reference || graph.stamp(phi) == Stamp::of(kind) {
        let others: Inputs = inputs.iter().copied().filter(|&value| value != phi).collect();
        improve_stamp(graph, phi, graph.infer(Op::Phi, &others));
    }
}

fn simplify_condition(graph: &mut Graph, node: NodeId) {
    let inputs = Inputs::from(graph.inputs(node));
    let better =
        graph.fold_condition(graph.op(node), &inputs).unwrap_or_else(|| Test::that(graph.renumber(node), true));
    if better.node != node {
        for user in Inputs::from(graph.uses(node)) {
            graph.set_condition(user, better);
        }
        graph.delete(node);
    }
}

fn simplify_guard(graph: &mut Graph, guard: NodeId, expected: bool, trap: Trap) {
    match graph.known(Test::that(graph.input(guard, 0), expected)) {
        Some(true) => graph.retire(guard),
        Some(false) => {
            let (state, before) = (graph.input(guard, 1), graph.cut_before(guard));
            graph.append(before, Op::Deoptimize(trap), &[state], Stamp::Void);
            graph.delete_unreachable(guard);
        }
        None => {}
    }
}

/// Removes a merge with one end, or a loop without back edges.
fn remove_merge(graph: &mut Graph, merge: NodeId) {
    for phi in graph.phis(merge).collect::<Inputs>() {
        graph.replace(phi, graph.input(phi, 1));
    }
    let end = graph.input(merge, 0);
    if graph.op(merge) == Op::LoopBegin {
        for (node, op) in [(graph.predecessor(end), Op::LoopEntry), (graph.next(merge), Op::Poll)] {
            if graph.op(node) == op {
                graph.remove_fixed(node, NodeId::NONE);
            }
        }
    }
    let before = graph.cut_before(end);
    graph.detach_end(end);
    graph.delete(end);
    graph.link(before, merge);
    graph.retire(merge);
}

fn simplify_if(graph: &mut Graph, split: NodeId) {
    if let Some(holds) = graph.known(Test::that(graph.input(split, 0), true)) {
        graph.fold_split(split, graph.successors(split)[usize::from(!holds)]);
    } else if !select_instead(graph, split, are_constant_ints) && graph.op(graph.predecessor(split)) == Op::Merge {
        thread_if_trivial(graph, graph.predecessor(split));
    }
}

/// Such as those of a boolean, which no branch can beat.
fn are_constant_ints(graph: &Graph, choices: &[[NodeId; 2]]) -> bool {
    choices.as_flattened().iter().all(|&value| matches!(graph.as_constant(value), Some(Constant::Int(_))))
}

/// Replaces an `If` that only chooses between values by `Select`s, if `pays` says so for the pairs that differ.
pub fn select_instead(graph: &mut Graph, split: NodeId, pays: impl Fn(&Graph, &[[NodeId; 2]]) -> bool) -> bool {
    let begins = [0, 1].map(|index| graph.successors(split)[index]);
    let ends = begins.map(|begin| graph.next(begin));
    let is_empty = (0..2).all(|side| graph.op(ends[side]) == Op::End && graph.uses(begins[side]).is_empty());
    if !is_empty || graph.next(ends[0]) != graph.next(ends[1]) {
        return false;
    }
    let (phis, places): (Inputs, _) =
        (graph.phis(graph.next(ends[0])).collect(), ends.map(|end| graph.end_index(end) + 1));
    let values = |graph: &Graph, phi| places.map(|place| graph.input(phi, place));
    let choices: smallvec::SmallVec<_, 4> =
        phis.iter().map(|&phi| values(graph, phi)).filter(|[x, y]| x != y).collect();
    if !pays(graph, &choices) {
        return false;
    }
    for phi in phis {
        let [x, y] = values(graph, phi);
        let choice = graph.value(Op::Select, &[graph.input(split, 0), x, y]);
        graph.set_input(phi, places[0], choice);
    }
    graph.fold_split(split, begins[0]);
    true
}
