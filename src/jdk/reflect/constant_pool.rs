//! `jdk.internal.reflect.ConstantPool`, through which the JDK parses annotations. Its `constantPoolOop` is the class's
//! mirror.

use super::{reflect_field, reflect_method};
use crate::classfile::{Member, PoolEntry};
use crate::heap::Ref;
use crate::jdk::natives::binding::Table;
use crate::runtime::exceptions::*;
use crate::runtime::known::{self, KnownField};
use crate::runtime::{ClassRef, Slot, Thread, arrays, resolve, strings};

pub static NATIVES: Table = crate::natives! {
    "java/lang/Class" { "getConstantPool" => pool_of }
    "jdk/internal/reflect/ConstantPool" {
        "getSize0" => |_: &Thread, _: Ref, class: ClassRef| class.constants.count() as u32,
        "getTagAt0" => tag,
        "getIntAt0" => value::<3>,
        "getFloatAt0" => value::<4>,
        "getLongAt0" => value::<5>,
        "getDoubleAt0" => value::<6>,
        "getClassAt0" => value::<7>,
        "getStringAt0" => value::<8>,
        "getUTF8At0" => utf8,
        "getClassAtIfLoaded0" => loaded_class,
        "getFieldAt0" => field::<true>,
        "getFieldAtIfLoaded0" => field::<false>,
        "getMethodAt0" => method::<true>,
        "getMethodAtIfLoaded0" => method::<false>,
        "getMemberRefInfoAt0" => member_names,
        "getClassRefIndexAt0" => class_index,
        "getNameAndTypeRefIndexAt0" => name_and_type_index,
        "getNameAndTypeRefInfoAt0" => name_and_type,
    }
};

crate::known_classes! {
    CONSTANT_POOL = "jdk/internal/reflect/ConstantPool";
}

static OWNER: KnownField<Ref> = KnownField::new(&CONSTANT_POOL, "constantPoolOop");

fn pool_of(thread: &Thread, class: ClassRef) -> Result<Ref> {
    if class.is_array() || class.is_primitive() {
        return Ok(Ref::NULL);
    }
    thread.new_instance(CONSTANT_POOL.initialized(thread)?).inspect(|&pool| OWNER.set(pool, class.mirror()))
}

/// What `select` makes of an index, which must be in bounds and name an entry that it accepts.
fn entry<T>(thread: &Thread, class: ClassRef, index: i32, select: impl FnOnce(u16) -> Option<T>) -> Result<T> {
    if !(1..class.constants.count() as i32).contains(&index) {
        return thread.throw(&ILLEGAL_ARGUMENT_EXCEPTION, "Constant pool index out of bounds");
    }
    select(index as u16)
        .map_or_else(|| thread.throw(&ILLEGAL_ARGUMENT_EXCEPTION, "Wrong type at constant pool index"), Ok)
}

fn tag(thread: &Thread, _: Ref, class: ClassRef, index: i32) -> Result<u8> {
    entry(thread, class, index, |index| Some(tag_of(class.constants.get(index))))
}

fn tag_of(entry: PoolEntry) -> u8 {
    match entry {
        PoolEntry::Unused => 0,
        PoolEntry::Utf8(_) => 1,
        PoolEntry::Int(_) => 3,
        PoolEntry::Float(_) => 4,
        PoolEntry::Long(_) => 5,
        PoolEntry::Double(_) => 6,
        PoolEntry::Class(_) => 7,
        PoolEntry::String(_) => 8,
        PoolEntry::Field { .. } => 9,
        PoolEntry::Method { .. } => 10,
        PoolEntry::InterfaceMethod { .. } => 11,
        PoolEntry::NameAndType { .. } => 12,
        PoolEntry::MethodHandle { .. } => 15,
        PoolEntry::MethodType(_) => 16,
        PoolEntry::Dynamic { .. } => 17,
        PoolEntry::InvokeDynamic { .. } => 18,
        PoolEntry::Module(_) => 19,
        PoolEntry::Package(_) => 20,
    }
}

fn value<const TAG: u8>(thread: &Thread, _: Ref, class: ClassRef, index: i32) -> Result<Slot> {
    let index = entry(thread, class, index, |index| (tag_of(class.constants.get(index)) == TAG).then_some(index))?;
    resolve::constant(thread, class, index)
}

fn utf8(thread: &Thread, _: Ref, class: ClassRef, index: i32) -> Result<Ref> {
    strings::from_modified_utf8(thread, entry(thread, class, index, |index| class.constants.utf8(index))?)
}

fn loaded_class(thread: &Thread, _: Ref, class: ClassRef, index: i32) -> Result<Option<ClassRef>> {
    entry(thread, class, index, |index| class.constants.class_name(index).map(|_| resolve::known_class(class, index)))
}

fn member(thread: &Thread, class: ClassRef, index: i32) -> Result<Member<'static>> {
    entry(thread, class, index, |index| class.constants.member(index).filter(|member| member.class != 0))
}

fn named_class(thread: &Thread, class: ClassRef, member: Member, may_load: bool) -> Result<Option<ClassRef>> {
    if may_load {
        resolve::class(thread, class, member.class).map(Some)
    } else {
        Ok(resolve::known_class(class, member.class))
    }
}

fn field<const MAY_LOAD: bool>(thread: &Thread, _: Ref, class: ClassRef, index: i32) -> Result<Ref> {
    let member = member(thread, class, index)?;
    let Some(named) = named_class(thread, class, member, MAY_LOAD)? else { return Ok(Ref::NULL) };
    match named.find_field(member.name, member.descriptor) {
        Some(field) => reflect_field(thread, field),
        None => thread.throw(&ILLEGAL_ARGUMENT_EXCEPTION, "Unable to look up field in target class"),
    }
}

fn method<const MAY_LOAD: bool>(thread: &Thread, _: Ref, class: ClassRef, index: i32) -> Result<Ref> {
    let member = member(thread, class, index)?;
    let Some(named) = named_class(thread, class, member, MAY_LOAD)? else { return Ok(Ref::NULL) };
    match named.find_method(member.name, member.descriptor) {
        Some(method) => reflect_method(thread, method),
        None => thread.throw(&ILLEGAL_ARGUMENT_EXCEPTION, "Unable to look up method in target class"),
    }
}

fn string_array(thread: &Thread, texts: &[&[u8]]) -> Result<Ref> {
    arrays::collect(thread, known::STRING.load(thread)?, texts, |text| strings::from_modified_utf8(thread, text))
}

fn member_names(thread: &Thread, _: Ref, class: ClassRef, index: i32) -> Result<Ref> {
    let Member { class: named, name, descriptor } = member(thread, class, index)?;
    string_array(thread, &[class.constants.class_name(named).unwrap_or_default(), name, descriptor])
}

fn class_index(thread: &Thread, _: Ref, class: ClassRef, index: i32) -> Result<u16> {
    member(thread, class, index).map(|member| member.class)
}

fn name_and_type_index(thread: &Thread, _: Ref, class: ClassRef, index: i32) -> Result<u16> {
    entry(thread, class, index, |index| match class.constants.get(index) {
        PoolEntry::Field { name_and_type, .. }
        | PoolEntry::Method { name_and_type, .. }
        | PoolEntry::InterfaceMethod { name_and_type, .. }
        | PoolEntry::InvokeDynamic { name_and_type, .. } => Some(name_and_type),
        _ => None,
    })
}

fn name_and_type(thread: &Thread, _: Ref, class: ClassRef, index: i32) -> Result<Ref> {
    let (name, descriptor) = entry(thread, class, index, |index| class.constants.name_and_type(index))?;
    string_array(thread, &[name, descriptor])
}
