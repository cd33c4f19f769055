//! Strength reduction: a product of an induction variable and an invariant becomes an induction variable of its own,
//! which takes an addition on each round.

use super::{LoopView, find_loops};
use crate::classfile::arithmetic::BinaryOp::{Add, Mul};
use crate::compiler::ir::{Graph, Inputs, NodeId, Op};

/// Each new variable takes a register for the whole loop.
const MOST_PHIS: usize = 5;

pub fn run(graph: &mut Graph) {
    let Some((cfg, loops)) = find_loops(graph) else { return };
    for id in loops {
        let mut view = LoopView::new(graph, &cfg, id);
        let phis = view.phis(graph);
        if !view.is_hot() || !view.is_innermost() || view.has_calls(graph) {
            continue;
        }
        // Not those after the loop, whose other factor may not exist before it.
        let is_product =
            |&node: &NodeId| graph.op(node) == Op::Binary(Mul) && graph.inputs(node).iter().any(|x| phis.contains(x));
        let products: Inputs = view.work(graph).into_iter().filter(is_product).collect();
        for product in products.into_iter().take(MOST_PHIS.saturating_sub(phis.len())) {
            let Some(step) = graph.is_alive(product).then(|| view.step(graph, product)).flatten() else { continue };
            let first = view.first(graph, product);
            let back_edges = graph.inputs(view.begin).len() - 1;
            let phi = graph.add(Op::Phi, &[view.begin, first], graph.stamp(product));
            view.variance.insert(phi, true);
            let next = graph.binary(Add, phi, step);
            (0..back_edges).for_each(|_| graph.push_input(phi, next));
            graph.replace(product, phi);
        }
    }
}
