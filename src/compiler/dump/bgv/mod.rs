//! Graal's binary graph format, version 7.0, which Seafoam and the Ideal Graph Visualizer read. The grammar is in
//! Seafoam's `docs/bgv.md`.

mod classes;
mod encoding;

use encoding::{Encoder, Pooled, Property};

use super::label::{constant_text, label, method_name, stamp_label};
use crate::compiler::host::MethodId;
use crate::compiler::ir::{Access, Alias, Graph, NodeId, NodeTable, ObjectStamp, Op, Stamp};
use crate::compiler::schedule::Schedule;

const HEADER: &[u8] = b"BIGV\x07\x00";
const BEGIN_GROUP: u8 = 0;
const BEGIN_GRAPH: u8 = 1;
const CLOSE_GROUP: u8 = 2;

/// A file with the graphs of one compilation.
pub struct Bgv {
    out: Encoder,
    graphs: i32,
}

impl Bgv {
    pub fn new(graph: &Graph, title: &str) -> Bgv {
        let mut out = Encoder::default();
        out.bytes.extend(HEADER);
        out.byte(BEGIN_GROUP);
        // A long name and a short one.
        out.text(graph, title);
        out.text(graph, title);
        out.object(graph, Pooled::Method(graph.request.method));
        out.int(graph.request.osr.map_or(0, |osr| osr.bci.into()));
        out.properties(graph, Vec::new());
        Bgv { out, graphs: 0 }
    }

    pub fn add(&mut self, graph: &Graph, schedule: Option<&Schedule>, phase: &str) {
        let out = &mut self.out;
        out.byte(BEGIN_GRAPH);
        out.int(self.graphs);
        self.graphs += 1;
        out.counted(b"After phase %s");
        out.int(1);
        out.property(graph, Property::text(phase));
        // Seafoam looks for this word before it interprets the node classes.
        out.properties(graph, vec![("dialect", Property::text("GraalCompiler"))]);

        // Constants stay in the graph after their last use.
        let mut is_used = NodeTable::new(graph, false);
        graph
            .nodes()
            .flat_map(|node| graph.inputs(node))
            .flat_map(|input| input.some())
            .for_each(|at| is_used[at] = true);
        let nodes: Vec<_> = graph.nodes().filter(|&node| is_used[node] || graph.as_constant(node).is_none()).collect();
        out.int(nodes.len() as i32);
        nodes.into_iter().for_each(|node| write_node(out, graph, node));

        match schedule {
            Some(schedule) => write_blocks(out, schedule),
            None => out.int(0),
        }
    }

    pub fn finish(mut self) -> Vec<u8> {
        self.out.byte(CLOSE_GROUP);
        self.out.bytes
    }
}

fn id(node: NodeId) -> i32 {
    node.some().map_or(-1, |node| node.index() as i32)
}

fn write_node(out: &mut Encoder, graph: &Graph, node: NodeId) {
    let (class, neighbours) = classes::classify(graph, node);
    let edges: Vec<_> = class.inputs.iter().map(|input| input.0).chain(class.successors.iter().copied()).collect();
    out.int(id(node));
    out.object(graph, Pooled::NodeClass(class));
    out.byte((!graph.op(node).is_merge() && graph.predecessor(node) != NodeId::NONE).into());
    out.properties(graph, properties(graph, node));
    for (edge, nodes) in edges.into_iter().zip(neighbours) {
        if edge.is_list {
            out.short(nodes.len() as u16);
        }
        nodes.into_iter().for_each(|node| out.int(id(node)));
    }
}

fn write_blocks(out: &mut Encoder, schedule: &Schedule) {
    out.int(schedule.blocks.len() as i32);
    for block in schedule.cfg.block_ids() {
        out.int(block.0 as i32);
        out.ints(&Vec::from_iter(schedule.phis(block).iter().chain(schedule.nodes(block)).copied().map(id)));
        out.ints(&Vec::from_iter(schedule.cfg[block].successors.iter().map(|next| next.0 as i32)));
    }
}

/// Beyond those of every node, viewers expect the properties that Graal's class for this one has.
fn properties(graph: &Graph, node: NodeId) -> Vec<(&'static str, Property)> {
    let target = |method: Option<MethodId>| {
        vec![("targetMethod", Property::text(method.map_or("(virtual)".into(), |method| method_name(graph, method))))]
    };
    let mut properties = match graph.op(node) {
        Op::Constant(constant) => vec![("rawvalue", Property::text(constant_text(graph, constant)))],
        Op::Parameter(index) => vec![("index", Property::Int(index.into()))],
        Op::If => {
            vec![("trueSuccessorProbability", Property::Double(graph.probability(graph.successors(node)[0]).into()))]
        }
        Op::Switch(table) => {
            let cases = &graph.switches[table as usize].cases;
            let keys = Property::Ints(cases.iter().map(|case| case.0).collect());
            vec![("keys", keys), ("keySuccessors", Property::Ints(cases.iter().map(|case| case.1 as i32).collect()))]
        }
        Op::Guard { expected, trap } => {
            vec![("negated", Property::Boolean(!expected)), ("reason", Property::text(format!("{:?}", trap.reason)))]
        }
        Op::Invoke(call) => target(Some(graph.calls[call as usize].method)),
        Op::Call { .. } => target(graph.as_integer(graph.input(node, 0)).map(|method| MethodId(method as u32))),
        Op::Load(Access { alias: Alias::Field(field), .. }) | Op::Store(Access { alias: Alias::Field(field), .. }) => {
            vec![("field", Property::Object(Pooled::Field(field)))]
        }
        Op::InstanceOf(test) => {
            vec![("checkedStamp", Property::text(stamp_label(graph, Stamp::Object(ObjectStamp::passing(test)))))]
        }
        Op::FrameState(frame) => {
            let line = graph.host.source_line(frame.method, frame.bci).map_or(-1, i32::from);
            let code = Property::Object(Pooled::Method(frame.method));
            vec![("code", code), ("bci", Property::Int(frame.bci.into())), ("sourceLine", Property::Int(line))]
        }
        _ => Vec::new(),
    };
    properties.extend([
        ("label", Property::text(label(graph, node))),
        ("stamp", Property::text(stamp_label(graph, graph.stamp(node)))),
        ("nodeSourcePosition", Property::Object(Pooled::Position(graph.position(node)))),
    ]);
    properties
}
