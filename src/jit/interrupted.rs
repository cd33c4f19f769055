//! The compiled frames of a thread that has faulted, and so is at no site.

use super::blob::Blob;
use super::frames::ReturnSlot;
use super::stubs::{self, Registers};
use crate::runtime::stack::{self, JavaFrame};
use crate::runtime::{MethodRef, Thread};

pub struct InterruptedCode {
    pub method: MethodRef,
    pub compilation: u32,
    pub entry: usize,
}

impl InterruptedCode {
    pub fn at(pc: usize) -> Option<InterruptedCode> {
        let blob = code_at(pc)?;
        Some(InterruptedCode { method: blob.method(), compilation: blob.id(), entry: blob.entry() })
    }
}

/// Where compiled code goes on if its instruction at `pc` is a check for null, and has failed.
pub fn after_null_access(pc: usize) -> Option<usize> {
    code_at(pc)?.on_null(pc)
}

fn code_at(address: usize) -> Option<Blob> {
    Blob::containing(address).filter(|blob| blob.is_published() && address >= blob.entry())
}

/// The calling thread's frames, without that of any compiled code at `pc`.
pub fn interrupted_frames(thread: &'static Thread, pc: usize, sp: usize) -> Vec<JavaFrame> {
    let unwalked = stack::interrupted(thread, sp).foreign_frames;
    let has_exit = stack::exits(thread).next().is_some_and(|exit| exit.registers == unwalked.start);
    let returns_to_site = |slot: &ReturnSlot| {
        let address = slot.get();
        code_at(address)
            .map_or_else(|| address == stubs::invalidated_return(), |blob| blob.find_site(address).is_some())
    };
    let mut slots: Box<dyn Iterator<Item = usize>> = match code_at(pc) {
        // The frame is whole, unless it is just being pushed or popped.
        Some(blob) => Box::new([sp + blob.frame_size(), sp].into_iter()),
        // A routine or a stub, whose frames have no known size.
        None => Box::new(unwalked.clone().step_by(size_of::<usize>())),
    };
    let slot = slots.find(|&slot| !has_exit && unwalked.contains(&slot) && returns_to_site(&ReturnSlot(slot)));
    match slot {
        // A walk reads the return address above the registers, but not them.
        Some(slot) => thread.with_exit(slot - size_of::<Registers>(), thread.frames.top(), || stack::frames(thread)),
        None => stack::frames(thread),
    }
}
