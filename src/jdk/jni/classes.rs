//! The JNI functions on classes and their members.

use std::sync::atomic::Ordering::SeqCst;
use std::sync::atomic::fence;

use super::boundary::{Text, Word, buffer};
use super::libraries::NATIVE_LIBRARIES;
use crate::classfile::Access;
use crate::heap::Ref;
use crate::jdk::natives::binding::NonNull;
use crate::jdk::{main_class, reflect};
use crate::runtime::exceptions::*;
use crate::runtime::known::KnownMethod;
use crate::runtime::{
    Class, ClassRef, Definition, Field, Loader, MethodRef, Thread, define_class, mirror, stack, text,
};

static GET_FROM_CLASS: KnownMethod = KnownMethod::new(&NATIVE_LIBRARIES, "getFromClass", "()Ljava/lang/Class;");

pub fn define(thread: &Thread, name: Option<Text>, loader: Ref, bytes: *mut u8, length: i32) -> Result<ClassRef> {
    let (bytes, name) = (&*buffer(bytes, length.max(0) as usize), name.map(|name| name.0));
    let (loader, protection_domain) = (Loader::of(loader), Ref::NULL);
    define_class(thread, Definition { bytes, name, loader, protection_domain, hidden: None })
}

/// `java` takes a class's descriptor for its name too.
pub fn find(thread: &Thread, name: Option<Text>) -> Result<ClassRef> {
    let name = match name {
        Some(Text([b'L', name @ .., b';'])) => name,
        Some(Text(name)) => name,
        None => return thread.throw(&NO_CLASS_DEF_FOUND_ERROR, "No class name given"),
    };
    let class = context_loader(thread)?.load(thread, name)?;
    class.initialize(thread).map(|()| class)
}

/// The loader of the running native method, or of the class that is loading a library.
fn context_loader(thread: &Thread) -> Result<&'static Loader> {
    Ok(match stack::find(thread, |frame| Some(frame.method.holder())) {
        None => main_class::system_loader(thread)?,
        Some(class) if Some(class) == NATIVE_LIBRARIES.loaded() => {
            let loading = GET_FROM_CLASS.call(thread, &[])?.to::<Ref>().non_null();
            loading.map_or(class, mirror::class_of).loader
        }
        Some(class) => class.loader,
    })
}

pub fn superclass(_: &Thread, class: ClassRef) -> Option<ClassRef> {
    class.superclass.filter(|_| !class.is_interface())
}

pub fn is_assignable(_: &Thread, from: ClassRef, to: ClassRef) -> bool {
    from == to || from.is_subtype_of(to)
}

pub fn is_instance(_: &Thread, object: Ref, class: ClassRef) -> bool {
    object.is_null() || Class::of(object).is_subtype_of(class)
}

pub fn method<const STATIC: bool>(thread: &Thread, class: ClassRef, name: Text, descriptor: Text) -> Result<MethodRef> {
    class.initialize(thread)?;
    let fits =
        |method: &MethodRef| method.is_static() == STATIC && (!method.is_constructor() || method.holder() == class);
    let found = class.find_method(name.0, descriptor.0).filter(fits);
    found.map_or_else(|| thread.throw(&NO_SUCH_METHOD_ERROR, text(name.0)), Ok)
}

pub fn field<const STATIC: bool>(
    thread: &Thread,
    class: ClassRef,
    name: Text,
    descriptor: Text,
) -> Result<&'static Field> {
    class.initialize(thread)?;
    let found = class.find_field(name.0, descriptor.0).filter(|field| field.is_static() == STATIC);
    found.map_or_else(|| thread.throw(&NO_SUCH_FIELD_ERROR, text(name.0)), Ok)
}

/// Like every other way to get an ID, it initializes the class.
pub fn reflected_method(thread: &Thread, NonNull(object): NonNull) -> Result<MethodRef> {
    let method = reflect::method_of(object);
    method.holder().initialize(thread).map(|()| method)
}

pub fn reflected_field(thread: &Thread, NonNull(object): NonNull) -> Result<&'static Field> {
    let field = reflect::field_of(object);
    field.holder().initialize(thread).map(|()| field)
}

/// What a field's offset counts from. `owner` is the object, or a static field's class.
fn base(thread: &Thread, owner: Ref, field: &Field) -> Result<Ref> {
    if field.is_static() { Ok(Ref::NULL) } else { owner.non_null().map_or_else(|| throw_null_pointer(thread), Ok) }
}

pub fn get_field(thread: &Thread, owner: Ref, field: &'static Field) -> Result<Word> {
    Ok(Word::from_java(thread, field.kind, field.load(base(thread, owner, field)?)))
}

pub fn set_field(thread: &Thread, owner: Ref, field: &'static Field, value: Word) -> Result<()> {
    field.store(base(thread, owner, field)?, value.to_java(field.kind));
    if field.access.contains(Access::VOLATILE) {
        fence(SeqCst);
    }
    Ok(())
}
