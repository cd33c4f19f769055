//! A graph in Graphviz's language: control in thick red, data in thin teal, and each constant beside its use.
//! Once there is a schedule, blocks and loops are clusters.

use std::collections::BTreeSet;

use super::label::{constant_label, input_role, label, stamp_label};
use super::words::{percent, printable, shortened};
use crate::compiler::ir::{BlockId, Graph, NodeId, NodeTable, Op, Stamp};
use crate::compiler::schedule::Schedule;

/// Graphviz refuses very long strings, and nobody reads them.
const LONGEST_TEXT: usize = 120;

const DEFAULTS: &str = r##"  graph [fontname="Helvetica" fontsize=11 nodesep=0.25 ranksep=0.25 newrank=true]
  node [fontname="Helvetica" fontsize=12 shape=box style=filled color="#444444" width=0.4 height=0.28 margin="0.1,0.03"]
  edge [fontname="Helvetica" fontsize=10 arrowsize=0.7]
"##;
const BLOCK: &str = r##"labelloc=t labeljust=l style="filled,rounded" fillcolor="#fafafa" color="#bbbbbb""##;
const LOOP: &str = r##"labelloc=t labeljust=l style="filled,rounded" fillcolor="#e6eefa" color="#6f93c9""##;

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum NodeKind {
    Control,
    Input,
    Value,
    Memory,
    Allocation,
    Call,
    Guard,
    Marker,
    State,
}

impl NodeKind {
    fn of(op: Op) -> NodeKind {
        match op {
            Op::Constant(_) | Op::Parameter(_) => NodeKind::Input,
            Op::Guard { .. } | Op::Deoptimize(_) => NodeKind::Guard,
            Op::Invoke(_) | Op::Call { .. } | Op::Runtime(_) | Op::Leaf(_) => NodeKind::Call,
            Op::NewInstance { .. } | Op::NewArray(_) | Op::Reserve { .. } | Op::Place { .. } | Op::Box(_) => {
                NodeKind::Allocation
            }
            Op::Load(_) | Op::Store(_) | Op::Atomic(..) | Op::Read { .. } | Op::Vector { .. } => NodeKind::Memory,
            Op::ArrayLength | Op::ClassOf | Op::MonitorEnter | Op::MonitorExit | Op::Fence { .. } => NodeKind::Memory,
            Op::Pi(_) | Op::Anchor | Op::LoopEntry | Op::Poll => NodeKind::Marker,
            _ if op.is_state() => NodeKind::State,
            _ if op.is_fixed() => NodeKind::Control,
            _ => NodeKind::Value,
        }
    }

    fn name_and_colour(self) -> (&'static str, &'static str) {
        match self {
            NodeKind::Control => ("control", "#f0a3ad"),
            NodeKind::Input => ("input", "#f2f2f2"),
            NodeKind::Value => ("value", "#a5e0d8"),
            NodeKind::Memory => ("memory", "#a3d0ee"),
            NodeKind::Allocation => ("allocation", "#f7dc6f"),
            NodeKind::Call => ("call", "#d2b4de"),
            NodeKind::Guard => ("guard", "#ffbd59"),
            NodeKind::Marker => ("marker", "#dddddd"),
            NodeKind::State => ("frame state", "#f5eedc"),
        }
    }
}

/// What the legend calls the kind of node that has this op.
pub fn kind_name(op: Op) -> &'static str {
    NodeKind::of(op).name_and_colour().0
}

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum EdgeKind {
    Control,
    Data,
    /// From a merge to its phi, or from a check to what it makes safe.
    Anchor,
    State,
}

impl EdgeKind {
    fn of_input(graph: &Graph, node: NodeId, index: usize) -> EdgeKind {
        match graph.op(node) {
            op if op.is_merge() => EdgeKind::Control,
            op if op.is_state() || graph.op(graph.input(node, index)).is_state() => EdgeKind::State,
            op if op.anchor_index() == Some(index) || (op, index) == (Op::Phi, 0) => EdgeKind::Anchor,
            _ => EdgeKind::Data,
        }
    }

    /// Its entry in the legend, its colour, and the rest of its attributes.
    fn look(self) -> (&'static str, &'static str, &'static str) {
        match self {
            EdgeKind::Control => ("<b>&#8212;&#8212; control</b>", "#da2d4f", "penwidth=2.5 weight=8"),
            EdgeKind::Data => ("&#8212;&#8212; data", "#259486", "penwidth=1"),
            EdgeKind::Anchor => ("- - - anchor", "#888888", "style=dashed arrowhead=none"),
            EdgeKind::State => ("&#183; &#183; &#183; state", "#a08a50", "style=dotted"),
        }
    }
}

/// Frame states would hide the program, so they and the values that only they use are drawn only if asked for.
pub fn dot(graph: &Graph, schedule: Option<&Schedule>, title: &str, shows_states: bool) -> String {
    let blocks = vec![String::new(); schedule.map_or(1, |schedule| schedule.blocks.len())];
    let (edges, node_kinds, edge_kinds) = Default::default();
    let mut picture = Picture { graph, blocks, edges, node_kinds, edge_kinds };
    let homes = find_homes(graph, schedule, shows_states);
    for (node, block) in graph.nodes().filter_map(|node| Some((node, homes[node]?))) {
        picture.draw(node, block, &homes);
    }
    schedule.inspect(|schedule| picture.keep_order(schedule, &homes));
    let nodes = schedule.map_or_else(|| picture.blocks.concat(), |schedule| picture.clusters(schedule));
    format!("digraph {{\n{DEFAULTS}{nodes}{}  label=<{}>\n}}\n", picture.edges, picture.caption(title))
}

/// The block of each node that is drawn, constants aside. One that the schedule does not place goes with a user.
fn find_homes(graph: &Graph, schedule: Option<&Schedule>, shows_states: bool) -> NodeTable<Option<BlockId>> {
    let mut scheduled = NodeTable::new(graph, None);
    for (schedule, block) in schedule.iter().flat_map(|all| all.cfg.block_ids().map(move |block| (all, block))) {
        schedule.phis(block).iter().chain(schedule.nodes(block)).for_each(|&node| scheduled[node] = Some(block));
    }
    let mut homes = NodeTable::new(graph, None);
    let fixed = graph.nodes().filter(|&node| graph.op(node).is_fixed());
    let mut pending: Vec<_> = fixed.rev().map(|node| (node, BlockId::ENTRY)).collect();
    while let Some((node, block_of_user)) = pending.pop() {
        if homes[node].is_none() && graph.as_constant(node).is_none() && (shows_states || !graph.op(node).is_state()) {
            let block = *homes[node].insert(scheduled[node].unwrap_or(block_of_user));
            pending.extend(graph.inputs(node).iter().filter_map(|input| Some((input.some()?, block))));
        }
    }
    homes
}

struct Picture<'a> {
    graph: &'a Graph<'a>,
    /// The statements of each block's nodes.
    blocks: Vec<String>,
    edges: String,
    /// What the legend must explain.
    node_kinds: BTreeSet<NodeKind>,
    edge_kinds: BTreeSet<EdgeKind>,
}

impl Picture<'_> {
    fn draw(&mut self, node: NodeId, block: BlockId, homes: &NodeTable<Option<BlockId>>) {
        let (graph, name) = (self.graph, node.to_string());
        let stamp = telling_stamp(graph, node).map(|stamp| format!("<br/>{}", small(&stamp))).unwrap_or_default();
        self.node(&name, block, graph.op(node), &(escape(&label(graph, node)) + &stamp));
        for (index, input) in graph.inputs(node).iter().enumerate().filter_map(|(at, input)| Some((at, input.some()?)))
        {
            let (kind, role) = (EdgeKind::of_input(graph, node, index), input_role(graph, node, index));
            if let Some(constant) = constant_label(graph, node, index) {
                let copy = format!("{node}_{index}");
                self.node(&copy, block, graph.op(input), &escape(&constant));
                self.edge([&copy, &name], kind, role, false);
            } else if homes[input].is_some() {
                self.edge([&input.to_string(), &name], kind, role, comes_round_a_loop(graph, node, index));
            }
        }
        // The edge from an end is drawn as its merge's input.
        for (index, successor) in graph.successors(node).iter().enumerate().filter(|_| graph.op(node) != Op::End) {
            self.edge([&name, &successor.to_string()], EdgeKind::Control, successor_role(graph, node, index), false);
        }
    }

    fn node(&mut self, name: &str, block: BlockId, op: Op, markup: &str) {
        self.node_kinds.insert(NodeKind::of(op));
        let (_, colour) = NodeKind::of(op).name_and_colour();
        let shape = if op.is_fixed() { "" } else { r#" style="filled,rounded""# };
        self.blocks[block.index()] += &format!("  {name} [label=<{markup}> fillcolor=\"{colour}\"{shape}]\n");
    }

    /// An edge that `points_up` is laid out the other way round, so that a loop's header stays above its body.
    fn edge(&mut self, [from, to]: [&str; 2], kind: EdgeKind, role: Option<String>, points_up: bool) {
        self.edge_kinds.insert(kind);
        let (_, colour, style) = kind.look();
        let role = role.filter(|role| !role.is_empty());
        let role = role.map(|role| format!(" fontcolor=\"{colour}\" label=< {}>", escape(&role))).unwrap_or_default();
        self.edges += &match points_up {
            true => format!("  {to} -> {from} [color=\"{colour}\" {style}{role} dir=back weight=1]\n"),
            false => format!("  {from} -> {to} [color=\"{colour}\" {style}{role}]\n"),
        };
    }

    /// Ties each floating node between the fixed nodes that it runs between, with edges that are not seen.
    fn keep_order(&mut self, schedule: &Schedule, homes: &NodeTable<Option<BlockId>>) {
        for block in schedule.cfg.block_ids() {
            let (begin, rest) = schedule.nodes(block).split_at(1);
            let (mut before, mut floating) = (begin[0], Vec::new());
            for &node in schedule.phis(block).iter().chain(rest).filter(|&&node| homes[node].is_some()) {
                if !self.graph.op(node).is_fixed() {
                    floating.push(node);
                    continue;
                }
                for value in floating.drain(..) {
                    self.edges += &format!("  {before} -> {value} -> {node} [style=invis]\n");
                }
                before = node;
            }
        }
    }

    fn clusters(&self, Schedule { cfg, .. }: &Schedule) -> String {
        let mut out = String::new();
        for block in cfg.block_ids() {
            let (number, nodes) = (block.0, &self.blocks[block.index()]);
            let loops = || std::iter::successors(cfg[block].in_loop, |&id| cfg[id].parent).map(|id| &cfg[id]);
            if let Some(entered) = loops().next().filter(|innermost| innermost.header == block) {
                let rounds = small(&format!("{} rounds", figure(entered.iterations)));
                out += &format!("  subgraph cluster_loop{number} {{ {LOOP} label=<loop {rounds}>\n");
            }
            let frequency = small(&format!("×{}", figure(cfg[block].frequency)));
            out += &format!("  subgraph cluster_B{number} {{ {BLOCK} label=<B{number} {frequency}>\n{nodes}  }}\n");
            out += &"  }\n".repeat(loops().filter(|left| left.limit.0 == number + 1).count());
        }
        out
    }

    /// The title, and under it the legend.
    fn caption(&self, title: &str) -> String {
        let nodes = self.node_kinds.iter().map(|kind| kind.name_and_colour());
        let nodes: String = nodes.map(|(name, colour)| format!("<td bgcolor=\"{colour}\">{name}</td>")).collect();
        let edges = self.edge_kinds.iter().map(|kind| kind.look());
        let edges: String =
            edges.map(|(entry, colour, _)| format!("<td><font color=\"{colour}\">{entry}</font></td>")).collect();
        let row = |cells| {
            let table = format!("<table border=\"0\" cellspacing=\"3\"><tr>{cells}</tr></table>");
            format!("\n    <tr><td><font point-size=\"9\">{table}</font></td></tr>")
        };
        let title = format!("<tr><td height=\"30\" valign=\"bottom\">{}</td></tr>", escape(title));
        format!("<table border=\"0\" cellspacing=\"0\" cellpadding=\"0\">{title}{}{}</table>", row(nodes), row(edges))
    }
}

fn comes_round_a_loop(graph: &Graph, node: NodeId, index: usize) -> bool {
    match graph.op(node) {
        Op::LoopBegin => index > 0,
        Op::Phi => index > 1 && graph.op(graph.input(node, 0)) == Op::LoopBegin,
        _ => false,
    }
}

/// A node's stamp, unless its label or its inputs say as much.
fn telling_stamp(graph: &Graph, node: NodeId) -> Option<String> {
    let stamp = graph.stamp(node);
    let tells = match graph.op(node) {
        Op::Parameter(_) | Op::Phi => true,
        Op::Pi(_) | Op::NewInstance { .. } | Op::NewArray(_) | Op::Place { .. } | Op::Uncompress => false,
        op => !op.is_state() && stamp != Stamp::of(stamp.kind()),
    };
    tells.then(|| stamp_label(graph, stamp))
}

fn successor_role(graph: &Graph, split: NodeId, index: usize) -> Option<String> {
    let way = match graph.op(split) {
        Op::If => ["T", "F"][index].into(),
        Op::Switch(table) => {
            let table = &graph.switches[table as usize];
            let keys = table.cases.iter().filter(|case| case.1 as usize == index).map(|case| case.0.to_string());
            let default = (table.default as usize == index).then(|| "default".into());
            keys.chain(default).collect::<Vec<_>>().join(", ") + ":"
        }
        _ => return (index == 1).then(|| "exception".into()),
    };
    Some(format!("{way} {}", percent(graph.probability(graph.successors(split)[index]).into())))
}

fn figure(value: f32) -> String {
    match value {
        ..0.01 => format!("{value:.0e}"),
        ..10.0 => ((value * 100.0).round() / 100.0).to_string(),
        _ => format!("{value:.0}"),
    }
}

fn small(text: &str) -> String {
    format!("<font point-size=\"9\" color=\"#444444\">{}</font>", escape(text))
}

/// For an HTML-like label, in which Graphviz also expands `\N` and its kin.
fn escape(text: &str) -> String {
    let text = printable(&shortened(text, LONGEST_TEXT));
    text.replace('&', "&amp;").replace('<', "&lt;").replace('>', "&gt;").replace('"', "&quot;").replace('\\', r"\\")
}
