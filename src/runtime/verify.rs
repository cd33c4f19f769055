//! Runs the verifier on a class, and answers its questions about other classes.

use super::exceptions::*;
use super::{ClassRef, MethodRef, Thread, access};
use crate::classfile::verifier::{self, Hierarchy, Holder, LoadFailed, VerifyError};
use crate::classfile::{Access, Member, flow, names};

pub(super) fn verify(thread: &Thread, class: ClassRef) -> Result<()> {
    let interfaces: Vec<&[u8]> = class.interfaces.iter().map(|interface| interface.name).collect();
    let super_name = class.superclass.map(|superclass| superclass.name);
    let holder = Holder { major: class.version, name: class.name, super_name, interfaces: &interfaces };
    // Reflection's accessors break the rules on purpose, so only the structure of their code is checked.
    let has_types = !access::is_exempt(class);
    let check = |method: MethodRef| match has_types {
        true => {
            let stack_map = method.attribute("StackMapTable");
            let mut view = View { thread, class, overlooked: None };
            let outcome = verifier::verify(&holder, method.name, &method.body(), stack_map, &mut view);
            // The class may have mattered after all.
            match (outcome, view.overlooked.take()) {
                (Err(VerifyError::IllTyped { .. }), Some(name)) if view.load(&name).is_err() => {
                    Err(VerifyError::LoadFailed)
                }
                (outcome, _) => outcome,
            }
        }
        false => flow::depths(&method.body()).map(drop).map_err(VerifyError::Unsound),
    };
    class.methods.iter().filter(|method| !method.code.is_empty()).try_for_each(|method| match check(method) {
        Ok(()) => Ok(()),
        Err(VerifyError::LoadFailed) => thread.check_exception(),
        Err(error) => {
            let class = if error.is_of_format() { &CLASS_FORMAT_ERROR } else { &VERIFY_ERROR };
            thread.throw(class, format_args!("{method}: {error}"))
        }
    })
}

struct View<'a> {
    thread: &'a Thread,
    class: ClassRef,
    /// A class that does not exist, and was taken for `Object` where paths meet.
    overlooked: Option<Vec<u8>>,
}

impl View<'_> {
    fn load(&self, name: &[u8]) -> Result<ClassRef, LoadFailed> {
        let is_own = name == self.class.name;
        if is_own { Ok(self.class) } else { self.class.loader.load(self.thread, name).map_err(|_| LoadFailed) }
    }

    /// A merged value is often dead, and a library must not need its optional dependencies for that.
    fn load_or_overlook(&mut self, name: &[u8]) -> Result<Option<ClassRef>, LoadFailed> {
        match self.load(name) {
            Err(_) if self.thread.is_throwing(&NO_CLASS_DEF_FOUND_ERROR) => {
                self.thread.take_exception();
                self.overlooked = Some(name.into());
                Ok(None)
            }
            loaded => loaded.map(Some),
        }
    }
}

impl Hierarchy for View<'_> {
    fn is_interface(&mut self, class: &[u8]) -> Result<bool, LoadFailed> {
        Ok(self.load(class)?.is_interface())
    }

    fn is_subclass(&mut self, class: &[u8], ancestor: &[u8]) -> Result<bool, LoadFailed> {
        // A superclass may have the same name and come from another loader.
        Ok(self.load(class)?.is_subtype_of(self.load(ancestor)?))
    }

    fn common_superclass(&mut self, one: &[u8], other: &[u8]) -> Result<&'static [u8], LoadFailed> {
        let Some(one) = self.load_or_overlook(one)? else { return Ok(names::OBJECT) };
        let Some(other) = self.load_or_overlook(other)? else { return Ok(names::OBJECT) };
        for shared in one.ancestry().filter(|ancestor| other.is_subtype_of(ancestor) && !ancestor.is_interface()) {
            // The verifier goes on with the name, which must not mean another class here.
            if self.load_or_overlook(shared.name)?.is_none_or(|named| named == shared) {
                return Ok(shared.name);
            }
        }
        Ok(names::OBJECT)
    }

    fn is_protected_elsewhere(&mut self, class: &[u8], Member { name, descriptor, .. }: Member) -> bool {
        let Some(named) = self.class.ancestry().skip(1).find(|ancestor| ancestor.name == class) else { return false };
        let field = named.find_field(name, descriptor).map(|field| (field.holder(), field.access));
        let found =
            field.or_else(|| named.find_method(name, descriptor).map(|method| (method.holder(), method.access)));
        found.is_some_and(|(holder, access)| access.contains(Access::PROTECTED) && !holder.is_in_package_of(self.class))
    }

    fn holder_declares_field(&mut self, Member { name, descriptor, .. }: Member) -> bool {
        self.class.fields.iter().any(|field| field.name == name && field.descriptor == descriptor)
    }
}
