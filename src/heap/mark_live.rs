//! The first half of a full collection: finds what is reachable, and writes only to the live map and to reference
//! objects.
//!
//! An object's first bit is set when it is listed, and the others when it is scanned. In between it waits in a short
//! queue while it is prefetched (Cher, Hosking and Vijaykumar, "Software prefetching for mark-sweep", 2004).

use super::live_map::{LiveMap, rank};
use super::references::{self, Discovered, Tracer};
use super::roots::{ClassTracer, Roots, for_each_strong};
use super::slot::{Elements, Slot};
use super::{Layout, Ref, memory};

const QUEUE_LENGTH: usize = 8;

pub struct Marks {
    pub map: LiveMap,
    pub live_words: usize,
    pub any_pending: bool,
}

pub fn mark_live(discovered: Discovered, roots: &mut dyn Roots) -> Marks {
    let (objects, long_arrays, classes) = (Vec::new(), Vec::new(), roots.class_tracer());
    let mut marker = Marker { map: LiveMap::new(), live_words: 0, objects, long_arrays, discovered, classes };
    for_each_strong(roots, |root| {
        marker.list(*root);
    });
    marker.drain();
    let any_pending = references::process(&mut marker, roots);
    if let Some(classes) = &mut marker.classes {
        classes.finish(&|object| marker.map.is_live(object));
    }
    Marks { map: marker.map, live_words: marker.live_words, any_pending }
}

struct Marker {
    map: LiveMap,
    live_words: usize,
    objects: Vec<Ref>,
    long_arrays: Vec<Elements>,
    discovered: Discovered,
    classes: Option<Box<dyn ClassTracer>>,
}

impl Marker {
    fn drain(&mut self) {
        let mut queue = [Ref::NULL; QUEUE_LENGTH];
        let (mut head, mut tail) = (0, 0);
        loop {
            while tail - head < QUEUE_LENGTH
                && let Some(object) = self.objects.pop()
            {
                memory::prefetch(object.address());
                queue[tail % QUEUE_LENGTH] = object;
                tail += 1;
            }
            if head < tail {
                self.scan(queue[head % QUEUE_LENGTH]);
                head += 1;
            } else if let Some(elements) = self.long_arrays.pop() {
                self.list_elements(elements);
            } else {
                return;
            }
        }
    }

    #[inline(always)]
    fn scan(&mut self, object: Ref) {
        let words = object.words();
        self.live_words += words;
        self.map.set_live(object.0 as usize, words);
        if object.shape().keeps_classes {
            self.trace_classes(object);
        }
        let highest_rank = match object.shape().layout {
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
        let card = self.map.at_mut(object.0 as usize);
        card.highest_rank = card.highest_rank.max(highest_rank);
    }

    #[inline(never)]
    fn trace_classes(&mut self, object: Ref) {
        if let Some(mut classes) = self.classes.take() {
            classes.trace(object, &mut |root| _ = self.list(root));
            self.classes = Some(classes);
        }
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
        for slot in elements.first_piece(&mut self.long_arrays).slots().rev() {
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
            self.map.set_live(object.0 as usize, 1);
            self.objects.push(object);
        }
        rank(object)
    }
}

impl Tracer for Marker {
    fn discovered(&mut self) -> &mut Discovered {
        &mut self.discovered
    }

    fn reached(&self, object: Ref) -> Option<Ref> {
        self.map.is_live(object).then_some(object)
    }

    fn revive(&mut self, slot: Slot) {
        self.list(slot.load());
        self.drain();
    }
}
