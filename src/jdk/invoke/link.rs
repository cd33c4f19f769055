//! Linking by the JDK's own code, which `MethodHandleNatives` is the door to.

use super::direct;
use super::reference_kind::{INVOKE_VIRTUAL, PUT_STATIC};
use crate::classfile::{Kind, Member, PoolEntry, descriptor};
use crate::heap::Ref;
use crate::jdk::reflect::{boxing, mirrors};
use crate::runtime::exceptions::*;
use crate::runtime::known::{self, KnownMethod};
use crate::runtime::release::release;
use crate::runtime::resolve::{self, CallLink};
use crate::runtime::{Class, ClassRef, Handle, MethodRef, Slot, Thread, access, arrays, polymorphic, strings};

crate::known_classes! {
    NATIVES = "java/lang/invoke/MethodHandleNatives";
    BOOTSTRAP_METHOD_ERROR = "java/lang/BootstrapMethodError";
}

static METHOD_TYPE: KnownMethod = KnownMethod::new(
    &NATIVES,
    "findMethodHandleType",
    "(Ljava/lang/Class;[Ljava/lang/Class;)Ljava/lang/invoke/MethodType;",
);
static METHOD_HANDLE: KnownMethod = KnownMethod::new(
    &NATIVES,
    "linkMethodHandleConstant",
    "(Ljava/lang/Class;ILjava/lang/Class;Ljava/lang/String;Ljava/lang/Object;)Ljava/lang/invoke/MethodHandle;",
);
static DYNAMIC_CONSTANT: KnownMethod = KnownMethod::new(
    &NATIVES,
    "linkDynamicConstant",
    "(Ljava/lang/Object;ILjava/lang/Object;Ljava/lang/Object;Ljava/lang/Object;Ljava/lang/Object;)Ljava/lang/Object;",
);
static CALL_SITE: KnownMethod = KnownMethod::new(
    &NATIVES,
    "linkCallSite",
    "(Ljava/lang/Object;ILjava/lang/Object;Ljava/lang/Object;Ljava/lang/Object;Ljava/lang/Object;[Ljava/lang/Object;)\
     Ljava/lang/invoke/MemberName;",
);
static HANDLE_CALL: KnownMethod = KnownMethod::new(
    &NATIVES,
    "linkMethod",
    "(Ljava/lang/Class;ILjava/lang/Class;Ljava/lang/String;Ljava/lang/Object;[Ljava/lang/Object;)\
     Ljava/lang/invoke/MemberName;",
);

/// Resolves a method type, method handle or dynamic constant. A primitive comes unboxed.
pub fn resolve_constant(thread: &Thread, from: ClassRef, index: u16) -> Result<Slot> {
    // A dynamic constant can be among its own arguments.
    thread.check_native_stack()?;
    match from.constants.get(index) {
        PoolEntry::MethodType(text) => {
            Ok(type_object(thread, from, from.constants.utf8(text).unwrap_or_default())?.into())
        }
        PoolEntry::MethodHandle { kind, member } => method_handle(thread, from, kind, member),
        PoolEntry::Dynamic { bootstrap, .. } => dynamic_constant(thread, from, index, bootstrap),
        entry => unreachable!("{entry:?} needs no help from the JDK"),
    }
}

/// Links an `invokedynamic`.
pub fn link_call_site(thread: &Thread, caller: MethodRef, index: u16) -> Result<CallLink> {
    let from = caller.holder();
    let PoolEntry::InvokeDynamic { bootstrap, .. } = from.constants.get(index) else {
        unreachable!("checked code names a call site")
    };
    if let Some(link) = direct::link(thread, from, index, bootstrap)? {
        return Ok(link);
    }
    let appendix = appendix_holder(thread)?;
    let mut arguments = bootstrap_call(thread, from, index, bootstrap)?;
    arguments.push(appendix.get().into());
    let member = CALL_SITE.call(thread, &arguments)?;
    linked(thread, from, member.to(), appendix.get())
}

/// Links a call of a signature-polymorphic method of `MethodHandle` or `VarHandle`.
pub fn link_handle_call(
    thread: &Thread,
    from: ClassRef,
    declaration: MethodRef,
    descriptor: &[u8],
) -> Result<CallLink> {
    let appendix = appendix_holder(thread)?;
    let call_type = type_object(thread, from, descriptor)?;
    let (holder, name) = (declaration.holder(), strings::literal(thread, declaration.name));
    let arguments =
        [from.into(), INVOKE_VIRTUAL.into(), holder.into(), name.into(), call_type.into(), appendix.get().into()];
    let member = HANDLE_CALL.call(thread, &arguments)?;
    linked(thread, from, member.to(), appendix.get())
}

fn appendix_holder(thread: &Thread) -> Result<Handle<'_>> {
    Ok(thread.handle(thread.new_array(known::OBJECT.load(thread)?.array_class(thread)?, 1)?))
}

fn linked(thread: &Thread, from: ClassRef, member: Ref, appendix_holder: Ref) -> Result<CallLink> {
    match member.non_null().and_then(polymorphic::member_method) {
        Some(method) => Ok(CallLink::new(from, method, appendix_holder.element(0).non_null())),
        None => thread.throw(&LINKAGE_ERROR, "the JDK linked a call to no method"),
    }
}

/// The class for a field or return descriptor in `from`, which must have access to it.
fn accessible_type(thread: &Thread, from: ClassRef, descriptor: &[u8]) -> Result<ClassRef> {
    let name = descriptor.strip_prefix(b"L").and_then(|rest| rest.strip_suffix(b";"));
    let known = name.and_then(|name| resolve::known_by_name(from.loader, name));
    let class = known.map_or_else(|| from.loader.load_type(thread, descriptor), Ok)?;
    access::check_class(thread, from, class).map(|()| class)
}

/// The classes in a method descriptor.
pub(super) struct Signature {
    pub parameters: Vec<ClassRef>,
    pub result: ClassRef,
}

impl Signature {
    pub fn resolve(thread: &Thread, from: ClassRef, descriptor: &[u8]) -> Result<Signature> {
        let load = |descriptor| accessible_type(thread, from, descriptor);
        let parameters = descriptor::parameters(descriptor).map(load).collect::<Result<_>>()?;
        Ok(Signature { parameters, result: load(descriptor::result(descriptor))? })
    }
}

/// The `MethodType` for a method descriptor, or the `Class` for a field descriptor.
fn type_object(thread: &Thread, from: ClassRef, descriptor: &[u8]) -> Result<Ref> {
    if !descriptor.starts_with(b"(") {
        return accessible_type(thread, from, descriptor).map(Class::mirror);
    }
    let Signature { parameters, result } = Signature::resolve(thread, from, descriptor)?;
    let parameters = mirrors(thread, &parameters)?;
    METHOD_TYPE.call(thread, &[result.into(), parameters.into()]).map(Slot::to)
}

fn method_handle(thread: &Thread, from: ClassRef, kind: u8, index: u16) -> Result<Slot> {
    let Member { class, name, descriptor } = from.constants.member(index).expect("a checked handle names a member");
    let named = resolve::class(thread, from, class)?;
    if kind > PUT_STATIC
        && named.is_interface() != matches!(from.constants.get(index), PoolEntry::InterfaceMethod { .. })
    {
        let method = describe_method(named, name, descriptor);
        let message = format_args!("Inconsistent constant pool data in classfile for class {from}: method {method}");
        return thread.throw(&INCOMPATIBLE_CLASS_CHANGE_ERROR, message);
    }
    let member_type = type_object(thread, from, descriptor)?;
    let name = strings::literal(thread, name);
    METHOD_HANDLE.call(thread, &[from.into(), kind.into(), named.into(), name.into(), member_type.into()])
}

fn dynamic_constant(thread: &Thread, from: ClassRef, index: u16, bootstrap: u16) -> Result<Slot> {
    let value = DYNAMIC_CONSTANT.call(thread, &bootstrap_call(thread, from, index, bootstrap)?)?;
    match constant_kind(from, index) {
        Kind::Reference => Ok(value),
        kind => boxing::unboxed(value.to(), Class::primitive(kind)).map_or_else(
            || thread.throw(&BOOTSTRAP_METHOD_ERROR, format_args!("a dynamic constant is not of type {}", kind.name())),
            Ok,
        ),
    }
}

fn constant_kind(from: ClassRef, index: u16) -> Kind {
    from.constants.loadable_type(index).map_or(Kind::Reference, Kind::of)
}

/// What the JDK needs to run the bootstrap method of a dynamic constant or call site.
fn bootstrap_call(thread: &Thread, from: ClassRef, index: u16, bootstrap: u16) -> Result<Vec<Slot>> {
    let Member { name, descriptor, .. } = from.constants.member(index).expect("a dynamic entry has a name and a type");
    let bootstrap = &from.bootstrap_methods[usize::from(bootstrap)];
    let method = thread.handle(resolve::constant(thread, from, bootstrap.handle)?.to());
    let site_type = thread.handle(type_object(thread, from, descriptor)?);
    let arguments = arrays::collect(thread, known::OBJECT.load(thread)?, bootstrap.arguments, |&argument| {
        boxing::boxed(thread, constant_kind(from, argument), resolve::constant(thread, from, argument)?)
    })?;
    let name = strings::literal(thread, name);
    let caller = [from.into()].into_iter().chain(release().linking_takes_index.then_some(index.into()));
    Ok(caller.chain([method.get(), name, site_type.get(), arguments].map(Slot::from)).collect())
}
