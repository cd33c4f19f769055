//! `StackWalker`. A walk copies the stack's methods and positions once, and hands them to Java in batches.

use std::cell::RefCell;
use std::vec;

use super::binding::{NonNull, Table};
use super::stack_trace;
use crate::classfile::bytecode::Bci;
use crate::heap::Ref;
use crate::jdk::invoke::member_name;
use crate::runtime::exceptions::*;
use crate::runtime::known::{KnownField, KnownMethod};
use crate::runtime::stack::{self, JavaFrame};
use crate::runtime::{Hints, Slot, Thread, polymorphic};

pub static NATIVES: Table = crate::natives! {
    "java/lang/StackStreamFactory" { "checkStackWalkModes" => |_: &Thread| true }
    "java/lang/StackStreamFactory$AbstractStackWalker" { "callStackWalk" => walk, "fetchStackFrames" => fetch }
    "java/lang/StackTraceElement" { "initStackTraceElement" => describe }
};

crate::known_classes! {
    STACK_WALKER = "java/lang/StackWalker";
    TRAVERSER = "java/lang/StackStreamFactory$AbstractStackWalker";
    FRAME_INFO = "java/lang/StackFrameInfo";
    UNSUPPORTED_OPERATION_EXCEPTION = "java/lang/UnsupportedOperationException";
}

static CONSUME: KnownMethod = KnownMethod::new(&TRAVERSER, "doStackWalk", "(JIIII)Ljava/lang/Object;");
static MEMBER: KnownField<Ref> = KnownField::new(&FRAME_INFO, "memberName");
static BCI: KnownField<i32> = KnownField::new(&FRAME_INFO, "bci");

/// The bits of a walk's mode.
const CLASSES_ONLY: u64 = 0x2;
const FINDS_CALLER: u64 = 0x4;
const SHOWS_HIDDEN: u64 = 0x20;
const SHOWS_VALUES: u64 = 0x100;

thread_local! {
    /// The frames that each of the thread's open walks has yet to hand over. A walk's anchor is its position, from 1.
    static WALKS: RefCell<Vec<vec::IntoIter<JavaFrame>>> = const { RefCell::new(Vec::new()) };
}

fn walk(
    thread: &Thread,
    traverser: Ref,
    mode: u64,
    skipped: u32,
    count: u32,
    start: u32,
    buffer: NonNull,
) -> Result<Slot> {
    if mode & SHOWS_VALUES != 0 {
        return thread.throw(&UNSUPPORTED_OPERATION_EXCEPTION, "jitvm does not support LiveStackFrame");
    }
    let machinery = [STACK_WALKER.load(thread)?, TRAVERSER.load(thread)?];
    let is_machinery = |frame: &JavaFrame| machinery.iter().any(|class| frame.method.holder().is_subtype_of(class));
    let frames = stack::frames(thread).into_iter().skip_while(is_machinery).skip(skipped as usize);
    let frames: Vec<JavaFrame> = frames.filter(|frame| mode & SHOWS_HIDDEN != 0 || !frame.method.is_hidden()).collect();
    let sensitive =
        frames.first().filter(|frame| mode & FINDS_CALLER != 0 && frame.method.hints.contains(Hints::CALLER_SENSITIVE));
    if let Some(JavaFrame { method, .. }) = sensitive {
        let message = format_args!("StackWalker::getCallerClass called from @CallerSensitive {method} method");
        return thread.throw(&UNSUPPORTED_OPERATION_EXCEPTION, message);
    }
    let anchor = WALKS.with_borrow_mut(|walks| {
        walks.push(frames.into_iter());
        walks.len() as u64
    });
    let end = fetch(thread, traverser, mode, anchor, count, start, buffer);
    let result = CONSUME
        .call(thread, &[traverser.into(), anchor.into(), skipped.into(), count.into(), start.into(), end.into()]);
    WALKS.with_borrow_mut(Vec::pop);
    result
}

/// Fills the buffer from `start`, and answers with where the frames end. Does not collect.
fn fetch(_: &Thread, _: Ref, mode: u64, anchor: u64, count: u32, start: u32, NonNull(buffer): NonNull) -> u32 {
    WALKS.with_borrow_mut(|walks| {
        let places = (start as usize..buffer.length()).take(count as usize);
        let batch = places.zip(&mut walks[anchor as usize - 1]);
        let end = start + batch.len() as u32;
        batch.for_each(|(place, frame)| record(buffer, place, frame, mode));
        end
    })
}

fn record(buffer: Ref, place: usize, frame: JavaFrame, mode: u64) {
    if mode & CLASSES_ONLY != 0 {
        return buffer.set_element(place, frame.method.holder().mirror());
    }
    member_name::bind_method(MEMBER.get(buffer.element(place)), frame.method);
    BCI.set(buffer.element(place), frame.bci.into());
}

fn describe(thread: &Thread, NonNull(element): NonNull, NonNull(info): NonNull) {
    if let Some(method) = polymorphic::member_method(MEMBER.get(info)) {
        stack_trace::describe(thread, element, JavaFrame { method, bci: BCI.get(info) as Bci });
    }
}
