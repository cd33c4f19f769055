//! Replaces a compiled frame with interpreter frames. Nothing here lets the collector run.

use super::blob::SiteState;
use super::explain;
use super::frames::CompiledFrame;
use super::host::{class_of, method_of};
use super::stress::Stress;
use super::stubs::Continuation;
use super::{boxes, jit, policy};
use crate::classfile::bytecode::{self, Instruction};
use crate::classfile::{Kind, descriptor};
use crate::compiler::code::{DeoptReason, Frame, Resume, Trap, Value, VirtualObject};
use crate::compiler::host::Constant;
use crate::heap::Ref;
use crate::interpreter::profile::Event;
use crate::interpreter::{Position, Resumption, push_resumed_frame};
use crate::report;
use crate::runtime::{Root, Slot, Thread, monitor};

#[derive(Clone, Copy)]
pub enum Cause {
    /// The frame has called the deoptimization stub.
    Trap,
    /// Its call has ended, with one of these for its result.
    Returned { general: Slot, floating: Slot },
    /// Its call has thrown the pending exception.
    Threw { is_repeatable: bool },
    /// It is at a poll, and the interpreter is the way on: to optimized code for a loop of economy code, or to the
    /// throwing of an asynchronous exception.
    Yielded,
}

/// The frame is the innermost one that stays on the stack.
pub fn deoptimize(thread: &Thread, frame: CompiledFrame, cause: Cause) -> Continuation {
    let mut state = frame.blob.state(frame.site);
    if let (Cause::Threw { is_repeatable: false }, Some(Frame { resume: resume @ Resume::Execute, .. })) =
        (cause, state.frames.last_mut())
    {
        *resume = Resume::Throwing;
    }
    let innermost = state.frames.last().expect("a site has a frame");
    let failure = match (cause, state.trap) {
        (Cause::Trap, Some(trap)) if trap.reason == DeoptReason::Stress => {
            Stress::get().inspect(|stress| stress.ran_out(thread, frame));
            None
        }
        (Cause::Trap, Some(trap)) => Some((trap.method, trap.bci, Event::Failure(trap.reason as u8))),
        (Cause::Threw { .. }, _)
            if !frame.is_invalidated && matches!(innermost.resume, Resume::InCall | Resume::Throwing) =>
        {
            Some((innermost.method, innermost.bci, Event::Exception))
        }
        _ => None,
    };
    if !matches!(cause, Cause::Yielded) {
        report::emit(|| describe(frame, cause, state.trap));
    }
    if let Some((method, bci, event)) = failure {
        policy::speculation_failed(jit(), frame.blob, method_of(method), bci, event);
        if let Some(explanation) = &jit().explanation {
            let frames = frame.blob.java_frames(frame.site).map(|frame| (frame.method, frame.bci));
            explanation.failed(std::iter::once((method_of(method), bci)).chain(frames).collect(), event);
        }
    }

    Rebuilder::new(thread, frame, &state).push_frames();
    thread.frames.resumption.set(Some(resumption(thread, innermost, cause)));
    frame.discard(thread);
    match frame.caller(thread) {
        // The interpreter that called this code takes the frames over, so its stack does not grow.
        None => Continuation::returning_through(frame.own_return_slot()),
        Some(_) => {
            thread.context.call_number.set(state.frames.len() as u32);
            Continuation::resuming_at(frame.own_return_slot())
        }
    }
}

fn describe(frame: CompiledFrame, cause: Cause, trap: Option<Trap>) -> report::Event {
    let frames: Vec<_> = frame.blob.java_frames(frame.site).map(|at| report::Frame::new(at.method, at.bci)).collect();
    let at = trap.map_or(frames[0], |trap| report::Frame::new(method_of(trap.method), trap.bci));
    let (reason, cause) = match (cause, trap) {
        (Cause::Trap, Some(trap)) => (trap.reason.into(), explain::cause(Event::Failure(trap.reason as u8))),
        (Cause::Threw { .. }, _) if !frame.is_invalidated => ("Exception", explain::cause(Event::Exception)),
        _ => ("Invalidated", "a class was loaded that breaks what this code assumed"),
    };
    report::Event::Deoptimized { compilation: frame.blob.id(), reason, cause, at, frames }
}

fn resumption(thread: &Thread, innermost: &Frame, cause: Cause) -> Resumption {
    match (innermost.resume, cause) {
        (Resume::InCall | Resume::Throwing, Cause::Threw { .. }) => Resumption::Threw,
        (Resume::InCall, Cause::Returned { general, floating }) => {
            let kind = result_kind(innermost);
            Resumption::Returned(if kind.is_floating() { floating } else { general }.narrowed(kind.on_stack()))
        }
        (Resume::Throwing, Cause::Returned { general, .. }) => {
            thread.raise(general.to());
            Resumption::Threw
        }
        (Resume::InCall | Resume::Throwing, Cause::Trap | Cause::Yielded) => {
            unreachable!("the state of a guard or a poll is before an instruction")
        }
        (Resume::Enter | Resume::Execute, _) => {
            thread.discard_exception();
            Resumption::Execute
        }
    }
}

fn result_kind(frame: &Frame) -> Kind {
    let method = method_of(frame.method);
    let Some((Instruction::Invoke(_, index), _)) = bytecode::decode(method.code, frame.bci) else {
        unreachable!("{method} is in a call at {}", frame.bci);
    };
    method.holder().constants.member(index).map_or(Kind::Void, |callee| Kind::of(descriptor::result(callee.descriptor)))
}

struct Rebuilder<'a> {
    thread: &'a Thread,
    frame: CompiledFrame,
    frames: &'a [Frame],
    objects: Vec<Ref>,
}

impl<'a> Rebuilder<'a> {
    /// Makes the virtual objects. They may refer to each other, so all exist before any gets its fields.
    fn new(thread: &'a Thread, frame: CompiledFrame, state: &'a SiteState) -> Rebuilder<'a> {
        let mut rebuilder = Rebuilder { thread, frame, frames: &state.frames, objects: Vec::new() };
        rebuilder.objects = state.virtual_objects.iter().map(|object| rebuilder.allocate(object)).collect();
        for (description, &object) in state.virtual_objects.iter().zip(&rebuilder.objects) {
            for &(offset, kind, value) in &description.fields {
                rebuilder.value(value).store(object, offset as usize, kind);
            }
        }
        rebuilder
    }

    fn allocate(&self, object: &VirtualObject) -> Ref {
        let class = class_of(object.class);
        let content = || object.fields.first().map_or(Slot(0), |field| self.value(field.2));
        let cached = object.is_cached_box.then(|| boxes::shared(class, content())).flatten();
        cached.unwrap_or_else(|| {
            self.thread.allocate_without_collecting(class, object.array_length.map(|length| length as usize))
        })
    }

    fn value(&self, value: Value) -> Slot {
        match value {
            Value::Dead | Value::Constant(Constant::Null) => Slot(0),
            Value::Constant(Constant::Int(value)) => value.into(),
            Value::Constant(Constant::Long(value)) => value.into(),
            Value::Constant(Constant::Float(bits)) => bits.into(),
            Value::Constant(Constant::Double(bits)) => bits.into(),
            Value::Constant(Constant::Object(object)) => Root::at(object.0).get().into(),
            Value::At(location, kind) => Slot(self.frame.read(location)).narrowed(kind),
            Value::Sum(location, addend) => (self.frame.read(location) as i32).wrapping_add(addend).into(),
            Value::Virtual(index) => self.objects[index as usize].into(),
        }
    }

    fn push_frames(&self) {
        let stack = &self.thread.context.locks;
        let locks = || self.frames.iter().flat_map(|frame| &frame.locks);
        monitor::restore(
            self.thread,
            locks().filter(|lock| !lock.elided).count(),
            locks().map(|lock| self.value(lock.object).to()),
        );

        let (mut caller, mut locks_below) = (None, stack.len() - locks().count());
        for frame in self.frames {
            let position = match frame.resume {
                Resume::Enter => Position::Entry,
                Resume::Execute => Position::Before(frame.bci),
                Resume::InCall | Resume::Throwing => Position::Inside(frame.bci),
            };
            let values: Vec<Slot> = frame.values.iter().map(|&value| self.value(value)).collect();
            caller =
                Some(push_resumed_frame(self.thread, caller, method_of(frame.method), position, &values, locks_below));
            locks_below += frame.locks.len();
        }
    }
}
