//! Indices that differ only by constants are all in an array if the least and the greatest are.
//!
//! Those two are checked where the first check was. That is a speculation, and its failure is recorded for that check.

use smallvec::SmallVec;

use crate::classfile::Kind;
use crate::classfile::arithmetic::BinaryOp::Add;
use crate::compiler::code::DeoptReason;
use crate::compiler::ir::{Comparison, Graph, NodeId, Op, Stamp};
use crate::compiler::phases::loops::hoisted_trap;

/// Keeps the distance between two indices far from wrapping.
const LARGEST_OFFSET: i64 = 1 << 20;

/// That `base + offset` is below `length`, without sign.
#[derive(Clone, Copy)]
struct Check {
    guard: NodeId,
    length: NodeId,
    base: Option<NodeId>,
    offset: i64,
}

/// Within the block that `begin` begins.
pub(super) fn check_only_extremes(graph: &mut Graph, begin: NodeId) {
    let mut checks: SmallVec<Check, 8> = graph.rest_of_block(begin).filter_map(|node| check(graph, node)).collect();
    checks.sort_by_key(|check| (check.length, check.base));
    for family in checks.chunk_by(|a, b| (a.length, a.base) == (b.length, b.base)) {
        merge(graph, family);
    }
}

fn check(graph: &Graph, guard: NodeId) -> Option<Check> {
    let Op::Guard { expected: true, trap } = graph.op(guard) else { return None };
    let condition = graph.input(guard, 0);
    let (Op::Compare(Comparison::Below), &[index, length]) = (graph.op(condition), graph.inputs(condition)) else {
        return None;
    };
    let (base, offset) = match graph.as_integer(index) {
        Some(constant) => (None, Some(constant).filter(|&constant| constant >= 0)?),
        None => graph.as_binary_with(index, Add).map_or((Some(index), 0), |(base, offset)| (Some(base), offset)),
    };
    let is_of_array = trap.reason == DeoptReason::BoundsCheck && graph.integer_stamp(length).min >= 0;
    (is_of_array && graph.kind(index) == Kind::Int && offset.abs() <= LARGEST_OFFSET).then_some(Check {
        guard,
        length,
        base,
        offset,
    })
}

fn merge(graph: &mut Graph, family: &[Check]) -> Option<()> {
    let (Check { guard: first, length, base, .. }, offsets) = (family[0], family.iter().map(|check| check.offset));
    let extremes = [offsets.clone().max()?, offsets.min()?];
    let needed = &extremes[..1 + usize::from(base.is_some())];
    let (Op::Guard { trap, .. }, true) = (graph.op(first), family.len() > needed.len()) else { return None };
    let (trap, state) = (hoisted_trap(graph, trap)?, graph.state(first)?);
    graph.origin = graph.position(first);
    for &offset in needed {
        let base = base.unwrap_or_else(|| graph.int(0));
        let index = graph.binary_with(Add, base, offset);
        let test = graph.compare(Comparison::Below, index, length);
        let guard = graph.add(Op::Guard { expected: !test.is_negated, trap }, &[test.node, state], Stamp::Void);
        graph.insert_before(first, guard);
    }
    family.iter().for_each(|check| graph.retire(check.guard));
    Some(())
}
