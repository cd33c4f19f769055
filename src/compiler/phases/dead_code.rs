//! Removes the values that no effect needs. The canonicalizer deletes a node without uses, but not a cycle of them.

use super::canonicalize::is_removable;
use crate::compiler::ir::{Graph, NodeId, NodeTable};

pub fn run(graph: &mut Graph) {
    let mut is_needed = NodeTable::new(graph, false);
    let is_root = |node| graph.as_constant(node).is_some() || (graph.op(node).is_fixed() && !is_removable(graph, node));
    let mut pending: Vec<NodeId> = graph.nodes().filter(|&node| is_root(node)).collect();
    pending.iter().for_each(|&node| is_needed[node] = true);
    while let Some(node) = pending.pop() {
        let inputs = graph.inputs(node).iter().filter_map(|input| input.some());
        pending.extend(inputs.filter(|&input| !std::mem::replace(&mut is_needed[input], true)));
    }
    for node in graph.ids_since(0).rev() {
        if !is_needed[node] && graph.is_alive(node) {
            if graph.op(node).is_fixed() {
                graph.unlink(node);
            }
            graph.delete(node);
        }
    }
}
