//! Unswitching: a loop with an invariant branch becomes two loops, one for each way, and the branch chooses between
//! them. Runs after [`hoist`](super::hoist), which makes conditions on fields invariant.

use super::copy::Omit;
use super::{LoopView, is_hot_and_innermost, restructure_each};
use crate::compiler::ir::{Builder, Graph, NodeId, Op};

const LARGEST_BODY: usize = 100;
const FEWEST_ROUNDS: f32 = 8.0;

pub fn run(graph: &mut Graph) {
    restructure_each(graph, is_hot_and_innermost, |graph, view| unswitch(graph, view).is_some())
}

fn unswitch(graph: &mut Graph, view: &mut LoopView) -> Option<()> {
    (!view.has_calls(graph)).then_some(())?;
    let (cfg, often) = (view.cfg, FEWEST_ROUNDS * view.entry_frequency());
    let mut splits = view.natural.blocks().filter(|&block| cfg[block].frequency >= often).map(|block| cfg[block].end);
    let split = splits.find(|&split| graph.op(split) == Op::If && !view.varies(graph, graph.input(split, 0)))?;
    let state = view.entry_state(graph).filter(|_| view.size(graph) <= LARGEST_BODY)?;
    let (condition, [yes, no]) = (graph.input(split, 0), [0, 1].map(|way| graph.successors(split)[way]));

    let (values, probability) = (view.entry_values(graph), graph.probability(yes));
    let mut builder = Builder::before(graph, view.entry(graph));
    let control = builder.control;
    let [if_true, if_false] = builder.append_if(control, condition, probability);
    let mut rounds = Vec::new();
    enter(&mut builder, if_false, state);
    view.build_loop(&mut builder, |view, builder, phis| {
        rounds.push_mut(view.copy_round(builder, phis, Omit::default())).next.clone()
    });
    enter(&mut builder, if_true, state);
    view.enter_with(builder, &values);
    view.join_exits(graph, &rounds);

    graph.fold_split(rounds[0].copy_of(split)?, rounds[0].copy_of(no)?);
    graph.fold_split(split, yes);
    Some(())
}

/// Each of the loops can still have guards moved out of it.
fn enter(builder: &mut Builder, way: NodeId, state: NodeId) {
    builder.control = way;
    builder.effect(Op::LoopEntry, &[state]);
}
