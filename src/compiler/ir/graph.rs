//! The arena of nodes, with their data edges.

use std::fmt;
use std::panic::resume_unwind;
use std::rc::Rc;

use rustc_hash::FxHashMap;
use smallvec::SmallVec;

use super::{Access, Alias, FieldId, InliningDecision, IntegerStamp, ObjectStamp, Op, Position, Scope, Stamp};
use crate::classfile::Kind;
use crate::compiler::code::{Assumption, Request};
use crate::compiler::host::{ClassId, Constant, Dispatch, FieldInfo, Host, MethodId, ObjectId};

/// Ids are never used again, so a table by id stays valid while the graph changes.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct NodeId(u32);

pub type Inputs = SmallVec<NodeId, 4>;

#[derive(Clone, Copy, Debug)]
pub struct CallSite {
    pub method: MethodId,
    pub dispatch: Dispatch,
    /// If this is an interface and the call is dispatched, the receiver has yet to be checked against it.
    pub named_class: ClassId,
    /// How often the call runs for each entry of the code.
    pub frequency: f32,
    /// Whether the arguments are just what the bytecode took from the stack, so that it can be executed again.
    pub is_as_written: bool,
}

#[derive(Clone, Debug)]
pub struct SwitchTable {
    /// Keys in ascending order, each with an index among the successors.
    pub cases: Vec<(i32, u32)>,
    pub default: u32,
}

impl SwitchTable {
    /// The index of the successor for this key.
    pub fn successor(&self, key: i64) -> usize {
        let case = self.cases.binary_search_by_key(&key, |&(case, _)| case.into());
        case.map_or(self.default, |case| self.cases[case].1) as usize
    }
}

/// See [`VirtualObject`](crate::compiler::code::VirtualObject).
#[derive(Clone, Debug)]
pub struct VirtualShape {
    pub class: ClassId,
    pub array_length: Option<u32>,
    /// Offsets in bytes, with their kinds.
    pub fields: Vec<(u32, Kind)>,
    pub is_cached_box: bool,
}

/// Any phase may make nodes, and none could do anything about this but pass it on.
pub struct OutOfRoom;

pub(super) struct Node {
    pub op: Op,
    pub inputs: Inputs,
    /// A user appears once for each of its inputs that is this node.
    pub uses: Inputs,
    pub successors: Inputs,
    pub predecessor: NodeId,
    pub position: Position,
}

pub struct Graph<'h> {
    pub host: &'h dyn Host,
    pub request: Request,
    /// The stack kinds of the code's arguments, used or not.
    pub parameters: Vec<Kind>,
    /// The position that new nodes get.
    pub origin: Position,
    pub scopes: Vec<Scope>,
    pub inlining: Vec<InliningDecision>,
    /// `None` unless remarks are wanted.
    pub findings: Option<Vec<(Position, super::Finding)>>,
    pub calls: Vec<CallSite>,
    pub switches: Vec<SwitchTable>,
    pub shapes: Vec<VirtualShape>,
    pub kernels: Vec<super::kernel::Kernel>,
    pub assumptions: Vec<Assumption>,
    /// The size of the method's bytecode and of all that was inlined.
    pub bytecode_size: u32,
    /// How many more nodes and inputs may be made. [`Graph::add`] unwinds with [`OutOfRoom`] at the one too many.
    pub room: usize,
    pub(super) nodes: Vec<Node>,
    stamps: Vec<Stamp>,
    fields: Vec<FieldInfo>,
    field_ids: FxHashMap<(ClassId, u32, bool), FieldId>,
    layouts: FxHashMap<ClassId, Option<Rc<[Access]>>>,
    /// The constant arrays with `@Stable` elements, and how many dimensions have them.
    pub(super) stable_arrays: FxHashMap<ObjectId, u8>,
    /// Entries go stale when their node changes, so a hit is checked.
    numbering: FxHashMap<(Op, [NodeId; 3]), NodeId>,
    /// The new nodes and those that a change may have made simpler, for the canonicalizer.
    pub(super) touched: Vec<NodeId>,
}

impl NodeId {
    /// In place of an input that is absent.
    pub const NONE: NodeId = NodeId(u32::MAX);
    pub const START: NodeId = NodeId(0);

    pub fn index(self) -> usize {
        self.0 as usize
    }

    pub fn some(self) -> Option<NodeId> {
        (self != NodeId::NONE).then_some(self)
    }
}

impl fmt::Display for NodeId {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        if *self == NodeId::NONE { out.write_str("_") } else { write!(out, "v{}", self.0) }
    }
}

impl<'h> Graph<'h> {
    /// A graph with nothing but [`NodeId::START`].
    pub fn new(host: &'h dyn Host, request: Request) -> Graph<'h> {
        const USUAL_SIZE: usize = 256;
        let mut graph = Graph {
            host,
            request,
            parameters: Vec::new(),
            origin: Position::default(),
            scopes: vec![Scope { method: request.method, caller: None }],
            inlining: Vec::new(),
            findings: None,
            calls: Vec::new(),
            switches: Vec::new(),
            shapes: Vec::new(),
            kernels: Vec::new(),
            assumptions: Vec::new(),
            bytecode_size: 0,
            room: usize::MAX,
            nodes: Vec::with_capacity(USUAL_SIZE),
            stamps: Vec::with_capacity(USUAL_SIZE),
            fields: Vec::new(),
            field_ids: FxHashMap::default(),
            layouts: FxHashMap::default(),
            stable_arrays: FxHashMap::default(),
            numbering: FxHashMap::with_capacity_and_hasher(USUAL_SIZE / 4, Default::default()),
            touched: Vec::with_capacity(USUAL_SIZE),
        };
        graph.add(Op::Start, &[NodeId::NONE], Stamp::Void);
        graph
    }

    /// One more than the highest [`NodeId::index`].
    pub fn id_limit(&self) -> usize {
        self.nodes.len()
    }

    /// The ids given out since [`Graph::id_limit`] was `limit`, those of deleted nodes included.
    pub fn ids_since(&self, limit: usize) -> impl DoubleEndedIterator<Item = NodeId> + use<> {
        (limit as u32..self.nodes.len() as u32).map(NodeId)
    }

    pub fn nodes(&self) -> impl DoubleEndedIterator<Item = NodeId> {
        self.ids_since(0).filter(|&node| self.is_alive(node))
    }

    pub fn is_alive(&self, node: NodeId) -> bool {
        !matches!(self.op(node), Op::Deleted)
    }

    pub fn op(&self, node: NodeId) -> Op {
        self.nodes[node.index()].op
    }

    pub fn inputs(&self, node: NodeId) -> &[NodeId] {
        &self.nodes[node.index()].inputs
    }

    pub fn input(&self, node: NodeId, index: usize) -> NodeId {
        self.inputs(node)[index]
    }

    /// A user appears once for each such input. Constants have no list.
    pub fn uses(&self, node: NodeId) -> &[NodeId] {
        &self.nodes[node.index()].uses
    }

    pub fn position(&self, node: NodeId) -> Position {
        self.nodes[node.index()].position
    }

    pub fn stamp(&self, node: NodeId) -> Stamp {
        self.stamps[node.index()]
    }

    pub fn kind(&self, node: NodeId) -> Kind {
        self.stamps[node.index()].kind()
    }

    pub fn is_integer(&self, node: NodeId) -> bool {
        matches!(self.stamps[node.index()], Stamp::Int(_) | Stamp::Long(_))
    }

    /// The stamp of an int or a long. Of anything else, nothing is known.
    pub fn integer_stamp(&self, node: NodeId) -> IntegerStamp {
        match self.stamp(node) {
            Stamp::Int(stamp) | Stamp::Long(stamp) => stamp,
            _ => IntegerStamp::of(Kind::Long),
        }
    }

    /// The stamp of a reference. Of anything else, nothing is known.
    pub fn object_stamp(&self, node: NodeId) -> ObjectStamp {
        if let Stamp::Object(stamp) = self.stamp(node) { stamp } else { ObjectStamp::default() }
    }

    pub fn as_constant(&self, node: NodeId) -> Option<Constant> {
        if let Op::Constant(constant) = self.op(node) { Some(constant) } else { None }
    }

    /// The value of a constant int or long.
    pub fn as_integer(&self, node: NodeId) -> Option<i64> {
        match self.op(node) {
            Op::Constant(Constant::Int(value)) => Some(value.into()),
            Op::Constant(Constant::Long(value)) => Some(value),
            _ => None,
        }
    }

    /// The value behind any pis.
    pub fn unrefined(&self, mut node: NodeId) -> NodeId {
        while node != NodeId::NONE && matches!(self.op(node), Op::Pi(_)) {
            node = self.input(node, 0);
        }
        node
    }

    pub fn field(&self, field: FieldId) -> &FieldInfo {
        &self.fields[field.0 as usize]
    }

    pub fn field_id(&mut self, field: &FieldInfo) -> FieldId {
        *self.field_ids.entry((field.holder, field.offset, field.is_static)).or_insert_with(|| {
            self.fields.push(field.clone());
            FieldId(self.fields.len() as u32 - 1)
        })
    }

    /// The fields of an instance, unless the VM has a part in it.
    pub fn field_accesses(&mut self, class: ClassId) -> Option<Rc<[Access]>> {
        if !self.layouts.contains_key(&class) {
            let fields = self.host.class(class).is_plain.then(|| self.host.instance_fields(class));
            let mut access =
                |field: &FieldInfo| Access::at(field.kind, field.offset as i32, Alias::Field(self.field_id(field)));
            let accesses = fields.map(|fields| fields.iter().map(&mut access).collect());
            self.layouts.insert(class, accesses);
        }
        self.layouts[&class].clone()
    }

    pub fn assume(&mut self, assumption: Assumption) {
        if !self.assumptions.contains(&assumption) {
            self.assumptions.push(assumption);
        }
    }

    /// A new node just as it is given. A fixed one is not yet in the control flow.
    pub fn add(&mut self, op: Op, inputs: &[NodeId], stamp: Stamp) -> NodeId {
        self.room = self.room.checked_sub(1 + inputs.len()).unwrap_or_else(|| resume_unwind(Box::new(OutOfRoom)));
        let node = NodeId(self.nodes.len() as u32);
        self.nodes.push(Node {
            op,
            inputs: Inputs::from(inputs),
            uses: Inputs::new(),
            successors: Inputs::new(),
            predecessor: NodeId::NONE,
            position: self.origin,
        });
        self.stamps.push(stamp);
        inputs.iter().for_each(|&input| self.add_use(input, node));
        self.touch(node);
        node
    }

    /// The node with this value-numbered op and these inputs. If there is none it is made, without folding.
    pub fn unique(&mut self, op: Op, inputs: &[NodeId], stamp: impl FnOnce(&Graph) -> Stamp) -> NodeId {
        self.find(op, inputs).unwrap_or_else(|| {
            let node = self.add(op, inputs, stamp(self));
            self.numbering.insert(numbering_key(op, inputs), node);
            node
        })
    }

    pub fn find(&self, op: Op, inputs: &[NodeId]) -> Option<NodeId> {
        let node = *self.numbering.get(&numbering_key(op, inputs))?;
        (self.op(node) == op && self.inputs(node) == inputs).then_some(node)
    }

    /// Numbers a node whose inputs have changed, and answers with the node that now stands for its value.
    pub fn renumber(&mut self, node: NodeId) -> NodeId {
        self.find(self.op(node), self.inputs(node)).unwrap_or_else(|| {
            self.numbering.insert(numbering_key(self.op(node), self.inputs(node)), node);
            node
        })
    }

    pub fn constant(&mut self, constant: Constant) -> NodeId {
        self.unique(Op::Constant(constant), &[], |graph| Stamp::of_constant(graph.host, constant))
    }

    pub fn int(&mut self, value: i32) -> NodeId {
        self.constant(Constant::Int(value))
    }

    /// A long, or for any other kind the int with the low bits of `value`.
    pub fn integer(&mut self, kind: Kind, value: i64) -> NodeId {
        self.constant(if kind == Kind::Long { Constant::Long(value) } else { Constant::Int(value as i32) })
    }

    pub fn set_op(&mut self, node: NodeId, op: Op) {
        self.nodes[node.index()].op = op;
        self.touch(node);
    }

    pub fn set_stamp(&mut self, node: NodeId, stamp: Stamp) {
        if std::mem::replace(&mut self.stamps[node.index()], stamp) != stamp {
            self.touched.extend_from_slice(&self.nodes[node.index()].uses);
        }
    }

    pub fn set_input(&mut self, node: NodeId, index: usize, input: NodeId) {
        let old = std::mem::replace(&mut self.nodes[node.index()].inputs[index], input);
        if old != input {
            self.add_use(input, node);
            self.remove_use(old, node);
            self.touch(node);
        }
    }

    pub fn insert_input(&mut self, node: NodeId, index: usize, input: NodeId) {
        self.nodes[node.index()].inputs.insert(index, input);
        self.add_use(input, node);
    }

    pub fn push_input(&mut self, node: NodeId, input: NodeId) {
        self.insert_input(node, self.inputs(node).len(), input);
    }

    pub fn remove_input(&mut self, node: NodeId, index: usize) {
        let old = self.nodes[node.index()].inputs.remove(index);
        self.remove_use(old, node);
        self.touch(node);
    }

    /// Replaces one input that is `old`, unless it is only there as the anchor.
    pub fn replace_operand(&mut self, user: NodeId, old: NodeId, new: NodeId) {
        let anchor = self.op(user).anchor_index();
        if let Some(index) = (0..self.inputs(user).len()).find(|&at| self.input(user, at) == old && Some(at) != anchor)
        {
            self.set_input(user, index, new);
        }
    }

    /// Makes all users of `old` use `new`.
    pub fn replace_uses(&mut self, old: NodeId, new: NodeId) {
        for user in std::mem::take(&mut self.nodes[old.index()].uses) {
            let input = self.nodes[user.index()].inputs.iter_mut().find(|input| **input == old);
            *input.expect("a user has the node among its inputs") = new;
            self.add_use(new, user);
            self.touch(user);
        }
    }

    /// Puts another value in the place of a floating node.
    pub fn replace(&mut self, old: NodeId, new: NodeId) {
        self.replace_uses(old, new);
        self.delete(old);
    }

    /// Deletes a node that no live node refers to. The canonicalizer deletes the inputs that this leaves unused.
    pub fn delete(&mut self, node: NodeId) {
        let deleted = &mut self.nodes[node.index()];
        deleted.op = Op::Deleted;
        deleted.uses.clear();
        deleted.successors.clear();
        for input in std::mem::take(&mut deleted.inputs) {
            self.remove_use(input, node);
        }
    }

    /// Asks the canonicalizer to look at a node.
    pub fn touch(&mut self, node: NodeId) {
        self.touched.push(node);
    }

    pub fn take_touched(&mut self) -> Vec<NodeId> {
        std::mem::take(&mut self.touched)
    }

    fn add_use(&mut self, input: NodeId, user: NodeId) {
        if let Some(used) = self.nodes.get_mut(input.index())
            && !matches!(used.op, Op::Constant(_))
        {
            used.uses.push(user);
        }
    }

    fn remove_use(&mut self, input: NodeId, user: NodeId) {
        if let Some(used) = self.nodes.get_mut(input.index())
            && let Some(place) = used.uses.iter().rposition(|&other| other == user)
        {
            used.uses.swap_remove(place);
            if used.uses.is_empty() {
                self.touch(input);
            }
        }
    }
}

fn numbering_key(op: Op, inputs: &[NodeId]) -> (Op, [NodeId; 3]) {
    (op, std::array::from_fn(|index| inputs.get(index).copied().unwrap_or(NodeId::NONE)))
}
