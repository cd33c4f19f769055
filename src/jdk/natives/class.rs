//! `Class`, apart from its members and annotations.

use super::binding::{NonNull, Table};
use super::system::nothing;
use crate::classfile::{Kind, attribute, names};
use crate::heap::Ref;
use crate::jdk::launcher::{jdk, options};
use crate::runtime::exceptions::*;
use crate::runtime::known::{self, KnownField};
use crate::runtime::mirror::{as_inner_class, inner_classes, is_own_name};
use crate::runtime::{Class, ClassRef, Loader, Thread, arrays, mirror, resolve, strings, text};

static NAME: KnownField<Ref> = KnownField::new(&known::CLASS, "name");
static SIGNERS: KnownField<Ref> = KnownField::new(&known::CLASS, "vmSigners");

pub static NATIVES: Table = crate::natives! {
    "java/lang/Class" {
        "registerNatives" => nothing,
        "forName0" => for_name,
        "getPrimitiveClass" => primitive,
        "initClassName" => name,
        "isInstance" => is_instance,
        "isAssignableFrom" => |_: &Thread, class: ClassRef, other: ClassRef| other.is_subtype_of(class),
        "isInterface" => |_: &Thread, class: ClassRef| class.is_interface(),
        "isArray" => |_: &Thread, class: ClassRef| class.is_array(),
        "isPrimitive" => |_: &Thread, class: ClassRef| class.is_primitive(),
        "isHidden" => |_: &Thread, class: ClassRef| class.is_hidden,
        "isRecord0" => |_: &Thread, class: ClassRef| class.attribute("Record").is_some(),
        "getSuperclass" => |_: &Thread, class: ClassRef| class.superclass.filter(|_| !class.is_interface()),
        "getInterfaces0" => |thread: &Thread, class: ClassRef| mirrors(thread, class.interfaces),
        "getModifiers" => |_: &Thread, mirror: Ref| mirror::VM_MODIFIERS.get(mirror),
        "getClassAccessFlagsRaw0" => |_: &Thread, class: ClassRef| class.access.bits(),
        "getClassFileVersion0" => file_version,
        "getSigners" => signers,
        "setSigners" => |_: &Thread, mirror: Ref, signers: Ref| SIGNERS.set(mirror, signers),
        "getProtectionDomain0" => |_: &Thread, class: ClassRef| protection_domain(class),
        "getGenericSignature0" => generic_signature,
        "getEnclosingMethod0" => enclosing_method,
        "getDeclaringClass0" => declaring_class,
        "getSimpleBinaryName0" => simple_name,
        "getDeclaredClasses0" => member_classes,
        "getNestHost0" => |thread: &Thread, class: ClassRef| class.nest_host(thread),
        "getNestMembers0" => nest_members,
        "getPermittedSubclasses0" => permitted_subclasses,
        "desiredAssertionStatus0" => has_assertions,
    }
    "jdk/internal/reflect/Reflection" {
        "getClassAccessFlags" => |_: &Thread, class: ClassRef| class.access.bits(),
        "areNestMates" => |thread: &Thread, one: ClassRef, other: ClassRef| {
            one.nest_host(thread) == other.nest_host(thread)
        },
    }
};

/// A binary name as a class file spells it.
pub fn internal_name(name: Ref) -> Vec<u8> {
    strings::to_modified_utf8(name).into_iter().map(|byte| if byte == b'.' { b'/' } else { byte }).collect()
}

/// `Class.getName`. Does not collect.
pub fn name(thread: &Thread, class: ClassRef) -> Ref {
    if NAME.get(class.mirror()).is_null() {
        NAME.set(class.mirror(), strings::literal(thread, &cesu8::to_java_cesu8(&class.to_string())));
    }
    NAME.get(class.mirror())
}

/// A `Class[]`.
pub fn mirrors(thread: &Thread, classes: &[ClassRef]) -> Result<Ref> {
    arrays::collect(thread, known::CLASS.load(thread)?, classes, |class| Ok(class.mirror()))
}

pub fn protection_domain(class: ClassRef) -> Ref {
    mirror::PROTECTION_DOMAIN.get(class.mirror())
}

fn for_name(thread: &Thread, NonNull(name): NonNull, initializes: bool, loader: Ref) -> Result<ClassRef> {
    let given = strings::to_modified_utf8(name);
    if given.contains(&b'/') {
        return thread.throw(&CLASS_NOT_FOUND_EXCEPTION, text(&given));
    }
    let name = internal_name(name);
    let found = if names::is_class_or_array_name(&name) { Loader::of(loader).try_load(thread, &name)? } else { None };
    match found {
        Some(class) if initializes => class.initialize(thread).map(|()| class),
        Some(class) => Ok(class),
        None => thread.throw(&CLASS_NOT_FOUND_EXCEPTION, text(&name)),
    }
}

fn primitive(_: &Thread, NonNull(name): NonNull) -> Option<ClassRef> {
    let name = strings::to_rust(name);
    Kind::PRIMITIVES.into_iter().find(|kind| kind.name() == name).map(Class::primitive)
}

fn is_instance(_: &Thread, class: ClassRef, object: Ref) -> bool {
    !object.is_null() && Class::of(object).is_subtype_of(class)
}

/// The minor version is in the upper half. A primitive type has the JDK's own version.
fn file_version(_: &Thread, class: ClassRef) -> u32 {
    match class.is_primitive() {
        true => jdk().class_file_version().into(),
        false => u32::from(class.minor_version) << u16::BITS | u32::from(class.version),
    }
}

fn signers(thread: &Thread, class: ClassRef) -> Result<Option<Ref>> {
    let signers = SIGNERS.get(class.innermost_element().mirror());
    signers.non_null().map(|signers| thread.clone_object(signers)).transpose()
}

fn string_at(thread: &Thread, class: ClassRef, index: u16) -> Option<Ref> {
    class.constants.utf8(index).map(|text| strings::literal(thread, text))
}

fn generic_signature(thread: &Thread, class: ClassRef) -> Option<Ref> {
    string_at(thread, class, attribute::index(class.attribute("Signature")?)?)
}

fn simple_name(thread: &Thread, class: ClassRef) -> Option<Ref> {
    string_at(thread, class, as_inner_class(class)?.name)
}

/// Loads a class that an attribute names. Unlike code, an attribute may name one that is not accessible.
fn named_class(thread: &Thread, from: ClassRef, index: u16) -> Result<ClassRef> {
    from.loader.load(thread, from.constants.class_name(index).unwrap_or_default())
}

/// The enclosing class, and the method's name and descriptor if there is a method.
fn enclosing_method(thread: &Thread, class: ClassRef) -> Result<Option<Ref>> {
    let Some((outer, method)) = class.attribute("EnclosingMethod").and_then(attribute::enclosing_method) else {
        return Ok(None);
    };
    let outer = named_class(thread, class, outer)?;
    let parts = thread.new_array(known::OBJECT.load(thread)?.array_class(thread)?, 3)?;
    parts.set_element(0, outer.mirror());
    if let Some((name, descriptor)) = class.constants.name_and_type(method) {
        parts.set_element(1, strings::literal(thread, name));
        parts.set_element(2, strings::literal(thread, descriptor));
    }
    Ok(Some(parts))
}

fn declaring_class(thread: &Thread, class: ClassRef) -> Result<Option<ClassRef>> {
    as_inner_class(class).filter(|row| row.outer != 0).map(|row| named_class(thread, class, row.outer)).transpose()
}

fn member_classes(thread: &Thread, class: ClassRef) -> Result<Ref> {
    let rows = inner_classes(class).filter(|row| is_own_name(class, row.outer));
    mirrors(thread, &rows.map(|row| named_class(thread, class, row.inner)).collect::<Result<Vec<_>>>()?)
}

/// The classes that an attribute lists, without those that cannot be loaded.
fn listed_classes(thread: &Thread, class: ClassRef, list: &[u8]) -> Vec<ClassRef> {
    attribute::indices(list).filter_map(|index| thread.ignoring(resolve::class(thread, class, index))).collect()
}

fn nest_members(thread: &Thread, class: ClassRef) -> Result<Ref> {
    let host = class.nest_host(thread);
    let mut members = listed_classes(thread, host, host.attribute("NestMembers").unwrap_or_default());
    members.retain(|member| member.nest_host(thread) == host);
    members.insert(0, host);
    mirrors(thread, &members)
}

fn permitted_subclasses(thread: &Thread, class: ClassRef) -> Result<Option<Ref>> {
    class.attribute("PermittedSubclasses").map(|list| mirrors(thread, &listed_classes(thread, class, list))).transpose()
}

fn has_assertions(_: &Thread, class: ClassRef) -> bool {
    options().assertions.are_enabled(&class.to_string(), class.is_trusted())
}
