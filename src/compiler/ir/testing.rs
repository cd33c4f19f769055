//! For unit tests: a host that knows a few classes and nothing else, and random values that favour the edges.

use std::borrow::Cow;
use std::sync::LazyLock;

use fastrand::Rng;

use super::Graph;
use crate::classfile::Kind;
use crate::classfile::bytecode::{Bci, InvokeKind};
use crate::compiler::abi::Layout;
use crate::compiler::code::Request;
use crate::compiler::host::*;
use crate::compiler::profile::MethodProfile;

/// The classes are the numbers from 1 to [`CLASSES`], and each extends the one with half its number.
pub struct ClassTree;

pub const CLASSES: u32 = 7;

pub fn empty_graph() -> Graph<'static> {
    Graph::new(&ClassTree, Request { method: MethodId(1), osr: None, tier: Default::default() })
}

/// An int or a long: often small, near a power of two or extreme.
pub fn integer(random: &mut Rng, kind: Kind) -> i64 {
    let value = match random.u8(..4) {
        0 => random.i64(..),
        1 => random.i64(-3..=9),
        _ => (1i64 << [5, 6, 7, 8, 15, 16, 31, 32, 63, random.u32(..64)][random.usize(..10)])
            .wrapping_mul([1, -1][random.usize(..2)])
            .wrapping_sub(random.i64(0..=1)),
    };
    if kind == Kind::Int { (value as i32).into() } else { value }
}

macro_rules! never_asked {
    ($($name:ident($($parameter:ty),*) -> $result:ty;)*) => {
        $(fn $name(&self $(, _: $parameter)*) -> $result {
            unreachable!(concat!("a class tree has no answer to ", stringify!($name)))
        })*
    };
}

impl Host for ClassTree {
    fn layout(&self) -> &Layout {
        static ZEROS: LazyLock<Layout> = LazyLock::new(Layout::default);
        &ZEROS
    }

    fn source_line(&self, _: MethodId, _: Bci) -> Option<u16> {
        None
    }

    fn class(&self, class: ClassId) -> ClassInfo {
        ClassInfo {
            name: Cow::Owned(format!("C{}", class.0)),
            kind: Kind::Reference,
            superclass: (class.0 > 1).then_some(ClassId(class.0 / 2)),
            component: None,
            is_interface: false,
            is_abstract: false,
            is_final: false,
            is_initialized: true,
            is_plain: true,
            has_finalizer: false,
            instance_size: 8,
            display_depth: None,
        }
    }

    fn is_subtype(&self, sub: ClassId, of: ClassId) -> bool {
        (0..32).any(|generations| sub.0 >> generations == of.0)
    }

    never_asked! {
        method(MethodId) -> MethodInfo;
        profile(MethodId) -> MethodProfile;
        instance_fields(ClassId) -> Vec<FieldInfo>;
        find_class(ClassId, &[u8]) -> Option<ClassId>;
        boot_class(&[u8]) -> Option<ClassId>;
        array_class(ClassId) -> ClassId;
        resolve_class(MethodId, u16) -> Option<ClassId>;
        resolve_constant(MethodId, u16) -> Option<Constant>;
        resolve_field(MethodId, u16, bool, bool) -> Option<FieldInfo>;
        resolve_call(MethodId, Bci, InvokeKind, u16) -> Option<CallInfo>;
        select_method(ClassId, MethodId) -> Option<MethodId>;
        unique_method(ClassId, MethodId) -> Option<MethodId>;
        unique_class(ClassId) -> Option<ClassId>;
        mirror(ClassId) -> ObjectId;
        mirrored_class(ObjectId) -> Option<ClassId>;
        class_of(ObjectId) -> ClassId;
        array_length(ObjectId) -> Option<i32>;
        stable_field(Option<ObjectId>, ClassId, u32) -> Option<StableValue>;
        stable_element(ObjectId, i32) -> Option<Constant>;
        handle_target(ObjectId) -> Option<CallInfo>;
        has_failed(crate::compiler::code::Trap) -> bool;
        box_cache(ClassId) -> Option<(ObjectId, i32)>;
        describe(ObjectId) -> String;
    }
}
