//! The phases on small graphs that are built by hand.

use super::{canonicalize, conditional_elimination};
use crate::classfile::Kind;
use crate::classfile::arithmetic::BinaryOp;
use crate::compiler::dump;
use crate::compiler::ir::testing::empty_graph;
use crate::compiler::ir::{Builder, Comparison, Graph, NodeId, Op, Stamp, Test, verify};
use crate::compiler::schedule::Schedule;

/// A graph with two int parameters.
fn graph_of(body: impl FnOnce(&mut Builder, [NodeId; 2])) -> Graph<'static> {
    let mut graph = empty_graph();
    let parameters = [0, 1].map(|index| graph.add(Op::Parameter(index), &[], Stamp::of(Kind::Int)));
    body(&mut Builder { graph: &mut graph, control: NodeId::START }, parameters);
    graph
}

/// Returns the value unless the test holds, and answers with the anchor of the path on which it does.
fn return_unless(build: &mut Builder, test: Test, value: NodeId) -> NodeId {
    let [holds, fails] = build.branch(test, 0.5).map(Option::unwrap);
    build.control = fails;
    build.effect(Op::Return, &[value]);
    build.control = holds;
    holds
}

fn optimized(mut graph: Graph) -> String {
    conditional_elimination::run(&mut graph);
    canonicalize::run(&mut graph);
    assert_eq!(verify(&graph), Ok(()));
    dump::text(&graph, &Schedule::new(&graph))
}

fn branches_left_of_nested_limits(outer: i64, inner: i64) -> usize {
    let graph = graph_of(|build, [x, y]| {
        for limit in [outer, inner] {
            let test = build.compare_with(Comparison::Less, x, limit);
            return_unless(build, test, y);
        }
        build.effect(Op::Return, &[x]);
    });
    optimized(graph).matches("If").count()
}

#[test]
fn a_branch_goes_only_if_an_earlier_one_decides_it() {
    assert_eq!(branches_left_of_nested_limits(10, 10), 1);
    assert_eq!(branches_left_of_nested_limits(10, 11), 1);
    assert_eq!(branches_left_of_nested_limits(10, 9), 2);
}

#[test]
fn a_division_follows_its_check_to_the_branch_that_made_it_needless() {
    let graph = graph_of(|build, [x, y]| {
        let (is_positive, is_zero) =
            (!build.compare_with(Comparison::Less, y, 1), build.compare_with(Comparison::Equal, y, 0));
        return_unless(build, is_positive, x);
        let anchor = return_unless(build, !is_zero, x);
        let quotient = build.value(Op::Binary(BinaryOp::Div), &[x, y, anchor]);
        build.effect(Op::Return, &[quotient]);
    });
    let expected = "\
B0:
  Start
  v0 = P(0)
  v1 = P(1)
  If (< v1 C(1)) -> B1 B2
B1:
  Begin
  Return v0
B2:
  v2 = Begin
  v3 = / v0 v1 after v2
  Return v3
";
    assert_eq!(optimized(graph), expected);
}

#[test]
fn the_verifier_finds_a_use_that_its_definition_does_not_dominate() {
    let graph = graph_of(|build, [x, y]| {
        let is_zero = build.compare_with(Comparison::Equal, y, 0);
        let [zero, other] = build.branch(is_zero, 0.5).map(Option::unwrap);
        let quotient = build.value(Op::Binary(BinaryOp::Div), &[x, y, other]);
        build.merge([zero, other]);
        build.effect(Op::Return, &[quotient]);
    });
    assert!(verify(&graph).is_err_and(|fault| fault.ends_with("does not dominate its uses")));
}
