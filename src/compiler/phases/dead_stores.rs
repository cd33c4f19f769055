//! Removes a store that another overwrites before anything can see it: a load, a call, or the interpreter after a
//! deoptimization.

use crate::compiler::ir::{Alias, Graph, NodeId, Op};

/// How many nodes are searched for the second store.
const REACH: usize = 24;

pub fn run(graph: &mut Graph) {
    for store in graph.ids_since(0) {
        if is_overwritten(graph, store) {
            graph.remove_fixed(store, NodeId::NONE);
        }
    }
}

fn is_overwritten(graph: &Graph, store: NodeId) -> bool {
    let Op::Store(access) = graph.op(store) else { return false };
    if access.is_ordered || !access.alias.names_places() || !graph.uses(store).is_empty() {
        return false;
    }
    let cell = |node| (graph.unrefined(graph.input(node, 0)), graph.input(node, 1));
    let verdict = |node| match graph.op(node) {
        Op::Store(other) if other == access && cell(node) == cell(store) => Some(true),
        Op::Store(other) if !other.is_ordered => None,
        Op::Load(other) if !other.is_ordered && other.alias != access.alias && other.alias != Alias::Any => None,
        Op::Anchor | Op::KeepAlive => None,
        _ => Some(false),
    };
    graph.rest_of_block(store).take(REACH).find_map(verdict).unwrap_or(false)
}
