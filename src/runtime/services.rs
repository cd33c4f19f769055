//! What the runtime and the interpreter need from the layers above them, which register themselves at start-up.

use std::borrow::Cow;
use std::ops::ControlFlow;
use std::sync::OnceLock;

use super::foreign::Linkage;
use super::resolve::CallLink;
use super::stack::{Exit, JavaFrame};
use super::unloading::Census;
use super::{Arguments, ClassRef, Field, MethodRef, Result, Slot, Thread};
use crate::classfile::bytecode::Bci;
use crate::heap::{Ref, Report};

pub type NativeFunction = fn(&Thread, Arguments) -> Result<Slot>;

/// The JDK.
pub trait Library: Sync {
    /// The class file that the boot loader has for this name.
    fn boot_class(&self, name: &[u8]) -> Option<Cow<'_, [u8]>>;
    fn newest_class_version(&self) -> u16;
    /// Whether classes may use the preview features of that version.
    fn allows_preview(&self) -> bool;
    fn class_defined(&self, class: ClassRef);
    /// The world is stopped, and the class has no mirror any more.
    fn class_unloaded(&self, class: ClassRef);
    fn collected(&self, report: &Report);
    /// An `OutOfMemoryError` is about to be thrown. Does not collect.
    fn heap_exhausted(&self, message: &str);

    /// Whether a method of the boot loader is to be native, whatever its class file says.
    fn makes_native(&self, class: &[u8], method: &[u8]) -> bool;
    /// The function for a native method. It is asked for once in a process, with the method's frame on the stack.
    fn bind_native(&self, thread: &Thread, method: MethodRef) -> Result<NativeFunction>;
    /// The function that the interpreter is to run in place of an intrinsic candidate's bytecode, if there is one.
    fn replacement(&self, method: MethodRef) -> Option<NativeFunction>;
    /// `None` unless the native method does nothing but call a C function, and has been called.
    fn linkage(&self, method: MethodRef) -> Option<Linkage>;
    /// The C function of a native method that has been called, if it uses nothing but its one or two doubles.
    fn numeric_function(&self, method: MethodRef) -> Option<usize>;

    /// Resolves a method type, method handle or dynamic constant. A primitive comes unboxed.
    fn resolve_constant(&self, thread: &Thread, from: ClassRef, index: u16) -> Result<Slot>;
    /// Links an `invokedynamic`.
    fn link_call_site(&self, thread: &Thread, caller: MethodRef, index: u16) -> Result<CallLink>;
    /// Links a call of a signature-polymorphic method of `MethodHandle` or `VarHandle`.
    fn link_handle_call(
        &self,
        thread: &Thread,
        from: ClassRef,
        declaration: MethodRef,
        descriptor: &[u8],
    ) -> Result<CallLink>;
}

/// The JIT.
pub trait Tiering: Sync {
    /// The table through which compiled code calls the VM.
    fn stubs(&self) -> Stubs;
    /// How long all compilations so far have taken.
    fn compile_time(&self) -> std::time::Duration;

    /// A method's invocation count has reached the one at which it asked to be looked at.
    fn method_is_warm(&self, thread: &Thread, method: MethodRef);
    /// Likewise for its loops, in a frame that is at `header` with this many locks. Answers with the code that takes
    /// over there, if there is some, and its frame size.
    fn loop_is_warm(&self, thread: &Thread, method: MethodRef, header: Bci, locks: u16) -> Option<(usize, usize)>;
    /// A class has joined the hierarchy, and has no instance yet.
    fn class_added(&self, thread: &Thread, class: ClassRef);
    /// Tells a full collection of the classes that compilations and running code use, and of the constants that other
    /// code must not keep alive.
    fn report_uses(&self, threads: &[&'static Thread], census: &mut Census);
    /// After a full collection, drops all that is about metadata that [is unloaded](super::unloading::is_unloaded).
    fn forget_unloaded(&self);

    /// Visits the Java frames of the compiled code that left through `exit`, the innermost first.
    fn walk(&self, exit: &Exit, visit: &mut dyn FnMut(JavaFrame) -> ControlFlow<()>) -> ControlFlow<()>;
    /// Visits the references in those frames.
    fn visit_references(&self, exit: &Exit, visit: &mut dyn FnMut(&mut Ref));
}

/// What follows the interpreter while a snapshot is made. Where it answers yes, the instruction is not quickened.
pub trait Watcher: Sync {
    /// The field is about to be read. Does not collect.
    fn notices_read(&self, thread: &Thread, field: &'static Field) -> bool;
    /// Whether the class may become uninitialized again.
    fn may_forget(&self, class: ClassRef) -> bool;
}

#[derive(Clone, Copy, Default)]
#[repr(C)]
pub struct Stubs {
    pub interpreter: usize,
    pub runtime: usize,
    pub deoptimize: usize,
    pub count_class: usize,
    /// One table, in rows because longer arrays have no default.
    pub leaves: [[usize; 32]; 3],
}

static LIBRARY: OnceLock<&'static dyn Library> = OnceLock::new();
static TIERING: OnceLock<&'static dyn Tiering> = OnceLock::new();
static WATCHER: OnceLock<&'static dyn Watcher> = OnceLock::new();

pub fn set_library(library: &'static dyn Library) {
    LIBRARY.get_or_init(|| library);
}

/// Called before any thread is attached. Without it, everything is interpreted.
pub fn set_tiering(tiering: &'static dyn Tiering) {
    TIERING.get_or_init(|| tiering);
}

pub fn set_watcher(watcher: &'static dyn Watcher) {
    WATCHER.get_or_init(|| watcher);
}

pub fn watcher() -> Option<&'static dyn Watcher> {
    WATCHER.get().copied()
}

pub fn library() -> &'static dyn Library {
    *LIBRARY.get().expect("the JDK is found before the VM starts")
}

pub fn tiering() -> Option<&'static dyn Tiering> {
    TIERING.get().copied()
}
