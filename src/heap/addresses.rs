//! The addresses that a heap maps: only as many as its maximum calls for, so that it can run under `ulimit -v`.

use std::io;
use std::ops::Range;

use super::WORD;
use super::address_space::{CARDS, LIVE_MAP, OBJECT_STARTS};
use super::cards::CARD_WORDS;
use super::live_map::Card;
use super::memory::{self, HUGE_PAGE, MIB, Reservation};
use super::space::{EDEN_START, OLD_WORDS, SURVIVOR_STARTS, YOUNG_WORDS};

/// What the old space has beyond the heap's maximum: for the gaps that a shared collection leaves, and for the objects
/// that are made where no collection can run.
pub const OLD_SPARE_WORDS: usize = 128 * MIB;

pub struct Addresses {
    /// The end of the words that the old space may use.
    pub old_end: usize,
    reservations: Vec<Reservation>,
}

impl Addresses {
    /// Room for this many words in each survivor space, in eden and in the old space.
    pub fn new(survivors: usize, eden: usize, old: usize) -> io::Result<Addresses> {
        let mut addresses = Addresses { old_end: OLD_WORDS.start, reservations: vec![Reservation::new(CARDS)?] };
        for (start, words) in [(SURVIVOR_STARTS[0], survivors), (EDEN_START, eden), (SURVIVOR_STARTS[1], survivors)] {
            let space = start..(start + words).next_multiple_of(HUGE_PAGE);
            addresses.reserve(0, WORD * CARD_WORDS, space.clone())?;
            memory::prefer_huge_pages(space);
        }
        addresses.reserve(LIVE_MAP.start, size_of::<Card>(), YOUNG_WORDS)?;
        addresses.extend_old(old + OLD_SPARE_WORDS)?;
        Ok(addresses)
    }

    /// Makes room for this many more words in the old space, or for as many as it can ever have.
    pub fn extend_old(&mut self, words: usize) -> io::Result<()> {
        let added = self.old_end..(self.old_end + words).next_multiple_of(HUGE_PAGE).min(OLD_WORDS.end);
        if added.is_empty() {
            return Ok(());
        }
        self.reserve(0, WORD * CARD_WORDS, added.clone())?;
        self.reserve(OBJECT_STARTS.start, size_of::<u32>(), added.clone())?;
        self.reserve(LIVE_MAP.start, size_of::<Card>(), added.clone())?;
        // Like eden, the old space starts with small pages, so only a heap that grows pays for huge ones.
        memory::prefer_huge_pages(added.start + HUGE_PAGE..added.end);
        self.old_end = added.end;
        Ok(())
    }

    /// Maps the part for these words of a table that has an entry for each card. The heap itself is such a table.
    fn reserve(&mut self, table: usize, entry_bytes: usize, words: Range<usize>) -> io::Result<()> {
        let entry = |position: usize| table + position / CARD_WORDS * entry_bytes;
        self.reservations.push(Reservation::new(entry(words.start)..entry(words.end))?);
        Ok(())
    }
}
