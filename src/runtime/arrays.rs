//! Making and copying arrays.

use super::exceptions::*;
use super::{Class, ClassRef, Thread};
use crate::classfile::Kind;
use crate::heap::{ARRAY_BASE_OFFSET, Plain, Ref};

/// The class of arrays of a primitive kind.
pub fn class_of(kind: Kind) -> ClassRef {
    Class::primitive(kind).array.get().expect("the primitive array classes are made at boot")
}

/// A primitive array with these elements, which do not lie in the heap.
pub fn from_slice<T: Plain>(thread: &Thread, kind: Kind, elements: &[T]) -> Result<Ref> {
    let array = thread.new_array(class_of(kind), elements.len().try_into().unwrap_or(i32::MAX))?;
    array.elements().copy_from_slice(elements);
    Ok(array)
}

/// An array of `element`s with one object for each item. `make` may collect.
pub fn collect<T>(
    thread: &Thread,
    element: ClassRef,
    items: impl IntoIterator<Item = T, IntoIter: ExactSizeIterator>,
    mut make: impl FnMut(T) -> Result<Ref>,
) -> Result<Ref> {
    let items = items.into_iter();
    let array = thread.handle(thread.new_array(element.array_class(thread)?, items.len() as i32)?);
    for (index, item) in items.enumerate() {
        let object = make(item)?;
        array.get().set_element(index, object);
    }
    Ok(array.get())
}

/// `multianewarray`. `class` has at least as many dimensions as there are lengths.
pub fn new_multi(thread: &Thread, class: ClassRef, lengths: &[i32]) -> Result<Ref> {
    if let Some(&negative) = lengths.iter().find(|&&length| length < 0) {
        return throw_negative_size(thread, negative);
    }
    match (lengths, class.component.get()) {
        ([length, inner @ ..], Some(element)) if !inner.is_empty() => {
            collect(thread, element, 0..*length, |_| new_multi(thread, element, inner))
        }
        _ => thread.new_array(class, lengths[0]),
    }
}

/// One end of a copy.
#[derive(Clone, Copy)]
pub struct Place {
    pub array: Ref,
    pub index: i32,
}

impl Place {
    fn holds(self, length: i32) -> bool {
        self.index >= 0 && self.index as usize + length as usize <= self.array.length()
    }

    fn offset(self, shift: u8) -> usize {
        ARRAY_BASE_OFFSET + ((self.index as usize) << shift)
    }
}

/// Copies as `System.arraycopy` does, unless that would throw; then copies nothing and answers `false`.
#[inline]
pub fn try_copy(from: Place, to: Place, length: i32) -> bool {
    if from.array.is_null() || to.array.is_null() {
        return false;
    }
    let (source, target) = (Class::of(from.array), Class::of(to.array));
    let fits = source.is_array() && source.element_kind == target.element_kind && length >= 0;
    if !(fits && from.holds(length) && to.holds(length)) {
        return false;
    }
    if !source.is_subtype_of(target) && storable_prefix(from, target, length) < length {
        return false;
    }
    let shift = source.shape.element_shift;
    let (start, bytes) = (to.offset(shift), (length as usize) << shift);
    // SAFETY: both ranges lie in their arrays, and the collector cannot run.
    unsafe { std::ptr::copy(from.array.field::<u8>(from.offset(shift)), to.array.field(start), bytes) };
    if source.element_kind == Kind::Reference {
        to.array.mark_cards(start..start + bytes);
    }
    true
}

/// How many of the elements from this place on may be stored in an array of class `target`.
fn storable_prefix(from: Place, target: ClassRef, length: i32) -> i32 {
    let Some(element_class) = target.component.get() else { return 0 };
    // Neighbours are mostly of one class, which is then looked up once.
    let mut accepted = element_class.id();
    for (index, &element) in from.array.elements()[from.index as usize..][..length as usize].iter().enumerate() {
        if let Some(class) = Ref(element).non_null().map(Class::of).filter(|class| class.id() != accepted) {
            if !class.is_subtype_of(element_class) {
                return index as i32;
            }
            accepted = class.id();
        }
    }
    length
}

/// Whether an array of this class may hold `value`.
#[inline(always)]
pub fn can_store(array: ClassRef, value: Ref) -> bool {
    value.is_null() || array.component.get().is_some_and(|element| Class::of(value).is_subtype_of(element))
}

/// `System.arraycopy`.
pub fn copy(thread: &Thread, from: Place, to: Place, length: i32) -> Result<()> {
    if try_copy(from, to, length) { Ok(()) } else { fail_copy(thread, from, to, length) }
}

#[cold]
fn fail_copy(thread: &Thread, from: Place, to: Place, length: i32) -> Result<()> {
    if from.array.is_null() || to.array.is_null() {
        return throw_null_pointer(thread);
    }
    let (source, target) = (Class::of(from.array), Class::of(to.array));
    let mismatch = |message: String| thread.throw(&ARRAY_STORE_EXCEPTION, format_args!("arraycopy: {message}"));
    let outside =
        |message: String| thread.throw(&ARRAY_INDEX_OUT_OF_BOUNDS_EXCEPTION, format_args!("arraycopy: {message}"));
    let elements = |class: ClassRef| match class.element_kind {
        Kind::Reference => "object array",
        primitive => primitive.name(),
    };
    let ends = [("source", from), ("destination", to)];
    if let Some((end, place)) = ends.iter().find(|(_, place)| !Class::of(place.array).is_array()) {
        return mismatch(format!("{end} type {} is not an array", Class::of(place.array)));
    }
    if source.element_kind != target.element_kind {
        return mismatch(format!("type mismatch: can not copy {}[] into {}[]", elements(source), elements(target)));
    }
    let array = |place: &Place| format!("{}[{}]", elements(source), place.array.length());
    if let Some((end, place)) = ends.iter().find(|(_, place)| place.index < 0) {
        return outside(format!("{end} index {} out of bounds for {}", place.index, array(place)));
    }
    if length < 0 {
        return outside(format!("length {length} is negative"));
    }
    if let Some((end, place)) = ends.iter().find(|(_, place)| !place.holds(length)) {
        let last = place.index as u32 + length as u32;
        return outside(format!("last {end} index {last} out of bounds for {}", array(place)));
    }
    try_copy(from, to, storable_prefix(from, target, length));
    let [source, target] = [source, target].map(|class| class.component.get().expect("both are arrays"));
    mismatch(match target.is_subtype_of(source) {
        true => format!(
            "element type mismatch: can not cast one of the elements of {source}[] to the type of the destination array, {target}"
        ),
        false => format!("type mismatch: can not copy {source}[] into {target}[]"),
    })
}
