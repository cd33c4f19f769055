//! What the compiler asks of the VM. No answer runs Java code, so a symbol whose class is not loaded is unresolved.

use std::borrow::Cow;

use super::abi::{Layout, Routine};
use super::code::Trap;
use super::profile::{Counters, MethodProfile};
use crate::classfile::Kind;
use crate::classfile::bytecode::{Bci, ExceptionHandler, InvokeKind};

/// A class, array class or primitive type. Code may embed the number: it is what object headers hold.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord, serde::Serialize, serde::Deserialize)]
pub struct ClassId(pub u32);

/// A method. Code may embed the number: it is the method's address.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord, serde::Serialize, serde::Deserialize)]
pub struct MethodId(pub u32);

/// A constant object: the address of a slot that holds its reference and that the collector updates.
/// Within one compilation, equal objects have equal ids.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord, serde::Serialize, serde::Deserialize)]
pub struct ObjectId(pub u32);

/// Floating-point constants are their bits, so that equality tells NaNs and zeros apart.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, serde::Serialize, serde::Deserialize)]
pub enum Constant {
    Int(i32),
    Long(i64),
    Float(u32),
    Double(u64),
    Null,
    Object(ObjectId),
}

impl Constant {
    /// What a new field or element holds.
    pub fn zero(kind: Kind) -> Constant {
        match kind {
            Kind::Long => Constant::Long(0),
            Kind::Float => Constant::Float(0),
            Kind::Double => Constant::Double(0),
            Kind::Reference => Constant::Null,
            _ => Constant::Int(0),
        }
    }
}

#[derive(Clone, Debug)]
pub struct ClassInfo {
    /// As in a class file: `java/lang/String`, `[I`; and `int` for a primitive type.
    pub name: Cow<'static, str>,
    /// `Kind::Reference`, unless this is a primitive type.
    pub kind: Kind,
    pub superclass: Option<ClassId>,
    /// The element class of an array class.
    pub component: Option<ClassId>,
    pub is_interface: bool,
    pub is_abstract: bool,
    /// No other class is a subtype: a final class, or an array of such or of a primitive type.
    pub is_final: bool,
    pub is_initialized: bool,
    /// Whether instances need nothing from the VM but their memory, so that they may be virtual.
    pub is_plain: bool,
    /// Whether only the VM can make an instance.
    pub has_finalizer: bool,
    /// The size of an instance in bytes, a multiple of 8.
    pub instance_size: u32,
    /// The class's depth, if it has a place in its subclasses' displays.
    pub display_depth: Option<u8>,
}

#[derive(Clone, Debug)]
pub struct MethodInfo {
    pub holder: ClassId,
    pub name: Cow<'static, str>,
    pub descriptor: &'static [u8],
    /// Empty for a native or abstract method.
    pub code: &'static [u8],
    pub handlers: &'static [ExceptionHandler],
    pub max_locals: u16,
    pub max_stack: u16,
    pub is_static: bool,
    pub is_synchronized: bool,
    pub is_native: bool,
    pub is_abstract: bool,
    /// Whether the class comes from the JDK, so that its name may be trusted to select an intrinsic.
    pub is_trusted: bool,
    pub routine: Option<Routine>,
    /// The address of a native method's C function, if that only computes a double from one or two.
    pub numeric_function: Option<usize>,
    pub inlining: InlineHint,
    /// The size in bytes of the method's installed code, if it has any.
    pub compiled_size: Option<u32>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum InlineHint {
    None,
    /// Part of a framework, such as streams, that mostly folds away once all of it is inlined where it is set up.
    Scaffolding,
    /// `@ForceInline`, and the code of lambda forms.
    Always,
    /// With the reason, in words.
    Never(&'static str),
}

#[derive(Clone, Debug)]
pub struct FieldInfo {
    pub holder: ClassId,
    pub name: Cow<'static, str>,
    pub kind: Kind,
    /// The declared class of a reference field, if it is loaded.
    pub class: Option<ClassId>,
    /// The offset in an instance, or the address of a static field.
    pub offset: u32,
    pub is_static: bool,
    pub is_final: bool,
    pub is_volatile: bool,
}

/// How a call finds its target.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Dispatch {
    /// The method itself is the target.
    Direct,
    /// By this index in the receiver's vtable.
    Virtual(u16),
    /// By this index among the receiver's implementations of the method's holder.
    Interface(u16),
}

#[derive(Clone, Copy, Debug)]
pub struct CallInfo {
    /// Its own descriptor and `is_static` say what the call takes from the stack, whatever the bytecode is.
    pub method: MethodId,
    pub dispatch: Dispatch,
    /// The class that the call names. The verifier does not check that a receiver implements an interface, so an
    /// `invokeinterface` must; if it does not, deoptimize, and the interpreter throws.
    pub named_class: ClassId,
    /// A last argument that is not on the stack, for `invokedynamic` and the calls of method and variable handles.
    pub appendix: Option<ObjectId>,
}

/// A value read from a constant object or a static field, which will not change.
#[derive(Clone, Copy, Debug)]
pub struct StableValue {
    pub value: Constant,
    /// How many dimensions of this array have `@Stable` elements.
    pub stable_dimensions: u8,
}

pub trait Host {
    fn layout(&self) -> &Layout;

    /// Whether the program has started a thread so far. It decides only which code is faster.
    fn has_started_threads(&self) -> bool {
        false
    }

    /// Whether code may have [`NullCheck`](super::code::NullCheck)s.
    fn catches_null_accesses(&self) -> bool {
        false
    }

    /// Under `--stress=deopt`, the address of the int that code counts down.
    fn stress_countdown(&self) -> Option<i32> {
        None
    }

    fn class(&self, class: ClassId) -> ClassInfo;
    fn method(&self, method: MethodId) -> MethodInfo;
    /// A copy of the profile as it is now.
    fn profile(&self, method: MethodId) -> MethodProfile;
    /// Where economy code is to count, unless the method has never run.
    fn counters(&self, _method: MethodId) -> Option<Counters> {
        None
    }
    /// Whether this speculation is among its method's failures by now.
    fn has_failed(&self, trap: Trap) -> bool;
    /// What each local and each slot of the operand stack holds before an instruction, where that is a usable value.
    fn slot_kinds(&self, method: MethodId, bci: Bci) -> Vec<Option<Kind>>;
    fn source_line(&self, method: MethodId, bci: Bci) -> Option<u16>;
    /// All instance fields, the inherited ones and the VM's own included.
    fn instance_fields(&self, class: ClassId) -> Vec<FieldInfo>;

    /// The class that a field descriptor names, as seen from `context`. Also serves primitive types and arrays.
    fn find_class(&self, context: ClassId, descriptor: &[u8]) -> Option<ClassId>;
    /// A class that the boot loader has loaded.
    fn boot_class(&self, name: &[u8]) -> Option<ClassId>;
    fn array_class(&self, element: ClassId) -> ClassId;
    fn is_subtype(&self, sub: ClassId, of: ClassId) -> bool;

    /// The `resolve_` functions take an index in the constant pool of `method`'s class.
    fn resolve_class(&self, method: MethodId, index: u16) -> Option<ClassId>;
    fn resolve_constant(&self, method: MethodId, index: u16) -> Option<Constant>;
    /// `None` also where the access would throw a linkage error.
    fn resolve_field(&self, method: MethodId, index: u16, is_static: bool, is_store: bool) -> Option<FieldInfo>;
    fn resolve_call(&self, method: MethodId, bci: Bci, kind: InvokeKind, index: u16) -> Option<CallInfo>;

    /// The concrete method that a receiver of exactly this class runs for `method`.
    fn select_method(&self, receiver: ClassId, method: MethodId) -> Option<MethodId>;
    /// The one concrete method that all loaded subtypes of `context` run for `method`. Needs an assumption.
    fn unique_method(&self, context: ClassId, method: MethodId) -> Option<MethodId>;
    /// The one concrete class among `context` and its loaded subtypes. Needs an assumption.
    fn unique_class(&self, context: ClassId) -> Option<ClassId>;

    fn mirror(&self, class: ClassId) -> ObjectId;
    /// The class that a constant `java.lang.Class` stands for.
    fn mirrored_class(&self, object: ObjectId) -> Option<ClassId>;
    fn class_of(&self, object: ObjectId) -> ClassId;
    fn array_length(&self, array: ObjectId) -> Option<i32>;
    /// The field at `offset` of a constant object, or with `None` the static field of `holder` at that address, if
    /// it is a trusted final field or a `@Stable` one that is set.
    fn stable_field(&self, object: Option<ObjectId>, holder: ClassId, offset: u32) -> Option<StableValue>;
    /// An element of an array that is known to be stable, if the index is valid and the element is set.
    fn stable_element(&self, array: ObjectId, index: i32) -> Option<Constant>;
    /// The method that `invokeBasic` runs for a constant `MethodHandle`, or that a constant `MemberName` stands for.
    /// With other receivers, `invokeBasic` and the `linkTo…` methods are called like any native method.
    fn handle_target(&self, object: ObjectId) -> Option<CallInfo>;
    /// The array of the objects that a box class's `valueOf` shares, and the value of the first, once it is filled.
    fn box_cache(&self, class: ClassId) -> Option<(ObjectId, i32)>;
    /// A short text for a dump: a string's content, a class's name, or else the object's class.
    fn describe(&self, object: ObjectId) -> String;
}
