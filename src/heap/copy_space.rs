//! Room for the copies that a young collection makes. Each of its threads takes that a buffer at a time.

use std::ops::Range;
use std::sync::atomic::AtomicUsize;
use std::sync::atomic::Ordering::Relaxed;

use super::cards;
use super::memory::KIB;
use super::space::OLD_WORDS;

const BUFFER_WORDS: usize = 128 * KIB;
/// A buffer with this much left is kept, and an object that does not fit in it is placed by itself.
const MAX_WASTE: usize = BUFFER_WORDS / 32;

/// The free words of the survivor space or of the old space.
pub struct CopySpace {
    top: AtomicUsize,
    end: usize,
}

impl CopySpace {
    pub fn new(free: Range<usize>) -> CopySpace {
        CopySpace { top: free.start.into(), end: free.end }
    }

    pub fn top(&self) -> usize {
        self.top.load(Relaxed)
    }

    /// At least `least` words, and at most `most`.
    fn claim(&self, least: usize, most: usize) -> Option<Range<usize>> {
        let end = |top: usize| self.end.min(top + most);
        let start = self.top.try_update(Relaxed, Relaxed, |top| (top + least <= self.end).then(|| end(top))).ok()?;
        Some(start..end(start))
    }

    /// Succeeds if nothing has been claimed since these words were, as is always so for a thread that is alone.
    fn take_back(&self, words: &Range<usize>) -> bool {
        self.top.compare_exchange(words.end, words.start, Relaxed, Relaxed).is_ok()
    }
}

/// One thread's part of a [`CopySpace`].
pub struct CopyBuffer<'s> {
    space: &'s CopySpace,
    free: Range<usize>,
}

impl CopyBuffer<'_> {
    pub fn new(space: &CopySpace) -> CopyBuffer<'_> {
        CopyBuffer { space, free: 0..0 }
    }

    /// `None` if the space is too full.
    #[inline(always)]
    pub fn allocate(&mut self, words: usize) -> Option<usize> {
        if self.free.start + words > self.free.end {
            return self.allocate_slowly(words);
        }
        self.free.start += words;
        Some(self.free.start - words)
    }

    #[cold]
    fn allocate_slowly(&mut self, words: usize) -> Option<usize> {
        if self.space.take_back(&self.free) {
            self.free = 0..0;
        } else if self.free.len() > MAX_WASTE {
            return self.space.claim(words, words).map(|place| place.start);
        }
        let fresh = self.space.claim(words, words + BUFFER_WORDS)?;
        abandon(std::mem::replace(&mut self.free, fresh.start + words..fresh.end));
        Some(fresh.start)
    }
}

impl Drop for CopyBuffer<'_> {
    fn drop(&mut self) {
        if !self.space.take_back(&self.free) {
            abandon(self.free.clone());
        }
    }
}

/// Only the old space is ever walked.
fn abandon(words: Range<usize>) {
    if !words.is_empty() && OLD_WORDS.contains(&words.start) {
        cards::make_gap(words);
    }
}
