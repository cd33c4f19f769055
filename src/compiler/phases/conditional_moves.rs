//! Replaces a branch that the processor is likely to mispredict by computing both ways and choosing, where both are
//! cheap and have no effects. The profile cannot see patterns, so any branch that often goes each way counts.

use super::canonicalize::{self, select_instead};
use super::{arms, three_way};
use crate::classfile::arithmetic::BinaryOp;
use crate::compiler::ir::{Graph, NodeId, Op, UnaryOp};

const LEAST_PROBABILITY: f32 = 0.12;
/// In instructions: the moves, and what is computed in vain.
const MOST_COST: u32 = 5;
const TOO_COSTLY: u32 = 100;

pub fn run(graph: &mut Graph) {
    // Inner branches come later, and removing them may empty the arms of outer ones.
    for split in graph.ids_since(0).rev() {
        let reordered = is_unpredictable(graph, split).then(|| three_way::test_equality_first(graph, split));
        let split = reordered.flatten().unwrap_or(split);
        let is_candidate = |graph: &Graph| is_unpredictable(graph, split);
        if is_candidate(graph) && arms::empty(graph, split) {
            canonicalize::run(graph);
        }
        if is_candidate(graph) && select_instead(graph, split, |graph, choices| is_cheap(graph, split, choices)) {
            canonicalize::run(graph);
        }
    }
}

fn is_unpredictable(graph: &Graph, split: NodeId) -> bool {
    goes_both_ways(graph, split, LEAST_PROBABILITY)
}

/// Whether a node is a branch on a comparison that takes each way at least this often.
pub(super) fn goes_both_ways(graph: &Graph, split: NodeId, least_probability: f32) -> bool {
    graph.op(split) == Op::If
        && matches!(graph.op(graph.input(split, 0)), Op::Compare(_))
        && graph.successors(split).iter().all(|&way| graph.probability(way) >= least_probability)
}

fn is_cheap(graph: &Graph, split: NodeId, choices: &[[NodeId; 2]]) -> bool {
    cost_of_choices(graph, split, choices).is_some_and(|cost| cost <= MOST_COST)
}

/// `None` if one of them would need a branch.
pub(super) fn cost_of_choices(graph: &Graph, split: NodeId, choices: &[[NodeId; 2]]) -> Option<u32> {
    // Floating-point values are chosen by a mask, which only a comparison of their like makes.
    let compared = graph.kind(graph.input(graph.input(split, 0), 0));
    let cost = |&[x, y]: &[NodeId; 2]| {
        let is_possible = !graph.kind(x).is_floating() || graph.kind(x) == compared;
        is_possible.then(|| 1 + own_cost(graph, x, MOST_COST) + own_cost(graph, y, MOST_COST))
    };
    choices.iter().map(cost).sum()
}

/// The work that only this one use needs, counted up to about `budget`.
pub(super) fn own_cost(graph: &Graph, node: NodeId, budget: u32) -> u32 {
    let op = graph.op(node);
    if !op.is_value_numbered() || graph.uses(node).len() != 1 || matches!(op, Op::Parameter(_) | Op::Pi(_)) {
        return 0;
    }
    match op {
        Op::Binary(BinaryOp::Div | BinaryOp::Rem) | Op::Read { .. } | Op::Unary(UnaryOp::Sqrt) => TOO_COSTLY,
        _ if budget == 0 => TOO_COSTLY,
        _ => 1 + graph.inputs(node).iter().map(|&input| own_cost(graph, input, budget - 1)).sum::<u32>(),
    }
}
