//! Methods.

use std::sync::atomic::Ordering::{Acquire, Relaxed};
use std::sync::atomic::{AtomicU8, AtomicUsize};

use parking_lot::Mutex;
use smallvec::SmallVec;

use super::arena::{self, Arena, Link, List};
use super::resolve::CallLink;
use super::{Class, ClassRef, foreign, globals, text};
use crate::classfile::bytecode::{Bci, ExceptionHandler};
use crate::classfile::flow::Body;
use crate::classfile::{self, Access, Attribute, Constants, Kind, attribute, descriptor};
use crate::heap::address_space::CODE;
use crate::interpreter::Translation;

pub type MethodRef = &'static Method;

/// The places of unloaded methods in the table of native bindings. All such methods are called through JNI.
static RELEASED_BINDINGS: Mutex<Vec<u32>> = Mutex::new(Vec::new());

#[repr(C)]
pub struct Method {
    /// What compiled callers call: the method's code, or [`Method::INTERPRETED`].
    pub entry: AtomicUsize,
    /// The interpreter's code and profile, made when the method first runs.
    pub translation: Link<Translation>,
    pub(super) holder: Link<Class>,
    /// With the receiver.
    pub argument_slots: u16,
    pub max_locals: u16,
    pub max_stack: u16,
    pub access: Access,
    pub hints: Hints,
    pub kind: MethodKind,
    pub result: Kind,
    /// Whether its argument slots are just the [general registers](foreign::GENERAL_ARGUMENTS) of a compiled call.
    pub has_plain_arguments: bool,
    pub dispatch: Dispatch,
    /// What [`crate::routines::index`] remembers.
    pub routine: AtomicU8,
    /// The method's place in the table of native bindings, or 0.
    pub binding: u32,
    /// A hash of the name and the descriptor.
    pub(super) signature_hash: u32,
    /// The `invokedynamic` instructions that have been linked.
    pub(super) dynamic_sites: List<(Bci, CallLink)>,
    /// With the receiver.
    pub argument_kinds: &'static [Kind],
    pub name: &'static [u8],
    pub descriptor: &'static [u8],
    pub code: &'static [u8],
    pub handlers: &'static [ExceptionHandler],
    /// The method's own attributes, then those of its code.
    pub attributes: &'static [Attribute<'static>],
}

/// What calling a method does.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum MethodKind {
    Bytecode,
    Native,
    Abstract,
    /// What an interface call may not select: one of several default methods, or a method that is not public.
    Conflict,
    /// Runs the lambda form of the method handle that is its receiver.
    InvokeBasic,
    /// Runs the `MemberName` that is its last argument: `linkToStatic` and `linkToSpecial`.
    LinkDirect,
    /// As `LinkDirect`, but selects by the first argument: `linkToVirtual` and `linkToInterface`.
    LinkDispatched,
}

/// How a virtual or interface call of a method finds its target.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Dispatch {
    Direct,
    Virtual(u16),
    Interface(u16),
}

bitflags::bitflags! {
    /// The annotations by which the JDK speaks to the VM.
    #[derive(Clone, Copy, Debug, PartialEq, Eq)]
    pub struct Hints: u8 {
        const CALLER_SENSITIVE = 1;
        const FORCE_INLINE = 2;
        const DONT_INLINE = 4;
        /// Left out of stack traces, or of reflection.
        const HIDDEN = 8;
        const LAMBDA_FORM = 16;
        const INTRINSIC_CANDIDATE = 32;
        const STABLE = 64;
    }
}

impl Hints {
    pub(super) fn annotated(attributes: &[Attribute<'static>], constants: Constants) -> Hints {
        let annotations = attribute::find(attributes, "RuntimeVisibleAnnotations").into_iter();
        let types = annotations.flat_map(attribute::annotation_types).filter_map(|index| constants.utf8(index));
        types.map(Hints::named).collect()
    }

    fn named(annotation: &[u8]) -> Hints {
        match annotation {
            b"Ljdk/internal/reflect/CallerSensitive;" => Hints::CALLER_SENSITIVE,
            b"Ljdk/internal/vm/annotation/ForceInline;" => Hints::FORCE_INLINE,
            b"Ljdk/internal/vm/annotation/DontInline;" => Hints::DONT_INLINE,
            b"Ljdk/internal/vm/annotation/Hidden;" => Hints::HIDDEN,
            b"Ljava/lang/invoke/LambdaForm$Compiled;" => Hints::LAMBDA_FORM,
            b"Ljdk/internal/vm/annotation/IntrinsicCandidate;" => Hints::INTRINSIC_CANDIDATE,
            b"Ljdk/internal/vm/annotation/Stable;" => Hints::STABLE,
            _ => Hints::empty(),
        }
    }
}

impl PartialEq for Method {
    fn eq(&self, other: &Method) -> bool {
        std::ptr::eq(self, other)
    }
}

impl Eq for Method {}

/// As logs name a method: `java.lang.String::length`.
impl std::fmt::Display for Method {
    fn fmt(&self, out: &mut std::fmt::Formatter) -> std::fmt::Result {
        write!(out, "{}::{}", self.holder(), text(self.name))
    }
}

impl Method {
    /// The entry of a method without code. The code arena starts with the stub that calls the interpreter.
    pub const INTERPRETED: usize = CODE.start;

    /// The size of the tables that [`Method::binding`] indexes.
    pub const MAX_BINDINGS: usize = 1 << 18;

    /// A method without code. `name` and `descriptor` are in the arena.
    pub(super) fn new(
        arena: Arena,
        name: &'static [u8],
        descriptor: &'static [u8],
        access: Access,
        kind: MethodKind,
    ) -> Method {
        let receiver = (!access.contains(Access::STATIC)).then_some(Kind::Reference);
        let parameters = descriptor::parameters(descriptor).map(Kind::of);
        let kinds: SmallVec<Kind, 16> = receiver.into_iter().chain(parameters).collect();
        let argument_slots = kinds.iter().map(|kind| kind.slots() as u16).sum();
        Method {
            entry: Method::INTERPRETED.into(),
            translation: Link::default(),
            holder: Link::default(),
            argument_slots,
            max_locals: argument_slots,
            max_stack: 0,
            access,
            hints: Hints::empty(),
            kind,
            result: Kind::of(descriptor::result(descriptor)),
            has_plain_arguments: foreign::are_plain(&kinds),
            dispatch: Dispatch::Direct,
            routine: 0.into(),
            binding: 0,
            signature_hash: arena::hash((name, descriptor)) as u32,
            dynamic_sites: List::default(),
            argument_kinds: arena.copy(&kinds),
            name,
            descriptor,
            code: &name[..0],
            handlers: arena::empty(),
            attributes: arena::empty(),
        }
    }

    pub(super) fn declared(arena: Arena, declaration: &classfile::Method<'static>, hints: Hints) -> Method {
        let access = declaration.access;
        let kind = match declaration.code {
            Some(_) => MethodKind::Bytecode,
            None if access.contains(Access::NATIVE) => MethodKind::Native,
            None => MethodKind::Abstract,
        };
        let mut method = Method { hints, ..Method::new(arena, declaration.name, declaration.descriptor, access, kind) };
        let mut attributes = SmallVec::<Attribute, 8>::from(&declaration.attributes[..]);
        if let Some(code) = &declaration.code {
            (method.max_locals, method.max_stack) = (code.max_locals, code.max_stack);
            method.code = code.bytes;
            method.handlers = arena.copy(&code.handlers);
            attributes.extend(&code.attributes);
        }
        method.attributes = arena.copy(&attributes);
        if kind == MethodKind::Native || hints.contains(Hints::INTRINSIC_CANDIDATE) {
            method.binding = Method::new_binding(arena);
        }
        method
    }

    pub(super) fn new_binding(arena: Arena) -> u32 {
        let released = (arena != Arena::PERMANENT).then(|| RELEASED_BINDINGS.lock().pop()).flatten();
        released.unwrap_or_else(|| globals().bindings.fetch_add(1, Relaxed) + 1)
    }

    /// The method is being unloaded.
    pub(super) fn release_binding(&self) {
        if self.binding != 0 {
            RELEASED_BINDINGS.lock().push(self.binding);
        }
    }

    #[inline(always)]
    pub fn id(&self) -> u32 {
        arena::address(self)
    }

    #[inline(always)]
    pub fn holder(&self) -> ClassRef {
        self.holder.get().expect("a method gets its holder when its class is defined")
    }

    #[inline(always)]
    pub fn has_compiled_code(&self) -> bool {
        self.entry.load(Acquire) != Method::INTERPRETED
    }

    pub fn is_static(&self) -> bool {
        self.access.contains(Access::STATIC)
    }

    pub fn is_abstract(&self) -> bool {
        self.access.contains(Access::ABSTRACT)
    }

    pub fn is_synchronized(&self) -> bool {
        self.access.contains(Access::SYNCHRONIZED)
    }

    pub fn is_constructor(&self) -> bool {
        self.name == b"<init>"
    }

    /// Whether stack traces leave the method out.
    pub fn is_hidden(&self) -> bool {
        self.hints.contains(Hints::HIDDEN) || self.holder().is_hidden
    }

    pub(super) fn has_signature_of(&self, other: &Method) -> bool {
        self.signature_hash == other.signature_hash && self.name == other.name && self.descriptor == other.descriptor
    }

    /// The target of a virtual or interface call, or `None` if `receiver`, a concrete class, lacks the interface.
    #[inline(always)]
    pub fn select(&'static self, receiver: &Class) -> Option<MethodRef> {
        match self.dispatch {
            Dispatch::Direct => Some(self),
            Dispatch::Virtual(index) => Some(receiver.virtual_method(index)),
            Dispatch::Interface(index) => receiver.supertypes.implementation(self.holder(), index),
        }
    }

    pub fn attribute(&self, name: &str) -> Option<&'static [u8]> {
        attribute::find(self.attributes, name)
    }

    pub fn line_number(&self, bci: Bci) -> Option<u16> {
        let tables = self.attributes.iter().filter(|attribute| attribute.name == b"LineNumberTable");
        attribute::line_number(tables.map(|table| table.bytes), bci)
    }

    pub fn body(&self) -> Body<'static> {
        let Method { code, handlers, max_locals, max_stack, descriptor, .. } = *self;
        let (is_static, constants) = (self.is_static(), self.holder().constants);
        Body { code, handlers, max_locals, max_stack, descriptor, is_static, constants }
    }
}
