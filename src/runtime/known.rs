//! Classes, fields and methods of the JDK that the VM knows by name. Each is looked up at its first use, where
//! the [`release`] keeps it.

use std::marker::PhantomData;
use std::sync::OnceLock;

use super::exceptions::{NO_SUCH_METHOD_ERROR, fatal};
use super::release::MemberPath;
use super::{Class, ClassRef, Field, Loader, MethodRef, Result, Slot, Thread, release};
use crate::heap::{Plain, Ref};

/// Declares a `KnownClass` for each name.
#[macro_export]
macro_rules! known_classes {
    ($($visibility:vis $name:ident = $class:literal;)*) => {
        $($visibility static $name: $crate::runtime::known::KnownClass = $crate::runtime::known::KnownClass::new($class);)*
    };
}

known_classes! {
    pub OBJECT = "java/lang/Object";
    pub CLASS = "java/lang/Class";
    pub CLASS_LOADER = "java/lang/ClassLoader";
    pub CLONEABLE = "java/lang/Cloneable";
    pub SERIALIZABLE = "java/io/Serializable";
    pub STRING = "java/lang/String";
    pub THREAD = "java/lang/Thread";
    pub VIRTUAL_THREAD = "java/lang/BaseVirtualThread";
    pub THROWABLE = "java/lang/Throwable";
    pub REFERENCE = "java/lang/ref/Reference";
    pub MEMBER_NAME = "java/lang/invoke/MemberName";
    pub METHOD_HANDLE = "java/lang/invoke/MethodHandle";
    pub VAR_HANDLE = "java/lang/invoke/VarHandle";
}

/// A class of the boot loader.
pub struct KnownClass {
    pub name: &'static str,
    class: OnceLock<ClassRef>,
}

impl KnownClass {
    pub const fn new(name: &'static str) -> KnownClass {
        KnownClass { name, class: OnceLock::new() }
    }

    #[inline]
    pub fn loaded(&self) -> Option<ClassRef> {
        self.class.get().copied().or_else(|| {
            let class = Loader::boot().find_loaded(self.name.as_bytes())?;
            Some(*self.class.get_or_init(|| class))
        })
    }

    pub fn load(&self, thread: &Thread) -> Result<ClassRef> {
        self.loaded().map_or_else(|| Loader::boot().load(thread, self.name.as_bytes()), Ok)
    }

    pub fn initialized(&self, thread: &Thread) -> Result<ClassRef> {
        let class = self.load(thread)?;
        class.initialize(thread).map(|()| class)
    }

    fn member(&self, name: &'static str, descriptor: &'static str) -> MemberPath {
        let member = MemberPath { class: self.name, name, descriptor };
        release().moved(member).unwrap_or(member)
    }

    /// Whether `object` is an instance. Null is not.
    pub fn is_instance(&self, object: Ref) -> bool {
        !object.is_null() && self.loaded().is_some_and(|class| Class::of(object).is_subtype_of(class))
    }
}

/// A type that a field can be read and written as.
pub trait FieldType: Copy {
    fn read(object: Ref, offset: usize) -> Self;
    fn write(self, object: Ref, offset: usize);
}

impl<T: Plain> FieldType for T {
    fn read(object: Ref, offset: usize) -> T {
        object.get(offset)
    }

    fn write(self, object: Ref, offset: usize) {
        object.set(offset, self);
    }
}

impl FieldType for bool {
    fn read(object: Ref, offset: usize) -> bool {
        object.get::<u8>(offset) != 0
    }

    fn write(self, object: Ref, offset: usize) {
        object.set(offset, u8::from(self));
    }
}

impl FieldType for Ref {
    fn read(object: Ref, offset: usize) -> Ref {
        object.get_ref(offset)
    }

    fn write(self, object: Ref, offset: usize) {
        object.set_ref(offset, self);
    }
}

/// A field of a class that is loaded by the time it is used. For a static field, pass null as the object.
pub struct KnownField<T> {
    class: &'static KnownClass,
    name: &'static str,
    field: OnceLock<&'static Field>,
    value: PhantomData<T>,
}

impl<T: FieldType> KnownField<T> {
    pub const fn new(class: &'static KnownClass, name: &'static str) -> Self {
        KnownField { class, name, field: OnceLock::new(), value: PhantomData }
    }

    #[inline]
    pub fn offset(&self) -> usize {
        let find = || {
            let MemberPath { class, name, .. } = self.class.member(self.name, "");
            let holder = Loader::boot().find_loaded(class.as_bytes());
            let field = holder.and_then(|holder| holder.declared_field(name.as_bytes()));
            let field = field.filter(|field| 1 << field.kind.size_shift() == size_of::<T>());
            field.unwrap_or_else(|| fatal(format_args!("this JDK has no field {class}.{name}")))
        };
        self.field.get_or_init(find).offset as usize
    }

    #[inline]
    pub fn get(&self, object: Ref) -> T {
        T::read(object, self.offset())
    }

    #[inline]
    pub fn set(&self, object: Ref, value: T) {
        value.write(object, self.offset());
    }
}

pub struct KnownMethod {
    class: &'static KnownClass,
    name: &'static str,
    descriptor: &'static str,
    method: OnceLock<MethodRef>,
}

impl KnownMethod {
    pub const fn new(class: &'static KnownClass, name: &'static str, descriptor: &'static str) -> KnownMethod {
        KnownMethod { class, name, descriptor, method: OnceLock::new() }
    }

    /// Finds the method. Loading a class of the boot loader does not collect unless it fails.
    pub fn get(&self, thread: &Thread) -> Result<MethodRef> {
        if let Some(method) = self.method.get() {
            return Ok(method);
        }
        let MemberPath { class, name, descriptor } = self.class.member(self.name, self.descriptor);
        match Loader::boot().load(thread, class.as_bytes())?.find_method(name.as_bytes(), descriptor.as_bytes()) {
            Some(method) => Ok(self.method.get_or_init(|| method)),
            None => thread.throw(&NO_SUCH_METHOD_ERROR, format_args!("{class}.{name}{descriptor}")),
        }
    }

    /// Calls the method as `invokestatic` or `invokevirtual` would.
    pub fn call(&self, thread: &Thread, arguments: &[Slot]) -> Result<Slot> {
        thread.invoke(self.get(thread)?, arguments)
    }
}
