//! Stretches of memory that fill from the bottom, and where they lie.

use std::ops::Range;

use super::address_space::{OLD, YOUNG};
use super::allocation::Allocation;
use super::memory::{self, HUGE_PAGE, MIB, words_of};

pub const YOUNG_WORDS: Range<usize> = words_of(YOUNG);
pub const OLD_WORDS: Range<usize> = words_of(OLD);

/// Eden lies between the survivor spaces, so that it forms one range with either of them. It starts short of a huge
/// page's boundary, so that a program that allocates little touches only small pages.
pub const EDEN_START: usize = YOUNG_WORDS.start + 256 * MIB - MIB;
pub const SURVIVOR_STARTS: [usize; 2] = [YOUNG_WORDS.start, YOUNG_WORDS.end - 254 * MIB];
pub const MAX_EDEN_WORDS: usize = 512 * MIB;

pub struct Space {
    /// Where the memory starts. The objects start there too, except under stress.
    base: usize,
    pub start: usize,
    pub top: usize,
    /// The memory from here on is zero, and not resident.
    touched: usize,
    /// The memory below this is mapped from a file, whose bytes would come back if it were released.
    file_end: usize,
}

impl Space {
    pub fn new(base: usize) -> Space {
        Space { base, start: base, top: base, touched: base, file_end: base }
    }

    /// A space whose first words are already there, mapped from a file.
    pub fn mapped(base: usize, words: usize) -> Space {
        let file_end = (base + words).next_multiple_of(memory::PAGE);
        Space { base, start: base, top: base + words, touched: file_end, file_end }
    }

    pub fn objects(&self) -> Range<usize> {
        self.start..self.top
    }

    pub fn used(&self) -> usize {
        self.top - self.start
    }

    pub fn resident(&self) -> usize {
        self.touched - self.base
    }

    pub fn allocate(&mut self, words: usize) -> Allocation {
        let fresh = self.touched;
        let place = self.take(words);
        Allocation::new(place.start..place.end.min(fresh))
    }

    /// Words that may hold anything.
    pub fn take(&mut self, words: usize) -> Range<usize> {
        self.top += words;
        self.touched = self.touched.max(self.top);
        self.top - words..self.top
    }

    /// Records where a collection has left this space's objects.
    pub fn set_objects(&mut self, objects: Range<usize>) {
        (self.start, self.top) = (objects.start, objects.end);
        self.touched = self.touched.max(self.top);
    }

    pub fn clear(&mut self) {
        (self.start, self.top) = (self.base, self.base);
    }

    /// Gives back the memory that is not needed to hold this many words. Huge pages are kept whole.
    pub fn trim(&mut self, words: usize) {
        let keep = (self.start + words).max(self.top).max(self.file_end).next_multiple_of(HUGE_PAGE);
        if keep < self.touched {
            memory::release(keep..self.touched.next_multiple_of(HUGE_PAGE));
            self.touched = keep;
        }
    }
}
