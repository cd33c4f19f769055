//! Moves invariant guards and loads to before their loops. Invariant arithmetic floats out by itself.
//!
//! A guard is moved on speculation: it may fail on an entry on which the loop would not have reached it. That failure
//! is recorded for this one guard, which then stays where it is.

use super::{LoopView, find_loops, hoisted_trap, trap_at};
use crate::classfile::Kind;
use crate::compiler::ir::{Access, Alias, Comparison, Graph, NodeId, Op, Stamp};

pub fn run(graph: &mut Graph) {
    let Some((cfg, loops)) = find_loops(graph) else { return };
    for id in loops {
        let mut view = LoopView::new(graph, &cfg, id);
        let (entry, state) = (view.entry(graph), view.entry_state(graph));
        let mut killed: Vec<Alias> = view.body.iter().filter_map(|&(node, _)| graph.op(node).kills()).collect();
        killed.dedup();
        let mut moved = Vec::new();
        for (node, block) in std::mem::take(&mut view.body) {
            let op = graph.op(node);
            // Before the loop, a node would run more often than on a path that the loop seldom takes.
            let pays = view.always_runs(block) || cfg[block].frequency >= view.entry_frequency();
            if let (Op::Load(access), Some(state), true) = (op, state, pays)
                && is_unchanged(access.alias, &killed)
            {
                check_before_loop(graph, &mut view, node, state);
            }
            if !matches!(op, Op::Guard { .. } | Op::Load(_))
                || !pays
                || graph.operands(node).iter().any(|&input| view.varies(graph, input))
            {
                continue;
            }
            let is_movable = match (op, state) {
                (Op::Load(access), _) => is_unchanged(access.alias, &killed) && !access.is_ordered,
                (_, Some(state)) => retarget(graph, node, state).is_some(),
                _ => false,
            };
            if !is_movable {
                continue;
            }
            // Each way through the loop may have had its own.
            if let Some(&twin) = moved.iter().find(|&&other| are_same_load(graph, node, other)) {
                graph.remove_fixed(node, twin);
            } else {
                graph.unlink(node);
                graph.insert_before(entry, node);
                view.variance.insert(node, false);
                moved.push(node);
            }
        }
    }
}

/// Gives an invariant element a range check of its own, where only several checks in the loop show that it exists.
fn check_before_loop(graph: &mut Graph, view: &mut LoopView, load: NodeId, state: NodeId) -> Option<()> {
    let (Op::Load(access), &[array, index, anchor]) = (graph.op(load), graph.inputs(load)) else { return None };
    let is_element = access == Access::element(access.kind) && graph.kind(index.some()?) == Kind::Int;
    (is_element && graph.op(anchor.some()?) == Op::Anchor && graph.object_stamp(array.some()?).is_non_null)
        .then_some(())?;
    (view.varies(graph, anchor) && !view.varies(graph, array) && !view.varies(graph, index)).then_some(())?;
    let trap = hoisted_trap(graph, trap_at(graph, load))?;
    graph.origin = graph.position(load);
    let length = graph.value(Op::ArrayLength, &[array]);
    let exists = graph.compare(Comparison::Below, index, length);
    let guard = graph.add(Op::Guard { expected: !exists.is_negated, trap }, &[exists.node, state], Stamp::Void);
    graph.insert_before(view.entry(graph), guard);
    graph.set_input(load, 2, guard);
    Some(())
}

fn are_same_load(graph: &Graph, x: NodeId, y: NodeId) -> bool {
    let key = |load| (graph.stamp(load), graph.unrefined(graph.input(load, 0)), graph.input(load, 1));
    matches!(graph.op(x), Op::Load(_)) && graph.op(x) == graph.op(y) && key(x) == key(y)
}

fn is_unchanged(alias: Alias, killed: &[Alias]) -> bool {
    // Nothing says that a foreign address is valid before the loop.
    !matches!(alias, Alias::Any | Alias::Foreign) && !killed.iter().any(|&other| other == alias || other == Alias::Any)
}

/// Makes a guard deoptimize to the loop's entry.
fn retarget(graph: &mut Graph, guard: NodeId, state: NodeId) -> Option<()> {
    let Op::Guard { expected, trap } = graph.op(guard) else { return None };
    graph.set_op(guard, Op::Guard { expected, trap: hoisted_trap(graph, trap)? });
    graph.set_input(guard, 1, state);
    Some(())
}
