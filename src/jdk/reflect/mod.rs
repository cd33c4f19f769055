//! `java.lang.reflect`: the objects that stand for members, and calls and array accesses made through them.

pub mod array;
pub mod boxing;
pub mod call;
pub mod constant_pool;
pub mod members;

pub use members::{field_of, method_of, reflect_field, reflect_method};

use crate::heap::Ref;
use crate::runtime::known;
use crate::runtime::{ClassRef, Result, Thread, arrays};

/// A `Class[]`.
pub fn mirrors(thread: &Thread, classes: &[ClassRef]) -> Result<Ref> {
    arrays::collect(thread, known::CLASS.load(thread)?, classes, |class| Ok(class.mirror()))
}
