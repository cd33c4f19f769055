//! Method overriding and selection (JVMS 5.4.5 and 5.4.6), worked out once for each class.
//!
//! A vtable holds only methods of classes. A call that resolves to an interface's method goes through the table of
//! supertypes, whatever its bytecode.

use smallvec::SmallVec;

use super::{Arena, ClassRef, Dispatch, Method, MethodKind, MethodRef};
use crate::classfile::Access;

fn is_virtual(method: &Method) -> bool {
    !method.access.intersects(Access::STATIC | Access::PRIVATE) && !method.name.starts_with(b"<")
}

/// Numbers an interface's methods.
pub(super) fn number_interface_methods(methods: &mut [Method]) {
    for (index, method) in methods.iter_mut().filter(|method| is_virtual(method)).enumerate() {
        method.dispatch = Dispatch::Interface(index as u16);
    }
}

/// The slots of a vtable with their methods, sorted by the hash of the signature.
struct Slots(Vec<(u32, usize, MethodRef)>);

impl Slots {
    fn of(class: Option<ClassRef>) -> Slots {
        let methods = class.into_iter().flat_map(virtual_methods).enumerate();
        let mut slots = Vec::with_capacity(class.map_or(0, |class| class.vtable().len()));
        slots.extend(methods.map(|(slot, method)| (method.signature_hash, slot, method)));
        slots.sort_unstable_by_key(|&(hash, slot, _)| (hash, slot));
        Slots(slots)
    }

    /// Those with the signature of this method, in order. Only package-private methods can make them several.
    fn like(&self, method: &Method) -> impl Iterator<Item = (usize, MethodRef)> {
        let later = &self.0[self.0.partition_point(|&(hash, ..)| hash < method.signature_hash)..];
        let alike = later.iter().take_while(|&&(hash, ..)| hash == method.signature_hash);
        alike.map(|&(_, slot, other)| (slot, other)).filter(|(_, other)| other.has_signature_of(method))
    }
}

/// The slots of a class's vtable that its own methods fill.
pub(super) struct Overrides {
    /// Each slot with the index of its method.
    pub slots: Vec<(usize, usize)>,
    pub vtable_length: usize,
}

/// Gives a class's methods their vtable slots.
pub(super) fn number_virtual_methods(
    methods: &mut [Method],
    superclass: Option<ClassRef>,
    class_is_final: bool,
    shares_package: impl Fn(ClassRef) -> bool,
) -> Overrides {
    let inherited = Slots::of(superclass.filter(|_| methods.iter().any(is_virtual)));
    let mut overrides = Overrides { slots: Vec::new(), vtable_length: superclass.map_or(0, |it| it.vtable().len()) };
    for (index, method) in methods.iter_mut().enumerate().filter(|(_, method)| is_virtual(method)) {
        let before = overrides.slots.len();
        for (slot, old) in inherited.like(method) {
            if old.access.intersects(Access::PUBLIC | Access::PROTECTED) || shares_package(old.holder()) {
                overrides.slots.push((slot, index));
            }
        }
        if overrides.slots.len() == before {
            overrides.slots.push((overrides.vtable_length, index));
            overrides.vtable_length += 1;
        }
        if !class_is_final && !method.access.contains(Access::FINAL) {
            method.dispatch = Dispatch::Virtual(overrides.slots[before].0 as u16);
        }
    }
    overrides
}

/// Each method of a class with each that it overrides in the superclass.
pub(super) fn overriders(class: ClassRef) -> impl Iterator<Item = (MethodRef, MethodRef)> {
    virtual_methods(class).zip(class.superclass.into_iter().flat_map(virtual_methods)).filter(|(new, old)| new != old)
}

/// What a concrete class runs for each method of each of its interfaces, with that method.
pub(super) fn implementations(class: ClassRef) -> impl Iterator<Item = (MethodRef, MethodRef)> {
    let interfaces = class.supertypes.iter().filter(|supertype| supertype.is_interface() && class.is_concrete());
    let methods = interfaces.flat_map(|interface| interface.methods).filter(|method| is_virtual(method));
    methods.filter_map(|method| Some((method.select(class)?, method)))
}

pub(super) fn virtual_methods(class: ClassRef) -> impl Iterator<Item = MethodRef> {
    class.vtable().iter().filter_map(|link| link.get())
}

/// Selects what a concrete class runs for each method of each of its interfaces.
pub(super) fn implement_interfaces(class: ClassRef) {
    let interfaces: Vec<ClassRef> = class.supertypes.iter().filter(|supertype| supertype.is_interface()).collect();
    if interfaces.is_empty() {
        return;
    }
    let candidates = Slots::of(Some(class));
    for &interface in &interfaces {
        let select = |method: MethodRef| match candidates.like(method).last() {
            Some((_, own)) if own.access.contains(Access::PUBLIC) => own,
            Some((_, own)) => conflict(Arena::of(class), own),
            None => select_default(Arena::of(class), &interfaces, method),
        };
        let methods = interface.methods.iter().filter(|method| method.dispatch != Dispatch::Direct);
        class.supertypes.implement(interface, methods.map(select).collect::<SmallVec<_, 32>>().into_iter());
    }
}

fn select_default(arena: Arena, interfaces: &[ClassRef], method: MethodRef) -> MethodRef {
    let overriders = interfaces.iter().copied();
    let candidates = maximally_specific(overriders, method.name, method.descriptor);
    let mut defaults = candidates.iter().filter(|candidate| !candidate.is_abstract());
    match (defaults.next(), defaults.next()) {
        (Some(only), None) => only,
        (None, _) => candidates[0],
        (Some(first), Some(_)) => conflict(arena, first),
    }
}

/// What stands for a method that an interface call may not select.
fn conflict(arena: Arena, method: MethodRef) -> MethodRef {
    let conflict = Method::new(arena, method.name, method.descriptor, method.access, MethodKind::Conflict);
    conflict.holder.set(method.holder());
    arena.keep(conflict)
}

/// The methods of the interfaces among `types` with this signature that no other of them overrides.
pub(super) fn maximally_specific(
    types: impl Iterator<Item = ClassRef>,
    name: &[u8],
    descriptor: &[u8],
) -> SmallVec<MethodRef, 4> {
    let declared =
        types.filter(|class| class.is_interface()).filter_map(|class| class.declared_method(name, descriptor));
    let all: SmallVec<MethodRef, 4> = declared.filter(|method| is_virtual(method)).collect();
    let is_overridden =
        |method: MethodRef| all.iter().any(|&other| other != method && other.holder().is_subtype_of(method.holder()));
    all.iter().copied().filter(|method| !is_overridden(method)).collect()
}
