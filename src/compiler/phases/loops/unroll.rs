//! Unrolling of counted loops.
//!
//! A loop with a few rounds, all known, becomes straight code, in which the counter is a constant and small arrays can
//! be virtual. A small, long-running loop gets a faster one before it, which makes several rounds for each test, and
//! is itself left with the remaining rounds.

use super::copy::Omit;
use super::counted::Counted;
use super::{LoopView, is_hot, is_hot_and_innermost, restructure_each};
use crate::classfile::arithmetic::BinaryOp::Add;
use crate::compiler::ir::{Builder, Graph, Inputs, IntegerStamp, NodeId, Op};

const MOST_FULL_ROUNDS: u64 = 16;
/// The sizes that full and partial unrolling may grow a body to.
const FULL_BUDGET: usize = 200;
const PARTIAL_BUDGET: usize = 64;
const LARGEST_FACTOR: usize = 4;
/// The fast loop should repeat this often for each entry.
const FEWEST_FAST_ROUNDS: f32 = 4.0;

pub fn fully(graph: &mut Graph) {
    restructure_each(graph, |_, _| true, |graph, view| unroll_fully(graph, view).is_some())
}

fn unroll_fully(graph: &mut Graph, view: &mut LoopView) -> Option<()> {
    let counted = view.counted(graph)?;
    let count = counted.constant_rounds(graph).filter(|&count| count <= MOST_FULL_ROUNDS)? as usize;
    // Around a long loop, the rounds of this one cost next to nothing.
    let cfg = view.cfg;
    let is_around_long_loop =
        || cfg.loops.iter().any(|inner| inner.parent == Some(view.id) && inner.iterations > MOST_FULL_ROUNDS as f32);
    (count <= 1 || is_hot(cfg, view.id) && !is_around_long_loop() && count * view.size(graph) <= FULL_BUDGET)
        .then_some(())?;

    let mut values = view.entry_values(graph);
    let mut builder = Builder::before(graph, view.entry(graph));
    let copy = |_| {
        let round = view.copy_round(&mut builder, &values, Omit { test: Some(&counted), polls: true });
        values.clone_from(&round.next);
        round
    };
    let rounds: Vec<_> = (0..count).map(copy).collect();
    view.enter_with(builder, &values);
    view.join_exits(graph, &rounds);
    // The loop itself is the last round, which leaves at the test.
    graph.fold_split(counted.split, view.cfg[counted.exit].begin);
    Some(())
}

pub fn partially(graph: &mut Graph) {
    restructure_each(graph, is_hot_and_innermost, |graph, view| unroll_partially(graph, view).is_some())
}

fn unroll_partially(graph: &mut Graph, view: &mut LoopView) -> Option<()> {
    (view.exits().count() == 1 && !view.has_calls(graph)).then_some(())?;
    let counted = view.counted(graph)?;
    let affordable = (PARTIAL_BUDGET / view.size(graph)).min((view.natural.iterations / FEWEST_FAST_ROUNDS) as usize);
    let factor = 1 << affordable.min(LARGEST_FACTOR).checked_ilog2().filter(|&power| power > 0)?;

    prepend_fast_loop(graph, view, &counted, factor, |view, builder, phis| {
        (0..factor).fold(phis.into(), |values, round| {
            view.copy_round(builder, &values, Omit { test: Some(&counted), polls: round > 0 }).next
        })
    });
    Some(())
}

/// Puts a loop before this one, which goes on while `factor` more rounds pass the test. `rounds` builds those, as for
/// [`LoopView::build_loop`].
pub(super) fn prepend_fast_loop<'c>(
    graph: &mut Graph,
    view: &mut LoopView<'c>,
    counted: &Counted,
    factor: usize,
    rounds: impl FnOnce(&mut LoopView<'c>, &mut Builder, &[NodeId]) -> Inputs,
) {
    let counter = graph.phis(view.begin).position(|phi| phi == counted.phi).expect("the counter is a phi");
    let (limit, repeats) = (fast_limit(graph, counted, factor), 1.0 - factor as f32 / view.natural.iterations);
    let mut builder = Builder::before(graph, view.entry(graph));
    let mut exit = NodeId::NONE;
    let phis = view.build_loop(&mut builder, |view, builder, phis| {
        let tested = builder.binary_with(Add, phis[counter], counted.offset);
        let test = counted.precedes(builder, tested, limit);
        let control = builder.control;
        let mut ways = builder.append_if(control, test.node, if test.is_negated { 1.0 - repeats } else { repeats });
        ways.rotate_left(test.is_negated.into());
        [builder.control, exit] = ways;
        rounds(view, builder, phis)
    });
    builder.control = exit;
    view.enter_with(builder, &phis);
    view.expect_rounds(graph, counted, (factor - 1) as f32 / 2.0);
}

/// A limit that a tested value is before only if it and the next `factor - 1` pass the real test.
fn fast_limit(graph: &mut Graph, counted: &Counted, factor: usize) -> NodeId {
    let (kind, ahead) = (graph.kind(counted.phi), counted.stride * (factor as i64 - 1));
    let all = IntegerStamp::of(kind);
    // Where subtracting would wrap, it stops at a value that nothing is before.
    let (op, edge) = if ahead > 0 { (Op::Max, all.min + ahead) } else { (Op::Min, all.max + ahead) };
    let edge = graph.integer(kind, edge);
    let limit = graph.value(op, &[counted.limit, edge]);
    graph.binary_with(Add, limit, -ahead)
}
