//! The frames of compiled code on a native stack.

use super::blob::{Blob, Site};
use super::stubs::{self, Registers};
use crate::compiler::abi::Location;
use crate::heap::Ref;
use crate::runtime::Thread;
use crate::runtime::stack::Exit;

const WORD: usize = size_of::<usize>();

/// A place on a stack that holds a return address. Its thread is the current one, or is stopped.
#[derive(Clone, Copy)]
pub struct ReturnSlot(pub usize);

impl ReturnSlot {
    pub fn get(self) -> usize {
        // SAFETY: the type's invariant.
        unsafe { (self.0 as *const usize).read() }
    }

    /// The stack pointer of the frame that made the call.
    pub fn caller_sp(self) -> usize {
        self.0 + WORD
    }
}

/// A frame that is in a call. Its thread is the current one, or is stopped.
#[derive(Clone, Copy)]
pub struct CompiledFrame {
    pub blob: Blob,
    pub site: &'static Site,
    /// Holds the address in this frame's code that the call returns to.
    pub slot: ReturnSlot,
    /// Whether the call returns to deoptimization instead.
    pub is_invalidated: bool,
    /// They are the frame's own only if it is the one that called the stub. No other has a live register.
    registers: *mut Registers,
}

/// The frames from the one that called a stub up to the one that the interpreter called.
pub fn above(exit: &Exit) -> impl Iterator<Item = CompiledFrame> {
    let (thread, registers) = (exit.thread, exit.registers as *mut Registers);
    std::iter::successors(CompiledFrame::of_stub(thread, registers), move |frame| frame.caller(thread))
}

impl CompiledFrame {
    pub fn of_stub(thread: &Thread, registers: *mut Registers) -> Option<CompiledFrame> {
        CompiledFrame::returned_to(thread, Registers::return_slot(registers), registers)
    }

    /// `None` if the caller is the interpreter.
    #[inline]
    pub fn caller(&self, thread: &Thread) -> Option<CompiledFrame> {
        CompiledFrame::returned_to(thread, self.own_return_slot(), self.registers)
    }

    #[inline]
    fn returned_to(thread: &Thread, slot: ReturnSlot, registers: *mut Registers) -> Option<CompiledFrame> {
        let is_invalidated = slot.get() == stubs::invalidated_return();
        let address = if is_invalidated { thread.patched_returns.borrow()[&slot.0] } else { slot.get() };
        let blob = Blob::containing(address)?;
        Some(CompiledFrame { blob, site: blob.site(address), slot, is_invalidated, registers })
    }

    /// Holds the address that this frame returns to.
    pub fn own_return_slot(&self) -> ReturnSlot {
        ReturnSlot(self.slot.caller_sp() + self.blob.frame_size())
    }

    /// Makes the frame deoptimize when its call ends.
    pub fn invalidate(&self, thread: &Thread) {
        if !self.is_invalidated {
            thread.patched_returns.borrow_mut().insert(self.slot.0, self.slot.get());
            // SAFETY: the slot's invariant.
            unsafe { (self.slot.0 as *mut usize).write(stubs::invalidated_return()) };
        }
    }

    /// Notes that the frame is being removed from the stack.
    pub fn discard(&self, thread: &Thread) {
        if self.is_invalidated {
            thread.patched_returns.borrow_mut().remove(&self.slot.0);
        }
    }

    pub fn read(&self, location: Location) -> u64 {
        // SAFETY: the type's invariant; the location is one that the site names.
        unsafe { Registers::place(self.registers, self.slot, location).read() }
    }

    pub fn visit_references(&self, visit: &mut dyn FnMut(&mut Ref)) {
        let [narrow, wide] = self.blob.references(self.site);
        let place = |location| Registers::place(self.registers, self.slot, location);
        // SAFETY: the type's invariant; a narrow reference is in the low half of its place.
        narrow.for_each(|location| visit(unsafe { &mut *place(location).cast() }));
        for location in wide {
            let mut reference = Ref::at(self.read(location) as usize);
            visit(&mut reference);
            // SAFETY: the type's invariant.
            unsafe { place(location).write(reference.address() as u64) };
        }
    }
}
