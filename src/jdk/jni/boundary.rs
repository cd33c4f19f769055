//! Lets a JNI function be an ordinary Rust function: `fn(&Thread, parameters…) -> result`. It has no parameter for
//! the `JNIEnv`, may leave out trailing ones, and runs with the thread allowed to touch the heap.

use std::ffi::CStr;

use jni_sys::JNI_ERR;

use super::references;
use crate::classfile::Kind;
use crate::heap::Ref;
use crate::jdk::natives::binding::NonNull;
use crate::runtime::exceptions::{INTERNAL_ERROR, fatal, throw_null_pointer};
use crate::runtime::foreign::CRITICAL_DEPTH;
use crate::runtime::{ClassRef, Field, MethodRef, Result, Root, Slot, Thread, arena, mirror};

/// The address of a C function that serves JNI with this Rust function.
macro_rules! entry {
    ($enter:ident, $function:expr) => {{
        extern "C" fn entry(_env: usize, a: usize, b: usize, c: usize, d: usize, floating: f64) -> Word {
            $enter(|thread| Function::call($function, thread, &[a, b, c, d], floating))
        }
        entry as *const () as usize
    }};
}

/// Runs the VM's code on behalf of native code.
#[inline(always)]
pub fn enter<T>(work: impl FnOnce(&'static Thread) -> T) -> T {
    let thread = Thread::current().unwrap_or_else(|| fatal(format_args!("a thread that is not attached has used JNI")));
    if !thread.is_running() {
        thread.resume();
    }
    let result = work(thread);
    if CRITICAL_DEPTH.get() == 0 {
        thread.stop();
    }
    result
}

/// As [`enter`], but a pending exception is set aside, and comes back unless there is a new one. JNI allows few calls
/// while one is pending, but libraries make others, and `java` bears with them.
#[inline(always)]
pub fn enter_afresh<T>(work: impl FnOnce(&'static Thread) -> T) -> T {
    #[cold]
    fn set_aside(thread: &Thread) -> Root {
        Root::new(thread.take_exception())
    }
    #[cold]
    fn bring_back(thread: &Thread, exception: Root) {
        if thread.check_exception().is_ok() {
            thread.raise(exception.get());
        }
        exception.free();
    }
    enter(|thread| {
        let pending = thread.check_exception().is_err().then(|| set_aside(thread));
        let result = work(thread);
        pending.into_iter().for_each(|exception| bring_back(thread, exception));
        result
    })
}

pub fn unsupported<T>(thread: &Thread, function: &str) -> Result<T> {
    thread.throw(&INTERNAL_ERROR, format_args!("jitvm does not support the native function {function}"))
}

/// A C value of any type: a general register and a floating one, of which the type decides the one that counts. C
/// returns this pair in `rax` and `xmm0`, so one function can serve a whole family such as `Get<Type>Field`.
#[derive(Clone, Copy)]
#[repr(C)]
pub struct Word {
    pub general: usize,
    floating: f64,
}

impl Word {
    pub const fn from_bits(bits: usize) -> Word {
        Word { general: bits, floating: f64::from_bits(bits as u64) }
    }

    pub fn from_java(thread: &Thread, kind: Kind, value: Slot) -> Word {
        Word::from_bits(if kind == Kind::Reference { references::local(thread, value.to()) } else { value.0 as usize })
    }

    pub fn to_java(self, kind: Kind) -> Slot {
        match kind {
            Kind::Reference => references::resolve(self.general).into(),
            Kind::Float | Kind::Double => Slot::from(self.floating).narrowed(kind),
            _ => Slot(self.general as u64).narrowed(kind),
        }
    }
}

pub trait FromC: Sized {
    fn from_c(thread: &Thread, word: Word) -> Result<Self>;
}

macro_rules! from_c {
    ($($type:ty: |$thread:pat_param, $word:ident| $value:expr;)*) => {$(
        impl FromC for $type {
            #[inline(always)]
            fn from_c($thread: &Thread, $word: Word) -> Result<$type> {
                Ok($value)
            }
        }
    )*};
}

from_c! {
    Word: |_, word| word;
    i32: |_, word| word.general as i32;
    i64: |_, word| word.general as i64;
    usize: |_, word| word.general;
    Ref: |_, word| references::resolve(word.general);
    NonNull: |thread, word| NonNull(references::resolve(word.general).non_null().map_or_else(|| throw_null_pointer(thread), Ok)?);
    ClassRef: |thread, word| mirror::class_of(NonNull::from_c(thread, word)?.0);
    MethodRef: |thread, word| member(thread, word)?;
    &'static Field: |thread, word| member(thread, word)?;
    Option<Text>: |_, word| Text::at(word.general);
    Text: |thread, word| Text::at(word.general).map_or_else(|| throw_null_pointer(thread), Ok)?;
}

impl<T> FromC for *mut T {
    fn from_c(_: &Thread, word: Word) -> Result<*mut T> {
        Ok(word.general as *mut T)
    }
}

fn member<T>(thread: &Thread, id: Word) -> Result<&'static T> {
    // SAFETY: JNI's callers pass only IDs that they were given, which are addresses in the arena.
    if id.general == 0 { throw_null_pointer(thread) } else { Ok(unsafe { arena::at(id.general as u32) }) }
}

/// A C string in modified UTF-8, valid during the JNI call that it is passed to.
#[derive(Clone, Copy)]
pub struct Text(pub &'static [u8]);

impl Text {
    pub fn at(address: usize) -> Option<Text> {
        // SAFETY: JNI's callers pass null or a terminated string.
        (address != 0).then(|| Text(unsafe { CStr::from_ptr(address as _) }.to_bytes()))
    }
}

pub trait ToC {
    /// What the caller gets when an exception is thrown.
    const FAILURE: usize = 0;

    fn to_c(self, thread: &Thread) -> Word;
}

macro_rules! to_c {
    ($($type:ty: |$thread:pat_param, $value:ident| $bits:expr;)*) => {$(
        impl ToC for $type {
            #[inline(always)]
            fn to_c(self, $thread: &Thread) -> Word {
                let $value = self;
                Word::from_bits($bits as usize)
            }
        }
    )*};
}

to_c! {
    Word: |_, word| word.general;
    bool: |_, value| value;
    i32: |_, value| value;
    i64: |_, value| value;
    usize: |_, value| value;
    Ref: |thread, object| references::local(thread, object);
    ClassRef: |thread, class| references::local(thread, class.mirror());
    MethodRef: |_, method| method.id();
    &'static Field: |_, field| arena::address(field);
}

/// Serves as `void`, and as a status.
impl ToC for () {
    const FAILURE: usize = JNI_ERR as usize;

    fn to_c(self, _: &Thread) -> Word {
        Word::from_bits(0)
    }
}

impl<T: ToC> ToC for Option<T> {
    fn to_c(self, thread: &Thread) -> Word {
        self.map_or(Word::from_bits(0), |value| value.to_c(thread))
    }
}

impl<T: ToC> ToC for Result<T> {
    const FAILURE: usize = T::FAILURE;

    #[inline(always)]
    fn to_c(self, thread: &Thread) -> Word {
        self.map_or(Word::from_bits(T::FAILURE), |value| value.to_c(thread))
    }
}

pub trait Function<Parameters> {
    fn call(self, thread: &Thread, general: &[usize], floating: f64) -> Word;
}

macro_rules! arities {
    ($(($($parameter:ident $index:literal),*))*) => {$(
        impl<F: FnOnce(&Thread, $($parameter),*) -> R, R: ToC, $($parameter: FromC),*> Function<($($parameter,)*)> for F {
            #[inline(always)]
            fn call(self, thread: &Thread, _general: &[usize], _floating: f64) -> Word {
                self(thread, $(match $parameter::from_c(thread, Word { general: _general[$index], floating: _floating }) {
                    Ok(value) => value,
                    Err(_) => return Word::from_bits(R::FAILURE),
                }),*)
                .to_c(thread)
            }
        }
    )*};
}
arities!(() (A 0) (A 0, B 1) (A 0, B 1, C 2) (A 0, B 1, C 2, D 3));

/// Fills in an output parameter, unless it is null.
pub fn write_out<T>(place: *mut T, value: T) {
    if !place.is_null() {
        // SAFETY: JNI's callers pass null or room for the value.
        unsafe { place.write(value) }
    }
}

/// The `length` values that native code has at `start`, valid during the JNI call.
pub fn buffer<'a, T>(start: *mut T, length: usize) -> &'a mut [T] {
    // SAFETY: JNI's callers pass a buffer as long as they say.
    if length == 0 { &mut [] } else { unsafe { std::slice::from_raw_parts_mut(start, length) } }
}

/// The address of a copy for native code, with a zero at its end. [`free_copy`] takes it back.
pub fn lend_copy<T: Copy>(thread: &Thread, values: &[T], is_copy: *mut bool) -> Result<usize> {
    // SAFETY: only allocates.
    let copy = unsafe { libc::calloc(values.len() + 1, size_of::<T>()) };
    if copy.is_null() {
        return thread.throw_plain(&crate::runtime::exceptions::OUT_OF_MEMORY_ERROR);
    }
    buffer(copy.cast(), values.len()).copy_from_slice(values);
    write_out(is_copy, true);
    Ok(copy as usize)
}

pub fn free_copy(copy: *mut u8) {
    // SAFETY: JNI's callers give back once what `lend_copy` gave them.
    unsafe { libc::free(copy.cast()) }
}
