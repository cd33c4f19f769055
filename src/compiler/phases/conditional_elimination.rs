//! Conditional elimination: removes the guards and branches that dominating ones have decided.
//!
//! One walk down the dominator tree carries facts: the outcomes of conditions, the stamps of objects and the ranges of
//! integers. Each fact names the anchor from which it holds, and what depended on a removed check moves there. A guard
//! can itself be moved, so it serves as the anchor only of what it shows alone.

use std::hash::Hash;

use rustc_hash::FxHashMap;

use super::canonicalize;
use crate::compiler::ir::Comparison::{self, Below, Equal, Less};
use crate::compiler::ir::{Cfg, Graph, IntegerStamp, NodeId, ObjectStamp, Op, Test, decide_by_ranges, decide_by_type};

pub fn run(graph: &mut Graph) {
    let cfg = Cfg::new(graph);
    let (mut facts, mut postponed) = (Facts::default(), Vec::new());
    let mut path = Vec::new();
    for block in cfg.dominator_order() {
        while let Some((_, mark)) = path.pop_if(|&mut (open, _)| open != cfg[block].dominator) {
            facts.forget_since(mark);
        }
        path.push((block, facts.anchors.len()));
        let mut node = cfg[block].begin;
        if let Some(split) = graph.predecessor(node).some().filter(|&split| graph.op(split) == Op::If) {
            facts.learn(graph, Test::that(graph.input(split, 0), graph.next(split) == node), node);
        }
        while node != cfg[block].end {
            node = graph.next(node);
            if let Op::If | Op::Guard { .. } = graph.op(node) {
                // Removing a check makes later values equal to earlier ones, and so later checks too.
                canonicalize::values_only(graph, &mut postponed);
                visit_check(graph, &mut facts, node);
            }
        }
    }
    postponed.into_iter().for_each(|node| graph.touch(node));
}

fn visit_check(graph: &mut Graph, facts: &mut Facts, check: NodeId) {
    let condition = graph.input(check, 0);
    match (facts.decide(graph, condition), graph.op(check)) {
        (Some((holds, anchor)), op) => {
            let dependent = if op == Op::If { graph.successors(check)[usize::from(!holds)] } else { check };
            anchor.inspect(|&anchor| graph.replace_uses(dependent, anchor));
            let truth = graph.truth(holds);
            graph.set_condition(check, truth);
        }
        (None, Op::Guard { expected, .. }) => facts.learn(graph, Test::that(condition, expected), check),
        _ => {}
    }
}

/// An index in [`Facts::anchors`]. Of two facts that hold at once, the one with the higher index came later.
type Since = usize;
type Fact<V> = (V, Since);

/// A map whose newest entries can be taken back.
struct Scoped<K, V> {
    entries: FxHashMap<K, Fact<V>>,
    overwritten: Vec<(Since, K, Option<Fact<V>>)>,
}

impl<K, V> Default for Scoped<K, V> {
    fn default() -> Self {
        Scoped { entries: FxHashMap::default(), overwritten: Vec::new() }
    }
}

impl<K: Copy + Eq + Hash, V: Copy> Scoped<K, V> {
    fn get(&self, key: K) -> Option<Fact<V>> {
        self.entries.get(&key).copied()
    }

    fn set(&mut self, key: K, value: V, since: Since) {
        self.overwritten.push((since, key, self.entries.insert(key, (value, since))));
    }

    fn forget_since(&mut self, mark: Since) {
        while let Some((_, key, old)) = self.overwritten.pop_if(|(since, ..)| *since >= mark) {
            match old {
                Some(old) => self.entries.insert(key, old),
                None => self.entries.remove(&key),
            };
        }
    }
}

#[derive(Default)]
struct Facts {
    anchors: Vec<NodeId>,
    /// For each of those: whether its stamps and ranges build on earlier facts.
    is_derived: Vec<bool>,
    /// By op and inputs, which outlast the condition's node.
    outcomes: Scoped<(Op, NodeId, NodeId), bool>,
    objects: Scoped<NodeId, ObjectStamp>,
    ranges: Scoped<NodeId, IntegerStamp>,
}

fn key(graph: &Graph, condition: NodeId) -> (Op, NodeId, NodeId) {
    let input = |index| graph.inputs(condition).get(index).map_or(NodeId::NONE, |&input| graph.unrefined(input));
    (graph.op(condition), input(0), input(1))
}

impl Facts {
    fn forget_since(&mut self, mark: Since) {
        self.anchors.truncate(mark);
        self.is_derived.truncate(mark);
        self.outcomes.forget_since(mark);
        self.objects.forget_since(mark);
        self.ranges.forget_since(mark);
    }

    fn learn(&mut self, graph: &Graph, test: Test, anchor: NodeId) {
        if graph.known(test).is_some() {
            return;
        }
        let (since, (op, x, y)) = (self.anchors.len(), key(graph, test.node));
        self.anchors.push(anchor);
        self.is_derived.push(false);
        self.outcomes.set((op, x, y), !test.is_negated, since);
        if let Some((_, stamp)) = graph.object_fact(test) {
            let known = self.objects.get(x).map_or(stamp, |(known, _)| known.join(stamp, graph.host));
            self.is_derived[since] = known != stamp;
            self.objects.set(x, known, since);
        } else if let Op::Compare(comparison) = op
            && graph.is_integer(x)
        {
            let ((left, left_since), (right, right_since)) = (self.range(graph, x), self.range(graph, y));
            self.is_derived[since] = left_since.or(right_since).is_some();
            for (node, range) in [x, y].into_iter().zip(narrow(comparison, !test.is_negated, left, right)) {
                if let Some(range) = range.filter(|_| graph.as_constant(node).is_none()) {
                    self.ranges.set(node, range, since);
                }
            }
        }
    }

    fn range(&self, graph: &Graph, node: NodeId) -> (IntegerStamp, Option<Since>) {
        self.ranges.get(node).map_or((graph.integer_stamp(node), None), |(range, since)| (range, Some(since)))
    }

    /// The outcome of a condition, with the anchor from which on it is certain, if there is one before the check.
    fn decide(&self, graph: &Graph, condition: NodeId) -> Option<(bool, Option<NodeId>)> {
        let (op, x, y) = key(graph, condition);
        if let Some((holds, since)) = self.outcomes.get((op, x, y)) {
            return Some((holds, Some(self.anchors[since])));
        }
        let (holds, since) = match op {
            Op::Compare(comparison) if graph.is_integer(x) => self.decide_integers(graph, comparison, x, y),
            Op::Compare(Equal) if graph.object_stamp(y).is_null => self
                .objects
                .get(x)
                .filter(|(stamp, _)| stamp.is_null || stamp.is_non_null)
                .map(|(stamp, since)| (stamp.is_null, since)),
            Op::InstanceOf(test) => {
                let (stamp, since) = self.objects.get(x)?;
                let is_non_null = stamp.is_non_null || graph.object_stamp(graph.input(condition, 0)).is_non_null;
                let passes = if stamp.is_null { test.allows_null } else { decide_by_type(test, stamp, graph.host)? };
                (is_non_null || passes == test.allows_null).then_some((passes, since))
            }
            _ => None,
        }?;
        let mut ranges = [x, y].into_iter().filter_map(|operand| self.ranges.get(operand));
        let needs_others = self.is_derived[since] || ranges.any(|(_, other)| other != since);
        let is_guard = matches!(graph.op(self.anchors[since]), Op::Guard { .. });
        Some((holds, (!(is_guard && needs_others)).then_some(self.anchors[since])))
    }

    fn decide_integers(&self, graph: &Graph, comparison: Comparison, x: NodeId, y: NodeId) -> Option<(bool, Since)> {
        let ((left, left_since), (right, right_since)) = (self.range(graph, x), self.range(graph, y));
        let by_ranges = left_since.max(right_since);
        let shown = |comparison, x, y| self.outcomes.get((Op::Compare(comparison), x, y)).filter(|&(holds, _)| holds);
        let (holds, (_, since)) = match comparison {
            _ if let Some(holds) = decide_by_ranges(comparison, left, right) => return Some((holds, by_ranges?)),
            // 0 <= x < y, which for a y that is not negative is also all that `Below` says
            Below if left.min >= 0 => (true, shown(Less, x, y)?),
            Less if let Some(fact) = shown(Below, x, y).filter(|_| right.min >= 0) => (true, fact),
            Less => (false, shown(Less, y, x)?),
            Equal => (false, shown(Less, x, y).or(shown(Less, y, x))?),
            _ => return None,
        };
        Some((holds, by_ranges.map_or(since, |other| other.max(since))))
    }
}

/// The ranges of two operands, given the outcome of their comparison.
fn narrow(comparison: Comparison, holds: bool, x: IntegerStamp, y: IntegerStamp) -> [Option<IntegerStamp>; 2] {
    let within = |stamp: IntegerStamp, min: i64, max: i64| stamp.join(IntegerStamp { min, max, bits: -1 });
    match (comparison, holds) {
        (Equal, true) => [x.join(y); 2],
        (Equal, false) if y.min == y.max && x.min == y.min => [within(x, x.min.saturating_add(1), x.max), None],
        (Less, true) => [within(x, x.min, y.max.saturating_sub(1)), within(y, x.min.saturating_add(1), y.max)],
        (Less, false) => [within(x, y.min, x.max), within(y, y.min, x.max)],
        (Below, true) if y.min >= 0 => [within(x, 0, y.max - 1), within(y, x.min.max(0).saturating_add(1), y.max)],
        // It narrows nothing, but what is learnt of the two later may build on it.
        (Below, true) => [Some(x), Some(y)],
        _ => [None; 2],
    }
}
