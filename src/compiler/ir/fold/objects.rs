//! Rules about objects, classes and memory that does not change.

use crate::classfile::Kind;
use crate::compiler::host::{ClassId, Constant, ObjectId};
use crate::compiler::ir::{Access, Alias, Graph, NodeId, ObjectStamp, Op, Stamp};

impl Graph<'_> {
    pub fn class_constant(&mut self, class: ClassId) -> NodeId {
        self.int(class.0 as i32)
    }

    /// The class that a constant stands for, where a class is expected.
    pub fn as_class(&self, node: NodeId) -> Option<ClassId> {
        self.as_integer(node).filter(|&class| class != 0).map(|class| ClassId(class as u32))
    }

    pub fn as_object(&self, node: NodeId) -> Option<ObjectId> {
        if let Constant::Object(object) = self.as_constant(node)? { Some(object) } else { None }
    }

    /// The class that a `java.lang.Class` stands for, if that takes no load.
    pub fn as_mirror(&mut self, node: NodeId) -> Option<NodeId> {
        match self.as_object(node) {
            Some(object) => Some(self.class_constant(self.host.mirrored_class(object)?)),
            None => self.as_unary(node, Op::Mirror),
        }
    }

    pub fn is_allocation(&self, node: NodeId) -> bool {
        matches!(self.op(node), Op::NewInstance { .. } | Op::NewArray(_))
    }

    /// Whether a value is an allocation, behind any pis.
    pub fn is_new_object(&self, value: NodeId) -> bool {
        self.is_allocation(self.unrefined(value))
    }

    /// Whether a node is an allocation, or a box that may be one.
    pub fn makes_object(&self, node: NodeId) -> bool {
        self.is_allocation(node) || matches!(self.op(node), Op::Box(_))
    }

    /// Whether two values without pis cannot be one object, since one is made here and the other is not it.
    pub fn are_distinct_objects(&self, a: NodeId, b: NodeId) -> bool {
        let is_older = |node| matches!(self.op(node), Op::Parameter(_) | Op::Constant(_));
        let is_other = |new, other| self.is_allocation(new) && (self.is_allocation(other) || is_older(other));
        a != b && (is_other(a, b) || is_other(b, a))
    }

    /// The object with a better stamp from the anchor on. Without an anchor the stamp holds wherever the object does.
    pub fn pi(&mut self, object: NodeId, stamp: ObjectStamp, anchor: NodeId) -> NodeId {
        self.value(Op::Pi(stamp), &[object, anchor.some().unwrap_or(NodeId::START)])
    }

    /// A load of memory that does not change, and that is safe wherever the base is defined.
    pub fn read(&mut self, kind: Kind, base: NodeId, offset: i32) -> NodeId {
        self.value(Op::Read { kind, offset }, &[base, NodeId::NONE])
    }

    /// Of an element of an array of references.
    pub fn element_stamp(&self, array: NodeId) -> Stamp {
        let component = self.object_stamp(array).class.and_then(|class| self.host.class(class).component);
        Stamp::declared(self.host, Kind::Reference, component)
    }

    pub(super) fn fold_object(&mut self, op: Op, inputs: &[NodeId]) -> Option<NodeId> {
        let (input, layout) = (inputs[0], self.host.layout());
        let (stamp, origin) = (self.object_stamp(input), self.unrefined(input));
        match (op, self.op(origin)) {
            (Op::Pi(known), _) => stamp.implies(known, self.host).then_some(input),
            (Op::ArrayLength, Op::NewArray(_)) => {
                // The length was checked not to be negative, which only the load's stamp would still say.
                Some(self.input(origin, 1)).filter(|&length| self.integer_stamp(length).min >= 0)
            }
            (Op::ArrayLength, _) => Some(self.int(self.host.array_length(self.as_object(origin)?)?)),
            (Op::ClassOf, Op::NewArray(_)) => Some(self.input(origin, 0)),
            (Op::ClassOf, _) => Some(self.class_constant(stamp.exact_class()?)),
            (Op::Mirror, _) => Some(self.constant(Constant::Object(self.host.mirror(self.as_class(input)?)))),
            (Op::Read { offset, .. }, _) if self.kind(input) == Kind::Reference => {
                if offset == layout.mirror_class {
                    self.as_mirror(origin)
                } else {
                    None
                }
            }
            // An address that is constant is that of a class.
            (Op::Read { offset, .. }, _) => {
                let component = self.host.class(self.as_class(input)?).component;
                let kind = component.map_or(Kind::Void, |component| self.host.class(component).kind);
                let known = [
                    (layout.class.component, component.map_or(0, |component| component.0)),
                    (layout.class.element_kind, kind as u32),
                    (layout.class.kind, self.host.class(self.as_class(input)?).kind as u32),
                ];
                known.into_iter().find(|&(at, _)| at == offset).map(|(_, value)| self.int(value as i32))
            }
            _ => None,
        }
    }

    /// The constant that a load gives, if it is of a trusted final field or of something `@Stable` that is set.
    pub fn fold_load(&mut self, access: Access, base: NodeId, index: NodeId) -> Option<NodeId> {
        if let (Some(Op::Box(_)), Alias::Field(_)) =
            (base.some().map(|base| self.op(self.unrefined(base))), access.alias)
        {
            return Some(self.input(self.unrefined(base), 0));
        }
        let object = match base.some() {
            Some(base) => Some(self.as_object(self.unrefined(base))?),
            None => None,
        };
        let (value, dimensions) = match access.alias {
            Alias::Field(field) => {
                let stable = self.host.stable_field(object, self.field(field).holder, self.field(field).offset)?;
                (stable.value, stable.stable_dimensions)
            }
            Alias::Array(kind) if kind.size_shift() == access.kind.size_shift() => {
                let dimensions = self.stable_arrays.get(&object?)? - 1;
                (self.host.stable_element(object?, self.as_integer(index)? as i32)?, dimensions)
            }
            _ => return None,
        };
        if let (Constant::Object(array), 1..) = (value, dimensions) {
            self.stable_arrays.insert(array, dimensions);
        }
        Some(self.constant(value))
    }
}
