//! Partial escape analysis with scalar replacement and lock elision (Stadler, Würthinger and Mössenböck, 2014).
//!
//! An allocation becomes a *virtual* object, whose fields are tracked as values along the control flow. Loads, stores
//! and locks on it disappear, and frame states describe it. It is *materialized* only where it escapes, and on no
//! other path.
//!
//! The blocks are visited in order. A loop is assumed to keep its objects virtual, and is visited again if that proves
//! wrong, so changes to existing nodes are collected as edits and made at the end. Runs on the high-level graph.

mod floating;
mod liveness;
mod loops;
mod merges;
mod objects;
mod states;

use rustc_hash::{FxHashMap, FxHashSet};

use self::liveness::Liveness;
use self::objects::{Heap, Object, ObjectId, Shape, Value};
use super::canonicalize;
use crate::compiler::host::{ClassId, Constant};
use crate::compiler::ir::{Access, BlockId, Cfg, Finding, Graph, NodeId, NodeTable, Op, Position, Stamp};

enum Edit {
    Note(Position, Finding),
    SetInput {
        user: NodeId,
        index: usize,
        value: NodeId,
    },
    Insert {
        node: NodeId,
        before: NodeId,
    },
    /// Gives the uses of a node's value to another, or to none if all of them have been edited, and deletes it.
    Remove {
        node: NodeId,
        value: Option<NodeId>,
    },
}

struct Analysis<'a, 'h> {
    graph: &'a mut Graph<'h>,
    cfg: &'a Cfg,
    objects: Vec<Object>,
    shapes: FxHashMap<(Op, ClassId, Option<u32>), Option<std::rc::Rc<Shape>>>,
    /// What the nodes that are going away stand for.
    values: NodeTable<Option<Value>>,
    /// The virtual and materialized objects at the end of each block that has been visited.
    heaps: Vec<Heap>,
    edits: Vec<Edit>,
    liveness: Liveness,
    /// The latest rewriting of each frame state, to share with the next user.
    rewritten: FxHashMap<NodeId, NodeId>,
    /// Loop headers, each with the origin of an object that cannot stay virtual there.
    escapes_in_loop: FxHashSet<(NodeId, NodeId)>,
    /// The allocations that escape while they are locked. Taking a lock late is not possible, so they stay.
    kept: &'a mut FxHashSet<NodeId>,
}

pub fn run(graph: &mut Graph) {
    // The first round makes indices, lengths and conditions constant, which may free more objects.
    if replace_scalars(graph) {
        canonicalize::run(graph);
        replace_scalars(graph);
    }
}

/// Answers whether a load was replaced.
fn replace_scalars(graph: &mut Graph) -> bool {
    if !graph.nodes().any(|node| graph.makes_object(node)) {
        return false;
    }
    let (cfg, mut kept) = (Cfg::new(graph), FxHashSet::default());
    loop {
        let (first_new, kept_before) = (graph.id_limit(), kept.len());
        let mut analysis = Analysis {
            objects: Vec::new(),
            shapes: FxHashMap::default(),
            values: NodeTable::new(graph, None),
            heaps: vec![Heap::default(); cfg.blocks.len()],
            edits: Vec::new(),
            liveness: Liveness::new(graph, &cfg),
            rewritten: FxHashMap::default(),
            escapes_in_loop: FxHashSet::default(),
            kept: &mut kept,
            cfg: &cfg,
            graph,
        };
        analysis.visit_blocks(BlockId::ENTRY, BlockId(cfg.blocks.len() as u32));
        if analysis.kept.len() == kept_before {
            let edits = analysis.edits;
            let is_load =
                |edit: &Edit| matches!(*edit, Edit::Remove { node, .. } if matches!(graph.op(node), Op::Load(_)));
            let replaces_loads = edits.iter().any(is_load);
            edits.iter().for_each(|edit| apply(graph, edit));
            return replaces_loads;
        }
        analysis.discard_nodes(first_new);
    }
}

fn apply(graph: &mut Graph, edit: &Edit) {
    match *edit {
        Edit::Note(position, finding) => graph.note(position, finding),
        Edit::SetInput { user, index, value } if graph.is_alive(user) => graph.set_input(user, index, value),
        Edit::SetInput { .. } => {}
        Edit::Insert { node, before } => graph.insert_before(before, node),
        Edit::Remove { node, .. } if !graph.is_alive(node) => {}
        Edit::Remove { node, value } => {
            // What still uses a virtual object is dead, or gets its own edit later.
            let value = value.unwrap_or_else(|| graph.constant(Constant::Null));
            graph.uses(node).to_vec().into_iter().for_each(|user| graph.replace_operand(user, node, value));
            graph.set_stamp(node, Stamp::Void);
            if graph.op(node).is_fixed() { graph.retire(node) } else { graph.delete(node) }
        }
    }
}

impl Analysis<'_, '_> {
    /// Takes back the nodes that a visit which has proved wrong has made.
    fn discard_nodes(&mut self, first_new: usize) {
        for node in self.graph.ids_since(first_new).rev() {
            if self.graph.as_constant(node).is_none() {
                self.graph.delete(node);
            }
        }
    }

    fn visit_blocks(&mut self, mut block: BlockId, limit: BlockId) {
        while block < limit {
            let (begin, mut next) = (self.cfg[block].begin, BlockId(block.0 + 1));
            match (self.graph.op(begin), self.cfg[block].in_loop) {
                (Op::LoopBegin, Some(id)) => {
                    self.visit_loop(id);
                    next = self.cfg[id].limit;
                }
                (Op::Merge, _) => {
                    let heap = self.merge(block);
                    self.visit_block(block, heap);
                }
                _ => {
                    let before = self.cfg[block].predecessors.first();
                    self.visit_block(
                        block,
                        before.map(|before| self.heaps[before.index()].clone()).unwrap_or_default(),
                    );
                }
            }
            block = next;
        }
    }

    fn visit_block(&mut self, block: BlockId, mut heap: Heap) {
        let begin = self.cfg[block].begin;
        for phi in self.liveness.phis(block) {
            self.visit_floating_users(&mut heap, phi, self.graph.next(begin));
        }
        let mut node = begin;
        loop {
            self.graph.origin = self.graph.position(node);
            self.values[node] = None;
            if !self.graph.op(node).is_merge() && !self.virtualize(&mut heap, node) {
                self.keep(&mut heap, node);
            }
            let is_last = node == self.cfg[block].end;
            let next = if is_last { node } else { self.graph.next(node) };
            self.visit_floating_users(&mut heap, node, next);
            if is_last {
                break;
            }
            node = next;
        }
        self.heaps[block.index()] = heap;
    }

    /// Does a node's work on virtual objects, if it can, and answers whether the node is going away.
    fn virtualize(&mut self, heap: &mut Heap, node: NodeId) -> bool {
        let op = self.graph.op(node);
        let value = match op {
            _ if self.graph.makes_object(node) => self.allocate(heap, node).map(|object| Some(Value::Object(object))),
            Op::Load(access) => self.field_at(heap, node, access).map(|(object, field)| {
                Some(match heap.resolve(heap.fields(object)[field]) {
                    Value::Node(value) => Value::Node(self.graph.narrow(value, access.kind)),
                    object => object,
                })
            }),
            Op::Store(access) => self.field_at(heap, node, access).map(|(object, field)| {
                let value = self.value(heap, self.graph.input(node, 3));
                heap.set_field(object, field, value);
                None
            }),
            Op::MonitorEnter | Op::MonitorExit | Op::KeepAlive => self.virtual_operand(heap, node).and_then(|object| {
                let has_identity = !self.objects[object.index()].shape.is_box;
                (has_identity || op == Op::KeepAlive).then(|| {
                    if op == Op::MonitorEnter {
                        self.note(node, Finding::LockElided);
                    }
                    heap.count_lock(object, i32::from(op == Op::MonitorEnter) - i32::from(op == Op::MonitorExit));
                    None
                })
            }),
            _ => None,
        };
        value.inspect(|&value| self.remove(node, value)).is_some()
    }

    fn note(&mut self, node: NodeId, finding: Finding) {
        self.edits.extend(self.graph.findings.is_some().then(|| Edit::Note(self.graph.position(node), finding)));
    }

    fn remove(&mut self, node: NodeId, value: Option<Value>) {
        self.values[node] = value;
        if let Some(Value::Object(object)) = value {
            self.liveness.add_alias(self.graph, self.cfg, object, node);
        }
        self.edits.push(Edit::Remove { node, value: value.and_then(Value::node) });
    }

    /// Gives a node that stays the real objects for its operands, and a state that describes the virtual ones.
    fn keep(&mut self, heap: &mut Heap, node: NodeId) {
        if heap.is_empty() {
            return;
        }
        let anchor = self.graph.op(node).anchor_index();
        let operands = self.graph.operands(node).len();
        for index in (0..operands).filter(|&index| Some(index) != anchor) {
            self.give_real_input(heap, node, index, node);
        }
        if let Some(state) = self.graph.state(node) {
            let value = self.rewrite_state(heap, state);
            self.edits.extend((value != state).then_some(Edit::SetInput { user: node, index: operands, value }));
        }
    }

    /// If an input is a tracked object, materializes that before `before` and makes it the input.
    fn give_real_input(&mut self, heap: &mut Heap, user: NodeId, index: usize, before: NodeId) {
        if let Some(object) = self.tracked(self.graph.input(user, index)) {
            let value = self.materialize(heap, Value::Object(object), before);
            self.edits.push(Edit::SetInput { user, index, value });
        }
    }

    /// The object that a node stands for, whether or not it is still virtual.
    fn tracked(&self, node: NodeId) -> Option<ObjectId> {
        self.values[self.graph.unrefined(node)]?.object()
    }

    /// What a node stands for at the point that `heap` describes.
    fn value(&self, heap: &Heap, node: NodeId) -> Value {
        heap.resolve(self.tracked(node).map(Value::Object).or(self.values[node]).unwrap_or(Value::Node(node)))
    }

    fn virtual_operand(&self, heap: &Heap, node: NodeId) -> Option<ObjectId> {
        heap.resolve(Value::Object(self.tracked(self.graph.input(node, 0))?)).object()
    }

    fn integer(&self, node: NodeId) -> Option<i64> {
        self.graph.as_integer(self.values[node].map_or(Some(node), Value::node)?)
    }

    /// The virtual object and the field of it that an access is to, if that is certain.
    fn field_at(&self, heap: &Heap, node: NodeId, access: Access) -> Option<(ObjectId, usize)> {
        let object = self.virtual_operand(heap, node)?;
        let index = self.graph.input(node, 1).some().map_or(Some(0), |index| self.integer(index))?;
        let offset = index.checked_mul(1 << access.scale)?.checked_add(access.offset.into())?;
        Some((object, self.objects[object.index()].shape.field_at(offset, access.kind)?))
    }
}
