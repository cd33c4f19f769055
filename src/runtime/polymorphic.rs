//! Signature-polymorphic methods (JVMS 2.9.3), and the ones among them on which all method handles rest.

use super::known::{self, KnownField};
use super::{Arena, ClassRef, Hints, Method, MethodKind, MethodRef, arena, globals};
use crate::classfile::{Access, Kind, descriptor};
use crate::heap::Ref;

crate::known_classes! {
    LAMBDA_FORM = "java/lang/invoke/LambdaForm";
}

/// The address of the [`Method`] or [`Field`](super::Field) that a resolved `MemberName` stands for.
pub static VM_TARGET: KnownField<u32> = KnownField::new(&known::MEMBER_NAME, "vmTarget");
static FORM: KnownField<Ref> = KnownField::new(&known::METHOD_HANDLE, "form");
static VM_ENTRY: KnownField<Ref> = KnownField::new(&LAMBDA_FORM, "vmentry");

/// The signature-polymorphic method of this name, if the class has one.
pub fn declaration(class: ClassRef, name: &[u8]) -> Option<MethodRef> {
    let has_them = [&known::METHOD_HANDLE, &known::VAR_HANDLE].iter().any(|known| known.name.as_bytes() == class.name);
    let is_polymorphic = |method: &MethodRef| method.access.contains(Access::NATIVE | Access::VARARGS);
    has_them.then(|| class.methods.iter().filter(is_polymorphic).find(|method| method.name == name))?
}

/// `invokeBasic` or a `linkTo…` method with this descriptor, or `None` for the methods that the JDK links.
pub fn intrinsic(declaration: MethodRef, descriptor: &[u8]) -> Option<MethodRef> {
    let kind = match declaration.name {
        b"invokeBasic" => MethodKind::InvokeBasic,
        b"linkToStatic" | b"linkToSpecial" => MethodKind::LinkDirect,
        b"linkToVirtual" | b"linkToInterface" => MethodKind::LinkDispatched,
        b"linkToNative" => MethodKind::Native,
        _ => return None,
    };
    let erased = erase(descriptor);
    let methods = &globals().polymorphic_methods;
    let known = methods.iter().find(|method| method.name == declaration.name && method.descriptor == erased);
    Some(known.copied().unwrap_or_else(|| {
        let method = Method::new(Arena::PERMANENT, declaration.name, arena::copy(&erased), declaration.access, kind);
        let binding = if kind == MethodKind::Native { Method::new_binding(Arena::PERMANENT) } else { 0 };
        let method = arena::keep(Method { hints: Hints::HIDDEN, binding, ..method });
        method.holder.set(declaration.holder());
        methods.push(method);
        method
    }))
}

fn erase(descriptor: &[u8]) -> Vec<u8> {
    let append = |erased: &mut Vec<u8>, field: &[u8]| match Kind::of(field).on_stack() {
        Kind::Reference => erased.extend(b"Ljava/lang/Object;"),
        primitive => erased.push(primitive.letter()),
    };
    let mut erased = vec![b'('];
    descriptor::parameters(descriptor).for_each(|parameter| append(&mut erased, parameter));
    erased.push(b')');
    append(&mut erased, descriptor::result(descriptor));
    erased
}

/// The method of a `MemberName` that stands for one, once it is resolved.
#[inline]
pub fn member_method(member: Ref) -> Option<MethodRef> {
    let address = VM_TARGET.get(member);
    // SAFETY: only the VM writes the field, and the JDK links only members that are methods.
    (address != 0).then(|| unsafe { arena::at(address) })
}

/// The method that runs a method handle, once its lambda form is prepared.
#[inline]
pub fn handle_method(handle: Ref) -> Option<MethodRef> {
    member_method(VM_ENTRY.get(FORM.get(handle)).non_null()?)
}
