//! The errors of resolving and selecting members, in the words that people know from `java`.

use super::exceptions::*;
use super::services::library;
use super::{Class, ClassRef, Field, MethodKind, MethodRef, Thread, dispatch, text};
use crate::classfile::Access;
use crate::classfile::bytecode::InvokeKind;
use crate::heap::Ref;

/// A field or method as code names it, once the class has been resolved.
#[derive(Clone, Copy)]
pub(super) struct Reference {
    pub user: MethodRef,
    /// In the constant pool.
    pub index: u16,
    pub named: ClassRef,
    pub name: &'static [u8],
    pub descriptor: &'static [u8],
}

/// Why a reference does not resolve. Putting it in words reads the heap, which the compiler may not.
pub(super) enum Fault {
    Missing,
    InheritedConstructor,
    /// A class where an interface is expected, or the reverse.
    WrongHolderKind(InvokeKind),
    /// The member's holder and flags.
    Inaccessible(ClassRef, Access),
    /// The member's holder, and the type on which its loader disagrees.
    Constraint(ClassRef, &'static [u8]),
    /// The instruction is for a static field and the field is not, or the reverse.
    WrongFieldKind {
        is_static: bool,
    },
    /// Likewise for a method.
    WrongMethodKind(InvokeKind, MethodRef),
    FinalField(&'static Field),
}

impl Reference {
    #[cold]
    pub fn throw<T>(&self, thread: &Thread, fault: Fault) -> Result<T> {
        let (named, name) = (self.named, text(self.name));
        let (error, message) = match fault {
            Fault::Missing if self.is_method() => (&NO_SUCH_METHOD_ERROR, self.as_method_of(named)),
            Fault::Missing if library().newest_class_version() > 61 => {
                let field = format!("{} {name}", source_type(self.descriptor));
                (&NO_SUCH_FIELD_ERROR, format!("Class {named} does not have member field '{field}'"))
            }
            Fault::Missing => (&NO_SUCH_FIELD_ERROR, name.into()),
            Fault::InheritedConstructor => {
                let constructor = describe_signature("", self.name, self.descriptor);
                (&NO_SUCH_METHOD_ERROR, format!("{named}: method '{constructor}' not found"))
            }
            Fault::WrongHolderKind(kind) => (&INCOMPATIBLE_CLASS_CHANGE_ERROR, self.describe_wrong_holder(kind)),
            Fault::Inaccessible(holder, access) => (&ILLEGAL_ACCESS_ERROR, self.describe_trespass(holder, access)),
            Fault::Constraint(holder, disputed) => (&LINKAGE_ERROR, self.describe_dispute(holder, disputed)),
            Fault::WrongFieldKind { is_static } => {
                (&INCOMPATIBLE_CLASS_CHANGE_ERROR, format!("Expected {} field {named}.{name}", staticness(is_static)))
            }
            Fault::WrongMethodKind(kind, method) => {
                let expectation = match kind {
                    InvokeKind::Static => "Expected static",
                    InvokeKind::Interface => "Expected instance not static",
                    _ => "Expecting non-static",
                };
                let method = self.as_method_of(method.holder());
                (&INCOMPATIBLE_CLASS_CHANGE_ERROR, format!("{expectation} method {method}"))
            }
            Fault::FinalField(field) => (&ILLEGAL_ACCESS_ERROR, self.describe_update(field)),
        };
        thread.throw(error, message)
    }

    fn is_method(&self) -> bool {
        self.descriptor.starts_with(b"(")
    }

    fn as_method_of(&self, class: ClassRef) -> String {
        describe_method(class, self.name, self.descriptor)
    }

    fn describe_wrong_holder(&self, kind: InvokeKind) -> String {
        let (named, method) = (self.named, self.as_method_of(self.named));
        match kind {
            InvokeKind::Virtual => format!("Found interface {named}, but class was expected"),
            InvokeKind::Interface => format!("Found class {named}, but interface was expected"),
            _ if named.is_interface() => format!("Method {method} must be InterfaceMethodref constant"),
            _ => format!("Method {method} must be Methodref constant"),
        }
    }

    fn describe_trespass(&self, holder: ClassRef, access: Access) -> String {
        const WORDS: [(Access, &str); 3] =
            [(Access::ABSTRACT, "abstract "), (Access::PROTECTED, "protected "), (Access::PRIVATE, "private ")];
        let flags: String = WORDS.iter().filter(|(flag, _)| access.contains(*flag)).map(|(_, word)| *word).collect();
        let member = match self.is_method() {
            true => format!("method {}", self.as_method_of(holder)),
            false => format!("field {holder}.{}", text(self.name)),
        };
        let from = self.user.holder();
        let nests = [from, holder].into_iter().filter(|_| access.contains(Access::PRIVATE));
        let nests = Vec::from_iter(nests.filter_map(Class::nest_fault));
        let nests = if nests.is_empty() { String::new() } else { format!(", ({})", nests.join(", ")) };
        format!("class {from} tried to access {flags}{member} ({}){nests}", places(from, holder))
    }

    fn describe_update(&self, field: &Field) -> String {
        let (from, name) = (self.user.holder(), text(self.name));
        let initializer = if field.is_static() { "<clinit>" } else { "<init>" };
        let source = match field.holder() == from {
            true => format!("method ({}) than the initializer method {initializer} ", text(self.user.name)),
            false => format!("class ({from}) than the field's declaring class"),
        };
        let kind = staticness(field.is_static());
        format!("Update to {kind} final field {}.{name} attempted from a different {source}", self.named)
    }

    fn describe_dispute(&self, holder: ClassRef, disputed: &[u8]) -> String {
        let (from, disputed) = (self.user.holder(), describe_type(disputed));
        let (member, role, place) = match self.is_method() {
            true => (
                format!("method {}", self.as_method_of(self.named)),
                "method",
                format!("the type {disputed} used in the signature"),
            ),
            false => {
                (format!("field \"{}\" of type {disputed},", text(self.name)), "field", format!("type {disputed}"))
            }
        };
        let [own, other] = [from.loader, holder.loader].map(describe_loader);
        format!(
            "loader constraint violation: when resolving {member} the class loader {own} of the current class, {from}, \
             and the class loader {other} for the {role}'s defining {}, {holder}, have different Class objects for \
             {place} ({}; {})",
            kind(holder),
            origin(from),
            origin(holder)
        )
    }
}

/// The loaders of a method that `class` selects and of its declaration disagree on a type.
pub(super) fn describe_selection_dispute(
    class: ClassRef,
    selected: MethodRef,
    declared: MethodRef,
    disputed: &[u8],
) -> String {
    let (own, supertype) = (selected.holder(), declared.holder());
    let [own_loader, super_loader] = [own.loader, supertype.loader].map(describe_loader);
    let ending = |first, second| {
        let (disputed, first, second) = (describe_type(disputed), origin(first), origin(second));
        format!("have different Class objects for the type {disputed} used in the signature ({first}; {second})")
    };
    let method = |holder| describe_method(holder, selected.name, selected.descriptor);
    match supertype.is_interface() {
        true => format!(
            "loader constraint violation in interface itable initialization for class {class}: when selecting method {} \
             the class loader {super_loader} for super interface {supertype}, and the class loader {own_loader} of the \
             selected method's {}, {own} {}",
            method(supertype),
            kind(own),
            ending(supertype, own)
        ),
        false => format!(
            "loader constraint violation for class {class}: when selecting overriding method {} the class loader \
             {own_loader} of the selected method's type {own}, and the class loader {super_loader} for its super type \
             {supertype} {}",
            method(own),
            ending(own, supertype)
        ),
    }
}

/// Throws the error for selecting a method that cannot run.
#[cold]
pub fn throw_uncallable<T>(thread: &Thread, method: MethodRef, receiver: Ref) -> Result<T> {
    let (holder, name, descriptor) = (method.holder(), method.name, method.descriptor);
    let Some(receiver) = receiver.non_null().map(Class::of) else { return throw_null_pointer(thread) };
    match method.kind {
        MethodKind::Conflict if holder.is_interface() => {
            let candidates = dispatch::maximally_specific(receiver.supertypes.iter(), name, descriptor);
            let defaults = candidates.iter().filter(|method| !method.is_abstract());
            let mut names =
                Vec::from_iter(defaults.map(|method| format!("{}.{}", text(method.holder().name), text(name))));
            names.sort();
            thread.throw(&INCOMPATIBLE_CLASS_CHANGE_ERROR, format!("Conflicting default methods: {}", names.join(" ")))
        }
        MethodKind::Conflict => thread.throw(&ILLEGAL_ACCESS_ERROR, describe_method(holder, name, descriptor)),
        _ => {
            let (method, kind) = (describe_signature("", name, descriptor), kind(holder));
            let message = format_args!(
                "Receiver class {receiver} does not define or inherit an implementation of the resolved method \
                 'abstract {method}' of {kind} {holder}."
            );
            thread.throw(&ABSTRACT_METHOD_ERROR, message)
        }
    }
}

pub(super) fn kind(class: ClassRef) -> &'static str {
    match class {
        _ if class.is_interface() => "interface",
        _ if class.is_concrete() => "class",
        _ => "abstract class",
    }
}

/// A class with its module, its loader and that loader's parent.
pub(super) fn origin(class: ClassRef) -> String {
    let parent = class.loader.custom_parent().map(|parent| format!(", parent loader {}", describe_loader(parent)));
    format!("{class} is in {}{}", whereabouts(class), parent.unwrap_or_default())
}

fn staticness(is_static: bool) -> &'static str {
    if is_static { "static" } else { "non-static" }
}

/// The name of a class, or the descriptor of an array.
fn describe_type(descriptor: &[u8]) -> String {
    text(descriptor.strip_prefix(b"L").and_then(|rest| rest.strip_suffix(b";")).unwrap_or(descriptor)).into()
}
