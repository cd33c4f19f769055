//! Links the call sites of the JDK's own bootstrap methods without running them.
//!
//! Their first use would load about a hundred classes of `java.lang.invoke`, and leave chains of method handles for
//! the compiler to see through. Here each site gets a small hidden class, and calls a static method of it.
//!
//! A linker accepts only what the bootstrap method would accept, and answers `None` for anything else, so that every
//! error is the JDK's own. That is also why the classes need no verification.

mod concat;
mod convert;
mod lambda;
mod record;
mod switch;
mod writer;

use writer::ClassWriter;

use super::reference_kind::INVOKE_STATIC;
use crate::classfile::{Kind, Member, PoolEntry};
use crate::heap::Ref;
use crate::runtime::resolve::{self, CallLink};
use crate::runtime::{Arena, ClassRef, Definition, Hidden, Loader, Result, Thread, define_class, mirror};

const STRING: &str = "Ljava/lang/String;";
const OBJECT: &str = "Ljava/lang/Object;";

/// An `invokedynamic`, as its class's constant pool describes it.
struct Site {
    from: ClassRef,
    name: &'static [u8],
    descriptor: &'static [u8],
    /// The pool indices of the bootstrap method's arguments.
    arguments: &'static [u16],
}

impl Site {
    fn string(&self, index: u16) -> Option<&'static [u8]> {
        let PoolEntry::String(text) = self.from.constants.get(index) else { return None };
        self.from.constants.utf8(text)
    }

    fn method_type(&self, index: u16) -> Option<&'static [u8]> {
        let PoolEntry::MethodType(descriptor) = self.from.constants.get(index) else { return None };
        self.from.constants.utf8(descriptor)
    }

    /// A method handle's reference kind and member.
    fn handle(&self, index: u16) -> Option<(u8, Member<'static>)> {
        let PoolEntry::MethodHandle { kind, member } = self.from.constants.get(index) else { return None };
        Some((kind, self.from.constants.member(member)?))
    }
}

type Linker = fn(&Thread, &Site) -> Result<Option<CallLink>>;

const TAKES_ANY_ARGUMENTS: &str = "Ljava/lang/invoke/MethodType;[Ljava/lang/Object;)Ljava/lang/invoke/CallSite;";

/// Each bootstrap method's class and name, and its descriptor after the two parameters that all have.
const LINKERS: [(&str, &str, &str, Linker); 6] = [
    (
        "java/lang/invoke/LambdaMetafactory",
        "metafactory",
        "Ljava/lang/invoke/MethodType;Ljava/lang/invoke/MethodType;Ljava/lang/invoke/MethodHandle;\
         Ljava/lang/invoke/MethodType;)Ljava/lang/invoke/CallSite;",
        lambda::link,
    ),
    ("java/lang/invoke/LambdaMetafactory", "altMetafactory", TAKES_ANY_ARGUMENTS, lambda::link_with_options),
    (
        "java/lang/invoke/StringConcatFactory",
        "makeConcatWithConstants",
        "Ljava/lang/invoke/MethodType;Ljava/lang/String;[Ljava/lang/Object;)Ljava/lang/invoke/CallSite;",
        concat::link,
    ),
    (
        "java/lang/runtime/ObjectMethods",
        "bootstrap",
        "Ljava/lang/invoke/TypeDescriptor;Ljava/lang/Class;Ljava/lang/String;[Ljava/lang/invoke/MethodHandle;)\
         Ljava/lang/Object;",
        record::link,
    ),
    ("java/lang/runtime/SwitchBootstraps", "typeSwitch", TAKES_ANY_ARGUMENTS, switch::link_on_type),
    ("java/lang/runtime/SwitchBootstraps", "enumSwitch", TAKES_ANY_ARGUMENTS, switch::link_on_enum),
];

/// Links the call site at this pool index, unless it is one for `java.lang.invoke`.
pub(super) fn link(thread: &Thread, from: ClassRef, index: u16, bootstrap: u16) -> Result<Option<CallLink>> {
    let Member { name, descriptor, .. } = from.constants.member(index).expect("a call site has a name and a type");
    let bootstrap = &from.bootstrap_methods[usize::from(bootstrap)];
    let site = Site { from, name, descriptor, arguments: bootstrap.arguments };
    let Some((INVOKE_STATIC, method)) = site.handle(bootstrap.handle) else { return Ok(None) };
    let parameters = method.descriptor.strip_prefix(b"(Ljava/lang/invoke/MethodHandles$Lookup;Ljava/lang/String;");
    let wanted = (from.constants.class_name(method.class), method.name, parameters);
    let found = LINKERS
        .iter()
        .find(|(class, name, rest, _)| wanted == (Some(class.as_bytes()), name.as_bytes(), Some(rest.as_bytes())));
    found.map_or(Ok(None), |(.., linker)| linker(thread, &site))
}

/// Defines a hidden class for a site, in the nest of `host` or else in the boot loader. `None` if it outgrew a class file.
fn define(thread: &Thread, site: &Site, class: ClassWriter, host: Option<ClassRef>) -> Result<Option<ClassRef>> {
    let Some(bytes) = class.finish() else { return Ok(None) };
    let definition = Definition {
        bytes: &bytes,
        name: None,
        loader: host.map_or(Loader::boot(), |host| host.loader),
        hidden: Some(Hidden { nest_host: host.map(|host| host.nest_host(thread)), arena: Some(Arena::of(site.from)) }),
        protection_domain: host.map_or(Ref::NULL, |host| mirror::PROTECTION_DOMAIN.get(host.mirror())),
    };
    let class = define_class(thread, definition)?;
    class.link_without_verifying(thread)?;
    class.initialize(thread).map(|()| Some(class))
}

/// A call of the method that was written first.
fn first_method(class: ClassRef) -> CallLink {
    CallLink { method: &class.methods[0], appendix: None }
}

/// The class at a pool index, if there is one.
fn class_at(thread: &Thread, site: &Site, index: u16) -> Result<Option<ClassRef>> {
    site.from.constants.class_name(index).map(|_| resolve::class(thread, site.from, index)).transpose()
}

/// The type by which the JDK's overloads that make text take a value of this kind.
fn accepted_type(kind: Kind, reference: &str) -> String {
    match kind {
        Kind::Reference => reference.into(),
        Kind::Byte | Kind::Short => "I".into(),
        _ => char::from(kind.letter()).into(),
    }
}
