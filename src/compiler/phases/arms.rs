//! Takes memory accesses out of the two arms of a branch, so that a conditional move can replace it.

use smallvec::SmallVec;

use crate::classfile::Kind;
use crate::compiler::ir::{Access, Alias, Builder, Graph, Inputs, NodeId, Op};

/// Each is made in vain some of the time.
const MOST_LOADS: usize = 3;
/// How far an address is searched for what ties it to its arm.
const DEEPEST: u32 = 4;

/// If the arms have only loads that are safe before the branch, and then perhaps a store each to the same place,
/// moves the loads up and the store down. Answers whether it has.
pub(super) fn empty(graph: &mut Graph, split: NodeId) -> bool {
    let arm = |&begin: &NodeId| -> SmallVec<NodeId, 8> {
        [begin].into_iter().chain(graph.rest_of_block(begin)).take(8).collect()
    };
    let arms = [0, 1].map(|way| arm(&graph.successors(split)[way]));
    let ends = arms.each_ref().map(|arm| arm[arm.len() - 1]);
    if ends.iter().any(|&end| graph.op(end) != Op::End) || graph.next(ends[0]) != graph.next(ends[1]) {
        return false;
    }
    let (merge, lasts) = (graph.next(ends[0]), ends.map(|end| graph.predecessor(end)));
    let stores = are_twin_stores(graph, lasts, merge).then_some(lasts);
    let mut loads = Inputs::new();
    for arm in &arms {
        for &node in arm[1..arm.len() - 1].iter().filter(|node| stores.is_none_or(|stores| !stores.contains(node))) {
            match graph.op(node) {
                Op::Anchor => {}
                Op::Load(access) if is_plain(access) && !needs(graph, graph.inputs(node), arm, DEEPEST) => {
                    loads.push(node)
                }
                _ => return false,
            }
        }
    }
    if loads.len() > MOST_LOADS || loads.is_empty() && stores.is_none() {
        return false;
    }
    for load in loads {
        graph.unlink(load);
        graph.insert_before(split, load);
    }
    if let Some(stores) = stores {
        let (op, mut inputs, next) = (graph.op(stores[0]), Inputs::from(graph.inputs(stores[0])), graph.next(merge));
        let mut values = stores.map(|store| graph.input(store, 3));
        values.rotate_left(graph.end_index(ends[0]));
        graph.origin = graph.position(stores[0]);
        let mut builder = Builder::before(graph, next);
        (inputs[2], inputs[3]) = (builder.effect(Op::Anchor, &[]), builder.phi(merge, values));
        builder.effect(op, &inputs);
        builder.continue_with(next);
        stores.into_iter().for_each(|store| graph.retire(store));
    }
    true
}

pub(super) fn is_plain(access: Access) -> bool {
    matches!(access.alias, Alias::Array(_) | Alias::Field(_)) && !access.is_ordered
}

fn are_twin_stores(graph: &Graph, [x, y]: [NodeId; 2], merge: NodeId) -> bool {
    matches!(graph.op(x), Op::Store(access) if is_plain(access) && access.kind != Kind::Reference)
        && graph.op(x) == graph.op(y)
        && graph.inputs(x)[..2] == graph.inputs(y)[..2]
        && (graph.op(merge), graph.inputs(merge).len()) == (Op::Merge, 2)
}

/// Whether these values may depend on a node of the arm.
fn needs(graph: &Graph, values: &[NodeId], arm: &[NodeId], depth: u32) -> bool {
    values.iter().filter_map(|value| value.some()).any(|value| match graph.op(value) {
        op if op.is_fixed() || op == Op::Phi => arm.contains(&value),
        _ => depth == 0 || needs(graph, graph.inputs(value), arm, depth - 1),
    })
}
