//! Access control (JVMS 5.4.4).

use super::exceptions::*;
use super::failure::Symbol;
use super::module::Barrier;
use super::services::library;
use super::{Class, ClassRef, Thread, memory, mirror, resolve, strings, text};
use crate::classfile::{Access, attribute};

/// The JDK's own classes are not checked, and neither are the accessors that its reflection generates.
pub fn is_exempt(class: ClassRef) -> bool {
    class.is_trusted() || class.loader.is_for_reflection
}

enum Obstacle {
    NotPublic,
    Module(Barrier),
}

fn obstacle(from: ClassRef, class: &Class) -> Option<Obstacle> {
    match class.innermost_element() {
        element if is_exempt(from) || element.is_primitive() || from.is_in_package_of(element) => None,
        element if !element.access.contains(Access::PUBLIC) => Some(Obstacle::NotPublic),
        element => from.module_barrier(element).map(Obstacle::Module),
    }
}

pub(super) fn can_access_class(from: ClassRef, class: ClassRef) -> bool {
    obstacle(from, class).is_none()
}

pub fn check_class(thread: &Thread, from: ClassRef, class: ClassRef) -> Result<()> {
    let class = class.innermost_element();
    let message = match obstacle(from, class) {
        None => return Ok(()),
        Some(Obstacle::NotPublic) => {
            format!("failed to access class {class} from class {from} ({})", places(class, from))
        }
        Some(Obstacle::Module(barrier)) => describe_barrier(from, class, barrier),
    };
    thread.throw(&ILLEGAL_ACCESS_ERROR, message)
}

fn describe_barrier(from: ClassRef, class: ClassRef, barrier: Barrier) -> String {
    let [own, other] = [from, class].map(|class| match module_name(class) {
        Some(name) => format!("module {name}"),
        None => format!("unnamed module @{:#x}", memory::identity_hash(mirror::MODULE.get(class.mirror()))),
    });
    let reason = match barrier {
        Barrier::NotRead => format!("{own} does not read {other}"),
        Barrier::NotExported => format!("{other} does not export {} to {own}", text(class.package()).replace('/', ".")),
    };
    format!("class {from} (in {own}) cannot access class {class} (in {other}) because {reason}")
}

/// `nest_host` may answer `None` where it cannot tell.
pub fn can_access_member(
    from: ClassRef,
    holder: ClassRef,
    access: Access,
    nest_host: impl Fn(ClassRef) -> Option<ClassRef>,
) -> bool {
    if access.contains(Access::PUBLIC) || from == holder || is_exempt(from) {
        true
    } else if access.contains(Access::PRIVATE) {
        nest_host(from).is_some_and(|host| Some(host) == nest_host(holder))
    } else {
        from.is_in_package_of(holder) || access.contains(Access::PROTECTED) && from.is_subtype_of(holder)
    }
}

/// As [`can_access_member`], for a member that code names as one of the class `named`.
pub(super) fn can_access_through(
    from: ClassRef,
    named: ClassRef,
    holder: ClassRef,
    access: Access,
    nest_host: impl Fn(ClassRef) -> Option<ClassRef>,
) -> bool {
    // Being a subclass opens no protected member of the instances of a sibling.
    let is_sibling = || !access.contains(Access::STATIC) && !from.is_subtype_of(named) && !named.is_subtype_of(from);
    let access = if access.contains(Access::PROTECTED) && is_sibling() { access - Access::PROTECTED } else { access };
    can_access_member(from, holder, access, nest_host)
}

pub(super) fn check_supertype(thread: &Thread, class: ClassRef, supertype: ClassRef) -> Result<()> {
    if let Some(refusal) = supertype.refusal(class) {
        return thread.throw(&INCOMPATIBLE_CLASS_CHANGE_ERROR, describe_refusal(class, supertype, refusal));
    }
    let message = match obstacle(class, supertype) {
        None => return Ok(()),
        Some(Obstacle::NotPublic) => {
            let role = match supertype {
                _ if supertype.is_interface() => "superinterface",
                _ if supertype.is_concrete() => "superclass",
                _ => "abstract superclass",
            };
            format!("class {class} cannot access its {role} {supertype} ({})", places(class, supertype))
        }
        Some(Obstacle::Module(barrier)) => {
            let check = if supertype.is_interface() { "superinterface" } else { "superclass access" };
            format!("{check} check failed: {}", describe_barrier(class, supertype, barrier))
        }
    };
    thread.throw(&ILLEGAL_ACCESS_ERROR, message)
}

enum Refusal {
    OtherModule,
    OtherPackage,
    Unlisted,
}

fn describe_refusal(class: ClassRef, sealed: ClassRef, refusal: Refusal) -> String {
    const FIRST_WITH_REASONS: u16 = 68;
    if library().newest_class_version() < FIRST_WITH_REASONS {
        let act = match (sealed.is_interface(), class.is_interface()) {
            (false, _) => "inherit from sealed class",
            (true, false) => "implement sealed interface",
            (true, true) => "extend sealed interface",
        };
        return format!("class {class} cannot {act} {sealed}");
    }
    let contrast = |place: fn(ClassRef) -> String, loader| {
        let [own, other] =
            [class, sealed].map(|it| format!("{it} is in {} with {loader} {}", place(it), describe_loader(it.loader)));
        format!("subclass {own}, and sealed class {other}")
    };
    let module = |class| format!("module '{}'", module_name(class).as_deref().unwrap_or("unnamed module"));
    let package = |class: ClassRef| format!("package '{}'", text(class.package()));
    match refusal {
        Refusal::OtherModule => format!("Failed same module check: {}", contrast(module, "loader")),
        Refusal::OtherPackage => format!("Failed same package check: non-public {}", contrast(package, "classloader")),
        Refusal::Unlisted => {
            format!("Failed listed permitted subclass check: class {class} is not a permitted subclass of {sealed}")
        }
    }
}

impl Class {
    /// Whether the attribute, a list of classes, names `other`.
    fn lists(&self, attribute: &str, other: &Class) -> bool {
        let mut indices = self.attribute(attribute).into_iter().flat_map(attribute::indices);
        indices.any(|index| self.constants.class_name(index) == Some(other.name))
    }

    /// Why this class may not be a direct supertype of `subtype`, if it is sealed (JVMS 5.3.5).
    fn refusal(&self, subtype: &Class) -> Option<Refusal> {
        match self.attribute("PermittedSubclasses")? {
            _ if !std::ptr::eq(self.module(), subtype.module()) => Some(Refusal::OtherModule),
            _ if !subtype.access.contains(Access::PUBLIC) && !subtype.is_in_package_of(self) => {
                Some(Refusal::OtherPackage)
            }
            _ => (!self.lists("PermittedSubclasses", subtype)).then_some(Refusal::Unlisted),
        }
    }

    /// Why the class is not in the nest that it claims, once that has been found.
    pub(super) fn nest_fault(&'static self) -> Option<String> {
        let index = self.claimed_nest_host().filter(|_| self.nest_host.get() == Some(self))?;
        let Some(host) = resolve::known_class(self, index) else {
            let (host, error) = (self.constants.class_name(index)?, self.failure(Symbol::PoolEntry(index))?.get());
            let message = MESSAGE.get(error).non_null().map(strings::to_rust).unwrap_or_default();
            let (host, error) = (text(host).replace('/', "."), Class::of(error));
            return Some(format!("Nest host resolution of {self} with host {host} failed: {error}: {message}"));
        };
        let reason = match host.is_in_package_of(self) {
            true => "current type is not listed as a nest member",
            false => "types are in different packages",
        };
        let [member, host] = [self, host].map(|class| format!("{class} (loader: {})", describe_loader(class.loader)));
        Some(format!("Type {member} is not a nest member of type {host}: {reason}"))
    }

    /// The host of the class's nest. A class whose claim does not hold is its own host.
    pub fn nest_host(&'static self, thread: &Thread) -> ClassRef {
        self.known_nest_host().unwrap_or_else(|| {
            let claimed =
                self.claimed_nest_host().and_then(|index| thread.ignoring(resolve::class(thread, self, index)));
            self.join_nest(claimed)
        })
    }

    /// The host of the class's nest, if that can be told without loading.
    pub fn known_nest_host(&'static self) -> Option<ClassRef> {
        self.nest_host.get().or_else(|| match self.claimed_nest_host() {
            Some(index) => resolve::known_class(self, index).map(|host| self.join_nest(Some(host))),
            None => Some(self),
        })
    }

    fn claimed_nest_host(&self) -> Option<u16> {
        self.attribute("NestHost").and_then(attribute::index).filter(|_| !self.is_hidden)
    }

    fn join_nest(&'static self, claimed: Option<ClassRef>) -> ClassRef {
        let host = claimed.filter(|host| host.is_in_package_of(self) && host.lists("NestMembers", self));
        self.nest_host.set_once(host.unwrap_or(self))
    }
}
