//! Intrinsics that make and copy arrays.

use super::{Expansion, instances};
use crate::classfile::Kind;
use crate::classfile::arithmetic::BinaryOp;
use crate::compiler::abi::{ARRAY_LENGTH_OFFSET, LeafCall};
use crate::compiler::host::ClassId;
use crate::compiler::ir::Comparison::{Below, Equal, Less};
use crate::compiler::ir::{Access, Alias, NodeId, ObjectStamp, Op, Stamp};
use crate::compiler::parser::Step;

impl Expansion<'_, '_, '_> {
    /// The element class of what is known to be an array of a primitive type.
    pub(super) fn primitive_element(&self, array: NodeId) -> Option<ClassId> {
        let component = self.host.class(self.object_stamp(array).class?).component?;
        Some(component).filter(|&component| self.host.class(component).kind != Kind::Reference)
    }

    fn require_not_negative(&mut self, value: NodeId) -> Step {
        let test = !self.compare_with(Less, value, 0);
        self.require(test).map(drop)
    }

    fn address(&mut self, access: Access, base: NodeId, index: NodeId) -> NodeId {
        self.emit(Op::Address(access), &[base, index], Stamp::of(Kind::Long))
    }

    /// Copies elements, and marks no cards. Each place is an array and an index.
    fn move_elements(&mut self, kind: Kind, from: [NodeId; 2], to: [NodeId; 2], length: NodeId) {
        let length = self.value(Op::ZeroExtend, &[length]);
        let bytes = self.binary_with(BinaryOp::Shl, length, kind.size_shift().into());
        let [to, from] = [to, from].map(|[array, index]| self.address(Access::element(kind), array, index));
        self.effect(Op::Leaf(LeafCall::MoveBytes(kind)), &[to, from, bytes]);
    }

    /// `System.arraycopy` on any objects.
    fn copy_with_checks(&mut self, arguments: &[NodeId]) -> Step {
        let outcome = self.emit(Op::Leaf(LeafCall::ArrayCopy), arguments, Stamp::of(Kind::Int));
        let is_done = !self.compare_with(Equal, outcome, 0);
        self.require(is_done).map(drop)
    }

    /// An array of a class that is only known at run time, whose kind of elements must be references.
    fn new_reference_array(&mut self, class: NodeId, kind: NodeId, length: NodeId, state: NodeId) -> Step<NodeId> {
        let holds_references = self.compare_with(Equal, kind, Kind::Reference as i64);
        self.require(holds_references)?;
        let known = self.as_class(class).map_or(ObjectStamp::NON_NULL, ObjectStamp::exactly);
        Ok(self.emit(Op::NewArray(Kind::Reference), &[class, length, state], Stamp::Object(known)))
    }

    /// A new array of references, of the class that `mirror` stands for. The range may end past the original.
    fn copy_range(&mut self, original: NodeId, [from, to]: [NodeId; 2], mirror: NodeId, state: NodeId) -> Step<NodeId> {
        let (original, mirror) = (self.require_non_null(original)?, self.require_non_null(mirror)?);
        let end = self.value(Op::ArrayLength, &[original]);
        let [available, length] = [end, to].map(|end| self.binary(BinaryOp::Sub, end, from));
        let signs = [to, available, length].into_iter().fold(from, |signs, int| self.binary(BinaryOp::Or, signs, int));
        self.require_not_negative(signs)?;
        let (class, original_class) = (self.class_in(mirror), self.value(Op::ClassOf, &[original]));
        let kind = self.element_kind(class);
        let copy = self.new_reference_array(class, kind, length, state)?;
        let (count, zero) = (self.value(Op::Min, &[available, length]), self.int(0));

        let holds_all = self.test(Op::IsSubtype, &[original_class, class]);
        let unchecked = |at: &mut Self| {
            // A new array needs no card marks.
            at.move_elements(Kind::Reference, [original, from], [copy, zero], count);
            Ok(copy)
        };
        let checked = |at: &mut Self| at.copy_with_checks(&[original, from, copy, zero, count]).map(|()| copy);
        self.either(holds_all, 0.9, unchecked, checked)
    }
}

pub fn copy(at: &mut Expansion, arguments: &[NodeId]) -> Step<Option<NodeId>> {
    let &[from, from_index, to, to_index, length] = arguments else { return Ok(None) };
    match at.primitive_element(from).filter(|&element| at.primitive_element(to) == Some(element)) {
        None => at.copy_with_checks(arguments)?,
        Some(element) => {
            let signs =
                [from_index, to_index].into_iter().fold(length, |signs, index| at.binary(BinaryOp::Or, signs, index));
            at.require_not_negative(signs)?;
            let mut checked = |array, index| {
                let array = at.require_non_null(array)?;
                let (limit, end) = (at.value(Op::ArrayLength, &[array]), at.binary(BinaryOp::Add, index, length));
                let fits = !at.compare(Below, limit, end);
                at.require(fits).map(|_| [array, index])
            };
            let (from, to) = (checked(from, from_index)?, checked(to, to_index)?);
            let kind = at.host.class(element).kind;
            at.move_elements(kind, from, to, length);
        }
    }
    at.side_effect();
    Ok(Some(NodeId::NONE))
}

pub fn copy_of(at: &mut Expansion, arguments: &[NodeId]) -> Step<Option<NodeId>> {
    let (&[original, length, mirror], Some(state)) = (arguments, at.replay_state()) else { return Ok(None) };
    let start = at.int(0);
    at.copy_range(original, [start, length], mirror, state).map(Some)
}

pub fn copy_of_range(at: &mut Expansion, arguments: &[NodeId]) -> Step<Option<NodeId>> {
    let (&[original, from, to, mirror], Some(state)) = (arguments, at.replay_state()) else { return Ok(None) };
    at.copy_range(original, [from, to], mirror, state).map(Some)
}

pub fn clone(at: &mut Expansion, arguments: &[NodeId]) -> Step<Option<NodeId>> {
    let (&[object], Some(state)) = (arguments, at.replay_state()) else { return Ok(None) };
    if let Some(element) = at.primitive_element(object) {
        let (length, zero) = (at.value(Op::ArrayLength, &[object]), at.int(0));
        let (copy, kind) = (at.new_array(element, length, state), at.host.class(element).kind);
        at.move_elements(kind, [object, zero], [copy, zero], length);
        return Ok(Some(copy));
    }
    let element = at.object_stamp(object).class.and_then(|class| at.host.class(class).component);
    if element.is_some_and(|element| at.host.class(element).kind == Kind::Reference) {
        let (class, length, zero) = (at.value(Op::ClassOf, &[object]), at.value(Op::ArrayLength, &[object]), at.int(0));
        let stamp = at.stamp(object);
        // A new array needs no card marks.
        let copy = at.emit(Op::NewArray(Kind::Reference), &[class, length, state], stamp);
        at.move_elements(Kind::Reference, [object, zero], [copy, zero], length);
        return Ok(Some(copy));
    }
    instances::clone(at, object, state)
}

pub fn new_array(at: &mut Expansion, arguments: &[NodeId]) -> Step<Option<NodeId>> {
    let (&[mirror, length], Some(state)) = (arguments, at.replay_state()) else { return Ok(None) };
    if let Some(element) = at.constant_class(mirror) {
        // An array may not have void elements, nor more than 255 dimensions.
        let info = at.host.class(element);
        if info.kind == Kind::Void || info.name.bytes().take_while(|&letter| letter == b'[').count() >= 255 {
            return Ok(None);
        }
        at.require_not_negative(length)?;
        return Ok(Some(at.new_array(element, length, state)));
    }
    let mirror = at.require_non_null(mirror)?;
    at.require_not_negative(length)?;
    let (element, offset) = (at.class_in(mirror), at.host.layout().class.array_class);
    let class =
        at.load(Access::at(Kind::Int, offset, Alias::Any), [element, NodeId::NONE, NodeId::NONE], Stamp::of(Kind::Int));
    let exists = !at.compare_with(Equal, class, 0);
    let anchor = at.require(exists)?;
    let offset = at.host.layout().class.element_kind;
    let kind = at.value(Op::Read { kind: Kind::Byte, offset }, &[class, anchor]);
    at.new_reference_array(class, kind, length, state).map(Some)
}

pub fn new_uninitialized_array(at: &mut Expansion, arguments: &[NodeId]) -> Step<Option<NodeId>> {
    let is_primitive =
        at.constant_class(arguments[1]).is_some_and(|class| at.host.class(class).kind != Kind::Reference);
    if is_primitive { new_array(at, &arguments[1..]) } else { Ok(None) }
}

pub fn length(at: &mut Expansion, arguments: &[NodeId]) -> Step<Option<NodeId>> {
    let object = at.require_non_null(arguments[0])?;
    let class = at.value(Op::ClassOf, &[object]);
    let kind = at.element_kind(class);
    let is_array = !at.compare_with(Equal, kind, Kind::Void as i64);
    let anchor = at.require(is_array)?;
    let length = at.value(Op::Read { kind: Kind::Int, offset: ARRAY_LENGTH_OFFSET }, &[object, anchor]);
    Ok(Some(length))
}

pub fn check_index(at: &mut Expansion, arguments: &[NodeId]) -> Step<Option<NodeId>> {
    at.require_not_negative(arguments[1])?;
    let is_within = at.compare(Below, arguments[0], arguments[1]);
    at.require(is_within)?;
    Ok(Some(arguments[0]))
}
