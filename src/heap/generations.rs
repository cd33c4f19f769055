//! The heap as a whole: where an object goes, and which collection runs.

use std::io;
use std::time::{Duration, Instant};

use rustix::time::{ClockId, clock_gettime};

use super::address_space::{OLD, YOUNG};
use super::addresses::{Addresses, OLD_SPARE_WORDS};
use super::allocation::{Allocation, MAX_BUFFERED_OBJECT_WORDS, Tlab};
use super::cards::{self, CARD_WORDS};
use super::live_map::LiveMap;
use super::mark_live::mark_live;
use super::memory::{self, KIB, MIB};
use super::policy::{Policy, SURVIVOR_PARTS};
use super::references::Discovered;
use super::space::{EDEN_START, OLD_WORDS, SURVIVOR_STARTS, Space};
use super::{Ref, ReferenceFields, Roots, WORD, compact, scavenge};

/// Leaves the old space addresses enough to take in the whole young space when it is at its limit.
pub const MAX_HEAP_BYTES: usize = (OLD.end - OLD.start) - (YOUNG.end - YOUNG.start);

/// An automatic full collection may leave dead one part in this many of what is live or free, to move less.
const WASTE_PARTS: usize = 16;

/// Under stress eden is this small, plus a share of the old space, whose cards each collection has to read.
const STRESS_EDEN_WORDS: usize = 16 * KIB;
const STRESS_EDEN_PARTS: usize = 1024;
/// Under stress eden moves through this many words, so that its poison lasts.
const STRESS_EDEN_TRAVEL: usize = 4 * MIB;
/// Under stress one collection in this many is full.
const STRESS_FULL_PERIOD: u64 = 64;
/// Under stress one collection in this many is shared among threads, however little it has to do.
const STRESS_SHARING_PERIOD: u64 = 15;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Collection {
    /// Makes room for an allocation that failed. It becomes a full collection if the old space needs one.
    Young { wanted_words: usize },
    /// Leaves exactly the live objects, all in the old space.
    Full,
    /// A full collection that also clears soft references. If the next allocation fails, memory has run out.
    LastResort,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum CollectionKind {
    Young,
    Full,
}

#[derive(Clone, Copy, Debug)]
pub struct Report {
    pub kind: CollectionKind,
    pub bytes_before: usize,
    pub bytes_after: usize,
    /// [`Heap::committed_bytes`] afterwards.
    pub capacity: usize,
    pub duration: Duration,
    /// Whether references were added to [`Roots::pending_references`].
    pub references_pending: bool,
}

/// The processor time that this thread has used. Unlike a pause, it does not grow when the thread is preempted.
fn thread_time() -> Duration {
    clock_gettime(ClockId::ThreadCPUTime).try_into().unwrap_or_default()
}

fn stress_eden_words(old_words: usize) -> usize {
    STRESS_EDEN_WORDS + old_words / STRESS_EDEN_PARTS
}

enum Place {
    Eden,
    Old,
}

/// The Java heap. Its addresses are fixed, so a process has one at a time.
pub struct Heap {
    max_words: usize,
    eden: Space,
    eden_capacity: usize,
    survivors: Space,
    /// The other survivor space, which is empty between collections.
    spare: Space,
    old: Space,
    /// The old space's size when it was last known to hold little garbage.
    old_baseline: usize,
    /// How many words of a snapshot have yet to be entered in the table of object starts.
    unrecorded_words: usize,
    policy: Policy,
    reference_fields: ReferenceFields,
    stress: bool,
    collections: u64,
    after_last_resort: bool,
    resumed_at: Instant,
    addresses: Addresses,
}

impl Heap {
    /// A heap whose young and old objects together take at most `max_bytes`, or [`MAX_HEAP_BYTES`] if that is less.
    pub fn new(max_bytes: usize) -> io::Result<Heap> {
        let max_words = max_bytes.min(MAX_HEAP_BYTES) / WORD;
        let policy = Policy::new(max_words);
        let eden_words = policy.largest_eden().max(STRESS_EDEN_TRAVEL + stress_eden_words(max_words));
        let addresses = Addresses::new(eden_words / SURVIVOR_PARTS, eden_words, max_words)?;
        let mut heap = Heap {
            max_words,
            eden: Space::new(EDEN_START),
            eden_capacity: 0,
            survivors: Space::new(SURVIVOR_STARTS[0]),
            spare: Space::new(SURVIVOR_STARTS[1]),
            old: Space::new(OLD_WORDS.start),
            old_baseline: 0,
            unrecorded_words: 0,
            policy,
            reference_fields: ReferenceFields::default(),
            stress: false,
            collections: 0,
            after_last_resort: false,
            resumed_at: Instant::now(),
            addresses,
        };
        heap.fit_young_space();
        Ok(heap)
    }

    /// Must precede the first collection that meets a reference object, also in a heap that has adopted a snapshot.
    pub fn set_reference_fields(&mut self, fields: ReferenceFields) {
        self.reference_fields = fields;
    }

    /// Under stress, collections are frequent, move every object that they can, and poison the memory left behind.
    pub fn set_stress(&mut self, stress: bool) {
        self.stress = stress;
        if stress {
            // Without the further addresses, old objects merely move less often.
            _ = self.addresses.extend_old(OLD_WORDS.len());
        }
        self.fit_young_space();
    }

    /// Lets a collection with much to do use up to this many threads.
    pub fn set_processors(&mut self, count: usize) {
        self.policy.processors = count;
    }

    pub fn used_bytes(&self) -> usize {
        self.used_words() * WORD
    }

    /// The memory that the heap holds or is ready to use without a collection.
    pub fn committed_bytes(&self) -> usize {
        let young = self.eden_capacity + self.survivors.resident() + self.spare.resident();
        (young + self.old.resident()).min(self.max_words).max(self.used_words()) * WORD
    }

    pub fn max_bytes(&self) -> usize {
        self.max_words * WORD
    }

    /// The memory at the start of [`OLD`] that holds every object after a [`Collection::Full`].
    pub fn old_bytes(&self) -> &[u8] {
        // SAFETY: the old space is mapped, and the collector cannot run while the heap is borrowed.
        unsafe { std::slice::from_raw_parts(OLD.start as *const u8, self.old.top * WORD - OLD.start) }
    }

    /// Takes over another heap's [`old_bytes`](Heap::old_bytes), which the caller has mapped at the start of [`OLD`].
    pub fn adopt(&mut self, bytes: usize) {
        assert_eq!(self.used_words(), 0, "only an empty heap can adopt a snapshot");
        let words = bytes / WORD;
        self.old = Space::mapped(OLD_WORDS.start, words);
        (self.old_baseline, self.unrecorded_words) = (words, words);
        self.policy.set_old_limit(words);
        self.fit_young_space();
    }

    /// Memory for an object that does not fit in the thread's buffer, which may be refilled. `None` calls for a
    /// collection, after which the caller should try again before other threads can take the room.
    pub fn allocate(&mut self, tlab: &mut Tlab, words: usize, has_references: bool) -> Option<Allocation> {
        if self.policy.is_thrashing() {
            if self.after_last_resort {
                self.policy.forget_thrashing();
            }
            return None;
        }
        Some(match self.place(words)? {
            Place::Eden if words > MAX_BUFFERED_OBJECT_WORDS => self.eden.allocate(words),
            Place::Eden => {
                let size = tlab.next_size().max(words).min(self.eden_capacity - self.eden.used());
                let allocation;
                (*tlab, allocation) = Tlab::new(self.eden.take(size), words);
                allocation
            }
            Place::Old => {
                let allocation = self.allocate_beyond_limit(words, has_references);
                if self.old.used() > self.policy.old_limit {
                    self.policy.set_old_limit(self.old.used());
                }
                allocation
            }
        })
    }

    /// Memory for an object that is needed where no collection can run, or after memory has run out.
    pub fn allocate_beyond_limit(&mut self, words: usize, has_references: bool) -> Allocation {
        let start = self.old.top;
        assert!(start + words < self.addresses.old_end, "the old space has run out of addresses");
        cards::record_object(start, words);
        if has_references {
            // Compiled code marks no cards as it fills in a new object.
            Ref(start as u32).mark_cards(0..words * WORD);
        }
        let allocation = self.old.allocate(words);
        self.fit_young_space();
        allocation
    }

    /// All other threads must be stopped, and every [`Tlab`] reset.
    pub fn collect(&mut self, request: Collection, roots: &mut dyn Roots) -> Report {
        let (started_at, bytes_before) = (Instant::now(), self.used_bytes());
        cards::record_objects(OLD_WORDS.start..OLD_WORDS.start + std::mem::take(&mut self.unrecorded_words));
        let worked_before = thread_time();
        self.collections += 1;
        self.after_last_resort = request == Collection::LastResort;

        let (mut kind, mut references_pending) = (CollectionKind::Full, false);
        if let Collection::Young { wanted_words } = request
            && !self.needs_full_collection(wanted_words)
        {
            references_pending = self.collect_young(roots);
            if self.place(wanted_words).is_some() {
                kind = CollectionKind::Young;
            }
        }
        if kind == CollectionKind::Full {
            references_pending |= self.collect_all(request, roots);
        }

        let duration = started_at.elapsed();
        if kind == CollectionKind::Young {
            self.policy.note_times(started_at - self.resumed_at, thread_time() - worked_before, self.old.used());
            self.fit_young_space();
        }
        self.resumed_at = Instant::now();
        let (bytes_after, capacity) = (self.used_bytes(), self.committed_bytes());
        Report { kind, bytes_before, bytes_after, capacity, duration, references_pending }
    }

    fn used_words(&self) -> usize {
        self.eden.used() + self.survivors.used() + self.old.used()
    }

    fn place(&self, words: usize) -> Option<Place> {
        if words <= self.eden_capacity / 2 {
            (self.eden.used() + words <= self.eden_capacity).then_some(Place::Eden)
        } else {
            (self.old_may_grow(words) && self.used_words() + words <= self.max_words).then_some(Place::Old)
        }
    }

    fn old_may_grow(&self, words: usize) -> bool {
        self.old.used() + words <= self.policy.old_limit || self.old.used() == self.old_baseline
    }

    fn needs_full_collection(&self, wanted_words: usize) -> bool {
        let wanted_in_old = if wanted_words > self.eden_capacity / 2 { wanted_words } else { 0 };
        !self.old_may_grow(wanted_in_old)
            || self.policy.is_thrashing()
            || self.stress && self.collections.is_multiple_of(STRESS_FULL_PERIOD)
    }

    /// Sizes eden so that the heap stays within its maximum even while all of eden is being copied.
    fn fit_young_space(&mut self) {
        let room = self.max_words.saturating_sub(self.old.used() + self.survivors.used()) / 2;
        let wanted = if self.stress { stress_eden_words(self.old.used()) } else { self.policy.eden_words };
        self.eden_capacity = wanted.min(room).max(self.eden.used());
        if !self.stress {
            self.eden.trim(self.eden_capacity);
            self.survivors.trim(self.survivor_capacity());
            self.spare.trim(self.survivor_capacity());
        }
    }

    fn survivor_capacity(&self) -> usize {
        self.policy.survivor_words().min(self.eden_capacity)
    }

    /// How many further threads should share a collection that is expected to trace this many words.
    fn helpers(&self, words: usize) -> usize {
        let least = usize::from(self.stress && self.collections.is_multiple_of(STRESS_SHARING_PERIOD));
        self.policy.helpers(words).max(least)
    }

    fn collect_young(&mut self, roots: &mut dyn Roots) -> bool {
        let plan = scavenge::Plan {
            from: self.eden.start.min(self.survivors.start)..self.eden.top.max(self.survivors.top),
            to: self.spare.start..self.spare.start + self.survivor_capacity(),
            old: self.old.objects(),
            tenuring_age: self.policy.tenuring_age,
            helpers: self.helpers(self.policy.last_copied),
        };
        let outcome = scavenge::scavenge(plan, Discovered::new(self.reference_fields, false), roots);
        self.policy.note_survival(self.survivors.used(), &outcome.copied);
        self.empty_young_space();
        self.spare.set_objects(outcome.survivors);
        std::mem::swap(&mut self.survivors, &mut self.spare);
        self.old.set_objects(outcome.old);
        self.fit_young_space();
        outcome.any_pending
    }

    fn collect_all(&mut self, request: Collection, roots: &mut dyn Roots) -> bool {
        let (map, helpers) = (LiveMap::new(), self.helpers(self.old.used()));
        let discovered = Discovered::new(self.reference_fields, request == Collection::LastResort);
        let marks = mark_live(&map, discovered, helpers, roots);
        let live = marks.live_words;
        let (destination, tolerated_waste) = match request {
            Collection::Young { .. } if self.stress => (self.place_apart(live), 0),
            Collection::Young { wanted_words } => {
                (OLD_WORDS.start, live.min(self.max_words.saturating_sub(live + wanted_words)) / WASTE_PARTS)
            }
            Collection::Full | Collection::LastResort => (OLD_WORDS.start, 0),
        };
        let before = self.old.objects();
        let young = [self.survivors.objects(), self.eden.objects()];
        let fields = self.reference_fields;
        let plan = compact::Plan { old: before.clone(), young, destination, tolerated_waste, fields, helpers };
        let after = compact::compact(plan, map, roots);
        if self.stress {
            memory::poison(if after.start > before.start { before } else { after.end.max(before.start)..before.end });
        }
        if matches!(request, Collection::Young { .. }) {
            let used = self.old.used();
            self.policy.note_old_garbage(used - self.old_baseline, used.saturating_sub(live));
        }
        self.old.set_objects(after);
        self.empty_young_space();

        self.old_baseline = self.old.used();
        self.policy.note_full_collection(self.old_baseline);
        // A program that allocates will soon need the memory up to the limit again.
        self.old.trim(if matches!(request, Collection::Young { .. }) { self.policy.old_limit } else { 0 });
        self.fit_young_space();
        marks.any_pending
    }

    /// A place for this many words that is clear of the old objects, if there are addresses enough.
    fn place_apart(&self, words: usize) -> usize {
        let above = self.old.top.next_multiple_of(CARD_WORDS);
        let fits_below = OLD_WORDS.start + words <= self.old.start;
        let fits_above = above + self.max_words + OLD_SPARE_WORDS <= self.addresses.old_end;
        if fits_above && !fits_below { above } else { OLD_WORDS.start }
    }

    fn empty_young_space(&mut self) {
        let next_card = self.eden.top.next_multiple_of(CARD_WORDS);
        for space in [&mut self.eden, &mut self.survivors] {
            if self.stress {
                memory::poison(space.objects());
            }
            space.clear();
        }
        if self.stress && next_card < EDEN_START + STRESS_EDEN_TRAVEL {
            self.eden.set_objects(next_card..next_card);
        }
    }
}
