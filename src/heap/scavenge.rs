//! The young collection: copies what is reachable in eden and one survivor space to the other, or to the old space.
//!
//! The work list holds slots that still refer to the from-space. Among objects that lie close together it goes depth
//! first, so that they stay together, with an object's first child right behind it. An object that lies elsewhere is a
//! cache miss, and waits in a queue while it is prefetched. Promotion cannot fail, since the old space has addresses to
//! spare.
//!
//! When threads share the work, the one that swaps an object's header out copies the object.

use std::ops::Range;
use std::sync::atomic::Ordering::Relaxed;

use super::cards::{self, CARD_WORDS};
use super::copy_space::{CopyBuffer, CopySpace};
use super::memory::{self, KIB};
use super::references::{self, Discovered, Tracer};
use super::roots::{Roots, for_each_strong};
use super::slot::{Elements, Slot};
use super::space::OLD_WORDS;
use super::work::{Pool, PrefetchQueue, SHARING_INTERVAL, WorkList, with_helpers};
use super::{Layout, MARK_OFFSET, Ref, Shape, WORD};

/// An object's age is the number of times that it has been copied to a survivor space.
pub const AGES: usize = 8;
/// Where the age is in a header that is read as one word: from bit 2 of the mark.
const AGE_SHIFT: usize = 8 * MARK_OFFSET + 2;
/// In place of the class of an object that has been copied. The copy is then in place of the mark, or null for the
/// moment that another thread needs to find room for it.
const FORWARDED: u32 = 1;

/// An object this close to the one before is taken to belong to the same structure. Copying it at once may miss the
/// cache, but the program will then find the structure in one piece.
const NEAR_WORDS: u32 = 256 * KIB as u32;

const CARD_PREFETCH_DISTANCE: usize = 4;
/// How many slots from cards are listed before they are followed, to give their prefetches time.
const CARD_BATCH: usize = 256;
const CARDS_IN_TASK: usize = 512;

pub struct Plan {
    /// Includes eden and the occupied survivor space, and no other objects.
    pub from: Range<usize>,
    pub to: Range<usize>,
    pub old: Range<usize>,
    /// Objects of this age, which is less than [`AGES`], are promoted.
    pub tenuring_age: usize,
    pub helpers: usize,
}

pub struct Outcome {
    pub survivors: Range<usize>,
    pub old: Range<usize>,
    /// The words copied, by the age that they had before.
    pub copied: [usize; AGES],
    pub any_pending: bool,
}

pub fn scavenge(plan: Plan, discovered: Discovered, roots: &mut dyn Roots) -> Outcome {
    if plan.helpers == 0 { run::<false>(plan, discovered, roots) } else { run::<true>(plan, discovered, roots) }
}

fn run<const SHARED: bool>(plan: Plan, discovered: Discovered, roots: &mut dyn Roots) -> Outcome {
    let (survivors, old) = (CopySpace::new(plan.to.clone()), CopySpace::new(plan.old.end..OLD_WORDS.end));
    let new_scavenger = || Scavenger::<SHARED> {
        from: FromSpace { start: plan.from.start as u32, words: plan.from.len() as u32 },
        survivors: CopyBuffer::new(&survivors),
        old: CopyBuffer::new(&old),
        tenuring_age: plan.tenuring_age,
        copied: [0; AGES],
        work: WorkList::default(),
        discovered: discovered.clone(),
    };
    let dirty = cards::take_dirty(plan.old.clone());
    let mut scavenger = new_scavenger();
    for_each_strong(roots, |root| {
        if scavenger.from.contains(*root) {
            scavenger.evacuate_root(root);
        }
    });
    let from_roots = Task::Slots(std::mem::take(&mut scavenger.work));
    let pool = Pool::new(dirty.chunks(CARDS_IN_TASK).rev().map(Task::Cards).chain([from_roots]).collect());
    let help = || {
        let mut helper = new_scavenger();
        helper.serve(&pool, &plan.old);
        (helper.copied, helper.discovered)
    };
    for (copied, discovered) in with_helpers(plan.helpers, help, || scavenger.serve(&pool, &plan.old)) {
        scavenger.copied.iter_mut().zip(copied).for_each(|(total, words)| *total += words);
        scavenger.discovered.absorb(discovered);
    }
    let any_pending = references::process(&mut scavenger, roots);
    let copied = scavenger.copied;
    drop(scavenger);
    Outcome { survivors: plan.to.start..survivors.top(), old: plan.old.start..old.top(), copied, any_pending }
}

enum Task<'c> {
    Cards(&'c [u32]),
    Slots(WorkList<(Slot, Ref)>),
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

struct Scavenger<'s, const SHARED: bool> {
    from: FromSpace,
    survivors: CopyBuffer<'s>,
    old: CopyBuffer<'s>,
    tenuring_age: usize,
    copied: [usize; AGES],
    /// Each slot with the object that it holds.
    work: WorkList<(Slot, Ref)>,
    discovered: Discovered,
}

/// The copy that a header names, if its object has been copied.
#[inline(always)]
fn forwarded(header: u64) -> Option<Ref> {
    (header as u32 == FORWARDED).then_some(Ref((header >> (8 * MARK_OFFSET)) as u32))
}

#[inline(always)]
fn forwarding_to(copy: Ref) -> u64 {
    u64::from(copy.0) << (8 * MARK_OFFSET) | u64::from(FORWARDED)
}

/// The copy of an object that another thread has claimed.
#[cold]
fn await_copy(object: Ref) -> Ref {
    loop {
        match forwarded(object.header().load(Relaxed)).and_then(Ref::non_null) {
            Some(copy) => return copy,
            None => std::thread::yield_now(),
        }
    }
}

impl<const SHARED: bool> Scavenger<'_, SHARED> {
    fn serve(&mut self, pool: &Pool<Task>, old: &Range<usize>) {
        pool.serve(|task| {
            match task {
                Task::Cards(dirty) => self.scan_cards(dirty, old, pool),
                Task::Slots(work) => self.work = work,
            }
            self.drain(Some(pool));
        });
    }

    /// Traces from the old objects on dirty cards: from the whole of an instance, whose mark may be at its start, and
    /// from just the card's part of an array. The referent of an old reference object counts as strong.
    /// Two threads may both come to an instance, and then store the same values in it.
    fn scan_cards(&mut self, dirty: &[u32], old: &Range<usize>, pool: &Pool<Task>) {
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
            if self.work.items.len() >= CARD_BATCH {
                self.drain(Some(pool));
            }
        }
    }

    #[inline(never)]
    fn evacuate_root(&mut self, root: &mut Ref) {
        *root = self.evacuate(*root);
    }

    #[inline(never)]
    fn drain(&mut self, pool: Option<&Pool<Task>>) {
        let (mut queue, mut latest, mut steps) = (PrefetchQueue::new(), Ref::NULL, 0u32);
        loop {
            let (slot, object) = match self.work.items.pop() {
                Some(entry) if entry.1.0.wrapping_sub(latest.0).wrapping_add(NEAR_WORDS) < 2 * NEAR_WORDS => entry,
                Some(entry) => {
                    memory::prefetch_object(entry.1);
                    let Some(oldest) = queue.push(entry) else { continue };
                    oldest
                }
                None if let Some(elements) = self.work.long_arrays.pop() => {
                    let piece = elements.first_piece(&mut self.work.long_arrays);
                    self.list_elements(piece);
                    continue;
                }
                None if let Some(oldest) = queue.pop() => oldest,
                None => return,
            };
            latest = object;
            let copy = self.evacuate(object);
            slot.store(copy);
            if slot.0 >= OLD_WORDS.start * WORD && (copy.0 as usize) < OLD_WORDS.start {
                slot.mark_card();
            }
            steps = steps.wrapping_add(1);
            if SHARED && steps.is_multiple_of(SHARING_INTERVAL) {
                pool.inspect(|pool| pool.offer(|| self.work.split().map(Task::Slots)));
            }
        }
    }

    /// The copy of an object of the from-space. If it is made now, its slots are listed.
    #[inline(always)]
    fn evacuate(&mut self, object: Ref) -> Ref {
        let header = object.header().load(Relaxed);
        if let Some(copy) = forwarded(header) {
            return if SHARED && copy.is_null() { await_copy(object) } else { copy };
        }
        if SHARED && object.header().compare_exchange(header, forwarding_to(Ref::NULL), Relaxed, Relaxed).is_err() {
            return await_copy(object);
        }
        let shape = Shape::named_by(header);
        if shape.layout != Layout::Instance {
            return self.evacuate_other(object, header, shape);
        }
        let copy = self.copy(object, header, shape.words as usize);
        // Reading the original's fields need not wait for the copy to be written.
        for &offset in shape.references.iter().rev() {
            self.list_holding(Slot::of(copy, offset), Slot::of(object, offset).load());
        }
        copy
    }

    #[inline(always)]
    fn evacuate_other(&mut self, object: Ref, header: u64, shape: &Shape) -> Ref {
        let copy = self.copy(object, header, shape.words_of(object));
        if shape.layout == Layout::ReferenceArray {
            let piece = Elements::of(copy).first_piece(&mut self.work.long_arrays);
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
    fn copy(&mut self, object: Ref, header: u64, words: usize) -> Ref {
        let age = (header >> AGE_SHIFT) as usize % AGES;
        self.copied[age] += words;
        let (position, header) = match (age < self.tenuring_age).then(|| self.place_survivor(words)).flatten() {
            Some(position) => (position, header + (1 << AGE_SHIFT)),
            None => {
                let position = self.old.allocate(words).expect("the old space has addresses to spare");
                cards::record_object(position, words);
                (position, header)
            }
        };
        let copy = Ref(position as u32);
        memory::copy_body(object.0 as usize, position, words);
        copy.set(0, header);
        object.header().store(forwarding_to(copy), Relaxed);
        copy
    }

    #[inline(always)]
    fn place_survivor(&mut self, words: usize) -> Option<usize> {
        let position = self.survivors.allocate(words);
        if position.is_none() && words < KIB {
            // The space is full, so there is no need to ask again.
            self.tenuring_age = 0;
        }
        position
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
            self.work.items.push((slot, object));
        }
    }
}

impl<const SHARED: bool> Tracer for Scavenger<'_, SHARED> {
    fn discovered(&mut self) -> &mut Discovered {
        &mut self.discovered
    }

    fn reached(&self, object: Ref) -> Option<Ref> {
        if self.from.contains(object) { forwarded(object.get(0)) } else { Some(object) }
    }

    fn revive(&mut self, slot: Slot) {
        self.list(slot);
        self.drain(None);
    }
}
