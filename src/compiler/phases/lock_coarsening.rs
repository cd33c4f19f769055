//! Keeps a lock that would be released only to be taken again. Nothing between the two may have a state, since that
//! would say that the lock is free.

use crate::compiler::ir::{Finding, Graph, NodeId, Op};

/// How many nodes may run under a lock that they did not ask for.
const REACH: usize = 16;

pub fn run(graph: &mut Graph) {
    for exit in graph.ids_since(0) {
        if let Some(enter) = next_enter(graph, exit) {
            graph.note(graph.position(enter), Finding::LockMerged);
            [exit, enter].into_iter().for_each(|node| graph.retire(node));
        }
    }
}

fn next_enter(graph: &Graph, exit: NodeId) -> Option<NodeId> {
    let object = |node| graph.unrefined(graph.input(node, 0));
    let is_plain = |node: &NodeId| matches!(graph.op(*node), Op::Load(_) | Op::Store(_) | Op::Anchor);
    let next = (graph.op(exit) == Op::MonitorExit)
        .then(|| graph.rest_of_block(exit).take(REACH).find(|node| !is_plain(node)))?;
    next.filter(|&enter| graph.op(enter) == Op::MonitorEnter && object(enter) == object(exit))
}
