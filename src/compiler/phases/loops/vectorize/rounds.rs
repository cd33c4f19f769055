//! How many rounds a kernel may make. Too low an answer is harmless, since the scalar loop makes the others.

use super::Outcome;
use super::body::{Body, Element};
use crate::classfile::Kind;
use crate::classfile::arithmetic::BinaryOp::{Add, Div, Mul, Sub, UShr};
use crate::compiler::ir::{Alias, Comparison, Graph, IntegerStamp, NodeId, Op, Test};
use crate::compiler::phases::loops::LoopView;

/// More rounds than any array has elements.
pub(super) const UNLIMITED: i64 = 1 << 31;
const LARGEST_STEP: i64 = 1 << 20;

/// A test between an invariant and a value that moves by a constant on each round.
pub(super) struct Limit {
    moving: NodeId,
    step: i64,
    bound: NodeId,
    holds: Holds,
}

/// How the moving value must compare with the bound.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Holds {
    Less,
    AtMost,
    Greater,
    AtLeast,
    /// Less, and not negative.
    Below,
    Unequal,
}

impl Limit {
    pub fn of(graph: &mut Graph, view: &mut LoopView, test: Test) -> Option<Limit> {
        let (Op::Compare(comparison), &[x, y]) = (graph.op(test.node), graph.inputs(test.node)) else { return None };
        let (moving, bound) = if view.varies(graph, x) { (x, y) } else { (y, x) };
        (graph.is_integer(x) && !view.varies(graph, bound)).then_some(())?;
        let step = view.step(graph, moving).and_then(|step| graph.as_integer(step))?;
        let holds = match (comparison, test.is_negated, moving == x) {
            _ if step == 0 || !(-LARGEST_STEP..=LARGEST_STEP).contains(&step) => return None,
            (Comparison::Less, false, true) => Holds::Less,
            (Comparison::Less, false, false) => Holds::Greater,
            (Comparison::Less, true, true) => Holds::AtLeast,
            (Comparison::Less, true, false) => Holds::AtMost,
            (Comparison::Below, false, true) => Holds::Below,
            (Comparison::Equal, true, _) if step.abs() == 1 => Holds::Unequal,
            _ => return None,
        };
        Some(Limit { moving, step, bound, holds })
    }

    pub fn within_array(graph: &mut Graph, element: &Element) -> Limit {
        let Alias::Array(stored) = element.access.alias else { unreachable!("an element is in an array") };
        // A string keeps chars in an array of bytes.
        let (length, excess) =
            (graph.value(Op::ArrayLength, &[element.array]), u32::from(element.access.scale) - stored.size_shift());
        let bound = graph.binary_with(UShr, length, excess.into());
        Limit { moving: element.index, step: element.step, bound, holds: Holds::Below }
    }

    /// Whether the test is sure to fail on the round after those that [`Limit::rounds`] counts.
    pub fn is_exact(&self, graph: &Graph) -> bool {
        let (bound, all) = (graph.integer_stamp(self.bound), IntegerStamp::of(Kind::Int));
        graph.kind(self.moving) == Kind::Int
            && match (self.holds, self.step) {
                (Holds::Less, 1) | (Holds::Greater, -1) => true,
                (Holds::AtMost, 1) => bound.max < all.max,
                (Holds::AtLeast, -1) => bound.min > all.min,
                _ => false,
            }
    }

    /// As a long, how many rounds pass before one fails or the value wraps. It may be negative for none.
    pub fn rounds(&self, graph: &mut Graph, view: &mut LoopView) -> NodeId {
        let (kind, first, rises) = (graph.kind(self.moving), view.first(graph, self.moving), self.step >= 0);
        let (all, none) = (IntegerStamp::of(kind), graph.integer(Kind::Long, 0));
        if self.holds == Holds::Unequal {
            let gap = if rises { graph.binary(Sub, self.bound, first) } else { graph.binary(Sub, first, self.bound) };
            return if kind == Kind::Int { graph.value(Op::ZeroExtend, &[gap]) } else { gap };
        }
        // The value must stay between two ends. Each is a node, and 1 if that itself is excluded.
        let (least, greatest) = ((graph.integer(kind, all.min), 0), (graph.integer(kind, all.max), 0));
        let [low, high] = match self.holds {
            Holds::Less => [least, (self.bound, 1)],
            Holds::AtMost => [least, (self.bound, 0)],
            Holds::Greater => [(self.bound, 1), greatest],
            Holds::AtLeast => [(self.bound, 0), greatest],
            _ => [(graph.integer(kind, 0), 0), (self.bound, 1)],
        };
        let [is_above, is_below] = [(low.0, first, low.1), (first, high.0, high.1)].map(|(x, y, gap)| match gap {
            0 => !graph.compare(Comparison::Less, y, x),
            _ => graph.compare(Comparison::Less, x, y),
        });
        let ((end, gap), is_past_start, is_before_end) =
            if rises { (high, is_above, is_below) } else { (low, is_below, is_above) };
        let mut rounds = graph.integer(Kind::Long, UNLIMITED);
        if self.step != 0 {
            let [first, end] = [first, end].map(|value| graph.convert(value, Kind::Long));
            let distance = if rises { graph.binary(Sub, end, first) } else { graph.binary(Sub, first, end) };
            let (distance, step) =
                (graph.binary_with(Add, distance, self.step.abs() - gap), graph.integer(Kind::Long, self.step.abs()));
            rounds = graph.value(Op::Binary(Div), &[distance, step, NodeId::NONE]);
        }
        // Between longs, the distance to an end that has been passed may wrap and look positive.
        if kind == Kind::Long || self.step == 0 {
            rounds = graph.select(is_before_end, rounds, none);
        }
        graph.select(is_past_start, rounds, none)
    }
}

/// A store and another access that may meet in a way that a kernel, which loads before it stores, gets wrong.
pub(super) struct Overlap {
    store: Element,
    other: Element,
    /// They clash if the store is at least this many rounds ahead of the other, and less than a pass.
    least_lead: i64,
}

impl Overlap {
    /// Those that only the run can rule out. The `forwarded` loads have been given a stored value.
    pub fn all(graph: &Graph, body: &Body, forwarded: &[NodeId], lanes: u32) -> Outcome<Vec<Overlap>> {
        let mut overlaps = Vec::new();
        for (place, &store) in body.elements.iter().enumerate().filter(|(_, element)| element.is_store) {
            for (others_place, &other) in body.elements.iter().enumerate() {
                let is_later = others_place >= place;
                let is_forwarded = forwarded.contains(&other.node) && other.is_same_as(&store, graph);
                if other.access.alias != store.access.alias || (is_later && other.is_store) || is_forwarded {
                    continue;
                }
                let overlap = Overlap { store, other, least_lead: if is_later { 0 } else { 1 } };
                let lead = store.distance_from(&other, graph).map(|distance| distance * store.step);
                let clashes = lead.map(|lead| (overlap.least_lead..lanes.into()).contains(&lead));
                match (clashes.filter(|_| overlap.keeps_distance()), other.is_in_array_of(&store, graph)) {
                    (Some(false), _) => {}
                    (Some(true), true) => return Err("a round needs what the one before has stored"),
                    _ => overlaps.push(overlap),
                }
            }
        }
        Ok(overlaps)
    }

    /// Whether the two clash on one round at most, after which a kernel can go on.
    pub fn is_passing(&self) -> bool {
        self.other.step == 0
    }

    fn keeps_distance(&self) -> bool {
        (self.store.step, self.store.access.scale) == (self.other.step, self.other.access.scale)
    }

    /// `rounds`, or fewer if the two do clash.
    pub fn restrict(&self, graph: &mut Graph, view: &mut LoopView, rounds: NodeId, lanes: u32) -> NodeId {
        let (store, other) = (&self.store, &self.other);
        let mut if_same = graph.integer(Kind::Long, 0);
        if store.access.scale == other.access.scale {
            let [stored, others] = [store, other].map(|element| view.first(graph, element.index));
            let lead = graph.binary(Sub, stored, others);
            let lead = graph.binary_with(Mul, lead, store.step);
            if_same = if other.step == 0 {
                // The kernel may run until the store comes to the element, which it never does if it is past it.
                let lag = graph.binary_with(Mul, lead, -1);
                let lag = graph.value(Op::ZeroExtend, &[lag]);
                graph.value(Op::Min, &[rounds, lag])
            } else {
                let excess = graph.binary_with(Add, lead, -self.least_lead);
                let clashes = graph.compare_with(Comparison::Below, excess, i64::from(lanes) - self.least_lead);
                graph.select(clashes, if_same, rounds)
            };
        }
        let is_same = graph.compare(Comparison::Equal, store.array, other.array);
        graph.select(is_same, if_same, rounds)
    }
}
