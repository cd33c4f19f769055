//! Unroll and jam (Allen and Cocke), for a sum in a loop within a loop, as in a matrix product.
//!
//! A floating-point sum must keep its order, so each addition waits for the one before, and a sum down a column checks
//! another row each time. But the sums of consecutive outer rounds are independent, and share those checks. A faster
//! outer loop therefore computes four of them side by side, which has no effects, so that its guards can all deoptimize
//! to the start of the first round. Then it makes the four rounds without their inner loops.
//!
//! Runs after [`hoist`](super::hoist), which makes the arrays invariant, and before range-check elimination.

use super::copy::{Omit, Round};
use super::counted::Counted;
use super::unroll::prepend_fast_loop;
use super::{LoopView, is_hot, restructure_each, trap_at};
use crate::classfile::Kind;
use crate::classfile::arithmetic::BinaryOp::{Add, Mul};
use crate::compiler::code::Trap;
use crate::compiler::ir::{Access, Alias, BlockId, Builder, Cfg, Comparison, Graph, Inputs, LoopId, NodeId, Op, Stamp};

const FACTOR: usize = 4;
/// The outermost come first, since their range checks may settle the others'.
const ORDER: [usize; FACTOR] = [0, 3, 1, 2];
const LARGEST_NEST: usize = 80;
/// The processor overlaps shorter inner loops by itself.
const FEWEST_INNER_ROUNDS: f32 = 16.0;
const FEWEST_OUTER_ROUNDS: f32 = 8.0;

struct Nest {
    outer: Counted,
    inner: Counted,
    /// Those of the inner loop.
    phis: Inputs,
    /// The load and the store of a sum that is kept in an array, as in `c[i][j] += …`.
    element: Option<[NodeId; 2]>,
    /// At the start of an outer round.
    state: NodeId,
    /// The fixed nodes from there to the inner loop, and those within it.
    before: Vec<NodeId>,
    within: Vec<NodeId>,
    /// The arrays that the rounds store into, which the sums must not read, each with the trap for when one does.
    stored: Vec<(Alias, NodeId, Trap)>,
    /// How likely the inner loop is to go on.
    repeats: f32,
}

pub fn run(graph: &mut Graph) {
    if graph.nodes().filter(|&node| graph.op(node) == Op::LoopBegin).nth(1).is_some() {
        restructure_each(
            graph,
            |cfg, id| is_hot(cfg, id) && only_inner_loop(cfg, id).is_some(),
            |graph, view| Nest::of(graph, view).map(|nest| nest.jam(graph, view)).is_some(),
        )
    }
}

/// A load and then a store of one element, which is the next one on the next outer round.
fn summed_element(graph: &mut Graph, outer: &mut LoopView, inner: &mut LoopView, body: BlockId) -> Option<[NodeId; 2]> {
    let nodes: Vec<_> = inner.cfg.fixed_nodes(graph, body).collect();
    let (place, access) = nodes.iter().enumerate().find_map(|(place, &node)| match graph.op(node) {
        Op::Store(access) => Some((place, access)),
        _ => None,
    })?;
    let (store, address) = (nodes[place], |node| &graph.inputs(node)[..2]);
    let &load =
        nodes[..place].iter().find(|&&node| graph.op(node) == Op::Load(access) && address(node) == address(store))?;
    let is_plain =
        access == Access::element(access.kind) && access.kind.size_shift() >= 2 && access.kind != Kind::Reference;
    let is_fixed =
        [load, store].iter().flat_map(|&node| &graph.inputs(node)[..3]).all(|&input| !inner.varies(graph, input));
    (is_plain && is_fixed).then_some(())?;
    let step = outer.step(graph, graph.input(store, 1))?;
    matches!(graph.as_integer(step), Some(-1 | 1)).then_some([load, store])
}

/// If it has just a test and a straight body, and both loops are long enough.
fn only_inner_loop(cfg: &Cfg, outer: LoopId) -> Option<LoopId> {
    let mut nested = cfg[outer].blocks().filter_map(|block| cfg[block].in_loop).filter(|&id| id != outer);
    let (Some(inner), Some(_), None) = (nested.next(), nested.next(), nested.next()) else { return None };
    (cfg[inner].iterations >= FEWEST_INNER_ROUNDS && cfg[outer].iterations >= FEWEST_OUTER_ROUNDS).then_some(inner)
}

impl Nest {
    fn of(graph: &mut Graph, view: &mut LoopView) -> Option<Nest> {
        let cfg = view.cfg;
        let mut nested = LoopView::new(graph, cfg, only_inner_loop(cfg, view.id)?);
        let (outer, inner, phis) = (view.counted(graph)?, nested.counted(graph)?, nested.phis(graph));
        let has_shape = cfg[view.natural.header].end == outer.split
            && cfg[nested.natural.header].end == inner.split
            && cfg[nested.natural.header].predecessors[0] == outer.stay
            && view.exits().count() == 1
            && graph.op(graph.next(view.begin)) == Op::Poll;
        let is_alike_each_time = !view.varies(graph, graph.input(inner.phi, 1)) && !view.varies(graph, inner.limit);
        (has_shape && is_alike_each_time).then_some(())?;
        let element = summed_element(graph, view, &mut nested, inner.stay);
        let loads_row = |&(node, _): &(NodeId, _)| graph.op(node) == Op::Load(Access::element(Kind::Reference));
        let pays = element.is_some()
            || phis.iter().any(|&phi| graph.kind(phi).is_floating())
            || phis.len() > 1 && nested.body.iter().any(loads_row);
        (pays && view.size(graph) <= LARGEST_NEST).then_some(())?;

        let blocks = [view.natural.header, outer.stay];
        let before: Vec<_> = blocks.into_iter().flat_map(|block| cfg.fixed_nodes(graph, block)).collect();
        let within: Vec<_> = nested.body.iter().map(|&(node, _)| node).collect();
        let (state, repeats) = (graph.state(graph.next(view.begin))?, graph.probability(cfg[inner.stay].begin));
        let mut nest = Nest { outer, inner, phis, element, state, before, within, stored: Vec::new(), repeats };
        nest.is_independent(graph, view).then_some(())?;
        nest.stored = nest.stores_to_avoid(graph, view)?;
        Some(nest)
    }

    fn ahead(&self) -> impl Iterator<Item = NodeId> {
        self.before.iter().chain(&self.within).copied()
    }

    fn is_of_element(&self, node: NodeId) -> bool {
        self.element.is_some_and(|element| element.contains(&node))
    }

    /// Whether what is to run ahead has no effects, and needs no outer variables but counters.
    fn is_independent(&self, graph: &Graph, view: &mut LoopView) -> bool {
        let is_pure = |node| match graph.op(node) {
            Op::Load(access) => !access.is_ordered && access.alias != Alias::Any,
            op => {
                matches!(op, Op::Guard { .. } | Op::Poll | Op::LoopEntry | Op::Anchor | Op::If | Op::End)
                    || op.begins_block()
            }
        };
        let mut pending: Vec<NodeId> = self.ahead().flat_map(|node| graph.operands(node)).copied().collect();
        pending.extend(self.phis.iter().flat_map(|&phi| &graph.inputs(phi)[1..]));
        let mut seen = Vec::new();
        while let Some(node) = pending.pop() {
            if !view.varies(graph, node) || seen.contains(&node) || self.phis.contains(&node) {
                continue;
            }
            if graph.op(node) == Op::Phi && view.stride(graph, node).is_none() {
                return false;
            }
            seen.push(node);
            pending.extend(graph.inputs(node).iter().filter(|_| graph.floats(node)));
        }
        self.ahead().all(|node| is_pure(node) || self.is_of_element(node))
    }

    fn stores_to_avoid(&self, graph: &Graph, view: &mut LoopView) -> Option<Vec<(Alias, NodeId, Trap)>> {
        let mut stored = Vec::new();
        for (node, _) in view.body.clone() {
            let Some(alias) = graph.op(node).kills() else { continue };
            let is_rival = |&load: &NodeId| matches!(graph.op(load), Op::Load(access) if access.alias == alias);
            let rivals: Inputs = self
                .ahead()
                .filter(is_rival)
                .filter(|&load| !(self.is_of_element(load) && self.is_of_element(node)))
                .collect();
            if rivals.is_empty() && alias != Alias::Any && !self.is_of_element(node) {
                continue;
            }
            let (Alias::Array(_), &[array, ..], trap) = (alias, graph.inputs(node), trap_at(graph, node)) else {
                return None;
            };
            let is_read = rivals.iter().any(|&load| graph.unrefined(graph.input(load, 0)) == graph.unrefined(array));
            let is_read = is_read || rivals.iter().any(|&load| self.is_of_element(load));
            (!is_read && !view.varies(graph, array) && !graph.host.has_failed(trap)).then_some(())?;
            stored.push((alias, array, trap));
        }
        Some(stored)
    }

    fn jam(self, graph: &mut Graph, view: &mut LoopView) {
        let (exit, mut rounds) = (view.cfg[self.inner.exit].begin, Vec::new());
        prepend_fast_loop(graph, view, &self.outer, FACTOR, |view, builder, phis| {
            let sums = self.run_ahead(builder, view, phis);
            sums.iter().fold(phis.into(), |values, sums| {
                let round = view.copy_round(builder, &values, Omit { test: Some(&self.outer), polls: true });
                self.phis.iter().for_each(|phi| builder.set_input(round.copies[phi], 1, sums.copies[phi]));
                if let Some([load, store]) = self.element {
                    // It comes before the poll, whose state has all inner rounds made.
                    let (store, poll) = (round.copies[&store], builder.next(round.copies[&self.within[0]]));
                    builder.set_input(store, 3, sums.copies[&load]);
                    builder.unlink(store);
                    builder.insert_before(poll, store);
                }
                rounds.push_mut(round).next.clone()
            })
        });
        // Each copy of the inner loop starts with its final values, and leaves at once.
        rounds.iter().for_each(|round| graph.fold_split(round.copies[&self.inner.split], round.copies[&exit]));
    }

    /// Builds the jammed loop, given the outer phis. Each answer maps the inner phis, and the element's load, to one
    /// round's final values.
    fn run_ahead(&self, builder: &mut Builder, view: &mut LoopView, values: &[NodeId]) -> [Round; FACTOR] {
        let mut rounds: [Round; FACTOR] = Default::default();
        for (phi, &value) in view.phis(builder).into_iter().zip(values) {
            for (round, number) in rounds.iter_mut().zip(0..) {
                let moved = view.stride(builder, phi).map(|stride| builder.binary_with(Mul, stride, number));
                round.copies.insert(phi, moved.map_or(value, |moved| builder.binary(Add, value, moved)));
            }
        }
        let state = view.copy_value(builder, &mut rounds[0], self.state);
        builder.effect(Op::Poll, &[state]);
        self.before.iter().for_each(|&node| self.copy_side_by_side(builder, view, &mut rounds, node, state));

        let variables = self.begin_inner_loop(builder, view, &mut rounds, state);
        let begin = builder.control;
        builder.effect(Op::Poll, &[state]);
        let mut exit = NodeId::NONE;
        for &node in self.within.iter().filter(|&&node| !self.is_of_element(node)) {
            if node == self.inner.split {
                let (condition, control) = (builder.input(node, 0), builder.control);
                let stays_if = builder.successors(node)[0] == view.cfg[self.inner.stay].begin;
                let condition = view.copy_value(builder, &mut rounds[0], condition);
                let mut ways =
                    builder.append_if(control, condition, if stays_if { self.repeats } else { 1.0 - self.repeats });
                ways.rotate_left(usize::from(!stays_if));
                [builder.control, exit] = ways;
            }
            self.copy_side_by_side(builder, view, &mut rounds, node, state);
        }
        builder.graph.append_end(builder.control, begin);
        for (copy, next, number) in variables {
            let next = view.copy_value(builder, &mut rounds[number], next);
            builder.push_input(copy, next);
        }
        builder.control = exit;
        rounds
    }

    /// Answers with each new phi, the node that is its next value, and its round. The rounds share the counter.
    fn begin_inner_loop(
        &self,
        builder: &mut Builder,
        view: &mut LoopView,
        rounds: &mut [Round],
        state: NodeId,
    ) -> Vec<(NodeId, NodeId, usize)> {
        let mut variables = Vec::new();
        for (number, round) in rounds.iter_mut().enumerate() {
            for &phi in self.phis.iter().filter(|&&phi| phi != self.inner.phi || number == 0) {
                let (first, next) = (builder.input(phi, 1), builder.input(phi, 2));
                variables.push((phi, view.copy_value(builder, round, first), next, number));
            }
            if let Some([load, store]) = self.element {
                let address = view.copy_inputs(builder, round, load);
                let first = builder.emit(builder.op(load), &address, builder.stamp(load));
                variables.push((load, first, builder.input(store, 3), number));
            }
        }
        // Without inner rounds the element must not be written, since another thread may be writing it.
        if let Some([_, store]) = self.element {
            let start = self.inner.start(builder);
            let is_entered = self.inner.admits(builder, start, self.inner.limit);
            builder.effect(
                Op::Guard { expected: !is_entered.is_negated, trap: trap_at(builder, store) },
                &[is_entered.node, state],
            );
        }
        let entry = builder.effect(Op::LoopEntry, &[state]);
        builder.control = builder.add(Op::LoopBegin, &[], Stamp::Void);
        let begin = builder.control;
        builder.append_end(entry, begin);
        let make_phi = |(variable, first, next, number): (NodeId, _, _, usize)| {
            let stamp = builder.stamp(variable);
            let phi = builder.add(Op::Phi, &[begin, first], stamp);
            let sharing = if variable == self.inner.phi { 0..FACTOR } else { number..number + 1 };
            rounds[sharing].iter_mut().for_each(|round| _ = round.copies.insert(variable, phi));
            (phi, next, number)
        };
        variables.into_iter().map(make_phi).collect()
    }

    /// Rounds that would make the same load or check share it. Any other fixed node only serves as an anchor.
    fn copy_side_by_side(
        &self,
        builder: &mut Builder,
        view: &mut LoopView,
        rounds: &mut [Round],
        node: NodeId,
        state: NodeId,
    ) {
        let (op, stamp) = (builder.op(node), builder.stamp(node));
        builder.origin = builder.position(node);
        if !matches!(op, Op::Load(_) | Op::Guard { .. }) {
            let anchor = builder.effect(Op::Anchor, &[]);
            return rounds.iter_mut().for_each(|round| _ = round.copies.insert(node, anchor));
        }
        let mut made: Vec<(Inputs, NodeId)> = Vec::new();
        for number in ORDER {
            let operands = Inputs::from(builder.operands(node));
            let operands: Inputs =
                operands.into_iter().map(|input| view.copy_value(builder, &mut rounds[number], input)).collect();
            let copy = match (made.iter().find(|(others, _)| *others == operands), op, &made[..]) {
                (Some(&(_, same)), ..) => same,
                (_, Op::Load(access), _) => {
                    for &(_, array, trap) in self.stored.iter().filter(|stored| stored.0 == access.alias) {
                        let is_same =
                            builder.unique(Op::Compare(Comparison::Equal), &[operands[0], array], |_| Stamp::Void);
                        builder.effect(Op::Guard { expected: false, trap }, &[is_same, state]);
                    }
                    builder.emit(op, &operands, stamp)
                }
                (_, _, [(first, _), (last, check), ..]) if is_settled_by(builder, view, node, [first[0], last[0]]) => {
                    *check
                }
                _ => builder.effect(op, &[operands[0], state]),
            };
            made.push((operands, copy));
            rounds[number].copies.insert(node, copy);
        }
    }
}

/// Whether a guard is a range check of neighbouring elements in one array, given its first and last condition.
fn is_settled_by(graph: &mut Graph, view: &mut LoopView, guard: NodeId, [first, last]: [NodeId; 2]) -> bool {
    let condition = graph.input(guard, 0);
    matches!((graph.op(guard), graph.op(condition)), (Op::Guard { expected: true, .. }, Op::Compare(Comparison::Below)))
        && graph.input(first, 1) == graph.input(last, 1)
        && graph.op(graph.input(first, 1)) == Op::ArrayLength
        && view
            .step(graph, graph.input(condition, 0))
            .is_some_and(|step| matches!(graph.as_integer(step), Some(-1 | 1)))
}
