//! Finds the references in interpreter frames, for the collector.

use rustc_hash::FxHashMap;

use super::code::{Code, Op};
use super::{Frame, FrameStack};
use crate::classfile::Kind;
use crate::classfile::flow::{self, SlotKind};
use crate::heap::Ref;
use crate::runtime::{Slot, arena};

/// What the slots hold at each instruction at which a collection has found a frame.
#[derive(Default)]
pub struct ReferenceMaps(FxHashMap<u32, Vec<Vec<SlotKind>>>);

impl ReferenceMaps {
    pub fn visit_references(&mut self, frames: &FrameStack, visit: &mut dyn FnMut(&mut Ref)) {
        // The arguments on a frame's stack are its callee's locals, and the callee's to describe.
        let mut callee_locals = usize::MAX as *mut Slot;
        for frame in frames.iter() {
            let mut visit_slot = |index: usize| {
                let operand = Frame::operand(frame.method(), index);
                if frame.slot(operand) < callee_locals {
                    let mut reference = frame.get(operand);
                    visit(&mut reference);
                    frame.set(operand, reference);
                }
            };
            match frame.pc().filter(|pc| !matches!(pc.op(), Op::Enter | Op::EnterLocks)) {
                Some(pc) => self.references(frame, pc).for_each(&mut visit_slot),
                None => reference_arguments(frame).for_each(&mut visit_slot),
            }
            callee_locals = frame.locals();
        }
    }

    fn references(&mut self, frame: Frame, pc: &Code) -> impl Iterator<Item = usize> {
        let (method, origin) = (frame.method(), frame.translation().origin(pc));
        let states = self.0.entry(arena::address(pc)).or_insert_with(|| flow::slot_kinds(&method.body(), origin.bci));
        let holds_address = move |index, bci| frame.get::<u64>(Frame::operand(method, index)) == u64::from(bci);
        let is_in_use = move |index: &usize| match index.checked_sub(method.max_locals.into()) {
            Some(position) => !frame.is_throwing() && origin.deferred.unbounded_shr(position as u32) & 1 == 0,
            None => true,
        };
        flow::references(states, holds_address).filter(is_in_use)
    }
}

fn reference_arguments(frame: Frame) -> impl Iterator<Item = usize> {
    let mut next = 0;
    frame.method().argument_kinds.iter().filter_map(move |&kind| {
        next += kind.slots();
        (kind == Kind::Reference).then_some(next - 1)
    })
}
