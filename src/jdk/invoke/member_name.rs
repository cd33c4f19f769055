//! The natives of `MethodHandleNatives`, most of which tie a `MemberName` to the method or field that it names.

use std::sync::atomic::Ordering::SeqCst;
use std::sync::atomic::fence;

use super::reference_kind::*;
use crate::classfile::{Access, Kind};
use crate::heap::Ref;
use crate::jdk::natives::binding::{NonNull, Table};
use crate::jdk::reflect::{self, boxing};
use crate::runtime::exceptions::*;
use crate::runtime::known::{self, KnownClass, KnownField};
use crate::runtime::polymorphic::{self, VM_TARGET};
use crate::runtime::{
    ClassRef, Dispatch, Field, Hints, MethodRef, Thread, access, arena, arrays, mirror, strings, text,
};

pub static NATIVES: Table = crate::natives! {
    "java/lang/invoke/MethodHandleNatives" {
        "registerNatives" => |_: &Thread| (),
        "init" => init,
        "expand" => expand,
        "resolve" => resolve,
        "objectFieldOffset" => field_offset,
        "staticFieldOffset" => field_offset,
        "staticFieldBase" => static_base,
        "getMemberVMInfo" => vm_info,
        "setCallSiteTargetNormal" => set_target,
        "setCallSiteTargetVolatile" => set_target,
        // No compiled code depends on a call site's target, so a context holds nothing.
        "clearCallSiteContext" => |_: &Thread| (),
        // Lists the VM's own copies of the JDK's constants for an assertion, and may list none.
        "getNamedCon" => |_: &Thread| 0,
    }
};

crate::known_classes! {
    METHOD_TYPE = "java/lang/invoke/MethodType";
    CALL_SITE = "java/lang/invoke/CallSite";
}

static CLASS: KnownField<Ref> = KnownField::new(&known::MEMBER_NAME, "clazz");
static NAME: KnownField<Ref> = KnownField::new(&known::MEMBER_NAME, "name");
static TYPE: KnownField<Ref> = KnownField::new(&known::MEMBER_NAME, "type");
/// The member's access flags, the bits below, and its reference kind.
static FLAGS: KnownField<u32> = KnownField::new(&known::MEMBER_NAME, "flags");
pub static RESULT_TYPE: KnownField<Ref> = KnownField::new(&METHOD_TYPE, "rtype");
static PARAMETER_TYPES: KnownField<Ref> = KnownField::new(&METHOD_TYPE, "ptypes");
static TARGET: KnownField<Ref> = KnownField::new(&CALL_SITE, "target");

const IS_METHOD: u32 = 1 << 16;
const IS_CONSTRUCTOR: u32 = 1 << 17;
const IS_FIELD: u32 = 1 << 18;
pub const CALLER_SENSITIVE: u32 = 1 << 20;
const TRUSTED_FINAL: u32 = 1 << 21;
const REFERENCE_KIND_SHIFT: u32 = 24;

fn reference_kind(member: Ref) -> u8 {
    (FLAGS.get(member) >> REFERENCE_KIND_SHIFT) as u8 & 0xf
}

fn bind(member: Ref, class: ClassRef, target: u32, access: Access, flags: u32, kind: u8) {
    CLASS.set(member, class.mirror());
    FLAGS.set(member, u32::from(access.bits()) | flags | u32::from(kind) << REFERENCE_KIND_SHIFT);
    VM_TARGET.set(member, target);
}

/// Makes a `MemberName` stand for a method, as if it had been found in its own class.
pub fn bind_method(member: Ref, method: MethodRef) {
    bind_call(member, method, method.holder(), method.dispatch);
}

fn bind_call(member: Ref, method: MethodRef, named: ClassRef, dispatch: Dispatch) {
    let (kind, class) = match dispatch {
        _ if method.is_static() => (INVOKE_STATIC, method.holder()),
        Dispatch::Direct => (INVOKE_SPECIAL, method.holder()),
        Dispatch::Virtual(_) => (INVOKE_VIRTUAL, method.holder()),
        Dispatch::Interface(_) if named.is_interface() => (INVOKE_INTERFACE, method.holder()),
        // To the JDK, a method that a class inherits from an interface is a virtual method of that class.
        Dispatch::Interface(_) => (INVOKE_VIRTUAL, named),
    };
    let sort = if method.is_constructor() { IS_CONSTRUCTOR } else { IS_METHOD };
    let sensitivity = if method.hints.contains(Hints::CALLER_SENSITIVE) { CALLER_SENSITIVE } else { 0 };
    bind(member, class, method.id(), method.access, sort | sensitivity, kind);
}

fn bind_field(member: Ref, field: &'static Field, is_setter: bool) {
    let kind = match (is_setter, field.is_static()) {
        (false, false) => GET_FIELD,
        (false, true) => GET_STATIC,
        (true, false) => PUT_FIELD,
        (true, true) => PUT_STATIC,
    };
    let trust = if field.is_trusted_final() { TRUSTED_FINAL } else { 0 };
    bind(member, field.holder(), arena::address(field), field.access, IS_FIELD | trust, kind);
}

enum Target {
    Method(MethodRef),
    Field(&'static Field),
}

fn target(thread: &Thread, member: Ref) -> Result<Target> {
    match VM_TARGET.get(member) {
        0 => thread.throw(&INTERNAL_ERROR, "a MemberName was used before it was resolved"),
        // SAFETY: `bind_field` sets the flag together with the address of a field.
        field if FLAGS.get(member) & IS_FIELD != 0 => Ok(Target::Field(unsafe { arena::at(field) })),
        // SAFETY: `bind_call` is the only other writer.
        method => Ok(Target::Method(unsafe { arena::at(method) })),
    }
}

fn init(_: &Thread, NonNull(member): NonNull, NonNull(reflected): NonNull) {
    if reflect::members::FIELD.is_instance(reflected) {
        return bind_field(member, reflect::field_of(reflected), false);
    }
    // The JDK makes its own member for a signature-polymorphic method when this one stays empty.
    let method = reflect::method_of(reflected);
    if polymorphic::declaration(method.holder(), method.name).is_none() {
        bind_method(member, method);
    }
}

fn expand(thread: &Thread, NonNull(member): NonNull) -> Result<()> {
    let (class, name, descriptor) = match target(thread, member)? {
        Target::Method(method) => (method.holder(), method.name, method.descriptor),
        Target::Field(field) => (field.holder(), field.name, field.descriptor),
    };
    let parts = [
        (&CLASS, class.mirror()),
        (&NAME, strings::literal(thread, name)),
        (&TYPE, strings::literal(thread, descriptor)),
    ];
    parts
        .into_iter()
        .filter(|(field, _)| field.get(member).is_null())
        .for_each(|(field, value)| field.set(member, value));
    Ok(())
}

/// What an unresolved `MemberName` asks for.
struct Request {
    named: ClassRef,
    name: Vec<u8>,
    descriptor: Vec<u8>,
    kind: u8,
}

/// A linkage error that is yet to be thrown.
type Fault = (&'static KnownClass, String);

fn resolve(thread: &Thread, NonNull(member): NonNull, caller: Ref, _mode: i32, is_speculative: bool) -> Result<Ref> {
    if VM_TARGET.get(member) != 0 {
        return Ok(member);
    }
    let [class, name, member_type] = [&CLASS, &NAME, &TYPE].map(|field| field.get(member));
    if class.is_null() || name.is_null() || member_type.is_null() {
        return thread.throw(&ILLEGAL_ARGUMENT_EXCEPTION, "nothing to resolve");
    }
    let request = Request {
        named: mirror::class_of(class),
        name: strings::to_modified_utf8(name),
        descriptor: descriptor_of(member_type),
        kind: reference_kind(member),
    };
    let (caller, member) = (caller.non_null().map(mirror::class_of), thread.handle(member));
    request.named.link(thread)?;
    let outcome = if request.kind <= PUT_STATIC {
        request.field().map(|field| bind_field(member.get(), field, request.kind >= PUT_FIELD))
    } else {
        request.method(thread, caller).map(|method| {
            let dispatch = if request.kind == INVOKE_SPECIAL { Dispatch::Direct } else { method.dispatch };
            bind_call(member.get(), method, request.named, dispatch);
        })
    };
    match outcome {
        Ok(()) => Ok(member.get()),
        Err(_) if is_speculative => Ok(Ref::NULL),
        Err((error, message)) => thread.throw(error, message),
    }
}

/// The descriptor for a `MethodType`, a `Class` or a `String`.
fn descriptor_of(member_type: Ref) -> Vec<u8> {
    let of_class = |mirror| mirror::class_of(mirror).descriptor();
    if known::STRING.is_instance(member_type) {
        return strings::to_modified_utf8(member_type);
    }
    if known::CLASS.is_instance(member_type) {
        return of_class(member_type).into();
    }
    let (parameters, mut descriptor) = (PARAMETER_TYPES.get(member_type), vec![b'(']);
    (0..parameters.length()).for_each(|index| descriptor.extend(&*of_class(parameters.element(index))));
    descriptor.push(b')');
    descriptor.extend(&*of_class(RESULT_TYPE.get(member_type)));
    descriptor
}

impl Request {
    /// The JDK checks the access to a field, and whether it is static.
    fn field(&self) -> Result<&'static Field, Fault> {
        let found = self.named.find_field(&self.name, &self.descriptor);
        found
            .filter(|field| !field.hints.contains(Hints::HIDDEN))
            .ok_or_else(|| (&NO_SUCH_FIELD_ERROR, text(&self.name).into()))
    }

    fn method(&self, thread: &Thread, caller: Option<ClassRef>) -> Result<MethodRef, Fault> {
        let Request { named, ref name, ref descriptor, kind } = *self;
        let described = || describe_method(named, name, descriptor);
        let found = match polymorphic::declaration(named, name) {
            Some(declaration) => polymorphic::intrinsic(declaration, descriptor),
            None if kind == NEW_INVOKE_SPECIAL => named.declared_method(name, descriptor),
            None => named.find_method(name, descriptor),
        };
        let method = found.ok_or_else(|| (&NO_SUCH_METHOD_ERROR, described()))?;
        let can_access = |from| {
            access::can_access_member(from, method.holder(), method.access, |class| Some(class.nest_host(thread)))
        };
        if let Some(from) = caller.filter(|&from| !named.is_array() && !can_access(from)) {
            return Err((&ILLEGAL_ACCESS_ERROR, format!("class {from} tried to access method {}", described())));
        }
        if method.is_static() != (kind == INVOKE_STATIC) {
            let expected = if method.is_static() { "instance not static" } else { "static" };
            return Err((&INCOMPATIBLE_CLASS_CHANGE_ERROR, format!("Expected {expected} method {}", described())));
        }
        if kind == INVOKE_SPECIAL && method.is_abstract() {
            return Err((&ABSTRACT_METHOD_ERROR, described()));
        }
        Ok(method)
    }
}

fn static_base(thread: &Thread, NonNull(member): NonNull) -> Ref {
    reflect::static_base(thread, mirror::class_of(CLASS.get(member)))
}

fn field_offset(thread: &Thread, NonNull(member): NonNull) -> Result<u64> {
    match target(thread, member)? {
        Target::Field(field) => Ok(field.offset.into()),
        Target::Method(method) => thread.throw(&INTERNAL_ERROR, format_args!("{method} is not a field")),
    }
}

/// For the JDK's assertions: a field's offset and class, or a method's table index and the member itself.
fn vm_info(thread: &Thread, NonNull(member): NonNull) -> Result<Ref> {
    let is_dispatched = matches!(reference_kind(member), INVOKE_VIRTUAL | INVOKE_INTERFACE);
    let (index, subject) = match target(thread, member)? {
        Target::Field(field) => (field.offset.into(), field.holder().mirror()),
        Target::Method(method) => match method.dispatch {
            Dispatch::Virtual(index) | Dispatch::Interface(index) if is_dispatched => (index.into(), member),
            _ => (-1i64, member),
        },
    };
    let parts = [thread.handle(Ref::NULL), thread.handle(subject)];
    parts[0].set(boxing::boxed(thread, Kind::Long, index.into())?);
    arrays::collect(thread, known::OBJECT.load(thread)?, &parts, |part| Ok(part.get()))
}

fn set_target(_: &Thread, NonNull(site): NonNull, target: Ref) {
    TARGET.set(site, target);
    fence(SeqCst);
}
