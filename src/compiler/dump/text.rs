//! A scheduled graph as text. Values are numbered in the order in which they appear, so that the text does not depend
//! on the history of the graph.
//!
//! ```text
//! B0:
//!   Start
//!   v0 = P(0)
//!   v1 = + v0 C(1)
//!   If (< v1 C(10)) -> B1 B2
//! ```

use super::label::{constant_label, label};
use crate::classfile::Kind;
use crate::compiler::ir::{BlockId, Graph, NodeId, NodeTable, Op};
use crate::compiler::schedule::Schedule;

/// Any graph can be shown: [`Schedule::new`] does not change it.
pub fn text(graph: &Graph, schedule: &Schedule) -> String {
    let cfg = &schedule.cfg;
    let listed = |block| {
        let (begin, rest) = schedule.nodes(block).split_at(1);
        begin.iter().chain(schedule.phis(block)).chain(rest).copied()
    };
    let mut numbers = NodeTable::new(graph, None);
    let is_named = |&node: &NodeId| {
        graph.kind(node) != Kind::Void || graph.uses(node).iter().any(|&user| is_anchored_at(graph, user, node))
    };
    cfg.block_ids()
        .flat_map(listed)
        .filter(is_named)
        .enumerate()
        .for_each(|(number, node)| numbers[node] = Some(number));

    let blocks = |blocks: &[BlockId]| blocks.iter().map(|block| format!(" B{}", block.0)).collect::<String>();
    let mut out = String::new();
    for block in cfg.block_ids() {
        out += &format!("B{}:", block.0);
        if graph.op(cfg[block].begin).is_merge() {
            out += &format!(" <-{}", blocks(&cfg[block].predecessors));
        }
        for node in listed(block) {
            let name = numbers[node].map(|number| format!("v{number} = ")).unwrap_or_default();
            out += &format!("\n  {name}{}", expression(graph, &numbers, node));
        }
        if !cfg[block].successors.is_empty() {
            out += &format!(" ->{}", blocks(&cfg[block].successors));
        }
        out.push('\n');
    }
    out
}

fn is_anchored_at(graph: &Graph, user: NodeId, anchor: NodeId) -> bool {
    graph.op(user).anchor_index().is_some_and(|index| graph.inputs(user).get(index) == Some(&anchor))
}

fn expression(graph: &Graph, numbers: &NodeTable<Option<usize>>, node: NodeId) -> String {
    let (op, mut out) = (graph.op(node), label(graph, node));
    let shown =
        |&(index, &input): &(usize, &NodeId)| input != NodeId::NONE && !op.is_merge() && (op, index) != (Op::Phi, 0);
    for (index, &input) in graph.operands(node).iter().enumerate().filter(shown) {
        out.push(' ');
        out += &match numbers[input] {
            Some(number) if op.anchor_index() == Some(index) => format!("after v{number}"),
            Some(number) => format!("v{number}"),
            None => {
                constant_label(graph, node, index).unwrap_or_else(|| format!("({})", expression(graph, numbers, input)))
            }
        };
    }
    out
}
