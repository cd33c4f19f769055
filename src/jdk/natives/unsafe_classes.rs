//! `Unsafe`'s view of classes: their layout, their initialization, and instances without a constructor.

use super::binding::{NonNull, Table};
use super::class_loader::define_from_array;
use crate::heap::{ARRAY_BASE_OFFSET, Ref};
use crate::jdk::reflect;
use crate::runtime::exceptions::*;
use crate::runtime::known;
use crate::runtime::{ClassRef, Thread, strings, text};

pub const NATIVES: Table = crate::natives! {
    "jdk/internal/misc/Unsafe" {
        "objectFieldOffset0" => |thread: &Thread, _: Ref, NonNull(field)| offset(thread, field, false),
        "objectFieldOffset1" => offset_by_name,
        // A static field's offset is its address.
        "staticFieldOffset0" => |thread: &Thread, _: Ref, NonNull(field)| offset(thread, field, true),
        "staticFieldBase0" => |thread: &Thread, _: Ref, NonNull(field)| {
            offset(thread, field, true).map(|_| reflect::static_base(thread, reflect::field_of(field).holder()))
        },
        "arrayBaseOffset0" => |thread: &Thread, this, class| index_scale(thread, this, class).map(|_| ARRAY_BASE_OFFSET as i32),
        "arrayIndexScale0" => index_scale,
        "shouldBeInitialized0" => |_: &Thread, _: Ref, class: ClassRef| !class.is_initialized(),
        "ensureClassInitialized0" => |thread: &Thread, _: Ref, class: ClassRef| class.initialize(thread),
        "allocateInstance" => |thread: &Thread, _: Ref, class| allocate_instance(thread, class),
        "defineClass0" => |thread: &Thread, _: Ref, name, bytes, start, length, loader, domain| {
            define_from_array(thread, loader, name, bytes, start, length, domain)
        },
        "throwException" => |thread: &Thread, _: Ref, NonNull(exception)| Err::<(), _>(thread.raise(exception)),
    }
};

crate::known_classes! {
    ILLEGAL_ACCESS_EXCEPTION = "java/lang/IllegalAccessException";
    INSTANTIATION_EXCEPTION = "java/lang/InstantiationException";
    INVALID_CLASS_EXCEPTION = "java/io/InvalidClassException";
}

fn offset(thread: &Thread, reflected: Ref, is_static: bool) -> Result<u64> {
    let field = reflect::field_of(reflected);
    if field.is_static() == is_static {
        Ok(field.offset.into())
    } else {
        thread.throw_plain(&ILLEGAL_ARGUMENT_EXCEPTION)
    }
}

fn offset_by_name(thread: &Thread, _: Ref, class: ClassRef, NonNull(name): NonNull) -> Result<u64> {
    let name = strings::to_modified_utf8(name);
    class
        .declared_field(&name)
        .map_or_else(|| thread.throw(&INTERNAL_ERROR, text(&name)), |field| Ok(field.offset.into()))
}

fn index_scale(thread: &Thread, _: Ref, class: ClassRef) -> Result<i32> {
    if class.is_array() { Ok(1 << class.shape.element_shift) } else { thread.throw_plain(&INVALID_CLASS_EXCEPTION) }
}

/// An instance on which no constructor has run.
pub fn allocate_instance(thread: &Thread, class: ClassRef) -> Result<Ref> {
    if class.is_array() || !class.is_concrete() {
        return thread.throw(&INSTANTIATION_EXCEPTION, class);
    }
    if Some(class) == known::CLASS.loaded() {
        return thread.throw(&ILLEGAL_ACCESS_EXCEPTION, class);
    }
    class.initialize(thread)?;
    thread.new_instance(class)
}
