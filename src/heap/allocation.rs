//! The parts of allocation that run without the heap's lock.

use std::ops::Range;

use super::Ref;
use super::memory::{self, KIB};

/// A thread's first buffer after a collection. Each further one is twice as large.
const FIRST_BUFFER_WORDS: usize = 2 * KIB;
/// Large enough that a thread mostly prefetches its own memory.
const MAX_BUFFER_WORDS: usize = 256 * KIB;
/// A larger object that does not fit in the buffer is placed by itself, which bounds what is lost at a buffer's end.
pub(super) const MAX_BUFFERED_OBJECT_WORDS: usize = 4 * KIB;

/// A thread-local allocation buffer: words of eden, of which those below `end` have been zeroed. It must be reset to
/// the default for each collection.
#[derive(Debug, Default)]
#[repr(C)]
pub struct Tlab {
    pub top: u32,
    pub end: u32,
    limit: u32,
    words: u32,
}

impl Tlab {
    /// How much is zeroed at a time: so little that it is still in cache when objects are made in it.
    pub const STEP_WORDS: usize = 16 * KIB;

    /// Zeroed memory, in which the caller writes a header and any length before the next collection.
    #[inline(always)]
    pub fn allocate(&mut self, words: usize) -> Option<Ref> {
        let object = Ref(self.top);
        (words <= (self.end - self.top) as usize || self.zero_for(words)).then(|| {
            self.top += words as u32;
            object
        })
    }

    /// Answers whether the buffer has room for this many words.
    #[cold]
    fn zero_for(&mut self, words: usize) -> bool {
        let (needed, end, limit) = (self.top as usize + words, self.end as usize, self.limit as usize);
        if needed <= limit {
            self.end = (end + Self::STEP_WORDS).clamp(needed, limit) as u32;
            memory::zero(end..self.end as usize);
        }
        needed <= limit
    }

    pub fn free_words(&self) -> u32 {
        self.limit - self.top
    }

    pub(super) fn next_size(&self) -> usize {
        (2 * self.words as usize).clamp(FIRST_BUFFER_WORDS, MAX_BUFFER_WORDS)
    }

    /// A buffer whose first words are already taken, and their memory.
    pub(super) fn new(buffer: Range<usize>, taken: usize) -> (Tlab, Allocation) {
        let top = buffer.start + taken;
        let tlab = Tlab { top: top as u32, end: top as u32, limit: buffer.end as u32, words: buffer.len() as u32 };
        (tlab, Allocation::new(buffer.start..top))
    }
}

/// Memory for an object that has yet to be zeroed.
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

    /// To be called before the thread lets the collector run.
    #[inline]
    pub fn zeroed(self) -> Ref {
        let object = Ref(self.stale.start as u32);
        memory::zero(self.stale);
        object
    }
}
