//! Class-hierarchy analysis over the classes that are loaded.

use super::host::{class_of, method_of};
use crate::compiler::code::Assumption;
use crate::runtime::{ClassRef, MethodKind, MethodRef, known};

/// A hierarchy with more classes than this is not worth an assumption.
const MOST_CLASSES: usize = 256;

/// What all concrete subtypes of `context` have in common, if there are some and they do.
fn agreed<T: PartialEq>(context: ClassRef, property: impl Fn(ClassRef) -> Option<T>) -> Option<T> {
    // Array classes are in no list of subtypes.
    let has_arrays = [&known::OBJECT, &known::CLONEABLE, &known::SERIALIZABLE].map(|known| known.loaded());
    if context.is_array() || has_arrays.contains(&Some(context)) {
        return None;
    }
    let (mut pending, mut agreed) = (vec![context], None);
    for _ in 0..MOST_CLASSES {
        let Some(class) = pending.pop() else { return agreed };
        if class.is_concrete() {
            let own = property(class)?;
            agreed = Some(agreed.is_none_or(|others| others == own).then_some(own)?);
        }
        pending.extend(class.subtypes.iter().take(MOST_CLASSES));
    }
    None
}

/// The method with code that a receiver of this class runs.
pub fn select(receiver: ClassRef, method: MethodRef) -> Option<MethodRef> {
    let target =
        (receiver.is_concrete() && receiver.is_subtype_of(method.holder())).then(|| method.select(receiver))?;
    target.filter(|target| !matches!(target.kind, MethodKind::Abstract | MethodKind::Conflict))
}

pub fn unique_method(context: ClassRef, method: MethodRef) -> Option<MethodRef> {
    agreed(context, |class| select(class, method))
}

pub fn unique_class(context: ClassRef) -> Option<ClassRef> {
    agreed(context, Some)
}

/// The class whose subtypes the assumption is about.
pub fn context(assumption: &Assumption) -> ClassRef {
    let (Assumption::UniqueMethod { context, .. } | Assumption::UniqueClass { context, .. }) = *assumption;
    class_of(context)
}

pub fn holds(assumption: &Assumption) -> bool {
    agreed(context(assumption), |class| allows(assumption, class).then_some(())).is_some()
}

/// Whether a concrete subtype of the context agrees with the assumption.
pub fn allows(assumption: &Assumption, subtype: ClassRef) -> bool {
    match *assumption {
        Assumption::UniqueMethod { method, target, .. } => {
            select(subtype, method_of(method)) == Some(method_of(target))
        }
        Assumption::UniqueClass { class, .. } => subtype == class_of(class),
    }
}
