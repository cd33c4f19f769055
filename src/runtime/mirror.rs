//! The `java.lang.Class` of each class.

use super::known::{self, KnownField};
use super::{ClassRef, Root, Thread, arena, globals};
use crate::heap::Ref;

pub static VM_CLASS: KnownField<u32> = KnownField::new(&known::CLASS, "vmClass");
pub static PROTECTION_DOMAIN: KnownField<Ref> = KnownField::new(&known::CLASS, "vmProtectionDomain");
pub static MODULE: KnownField<Ref> = KnownField::new(&known::CLASS, "module");
static CLASS_LOADER: KnownField<Ref> = KnownField::new(&known::CLASS, "classLoader");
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
    PROTECTION_DOMAIN.set(mirror, protection_domain);
    CLASS_LOADER.set(mirror, class.loader.object());
    COMPONENT_TYPE.set(mirror, class.component.get().map_or(Ref::NULL, |element| element.mirror()));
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
