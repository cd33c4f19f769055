//! Peeling: the first round of a loop is copied before it, where that makes the others simpler. Conditional
//! elimination then drops the guards that the first round has passed, and a "first time" flag becomes a constant.

use super::copy::Omit;
use super::{LoopView, is_hot_and_innermost, is_innermost, restructure_each};
use crate::compiler::ir::{Builder, Graph, NodeId, Op};

const LARGEST_BODY: usize = 80;
const FEWEST_ROUNDS: f32 = 4.0;

pub fn run(graph: &mut Graph) {
    restructure_each(graph, is_hot_and_innermost, |graph, view| {
        let pays = view.natural.iterations >= FEWEST_ROUNDS
            && (has_invariant_guard(graph, view) || has_flag(graph, view))
            && view.size(graph) <= LARGEST_BODY;
        if pays {
            peel(graph, view);
        }
        pays
    })
}

/// Peels the loops that follow links from an object that is made here, as a stream's do to put its stages together. The
/// first round then works on that very object. Answers whether there was one.
pub fn walks_of_new_objects(graph: &mut Graph) -> bool {
    let mut has_peeled = false;
    if graph.nodes().any(|node| graph.op(node) == Op::Phi && walks_new_objects(graph, node)) {
        restructure_each(graph, is_innermost, |graph, view| {
            let pays =
                graph.phis(view.begin).any(|phi| walks_new_objects(graph, phi)) && view.size(graph) <= LARGEST_BODY;
            if pays {
                // Its state is from before the round, so no later phase may put a guard on it.
                let entry = view.entry_with_state(graph);
                peel(graph, view);
                entry.into_iter().for_each(|entry| graph.retire(entry));
            }
            has_peeled |= pays;
            pays
        });
    }
    has_peeled
}

fn walks_new_objects(graph: &Graph, phi: NodeId) -> bool {
    let &[header, first, next] = graph.inputs(phi) else { return false };
    let next = graph.unrefined(next);
    graph.op(header) == Op::LoopBegin
        && graph.is_new_object(first)
        && matches!(graph.op(next), Op::Load(_))
        && graph.unrefined(graph.input(next, 0)) == phi
}

fn peel(graph: &mut Graph, view: &mut LoopView) {
    let values = view.entry_values(graph);
    let mut builder = Builder::before(graph, view.entry(graph));
    let round = view.copy_round(&mut builder, &values, Omit { test: None, polls: true });
    view.enter_with(builder, &round.next);
    view.join_exits(graph, &[round]);
}

/// One that could not be hoisted.
fn has_invariant_guard(graph: &Graph, view: &mut LoopView) -> bool {
    let is_guard =
        |&&(node, block): &&(NodeId, _)| matches!(graph.op(node), Op::Guard { .. }) && view.always_runs(block);
    let conditions: Vec<NodeId> = view.body.iter().filter(is_guard).map(|&(guard, _)| graph.input(guard, 0)).collect();
    conditions.into_iter().any(|condition| !view.varies(graph, condition))
}

/// A tested phi that has one constant on every round but the first.
fn has_flag(graph: &Graph, view: &LoopView) -> bool {
    graph.phis(view.begin).any(|phi| {
        let later = &graph.inputs(phi)[2..];
        later.iter().all(|&value| value == later[0] && graph.as_constant(value).is_some())
            && graph.uses(phi).iter().any(|&user| graph.op(user).is_condition())
    })
}
