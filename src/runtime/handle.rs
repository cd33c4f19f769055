//! Handles: references that Rust and native code hold across a collection.

use std::cell::Cell;
use std::ops::Range;

use super::Thread;
use crate::heap::Ref;

/// Marks a released slot. No object lies at this address.
const RELEASED: Ref = Ref(1);

/// A thread's stack of handles. They may be released in any order.
#[derive(Default)]
pub(super) struct Handles {
    start: Cell<usize>,
    pub top: Cell<usize>,
    pub end: Cell<usize>,
}

impl Handles {
    pub fn reset(&self, memory: Range<usize>) {
        self.start.set(memory.start);
        self.top.set(memory.start);
        self.end.set(memory.end);
    }

    fn slots(&self) -> &[Cell<Ref>] {
        let count = (self.top.get() - self.start.get()) / size_of::<Ref>();
        // SAFETY: the memory is the thread's own, and stays mapped while the thread is attached.
        unsafe { std::slice::from_raw_parts(self.start.get() as *const Cell<Ref>, count) }
    }

    pub fn live(&self) -> impl Iterator<Item = &Cell<Ref>> {
        self.slots().iter().filter(|slot| slot.get() != RELEASED)
    }

    fn trim(&self) {
        while self.slots().last().is_some_and(|slot| slot.get() == RELEASED) {
            self.top.update(|top| top - size_of::<Ref>());
        }
    }
}

pub struct Handle<'t> {
    handles: &'t Handles,
    slot: &'t Cell<Ref>,
}

impl Thread {
    /// Does not collect.
    pub fn handle(&self, value: Ref) -> Handle<'_> {
        let handles = &self.handles;
        if handles.top.get() == handles.end.get() {
            super::exceptions::fatal(format_args!(
                "native code holds more than {} local references",
                handles.slots().len()
            ));
        }
        handles.top.update(|top| top + size_of::<Ref>());
        let slot = handles.slots().last().expect("a slot has just been added");
        slot.set(value);
        Handle { handles, slot }
    }

    /// A handle for native code, which may for ever delete its older references and keep the newest. So a deep stack
    /// reuses a released slot near its top.
    #[inline]
    pub fn leak_handle(&self, value: Ref) -> *mut Ref {
        const DEEP: usize = 1024;
        const NEAR: usize = 64;
        let slots = self.handles.slots();
        let near_top = if slots.len() < DEEP { &[] } else { &slots[slots.len() - NEAR..] };
        let released = near_top.iter().find(|slot| slot.get() == RELEASED).inspect(|slot| slot.set(value));
        released.map_or_else(|| self.handle(value).leak(), Cell::as_ptr)
    }

    /// A mark for [`Thread::release_handles`].
    pub fn handle_mark(&self) -> usize {
        self.handles.top.get()
    }

    /// Releases the leaked handles that were made since the mark.
    pub fn release_handles(&self, mark: usize) {
        self.handles.top.update(|top| top.min(mark));
        self.handles.trim();
    }

    /// Releases one leaked handle. Any other address is ignored.
    pub fn release_handle(&self, slot: *mut Ref) {
        let index = (slot as usize).wrapping_sub(self.handles.start.get()) / size_of::<Ref>();
        if let Some(slot) = self.handles.slots().get(index) {
            drop(Handle { handles: &self.handles, slot });
        }
    }
}

impl Handle<'_> {
    pub fn get(&self) -> Ref {
        self.slot.get()
    }

    pub fn set(&self, value: Ref) {
        self.slot.set(value);
    }

    /// Leaves the handle to native code.
    pub fn leak(self) -> *mut Ref {
        std::mem::ManuallyDrop::new(self).slot.as_ptr()
    }
}

impl Drop for Handle<'_> {
    fn drop(&mut self) {
        self.slot.set(RELEASED);
        self.handles.trim();
    }
}
