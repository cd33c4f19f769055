//! `java.lang.reflect`: the objects that stand for members, and calls and array accesses made through them.

pub mod array;
pub mod boxing;
pub mod call;
pub mod constant_pool;
pub mod members;

pub use members::{field_of, method_of, reflect_field, reflect_method};

use crate::heap::Ref;
use crate::runtime::known;
use crate::runtime::{Arena, ClassRef, Result, Thread, arrays, stack};

/// The base for `Unsafe`'s accesses to a static field of `holder`, whose offset is its address. Null keeps no class
/// loaded, so `holder` stays for ever unless the caller is one of the JDK's accessors, which hold it themselves.
pub fn static_base(thread: &Thread, holder: ClassRef) -> Ref {
    const GO_BETWEENS: [&[u8]; 2] = [b"jdk/internal/misc/Unsafe", b"java/lang/invoke/MethodHandleNatives"];
    const ACCESSORS: [&[u8]; 2] = [b"jdk/internal/reflect/", b"java/lang/invoke/DirectMethodHandle"];
    let caller =
        stack::find(thread, |frame| Some(frame.method.holder().name).filter(|name| !GO_BETWEENS.contains(name)));
    if !caller.is_some_and(|caller| ACCESSORS.iter().any(|accessor| caller.starts_with(accessor))) {
        Arena::PERMANENT.depend_on(holder);
    }
    Ref::NULL
}

/// A `Class[]`.
pub fn mirrors(thread: &Thread, classes: &[ClassRef]) -> Result<Ref> {
    arrays::collect(thread, known::CLASS.load(thread)?, classes, |class| Ok(class.mirror()))
}
