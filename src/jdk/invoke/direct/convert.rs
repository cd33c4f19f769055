//! The conversions between a functional interface's types and those of the method behind a lambda, as the
//! documentation of `LambdaMetafactory` defines them.

use super::writer::{ClassOp, Code};
use crate::classfile::Kind;
use crate::classfile::bytecode::InvokeKind;
use crate::jdk::reflect::boxing::{widens, wrapped_kind, wrapper};
use crate::runtime::{ClassRef, Result, Thread};

/// Whether a value of one type may be passed as the other.
pub fn fits_parameter(thread: &Thread, from: ClassRef, to: ClassRef) -> Result<bool> {
    Ok(match (from.kind, to.kind) {
        (Kind::Reference, Kind::Reference) => from.is_subtype_of(to),
        (Kind::Reference, primitive) => wrapped_kind(from).is_some_and(|kind| widens(kind, primitive)),
        (Kind::Void, _) => from == to,
        (primitive, Kind::Reference) => wrapper(primitive).load(thread)?.is_subtype_of(to),
        (from, to) => widens(from, to),
    })
}

/// Whether a value of one type may be returned as the other, if only after a cast.
pub fn fits_result(thread: &Thread, from: ClassRef, to: ClassRef) -> Result<bool> {
    let is_cast = !from.is_primitive() && (!to.is_primitive() || wrapped_kind(from).is_none());
    Ok(to.kind == Kind::Void || is_cast || fits_parameter(thread, from, to)?)
}

impl Code<'_> {
    /// Converts the value on the stack between types that fit. A value that is not wanted stays there.
    pub fn convert(&mut self, from: ClassRef, to: ClassRef) -> &mut Self {
        match (from.kind, to.kind) {
            (_, Kind::Void) => self,
            // Nothing has checked that a value of an interface type has that interface.
            (Kind::Reference, Kind::Reference) if from == to || from.is_subtype_of(to) && !to.is_interface() => self,
            (Kind::Reference, Kind::Reference) => self.class_op(ClassOp::CheckCast, to.name),
            (Kind::Reference, primitive) => self.unbox(from, primitive),
            (primitive, Kind::Reference) => self.boxed(primitive),
            (from, to) => self.widen(from, to),
        }
    }

    /// Boxes the value on the stack, unless it is a reference.
    pub fn boxed(&mut self, kind: Kind) -> &mut Self {
        if kind == Kind::Reference {
            return self;
        }
        let class = wrapper(kind).name;
        self.invoke(InvokeKind::Static, class, "valueOf", &format!("({})L{class};", kind.letter() as char))
    }

    fn unbox(&mut self, from: ClassRef, to: Kind) -> &mut Self {
        let wrapped = wrapped_kind(from);
        let (class, kind) = match (wrapped, to) {
            (Some(kind), _) | (None, kind @ (Kind::Boolean | Kind::Char)) => (wrapper(kind).name, kind),
            (None, number) => ("java/lang/Number", number),
        };
        if wrapped.is_none() {
            self.class_op(ClassOp::CheckCast, class.as_bytes());
        }
        let (name, descriptor) = (format!("{}Value", kind.name()), format!("(){}", kind.letter() as char));
        self.invoke(InvokeKind::Virtual, class, &name, &descriptor).widen(kind, to)
    }
}
