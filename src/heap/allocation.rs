//! The parts of allocation that run without the heap's lock.

use std::ops::Range;

use super::Ref;
use super::memory::{self, KIB};

/// A thread's first buffer after a collection. Each further one is twice as large.
const FIRST_BUFFER_WORDS: usize = 2 * KIB;
/// Small enough that the memory is still in cache from being zeroed when objects are made in it.
const MAX_BUFFER_WORDS: usize = 32 * KIB;
/// A larger object is placed by itself, which bounds what is lost at the end of a buffer.
pub(super) const MAX_BUFFERED_OBJECT_WORDS: usize = MAX_BUFFER_WORDS / 8;

/// A thread-local allocation buffer: zeroed words of eden. It must be reset to the default for each collection.
#[derive(Debug, Default)]
#[repr(C)]
pub struct Tlab {
    pub top: u32,
    pub end: u32,
    words: u32,
}

impl Tlab {
    /// Zeroed memory, in which the caller writes a header and any length before the next collection.
    #[inline(always)]
    pub fn allocate(&mut self, words: usize) -> Option<Ref> {
        let object = Ref(self.top);
        (words <= (self.end - self.top) as usize).then(|| {
            self.top += words as u32;
            object
        })
    }

    pub(super) fn next_size(&self) -> usize {
        (2 * self.words as usize).clamp(FIRST_BUFFER_WORDS, MAX_BUFFER_WORDS)
    }

    /// A buffer whose first words are already taken.
    pub(super) fn new(buffer: Range<usize>, taken: usize) -> Tlab {
        Tlab { top: (buffer.start + taken) as u32, end: buffer.end as u32, words: buffer.len() as u32 }
    }
}

/// Memory for an object, and for the buffer that may follow it, that has yet to be zeroed.
#[derive(Debug)]
#[must_use]
pub struct Allocation {
    /// Starts at the object, and leaves out memory that is fresh from the system.
    stale: Range<usize>,
}

impl Allocation {
    pub(super) fn new(stale: Range<usize>) -> Allocation {
        Allocation { stale }
    }

    /// To be called before the thread uses its buffer or lets the collector run.
    #[inline]
    pub fn zeroed(self) -> Ref {
        let object = Ref(self.stale.start as u32);
        memory::zero(self.stale);
        object
    }
}
