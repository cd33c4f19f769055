//! The JNI functions on strings. Native code always gets a copy, since most strings are not kept as UTF-16.

use super::boundary::{Text, buffer, free_copy, lend_copy};
use crate::heap::Ref;
use crate::jdk::natives::binding::NonNull;
use crate::runtime::{Result, Thread, strings};

crate::known_classes! {
    STRING_INDEX_OUT_OF_BOUNDS_EXCEPTION = "java/lang/StringIndexOutOfBoundsException";
}

pub fn new(thread: &Thread, units: *mut u16, length: i32) -> Result<Ref> {
    strings::from_utf16(thread, buffer(units, length.max(0) as usize))
}

pub fn new_utf(thread: &Thread, text: Option<Text>) -> Result<Ref> {
    text.map_or(Ok(Ref::NULL), |text| strings::from_modified_utf8(thread, text.0))
}

pub fn length(_: &Thread, NonNull(string): NonNull) -> usize {
    strings::length(string)
}

pub fn utf_length(_: &Thread, NonNull(string): NonNull) -> usize {
    strings::to_modified_utf8(string).len()
}

pub fn chars(thread: &Thread, NonNull(string): NonNull, is_copy: *mut bool) -> Result<usize> {
    lend_copy(thread, &strings::to_utf16(string), is_copy)
}

pub fn utf_chars(thread: &Thread, NonNull(string): NonNull, is_copy: *mut bool) -> Result<usize> {
    lend_copy(thread, &strings::to_modified_utf8(string), is_copy)
}

pub fn release(_: &Thread, _string: Ref, copy: *mut u8) {
    free_copy(copy);
}

fn units(thread: &Thread, string: Ref, start: i32, length: i32) -> Result<Vec<u16>> {
    match super::arrays::range(start, length, strings::length(string)) {
        Some(range) => Ok(strings::utf16_range(string, range)),
        None => thread.throw_plain(&STRING_INDEX_OUT_OF_BOUNDS_EXCEPTION),
    }
}

pub fn region(thread: &Thread, NonNull(string): NonNull, start: i32, length: i32, out: *mut u16) -> Result<()> {
    units(thread, string, start, length).map(|units| buffer(out, units.len()).copy_from_slice(&units))
}

pub fn utf_region(thread: &Thread, NonNull(string): NonNull, start: i32, length: i32, out: *mut u8) -> Result<()> {
    let mut bytes = strings::encode(&units(thread, string, start, length)?);
    bytes.extend((!out.is_null()).then_some(0));
    buffer(out, bytes.len()).copy_from_slice(&bytes);
    Ok(())
}
