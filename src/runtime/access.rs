//! Access control (JVMS 5.4.4).

use super::exceptions::*;
use super::{Class, ClassRef, Thread, resolve};
use crate::classfile::{Access, attribute};

crate::known_classes! {
    MAGIC_ACCESSOR = "jdk/internal/reflect/MagicAccessorImpl";
}

/// The JDK's own classes are not checked, and neither are the accessors that its reflection generates.
pub fn is_exempt(class: ClassRef) -> bool {
    class.is_trusted() || MAGIC_ACCESSOR.loaded().is_some_and(|magic| class.is_subtype_of(magic))
}

pub fn can_access_class(from: ClassRef, class: ClassRef) -> bool {
    class.access.contains(Access::PUBLIC) || from.is_in_package_of(class) || is_exempt(from)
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

pub(super) fn check_supertype(thread: &Thread, class: ClassRef, supertype: ClassRef) -> Result<()> {
    if !can_access_class(class, supertype) {
        return thread
            .throw(&ILLEGAL_ACCESS_ERROR, format_args!("class {class} cannot access its supertype {supertype}"));
    }
    if supertype.attribute("PermittedSubclasses").is_some() && !supertype.lists("PermittedSubclasses", class) {
        let message = format_args!("class {class} cannot inherit from sealed class {supertype}");
        return thread.throw(&INCOMPATIBLE_CLASS_CHANGE_ERROR, message);
    }
    Ok(())
}

impl Class {
    /// Whether the attribute, a list of classes, names `other`.
    fn lists(&self, attribute: &str, other: &Class) -> bool {
        let mut indices = self.attribute(attribute).into_iter().flat_map(attribute::indices);
        indices.any(|index| self.constants.class_name(index) == Some(other.name))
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
