//! Counted loops: those that test, on each round, a counter with a constant stride against an invariant limit.

use super::LoopView;
use crate::classfile::Kind;
use crate::classfile::arithmetic::BinaryOp::{Add, Div, Shr, Sub};
use crate::compiler::ir::{BlockId, Comparison, Graph, IntegerStamp, NodeId, Op, Probability, Test};

/// Keeps sums of strides and offsets far from overflow.
const LARGEST_STRIDE: i64 = 1 << 20;

/// How the tested value, going in the direction of its stride, compares with the limit while the loop goes on.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Bound {
    Before,
    UpTo,
    /// It differs. That is the same as `Before`, unless the counter starts past the limit.
    Unequal,
}

#[derive(Clone, Copy)]
pub(super) struct Counted {
    pub phi: NodeId,
    pub stride: i64,
    /// The phi plus `offset`.
    pub tested: NodeId,
    pub offset: i64,
    pub limit: NodeId,
    pub bound: Bound,
    pub split: NodeId,
    /// The successors of the split.
    pub stay: BlockId,
    pub exit: BlockId,
}

impl LoopView<'_> {
    pub(super) fn counted(&mut self, graph: &Graph) -> Option<Counted> {
        self.natural.blocks().find_map(|block| self.counted_at(graph, block))
    }

    /// Makes a counted loop of one whose counters walk towards each other: while `low < high` holds and each moves by
    /// one, it is the same as `low < middle`.
    pub(super) fn fix_meeting_point(&mut self, graph: &mut Graph) -> Option<()> {
        let header = &self.cfg[self.natural.header];
        let (Op::If, &[yes, no]) = (graph.op(header.end), &header.successors[..]) else { return None };
        let condition = graph.input(header.end, 0);
        let (Op::Compare(Comparison::Less), &[low, high]) = (graph.op(condition), graph.inputs(condition)) else {
            return None;
        };
        let strides = [low, high].map(|phi| graph.as_integer(self.stride(graph, phi)?));
        let stays_while_less = self.natural.contains(yes) && !self.natural.contains(no);
        (strides == [Some(1), Some(-1)] && graph.kind(low) == Kind::Int && stays_while_less).then_some(())?;
        let [first, last] = [low, high].map(|phi| graph.convert(graph.input(phi, 1), Kind::Long));
        let sum = graph.binary(Add, first, last);
        let raised = graph.binary_with(Add, sum, 1);
        let middle = graph.binary_with(Shr, raised, 1);
        let middle = graph.convert(middle, Kind::Int);
        let test = graph.unique(Op::Compare(Comparison::Less), &[low, middle], |graph| graph.stamp(condition));
        graph.set_input(header.end, 0, test);
        Some(())
    }

    /// Sets the probabilities of the test, for a loop that is left with this many rounds for each entry.
    pub(super) fn expect_rounds(&self, graph: &mut Graph, counted: &Counted, rounds: f32) {
        let leaves = 1.0 / (rounds + 1.0);
        for (block, probability) in [(counted.exit, leaves), (counted.stay, 1.0 - leaves)] {
            graph.set_op(self.cfg[block].begin, Op::Begin(Probability::new(probability)));
        }
    }

    fn counted_at(&mut self, graph: &Graph, block: BlockId) -> Option<Counted> {
        let (split, &[yes, no]) = (self.cfg[block].end, &self.cfg[block].successors[..]) else { return None };
        let stays_if = self.natural.contains(yes);
        if graph.op(split) != Op::If || stays_if == self.natural.contains(no) || !self.always_runs(block) {
            return None;
        }
        let condition = graph.input(split, 0);
        let (Op::Compare(comparison), &[x, y]) = (graph.op(condition), graph.inputs(condition)) else { return None };
        let (tested, limit) = if self.varies(graph, x) { (x, y) } else { (y, x) };
        let (phi, offset) = graph.as_binary_with(tested, Add).unwrap_or((tested, 0));
        let stride = graph.as_integer(self.stride(graph, phi)?)?;
        let is_small = |value: i64| (-LARGEST_STRIDE..=LARGEST_STRIDE).contains(&value);
        let bound = match (comparison, stays_if) {
            _ if stride == 0 || !is_small(stride) || !is_small(offset) || self.varies(graph, limit) => return None,
            (Comparison::Less, true) if (tested == x) == (stride > 0) => Bound::Before,
            (Comparison::Less, false) if (tested == y) == (stride > 0) => Bound::UpTo,
            (Comparison::Equal, false) if stride.abs() == 1 => Bound::Unequal,
            _ => return None,
        };
        let (stay, exit) = if stays_if { (yes, no) } else { (no, yes) };
        Some(Counted { phi, stride, tested, offset, limit, bound, split, stay, exit })
    }
}

impl Counted {
    /// The tested value on the first round.
    pub fn start(&self, graph: &mut Graph) -> NodeId {
        graph.binary_with(Add, graph.input(self.phi, 1), self.offset)
    }

    /// That `x` comes before `y` in the direction of the stride.
    pub fn precedes(&self, graph: &mut Graph, x: NodeId, y: NodeId) -> Test {
        if self.stride > 0 { graph.compare(Comparison::Less, x, y) } else { graph.compare(Comparison::Less, y, x) }
    }

    /// That the loop goes on for this tested value and this limit.
    pub fn admits(&self, graph: &mut Graph, tested: NodeId, limit: NodeId) -> Test {
        if self.bound == Bound::UpTo {
            !self.precedes(graph, limit, tested)
        } else {
            self.precedes(graph, tested, limit)
        }
    }

    /// How far the last value that passes the test is from the limit, at least.
    fn gap(&self) -> i64 {
        if self.bound == Bound::UpTo { 0 } else { self.stride.signum() }
    }

    /// What must hold at the entry for the counter to move steadily to its limit, and never to wrap.
    pub fn preconditions(&self, graph: &mut Graph) -> [Test; 3] {
        let (kind, initial, start) = (graph.kind(self.phi), graph.input(self.phi, 1), self.start(graph));
        let all = IntegerStamp::of(kind);
        let fits = |graph: &mut Graph, value: NodeId, addend: i64| {
            let edge = graph.integer(kind, if addend > 0 { all.max - addend } else { all.min - addend });
            !if addend > 0 {
                graph.compare(Comparison::Less, edge, value)
            } else {
                graph.compare(Comparison::Less, value, edge)
            }
        };
        // Both the phi and the tested value take one more stride after the last value that passes.
        let lead = if self.stride > 0 { (-self.offset).max(0) } else { (-self.offset).min(0) };
        let is_ordered =
            if self.bound == Bound::Unequal { !self.precedes(graph, self.limit, start) } else { graph.truth(true) };
        [fits(graph, initial, self.offset), fits(graph, self.limit, self.stride + lead - self.gap()), is_ordered]
    }

    /// The values of the phi, where the preconditions hold.
    pub fn range(&self, graph: &Graph) -> IntegerStamp {
        let (initial, limit) = (graph.integer_stamp(graph.input(self.phi, 1)), graph.integer_stamp(self.limit));
        let (all, beyond) = (IntegerStamp::of(graph.kind(self.phi)), self.stride - self.offset - self.gap());
        match self.stride > 0 {
            true => IntegerStamp::range(initial.min, limit.max.saturating_add(beyond).clamp(initial.max, all.max)),
            false => IntegerStamp::range(limit.min.saturating_add(beyond).clamp(all.min, initial.min), initial.max),
        }
    }

    /// As a long, how far the tested value can move and still pass, where it passes at first and the preconditions
    /// hold. For a long counter it is unsigned.
    pub fn distance(&self, graph: &mut Graph) -> NodeId {
        let start = self.start(graph);
        let [start, limit] = [start, self.limit].map(|value| graph.convert(value, Kind::Long));
        let difference =
            if self.stride > 0 { graph.binary(Sub, limit, start) } else { graph.binary(Sub, start, limit) };
        graph.binary_with(Add, difference, -self.gap().abs())
    }

    /// How many rounds pass the test after the first, for a [`distance`](Self::distance) that is not negative.
    pub fn later_rounds(&self, graph: &mut Graph, distance: NodeId) -> NodeId {
        let stride = graph.integer(Kind::Long, self.stride.abs());
        graph.value(Op::Binary(Div), &[distance, stride, NodeId::NONE])
    }

    /// How many rounds pass the test, if that is a constant.
    pub fn constant_rounds(&self, graph: &mut Graph) -> Option<u64> {
        let start = self.start(graph);
        let (start, limit) = (i128::from(graph.as_integer(start)?), i128::from(graph.as_integer(self.limit)?));
        self.preconditions(graph).iter().all(|&test| graph.known(test) == Some(true)).then_some(())?;
        let distance = (limit - start - i128::from(self.gap())) * i128::from(self.stride.signum());
        u64::try_from(distance.div_euclid(self.stride.abs().into()).max(-1) + 1).ok()
    }
}
