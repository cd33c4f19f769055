//! A host for graphs that are built by hand. It has no bytecode and no objects, so most questions never come.

use std::sync::LazyLock;

use super::abi::Layout;
use super::code::{Request, Tier, Trap};
use super::host::*;
use super::ir::Graph;
use super::profile::MethodProfile;
use crate::classfile::Kind;
use crate::classfile::bytecode::{Bci, InvokeKind};

const RETURN: u8 = 0xb1;

pub struct NoVm {
    pub class_name: fn(ClassId) -> String,
    pub superclass: fn(ClassId) -> Option<ClassId>,
}

impl NoVm {
    pub fn empty_graph(&self) -> Graph<'_> {
        Graph::new(self, Request { method: MethodId(1), osr: None, tier: Tier::Optimizing })
    }
}

macro_rules! never_asked {
    ($($name:ident($($parameter:ty),*) -> $result:ty;)*) => {
        $(fn $name(&self $(, _: $parameter)*) -> $result {
            unreachable!(concat!("only a VM has an answer to ", stringify!($name)))
        })*
    };
}

impl Host for NoVm {
    fn layout(&self) -> &Layout {
        static ZEROS: LazyLock<Layout> = LazyLock::new(Layout::default);
        &ZEROS
    }

    fn source_line(&self, _: MethodId, _: Bci) -> Option<u16> {
        None
    }

    fn class(&self, class: ClassId) -> ClassInfo {
        ClassInfo {
            name: (self.class_name)(class).into(),
            kind: Kind::Reference,
            superclass: (self.superclass)(class),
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

    /// Listings name the method that they show.
    fn method(&self, _: MethodId) -> MethodInfo {
        MethodInfo {
            holder: ClassId(1),
            name: "function".into(),
            descriptor: b"()V",
            code: &[RETURN],
            handlers: &[],
            max_locals: 0,
            max_stack: 0,
            is_static: true,
            is_synchronized: false,
            is_native: false,
            is_abstract: false,
            is_trusted: false,
            routine: None,
            numeric_function: None,
            inlining: InlineHint::None,
            compiled_size: None,
        }
    }

    fn is_subtype(&self, sub: ClassId, of: ClassId) -> bool {
        std::iter::successors(Some(sub), |&class| (self.superclass)(class)).any(|class| class == of)
    }

    never_asked! {
        profile(MethodId) -> MethodProfile;
        slot_kinds(MethodId, Bci) -> Vec<Option<Kind>>;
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
        has_failed(Trap) -> bool;
        box_cache(ClassId) -> Option<(ObjectId, i32)>;
        describe(ObjectId) -> String;
    }
}
