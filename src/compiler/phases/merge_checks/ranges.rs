//! `low <= x && x < high` is one comparison: `x - low` is below `high - low`, without sign.
//!
//! The later of the two checks takes the earlier one over, so nothing between them may rely on that.

use crate::classfile::Kind;
use crate::classfile::arithmetic::BinaryOp::Add;
use crate::compiler::ir::{Comparison, Graph, NodeId, Op, Probability, Test};
use crate::compiler::phases::loops::hoisted_trap;

/// How many fixed nodes are searched for the other check.
const FARTHEST: usize = 10;

/// What a test says about an int.
#[derive(Clone, Copy)]
enum Bound {
    AtLeast(i64),
    Under(i64),
    /// One that is not negative.
    UnderValue(NodeId),
}

pub(super) fn merge_guards(graph: &mut Graph, later: NodeId) -> Option<()> {
    let passing = |graph: &Graph, guard| match graph.op(guard) {
        Op::Guard { expected, .. } => bound(graph, Test::that(graph.input(guard, 0), expected)),
        _ => None,
    };
    let (x, own) = passing(graph, later)?;
    let can_be_passed = |node: NodeId| match graph.op(node) {
        Op::Guard { .. } => {
            let only_refines = graph.uses(node).iter().all(|&user| matches!(graph.op(user), Op::Pi(_)));
            only_refines && graph.state(node) == graph.state(later)
        }
        _ => is_harmless(graph, node),
    };
    let (earlier, other) = before(graph, later).take_while(|&node| can_be_passed(node)).find_map(|node| {
        let (_, other) = passing(graph, node).filter(|&(y, _)| x == y && graph.uses(node).is_empty())?;
        Some((node, other))
    })?;
    let Op::Guard { trap, .. } = graph.op(later) else { return None };
    // It cannot tell which of the two has failed, so after a failure they stay apart.
    let (trap, test) = (hoisted_trap(graph, trap)?, within(graph, x, [own, other])?);
    graph.set_op(later, Op::Guard { expected: true, trap });
    graph.set_condition(later, test);
    graph.retire(earlier);
    Some(())
}

pub(super) fn merge_branches(graph: &mut Graph, later: NodeId) -> Option<()> {
    let (inside, earlier, x, bounds) = graph.successors(later).iter().find_map(|&inside| {
        let ((x, own), exit) = (bound_at(graph, inside)?, destination(graph, sibling(graph, inside))?);
        let can_be_passed = |node: NodeId| match graph.op(node) {
            Op::If => true,
            Op::Begin(_) if graph.op(graph.predecessor(node)) == Op::If && graph.uses(node).is_empty() => {
                destination(graph, sibling(graph, node)).is_some_and(|other| are_same_way(graph, exit, other))
            }
            _ => is_harmless(graph, node),
        };
        before(graph, later).take_while(|&node| can_be_passed(node)).find_map(|node| {
            let (_, other) = bound_at(graph, node).filter(|&(y, _)| x == y)?;
            Some((inside, node, x, [own, other]))
        })
    })?;
    let (test, both) = (within(graph, x, bounds)?, graph.probability(earlier) * graph.probability(inside));
    for (begin, probability) in [(inside, both), (sibling(graph, inside), 1.0 - both)] {
        graph.set_op(begin, Op::Begin(Probability::new(probability)));
    }
    graph.set_condition(later, test.negated_if(graph.next(later) != inside));
    graph.fold_split(graph.predecessor(earlier), earlier);
    Some(())
}

fn before(graph: &Graph, node: NodeId) -> impl Iterator<Item = NodeId> {
    std::iter::successors(Some(node), |&node| graph.predecessor(node).some()).skip(1).take(FARTHEST)
}

/// Whether a fixed node may run even though a check before it would have failed.
fn is_harmless(graph: &Graph, node: NodeId) -> bool {
    match graph.op(node) {
        Op::Anchor => graph.uses(node).is_empty(),
        Op::Load(access) => !access.is_ordered && access.alias.names_places() && graph.input(node, 1) == NodeId::NONE,
        _ => false,
    }
}

/// The other successor of the `If` before `begin`.
fn sibling(graph: &Graph, begin: NodeId) -> NodeId {
    let ways = graph.successors(graph.predecessor(begin));
    ways[usize::from(ways[0] == begin)]
}

/// The last `End` that a path comes to without doing anything.
fn destination(graph: &Graph, begin: NodeId) -> Option<NodeId> {
    let end_of = |begin: NodeId| {
        let is_idle = graph.op(begin) != Op::LoopBegin && graph.uses(begin).is_empty();
        Some(graph.next(begin)).filter(|&next| is_idle && graph.op(next) == Op::End)
    };
    std::iter::successors(end_of(begin), |&end| end_of(graph.next(end))).take(FARTHEST).last()
}

fn are_same_way(graph: &Graph, x: NodeId, y: NodeId) -> bool {
    let merge = graph.next(x);
    merge == graph.next(y) && {
        let [x, y] = [x, y].map(|end| graph.end_index(end) + 1);
        graph.phis(merge).all(|phi| graph.input(phi, x) == graph.input(phi, y))
    }
}

/// What holds at a successor of an `If`.
fn bound_at(graph: &Graph, begin: NodeId) -> Option<(NodeId, Bound)> {
    let split = graph.predecessor(begin).some().filter(|&split| graph.op(split) == Op::If)?;
    bound(graph, Test::that(graph.input(split, 0), graph.next(split) == begin))
}

fn bound(graph: &Graph, test: Test) -> Option<(NodeId, Bound)> {
    let (Op::Compare(Comparison::Less), &[x, y]) = (graph.op(test.node), graph.inputs(test.node)) else { return None };
    match (graph.as_integer(x), graph.as_integer(y), test.is_negated) {
        _ if graph.kind(x) != Kind::Int => None,
        (Some(x), _, false) => Some((y, Bound::AtLeast(x + 1))),
        (Some(x), _, true) => Some((y, Bound::Under(x + 1))),
        (_, Some(y), false) => Some((x, Bound::Under(y))),
        (_, Some(y), true) => Some((x, Bound::AtLeast(y))),
        (_, _, is_negated) => (!is_negated && graph.integer_stamp(y).min >= 0).then_some((x, Bound::UnderValue(y))),
    }
}

fn within(graph: &mut Graph, x: NodeId, bounds: [Bound; 2]) -> Option<Test> {
    let ([Bound::AtLeast(low), high] | [high, Bound::AtLeast(low)]) = bounds else { return None };
    let size = match high {
        Bound::Under(high) => graph.int(i32::try_from(high - low).ok().filter(|&size| size > 0)?),
        Bound::UnderValue(high) if low == 0 => high,
        _ => return None,
    };
    let offset = graph.binary_with(Add, x, -low);
    Some(graph.compare(Comparison::Below, offset, size))
}
