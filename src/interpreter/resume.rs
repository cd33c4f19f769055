//! Builds interpreter frames in the middle of their methods, for deoptimization.

use super::code::{Code, Translation};
use super::{Frame, translate};
use crate::classfile::bytecode::{self, Bci, Instruction};
use crate::runtime::{MethodRef, Slot, Thread};

#[derive(Clone, Copy)]
pub enum Position {
    /// Before the method's first instruction, and before it takes its lock.
    Entry,
    /// Before this bytecode.
    Before(Bci),
    /// In this bytecode, which has taken its operands, and returns or throws before anything can collect.
    Inside(Bci),
}

/// Pushes a frame with these locals and stack slots. `caller` is the frame that this function last pushed, if that is
/// inside the call of this one. `locks_below` counts the thread's locks that belong to the frames below.
pub fn push_resumed_frame(
    thread: &Thread,
    caller: Option<Frame>,
    method: MethodRef,
    position: Position,
    values: &[Slot],
    locks_below: usize,
) -> Frame {
    let translation = Translation::try_of(method).expect("only methods that translate are compiled");
    // As in any call, the locals replace the arguments, which the collector would otherwise look for.
    let arguments = caller.and_then(|caller| Some(caller.slot(caller.pc()?.a)));
    let frame = thread.frames.push(method, arguments.unwrap_or_else(|| thread.frames.free()));
    values.iter().enumerate().for_each(|(index, &value)| frame.set(Frame::operand(method, index), value));
    frame.set_locks_below(locks_below);
    frame.set_pc(match position {
        Position::Entry => translation.entry().next(),
        Position::Before(bci) => prepare(frame, bci, values.len()),
        Position::Inside(bci) => translation.call_at(bci),
    });
    frame
}

/// Makes the frame, which has `height` slots, what the translation expects at `bci`.
fn prepare(frame: Frame, bci: Bci, height: usize) -> &'static Code {
    let method = frame.method();
    // A store may have been folded into the instruction before it.
    if let Some((Instruction::Store(kind, local), next)) = bytecode::decode(method.code, bci) {
        let height = height - kind.slots();
        frame.set(Frame::operand(method, local.into()), frame.get::<Slot>(Frame::operand(method, height)));
        return prepare(frame, next, height);
    }
    if height > method.max_locals.into() {
        // Compiled code drops a local that the bytecode has read for the last time, but here that read is yet to come.
        translate::aliases_before(method, bci)
            .into_iter()
            .for_each(|(own, alias)| frame.set(alias, frame.get::<Slot>(own)));
    }
    frame.translation().first_at(bci)
}
