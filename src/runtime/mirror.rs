//! The `java.lang.Class` of each class.

use super::known::{self, KnownField};
use super::{ClassRef, Root, Thread, arena, globals, release};
use crate::classfile::Access;
use crate::classfile::attribute::{self, InnerClass};
use crate::heap::Ref;

pub static VM_CLASS: KnownField<u32> = KnownField::new(&known::CLASS, "vmClass");
pub static VM_MODIFIERS: KnownField<u16> = KnownField::new(&known::CLASS, "vmModifiers");
pub static PROTECTION_DOMAIN: KnownField<Ref> = KnownField::new(&known::CLASS, "vmProtectionDomain");
pub static MODULE: KnownField<Ref> = KnownField::new(&known::CLASS, "module");
static CLASS_LOADER: KnownField<Ref> = KnownField::new(&known::CLASS, "classLoader");
static MODIFIERS: KnownField<u16> = KnownField::new(&known::CLASS, "modifiers");
static IS_PRIMITIVE: KnownField<bool> = KnownField::new(&known::CLASS, "primitive");
static COMPONENT_TYPE: KnownField<Ref> = KnownField::new(&known::CLASS, "componentType");

/// The class that a `java.lang.Class` stands for.
#[inline]
pub fn class_of(mirror: Ref) -> ClassRef {
    // SAFETY: Java code cannot make a mirror or see this field, and `create` sets it.
    unsafe { arena::at(VM_CLASS.get(mirror)) }
}

pub(super) fn create(thread: &Thread, class: ClassRef, protection_domain: Ref) {
    let has_modules = !Root::JAVA_BASE.get().is_null();
    if !has_modules {
        globals().early_classes.push(class);
    }
    let Some(class_class) = known::CLASS.loaded() else { return };
    let mirror = thread.allocate_without_collecting(class_class, None);
    class.mirror.set(mirror);
    VM_CLASS.set(mirror, class.id());
    let element = class.component.get().map(|element| element.mirror());
    PROTECTION_DOMAIN.set(mirror, element.map_or(protection_domain, |element| PROTECTION_DOMAIN.get(element)));
    CLASS_LOADER.set(mirror, class.loader.object());
    COMPONENT_TYPE.set(mirror, element.unwrap_or(Ref::NULL));
    VM_MODIFIERS.set(mirror, modifiers(class).bits());
    if release().mirrors_have_modifiers {
        MODIFIERS.set(mirror, VM_MODIFIERS.get(mirror));
        IS_PRIMITIVE.set(mirror, class.is_primitive());
    }
    if has_modules {
        MODULE.set(mirror, module_of(class));
    }
}

fn module_of(class: ClassRef) -> Ref {
    match class.loader.named_module(class.package()) {
        _ if class.innermost_element().is_primitive() => Root::JAVA_BASE.get(),
        Some(module) => module,
        None => class.loader.unnamed_module(),
    }
}

/// Records the module `java.base`, to which all classes so far belong.
pub fn set_java_base(module: Ref) {
    Root::JAVA_BASE.set(module);
    globals().early_classes.iter().for_each(|class| MODULE.set(class.mirror(), module));
}

pub fn inner_classes(class: ClassRef) -> impl Iterator<Item = InnerClass> {
    class.attribute("InnerClasses").into_iter().flat_map(attribute::inner_classes)
}

pub fn is_own_name(class: ClassRef, index: u16) -> bool {
    class.constants.class_name(index) == Some(class.name)
}

/// The row in which a nested class describes itself.
pub fn as_inner_class(class: ClassRef) -> Option<InnerClass> {
    inner_classes(class).find(|row| is_own_name(class, row.inner))
}

/// `Class.getModifiers`.
pub fn modifiers(class: ClassRef) -> Access {
    const VISIBILITY: Access = Access::PUBLIC.union(Access::PROTECTED).union(Access::PRIVATE);
    match class.component.get() {
        Some(element) => modifiers(element) & VISIBILITY | Access::FINAL | Access::ABSTRACT,
        None => as_inner_class(class).map_or(class.access, |row| row.access) - Access::SUPER - Access::MODULE,
    }
}
