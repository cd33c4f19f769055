//! The objects that `Integer.valueOf` and its like share.

use crate::classfile::Kind;
use crate::heap::Ref;
use crate::runtime::{ClassRef, Loader, Slot};

fn content_kind(class: ClassRef) -> Option<Kind> {
    class.declared_field(b"value").map(|field| field.kind)
}

/// The array of a box class's shared objects and the value of the first, once it is filled.
pub fn cache(class: ClassRef) -> Option<(Ref, i32)> {
    let simple_name = class.name.strip_prefix(b"java/lang/")?;
    let holder = Loader::boot().find_loaded(&[class.name, b"$", simple_name, b"Cache"].concat())?;
    let array = holder.is_initialized().then(|| holder.declared_field(b"cache"))??.load(Ref::NULL).to();
    Some((array, if content_kind(class)? == Kind::Char { 0 } else { i8::MIN.into() }))
}

/// The shared object for this value, if there is one.
pub fn shared(class: ClassRef, value: Slot) -> Option<Ref> {
    let (cache, lowest) = cache(class)?;
    let number = if content_kind(class)? == Kind::Long { value.to() } else { i64::from(value.to::<i32>()) };
    let index = usize::try_from(number.checked_sub(lowest.into())?).ok().filter(|&index| index < cache.length())?;
    Some(cache.element(index))
}
