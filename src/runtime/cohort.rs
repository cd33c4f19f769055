//! Classes that are unloaded together, with the memory and the roots that they own: those of one loader, or a hidden
//! class that its loader does not hold. Cohorts are made only once the JDK has started, so no snapshot has one.

use std::ops::Range;
use std::sync::LazyLock;
use std::sync::atomic::Ordering::{Acquire, Relaxed, Release};
use std::sync::atomic::{AtomicBool, AtomicPtr, AtomicU32, AtomicUsize};

use parking_lot::Mutex;

use super::arena::{self, UNLOADABLE};
use super::{ClassRef, FreeRanges, Root};

/// Chunks start at multiples of this.
const GRANULE: usize = 512;
/// Each chunk is half as large as those before it together, within these bounds.
const CHUNK_SIZES: Range<usize> = 2 * GRANULE..64 << 10;

static OWNERS: [AtomicPtr<Cohort>; (UNLOADABLE.end - UNLOADABLE.start) / GRANULE] =
    [const { AtomicPtr::new(std::ptr::null_mut()) }; _];
static FREE: LazyLock<Mutex<FreeRanges>> = LazyLock::new(|| Mutex::new(FreeRanges::new(UNLOADABLE)));
static USED_BYTES: AtomicUsize = AtomicUsize::new(0);
/// Those that have not been unloaded.
pub(super) static COHORTS: Mutex<Vec<&'static Cohort>> = Mutex::new(Vec::new());

/// The memory of all cohorts.
pub fn used_bytes() -> usize {
    USED_BYTES.load(Relaxed)
}

#[derive(Default)]
pub(super) struct Cohort {
    pub contents: Mutex<Contents>,
    /// While there are any, the cohort stays.
    pub holds: AtomicU32,
    /// Set while a full collection has found no use of it.
    pub is_unreached: AtomicBool,
}

#[derive(Default)]
pub(super) struct Contents {
    pub metadata: Chunks,
    pub profiles: Chunks,
    pub roots: Vec<Root>,
    /// Those that have joined the hierarchy.
    pub classes: Vec<ClassRef>,
}

#[derive(Default)]
pub(super) struct Chunks {
    pub all: Vec<Range<usize>>,
    bytes: usize,
    /// The rest of one of them.
    room: Range<usize>,
}

impl Chunks {
    pub fn allocate(&mut self, owner: &'static Cohort, bytes: usize) -> *mut u8 {
        // Even an empty slice has an address in its owner's memory.
        if bytes < self.room.len() {
            self.room.start += bytes;
            return (self.room.start - bytes) as *mut u8;
        }
        let size = (self.bytes / 2).clamp(CHUNK_SIZES.start, CHUNK_SIZES.end).max(bytes).next_multiple_of(GRANULE);
        let chunk = FREE.lock().take(size).unwrap_or_else(|| arena::exhausted(UNLOADABLE));
        owners(chunk.clone()).iter().for_each(|entry| entry.store(std::ptr::from_ref(owner).cast_mut(), Release));
        USED_BYTES.fetch_add(size, Relaxed);
        self.bytes += size;
        if size - bytes > self.room.len() {
            self.room = chunk.start + bytes..chunk.end;
        }
        self.all.push_mut(chunk).start as *mut u8
    }
}

fn owners(chunk: Range<usize>) -> &'static [AtomicPtr<Cohort>] {
    &OWNERS[(chunk.start - UNLOADABLE.start) / GRANULE..][..chunk.len() / GRANULE]
}

impl Cohort {
    /// The caller must hold it or make it reachable before the collector next runs.
    pub fn new() -> &'static Cohort {
        COHORTS.lock().push_mut(Box::leak(Box::default()))
    }

    /// The cohort in whose memory this address lies.
    #[inline]
    pub fn at(address: u32) -> Option<&'static Cohort> {
        let owner = OWNERS.get((address as usize).wrapping_sub(UNLOADABLE.start) / GRANULE)?;
        // SAFETY: `free` clears a cohort's entries before it drops the cohort.
        unsafe { owner.load(Acquire).as_ref() }
    }

    /// # Safety
    /// Nothing may refer to the cohort or to its memory any more.
    pub unsafe fn free(cohort: *const Cohort) {
        // SAFETY: `new` leaked the box, and the caller's promise.
        let Contents { metadata, profiles, .. } = unsafe { Box::from_raw(cohort.cast_mut()) }.contents.into_inner();
        for chunk in metadata.all.into_iter().chain(profiles.all) {
            owners(chunk.clone()).iter().for_each(|entry| entry.store(std::ptr::null_mut(), Release));
            // SAFETY: the chunk is mapped, and unused by the caller's promise.
            unsafe { (chunk.start as *mut u8).write_bytes(0, chunk.len()) };
            USED_BYTES.fetch_sub(chunk.len(), Relaxed);
            FREE.lock().give_back(chunk);
        }
    }
}

/// Keeps classes loaded while only Rust code refers to them.
#[derive(Default)]
pub struct Holds(Vec<(u32, &'static Cohort)>);

impl Holds {
    /// Holds what this class, method or other metadata belongs to. The collector must not have run since that was last
    /// known to be in use.
    pub fn add<T>(&mut self, metadata: &T) {
        let address = arena::address(metadata);
        if let Some(cohort) = Cohort::at(address)
            && !self.0.iter().any(|held| std::ptr::eq(held.1, cohort))
        {
            cohort.holds.fetch_add(1, Relaxed);
            self.0.push((address, cohort));
        }
    }

    pub fn of<T>(metadata: &T) -> Holds {
        let mut holds = Holds::default();
        holds.add(metadata);
        holds
    }

    /// An address in each cohort that is held.
    pub fn addresses(&self) -> Vec<u32> {
        self.0.iter().map(|held| held.0).collect()
    }
}

impl Drop for Holds {
    fn drop(&mut self) {
        self.0.iter().for_each(|held| _ = held.1.holds.fetch_sub(1, Release));
    }
}
