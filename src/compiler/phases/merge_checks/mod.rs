//! Lets one check do the work of several. Ordinary code is dense with branches, and a processor takes two a cycle.
//!
//! Runs after the loop phases that look for checks as they were written.

mod indices;
mod ranges;

use crate::compiler::ir::{Graph, Op};

pub fn run(graph: &mut Graph) {
    for node in graph.ids_since(0) {
        graph.origin = graph.position(node);
        match graph.op(node) {
            Op::Guard { .. } => _ = ranges::merge_guards(graph, node),
            Op::If => _ = ranges::merge_branches(graph, node),
            op if op.begins_block() => indices::check_only_extremes(graph, node),
            _ => {}
        }
    }
}
