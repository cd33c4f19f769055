//! A full collection's table of the heap: a bit for each live word, and for each card where its live words go.
//! An object's new place follows from these alone, so compaction takes one pass (Kermany and Petrank, "The
//! Compressor", 2006). The table is zero between collections.

use std::ops::Range;
use std::sync::atomic::Ordering::Relaxed;
use std::sync::atomic::{AtomicU32, AtomicU64};

use super::Ref;
use super::address_space::LIVE_MAP;
use super::cards::{self, CARD_WORDS};
use super::memory::{self, MIB, PAGE, words_of};
use super::space::OLD_WORDS;

/// A part of the table up to this size is zeroed and kept, which is quicker than faulting it in again.
const MAX_KEPT_WORDS: usize = MIB;

#[repr(C)]
pub struct Card {
    live: AtomicU64,
    /// The new position of the first live word.
    pub destination: AtomicU32,
    /// No object that starts on this card refers to one of a higher [`rank`].
    pub highest_rank: AtomicU32,
}

impl Card {
    /// A bit for each word.
    #[inline(always)]
    pub fn live(&self) -> u64 {
        self.live.load(Relaxed)
    }

    /// Answers with the bits as they were.
    #[inline(always)]
    fn add_live<const SHARED: bool>(&self, bits: u64) -> u64 {
        if SHARED {
            return self.live.fetch_or(bits, Relaxed);
        }
        let before = self.live();
        self.live.store(before | bits, Relaxed);
        before
    }

    /// How many live words of this card lie before the position.
    #[inline(always)]
    pub fn live_before(&self, position: usize) -> u32 {
        (self.live() & !(u64::MAX << (position % CARD_WORDS))).count_ones()
    }
}

/// Orders objects as compaction does: the old ones by address, then the young ones.
#[inline(always)]
pub fn rank(object: Ref) -> u32 {
    object.0.wrapping_sub(OLD_WORDS.start as u32)
}

/// Access to the table. A collection makes one, and no other exists meanwhile.
pub struct LiveMap(());

impl LiveMap {
    const CARDS: *const Card = LIVE_MAP.start as _;

    pub fn new() -> LiveMap {
        LiveMap(())
    }

    /// The entry for the card that this position is on.
    #[inline(always)]
    pub fn at(&self, position: usize) -> &Card {
        // SAFETY: the table has an entry for every position in the heap, and only `clear` writes it other than atomically.
        unsafe { &*Self::CARDS.add(position / CARD_WORDS) }
    }

    #[inline(always)]
    pub fn is_live(&self, object: Ref) -> bool {
        self.at(object.0 as usize).live() >> (object.0 as usize % CARD_WORDS) & 1 != 0
    }

    /// Sets the bits of an object of this size. Answers `false` if it was live already.
    #[inline(always)]
    pub fn claim<const SHARED: bool>(&self, object: Ref, words: usize) -> bool {
        let (start, first) = (object.0 as usize, object.0 as usize % CARD_WORDS);
        let lowest = |count: usize| u64::MAX >> CARD_WORDS.saturating_sub(count);
        if self.at(start).add_live::<SHARED>(lowest(words) << first) >> first & 1 != 0 {
            return false;
        }
        let mut position = start - first + CARD_WORDS;
        while position < start + words {
            self.at(position).add_live::<SHARED>(lowest(start + words - position));
            position += CARD_WORDS;
        }
        true
    }

    /// The first of these words that is live, or that is dead; failing that, their end.
    #[inline(always)]
    pub fn find(&self, words: Range<usize>, live: bool) -> usize {
        let mut position = words.start;
        while position < words.end {
            let bits = self.at(position).live();
            let matches = if live { bits } else { !bits } >> (position % CARD_WORDS);
            if matches != 0 {
                return words.end.min(position + matches.trailing_zeros() as usize);
            }
            position += CARD_WORDS - position % CARD_WORDS;
        }
        words.end
    }

    /// The stretches of live or of dead words among these.
    pub fn runs(&self, mut words: Range<usize>, live: bool) -> impl Iterator<Item = Range<usize>> {
        std::iter::from_fn(move || {
            let start = self.find(words.clone(), live);
            words.start = self.find(start..words.end, !live);
            (start < words.end).then_some(start..words.start)
        })
    }

    #[inline(always)]
    pub fn destination(&self, object: Ref) -> Ref {
        let card = self.at(object.0 as usize);
        Ref(card.destination.load(Relaxed) + card.live_before(object.0 as usize))
    }

    /// Zeroes the entries of these words, and perhaps others.
    pub fn clear(&mut self, words: Range<usize>) {
        let cards = cards::covering(words);
        let address = |card| LIVE_MAP.start + card * size_of::<Card>();
        let entries = words_of(address(cards.start)..address(cards.end));
        if entries.len() <= MAX_KEPT_WORDS {
            memory::zero(entries);
        } else {
            memory::release(entries.start / PAGE * PAGE..entries.end.next_multiple_of(PAGE));
        }
    }
}
