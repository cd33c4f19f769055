//! Replaces a branch that the processor is likely to mispredict by computing both ways and choosing, where both are
//! cheap and have no effects. The profile cannot see patterns, so any branch that often goes each way counts.

use super::arms;
use super::canonicalize::{self, select_instead};
use crate::classfile::arithmetic::BinaryOp;
use crate::compiler::ir::{Graph, NodeId, Op};

const LEAST_PROBABILITY: f32 = 0.12;
/// In instructions: the moves, and what is computed in vain.
const MOST_COST: u32 = 5;

pub fn run(graph: &mut Graph) {
    // Inner branches come later, and removing them may empty the arms of outer ones.
    for split in graph.ids_since(0).rev() {
        let is_candidate = |graph: &Graph| graph.op(split) == Op::If && is_unpredictable(graph, split);
        if is_candidate(graph) && arms::empty(graph, split) {
            canonicalize::run(graph);
        }
        if is_candidate(graph) && select_instead(graph, split, is_cheap) {
            canonicalize::run(graph);
        }
    }
}

fn is_unpredictable(graph: &Graph, split: NodeId) -> bool {
    matches!(graph.op(graph.input(split, 0)), Op::Compare(_))
        && graph.successors(split).iter().all(|&way| graph.probability(way) >= LEAST_PROBABILITY)
}

fn is_cheap(graph: &Graph, choices: &[[NodeId; 2]]) -> bool {
    let cost = |&[x, y]: &[NodeId; 2]| 1 + own_cost(graph, x, MOST_COST) + own_cost(graph, y, MOST_COST);
    choices.iter().all(|&[x, _]| !graph.kind(x).is_floating()) && choices.iter().map(cost).sum::<u32>() <= MOST_COST
}

/// The work that only this one use needs, counted up to about `budget`.
fn own_cost(graph: &Graph, node: NodeId, budget: u32) -> u32 {
    let op = graph.op(node);
    if !op.is_value_numbered() || graph.uses(node).len() != 1 || matches!(op, Op::Parameter(_) | Op::Pi(_)) {
        return 0;
    }
    match op {
        Op::Binary(BinaryOp::Div | BinaryOp::Rem) | Op::Read { .. } => MOST_COST,
        _ if budget == 0 => MOST_COST,
        _ => 1 + graph.inputs(node).iter().map(|&input| own_cost(graph, input, budget - 1)).sum::<u32>(),
    }
}
