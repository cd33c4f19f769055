//! Throwing. An exception crosses Rust frames as [`Thrown`], while its object waits in the thread.

use std::fmt::Display;
use std::sync::atomic::AtomicU32;
use std::sync::atomic::Ordering::Relaxed;

use super::known::{self, KnownClass, KnownField};
use super::{Class, ClassRef, Loader, Root, Thread, backtrace, mirror, strings, text};
use crate::classfile::{Kind, descriptor};
use crate::heap::Ref;

/// Proof that the thread has an exception pending.
#[derive(Debug)]
pub struct Thrown(());

pub type Result<T, E = Thrown> = std::result::Result<T, E>;

crate::known_classes! {
    pub ABSTRACT_METHOD_ERROR = "java/lang/AbstractMethodError";
    pub ARITHMETIC_EXCEPTION = "java/lang/ArithmeticException";
    pub ARRAY_INDEX_OUT_OF_BOUNDS_EXCEPTION = "java/lang/ArrayIndexOutOfBoundsException";
    pub ARRAY_STORE_EXCEPTION = "java/lang/ArrayStoreException";
    pub CLASS_CAST_EXCEPTION = "java/lang/ClassCastException";
    pub CLASS_CIRCULARITY_ERROR = "java/lang/ClassCircularityError";
    pub CLASS_FORMAT_ERROR = "java/lang/ClassFormatError";
    pub CLASS_NOT_FOUND_EXCEPTION = "java/lang/ClassNotFoundException";
    pub ERROR = "java/lang/Error";
    pub EXCEPTION_IN_INITIALIZER_ERROR = "java/lang/ExceptionInInitializerError";
    pub ILLEGAL_ACCESS_ERROR = "java/lang/IllegalAccessError";
    pub ILLEGAL_ARGUMENT_EXCEPTION = "java/lang/IllegalArgumentException";
    pub ILLEGAL_MONITOR_STATE_EXCEPTION = "java/lang/IllegalMonitorStateException";
    pub INCOMPATIBLE_CLASS_CHANGE_ERROR = "java/lang/IncompatibleClassChangeError";
    pub INSTANTIATION_ERROR = "java/lang/InstantiationError";
    pub INTERNAL_ERROR = "java/lang/InternalError";
    pub INTERRUPTED_EXCEPTION = "java/lang/InterruptedException";
    pub LINKAGE_ERROR = "java/lang/LinkageError";
    pub NEGATIVE_ARRAY_SIZE_EXCEPTION = "java/lang/NegativeArraySizeException";
    pub NO_CLASS_DEF_FOUND_ERROR = "java/lang/NoClassDefFoundError";
    pub NO_SUCH_FIELD_ERROR = "java/lang/NoSuchFieldError";
    pub NO_SUCH_METHOD_ERROR = "java/lang/NoSuchMethodError";
    pub NULL_POINTER_EXCEPTION = "java/lang/NullPointerException";
    pub OUT_OF_MEMORY_ERROR = "java/lang/OutOfMemoryError";
    pub STACK_OVERFLOW_ERROR = "java/lang/StackOverflowError";
    pub UNSATISFIED_LINK_ERROR = "java/lang/UnsatisfiedLinkError";
    pub UNSUPPORTED_CLASS_VERSION_ERROR = "java/lang/UnsupportedClassVersionError";
    pub VERIFY_ERROR = "java/lang/VerifyError";
    MODULE = "java/lang/Module";
}

pub static MESSAGE: KnownField<Ref> = KnownField::new(&known::THROWABLE, "detailMessage");
pub static CAUSE: KnownField<Ref> = KnownField::new(&known::THROWABLE, "cause");
static MODULE_NAME: KnownField<Ref> = KnownField::new(&MODULE, "name");
static LOADER_NAME: KnownField<Ref> = KnownField::new(&known::CLASS_LOADER, "nameAndId");

/// A program that keeps its `OutOfMemoryError`s must not grow the heap through them, so only the first are made anew.
const TRACED_MEMORY_ERRORS: u32 = 64;

/// Tells the user. Unlike `eprintln!`, it does not panic if standard error is closed or full.
pub fn warn(message: std::fmt::Arguments) {
    _ = std::io::Write::write_all(&mut std::io::stderr(), format!("jitvm: {message}\n").as_bytes());
}

/// Ends the process, for a failure that no Java exception can report.
pub fn fatal(message: std::fmt::Arguments) -> ! {
    warn(message);
    std::process::exit(1)
}

impl Thread {
    /// Throws an existing exception.
    pub fn raise(&self, exception: Ref) -> Thrown {
        self.exception.set(exception);
        Thrown(())
    }

    /// `Err` if an exception is pending, as it may be after foreign code.
    #[inline(always)]
    pub fn check_exception(&self) -> Result<()> {
        if self.exception.get().is_null() { Ok(()) } else { Err(Thrown(())) }
    }

    /// The pending exception, or null.
    pub fn exception(&self) -> Ref {
        self.exception.get()
    }

    /// Catches the pending exception.
    pub fn take_exception(&self) -> Ref {
        self.exception.take()
    }

    pub fn is_throwing(&self, class: &KnownClass) -> bool {
        class.is_instance(self.exception.get())
    }

    /// Catches and drops the exception of a failure.
    pub fn ignoring<T>(&self, outcome: Result<T>) -> Option<T> {
        outcome.inspect_err(|_| self.discard_exception()).ok()
    }

    #[cold]
    pub fn throw<T>(&self, class: &KnownClass, message: impl Display) -> Result<T> {
        Err(self.throw_new(class, Some(&message.to_string())))
    }

    /// Throws an exception without a message.
    #[cold]
    pub fn throw_plain<T>(&self, class: &KnownClass) -> Result<T> {
        Err(self.throw_new(class, None))
    }

    /// Throws an exception whose cause is the pending one.
    #[cold]
    pub fn throw_caused<T>(&self, class: &KnownClass, message: impl Display) -> Result<T> {
        let cause = self.handle(self.take_exception());
        let thrown = self.throw(class, message);
        if self.is_throwing(class) {
            CAUSE.set(self.exception(), cause.get());
        }
        thrown
    }

    fn throw_new(&self, known: &KnownClass, message: Option<&str>) -> Thrown {
        self.exception.take();
        if !known::STRING.loaded().is_some_and(Class::is_initialized) {
            fatal(format_args!("the JDK failed to boot: {}: {}", known.name, message.unwrap_or_default()));
        }
        let made = known.load(self).and_then(|class| self.new_exception(class, message));
        made.map_or_else(|thrown| thrown, |exception| self.raise(exception))
    }

    /// Makes an exception with its constructor for a message, or the one without parameters.
    pub fn new_exception(&self, class: ClassRef, message: Option<&str>) -> Result<Ref> {
        let descriptor = if message.is_some() { "(Ljava/lang/String;)V" } else { "()V" };
        let Some(constructor) = class.declared_method(b"<init>", descriptor.as_bytes()) else {
            return self.throw(&NO_SUCH_METHOD_ERROR, describe_method(class, b"<init>", descriptor.as_bytes()));
        };
        let message = message.map(|message| strings::new(self, message).map(Into::into)).transpose()?;
        self.construct_with(constructor, message.as_slice())
    }

    /// Throws an `OutOfMemoryError`. Runs no Java code, since that would need memory.
    #[cold]
    pub(super) fn out_of_memory(&self, message: &str) -> Thrown {
        super::services::library().heap_exhausted(message);
        let shared = Root::OUT_OF_MEMORY.get();
        static TRACES_LEFT: AtomicU32 = AtomicU32::new(TRACED_MEMORY_ERRORS);
        if TRACES_LEFT.try_update(Relaxed, Relaxed, |left| left.checked_sub(1)).is_err() {
            return self.raise(shared);
        }
        let error = bare_error(self, Class::of(shared), Some(message));
        backtrace::record_without_collecting(self, error);
        self.raise(error)
    }
}

/// Makes the errors that are thrown when there is no memory or stack left to make one.
pub(super) fn preallocate(thread: &Thread) -> Result<()> {
    Root::OUT_OF_MEMORY.set(bare_error(thread, OUT_OF_MEMORY_ERROR.load(thread)?, Some("Java heap space")));
    Root::STACK_OVERFLOW.set(bare_error(thread, STACK_OVERFLOW_ERROR.load(thread)?, None));
    Ok(())
}

/// Initializes the classes of those errors while there is still room to.
pub fn prepare_errors(thread: &Thread) -> Result<()> {
    OUT_OF_MEMORY_ERROR.initialized(thread)?;
    STACK_OVERFLOW_ERROR.initialized(thread).map(drop)
}

fn bare_error(thread: &Thread, class: ClassRef, message: Option<&str>) -> Ref {
    let error = thread.allocate_without_collecting(class, None);
    MESSAGE.set(error, message.map_or(Ref::NULL, |message| strings::literal(thread, message.as_bytes())));
    error
}

pub fn throw_null_pointer<T>(thread: &Thread) -> Result<T> {
    thread.throw_plain(&NULL_POINTER_EXCEPTION)
}

pub fn throw_division_by_zero<T>(thread: &Thread) -> Result<T> {
    thread.throw(&ARITHMETIC_EXCEPTION, "/ by zero")
}

pub fn throw_bad_index<T>(thread: &Thread, index: i32, length: i32) -> Result<T> {
    thread.throw(&ARRAY_INDEX_OUT_OF_BOUNDS_EXCEPTION, format_args!("Index {index} out of bounds for length {length}"))
}

pub fn throw_negative_size<T>(thread: &Thread, length: i32) -> Result<T> {
    thread.throw(&NEGATIVE_ARRAY_SIZE_EXCEPTION, length)
}

pub fn throw_bad_element<T>(thread: &Thread, element: ClassRef) -> Result<T> {
    thread.throw(&ARRAY_STORE_EXCEPTION, element)
}

pub fn throw_bad_cast<T>(thread: &Thread, from: ClassRef, to: ClassRef) -> Result<T> {
    let places = places(from, to);
    thread.throw(&CLASS_CAST_EXCEPTION, format_args!("class {from} cannot be cast to class {to} ({places})"))
}

pub fn throw_missing_interface<T>(thread: &Thread, receiver: ClassRef, interface: ClassRef) -> Result<T> {
    let message = format_args!("Class {receiver} does not implement the requested interface {interface}");
    thread.throw(&INCOMPATIBLE_CLASS_CHANGE_ERROR, message)
}

/// Where two classes come from, as messages tell.
pub(super) fn places(one: &Class, other: &Class) -> String {
    match (whereabouts(one), whereabouts(other)) {
        (first, second) if first == second => format!("{one} and {other} are in {first}"),
        (first, second) => format!("{one} is in {first}; {other} is in {second}"),
    }
}

/// A class's module and loader, as messages give them.
pub(super) fn whereabouts(class: &Class) -> String {
    let module = module_name(class).map_or("unnamed module".into(), |name| format!("module {name}"));
    format!("{module} of loader {}", describe_loader(class.loader))
}

pub(super) fn module_name(class: &Class) -> Option<String> {
    MODULE_NAME.get(mirror::MODULE.get(class.mirror()).non_null()?).non_null().map(strings::to_rust)
}

pub fn describe_loader(loader: &Loader) -> String {
    let name = loader.object().non_null().and_then(|loader| LOADER_NAME.get(loader).non_null());
    name.map_or("'bootstrap'".into(), strings::to_rust)
}

/// A method as linkage errors name it: `'int Demo.workload(int, int)'`.
pub fn describe_method(class: ClassRef, name: &[u8], descriptor: &[u8]) -> String {
    format!("'{}'", describe_signature(format_args!("{class}."), name, descriptor))
}

/// A method as Java source declares it, with `prefix` before its name.
pub(super) fn describe_signature(prefix: impl Display, name: &[u8], descriptor: &[u8]) -> String {
    let parameters: Vec<String> = descriptor::parameters(descriptor).map(source_type).collect();
    format!("{} {prefix}{}({})", source_type(descriptor::result(descriptor)), text(name), parameters.join(", "))
}

/// A field or return descriptor as Java source spells it.
pub fn source_type(descriptor: &[u8]) -> String {
    match descriptor {
        [b'[', element @ ..] => source_type(element) + "[]",
        [b'L', name @ .., b';'] => text(name).replace('/', "."),
        _ => Kind::of(descriptor).name().into(),
    }
}
