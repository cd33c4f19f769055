//! The young collection: copies what is reachable in eden and one survivor space to the other, or to the old space.
//!
//! It goes depth first, so that an object's first child lands right behind it. The work list holds slots that still
//! refer to the from-space, each once; their objects are prefetched as they are listed. Promotion cannot fail, since
//! the old space has addresses to spare.

use std::ops::Range;

use super::cards::{self, CARD_WORDS};
use super::references::{self, Discovered, Tracer};
use super::roots::{Roots, for_each_strong};
use super::slot::{Elements, Slot};
use super::space::OLD_WORDS;
use super::{Layout, MARK_OFFSET, Ref, Shape, WORD, memory};

/// An object's age is the number of times that it has been copied to a survivor space.
pub const AGES: usize = 8;
/// Where the age is in a header that is read as one word: from bit 2 of the mark.
const AGE_SHIFT: usize = 8 * MARK_OFFSET + 2;
/// In place of the class of an object that has been copied. The copy is then in place of the mark.
const FORWARDED: u32 = 1;

const CARD_PREFETCH_DISTANCE: usize = 4;
/// How many slots from cards are listed before they are followed, to give their prefetches time.
const CARD_BATCH: usize = 32;

pub struct Plan {
    /// Includes eden and the occupied survivor space, and no other objects.
    pub from: Range<usize>,
    pub to: Range<usize>,
    pub old: Range<usize>,
    /// Objects of this age, which is less than [`AGES`], are promoted.
    pub tenuring_age: usize,
}

pub struct Outcome {
    pub survivors: Range<usize>,
    pub old: Range<usize>,
    /// The words copied, by the age that they had before.
    pub copied: [usize; AGES],
    pub any_pending: bool,
}

pub fn scavenge(plan: Plan, discovered: Discovered, roots: &mut dyn Roots) -> Outcome {
    let mut scavenger = Scavenger {
        from: FromSpace { start: plan.from.start as u32, words: plan.from.len() as u32 },
        to: plan.to.clone(),
        old_top: plan.old.end,
        tenuring_age: plan.tenuring_age,
        copied: [0; AGES],
        slots: Vec::with_capacity(1024),
        long_arrays: Vec::new(),
        discovered,
    };
    scavenger.scan_cards(plan.old.clone());
    for_each_strong(roots, |root| {
        if scavenger.from.contains(*root) {
            scavenger.trace_root(root);
        }
    });
    let any_pending = references::process(&mut scavenger, roots);
    Outcome {
        survivors: plan.to.start..scavenger.to.start,
        old: plan.old.start..scavenger.old_top,
        copied: scavenger.copied,
        any_pending,
    }
}

#[derive(Clone, Copy)]
struct FromSpace {
    start: u32,
    words: u32,
}

impl FromSpace {
    #[inline(always)]
    fn contains(self, object: Ref) -> bool {
        object.0.wrapping_sub(self.start) < self.words
    }
}

struct Scavenger {
    from: FromSpace,
    /// The free part of the survivor space.
    to: Range<usize>,
    old_top: usize,
    tenuring_age: usize,
    copied: [usize; AGES],
    /// Each with the object that it holds.
    slots: Vec<(Slot, Ref)>,
    long_arrays: Vec<Elements>,
    discovered: Discovered,
}

#[inline(always)]
fn forwarded(object: Ref) -> Option<Ref> {
    (object.get::<u32>(0) == FORWARDED).then(|| object.get_ref(MARK_OFFSET))
}

impl Scavenger {
    /// Traces from the old objects on dirty cards: from the whole of an instance, whose mark may be at its start, and
    /// from just the card's part of an array. The referent of an old reference object counts as strong.
    fn scan_cards(&mut self, old: Range<usize>) {
        let dirty = cards::take_dirty(old.clone());
        let mut position = old.start;
        for (index, &card) in dirty.iter().enumerate() {
            if let Some(&ahead) = dirty.get(index + CARD_PREFETCH_DISTANCE) {
                cards::prefetch(ahead as usize);
            }
            let start = card as usize * CARD_WORDS;
            let end = old.end.min(start + CARD_WORDS);
            position = position.max(cards::first_object(card as usize));
            while position < end {
                let (object, words) = cards::entry_at(position);
                match object.map(|object| (object, object.shape().layout)) {
                    None | Some((_, Layout::PrimitiveArray)) => {}
                    Some((instance, Layout::Instance)) => self.list_fields(instance),
                    Some((reference, Layout::Weak(_))) => {
                        self.list_fields(reference);
                        self.list(self.discovered.referent(reference));
                    }
                    Some((array, Layout::ReferenceArray)) => {
                        self.list_elements(Elements::of(array).within(start * WORD..end * WORD));
                        if position + words > end {
                            break;
                        }
                    }
                }
                position += words;
            }
            if self.slots.len() >= CARD_BATCH {
                self.drain();
            }
        }
        self.drain();
    }

    #[inline(never)]
    fn trace_root(&mut self, root: &mut Ref) {
        *root = self.evacuate(*root);
        self.drain();
    }

    #[inline(never)]
    fn drain(&mut self) {
        loop {
            while let Some((slot, object)) = self.slots.pop() {
                let copy = self.evacuate(object);
                slot.store(copy);
                if slot.0 >= OLD_WORDS.start * WORD && (copy.0 as usize) < OLD_WORDS.start {
                    slot.mark_card();
                }
            }
            let Some(elements) = self.long_arrays.pop() else { return };
            let piece = elements.first_piece(&mut self.long_arrays);
            self.list_elements(piece);
        }
    }

    /// The copy of an object of the from-space. If it is made now, its slots are listed.
    #[inline(always)]
    fn evacuate(&mut self, object: Ref) -> Ref {
        if let Some(copy) = forwarded(object) {
            return copy;
        }
        let shape = *object.shape();
        if shape.layout != Layout::Instance {
            return self.evacuate_other(object, shape);
        }
        let copy = self.copy(object, shape.words as usize);
        // Reading the original's fields need not wait for the copy to be written.
        for &offset in shape.references.iter().rev() {
            self.list_holding(Slot::of(copy, offset), Slot::of(object, offset).load());
        }
        copy
    }

    #[inline(always)]
    fn evacuate_other(&mut self, object: Ref, shape: Shape) -> Ref {
        let copy = self.copy(object, object.words());
        if shape.layout == Layout::ReferenceArray {
            let piece = Elements::of(copy).first_piece(&mut self.long_arrays);
            self.list_elements(piece);
        } else if let Layout::Weak(strength) = shape.layout {
            self.list_fields(copy);
            if let Some(referent) = self.discovered.discover(copy, strength) {
                self.list(referent);
            }
        }
        copy
    }

    /// Copies an object to the space for its age, and forwards the original.
    #[inline(always)]
    fn copy(&mut self, object: Ref, words: usize) -> Ref {
        let mut header = object.get::<u64>(0);
        let age = (header >> AGE_SHIFT) as usize % AGES;
        self.copied[age] += words;
        let position;
        if age < self.tenuring_age && self.to.start + words <= self.to.end {
            position = self.to.start;
            self.to.start += words;
            header += 1 << AGE_SHIFT;
        } else {
            position = self.old_top;
            self.old_top += words;
            cards::record_object(position, words);
        }
        let copy = Ref(position as u32);
        memory::copy_object(object.0 as usize, position, words);
        copy.set(0, header);
        object.set(0, u64::from(copy.0) << (8 * MARK_OFFSET) | u64::from(FORWARDED));
        copy
    }

    #[inline(always)]
    fn list_fields(&mut self, instance: Ref) {
        for &offset in instance.shape().references.iter().rev() {
            self.list(Slot::of(instance, offset));
        }
    }

    #[inline(always)]
    fn list_elements(&mut self, elements: Elements) {
        for slot in elements.slots().rev() {
            self.list(slot);
        }
    }

    #[inline(always)]
    fn list(&mut self, slot: Slot) {
        self.list_holding(slot, slot.load());
    }

    #[inline(always)]
    fn list_holding(&mut self, slot: Slot, object: Ref) {
        if self.from.contains(object) {
            memory::prefetch(object.address());
            self.slots.push((slot, object));
        }
    }
}

impl Tracer for Scavenger {
    fn discovered(&mut self) -> &mut Discovered {
        &mut self.discovered
    }

    fn reached(&self, object: Ref) -> Option<Ref> {
        if self.from.contains(object) { forwarded(object) } else { Some(object) }
    }

    fn revive(&mut self, slot: Slot) {
        self.list(slot);
        self.drain();
    }
}
