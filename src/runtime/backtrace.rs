//! The frames that a throwable keeps, from which its stack trace is made on demand.

use super::known::{self, KnownField};
use super::stack::{self, JavaFrame};
use super::{Class, ClassRef, Result, Thread, arena, arrays};
use crate::classfile::Kind;
use crate::classfile::bytecode::Bci;
use crate::heap::Ref;

/// An int array of methods and bytecode indices.
static BACKTRACE: KnownField<Ref> = KnownField::new(&known::THROWABLE, "backtrace");
static DEPTH: KnownField<i32> = KnownField::new(&known::THROWABLE, "depth");
static STACK_TRACE: KnownField<Ref> = KnownField::new(&known::THROWABLE, "stackTrace");

const MAX_TRACE_DEPTH: usize = 1024;
/// Beside a bytecode index in a backtrace: the frame above has been left out.
const CALLS_HIDDEN: u32 = 1 << Bci::BITS;

fn int_array() -> ClassRef {
    arrays::class_of(Kind::Int)
}

/// `Throwable.fillInStackTrace`.
pub fn record(thread: &Thread, throwable: Ref) -> Result<()> {
    let trace = trace(thread, throwable);
    let throwable = thread.handle(throwable);
    let array = thread.new_array(int_array(), trace.len() as i32)?;
    attach(throwable.get(), array, &trace);
    Ok(())
}

/// The same, when memory has run out.
pub(super) fn record_without_collecting(thread: &Thread, throwable: Ref) {
    let trace = trace(thread, throwable);
    attach(throwable, thread.allocate_without_collecting(int_array(), Some(trace.len())), &trace);
}

/// The methods and bytecode indices of the stack, without the frames that are making `throwable`.
fn trace(thread: &Thread, throwable: Ref) -> Vec<u32> {
    let class = Class::of(throwable);
    let (mut trace, mut is_making, mut flags) = (Vec::with_capacity(64), true, 0);
    stack::find(thread, |frame| {
        let method = frame.method;
        is_making &= matches!(method.name, b"fillInStackTrace" | b"<init>") && class.is_subtype_of(method.holder());
        match (is_making, method.is_hidden()) {
            (true, _) => {}
            (false, true) => flags = CALLS_HIDDEN,
            (false, false) => trace.extend([method.id(), u32::from(frame.bci) | std::mem::take(&mut flags)]),
        }
        (trace.len() == 2 * MAX_TRACE_DEPTH).then_some(())
    });
    trace
}

fn attach(throwable: Ref, array: Ref, trace: &[u32]) {
    array.elements().copy_from_slice(trace);
    BACKTRACE.set(throwable, array);
    DEPTH.set(throwable, (trace.len() / 2) as i32);
    STACK_TRACE.set(throwable, Ref::NULL);
}

/// Gives a throwable the stack trace of another.
pub(super) fn share(original: Ref, throwable: Ref) {
    BACKTRACE.set(throwable, BACKTRACE.get(original));
    DEPTH.set(throwable, DEPTH.get(original));
}

/// The frames that were recorded, the innermost first.
pub fn frames(throwable: Ref) -> Vec<JavaFrame> {
    recorded_frames(BACKTRACE.get(throwable))
}

/// The same, given the value of `Throwable.backtrace`.
pub fn recorded_frames(backtrace: Ref) -> Vec<JavaFrame> {
    let pairs = backtrace.non_null().map_or(&[][..], |array| array.elements::<u32>().as_chunks().0);
    // SAFETY: `trace` wrote a method's address first in each pair.
    let method_at = |address| unsafe { arena::at(address) };
    pairs.iter().map(|&[method, bci]| JavaFrame { method: method_at(method), bci: bci as Bci }).collect()
}

/// The frame in which a throwable was made, unless that is hidden.
pub fn throwing_frame(throwable: Ref) -> Option<JavaFrame> {
    let position = *BACKTRACE.get(throwable).non_null()?.elements::<u32>().get(1)?;
    (position & CALLS_HIDDEN == 0).then(|| frames(throwable)[0])
}
