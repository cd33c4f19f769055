//! Intrinsics on classes and on object headers.

use super::{Expansion, LIKELY};
use crate::classfile::arithmetic::BinaryOp;
use crate::classfile::{self, Kind};
use crate::compiler::abi::{HASH_SHIFT, MARK_OFFSET, RuntimeCall};
use crate::compiler::host::{ClassId, Constant, MethodInfo};
use crate::compiler::ir::{Access, Alias, Comparison, NodeId, ObjectStamp, Op, Stamp, Test, TypeTest};
use crate::compiler::parser::Step;

impl Expansion<'_, '_, '_> {
    /// The class that a constant `java.lang.Class` stands for.
    pub(super) fn constant_class(&self, mirror: NodeId) -> Option<ClassId> {
        self.host.mirrored_class(self.as_object(mirror)?)
    }

    /// The class that a `java.lang.Class`, which is not null, stands for.
    pub(super) fn class_in(&mut self, mirror: NodeId) -> NodeId {
        let offset = self.host.layout().mirror_class;
        self.read(Kind::Int, mirror, offset)
    }

    pub(super) fn element_kind(&mut self, class: NodeId) -> NodeId {
        let offset = self.host.layout().class.element_kind;
        self.read(Kind::Byte, class, offset)
    }

    /// `otherwise` for null, and else what `build` makes of the object.
    fn unless_null(
        &mut self,
        object: NodeId,
        otherwise: i32,
        build: impl FnOnce(&mut Self, NodeId) -> Step<NodeId>,
    ) -> Step<Option<NodeId>> {
        let is_null = self.is_null(object);
        let non_null = |at: &mut Self| {
            let anchor = at.control;
            let object = at.pi(object, ObjectStamp::NON_NULL, anchor);
            build(at, object)
        };
        self.either(is_null, 1.0 - LIKELY, |at| Ok(at.int(otherwise)), non_null).map(Some)
    }

    fn access_flags(&mut self, class: NodeId) -> NodeId {
        let offset = self.host.layout().class.access;
        self.read(Kind::Char, class, offset)
    }

    fn is_interface(&mut self, class: NodeId) -> Test {
        let access = self.access_flags(class);
        !self.compare_with(Comparison::NoCommonBits, access, classfile::Access::INTERFACE.bits().into())
    }
}

pub fn get_class(at: &mut Expansion, arguments: &[NodeId]) -> Step<Option<NodeId>> {
    let class = at.value(Op::ClassOf, arguments);
    Ok(Some(at.value(Op::Mirror, &[class])))
}

pub fn identity_hash(at: &mut Expansion, arguments: &[NodeId]) -> Step<Option<NodeId>> {
    at.unless_null(arguments[0], 0, |at, object| {
        let access = Access::at(Kind::Int, MARK_OFFSET, Alias::Any);
        let mark = at.load(access, [object, NodeId::NONE, NodeId::NONE], Stamp::of(Kind::Int));
        let hash = at.binary_with(BinaryOp::UShr, mark, HASH_SHIFT.into());
        let is_missing = at.compare_with(Comparison::Equal, hash, 0);
        let make = Op::Runtime(RuntimeCall::IdentityHash);
        at.either(is_missing, 0.01, |at| Ok(at.emit(make, &[object, NodeId::NONE], Stamp::of(Kind::Int))), |_| Ok(hash))
    })
}

pub fn is_instance(at: &mut Expansion, arguments: &[NodeId]) -> Step<Option<NodeId>> {
    if let Some(class) = at.constant_class(arguments[0]) {
        let test = at.instance_of(arguments[1], TypeTest::subtype(class));
        return Ok(Some(at.boolean(test)));
    }
    at.unless_null(arguments[1], 0, |at, object| {
        let classes = [at.value(Op::ClassOf, &[object]), at.class_in(arguments[0])];
        let test = at.test(Op::IsSubtype, &classes);
        Ok(at.boolean(test))
    })
}

pub fn is_assignable_from(at: &mut Expansion, arguments: &[NodeId]) -> Step<Option<NodeId>> {
    let sub = at.require_non_null(arguments[1])?;
    let classes = [sub, arguments[0]].map(|mirror| at.class_in(mirror));
    let test = at.test(Op::IsSubtype, &classes);
    Ok(Some(at.boolean(test)))
}

pub fn cast(at: &mut Expansion, arguments: &[NodeId]) -> Step<Option<NodeId>> {
    let Some(cast) = at.constant_class(arguments[0]).map(TypeTest::cast) else { return Ok(None) };
    let test = at.instance_of(arguments[1], cast);
    let anchor = at.require(test)?;
    Ok(Some(at.pi(arguments[1], ObjectStamp::passing(cast), anchor)))
}

pub fn is_array(at: &mut Expansion, arguments: &[NodeId]) -> Step<Option<NodeId>> {
    let class = at.class_in(arguments[0]);
    let kind = at.element_kind(class);
    let test = !at.compare_with(Comparison::Equal, kind, Kind::Void as i64);
    Ok(Some(at.boolean(test)))
}

pub fn is_primitive(at: &mut Expansion, arguments: &[NodeId]) -> Step<Option<NodeId>> {
    let (class, offset) = (at.class_in(arguments[0]), at.host.layout().class.kind);
    let kind = at.read(Kind::Byte, class, offset);
    let test = !at.compare_with(Comparison::Equal, kind, Kind::Reference as i64);
    Ok(Some(at.boolean(test)))
}

pub fn is_interface(at: &mut Expansion, arguments: &[NodeId]) -> Step<Option<NodeId>> {
    let test = match at.constant_class(arguments[0]) {
        Some(class) => {
            let is_interface = at.host.class(class).is_interface;
            at.truth(is_interface)
        }
        None => {
            let class = at.class_in(arguments[0]);
            at.is_interface(class)
        }
    };
    Ok(Some(at.boolean(test)))
}

pub fn modifiers(at: &mut Expansion, arguments: &[NodeId]) -> Step<Option<NodeId>> {
    Ok(at.field_offset("vmModifiers").map(|offset| at.read(Kind::Char, arguments[0], offset)))
}

pub fn access_flags(at: &mut Expansion, arguments: &[NodeId]) -> Step<Option<NodeId>> {
    let mirror = at.require_non_null(arguments[0])?;
    let class = at.class_in(mirror);
    Ok(Some(at.access_flags(class)))
}

pub fn superclass(at: &mut Expansion, arguments: &[NodeId]) -> Step<Option<NodeId>> {
    let (class, offset) = (at.class_in(arguments[0]), at.host.layout().class.superclass);
    let (is_interface, declared, none) = (at.is_interface(class), at.read(Kind::Int, class, offset), at.int(0));
    let superclass = at.select(is_interface, none, declared);
    let is_top = at.compare(Comparison::Equal, superclass, none);
    let mirror = |at: &mut Expansion| {
        let (slot, anchor) = (Op::Read { kind: Kind::Int, offset: at.host.layout().class.mirror_slot }, at.control);
        let slot = at.value(slot, &[superclass, anchor]);
        Ok(at.read(Kind::Reference, slot, 0))
    };
    at.either(is_top, 0.1, |at| Ok(at.constant(Constant::Null)), mirror).map(Some)
}

/// Known where the method that asks has been inlined, unless its caller may be a frame that the VM would skip.
pub fn caller_class(at: &mut Expansion, _: &[NodeId]) -> Step<Option<NodeId>> {
    let (host, caller) = (at.host, at.call_chain(at.origin).nth(1));
    let is_ordinary = |caller: &MethodInfo| {
        !caller.is_trusted && !host.class(caller.holder).name.starts_with("jdk/internal/reflect/")
    };
    let caller = caller.map(|position| host.method(at.method_at(position))).filter(is_ordinary);
    Ok(caller.map(|caller| at.constant(Constant::Object(host.mirror(caller.holder)))))
}

pub fn component_type(at: &mut Expansion, arguments: &[NodeId]) -> Step<Option<NodeId>> {
    let host = at.host;
    let component = at.constant_class(arguments[0]).map(|class| host.class(class).component);
    Ok(component
        .map(|component| at.constant(component.map_or(Constant::Null, |class| Constant::Object(host.mirror(class))))))
}
