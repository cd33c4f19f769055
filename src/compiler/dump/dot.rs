//! A graph in Graphviz's language: control in thick red, data in thin teal, and each constant beside its use.
//!
//! Frame states are left out, since they would hide the program.

use std::fmt;

use petgraph::dot::{Config, Dot};
use petgraph::graph::DiGraph;

use super::label::{constant_label, input_role, label};
use crate::compiler::ir::{Graph, NodeId, NodeTable, Op};

/// A node or an edge of the picture. petgraph escapes the text.
struct Drawn {
    text: String,
    style: &'static str,
}

impl fmt::Display for Drawn {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        out.write_str(&self.text)
    }
}

const DEFAULTS: &str = r##"    graph [nodesep=0.3 ranksep=0.35]
    node [fontname="Helvetica" fontsize=12 shape=box style=filled color="#444444" height=0.3]
    edge [fontname="Helvetica" fontsize=10]
"##;
const CONTROL: &str = r##"color="#da2d4f" fontcolor="#da2d4f" penwidth=2.5 weight=8"##;
const BACK_EDGE: &str = r##"color="#da2d4f" penwidth=2.5 constraint=false"##;
const DATA: &str = r##"color="#3cb4a4" fontcolor="#1f7f73""##;
const LOOP_DATA: &str = r##"color="#3cb4a4" fontcolor="#1f7f73" constraint=false"##;
const ASSOCIATION: &str = r##"color="#999999" style=dashed arrowhead=none"##;

fn node_style(op: Op) -> &'static str {
    match op {
        Op::Constant(_) | Op::Parameter(_) => r##"shape=oval fillcolor="#f2f2f2""##,
        Op::Guard { .. } | Op::Deoptimize(_) => r##"fillcolor="#ffa500""##,
        Op::Invoke(_) | Op::Call { .. } | Op::Runtime(_) | Op::Leaf(_) => r##"fillcolor="#c39bd3""##,
        Op::NewInstance { .. } | Op::NewArray(_) => r##"fillcolor="#f7dc6f""##,
        Op::Load(_) | Op::Store(_) | Op::Atomic(..) | Op::Read { .. } | Op::ArrayLength | Op::ClassOf => {
            r##"fillcolor="#85c1e9""##
        }
        Op::Pi(_) | Op::Anchor | Op::LoopEntry | Op::Poll => r##"fillcolor="#e5e5e5""##,
        _ if op.is_fixed() => r##"fillcolor="#e98693""##,
        _ => r##"shape=oval fillcolor="#8fd9cf""##,
    }
}

pub fn dot(graph: &Graph) -> String {
    let mut picture = DiGraph::new();
    let mut drawn = NodeTable::new(graph, None);
    for node in graph.nodes().filter(|&node| !graph.op(node).is_state() && graph.as_constant(node).is_none()) {
        drawn[node] = Some(picture.add_node(Drawn { text: label(graph, node), style: node_style(graph.op(node)) }));
    }
    for (node, to) in graph.nodes().filter_map(|node| Some((node, drawn[node]?))) {
        for (index, &input) in graph.inputs(node).iter().enumerate().filter(|&(_, &input)| input != NodeId::NONE) {
            let constant =
                constant_label(graph, node, index).map(|text| Drawn { text, style: node_style(graph.op(input)) });
            if let Some(from) = constant.map(|constant| picture.add_node(constant)).or(drawn[input]) {
                let text = input_role(graph, node, index).unwrap_or_default();
                picture.add_edge(from, to, Drawn { text, style: input_style(graph, node, index) });
            }
        }
        // The edge from an end is drawn as its merge's input.
        for (index, &successor) in graph.successors(node).iter().enumerate().filter(|_| graph.op(node) != Op::End) {
            let successor = drawn[successor].expect("fixed nodes are drawn");
            picture.add_edge(to, successor, Drawn { text: successor_role(graph, node, index), style: CONTROL });
        }
    }
    let content = Dot::with_attr_getters(
        &picture,
        &[Config::GraphContentOnly],
        &|_, edge| edge.weight().style.into(),
        &|_, (_, node)| node.style.into(),
    );
    format!("digraph {{\n{DEFAULTS}{content}}}\n")
}

fn input_style(graph: &Graph, node: NodeId, index: usize) -> &'static str {
    match (graph.op(node), index) {
        (Op::LoopBegin, 1..) => BACK_EDGE,
        (Op::LoopBegin | Op::Merge, _) => CONTROL,
        (Op::Phi, 0) => ASSOCIATION,
        (Op::Phi, 2..) if graph.op(graph.input(node, 0)) == Op::LoopBegin => LOOP_DATA,
        (op, _) if op.anchor_index() == Some(index) => ASSOCIATION,
        _ => DATA,
    }
}

fn successor_role(graph: &Graph, split: NodeId, index: usize) -> String {
    let percent = graph.probability(graph.successors(split)[index]) * 100.0;
    match graph.op(split) {
        Op::If => format!("{} {percent:.0}%", ["T", "F"][index]),
        Op::Switch(table) => {
            let table = &graph.switches[table as usize];
            let keys = table.cases.iter().filter(|case| case.1 as usize == index).map(|case| case.0.to_string());
            keys.chain((table.default as usize == index).then(|| "default".into())).collect::<Vec<_>>().join(", ")
        }
        _ if index == 1 => "exception".into(),
        _ => String::new(),
    }
}
