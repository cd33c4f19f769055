//! The contents of arrays of primitive types, as slices of elements of any size: a `byte[]` may hold UTF-16.
//!
//! A slice is good until its routine ends, since the collector cannot run before. A routine whose source may be its target
//! either declines that case or uses [`cells`]. Other threads may write to an array meanwhile, so no routine's safety
//! depends on what it reads there. Indices and counts are unsigned, which puts negative ones out of range.

use std::cell::Cell;
use std::ptr::NonNull;

use bytemuck::Pod;

use crate::heap::{ARRAY_BASE_OFFSET, Ref};

/// A routine that takes a nanosecond or so for each byte declines more than this, which would hold up a collection. The
/// method then calls the routine for a single block, and polls in between.
const MOST_SLOW_BYTES: u32 = 1 << 24;

#[inline]
fn all<T: Pod>(array: Ref) -> Option<NonNull<[T]>> {
    let bytes = array.non_null()?.length() << array.shape().element_shift;
    Some(NonNull::slice_from_raw_parts(NonNull::new(array.field(ARRAY_BASE_OFFSET))?, bytes / size_of::<T>()))
}

#[inline]
pub fn elements<'a, T: Pod>(array: Ref) -> Option<&'a [T]> {
    // SAFETY: see the module. Elements are aligned to 8 bytes, and no `T` here needs more.
    all(array).map(|elements| unsafe { elements.as_ref() })
}

#[inline]
pub fn elements_mut<'a, T: Pod>(array: Ref) -> Option<&'a mut [T]> {
    // SAFETY: as above.
    all(array).map(|mut elements| unsafe { elements.as_mut() })
}

#[inline]
pub fn part<'a, T: Pod>(array: Ref, from: u32, count: u32) -> Option<&'a [T]> {
    elements(array)?.get(from as usize..from as usize + count as usize)
}

#[inline]
pub fn part_mut<'a, T: Pod>(array: Ref, from: u32, count: u32) -> Option<&'a mut [T]> {
    elements_mut(array)?.get_mut(from as usize..from as usize + count as usize)
}

#[inline]
pub fn cells<'a, T: Pod>(array: Ref, from: u32, count: u32) -> Option<&'a [Cell<T>]> {
    // SAFETY: a cell is laid out as its content, and cells may be shared.
    let all = all::<T>(array).map(|elements| unsafe { &*(elements.as_ptr() as *const [Cell<T>]) })?;
    all.get(from as usize..from as usize + count as usize)
}

/// `count` groups of bytes, from the index of a byte on.
#[inline]
pub fn groups<'a, const N: usize>(bytes: Ref, from: u32, count: u32) -> Option<&'a [Cell<[u8; N]>]> {
    let bytes = cells::<u8>(bytes, from, count.checked_mul(N as u32)?)?;
    // SAFETY: these are the same bytes, and still in cells.
    Some(unsafe { std::slice::from_raw_parts(bytes.as_ptr().cast(), count as usize) })
}

/// The count of bytes, if a slow routine may take them all at once.
#[inline]
pub fn not_too_many(bytes: u32) -> Option<u32> {
    Some(bytes).filter(|&bytes| bytes <= MOST_SLOW_BYTES)
}
