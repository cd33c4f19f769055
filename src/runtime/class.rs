//! A loaded class, array class or primitive type.

use std::borrow::Cow;
use std::sync::atomic::Ordering::Acquire;
use std::sync::atomic::{AtomicU8, AtomicU32, AtomicUsize};

use rustc_hash::FxHashSet;
use smallvec::SmallVec;

use super::arena::{self, Link, List};
use super::failure::Symbol;
use super::initialize::State;
use super::{Field, Loader, Method, MethodRef, Result, Root, Supertypes, Thread, globals, text};
use crate::classfile::{Access, Attribute, Constants, Kind, attribute, names};
use crate::heap::{Ref, Shape};

pub type ClassRef = &'static Class;

#[repr(C)]
pub struct Class {
    pub shape: Shape,
    pub supertypes: Supertypes,
    /// An array class's element class.
    pub component: Link<Class>,
    /// The class of arrays of this class, once it is needed.
    pub array: Link<Class>,
    pub mirror: Root,
    /// A [`State`].
    pub state: AtomicU8,
    /// An array class's element kind, and `Void` in other classes.
    pub element_kind: Kind,
    /// `Reference`, unless this is a primitive type.
    pub kind: Kind,
    pub is_hidden: bool,
    /// Whether its `finalize` does anything, so that each instance must be registered as it is made.
    pub has_finalizer: bool,
    pub access: Access,
    pub version: u16,
    pub minor_version: u16,
    /// As in a class file, such as `java/lang/String` or `[I`. A hidden class's name ends in `+0x…`.
    pub name: &'static [u8],
    pub loader: &'static Loader,
    pub superclass: Option<ClassRef>,
    /// Only the direct ones.
    pub interfaces: &'static [ClassRef],
    pub fields: &'static [Field],
    pub methods: &'static [Method],
    pub constants: Constants<'static>,
    pub attributes: &'static [Attribute<'static>],
    pub bootstrap_methods: &'static [BootstrapMethod],
    /// The direct subclasses, subinterfaces and implementors.
    pub subtypes: List<ClassRef>,
    /// What each entry of the constant pool resolved to, or zero.
    pub(super) resolved: &'static [AtomicU32],
    /// The symbols that failed to resolve, with their errors.
    pub(super) failures: List<(Symbol, Root)>,
    pub(super) nest_host: Link<Class>,
    /// The thread that runs the static initializer.
    pub(super) initializer: AtomicUsize,
    /// Where the fields end, before padding.
    pub(super) fields_end: u32,
    pub(super) vtable_length: u32,
    /// The virtual methods follow the class in memory.
    pub vtable_start: [MethodLink; 0],
}

pub(super) type MethodLink = Link<Method>;

pub struct BootstrapMethod {
    pub handle: u16,
    pub arguments: &'static [u16],
}

impl PartialEq for Class {
    fn eq(&self, other: &Class) -> bool {
        std::ptr::eq(self, other)
    }
}

impl Eq for Class {}

/// The name that `Class.getName` gives.
impl std::fmt::Display for Class {
    fn fmt(&self, out: &mut std::fmt::Formatter) -> std::fmt::Result {
        let name = text(self.name).replace('/', ".");
        match name.rsplit_once('+') {
            Some((stem, suffix)) if self.innermost_element().is_hidden => write!(out, "{stem}/{suffix}"),
            _ => out.write_str(&name),
        }
    }
}

impl Class {
    /// The class of an object, which is not null.
    #[inline(always)]
    pub fn of(object: Ref) -> ClassRef {
        // SAFETY: a header holds the address of a class.
        unsafe { arena::at(object.get(0)) }
    }

    pub fn primitive(kind: Kind) -> ClassRef {
        globals().primitives[kind as usize].get().expect("the primitive classes are made at boot")
    }

    /// What the headers of its instances hold.
    #[inline(always)]
    pub fn id(&self) -> u32 {
        arena::address(self)
    }

    /// The `java.lang.Class`.
    pub fn mirror(&self) -> Ref {
        self.mirror.get()
    }

    pub fn is_interface(&self) -> bool {
        self.access.contains(Access::INTERFACE)
    }

    pub fn is_array(&self) -> bool {
        self.element_kind != Kind::Void
    }

    pub fn is_primitive(&self) -> bool {
        self.kind != Kind::Reference
    }

    /// Whether there can be objects of exactly this class.
    pub fn is_concrete(&self) -> bool {
        self.is_array() || !self.access.intersects(Access::INTERFACE | Access::ABSTRACT)
    }

    #[inline(always)]
    pub fn is_initialized(&self) -> bool {
        self.state.load(Acquire) == State::Initialized as u8
    }

    #[inline(always)]
    pub fn is_subtype_of(&self, other: &Class) -> bool {
        self.supertypes.contains(other)
    }

    /// The name of the file that it was compiled from, without folders.
    pub fn source_file(&self) -> Option<&'static [u8]> {
        self.constants.utf8(attribute::index(self.attribute("SourceFile")?)?)
    }

    /// Whether the class comes from the JDK's boot loader.
    pub fn is_trusted(&self) -> bool {
        self.loader.is_boot()
    }

    /// This class, then its superclasses.
    pub fn ancestry(&'static self) -> impl Iterator<Item = ClassRef> {
        std::iter::successors(Some(self), |class| class.superclass)
    }

    /// The class itself, unless it is an array class.
    pub fn innermost_element(&self) -> &Class {
        self.component.get().map_or(self, Class::innermost_element)
    }

    /// The package's name with slashes; empty for the unnamed package.
    pub fn package(&self) -> &'static [u8] {
        names::package(self.innermost_element().name)
    }

    pub fn is_in_package_of(&self, other: &Class) -> bool {
        std::ptr::eq(self.loader, other.loader) && self.package() == other.package()
    }

    pub fn descriptor(&self) -> Cow<'static, [u8]> {
        match self.kind {
            _ if self.is_array() => self.name.into(),
            Kind::Reference => [b"L", self.name, b";"].concat().into(),
            primitive => vec![primitive.letter()].into(),
        }
    }

    pub fn array_class(&'static self, thread: &Thread) -> Result<ClassRef> {
        self.array.get().map_or_else(|| super::define::array_class(thread, self), Ok)
    }

    pub fn attribute(&self, name: &str) -> Option<&'static [u8]> {
        attribute::find(self.attributes, name)
    }

    #[inline(always)]
    pub(super) fn vtable(&self) -> &[MethodLink] {
        // SAFETY: a class is allocated with its vtable behind it.
        unsafe { std::slice::from_raw_parts(self.vtable_start.as_ptr(), self.vtable_length as usize) }
    }

    #[inline(always)]
    pub fn virtual_method(&self, index: u16) -> MethodRef {
        self.vtable()[usize::from(index)].get().expect("a vtable has no holes")
    }

    pub fn declared_method(&self, name: &[u8], descriptor: &[u8]) -> Option<MethodRef> {
        self.methods.iter().find(|method| method.name == name && method.descriptor == descriptor)
    }

    pub fn declared_field(&self, name: &[u8]) -> Option<&'static Field> {
        self.fields.iter().find(|field| field.name == name)
    }

    /// The field that a reference to this class means (JVMS 5.4.3.2).
    pub fn find_field(&self, name: &[u8], descriptor: &[u8]) -> Option<&'static Field> {
        // There can be exponentially many ways to an interface.
        let (mut pending, mut searched) = (SmallVec::<&Class, 8>::from([self]), FxHashSet::default());
        while let Some(class) = pending.pop() {
            if let Some(field) = class.fields.iter().find(|field| field.name == name && field.descriptor == descriptor)
            {
                return Some(field);
            }
            if !class.is_interface() || class.interfaces.is_empty() || searched.insert(class.id()) {
                pending.extend(class.superclass.iter().chain(class.interfaces.iter().rev()).copied());
            }
        }
        None
    }

    /// The method that a reference to this class or interface means (JVMS 5.4.3.3 and 5.4.3.4).
    pub fn find_method(&'static self, name: &[u8], descriptor: &[u8]) -> Option<MethodRef> {
        let declared = self.ancestry().find_map(|class| class.declared_method(name, descriptor));
        // An interface has only the public methods of `Object`.
        let visible = |method: &MethodRef| {
            !self.is_interface() || method.holder() == self || method.access.contains(Access::PUBLIC)
        };
        declared.filter(visible).or_else(|| {
            let candidates = super::dispatch::maximally_specific(self.supertypes.iter(), name, descriptor);
            candidates.iter().find(|method| !method.is_abstract()).or(candidates.first()).copied()
        })
    }
}
