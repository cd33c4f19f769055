//! Regroups integer operations, so that those which need nothing from the round before come first.

use rustc_hash::FxHashMap;

use crate::classfile::arithmetic::BinaryOp::{Add, And, Or, Sub, Xor};
use crate::compiler::ir::{Graph, NodeId, Op};
use crate::compiler::phases::loops::LoopView;

struct Chains<'v, 'c> {
    view: &'v mut LoopView<'c>,
    is_carried: FxHashMap<NodeId, bool>,
}

pub(super) fn apply_carried_values_last(graph: &mut Graph, view: &mut LoopView) {
    // A counter is ready long before it is needed.
    let is_carried: FxHashMap<_, _> =
        graph.phis(view.begin).map(|phi| (phi, view.stride(graph, phi).is_none())).collect();
    if !is_carried.values().any(|&is_carried| is_carried) {
        return;
    }
    // Operands are mostly older than their users, so a long chain is regrouped from its start.
    let mut work = view.work(graph);
    work.sort_unstable();
    let mut chains = Chains { view, is_carried };
    for node in work {
        if let Some(regrouped) = chains.regroup(graph, node) {
            graph.replace(node, regrouped);
        }
    }
}

impl Chains<'_, '_> {
    /// `(carried op x) op y = carried op (x op y)`
    fn regroup(&mut self, graph: &mut Graph, node: NodeId) -> Option<NodeId> {
        let (inner, y) = self.split(graph, node)?;
        let (carried, x) = self.split(graph, inner).filter(|_| graph.uses(inner).len() == 1)?;
        let between = match (graph.op(inner), graph.op(node)) {
            (Op::Binary(Sub), Op::Binary(op @ (Add | Sub))) => Op::Binary(if op == Add { Sub } else { Add }),
            (Op::Binary(Add), outer @ Op::Binary(Sub)) => outer,
            (first, second) => (first == second).then_some(first)?,
        };
        graph.origin = graph.position(node);
        let rest = graph.value(between, &[x, y]);
        Some(graph.value(graph.op(inner), &[carried, rest]))
    }

    /// The carried operand and the other, of an operation that can be regrouped.
    fn split(&mut self, graph: &Graph, node: NodeId) -> Option<(NodeId, NodeId)> {
        let (op @ (Op::Binary(Add | Sub | And | Or | Xor) | Op::Min | Op::Max), &[x, y]) =
            (graph.op(node), graph.inputs(node))
        else {
            return None;
        };
        match [x, y].map(|operand| graph.is_integer(node) && self.is_carried(graph, operand)) {
            [true, false] => Some((x, y)),
            [false, true] if op != Op::Binary(Sub) => Some((y, x)),
            _ => None,
        }
    }

    fn is_carried(&mut self, graph: &Graph, node: NodeId) -> bool {
        if let Some(&known) = self.is_carried.get(&node) {
            return known;
        }
        let is_value =
            self.view.varies(graph, node) && (!graph.op(node).is_fixed() || matches!(graph.op(node), Op::Load(_)));
        let is_carried = is_value && graph.inputs(node).iter().any(|&input| self.is_carried(graph, input));
        self.is_carried.insert(node, is_carried);
        is_carried
    }
}
