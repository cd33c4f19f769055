//! Removes the polls of loops that are soon over, and so keep no other thread waiting for long.

use super::LoopView;
use crate::classfile::Kind;
use crate::compiler::ir::{Cfg, Comparison, Graph, Inputs, LoopId, NodeId, Op};

/// How many rounds may pass between polls, those of inner loops included. One pass over an array counts as this many.
const MOST_ROUNDS: u64 = 1 << 16;
/// What a call counts as, since not every callee polls.
const ROUNDS_OF_CALL: u64 = MOST_ROUNDS / 64;

/// How long a loop can run.
pub(super) struct Extent {
    id: LoopId,
    polls: Inputs,
    /// `None` if it has to poll.
    rounds: Option<u64>,
    has_calls: bool,
}

impl Extent {
    /// `walks_array` says that each round is known to move an index within an array.
    pub(super) fn of(graph: &mut Graph, view: &mut LoopView, walks_array: bool) -> Extent {
        let own = view.body.iter().filter(|&&(_, block)| view.cfg[block].in_loop == Some(view.id));
        let polls = own.map(|&(node, _)| node).filter(|&node| graph.op(node) == Op::Poll).collect();
        // An allocation without a state cannot collect, and counts on a poll to follow.
        let allocates = view.body.iter().any(|&(node, _)| graph.makes_object(node));
        let by_counters = view.phis(graph).into_iter().filter_map(|phi| values_of_counter(graph, view, phi)).min();
        let rounds = match by_counters {
            _ if allocates => None,
            Some(..=MOST_ROUNDS) => by_counters,
            _ => (walks_array || checks_moving_index(graph, view)).then_some(MOST_ROUNDS),
        };
        Extent { id: view.id, polls, rounds, has_calls: view.has_calls(graph) }
    }
}

/// `extents` has each loop after those within it.
pub(super) fn remove_needless(graph: &mut Graph, cfg: &Cfg, extents: impl Iterator<Item = Extent>) {
    // By loop: the most rounds that a loop within it makes without a poll.
    let mut inner_rounds = vec![1; cfg.loops.len()];
    for Extent { id, polls, rounds, has_calls } in extents {
        let each_round = inner_rounds[id.0 as usize].max(if has_calls { ROUNDS_OF_CALL } else { 1 });
        let unpolled = rounds.map(|rounds| rounds * each_round).filter(|&rounds| rounds <= MOST_ROUNDS);
        if unpolled.is_some() {
            polls.into_iter().for_each(|poll| graph.retire(poll));
        }
        if let Some(parent) = cfg[id].parent {
            let most = &mut inner_rounds[parent.0 as usize];
            *most = unpolled.unwrap_or(each_round).max(*most);
        }
    }
}

/// How many values a phi with a constant stride can take, if it cannot wrap and take them again.
fn values_of_counter(graph: &Graph, view: &mut LoopView, phi: NodeId) -> Option<u64> {
    let (stride, range) = (graph.as_integer(view.stride(graph, phi)?)?.unsigned_abs(), graph.integer_stamp(phi));
    let span = range.max.abs_diff(range.min);
    let steps = span.checked_div(stride).filter(|_| span.saturating_add(stride) <= i32::MAX as u64)?;
    Some(steps + 1)
}

/// Whether each round checks an index that moves in one direction, as `while (a[i] != key) i++` does.
fn checks_moving_index(graph: &mut Graph, view: &mut LoopView) -> bool {
    view.body.clone().into_iter().any(|(node, block)| {
        let Op::Guard { expected: true, .. } = graph.op(node) else { return false };
        let condition = graph.input(node, 0);
        let (Op::Compare(Comparison::Below), &[index, length]) = (graph.op(condition), graph.inputs(condition)) else {
            return false;
        };
        (graph.op(length), graph.kind(index)) == (Op::ArrayLength, Kind::Int)
            && view.always_runs(block)
            && view.step(graph, index).is_some_and(|step| !graph.integer_stamp(step).contains(0))
    })
}
