//! Strength reduction: a product of an induction variable and an invariant becomes an induction variable of its own,
//! which takes an addition on each round. An invariant index is scaled before the loop.

use super::{LoopView, find_loops, is_hot_and_innermost};
use crate::classfile::Kind;
use crate::classfile::arithmetic::BinaryOp::{Add, Mul, Shl};
use crate::compiler::ir::{Access, Alias, Graph, Inputs, NodeId, Op};

/// Each new variable takes a register for the whole loop.
const MOST_PHIS: usize = 5;

pub fn run(graph: &mut Graph) {
    let Some((cfg, loops)) = find_loops(graph) else { return };
    for id in loops.filter(|&id| is_hot_and_innermost(&cfg, id)) {
        let mut view = LoopView::new(graph, &cfg, id);
        let phis = view.phis(graph);
        if view.has_calls(graph) {
            continue;
        }
        scale_columns(graph, &mut view);
        if !phis.iter().flat_map(|&phi| graph.uses(phi)).any(|&user| graph.op(user) == Op::Binary(Mul)) {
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

/// An address can scale one register. In `rows[i][column]` the column is scaled once before the loop, which leaves the
/// scale free to uncompress each row's reference.
fn scale_columns(graph: &mut Graph, view: &mut LoopView) {
    for (load, _) in view.body.clone() {
        if let (Op::Load(access @ Access { scale: 1.., .. }), &[row, column, _]) = (graph.op(load), graph.inputs(load))
            && access == Access::element(access.kind)
            && graph.kind(column) == Kind::Int
            && graph.as_integer(column).is_none()
            && !view.varies(graph, column)
            && view.varies(graph, row)
            && graph.uses(row).iter().filter(|&&user| matches!(graph.op(user), Op::Load(_) | Op::Store(_))).count() == 1
        {
            let column = graph.value(Op::ZeroExtend, &[column]);
            let offset = graph.binary_with(Shl, column, access.scale.into());
            // Its index can no longer be compared with those of other elements.
            graph.set_op(load, Op::Load(Access { scale: 0, alias: Alias::Any, ..access }));
            graph.set_input(load, 1, offset);
        }
    }
}
