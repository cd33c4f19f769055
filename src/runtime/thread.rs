//! A thread that may touch the heap: a Java thread, or one of the VM's own.

use std::cell::{Cell, RefCell, UnsafeCell};
use std::io;
use std::sync::atomic::Ordering::Relaxed;
use std::sync::atomic::{AtomicBool, AtomicUsize};

use rustc_hash::FxHashMap;
use smallvec::SmallVec;

use super::asynchronous::Pending;
use super::census::Activity;
use super::exceptions::*;
use super::handle::Handles;
use super::known::KnownMethod;
use super::monitor::LockStack;
use super::parker::Parker;
use super::region::Region;
use super::services::{Stubs, tiering};
use super::stack::Exit;
use super::{Class, Handle, MethodRef, Slot};
use crate::classfile::Kind;
use crate::heap::{Ref, Tlab};
use crate::interpreter::{self, FrameStack};

/// What a thread needs below its limit: for the VM's own code, for native code, and to report an overflow.
pub(super) const NATIVE_RESERVE: usize = 512 << 10;
/// The part of the reserves that the constructor of a `StackOverflowError` may use.
const OVERFLOW_ALLOWANCE: usize = 64 << 10;
/// Deoptimization may push frames past the interpreter stack's limit.
const INTERPRETER_RESERVE: usize = 8 << 20;
/// For the locks whose objects take no room in a frame.
const LOCK_RESERVE: usize = 12 << 20;
const HANDLE_BYTES: usize = 16 << 20;
/// The addresses that a new thread must leave free, so that it is `Thread.start` that fails and not a later `malloc`.
const HEADROOM: usize = 16 << 20;

/// What machine code reads and writes, through `r15`.
#[derive(Default)]
#[repr(C)]
pub struct Context {
    /// The lowest stack address that Java code may use, or `usize::MAX` to make it poll.
    pub stack_limit: AtomicUsize,
    pub tlab: UnsafeCell<Tlab>,
    pub locks: LockStack,
    /// The `java.lang.Thread`.
    pub object: Cell<Ref>,
    pub call_number: Cell<u32>,
    pub call_arguments: [Cell<Slot>; 2],
    /// The stack pointer that the innermost call of foreign code returns to.
    pub entry_sp: Cell<usize>,
    /// Where a stub continues when it does not simply return.
    pub resume_sp: Cell<usize>,
    pub resume_pc: Cell<usize>,
    pub stubs: Stubs,
}

/// Only the thread itself touches its cells, except that others may while it is stopped at a safepoint.
/// The memory is never freed, but reused for another thread, so a stale pointer can at worst cause a spurious wake-up.
#[repr(C)]
pub struct Thread {
    pub context: Context,
    pub frames: FrameStack,
    /// The innermost place where compiled code has called the VM.
    pub exit: Cell<*const Exit>,
    /// For each compiled frame that must deoptimize when it is returned to: where its return address lies, and what
    /// that was.
    pub patched_returns: RefCell<FxHashMap<usize, usize>>,
    pub(super) exception: Cell<Ref>,
    /// The object whose monitor the thread waits for.
    pub(super) blocked_on: Cell<Ref>,
    /// What it has locked through JNI, once for each entry.
    pub(super) native_locks: RefCell<Vec<Ref>>,
    pub(super) handles: Handles,
    pub(super) parker: Parker,
    /// Whether the thread keeps away from the heap, so that the collector need not wait for it.
    pub(super) is_stopped: AtomicBool,
    /// What `stack_limit` is when no poll is wanted.
    pub(super) native_limit: AtomicUsize,
    is_overflowing: Cell<bool>,
    pub(super) asynchronous: Pending,
    /// The asynchronous exception that it threw last.
    pub(super) last_asynchronous: Cell<Ref>,
    pub activity: Activity,
    /// Whether it has allocated past the heap's limit since it last polled in compiled code.
    pub(super) owes_collection: Cell<bool>,
    /// The classes that are waiting for their supertypes, with their loaders.
    pub(super) defining: RefCell<Vec<(u32, &'static [u8])>>,
    regions: RefCell<Vec<Region>>,
}

// SAFETY: see the type's documentation.
unsafe impl Sync for Thread {}

thread_local! {
    static CURRENT: Cell<Option<&'static Thread>> = const { Cell::new(None) };
}

impl Thread {
    pub(super) fn new() -> Thread {
        Thread {
            context: Context {
                stubs: tiering().map(|tiering| tiering.stubs()).unwrap_or_default(),
                ..Context::default()
            },
            frames: FrameStack::default(),
            exit: Cell::new(std::ptr::null()),
            patched_returns: RefCell::default(),
            exception: Cell::default(),
            blocked_on: Cell::default(),
            native_locks: RefCell::default(),
            handles: Handles::default(),
            parker: Parker::default(),
            is_stopped: true.into(),
            native_limit: 0.into(),
            is_overflowing: false.into(),
            asynchronous: Pending::default(),
            last_asynchronous: Cell::default(),
            activity: Activity::default(),
            owes_collection: false.into(),
            defining: RefCell::default(),
            regions: RefCell::default(),
        }
    }

    /// Gives the thread its stacks, in which Java frames may take `size` bytes.
    pub(super) fn reserve_stacks(&self, size: usize) -> io::Result<()> {
        let lengths = [size + INTERPRETER_RESERVE, 2 * size + LOCK_RESERVE, HANDLE_BYTES];
        let mut regions = self.regions.take();
        if !regions.iter().map(Region::len).eq(lengths) {
            regions.clear();
            let _headroom = Region::new(size + HEADROOM)?;
            regions = lengths.into_iter().map(Region::new).collect::<io::Result<_>>()?;
        }
        self.frames.reset(regions[0].start, regions[0].start + size);
        self.context.locks.reset(regions[1].start..regions[1].end);
        self.handles.reset(regions[2].start..regions[2].end);
        self.regions.replace(regions);
        Ok(())
    }

    pub(super) fn release_stacks(&self) {
        self.regions.take();
    }

    /// Makes this the calling OS thread's `Thread`. Java frames may take `size` bytes of what is left of its stack.
    pub(super) fn adopt_os_thread(&'static self, size: usize) {
        CURRENT.set(Some(self));
        self.activity.begin();
        // A stopped thread could get its former limit back, from another that ends a safepoint.
        self.running(|| self.set_native_limit(stack_pointer() - size));
    }

    pub(super) fn leave_os_thread() {
        CURRENT.set(None);
    }

    /// The calling OS thread's `Thread`, if it has one.
    pub fn current() -> Option<&'static Thread> {
        CURRENT.get()
    }

    /// A number that no other live thread has.
    pub fn id(&self) -> usize {
        std::ptr::from_ref(self) as usize
    }

    /// The `java.lang.Thread`.
    pub fn object(&self) -> Ref {
        self.context.object.get()
    }

    /// Runs `method` itself, without dispatch or class initialization. A long or double is one argument.
    pub fn call(&self, method: MethodRef, arguments: &[Slot]) -> Result<Slot> {
        debug_assert_eq!(arguments.len(), method.argument_kinds.len(), "{method}");
        interpreter::call(self, method, arguments.iter().copied())
    }

    /// Calls `method` as bytecode would: initializes a static method's class, or selects by the receiver.
    pub fn invoke(&self, method: MethodRef, arguments: &[Slot]) -> Result<Slot> {
        if method.is_static() {
            let arguments = self.preserving(method.argument_kinds, arguments, || method.holder().initialize(self))?;
            return self.call(method, &arguments);
        }
        self.call(self.select(method, arguments[0].to())?, arguments)
    }

    /// The target of a virtual or interface call. Does not collect unless it throws.
    pub fn select(&self, method: MethodRef, receiver: Ref) -> Result<MethodRef> {
        let Some(class) = receiver.non_null().map(Class::of) else { return throw_null_pointer(self) };
        method.select(class).map_or_else(|| throw_missing_interface(self, class, method.holder()), Ok)
    }

    /// Makes an object with a constructor that the VM knows.
    pub fn construct(&self, constructor: &KnownMethod, arguments: &[Slot]) -> Result<Ref> {
        self.construct_with(constructor.get(self)?, arguments)
    }

    pub fn construct_with(&self, constructor: MethodRef, arguments: &[Slot]) -> Result<Ref> {
        let object = self.handle(Ref::NULL);
        let mut arguments = self.preserving(&constructor.argument_kinds[1..], arguments, || {
            constructor.holder().initialize(self)?;
            self.new_instance(constructor.holder()).map(|new| object.set(new))
        })?;
        arguments.insert(0, object.get().into());
        self.call(constructor, &arguments)?;
        Ok(object.get())
    }

    /// Answers with `values` as they are after `work`, which may collect.
    fn preserving(
        &self,
        kinds: &[Kind],
        values: &[Slot],
        work: impl FnOnce() -> Result<()>,
    ) -> Result<SmallVec<Slot, 8>> {
        let hold = |(&kind, value): (&Kind, &Slot)| (kind == Kind::Reference).then(|| self.handle(value.to()));
        let handles: SmallVec<Option<Handle>, 8> = kinds.iter().zip(values).map(hold).collect();
        work()?;
        Ok(handles
            .iter()
            .zip(values)
            .map(|(held, &value)| held.as_ref().map_or(value, |held| held.get().into()))
            .collect())
    }

    /// Whether `bytes` more of the native stack may be used.
    #[inline(always)]
    pub fn has_native_stack(&self, bytes: usize) -> bool {
        !self.is_beyond_native_limit(stack_pointer() - bytes)
    }

    #[inline(always)]
    pub fn is_beyond_native_limit(&self, address: usize) -> bool {
        address < self.native_limit.load(Relaxed)
    }

    #[inline(always)]
    pub fn check_native_stack(&self) -> Result<()> {
        if self.has_native_stack(0) { Ok(()) } else { Err(self.overflow()) }
    }

    /// Throws a `StackOverflowError`.
    #[cold]
    pub fn overflow(&self) -> Thrown {
        if self.is_overflowing.replace(true) {
            return self.raise(super::Root::STACK_OVERFLOW.get());
        }
        let limit = self.native_limit.load(Relaxed);
        self.set_native_limit(limit.min(stack_pointer()) - OVERFLOW_ALLOWANCE);
        let thrown = self.frames.with_allowance(OVERFLOW_ALLOWANCE, || self.throw_plain::<()>(&STACK_OVERFLOW_ERROR));
        self.set_native_limit(limit);
        self.is_overflowing.set(false);
        thrown.expect_err("throwing never succeeds")
    }

    fn set_native_limit(&self, limit: usize) {
        let old = self.native_limit.swap(limit, Relaxed);
        // A request to poll stays.
        let _ = self.context.stack_limit.compare_exchange(old, limit, Relaxed, Relaxed);
    }
}

#[inline(always)]
fn stack_pointer() -> usize {
    let pointer;
    // SAFETY: reads a register.
    unsafe { std::arch::asm!("mov {}, rsp", out(reg) pointer, options(nomem, nostack, preserves_flags)) };
    pointer
}
