//! Range-check elimination in counted loops, by predication.
//!
//! An index that changes by the same step on each round is in range on all of them if it is on the first and the last,
//! so two guards before the loop replace the one in it. They deoptimize where the loop might have left early, and
//! that failure is recorded for the one check. The same goes for the signed comparisons with which the library checks
//! an index. The counter's stamp is narrowed on the way, and short loops lose their [`polls`].
//! Runs after [`hoist`](super::hoist), which makes array lengths invariant.

use super::counted::{Bound, Counted};
use super::polls::{self, Extent};
use super::{LoopView, find_loops, hoisted_trap};
use crate::classfile::Kind;
use crate::classfile::arithmetic::BinaryOp::{Add, Mul};
use crate::compiler::code::{DeoptReason, Trap};
use crate::compiler::ir::{Access, Builder, Comparison, Finding, Graph, Inputs, NodeId, Op, Path, Stamp, Test};

/// Below this many rounds for each entry, checking each is as cheap as checking both ends.
const FEWEST_ROUNDS: f32 = 2.5;

/// The checks to make before a loop, if it is entered.
struct Predicates {
    entry: NodeId,
    is_entered: Test,
    state: NodeId,
    checks: Vec<(Test, Trap)>,
    /// Whether the length of an array bounds the rounds.
    walks_array: bool,
}

pub fn run(graph: &mut Graph) {
    let Some((cfg, loops)) = find_loops(graph) else { return };
    // From the outside in, since an inner counter often starts from an outer one.
    let loops: Vec<_> = loops.collect();
    let (mut plans, mut extents) = (Vec::new(), Vec::new());
    for &id in loops.iter().rev() {
        let mut view = LoopView::new(graph, &cfg, id);
        let plan = analyze(graph, &mut view);
        extents.push(Extent::of(graph, &mut view, plan.as_ref().is_some_and(|plan| plan.walks_array)));
        plans.extend(plan);
    }
    polls::remove_needless(graph, &cfg, extents.into_iter().rev());
    // These add blocks, so they come once all loops have been looked at.
    plans.iter().filter(|plan| !plan.checks.is_empty()).for_each(|plan| insert(graph, plan));
}

fn analyze(graph: &mut Graph, view: &mut LoopView) -> Option<Predicates> {
    view.fix_meeting_point(graph);
    let (counted, state, entry) = (view.counted(graph)?, view.entry_state(graph)?, view.entry(graph));
    graph.origin = graph.position(view.begin);
    rule_out_overflow(graph, &counted, entry, state)?;
    let range = counted.range(graph);
    let stamp = graph.stamp(counted.phi).join(Stamp::integer(graph.kind(counted.phi), range), graph.host);
    graph.set_stamp(counted.phi, stamp);

    let start = counted.start(graph);
    let (is_entered, walks_array) =
        (counted.admits(graph, start, counted.limit), graph.op(counted.limit) == Op::ArrayLength);
    let mut predicates = Predicates { entry, is_entered, state, checks: Vec::new(), walks_array };
    for (node, block) in view.body.clone() {
        if view.cfg[block].in_loop == Some(view.id) && view.cfg.dominates(counted.stay, block) && graph.is_alive(node) {
            let pays = view.cfg[block].frequency >= FEWEST_ROUNDS * view.entry_frequency();
            let checks = pays.then_some(&mut predicates.checks);
            predicates.walks_array |= eliminate(graph, view, &counted, node, checks) == Some(true);
        }
    }
    Some(predicates)
}

fn rule_out_overflow(graph: &mut Graph, counted: &Counted, entry: NodeId, state: NodeId) -> Option<()> {
    let at = graph.position(counted.split);
    let trap = Trap { reason: DeoptReason::LoopLimit, method: graph.method_at(at), bci: at.bci };
    let preconditions = counted.preconditions(graph);
    let may_hold = |&test: &Test| graph.known(test).unwrap_or_else(|| !graph.host.has_failed(trap));
    preconditions.iter().all(may_hold).then(|| {
        let mut builder = Builder::before(graph, entry);
        preconditions.into_iter().for_each(|test| _ = builder.guard(test, trap, state));
        builder.continue_with(entry);
    })
}

/// Removes a node if it is a guard on an index that the loop's test implies, or that can be added to `checks`. Answers
/// whether the index is known to move within an array, whose length then bounds the rounds.
fn eliminate(
    graph: &mut Graph,
    view: &mut LoopView,
    counted: &Counted,
    guard: NodeId,
    checks: Option<&mut Vec<(Test, Trap)>>,
) -> Option<bool> {
    let Op::Guard { expected, trap } = graph.op(guard) else { return None };
    let condition = graph.input(guard, 0);
    let (Op::Compare(comparison), &[x, y]) = (graph.op(condition), graph.inputs(condition)) else { return None };
    let (index, length) = if view.varies(graph, y) { (y, x) } else { (x, y) };
    let is_upper_bound = expected && index == x;
    let is_range_check = comparison == Comparison::Below && is_upper_bound && graph.integer_stamp(length).min >= 0;
    if !(is_range_check || comparison == Comparison::Less)
        || graph.kind(index) != Kind::Int
        || view.varies(graph, length)
    {
        return None;
    }
    let (step, first) = (view.step(graph, index)?, view.first(graph, index));
    let is_tested =
        (index, length) == (counted.tested, counted.limit) && counted.stride > 0 && counted.bound != Bound::UpTo;
    if !(is_tested && is_upper_bound && graph.integer_stamp(first).min >= 0) {
        let (checks, trap) = (checks?, hoisted_trap(graph, trap)?);
        let distance = counted.distance(graph);
        let rounds = counted.later_rounds(graph, distance);
        // In 64 bits nothing wraps, as long as the distance fits 32.
        let [wide_first, wide_step, wide_length] = [first, step, length].map(|value| graph.convert(value, Kind::Long));
        let moved = graph.binary(Mul, rounds, wide_step);
        let last = graph.binary(Add, wide_first, moved);
        let is_near = if graph.kind(counted.phi) == Kind::Int {
            graph.truth(true)
        } else {
            graph.compare_with(Comparison::Below, distance, 1 << 31)
        };
        let passes = |graph: &mut Graph, value, bound| {
            let test = if index == x {
                graph.compare(comparison, value, bound)
            } else {
                graph.compare(comparison, bound, value)
            };
            if expected { test } else { !test }
        };
        let stays_int = if is_range_check {
            graph.truth(true)
        } else {
            let above_least = graph.binary_with(Add, last, 1 << 31);
            graph.compare_with(Comparison::Below, above_least, 1 << 32)
        };
        let rises_from_zero = graph.integer_stamp(first).min >= 0 && graph.integer_stamp(step).min >= 0;
        let first_passes =
            if is_range_check && rises_from_zero { graph.truth(true) } else { passes(graph, first, length) };
        let tests = [is_near, stays_int, first_passes, passes(graph, last, wide_length)];
        tests.iter().all(|&test| graph.known(test) != Some(false)).then_some(())?;
        checks.extend(tests.map(|test| (test, trap)));
    }
    if is_range_check {
        graph.note(graph.position(guard), Finding::RangeCheckHoisted);
    }
    // The load is now safe on any path through the round.
    for load in Inputs::from(graph.uses(guard)) {
        if let (Op::Load(access), &[array, own, _]) = (graph.op(load), graph.inputs(load))
            && is_range_check
            && (access, own) == (Access::element(access.kind), index)
            && graph.as_unary(length, Op::ArrayLength) == Some(array)
        {
            graph.set_input(load, 2, view.cfg[counted.stay].begin);
        }
    }
    graph.retire(guard);
    let steps = graph.integer_stamp(step);
    let rises_to_length = is_upper_bound && steps.min > 0 && graph.op(length) == Op::ArrayLength;
    Some(is_range_check && !steps.contains(0) || rises_to_length)
}

fn insert(graph: &mut Graph, predicates: &Predicates) {
    const LIKELY: f32 = 0.95;
    let mut builder = Builder::before(graph, predicates.entry);
    let [entered, skipped] = builder.branch(predicates.is_entered, LIKELY);
    let checked = entered.map(|control| {
        builder.control = control;
        predicates.checks.iter().for_each(|&(test, trap)| _ = builder.guard(test, trap, predicates.state));
        builder.control
    });
    let paths: Vec<_> =
        [checked, skipped].into_iter().flatten().map(|control| Path { control, value: NodeId::NONE }).collect();
    builder.join(&paths);
    builder.continue_with(predicates.entry);
}
