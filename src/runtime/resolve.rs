//! Resolution of the constant pool (JVMS 5.4.3).
//!
//! Each `known_…` function answers what can be told without running Java code or loading a class, for the compiler.

use std::sync::atomic::Ordering::{AcqRel, Acquire};

use super::exceptions::*;
use super::failure::Symbol;
use super::link_error::{Fault, Reference};
use super::services::library;
use super::{Arena, Class, ClassRef, Dispatch, Field, Loader, MethodRef, Root, Slot, Thread};
use super::{access, arena, constraints, polymorphic, strings};
use crate::classfile::bytecode::{Bci, InvokeKind};
use crate::classfile::{Access, Kind, Member, PoolEntry, names};
use crate::heap::Ref;

/// What a call of a method or variable handle, or an `invokedynamic`, really calls.
#[derive(Clone, Copy)]
pub struct CallLink {
    pub method: MethodRef,
    /// An extra last argument.
    pub appendix: Option<Root>,
}

#[derive(Clone, Copy)]
pub struct Call {
    pub method: MethodRef,
    pub dispatch: Dispatch,
    /// The class that the instruction names.
    pub named_class: ClassRef,
    pub appendix: Option<Root>,
}

/// The last version of class files in which any method of a class may set its final fields.
const LAST_WITH_LOOSE_FINALS: u16 = 52;

impl Class {
    /// # Safety
    /// The entry must be of the kind that resolves to a `T`.
    unsafe fn cached<T>(&self, index: u16) -> Option<&'static T> {
        let address = self.resolved[usize::from(index)].load(Acquire);
        // SAFETY: `cache` stored a `T`, by the caller's promise.
        (address != 0).then(|| unsafe { arena::at(address) })
    }

    /// Records what an entry resolves to, and answers with what the first thread recorded.
    fn cache<T>(&self, index: u16, value: &'static T) -> &'static T {
        let recorded = self.resolved[usize::from(index)].compare_exchange(0, arena::address(value), AcqRel, Acquire);
        // SAFETY: all threads resolve an entry to the same type.
        recorded.map_or_else(|first| unsafe { arena::at(first) }, |_| value)
    }

    fn member(&self, index: u16) -> Member<'static> {
        self.constants.member(index).expect("checked code names only members")
    }
}

pub fn class(thread: &Thread, from: ClassRef, index: u16) -> Result<ClassRef> {
    if let Some(class) = known_class(from, index) {
        return Ok(class);
    }
    from.attempt(thread, Symbol::PoolEntry(index), || {
        let class = from.loader.load(thread, from.constants.class_name(index).unwrap_or_default())?;
        access::check_class(thread, from, class)?;
        Ok(from.cache(index, class))
    })
}

pub fn known_class(from: ClassRef, index: u16) -> Option<ClassRef> {
    let name = from.constants.class_name(index)?;
    // SAFETY: the entry is a class.
    unsafe { from.cached(index) }.or_else(|| {
        let class = known_by_name(from.loader, name).filter(|class| access::can_access_class(from, class))?;
        from.failure(Symbol::PoolEntry(index)).is_none().then(|| from.cache(index, class))
    })
}

/// The class that `loader` gives for `name`, if it is loaded.
pub fn known_by_name(loader: &Loader, name: &[u8]) -> Option<ClassRef> {
    // No other loader may define a class in `java`.
    let is_reserved = || name.split(|&byte| byte == b'[').next_back().is_some_and(is_in_java_package);
    loader.find_loaded(name).or_else(|| if is_reserved() { Loader::boot().find_loaded(name) } else { None })
}

fn is_in_java_package(element: &[u8]) -> bool {
    element.starts_with(b"java/") || element.starts_with(b"Ljava/") && element.ends_with(b";")
}

/// The value that `ldc` pushes.
pub fn constant(thread: &Thread, from: ClassRef, index: u16) -> Result<Slot> {
    if let Some((value, _)) = known_constant(thread, from, index) {
        return Ok(value);
    }
    let value = match from.constants.get(index) {
        PoolEntry::Class(_) => return Ok(class(thread, from, index)?.mirror().into()),
        _ => from.attempt(thread, Symbol::PoolEntry(index), || library().resolve_constant(thread, from, index))?,
    };
    Ok(keep_constant(from, index, value, constant_kind(from, index)).get())
}

/// A constant with its kind. Does not collect.
pub fn known_constant(thread: &Thread, from: ClassRef, index: u16) -> Option<(Slot, Kind)> {
    Some(match from.constants.get(index) {
        PoolEntry::Int(value) => (value.into(), Kind::Int),
        PoolEntry::Long(value) => (value.into(), Kind::Long),
        PoolEntry::Float(value) => (value.into(), Kind::Float),
        PoolEntry::Double(value) => (value.into(), Kind::Double),
        PoolEntry::Class(_) => (known_class(from, index)?.mirror().into(), Kind::Reference),
        entry => {
            let kept = kept_constant(from, index).or_else(|| {
                let PoolEntry::String(content) = entry else { return None };
                let string = strings::literal(thread, from.constants.utf8(content)?);
                Some(keep_constant(from, index, string.into(), Kind::Reference))
            })?;
            (kept.get(), constant_kind(from, index))
        }
    })
}

/// The slot of a resolved constant that is an object.
pub fn constant_root(from: ClassRef, index: u16) -> Option<Root> {
    match from.constants.get(index) {
        PoolEntry::Class(_) => known_class(from, index).map(|class| class.mirror),
        _ => match kept_constant(from, index)? {
            KeptConstant::Object(root) => Some(*root),
            KeptConstant::Primitive(_) => None,
        },
    }
}

enum KeptConstant {
    Object(Root),
    Primitive(Slot),
}

impl KeptConstant {
    fn get(&self) -> Slot {
        match *self {
            KeptConstant::Object(root) => root.get().into(),
            KeptConstant::Primitive(value) => value,
        }
    }
}

fn constant_kind(from: ClassRef, index: u16) -> Kind {
    from.constants.member(index).map_or(Kind::Reference, |dynamic| Kind::of(dynamic.descriptor).on_stack())
}

fn kept_constant(from: ClassRef, index: u16) -> Option<&'static KeptConstant> {
    use PoolEntry::*;
    let is_kept = matches!(from.constants.get(index), String(_) | MethodType(_) | MethodHandle { .. } | Dynamic { .. });
    // SAFETY: `keep_constant` is what records these entries.
    is_kept.then(|| unsafe { from.cached(index) })?
}

fn keep_constant(from: ClassRef, index: u16, value: Slot, kind: Kind) -> &'static KeptConstant {
    let kept = match kind {
        Kind::Reference => KeptConstant::Object(Arena::of(from).root(value.to::<Ref>())),
        _ => KeptConstant::Primitive(value),
    };
    from.cache(index, Arena::of(from).keep(kept))
}

pub fn field(thread: &Thread, user: MethodRef, index: u16, is_static: bool, is_store: bool) -> Result<&'static Field> {
    let reference = Reference::resolve(thread, user, index)?;
    reference.field(Some(thread), is_static, is_store).or_else(|fault| reference.throw(thread, fault))
}

pub fn known_field(user: MethodRef, index: u16, is_static: bool, is_store: bool) -> Option<&'static Field> {
    Reference::known(user, index)?.field(None, is_static, is_store).ok()
}

pub fn call(thread: &Thread, caller: MethodRef, bci: Bci, kind: InvokeKind, index: u16) -> Result<Call> {
    if let Some(call) = known_call(caller, bci, kind, index) {
        return Ok(call);
    }
    let from = caller.holder();
    if kind == InvokeKind::Dynamic {
        let site = Symbol::CallSite { method: caller.id(), bci };
        let link = from.attempt(thread, site, || library().link_call_site(thread, caller, index))?;
        caller.dynamic_sites.push((bci, link));
        return Ok(known_call(caller, bci, kind, index).expect("the site has just been linked"));
    }
    let reference = Reference::resolve(thread, caller, index)?;
    let Reference { named, name, descriptor, .. } = reference;
    if let Some(declaration) = polymorphic::declaration(named, name) {
        reference.check_polymorphic(declaration, kind).or_else(|fault| reference.throw(thread, fault))?;
        let link = match polymorphic::intrinsic(declaration, descriptor) {
            Some(method) => CallLink { method, appendix: None },
            None => library().link_handle_call(thread, from, declaration, descriptor)?,
        };
        return Ok(from.cache(index, Arena::of(from).keep(link)).call(named));
    }
    reference.call(Some(thread), kind).or_else(|fault| reference.throw(thread, fault))
}

pub fn known_call(caller: MethodRef, bci: Bci, kind: InvokeKind, index: u16) -> Option<Call> {
    let from = caller.holder();
    if kind == InvokeKind::Dynamic {
        // Of two threads that link one site, the first wins.
        let (_, link) = caller.dynamic_sites.iter().filter(|site| site.0 == bci).last()?;
        return Some(link.call(link.method.holder()));
    }
    let reference = Reference::known(caller, index)?;
    let Reference { named, name, descriptor, .. } = reference;
    match polymorphic::declaration(named, name) {
        Some(declaration) => {
            reference.check_polymorphic(declaration, kind).ok()?;
            // SAFETY: `call` records a link for a signature-polymorphic method.
            let linked: Option<&CallLink> = unsafe { from.cached(index) };
            let intrinsic =
                || Some(CallLink { method: polymorphic::intrinsic(declaration, descriptor)?, appendix: None });
            linked.copied().or_else(intrinsic).map(|link| link.call(named))
        }
        None => reference.call(None, kind).ok(),
    }
}

impl CallLink {
    /// A link for a call in `from`, which keeps the method's class and the appendix alive.
    pub fn new(from: ClassRef, method: MethodRef, appendix: Option<Ref>) -> CallLink {
        Arena::of(from).depend_on(method.holder());
        CallLink { method, appendix: appendix.map(|object| Arena::of(from).root(object)) }
    }

    fn call(&self, named_class: ClassRef) -> Call {
        Call { method: self.method, dispatch: Dispatch::Direct, named_class, appendix: self.appendix }
    }
}

fn check_receiver(method: MethodRef, kind: InvokeKind) -> Result<(), Fault> {
    if method.is_static() == kind.has_receiver() { Err(Fault::WrongMethodKind(kind, method)) } else { Ok(()) }
}

/// Given no thread, these methods load nothing and impose no constraint, and fail where they would have to.
impl Reference {
    fn resolve(thread: &Thread, user: MethodRef, index: u16) -> Result<Reference> {
        let member @ Member { name, descriptor, .. } = user.holder().member(index);
        Ok(Reference { user, index, named: class(thread, user.holder(), member.class)?, name, descriptor })
    }

    fn known(user: MethodRef, index: u16) -> Option<Reference> {
        let Member { class, name, descriptor } = user.holder().member(index);
        Some(Reference { user, index, named: known_class(user.holder(), class)?, name, descriptor })
    }

    fn field(&self, thread: Option<&Thread>, is_static: bool, is_store: bool) -> Result<&'static Field, Fault> {
        let from = self.user.holder();
        // SAFETY: checked code names a field here.
        let field: &'static Field = match unsafe { from.cached(self.index) } {
            Some(field) => field,
            None => {
                let field = self.named.find_field(self.name, self.descriptor).ok_or(Fault::Missing)?;
                self.check_use(thread, field.holder(), field.access)?;
                from.cache(self.index, field)
            }
        };
        if field.is_static() != is_static {
            return Err(Fault::WrongFieldKind { is_static });
        }
        if is_store && field.access.contains(Access::FINAL) && !access::is_exempt(from) {
            let initializer = if is_static { names::CLASS_INITIALIZER } else { names::CONSTRUCTOR };
            if field.holder() != from || from.version > LAST_WITH_LOOSE_FINALS && self.user.name != initializer {
                return Err(Fault::FinalField(field));
            }
        }
        Ok(field)
    }

    fn call(&self, thread: Option<&Thread>, kind: InvokeKind) -> Result<Call, Fault> {
        let (from, named) = (self.user.holder(), self.named);
        // SAFETY: checked code names a method here, and this one is not signature-polymorphic.
        let mut method: MethodRef = match unsafe { from.cached(self.index) } {
            Some(method) => method,
            None => from.cache(self.index, self.method(thread, kind)?),
        };
        check_receiver(method, kind)?;
        // A super call starts its search at the direct superclass, whichever ancestor it names.
        let is_super_call = kind == InvokeKind::Special && !method.is_constructor() && !named.is_interface();
        if let Some(superclass) = from.superclass.filter(|superclass| is_super_call && superclass.is_subtype_of(named))
        {
            let mut declared =
                superclass.ancestry().filter_map(|class| class.declared_method(self.name, self.descriptor));
            let inherited = || superclass.find_method(self.name, self.descriptor);
            method = declared.find(|method| !method.is_static()).or_else(inherited).unwrap_or(method);
        }
        let dispatch = if kind == InvokeKind::Special { Dispatch::Direct } else { method.dispatch };
        Ok(Call { method, dispatch, named_class: named, appendix: None })
    }

    fn method(&self, thread: Option<&Thread>, kind: InvokeKind) -> Result<MethodRef, Fault> {
        self.check_holder_kind(kind)?;
        let method = self.named.find_method(self.name, self.descriptor).ok_or(Fault::Missing)?;
        if method.is_constructor() && method.holder() != self.named {
            return Err(Fault::InheritedConstructor);
        }
        let is_array_clone = self.named.is_array() && self.name == b"clone";
        self.check_use(thread, method.holder(), if is_array_clone { Access::PUBLIC } else { method.access })?;
        Ok(method)
    }

    /// A signature-polymorphic method takes any descriptor, but the other rules hold for it too.
    fn check_polymorphic(&self, declaration: MethodRef, kind: InvokeKind) -> Result<(), Fault> {
        self.check_holder_kind(kind)?;
        if !access::can_access_member(self.user.holder(), self.named, declaration.access, |_| None) {
            return Err(Fault::Inaccessible(self.named, declaration.access));
        }
        check_receiver(declaration, kind).or(Err(Fault::Missing))
    }

    fn check_holder_kind(&self, kind: InvokeKind) -> Result<(), Fault> {
        let is_of_interface = matches!(self.user.holder().constants.get(self.index), PoolEntry::InterfaceMethod { .. });
        if self.named.is_interface() == is_of_interface { Ok(()) } else { Err(Fault::WrongHolderKind(kind)) }
    }

    /// The user must have access to the member that was found, and agree with its holder on the classes in its type.
    fn check_use(&self, thread: Option<&Thread>, holder: ClassRef, access: Access) -> Result<(), Fault> {
        let from = self.user.holder();
        let nest_host =
            |class: ClassRef| thread.map_or_else(|| class.known_nest_host(), |it| Some(class.nest_host(it)));
        if !access::can_access_through(from, self.named, holder, access, nest_host) {
            return Err(Fault::Inaccessible(holder, access));
        }
        let agreement = if thread.is_some() { constraints::impose } else { constraints::is_imposed };
        let disputed = constraints::disputed_type(self.descriptor, from.loader, holder.loader, agreement);
        disputed.map_or(Ok(()), |descriptor| Err(Fault::Constraint(holder, descriptor)))
    }
}
