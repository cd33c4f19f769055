//! The VM's state that belongs in a snapshot, and the first steps that fill it.

use std::io;

use parking_lot::Mutex;

use super::arena::{self, Arena, Link, List};
use super::roots::Roots;
use super::strings::InternTable;
use super::{Class, ClassRef, Loader, MethodRef, Result, Root, Thread, exceptions, known, mirror};
use crate::classfile::Kind;
use crate::heap::address_space::{self, METADATA, PROFILES, ROOTS};

/// The JDK gives the main thread one of the lower IDs.
const FIRST_THREAD_ID: u64 = 4;

pub struct Globals {
    pub(super) roots: Roots,
    boot_loader: Link<Loader>,
    pub(super) primitives: [Link<Class>; Kind::Void as usize + 1],
    pub(super) strings: Mutex<InternTable>,
    pub(super) polymorphic_methods: List<MethodRef>,
    pub boot_libraries: List<&'static super::foreign::SharedObject>,
    /// How many methods have a place in the table of native bindings.
    pub(super) bindings: std::sync::atomic::AtomicU32,
    /// The classes whose mirrors wait for `java.base` to be defined.
    pub(super) early_classes: List<ClassRef>,
    /// How many classes have been defined, arrays aside.
    pub defined_classes: std::sync::atomic::AtomicU64,
    /// How many modules and packages there have been.
    pub(super) parties: std::sync::atomic::AtomicU32,
    /// The source of identity hashes.
    pub(super) hashes: std::sync::atomic::AtomicU32,
    /// The ID of the next `java.lang.Thread`, where the JDK leaves the count to the VM.
    pub next_thread_id: std::sync::atomic::AtomicU64,
    /// The threads that were started during the boot, and left dormant.
    pub deferred_threads: List<Root>,
}

impl Globals {
    pub fn boot_loader(&self) -> &'static Loader {
        self.boot_loader.get().expect("the boot loader is made with the arenas")
    }

    /// The parts of the root area that are in use.
    pub fn used_roots(&self) -> [std::ops::Range<usize>; 2] {
        self.roots.used()
    }
}

#[inline]
pub fn globals() -> &'static Globals {
    // SAFETY: the globals are the arena's first allocation, made by `create_arenas` or mapped from a snapshot.
    unsafe { arena::at(arena::FIRST_ALLOCATION as u32) }
}

/// Maps the arenas for metadata and roots. Unless a snapshot is about to be mapped over them, `fill` them.
pub fn create_arenas(fill: bool) -> io::Result<()> {
    address_space::reserve(ROOTS)?;
    address_space::reserve(METADATA)?;
    address_space::reserve(PROFILES)?;
    if fill {
        let place = Arena::PERMANENT.allocate(size_of::<Globals>()).cast::<Globals>();
        let contents = Globals {
            roots: Roots::new(),
            boot_loader: Link::default(),
            primitives: Default::default(),
            strings: Mutex::new(InternTable::new()),
            polymorphic_methods: List::default(),
            boot_libraries: List::default(),
            bindings: 0.into(),
            early_classes: List::default(),
            defined_classes: 0.into(),
            parties: 0.into(),
            hashes: 1.into(),
            next_thread_id: FIRST_THREAD_ID.into(),
            deferred_threads: List::default(),
        };
        // SAFETY: the memory was allocated for exactly this.
        unsafe { place.write(contents) };
        Root::reserve_fixed();
        globals().boot_loader.set(Loader::new(crate::heap::Ref::NULL));
    }
    Ok(())
}

/// Loads the classes that every other class and object depends on. It runs no Java code.
pub fn bootstrap(thread: &Thread) -> Result<()> {
    known::CLASS.load(thread)?;
    // These were defined before there was a class for their mirrors.
    for class in globals().early_classes.iter() {
        mirror::create(thread, class, crate::heap::Ref::NULL);
    }
    for kind in Kind::PRIMITIVES {
        let class = super::define::primitive_class(thread, kind)?;
        globals().primitives[kind as usize].set(class);
        if kind != Kind::Void {
            class.array_class(thread)?;
        }
    }
    for class in [&known::STRING, &known::THREAD, &known::REFERENCE, &known::THROWABLE] {
        class.load(thread)?;
    }
    exceptions::preallocate(thread)
}
