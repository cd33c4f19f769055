//! Memory for metadata, which never moves. What is permanent may be saved in a snapshot, so it must not point to memory
//! outside the fixed arenas: no `Box`, no function, no string literal. The rest belongs to a [`Cohort`], and its
//! `'static` lasts for as long as that is in use.

use std::alloc::Layout;
use std::marker::PhantomData;
use std::ops::Range;
use std::ptr::NonNull;
use std::sync::atomic::Ordering::{AcqRel, Acquire, Relaxed, Release};
use std::sync::atomic::{AtomicU32, AtomicUsize};

use allocator_api2::alloc::{AllocError, Allocator};

use super::cohort::{COHORTS, Cohort};
use super::{Class, Root};
use crate::heap::Ref;
use crate::heap::address_space::{self, METADATA, PROFILES};

pub(super) const PERMANENT: Range<usize> = METADATA.start..METADATA.start.midpoint(METADATA.end);
pub(super) const UNLOADABLE: Range<usize> = PERMANENT.end..METADATA.end;

const ALIGNMENT: usize = 8;
const HUGE_PAGE: usize = 2 << 20;

/// The bytes that have been allocated in each area. The arena starts with these.
struct Allocated {
    metadata: AtomicUsize,
    profiles: AtomicUsize,
}

pub(super) const FIRST_ALLOCATION: usize = METADATA.start + size_of::<Allocated>();

fn allocated() -> &'static Allocated {
    // SAFETY: the arena is mapped before any use, and its first words serve nothing else.
    unsafe { at(METADATA.start as u32) }
}

/// The part of the permanent arena that is in use.
pub fn used() -> Range<usize> {
    METADATA.start..FIRST_ALLOCATION + allocated().metadata.load(Relaxed)
}

/// Saves most page faults of a program that loads many classes.
pub fn prefer_huge_pages() {
    address_space::prefer_huge_pages((used().end + HUGE_PAGE / 2).next_multiple_of(HUGE_PAGE)..PERMANENT.end);
    address_space::prefer_huge_pages(PROFILES.start + HUGE_PAGE..PROFILES.end);
}

pub(super) fn exhausted(area: Range<usize>) -> ! {
    super::exceptions::fatal(format_args!("class metadata has outgrown its {} MiB", area.len().div_ceil(1 << 20)))
}

fn bump(allocated: &AtomicUsize, area: Range<usize>, bytes: usize) -> *mut u8 {
    let start = area.start + allocated.fetch_add(bytes, Relaxed);
    if start + bytes > area.end {
        exhausted(area);
    }
    start as *mut u8
}

/// The memory of all profiles.
pub(super) fn profile_cells() -> Vec<&'static [AtomicU32]> {
    let permanent = PROFILES.start..PROFILES.start + allocated().profiles.load(Relaxed);
    let mut parts = vec![permanent];
    COHORTS.lock().iter().for_each(|cohort| parts.extend_from_slice(&cohort.contents.lock().profiles.all));
    // SAFETY: the memory is mapped and aligned, and a profile is nothing but cells.
    let cells =
        |part: Range<usize>| unsafe { std::slice::from_raw_parts(part.start as _, part.len() / size_of::<u32>()) };
    parts.into_iter().map(cells).collect()
}

/// Where to put what is to last as long as some class does.
#[derive(Clone, Copy)]
pub struct Arena(pub(super) Option<&'static Cohort>);

impl PartialEq for Arena {
    fn eq(&self, other: &Arena) -> bool {
        self.0.map(std::ptr::from_ref) == other.0.map(std::ptr::from_ref)
    }
}

impl Arena {
    pub const PERMANENT: Arena = Arena(None);

    /// The arena that this class, method, loader or other metadata lies in.
    #[inline]
    pub fn of<T>(metadata: &T) -> Arena {
        Arena(Cohort::at(address(metadata)))
    }

    /// Zeroed memory.
    pub fn allocate(self, bytes: usize) -> *mut u8 {
        let bytes = bytes.next_multiple_of(ALIGNMENT);
        match self.0 {
            None => bump(&allocated().metadata, FIRST_ALLOCATION..PERMANENT.end, bytes),
            Some(cohort) => cohort.contents.lock().metadata.allocate(cohort, bytes),
        }
    }

    /// Zeroed memory for 32-bit cells, which is zero again in each process that starts from a snapshot. A cell that
    /// holds a class is cleared when that is unloaded.
    pub fn allocate_profile(self, bytes: usize) -> *mut u8 {
        let bytes = bytes.next_multiple_of(ALIGNMENT);
        match self.0 {
            None => bump(&allocated().profiles, PROFILES, bytes),
            Some(cohort) => cohort.contents.lock().profiles.allocate(cohort, bytes),
        }
    }

    pub fn keep<T>(self, value: T) -> &'static T {
        &self.collect([value])[0]
    }

    pub fn collect<T>(self, values: impl IntoIterator<Item = T, IntoIter: ExactSizeIterator>) -> &'static [T] {
        const { assert!(align_of::<T>() <= ALIGNMENT) };
        let values = values.into_iter();
        let capacity = values.len();
        let start = self.allocate(capacity * size_of::<T>()).cast::<T>();
        let mut length = 0;
        for value in values.take(capacity) {
            // SAFETY: the memory is fresh, aligned, and has room for `capacity` values.
            unsafe { start.add(length).write(value) };
            length += 1;
        }
        // SAFETY: `length` values have just been written.
        unsafe { std::slice::from_raw_parts(start, length) }
    }

    pub fn copy<T: Copy>(self, values: &[T]) -> &'static [T] {
        const { assert!(align_of::<T>() <= ALIGNMENT) };
        let start = self.allocate(size_of_val(values)).cast::<T>();
        // SAFETY: the memory is fresh, aligned and large enough.
        unsafe {
            start.copy_from_nonoverlapping(values.as_ptr(), values.len());
            std::slice::from_raw_parts(start, values.len())
        }
    }

    /// Counters or links that start at zero. Their pages stay untouched until they are used.
    pub fn cells(self, count: usize) -> &'static [AtomicU32] {
        // SAFETY: the memory is fresh and aligned, and zero is an `AtomicU32`.
        unsafe { std::slice::from_raw_parts(self.allocate(count * size_of::<u32>()).cast(), count) }
    }

    /// An empty hash table. It has storage from the start, since one without any points into the executable.
    pub fn table<T>(self) -> Table<T> {
        Table::with_capacity_in(1, self)
    }

    /// A root that keeps its object alive for as long as the arena's classes are.
    pub fn root(self, value: Ref) -> Root {
        let root = Root::new(value);
        self.0.inspect(|cohort| cohort.contents.lock().roots.push(root));
        root
    }

    /// Keeps another class loaded for as long as the arena's own are.
    pub fn depend_on(self, class: &Class) {
        if ![Arena::PERMANENT, self].contains(&Arena::of(class)) {
            self.root(class.mirror());
        }
    }
}

/// For ever.
pub fn keep<T>(value: T) -> &'static T {
    Arena::PERMANENT.keep(value)
}

/// For ever.
pub fn copy<T: Copy>(values: &[T]) -> &'static [T] {
    Arena::PERMANENT.copy(values)
}

/// An empty slice that a snapshot can hold.
pub fn empty<T>() -> &'static [T] {
    Arena::PERMANENT.collect([])
}

/// The address of something in the arena, which fits 32 bits.
#[inline(always)]
pub fn address<T>(value: &T) -> u32 {
    std::ptr::from_ref(value) as usize as u32
}

/// The inverse of [`address`].
///
/// # Safety
/// `address` must be that of a `T` in the arena.
#[inline(always)]
pub unsafe fn at<T>(address: u32) -> &'static T {
    // SAFETY: the caller's promise.
    unsafe { &*(address as usize as *const T) }
}

/// An optional 32-bit pointer into the arena that can be set later, and that machine code can read.
#[repr(transparent)]
pub struct Link<T: 'static>(AtomicU32, PhantomData<&'static T>);

impl<T> Default for Link<T> {
    fn default() -> Self {
        Link::new(None)
    }
}

impl<T> Link<T> {
    pub fn new(target: Option<&'static T>) -> Self {
        Link(AtomicU32::new(target.map_or(0, address)), PhantomData)
    }

    #[inline(always)]
    pub fn get(&self) -> Option<&'static T> {
        let address = self.0.load(Acquire);
        // SAFETY: only addresses of a `T` are stored.
        (address != 0).then(|| unsafe { at(address) })
    }

    pub fn set(&self, target: &'static T) {
        self.0.store(address(target), Release);
    }

    /// Sets the link unless another thread has, and answers with the winner.
    pub fn set_once(&self, target: &'static T) -> &'static T {
        let _ = self.0.compare_exchange(0, address(target), AcqRel, Acquire);
        self.get().unwrap_or(target)
    }
}

/// A list in an arena, which any thread may read or extend without a lock. The newest item comes first.
pub struct List<T: 'static>(Link<Item<T>>);

struct Item<T: 'static> {
    value: T,
    next: Link<Item<T>>,
}

impl<T> Default for List<T> {
    fn default() -> Self {
        List(Link::default())
    }
}

impl<T> List<T> {
    pub fn push(&self, value: T) {
        self.push_in(Arena::of(self), value);
    }

    /// The item must be removed before its arena is freed.
    pub(super) fn push_in(&self, arena: Arena, value: T) -> &'static T {
        let item = arena.keep(Item { value, next: Link::default() });
        let _ = self.0.0.try_update(AcqRel, Acquire, |head| {
            item.next.0.store(head, Relaxed);
            Some(address(item))
        });
        &item.value
    }

    /// No other thread may extend the list meanwhile.
    pub(super) fn retain(&self, is_kept: impl Fn(&T) -> bool) {
        let mut link = &self.0;
        while let Some(item) = link.get() {
            match is_kept(&item.value) {
                true => link = &item.next,
                false => link.0.store(item.next.0.load(Relaxed), Release),
            }
        }
    }

    pub fn iter(&self) -> impl Iterator<Item = &'static T> + use<T> {
        std::iter::successors(self.0.get(), |item| item.next.get()).map(|item| &item.value)
    }
}

/// Lets a library's collection live in an arena. Storage that a collection outgrows is not reused.
// SAFETY: each allocation is fresh, aligned as asked, and valid for as long as the arena is.
unsafe impl Allocator for Arena {
    fn allocate(&self, layout: Layout) -> Result<NonNull<[u8]>, AllocError> {
        let start = (Arena::allocate(*self, layout.size() + layout.align()) as usize).next_multiple_of(layout.align());
        NonNull::new(std::ptr::slice_from_raw_parts_mut(start as *mut u8, layout.size())).ok_or(AllocError)
    }

    unsafe fn deallocate(&self, _: NonNull<u8>, _: Layout) {}
}

pub type Table<T> = hashbrown::HashTable<T, Arena>;

/// The hash for keys of a [`Table`], which is the same in every process.
pub fn hash(key: impl std::hash::Hash) -> u64 {
    std::hash::BuildHasher::hash_one(&rustc_hash::FxBuildHasher, key)
}
