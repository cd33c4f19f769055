//! Tracked objects: their shapes, their state at a point in the code, and their materialization.

use std::rc::Rc;

use rustc_hash::FxHashMap;

use super::{Analysis, Edit};
use crate::classfile::Kind;
use crate::compiler::abi::ARRAY_BASE_OFFSET;
use crate::compiler::host::{ClassId, Constant};
use crate::compiler::ir::{Access, Finding, NodeId, ObjectStamp, Op, Stamp};

/// Each field takes a value in every state that describes the object, so large ones stay in memory.
const MOST_FIELDS: usize = 32;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct ObjectId(u32);

impl ObjectId {
    pub fn index(self) -> usize {
        self.0 as usize
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Value {
    Node(NodeId),
    Object(ObjectId),
}

impl Value {
    pub fn node(self) -> Option<NodeId> {
        if let Value::Node(node) = self { Some(node) } else { None }
    }

    pub fn object(self) -> Option<ObjectId> {
        if let Value::Object(object) = self { Some(object) } else { None }
    }
}

pub struct Shape {
    pub class: ClassId,
    pub array_length: Option<u32>,
    pub fields: Vec<Access>,
    /// The op that makes such an object.
    allocation: Op,
    /// Whether it stands for a call of `valueOf`, and so may or may not be identical to another.
    pub is_box: bool,
}

impl Shape {
    pub fn field_at(&self, offset: i64, kind: Kind) -> Option<usize> {
        let is_alike = |own: Kind| (own.on_stack(), own.size_shift()) == (kind.on_stack(), kind.size_shift());
        self.fields.iter().position(|field| i64::from(field.offset) == offset && is_alike(field.kind))
    }

    pub fn stamp(&self) -> Stamp {
        Stamp::Object(ObjectStamp::exactly(self.class))
    }
}

pub struct Object {
    pub shape: Rc<Shape>,
    /// The allocation, or for an object that stands for several at a merge, that of the first.
    pub origin: NodeId,
    /// The latest `VirtualObject` and `VirtualState` for it, to share with the next frame state.
    pub description: [NodeId; 2],
}

#[derive(Clone)]
pub enum State {
    Virtual { fields: Rc<[Value]>, locks: i32 },
    Materialized(NodeId),
}

/// The tracked objects at one point in the code.
#[derive(Clone, Default)]
pub struct Heap(pub FxHashMap<ObjectId, State>);

impl Heap {
    pub fn is_empty(&self) -> bool {
        self.0.is_empty()
    }

    /// An object only if it is still virtual.
    pub fn resolve(&self, value: Value) -> Value {
        match value.object().map(|object| &self.0[&object]) {
            Some(&State::Materialized(node)) => Value::Node(node),
            _ => value,
        }
    }

    /// Empty unless the object is virtual.
    pub fn fields(&self, object: ObjectId) -> Rc<[Value]> {
        if let State::Virtual { fields, .. } = &self.0[&object] { fields.clone() } else { Rc::default() }
    }

    pub fn locks(&self, object: ObjectId) -> i32 {
        if let State::Virtual { locks, .. } = self.0[&object] { locks } else { 0 }
    }

    pub fn set_field(&mut self, object: ObjectId, field: usize, value: Value) {
        if let Some(State::Virtual { fields, .. }) = self.0.get_mut(&object) {
            Rc::make_mut(fields)[field] = value;
        }
    }

    pub fn count_lock(&mut self, object: ObjectId, change: i32) {
        if let Some(State::Virtual { locks, .. }) = self.0.get_mut(&object) {
            *locks += change;
        }
    }
}

impl Analysis<'_, '_> {
    pub(super) fn new_object(&mut self, shape: Rc<Shape>, origin: NodeId) -> ObjectId {
        self.objects.push(Object { shape, origin, description: [NodeId::NONE; 2] });
        ObjectId(self.objects.len() as u32 - 1)
    }

    /// Starts to track the object that a node makes, if it can be virtual.
    pub(super) fn allocate(&mut self, heap: &mut Heap, node: NodeId) -> Option<ObjectId> {
        let op = self.graph.op(node);
        let (class, length) = match op {
            _ if self.kept.contains(&node) => return None,
            Op::NewInstance { class, .. } | Op::Box(class) => (class, None),
            _ => {
                let length = self
                    .integer(self.graph.input(node, 1))
                    .filter(|length| (0..=MOST_FIELDS as i64).contains(length))?;
                (self.graph.as_class(self.graph.input(node, 0))?, Some(length as u32))
            }
        };
        let key = (op, class, length);
        if !self.shapes.contains_key(&key) {
            let shape = self.describe(op, class, length);
            self.shapes.insert(key, shape.map(Rc::new));
        }
        let shape = self.shapes[&key].clone()?;
        let fields = match shape.is_box {
            true => [self.value(heap, self.graph.input(node, 0))].into(),
            false => {
                shape.fields.iter().map(|field| Value::Node(self.graph.constant(Constant::zero(field.kind)))).collect()
            }
        };
        let frequency = self.cfg.block_of(node).map_or(0.0, |block| self.cfg[block].frequency);
        self.note(node, Finding::Tracked { class, frequency });
        let object = self.new_object(shape, node);
        heap.0.insert(object, State::Virtual { fields, locks: 0 });
        Some(object)
    }

    fn describe(&mut self, allocation: Op, class: ClassId, array_length: Option<u32>) -> Option<Shape> {
        let fields: Vec<Access> = match (allocation, array_length) {
            (Op::NewArray(kind), Some(length)) => {
                let element = |index| {
                    Access::at(kind, ARRAY_BASE_OFFSET + (index << kind.size_shift()), Access::element(kind).alias)
                };
                (0..length as i32).map(element).collect()
            }
            _ => self.graph.field_accesses(class)?.to_vec(),
        };
        (fields.len() <= MOST_FIELDS).then_some(Shape {
            class,
            array_length,
            fields,
            allocation,
            is_box: matches!(allocation, Op::Box(_)),
        })
    }

    /// The node for a value. A virtual object is made before `before`, with all that it refers to.
    pub(super) fn materialize(&mut self, heap: &mut Heap, value: Value, before: NodeId) -> NodeId {
        self.materialize_held(heap, value, before, false)
    }

    fn materialize_held(&mut self, heap: &mut Heap, value: Value, before: NodeId, held: bool) -> NodeId {
        let object = match heap.resolve(value) {
            Value::Node(node) => return node,
            Value::Object(object) => object,
        };
        let (Object { shape, origin, .. }, fields) = (&self.objects[object.index()], heap.fields(object));
        let (shape, origin) = (shape.clone(), *origin);
        self.note(origin, Finding::Escapes { user: self.graph.op(before), at: self.graph.position(before), held });
        if heap.locks(object) != 0 {
            self.kept.insert(origin);
        }
        if shape.is_box {
            let content = self.materialize(heap, fields[0], before);
            let new = self.insert(shape.allocation, &[content], shape.stamp(), origin, before);
            heap.0.insert(object, State::Materialized(new));
            return new;
        }
        let size =
            shape.array_length.map(|length| [self.graph.class_constant(shape.class), self.graph.int(length as i32)]);
        // Without a state the allocation cannot collect, so the stores that follow need no card marks.
        let inputs: Vec<NodeId> = size.into_iter().flatten().chain([NodeId::NONE]).collect();
        let new = self.insert(shape.allocation, &inputs, shape.stamp(), origin, before);
        heap.0.insert(object, State::Materialized(new));
        for (&access, &value) in shape.fields.iter().zip(fields.iter()) {
            let value = self.materialize_held(heap, value, before, true);
            if self.graph.as_constant(value) != Some(Constant::zero(access.kind)) {
                self.insert(Op::Store(access), &[new, NodeId::NONE, NodeId::NONE, value], Stamp::Void, origin, before);
            }
        }
        new
    }

    fn insert(&mut self, op: Op, inputs: &[NodeId], stamp: Stamp, origin: NodeId, before: NodeId) -> NodeId {
        self.graph.origin = self.graph.position(origin);
        let node = self.graph.add(op, inputs, stamp);
        self.edits.push(Edit::Insert { node, before });
        node
    }
}
