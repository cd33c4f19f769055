//! Lets a native method be an ordinary Rust function: `fn(&Thread, receiver, parameters…) -> result`.
//!
//! A static method has no receiver, and a function may leave out trailing parameters. The result may be a `Result`.

use crate::heap::Ref;
use crate::runtime::exceptions::throw_null_pointer;
use crate::runtime::services::NativeFunction;
use crate::runtime::{Arguments, ClassRef, Result, Slot, Thread, mirror};

/// Classes with their methods. A method is its name, followed by its descriptor if it is overloaded.
pub type Table = &'static [(&'static str, &'static [(&'static str, NativeFunction)])];

/// Makes a [`Table`]: `natives! { "java/lang/Object" { "hashCode" => hash_code, "wait(J)V" => wait } }`.
#[macro_export]
macro_rules! natives {
    ($($class:literal { $($method:expr => $function:expr),* $(,)? })*) => {
        &[$(($class, &[$((
            $method,
            |thread, arguments| $crate::jdk::natives::binding::Native::call($function, thread, arguments),
        )),*])),*]
    };
}

/// A reference argument that throws `NullPointerException` if it is null.
#[derive(Clone, Copy)]
pub struct NonNull(pub Ref);

pub trait Parameter: Sized {
    const SLOTS: usize = 1;

    fn read(thread: &Thread, slot: Slot) -> Result<Self>;
}

macro_rules! plain_parameters {
    ($($type:ty),*) => {$(
        impl Parameter for $type {
            const SLOTS: usize = size_of::<$type>().div_ceil(4);

            #[inline(always)]
            fn read(_: &Thread, slot: Slot) -> Result<$type> {
                Ok(slot.to())
            }
        }
    )*};
}
plain_parameters!(bool, u8, i8, u16, i16, u32, i32, u64, i64, f32, f64, Ref);

impl Parameter for NonNull {
    #[inline(always)]
    fn read(thread: &Thread, slot: Slot) -> Result<NonNull> {
        slot.to::<Ref>().non_null().map_or_else(|| throw_null_pointer(thread), |object| Ok(NonNull(object)))
    }
}

/// A `java.lang.Class` that must not be null.
impl Parameter for ClassRef {
    #[inline(always)]
    fn read(thread: &Thread, slot: Slot) -> Result<ClassRef> {
        NonNull::read(thread, slot).map(|NonNull(object)| mirror::class_of(object))
    }
}

impl From<ClassRef> for Slot {
    fn from(class: ClassRef) -> Slot {
        class.mirror().into()
    }
}

pub trait Outcome {
    fn into_result(self) -> Result<Slot>;
}

impl<T: Into<Slot>> Outcome for T {
    #[inline(always)]
    fn into_result(self) -> Result<Slot> {
        Ok(self.into())
    }
}

impl<T: Into<Slot>> Outcome for Result<T> {
    #[inline(always)]
    fn into_result(self) -> Result<Slot> {
        self.map(Into::into)
    }
}

/// `None` is null.
impl<T: Into<Slot>> From<Option<T>> for Slot {
    fn from(value: Option<T>) -> Slot {
        value.map_or(Ref::NULL.into(), Into::into)
    }
}

pub trait Native<Parameters> {
    fn call(self, thread: &Thread, arguments: Arguments) -> Result<Slot>;
}

impl<F: Fn(&Thread) -> R, R: Outcome> Native<()> for F {
    #[inline(always)]
    fn call(self, thread: &Thread, _: Arguments) -> Result<Slot> {
        self(thread).into_result()
    }
}

macro_rules! arities {
    () => {};
    ($first:ident $($rest:ident)*) => {
        arities!(@one $first $($rest)*);
        arities!($($rest)*);
    };
    (@one $($parameter:ident)*) => {
        impl<F: Fn(&Thread, $($parameter),*) -> R, R: Outcome, $($parameter: Parameter),*> Native<($($parameter,)*)> for F {
            #[inline(always)]
            fn call(self, thread: &Thread, arguments: Arguments) -> Result<Slot> {
                let mut next = 0;
                let mut take = |slots: usize| {
                    next += slots;
                    arguments.get(next - slots)
                };
                self(thread, $($parameter::read(thread, take($parameter::SLOTS))?),*).into_result()
            }
        }
    };
}
arities!(P0 P1 P2 P3 P4 P5 P6 P7 P8 P9);
