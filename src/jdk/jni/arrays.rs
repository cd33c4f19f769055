//! The JNI functions on arrays and direct buffers. An array knows its element size, so one function serves each family.

use std::ops::Range;

use jni_sys::{JNI_ABORT, JNI_COMMIT};

use super::boundary::{buffer, free_copy, lend_copy, write_out};
use crate::classfile::Kind;
use crate::heap::{ARRAY_BASE_OFFSET, Ref};
use crate::jdk::natives::binding::NonNull;
use crate::runtime::exceptions::*;
use crate::runtime::foreign::CRITICAL_DEPTH;
use crate::runtime::known::{KnownField, KnownMethod};
use crate::runtime::{Class, ClassRef, Thread, arrays};

crate::known_classes! {
    BUFFER = "java/nio/Buffer";
    DIRECT_BUFFER = "sun/nio/ch/DirectBuffer";
    DIRECT_BYTE_BUFFER = "java/nio/DirectByteBuffer";
}

static ADDRESS: KnownField<i64> = KnownField::new(&BUFFER, "address");
static CAPACITY: KnownField<i32> = KnownField::new(&BUFFER, "capacity");
static WRAP_MEMORY: KnownMethod = KnownMethod::new(&DIRECT_BYTE_BUFFER, "<init>", "(JI)V");

/// These indices, if all of them are below `limit`.
pub fn range(start: i32, length: i32, limit: usize) -> Option<Range<usize>> {
    let (start, length) = (usize::try_from(start).ok()?, usize::try_from(length).ok()?);
    (start + length <= limit).then_some(start..start + length)
}

pub fn new_objects(thread: &Thread, length: i32, element: ClassRef, initial: Ref) -> Result<Ref> {
    let initial = thread.handle(initial);
    let array = thread.new_array(element.array_class(thread)?, length)?;
    (0..array.length()).for_each(|index| array.set_element(index, initial.get()));
    Ok(array)
}

pub fn new_primitives<const KIND: usize>(thread: &Thread, length: i32) -> Result<Ref> {
    thread.new_array(arrays::class_of(Kind::PRIMITIVES[KIND]), length)
}

fn checked_index(thread: &Thread, array: Ref, index: i32) -> Result<usize> {
    let found = range(index, 1, array.length());
    found.map_or_else(|| throw_bad_index(thread, index, array.length() as i32), |found| Ok(found.start))
}

pub fn get_element(thread: &Thread, NonNull(array): NonNull, index: i32) -> Result<Ref> {
    Ok(array.element(checked_index(thread, array, index)?))
}

pub fn set_element(thread: &Thread, NonNull(array): NonNull, index: i32, value: Ref) -> Result<()> {
    let index = checked_index(thread, array, index)?;
    if !arrays::can_store(Class::of(array), value) {
        return throw_bad_element(thread, Class::of(value));
    }
    array.set_element(index, value);
    Ok(())
}

/// Valid until the collector next runs.
fn bytes<'a>(array: Ref, indices: Range<usize>) -> &'a mut [u8] {
    let shift = array.shape().element_shift;
    buffer(array.field(ARRAY_BASE_OFFSET + (indices.start << shift)), indices.len() << shift)
}

fn region<'a>(thread: &Thread, array: Ref, start: i32, length: i32) -> Result<&'a mut [u8]> {
    let message = match range(start, length, array.length()) {
        Some(indices) => return Ok(bytes(array, indices)),
        None if length < 0 => format!("Length {length} is negative"),
        None => {
            let end = i64::from(start) + i64::from(length);
            format!("Array region {start}..{end} out of bounds for length {}", array.length())
        }
    };
    thread.throw(&ARRAY_INDEX_OUT_OF_BOUNDS_EXCEPTION, message)
}

pub fn get_region(thread: &Thread, NonNull(array): NonNull, start: i32, length: i32, out: *mut u8) -> Result<()> {
    region(thread, array, start, length).map(|region| buffer(out, region.len()).copy_from_slice(region))
}

pub fn set_region(thread: &Thread, NonNull(array): NonNull, start: i32, length: i32, values: *mut u8) -> Result<()> {
    region(thread, array, start, length).map(|region| region.copy_from_slice(buffer(values, region.len())))
}

pub fn get_elements(thread: &Thread, NonNull(array): NonNull, is_copy: *mut bool) -> Result<usize> {
    lend_copy(thread, bytes(array, 0..array.length()), is_copy)
}

pub fn release_elements(_: &Thread, NonNull(array): NonNull, copy: *mut u8, mode: i32) {
    if mode != JNI_ABORT {
        let elements = bytes(array, 0..array.length());
        elements.copy_from_slice(buffer(copy, elements.len()));
    }
    if mode != JNI_COMMIT {
        free_copy(copy);
    }
}

pub fn begin_critical(_: &Thread, NonNull(array): NonNull, is_copy: *mut bool) -> usize {
    write_out(is_copy, false);
    CRITICAL_DEPTH.set(CRITICAL_DEPTH.get() + 1);
    array.address() + ARRAY_BASE_OFFSET
}

pub fn end_critical(_: &Thread) {
    CRITICAL_DEPTH.set(CRITICAL_DEPTH.get().saturating_sub(1));
}

pub fn new_direct_buffer(thread: &Thread, address: i64, capacity: i64) -> Result<Ref> {
    match i32::try_from(capacity) {
        Ok(capacity) => thread.construct(&WRAP_MEMORY, &[address.into(), capacity.into()]),
        Err(_) => thread.throw(&ILLEGAL_ARGUMENT_EXCEPTION, format_args!("a buffer cannot hold {capacity} bytes")),
    }
}

pub fn direct_buffer_address(_: &Thread, buffer: Ref) -> i64 {
    if DIRECT_BUFFER.is_instance(buffer) { ADDRESS.get(buffer) } else { 0 }
}

pub fn direct_buffer_capacity(_: &Thread, buffer: Ref) -> i64 {
    if DIRECT_BUFFER.is_instance(buffer) { CAPACITY.get(buffer).into() } else { -1 }
}
