//! Reorders the tests of a search, so that a conditional move can choose its direction.
//!
//! `if (x < y) a; else if (y < x) b; else found` becomes `if (x == y) found; else if (x < y) a; else b`. Arms that
//! load, as in a search tree, stay as they are: there the processor gains by loading ahead along its guess.

use crate::compiler::ir::{Comparison, Graph, NodeId, Op, Probability};

/// Of all that come to the first test, at most this share may find the two equal.
const MOST_EQUAL: f32 = 0.3;

/// Answers with the branch that is left to choose between `a` and `b`.
pub(super) fn test_equality_first(graph: &mut Graph, outer: NodeId) -> Option<NodeId> {
    let (order, &[less, not_less]) = (graph.input(outer, 0), graph.successors(outer)) else { return None };
    let (Op::Compare(Comparison::Less), &[x, y]) = (graph.op(order), graph.inputs(order)) else { return None };
    let inner = graph.next(not_less);
    (graph.is_integer(x) && graph.op(inner) == Op::If && graph.uses(not_less).is_empty()).then_some(())?;
    let (second, &[yes, no]) = (graph.input(inner, 0), graph.successors(inner)) else { return None };
    let (greater, equal) = match (graph.op(second), graph.inputs(second)) {
        (Op::Compare(Comparison::Less), operands) if operands == [y, x] => (yes, no),
        (Op::Compare(Comparison::Equal), operands) if operands == [x, y] || operands == [y, x] => (no, yes),
        _ => return None,
    };
    let is_equal = graph.probability(not_less) * graph.probability(equal);
    (is_equal <= MOST_EQUAL && merge_after(graph, less)? == merge_after(graph, greater)?).then_some(())?;

    let is_less = (graph.probability(less) / (1.0 - is_equal)).min(1.0);
    let ways = [
        (outer, equal, is_equal),
        (outer, not_less, 1.0 - is_equal),
        (inner, less, is_less),
        (inner, greater, 1.0 - is_less),
    ];
    ways.iter().for_each(|&(_, begin, _)| _ = graph.cut_before(begin));
    for (split, begin, probability) in ways {
        graph.link(split, begin);
        graph.set_op(begin, Op::Begin(Probability::new(probability)));
    }
    graph.set_input(inner, 0, order);
    graph.origin = graph.position(outer);
    let equality = graph.compare(Comparison::Equal, x, y);
    graph.set_condition(outer, equality);
    Some(inner)
}

fn merge_after(graph: &Graph, begin: NodeId) -> Option<NodeId> {
    let end = graph.next(begin);
    (graph.op(end) == Op::End).then(|| graph.next(end))
}
