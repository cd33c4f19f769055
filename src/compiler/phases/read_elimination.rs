//! Read elimination: a load of what an earlier load or store has shown is replaced by that value.
//!
//! One pass in reverse postorder carries the known contents of memory. A merge keeps what all its paths know, through a
//! phi where they differ, and a loop's header forgets what the loop may write.

use smallvec::SmallVec;

use crate::classfile::Kind;
use crate::compiler::host::{ClassId, Constant};
use crate::compiler::ir::{Access, Alias, BlockId, Builder, Cfg, Graph, NodeId, Op};

/// Bounds the work for each node. The oldest entry makes room.
const MOST_ENTRIES: usize = 48;
/// Enough for the stages of a stream.
const MOST_THOROUGH_ENTRIES: usize = 200;

/// A place in memory.
#[derive(Clone, Copy, PartialEq, Eq)]
struct Cell {
    alias: Alias,
    kind: Kind,
    base: NodeId,
    index: NodeId,
    scale: u8,
    offset: i32,
}

impl Cell {
    fn new(Access { alias, kind, scale, offset, .. }: Access, base: NodeId, index: NodeId) -> Cell {
        Cell { alias, kind, base, index, scale, offset }
    }
}

#[derive(Clone, Copy)]
struct Entry {
    cell: Cell,
    value: NodeId,
    /// Whether nothing but a store in this graph can change the cell.
    survives_calls: bool,
}

type Memory = Vec<Entry>;

pub fn run(graph: &mut Graph) {
    eliminate(graph, false);
}

/// For when escape analysis comes too late: also knows the fields that a new object starts with. Answers whether a load
/// was replaced.
pub fn run_thoroughly(graph: &mut Graph) -> bool {
    eliminate(graph, true)
}

fn eliminate(graph: &mut Graph, is_thorough: bool) -> bool {
    let (most_entries, mut has_replaced) = (if is_thorough { MOST_THOROUGH_ENTRIES } else { MOST_ENTRIES }, false);
    let cfg = Cfg::new(graph);
    let loop_kills = kills_by_loop(graph, &cfg);
    let mut exits: Vec<Memory> = Vec::with_capacity(cfg.blocks.len());
    for block in cfg.block_ids() {
        let (begin, predecessors) = (cfg[block].begin, &cfg[block].predecessors);
        let mut memory = match graph.op(begin) {
            Op::Start => Memory::new(),
            Op::Merge => merge(graph, begin, predecessors, &exits),
            _ => exits[predecessors[0].index()].clone(),
        };
        if let (Op::LoopBegin, Some(id)) = (graph.op(begin), cfg[block].in_loop) {
            loop_kills[id.0 as usize].iter().for_each(|&alias| kill(&mut memory, alias));
        }
        let mut next = Some(begin);
        while let Some(node) = next {
            next = (node != cfg[block].end).then(|| graph.next(node));
            match graph.op(node) {
                Op::NewInstance { class, .. } if is_thorough => add_default_values(graph, &mut memory, node, class),
                _ => has_replaced |= visit(graph, &mut memory, node),
            }
            memory.drain(..memory.len().saturating_sub(most_entries));
        }
        exits.push(memory);
    }
    has_replaced
}

/// For each loop, the alias classes that it may write.
pub fn kills_by_loop(graph: &Graph, cfg: &Cfg) -> Vec<SmallVec<Alias, 4>> {
    let mut kills = vec![SmallVec::new(); cfg.loops.len()];
    for block in cfg.block_ids().filter(|&block| cfg[block].in_loop.is_some()) {
        for alias in cfg.fixed_nodes(graph, block).filter_map(|node| graph.op(node).kills()) {
            for id in std::iter::successors(cfg[block].in_loop, |&id| cfg[id].parent) {
                if !kills[id.0 as usize].contains(&alias) {
                    kills[id.0 as usize].push(alias);
                }
            }
        }
    }
    kills
}

fn kill(memory: &mut Memory, alias: Alias) {
    memory.retain(|entry| if alias == Alias::Any { entry.survives_calls } else { entry.cell.alias != alias });
}

fn merge(graph: &mut Graph, merge: NodeId, predecessors: &[BlockId], exits: &[Memory]) -> Memory {
    graph.origin = graph.position(merge);
    let mut build = Builder { graph, control: merge };
    let common = |(place, entry): (usize, &Entry)| {
        let find = |from: &BlockId| {
            let others = &exits[from.index()];
            others.get(place).into_iter().chain(others).find(|other| other.cell == entry.cell)
        };
        let entries: SmallVec<&Entry, 4> = predecessors.iter().map(find).collect::<Option<_>>()?;
        let value = build.phi(merge, entries.iter().map(|entry| entry.value));
        Some(Entry { value, survives_calls: entries.iter().all(|entry| entry.survives_calls), ..*entry })
    };
    exits[predecessors[0].index()].iter().enumerate().filter_map(common).collect()
}

fn add_default_values(graph: &mut Graph, memory: &mut Memory, object: NodeId, class: ClassId) {
    for access in graph.field_accesses(class).unwrap_or_default().iter() {
        let value = graph.constant(Constant::zero(access.kind));
        memory.push(Entry { cell: Cell::new(*access, object, NodeId::NONE), value, survives_calls: false });
    }
}

/// Answers whether the node was a load and is gone.
fn visit(graph: &mut Graph, memory: &mut Memory, node: NodeId) -> bool {
    let cell = |access| Cell::new(access, graph.unrefined(graph.input(node, 0)), graph.input(node, 1));
    let entry = match graph.op(node) {
        Op::Load(access) if !access.is_ordered && access.alias.names_places() => {
            let cell = cell(access);
            if let Some(known) = memory.iter().find(|entry| entry.cell == cell) {
                graph.remove_fixed(node, known.value);
                return true;
            }
            Entry { cell, value: node, survives_calls: false }
        }
        Op::Store(access) if !access.is_ordered && access.alias.names_places() => {
            let cell = cell(access);
            memory.retain(|entry| !may_overlap(graph, entry.cell, cell));
            graph.origin = graph.position(node);
            let value = graph.narrow(graph.input(node, 3), access.kind);
            Entry { cell, value, survives_calls: is_set_for_good(graph, cell, value) }
        }
        op => {
            op.kills().into_iter().for_each(|alias| kill(memory, alias));
            return false;
        }
    };
    memory.push(entry);
    false
}

fn may_overlap(graph: &Graph, a: Cell, b: Cell) -> bool {
    if (a.alias, b.alias) == (Alias::Foreign, Alias::Foreign) {
        let ends_before = |a: Cell, b: Cell| i64::from(a.offset) + (1 << a.kind.size_shift()) <= b.offset.into();
        return (a.base, a.index, a.scale) != (b.base, b.index, b.scale) || !(ends_before(a, b) || ends_before(b, a));
    }
    let index = |cell: Cell| graph.as_integer(cell.index.some()?);
    a.alias == b.alias
        && !graph.are_distinct_objects(a.base, b.base)
        && !(a.kind == b.kind && index(a).zip(index(b)).is_some_and(|(a, b)| a != b))
}

/// Whether a cell is a final field of a new object that reflection cannot reach: one of `java.*` or of a lambda.
fn is_set_for_good(graph: &Graph, cell: Cell, value: NodeId) -> bool {
    // Materializing an object may store a field's default value, ahead of the constructor that sets it.
    let is_assigned = || graph.state(cell.base).is_some() || graph.object_stamp(value).is_non_null;
    let Alias::Field(field) = cell.alias else { return false };
    let field = graph.field(field);
    field.is_final && !field.is_static && graph.is_allocation(cell.base) && is_assigned() && {
        let name = graph.host.class(field.holder).name;
        name.starts_with("java/") || name.contains("$$Lambda")
    }
}
