//! The graph after each phase, kept as what the phase changed. A node keeps its id, so most are written once or twice.

use std::hash::Hash;

use rustc_hash::FxHashMap;
use serde::Serialize;
use smallvec::SmallVec;

use crate::classfile::bytecode::Bci;
use crate::compiler::dump::{constant_label, kind_name, label, stamp_label};
use crate::compiler::ir::{self, BlockId, Cfg, Graph, Inputs, NodeId, Op, Stamp};
use crate::compiler::schedule::Schedule;

#[derive(Default, Serialize)]
pub struct Graphs {
    labels: Table<Label>,
    stamps: Table<String>,
    /// One for each phase.
    changes: Vec<Change>,
    /// By id, each live node as it was last written.
    #[serde(skip)]
    seen: Vec<Option<Seen>>,
    #[serde(skip)]
    last_flow: Option<Flow>,
    /// States are many, and their labels are long and depend on nothing but their ops.
    #[serde(skip)]
    state_labels: FxHashMap<Op, u32>,
}

struct Seen {
    op: Op,
    stamp: Stamp,
    inputs: Inputs,
    successors: Inputs,
}

#[derive(Default, Serialize)]
struct Change {
    written: Vec<Version>,
    removed: Vec<u32>,
    /// Unless it is as before.
    flow: Option<Flow>,
}

#[derive(Clone, Copy, Serialize)]
pub struct Position {
    pub scope: u16,
    bci: Bci,
}

/// A node's id, label, stamp, scope, bytecode index, inputs and successors. Names would be most of the data.
#[derive(Serialize)]
struct Version(u32, u32, u32, u16, Bci, SmallVec<Option<u32>, 4>, SmallVec<u32, 4>);

#[derive(Clone, PartialEq, Eq, Hash, Serialize)]
struct Label {
    name: String,
    colour: &'static str,
    /// What the page must know to tell the node's edges apart.
    role: &'static str,
    anchor: Option<usize>,
    /// The constant inputs that stand for a class or a method here, by id.
    aliases: Vec<(u32, String)>,
}

#[derive(Clone, PartialEq, Serialize)]
struct Flow {
    is_scheduled: bool,
    blocks: Vec<Block>,
    loops: Vec<Loop>,
}

/// Its nodes, successors, loop and frequency. Until there is a schedule, only the fixed nodes are listed.
#[derive(Clone, PartialEq, Serialize)]
struct Block(SmallVec<u32, 4>, SmallVec<u32, 4>, Option<u32>, f32);

#[derive(Clone, PartialEq, Serialize)]
struct Loop {
    header: u32,
    parent: Option<u32>,
    iterations: f32,
}

/// Distinct values, which are referred to by their places.
#[derive(Serialize)]
#[serde(transparent)]
struct Table<T> {
    values: Vec<T>,
    #[serde(skip)]
    places: FxHashMap<T, u32>,
}

impl<T> Default for Table<T> {
    fn default() -> Table<T> {
        Table { values: Vec::new(), places: FxHashMap::default() }
    }
}

impl<T: Clone + Eq + Hash> Table<T> {
    fn place(&mut self, value: T) -> u32 {
        *self.places.entry(value).or_insert_with_key(|value| {
            self.values.push(value.clone());
            self.values.len() as u32 - 1
        })
    }
}

impl From<ir::Position> for Position {
    fn from(position: ir::Position) -> Position {
        Position { scope: position.scope.0, bci: position.bci }
    }
}

pub fn number(node: NodeId) -> u32 {
    node.index() as u32
}

impl Graphs {
    /// Answers with the number of nodes.
    pub fn add(&mut self, graph: &Graph, schedule: Option<&Schedule>) -> usize {
        let (mut change, mut size) = (Change::default(), 0);
        let mut flow_may_differ = schedule.is_some() != self.last_flow.as_ref().is_some_and(|flow| flow.is_scheduled);
        self.seen.resize_with(graph.id_limit(), || None);
        for node in graph.ids_since(0) {
            let seen = &mut self.seen[node.index()];
            if !graph.is_alive(node) {
                change.removed.extend(seen.take().map(|_| number(node)));
                continue;
            }
            size += 1;
            let (op, stamp, inputs, successors) =
                (graph.op(node), graph.stamp(node), graph.inputs(node), graph.successors(node));
            let is_same = |seen: &Seen| {
                (seen.op, seen.stamp, &seen.inputs[..], &seen.successors[..]) == (op, stamp, inputs, successors)
            };
            if !seen.as_ref().is_some_and(is_same) {
                *seen = Some(Seen { op, stamp, inputs: inputs.into(), successors: successors.into() });
                change.written.push(self.version(graph, node));
                flow_may_differ |= op.is_fixed();
            }
        }
        if flow_may_differ {
            let flow = Some(Flow::of(graph, schedule));
            if flow != self.last_flow {
                change.flow.clone_from(&flow);
                self.last_flow = flow;
            }
        }
        self.changes.push(change);
        size
    }

    fn version(&mut self, graph: &Graph, node: NodeId) -> Version {
        let stamp = match (graph.op(node), graph.stamp(node)) {
            (Op::Begin(probability), _) => format!("p = {:.3}", probability.get()),
            (_, Stamp::Void) => String::new(),
            (_, stamp) => stamp_label(graph, stamp),
        };
        let op = graph.op(node);
        let mut describe = || self.labels.place(Label::of(graph, node));
        let label = if op.is_state() { *self.state_labels.entry(op).or_insert_with(describe) } else { describe() };
        let ir::Position { scope, bci } = graph.position(node);
        let inputs = graph.inputs(node).iter().map(|input| input.some().map(number)).collect();
        let successors = graph.successors(node).iter().copied().map(number).collect();
        Version(number(node), label, self.stamps.place(stamp), scope.0, bci, inputs, successors)
    }
}

impl Label {
    fn of(graph: &Graph, node: NodeId) -> Label {
        let op = graph.op(node);
        let role = match op {
            Op::Merge => "merge",
            Op::LoopBegin => "loop",
            Op::If => "branch",
            Op::Phi => "phi",
            Op::Constant(_) => "constant",
            _ if op.is_state() => "state",
            _ if op.is_fixed() => "fixed",
            _ => "floating",
        };
        let alias = |(index, &input): (usize, &NodeId)| {
            graph.as_integer(input.some().filter(|_| !op.is_state())?)?;
            constant_label(graph, node, index)
                .filter(|alias| *alias != label(graph, input))
                .map(|alias| (number(input), alias))
        };
        let aliases = graph.inputs(node).iter().enumerate().filter_map(alias).collect();
        Label { name: label(graph, node), colour: kind_name(op), role, anchor: op.anchor_index(), aliases }
    }
}

impl Flow {
    fn of(graph: &Graph, schedule: Option<&Schedule>) -> Flow {
        let cfg = schedule.map_or_else(|| Cfg::new(graph), |schedule| schedule.cfg.clone());
        let block = |id: BlockId| {
            let nodes = match schedule {
                Some(schedule) => schedule.blocks[id.index()].nodes.iter().copied().map(number).collect(),
                None => cfg.fixed_nodes(graph, id).map(number).collect(),
            };
            let successors = cfg[id].successors.iter().map(|successor| successor.0).collect();
            Block(nodes, successors, cfg[id].in_loop.map(|id| id.0), cfg[id].frequency)
        };
        let cycle = |cycle: &ir::Loop| Loop {
            header: cycle.header.0,
            parent: cycle.parent.map(|id| id.0),
            iterations: cycle.iterations,
        };
        Flow {
            is_scheduled: schedule.is_some(),
            blocks: cfg.block_ids().map(block).collect(),
            loops: cfg.loops.iter().map(cycle).collect(),
        }
    }
}
