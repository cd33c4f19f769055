//! Takes the card mark from the stores that need none: those of null, and those into an object that was allocated
//! since the collector could last have run.

use crate::compiler::ir::{Access, Graph, NodeId, Op};

pub fn run(graph: &mut Graph) {
    for node in graph.ids_since(0) {
        match graph.op(node) {
            Op::Store(access) if access.marks_card && graph.object_stamp(graph.input(node, 3)).is_null => {
                unmark(graph, node)
            }
            Op::NewInstance { .. } | Op::NewArray(_) | Op::Place { .. } => unmark_initializing_stores(graph, node),
            _ => {}
        }
    }
}

fn unmark_initializing_stores(graph: &mut Graph, object: NodeId) {
    let mut node = object;
    while !graph.ends_block(node) {
        node = graph.next(node);
        match graph.op(node) {
            Op::Store(_) if graph.unrefined(graph.input(node, 0)) == object => unmark(graph, node),
            // A guard that calls the VM does not come back.
            Op::Guard { .. } => {}
            _ if graph.state(node).is_some() => return,
            _ => {}
        }
    }
}

fn unmark(graph: &mut Graph, store: NodeId) {
    if let Op::Store(access) = graph.op(store) {
        graph.set_op(store, Op::Store(Access { marks_card: false, ..access }));
    }
}
