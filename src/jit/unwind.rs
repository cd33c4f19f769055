//! Takes the pending exception through compiled frames, to a handler or to the interpreter.

use super::deoptimize::{Cause, deoptimize};
use super::frames::CompiledFrame;
use super::stubs::{Continuation, StubCall};
use crate::compiler::code::OnException;

/// With `is_repeatable`, the call would fail in the same way if the interpreter made it again.
pub fn unwind(call: StubCall, is_repeatable: bool) -> Continuation {
    let thread = call.thread;
    let (mut slot, mut next) = (call.return_slot(), CompiledFrame::of_stub(thread, call.registers));
    while let Some(frame) = next {
        match frame.site.on_exception() {
            OnException::Unwind => frame.discard(thread),
            OnException::Handler(offset) if !frame.is_invalidated => {
                call.set_result(thread.take_exception().into());
                return Continuation::Jump { sp: slot.caller_sp(), pc: frame.blob.entry() + offset as usize };
            }
            OnException::Handler(_) | OnException::Deoptimize => {
                return deoptimize(thread, frame, Cause::Threw { is_repeatable });
            }
        }
        (slot, next) = (frame.own_return_slot(), frame.caller(thread));
    }
    Continuation::returning_through(slot)
}
