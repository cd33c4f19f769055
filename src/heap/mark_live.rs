//! The first half of a full collection: finds what is reachable, and writes only to the live map and to reference
//! objects.
//!
//! An object is listed if it is not yet live, perhaps more than once. Whoever then sets its first bit scans it.

use std::sync::atomic::Ordering::Relaxed;

use super::live_map::{LiveMap, rank};
use super::references::{self, Discovered, Tracer};
use super::roots::{Roots, for_each_strong};
use super::slot::{Elements, Slot};
use super::work::{Pool, PrefetchQueue, SHARING_INTERVAL, WorkList, with_helpers};
use super::{Layout, Ref, memory};

/// A card's highest rank is rounded up by these bits, so that it seldom has to be written.
const RANK_ROUNDING: u32 = 0x3fff;

pub struct Marks {
    pub live_words: usize,
    pub any_pending: bool,
}

pub fn mark_live(map: &LiveMap, discovered: Discovered, helpers: usize, roots: &mut dyn Roots) -> Marks {
    let run = if helpers == 0 { run::<false> } else { run::<true> };
    run(map, discovered, helpers, roots)
}

fn run<const SHARED: bool>(map: &LiveMap, discovered: Discovered, helpers: usize, roots: &mut dyn Roots) -> Marks {
    let mut classes = roots.class_tracer();
    let traces_classes = classes.is_some();
    let mut trace_classes = |object, visit: &mut dyn FnMut(Ref)| {
        if let Some(classes) = &mut classes {
            classes.trace(object, visit);
        }
    };
    let mut marker = Marker::<SHARED>::new(map, discovered.clone(), &mut trace_classes);
    for_each_strong(roots, |root| _ = marker.list(*root));
    let pool = Pool::new(vec![std::mem::take(&mut marker.work)]);
    let help = || {
        // The class tracer stays with its thread, so a helper only collects what that is to see.
        let mut keepers = Vec::new();
        let mut postpone = |object, _: &mut dyn FnMut(Ref)| keepers.extend(traces_classes.then_some(object));
        let mut helper = Marker::<SHARED>::new(map, discovered.clone(), &mut postpone);
        helper.serve(&pool);
        (helper.live_words, helper.discovered, keepers)
    };
    for (live_words, discovered, keepers) in with_helpers(helpers, help, || marker.serve(&pool)) {
        marker.live_words += live_words;
        marker.discovered.absorb(discovered);
        keepers.into_iter().for_each(|object| marker.list_through_classes(object));
    }
    marker.drain(None);
    let any_pending = references::process(&mut marker, roots);
    let live_words = marker.live_words;
    if let Some(classes) = &mut classes {
        classes.finish(&|object| map.is_live(object));
    }
    Marks { live_words, any_pending }
}

/// As [`ClassTracer::trace`](super::ClassTracer::trace).
type TraceClasses<'m> = &'m mut dyn FnMut(Ref, &mut dyn FnMut(Ref));

struct Marker<'m, const SHARED: bool> {
    map: &'m LiveMap,
    live_words: usize,
    work: WorkList<Ref>,
    discovered: Discovered,
    trace_classes: TraceClasses<'m>,
}

impl<'m, const SHARED: bool> Marker<'m, SHARED> {
    fn new(map: &'m LiveMap, discovered: Discovered, trace_classes: TraceClasses<'m>) -> Self {
        Marker { map, live_words: 0, work: WorkList::default(), discovered, trace_classes }
    }

    fn serve(&mut self, pool: &Pool<WorkList<Ref>>) {
        pool.serve(|work| {
            self.work = work;
            self.drain(Some(pool));
        });
    }

    #[inline(never)]
    fn drain(&mut self, pool: Option<&Pool<WorkList<Ref>>>) {
        let (mut queue, mut steps) = (PrefetchQueue::new(), 0u32);
        loop {
            let object = match self.work.items.pop() {
                Some(object) => {
                    memory::prefetch_object(object);
                    let Some(oldest) = queue.push(object) else { continue };
                    oldest
                }
                None if let Some(elements) = self.work.long_arrays.pop() => {
                    self.list_elements(elements);
                    continue;
                }
                None if let Some(oldest) = queue.pop() => oldest,
                None => return,
            };
            self.scan(object);
            steps = steps.wrapping_add(1);
            if SHARED && steps.is_multiple_of(SHARING_INTERVAL) {
                pool.inspect(|pool| pool.offer(|| self.work.split()));
            }
        }
    }

    #[inline(always)]
    fn scan(&mut self, object: Ref) {
        let (shape, words) = (object.shape(), object.words());
        if !self.map.claim::<SHARED>(object, words) {
            return;
        }
        self.live_words += words;
        if shape.keeps_classes {
            self.list_through_classes(object);
        }
        let highest_rank = match shape.layout {
            Layout::Instance => self.list_fields(object),
            Layout::PrimitiveArray => return,
            Layout::ReferenceArray => self.list_elements(Elements::of(object)),
            Layout::Weak(strength) => {
                self.list_fields(object);
                if let Some(referent) = self.discovered.discover(object, strength) {
                    self.list(referent.load());
                }
                // It may yet be linked to any other pending reference.
                u32::MAX
            }
        };
        let known = &self.map.at(object.0 as usize).highest_rank;
        if highest_rank > known.load(Relaxed) {
            if SHARED {
                known.fetch_max(highest_rank | RANK_ROUNDING, Relaxed);
            } else {
                known.store(highest_rank | RANK_ROUNDING, Relaxed);
            }
        }
    }

    #[inline(never)]
    fn list_through_classes(&mut self, object: Ref) {
        (self.trace_classes)(object, &mut |root| self.work.items.extend(root.non_null()));
    }

    /// Like the other `list` methods, answers with a bound on the rank of what is referred to.
    #[inline(always)]
    fn list_fields(&mut self, instance: Ref) -> u32 {
        let mut highest = 0;
        for &offset in instance.shape().references.iter().rev() {
            highest = highest.max(self.list(Slot::of(instance, offset).load()));
        }
        highest
    }

    #[inline(always)]
    fn list_elements(&mut self, elements: Elements) -> u32 {
        let mut highest = if elements.is_long() { u32::MAX } else { 0 };
        for slot in elements.first_piece(&mut self.work.long_arrays).slots().rev() {
            highest = highest.max(self.list(slot.load()));
        }
        highest
    }

    #[inline(always)]
    fn list(&mut self, object: Ref) -> u32 {
        if object.is_null() {
            return 0;
        }
        if !self.map.is_live(object) {
            self.work.items.push(object);
        }
        rank(object)
    }
}

impl<const SHARED: bool> Tracer for Marker<'_, SHARED> {
    fn discovered(&mut self) -> &mut Discovered {
        &mut self.discovered
    }

    fn reached(&self, object: Ref) -> Option<Ref> {
        self.map.is_live(object).then_some(object)
    }

    fn revive(&mut self, slot: Slot) {
        self.list(slot.load());
        self.drain(None);
    }
}
