//! Says why the range checks that are left in loops could not be removed.

use super::{LoopView, find_loops};
use crate::compiler::abi::RuntimeCall;
use crate::compiler::code::{DeoptReason, Trap};
use crate::compiler::ir::{BlockId, Comparison, Graph, NodeId, Op};

/// Each such check with its block's frequency and the reason. Adds floating nodes that nothing uses.
pub fn remaining_range_checks(graph: &mut Graph) -> Vec<(NodeId, f32, &'static str)> {
    let Some((cfg, loops)) = find_loops(graph) else { return Vec::new() };
    let mut checks = Vec::new();
    for id in loops {
        let mut view = LoopView::new(graph, &cfg, id);
        for (node, block) in view.body.clone().into_iter().filter(|&(_, block)| cfg[block].in_loop == Some(id)) {
            checks.extend(reason(graph, &mut view, node, block).map(|reason| (node, cfg[block].frequency, reason)));
        }
    }
    checks
}

fn reason(graph: &mut Graph, view: &mut LoopView, node: NodeId, block: BlockId) -> Option<&'static str> {
    let throws = |&way: &NodeId| graph.op(graph.next(way)) == Op::Runtime(RuntimeCall::NewIndexException);
    let trap = match graph.op(node) {
        Op::If if graph.successors(node).iter().any(throws) => return Some("it has failed before, or has never run"),
        Op::Guard { trap, .. } if trap.reason == DeoptReason::BoundsCheck => trap,
        _ => return None,
    };
    let condition = graph.input(node, 0);
    let (Op::Compare(Comparison::Below), &[index, length]) = (graph.op(condition), graph.inputs(condition)) else {
        return None;
    };
    Some(match view.counted(graph) {
        _ if view.varies(graph, length) => "the array may be another one on each round",
        _ if view.step(graph, index).is_none() => "the index does not change by the same amount on each round",
        None => "the loop does not count towards a fixed limit",
        Some(counted) if !view.cfg.dominates(counted.stay, block) => "it comes before the loop's test",
        _ if graph.host.has_failed(Trap { reason: DeoptReason::HoistedGuard, ..trap }) => {
            "checking the first and last index before the loop was tried, and failed"
        }
        _ => "it runs too few times for each entry of the loop to be worth checking before it",
    })
}
