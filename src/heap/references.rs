//! `java.lang.ref` and weak roots, for both kinds of collection.

use super::slot::Slot;
use super::{Ref, Roots, Strength};

/// The byte offsets of the fields of `java.lang.ref.Reference`.
#[derive(Clone, Copy, Debug, Default)]
pub struct ReferenceFields {
    pub referent: u32,
    pub discovered: u32,
    pub next: u32,
}

/// A collection that has traced all that is strongly reachable.
pub(super) trait Tracer {
    fn discovered(&mut self) -> &mut Discovered;

    /// Where the object is now, if it has been reached.
    fn reached(&self, object: Ref) -> Option<Ref>;

    /// Traces all that is reachable from this slot.
    fn revive(&mut self, slot: Slot);
}

/// The reference objects that a collection has reached, and whose referents it has not followed.
#[derive(Clone)]
pub(super) struct Discovered {
    fields: ReferenceFields,
    clear_soft: bool,
    by_strength: [Vec<Ref>; 4],
}

impl Discovered {
    pub fn new(fields: ReferenceFields, clear_soft: bool) -> Discovered {
        Discovered { fields, clear_soft, by_strength: Default::default() }
    }

    /// Takes over what another thread of the collection has discovered.
    pub fn absorb(&mut self, other: Discovered) {
        self.by_strength.iter_mut().zip(other.by_strength).for_each(|(own, more)| own.extend(more));
    }

    pub fn referent(&self, reference: Ref) -> Slot {
        debug_assert_ne!(self.fields.referent, 0, "the heap has not been told the fields of Reference");
        Slot::of(reference, self.fields.referent)
    }

    /// Takes note of a reference object, or answers with its referent if that is to be traced like any field.
    #[inline(never)]
    pub fn discover(&mut self, reference: Ref, strength: Strength) -> Option<Slot> {
        let referent = self.referent(reference);
        let is_strong = match strength {
            Strength::Soft => !self.clear_soft,
            Strength::Final => !Slot::of(reference, self.fields.next).load().is_null(),
            Strength::Weak | Strength::Phantom => false,
        };
        if !is_strong && !referent.load().is_null() {
            self.by_strength[strength as usize].push(reference);
        }
        is_strong.then_some(referent)
    }
}

/// Settles the discovered references from the strongest to the weakest, then the weak roots. Tells whether any
/// reference became pending.
pub(super) fn process(tracer: &mut impl Tracer, roots: &mut dyn Roots) -> bool {
    let fields = tracer.discovered().fields;
    let pending = roots.pending_references();
    let head_before = *pending;
    let mut make_pending = |reference: Ref| {
        reference.set_ref(fields.discovered as usize, *pending);
        *pending = reference;
    };
    let mut cleared = Vec::new();
    // What is revived for its finalizer may hold further references.
    loop {
        cleared.extend(take_orphans(tracer, Strength::Soft));
        cleared.extend(take_orphans(tracer, Strength::Weak));
        let finalizable = take_orphans(tracer, Strength::Final);
        if finalizable.is_empty() {
            break;
        }
        for reference in finalizable {
            tracer.revive(Slot::of(reference, fields.referent));
            reference.set_ref(fields.next as usize, reference);
            make_pending(reference);
        }
    }
    cleared.extend(take_orphans(tracer, Strength::Phantom));
    for reference in cleared {
        Slot::of(reference, fields.referent).store(Ref::NULL);
        make_pending(reference);
    }
    let any_pending = *pending != head_before;
    roots.weak(&mut |root| *root = root.non_null().and_then(|object| tracer.reached(object)).unwrap_or_default());
    any_pending
}

/// The discovered references of one strength whose referents have not been reached. The others are brought up to date.
fn take_orphans(tracer: &mut impl Tracer, strength: Strength) -> Vec<Ref> {
    let offset = tracer.discovered().fields.referent as usize;
    let mut references = std::mem::take(&mut tracer.discovered().by_strength[strength as usize]);
    references.retain(|reference| {
        let referent = reference.get_ref(offset);
        let reached = tracer.reached(referent);
        if let Some(moved) = reached.filter(|&now| now != referent) {
            reference.set_ref(offset, moved);
        }
        reached.is_none()
    });
    references
}
