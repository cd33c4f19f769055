//! Peeling: the first round of a loop is copied before it, where that makes the others simpler. Conditional
//! elimination then drops the guards that the first round has passed, and a "first time" flag becomes a constant.

use super::copy::Omit;
use super::{LoopView, is_hot_and_innermost, restructure_each};
use crate::compiler::ir::{Builder, Graph, NodeId, Op};

const LARGEST_BODY: usize = 80;
const FEWEST_ROUNDS: f32 = 4.0;

pub fn run(graph: &mut Graph) {
    restructure_each(graph, is_hot_and_innermost, |graph, view| {
        let pays = view.natural.iterations >= FEWEST_ROUNDS
            && (has_invariant_guard(graph, view) || has_flag(graph, view))
            && view.size(graph) <= LARGEST_BODY;
        if pays {
            let values = view.entry_values(graph);
            let mut builder = Builder::before(graph, view.entry(graph));
            let round = view.copy_round(&mut builder, &values, Omit { test: None, polls: true });
            view.enter_with(builder, &round.next);
            view.join_exits(graph, &[round]);
        }
        pays
    })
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
