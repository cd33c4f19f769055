//! Slots at fixed addresses that hold references for metadata and machine code. The collector updates them.

use std::ops::Range;
use std::sync::atomic::AtomicU32;
use std::sync::atomic::Ordering::{AcqRel, Acquire, Release};

use allocator_api2::vec::Vec;
use parking_lot::Mutex;

use super::arena::Arena;
use super::globals;
use crate::heap::Ref;
use crate::heap::address_space::ROOTS;

const MIDDLE: usize = ROOTS.start.midpoint(ROOTS.end);

pub(super) struct Roots {
    pub strong: Mutex<Slots>,
    pub weak: Mutex<Slots>,
}

pub(super) struct Slots {
    used: Range<usize>,
    end: usize,
    free: Vec<u32, Arena>,
}

impl Roots {
    pub fn new() -> Roots {
        let slots = |start, end| Mutex::new(Slots { used: start..start, end, free: Vec::new_in(Arena::PERMANENT) });
        Roots { strong: slots(ROOTS.start, MIDDLE), weak: slots(MIDDLE, ROOTS.end) }
    }

    pub fn used(&self) -> [Range<usize>; 2] {
        [&self.strong, &self.weak].map(|slots| slots.lock().used.clone())
    }
}

impl Slots {
    fn take(&mut self, value: Ref) -> Root {
        let root = Root(self.free.pop().unwrap_or_else(|| {
            if self.used.end == self.end {
                super::exceptions::fatal(format_args!("too many static fields, constants and global references"));
            }
            self.used.end += size_of::<Ref>();
            (self.used.end - size_of::<Ref>()) as u32
        }));
        root.set(value);
        root
    }

    fn give_back(&mut self, root: Root) {
        root.set(Ref::NULL);
        self.free.push(root.0);
    }

    /// Every slot, for the collector.
    pub fn all(&mut self) -> &mut [Ref] {
        // SAFETY: the range is mapped, and no thread touches a root while the collector runs.
        unsafe { std::slice::from_raw_parts_mut(self.used.start as *mut Ref, self.used.len() / size_of::<Ref>()) }
    }
}

/// A slot that keeps its object alive. It is read and written only by a thread that holds off the collector.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[repr(transparent)]
pub struct Root(u32);

impl Root {
    pub const OUT_OF_MEMORY: Root = Root::fixed(0);
    pub const STACK_OVERFLOW: Root = Root::fixed(1);
    pub const BOOT_UNNAMED_MODULE: Root = Root::fixed(2);
    pub const JAVA_BASE: Root = Root::fixed(3);
    /// The thread group called `main`.
    pub const MAIN_GROUP: Root = Root::fixed(4);
    pub const SIGNAL_DISPATCHER: Root = Root::fixed(5);
    /// The main thread, while it has no OS thread.
    pub const MAIN_THREAD: Root = Root::fixed(6);
    const FIXED: usize = 7;

    const fn fixed(index: usize) -> Root {
        Root((ROOTS.start + index * size_of::<Ref>()) as u32)
    }

    pub(super) fn reserve_fixed() {
        (0..Root::FIXED).for_each(|index| assert_eq!(Root::new(Ref::NULL), Root::fixed(index)));
    }

    pub fn new(value: Ref) -> Root {
        globals().roots.strong.lock().take(value)
    }

    /// The root with this [`address`](Root::address).
    #[inline(always)]
    pub fn at(address: u32) -> Root {
        debug_assert!(ROOTS.contains(&(address as usize)));
        Root(address)
    }

    pub fn address(self) -> u32 {
        self.0
    }

    pub fn free(self) {
        globals().roots.strong.lock().give_back(self);
    }

    #[inline(always)]
    fn cell(self) -> &'static AtomicU32 {
        // SAFETY: a root is an aligned address in the root area, which is always mapped.
        unsafe { AtomicU32::from_ptr(self.0 as usize as *mut u32) }
    }

    #[inline(always)]
    pub fn get(self) -> Ref {
        Ref(self.cell().load(Acquire))
    }

    pub fn set(self, value: Ref) {
        self.cell().store(value.0, Release);
    }

    pub fn take(self) -> Ref {
        Ref(self.cell().swap(0, AcqRel))
    }
}

/// A slot that becomes null when its object dies.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[repr(transparent)]
pub struct WeakRoot(Root);

impl WeakRoot {
    pub fn new(value: Ref) -> WeakRoot {
        WeakRoot(globals().roots.weak.lock().take(value))
    }

    pub fn at(address: u32) -> WeakRoot {
        WeakRoot(Root::at(address))
    }

    pub fn address(self) -> u32 {
        self.0.address()
    }

    pub fn get(self) -> Ref {
        self.0.get()
    }

    pub fn free(self) {
        globals().roots.weak.lock().give_back(self.0);
    }
}
