//! Cards: which parts of the old space may refer to young objects, and how to find the objects there.
//!
//! The old space is a sequence of objects and gaps. A gap's header has no class, and its size in place of the mark.

use std::ops::Range;

use super::address_space::{CARDS, OBJECT_STARTS};
use super::{CARD_SHIFT, MARK_OFFSET, Ref, WORD, memory};

pub const CARD_WORDS: usize = (1 << CARD_SHIFT) / WORD;

/// The cards that these words lie on.
pub fn covering(words: Range<usize>) -> Range<usize> {
    words.start / CARD_WORDS..words.end.div_ceil(CARD_WORDS)
}

/// Cleans the cards of these words, and tells which were dirty, in ascending order.
pub fn take_dirty(words: Range<usize>) -> Vec<u32> {
    /// How many cards are found clean in one step.
    const GROUP: usize = 64;
    let cards = covering(words);
    let first = cards.start / GROUP * GROUP;
    // SAFETY: the table has a byte for each card of the heap, and no other thread runs during a collection.
    let groups: &mut [[u64; GROUP / WORD]] =
        unsafe { std::slice::from_raw_parts_mut((CARDS.start + first) as _, (cards.end - first).div_ceil(GROUP)) };
    let mut dirty = Vec::new();
    for (group, start) in groups.iter_mut().zip((first..).step_by(GROUP)) {
        if group.iter().fold(0, |any, marks| any | marks) == 0 {
            continue;
        }
        for (mut marks, start) in std::mem::take(group).into_iter().zip((start..).step_by(WORD)) {
            // A dirty card is 1, so it has one bit here.
            while marks != 0 {
                dirty.push(start as u32 + marks.trailing_zeros() / u8::BITS);
                marks &= marks - 1;
            }
        }
    }
    dirty
}

#[inline(always)]
fn start_entry(card: usize) -> usize {
    OBJECT_STARTS.start + card * size_of::<u32>()
}

/// Where the object or gap that covers the first word of this card of the old space starts.
#[inline(always)]
pub fn first_object(card: usize) -> usize {
    Ref::NULL.get::<u32>(start_entry(card)) as usize
}

#[inline(always)]
pub fn prefetch(card: usize) {
    memory::prefetch(start_entry(card));
    (card << CARD_SHIFT..(card + 1) << CARD_SHIFT).step_by(64).for_each(memory::prefetch);
}

/// Notes an object or a gap of the old space.
#[inline(always)]
pub fn record_object(start: usize, words: usize) {
    let mut boundary = start.next_multiple_of(CARD_WORDS);
    while boundary < start + words {
        Ref::NULL.set(start_entry(boundary / CARD_WORDS), start as u32);
        boundary += CARD_WORDS;
    }
}

/// Notes all the objects and gaps that make up these words.
pub fn record_objects(words: Range<usize>) {
    let mut position = words.start;
    while position < words.end {
        let (_, size) = entry_at(position);
        record_object(position, size);
        position += size;
    }
}

pub fn make_gap(words: Range<usize>) {
    let header = Ref(words.start as u32);
    header.set(0, 0u32);
    header.set(MARK_OFFSET, words.len() as u32);
    record_object(words.start, words.len());
}

/// The object that starts here, or `None` for a gap, and its size.
#[inline(always)]
pub fn entry_at(position: usize) -> (Option<Ref>, usize) {
    let object = Ref(position as u32);
    match object.get::<u32>(0) {
        0 => (None, object.get::<u32>(MARK_OFFSET) as usize),
        _ => (Some(object), object.words()),
    }
}
