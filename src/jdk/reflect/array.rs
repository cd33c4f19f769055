//! `java.lang.reflect.Array`.

use super::boxing;
use crate::classfile::{Kind, names};
use crate::heap::{ARRAY_BASE_OFFSET, Ref};
use crate::jdk::natives::binding::{NonNull, Table};
use crate::runtime::exceptions::*;
use crate::runtime::{Class, ClassRef, Slot, Thread, arrays};

pub static NATIVES: Table = crate::natives! {
    "java/lang/reflect/Array" {
        "getLength" => length,
        "get" => get,
        "getBoolean" => get_primitive::<b'Z'>,
        "getByte" => get_primitive::<b'B'>,
        "getChar" => get_primitive::<b'C'>,
        "getShort" => get_primitive::<b'S'>,
        "getInt" => get_primitive::<b'I'>,
        "getLong" => get_primitive::<b'J'>,
        "getFloat" => get_primitive::<b'F'>,
        "getDouble" => get_primitive::<b'D'>,
        "set" => set,
        "setBoolean" => set_primitive::<b'Z', bool>,
        "setByte" => set_primitive::<b'B', i8>,
        "setChar" => set_primitive::<b'C', u16>,
        "setShort" => set_primitive::<b'S', i16>,
        "setInt" => set_primitive::<b'I', i32>,
        "setLong" => set_primitive::<b'J', i64>,
        "setFloat" => set_primitive::<b'F', f32>,
        "setDouble" => set_primitive::<b'D', f64>,
        "newArray" => new_array,
        "multiNewArray" => new_multi_array,
    }
};

fn element_class(thread: &Thread, array: Ref) -> Result<ClassRef> {
    Class::of(array)
        .component
        .get()
        .map_or_else(|| thread.throw(&ILLEGAL_ARGUMENT_EXCEPTION, "Argument is not an array"), Ok)
}

fn primitive_kind(thread: &Thread, array: Ref) -> Result<Kind> {
    match element_class(thread, array)?.kind {
        Kind::Reference => thread.throw(&ILLEGAL_ARGUMENT_EXCEPTION, "Argument is not an array of primitive type"),
        kind => Ok(kind),
    }
}

fn offset(thread: &Thread, array: Ref, index: i32) -> Result<usize> {
    match usize::try_from(index) {
        Ok(index) if index < array.length() => Ok(ARRAY_BASE_OFFSET + (index << array.shape().element_shift)),
        _ => thread.throw_plain(&ARRAY_INDEX_OUT_OF_BOUNDS_EXCEPTION),
    }
}

fn mismatch<T>(thread: &Thread) -> Result<T> {
    thread.throw(&ILLEGAL_ARGUMENT_EXCEPTION, "argument type mismatch")
}

fn length(thread: &Thread, NonNull(array): NonNull) -> Result<i32> {
    element_class(thread, array).map(|_| array.length() as i32)
}

fn get(thread: &Thread, NonNull(array): NonNull, index: i32) -> Result<Ref> {
    let kind = element_class(thread, array)?.kind;
    boxing::boxed(thread, kind, Slot::load(array, offset(thread, array, index)?, kind))
}

fn get_primitive<const LETTER: u8>(thread: &Thread, NonNull(array): NonNull, index: i32) -> Result<Slot> {
    let kind = primitive_kind(thread, array)?;
    let value = Slot::load(array, offset(thread, array, index)?, kind);
    boxing::widened(value, kind, Kind::of(&[LETTER])).map_or_else(|| mismatch(thread), Ok)
}

fn set(thread: &Thread, NonNull(array): NonNull, index: i32, value: Ref) -> Result<()> {
    let element = element_class(thread, array)?;
    if element.is_primitive() && value.is_null() {
        return thread.throw_plain(&ILLEGAL_ARGUMENT_EXCEPTION);
    }
    let offset = offset(thread, array, index)?;
    match boxing::unboxed(value, element) {
        Some(value) => value.store(array, offset, element.kind),
        None if element.is_primitive() => return mismatch(thread),
        None => return thread.throw(&ILLEGAL_ARGUMENT_EXCEPTION, "array element type mismatch"),
    }
    Ok(())
}

fn set_primitive<const LETTER: u8, T: Into<Slot>>(
    thread: &Thread,
    NonNull(array): NonNull,
    index: i32,
    value: T,
) -> Result<()> {
    let kind = primitive_kind(thread, array)?;
    let offset = offset(thread, array, index)?;
    let Some(value) = boxing::widened(value.into(), Kind::of(&[LETTER]), kind) else { return mismatch(thread) };
    value.store(array, offset, kind);
    Ok(())
}

fn array_class(thread: &Thread, element: ClassRef) -> Result<ClassRef> {
    if element.kind == Kind::Void {
        thread.throw_plain(&ILLEGAL_ARGUMENT_EXCEPTION)
    } else {
        element.array_class(thread)
    }
}

fn new_array(thread: &Thread, element: ClassRef, length: i32) -> Result<Ref> {
    thread.new_array(array_class(thread, element)?, length)
}

fn new_multi_array(thread: &Thread, element: ClassRef, NonNull(lengths): NonNull) -> Result<Ref> {
    let lengths = lengths.elements::<i32>().to_vec();
    if lengths.is_empty() || lengths.len() + names::dimensions(element.name) > names::MAX_DIMENSIONS {
        return thread.throw_plain(&ILLEGAL_ARGUMENT_EXCEPTION);
    }
    let class = lengths.iter().try_fold(element, |element, _| array_class(thread, element))?;
    arrays::new_multi(thread, class, &lengths)
}
