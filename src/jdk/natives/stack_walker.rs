//! `StackWalker`. A walk copies the stack's methods and positions once, and hands them to Java in batches.
//!
//! Up to JDK 21, a batch is given by its length and answered with its end, and a frame is a class or has a
//! `MemberName`. Later, it is given by its end and answered with its length, and each frame is a `ClassFrameInfo`.

use std::cell::RefCell;
use std::ops::Range;
use std::vec;

use super::binding::{NonNull, Table};
use super::stack_trace;
use super::system::{UNSUPPORTED_OPERATION_EXCEPTION, unsupported};
use crate::classfile::bytecode::Bci;
use crate::heap::Ref;
use crate::jdk::invoke::member_name::{self, CALLER_SENSITIVE};
use crate::runtime::exceptions::*;
use crate::runtime::known::{KnownField, KnownMethod};
use crate::runtime::stack::{self, JavaFrame};
use crate::runtime::{Hints, MethodRef, Slot, Thread, arena, strings};

pub static NATIVES: Table = crate::natives! {
    "java/lang/StackStreamFactory" { "checkStackWalkModes" => |_: &Thread| true }
    "java/lang/StackStreamFactory$AbstractStackWalker" {
        "callStackWalk(JIII[Ljava/lang/Object;)Ljava/lang/Object;" => walk_by_length,
        "callStackWalk(JILjdk/internal/vm/ContinuationScope;Ljdk/internal/vm/Continuation;II[Ljava/lang/Object;)\
         Ljava/lang/Object;" => |thread: &Thread, traverser, mode, skipped, _: Ref, _: Ref, count, start, buffer| {
            walk_by_length(thread, traverser, mode, skipped, count, start, buffer)
        },
        "callStackWalk" => |thread: &Thread, traverser, mode: u32, skipped, _: Ref, _: Ref, end, start, buffer| {
            walk(thread, traverser, skipped, Batch { mode, places: start..end, buffer })
        },
        "fetchStackFrames(JJII[Ljava/lang/Object;)I" =>
            |thread: &Thread, _: Ref, mode: u64, anchor, count: u32, start: u32, buffer| {
                Ok(start + Batch { mode: mode as u32, places: start..start + count, buffer }.fill(thread, anchor)?)
            },
        "fetchStackFrames" => |thread: &Thread, _: Ref, mode: u32, anchor, _: u32, end, start, buffer| {
            Batch { mode, places: start..end, buffer }.fill(thread, anchor)
        },
    }
    "java/lang/StackFrameInfo" { "expandStackFrameInfo" => expand }
    "java/lang/StackTraceElement" { "initStackTraceElement" => describe }
};

crate::known_classes! {
    STACK_WALKER = "java/lang/StackWalker";
    TRAVERSER = "java/lang/StackStreamFactory$AbstractStackWalker";
    FRAME_INFO = "java/lang/StackFrameInfo";
    CLASS_FRAME_INFO = "java/lang/ClassFrameInfo";
    METHOD_NAME = "java/lang/invoke/ResolvedMethodName";
}

static CONSUME: KnownMethod = KnownMethod::new(&TRAVERSER, "doStackWalk", "(JIIII)Ljava/lang/Object;");
static METHOD: KnownField<u32> = KnownField::new(&FRAME_INFO, "vmMethod");
static MEMBER: KnownField<Ref> = KnownField::new(&FRAME_INFO, "memberName");
static BCI: KnownField<i32> = KnownField::new(&FRAME_INFO, "bci");
static NAME: KnownField<Ref> = KnownField::new(&FRAME_INFO, "name");
static TYPE: KnownField<Ref> = KnownField::new(&FRAME_INFO, "type");
static SUBJECT: KnownField<Ref> = KnownField::new(&CLASS_FRAME_INFO, "classOrMemberName");
static FLAGS: KnownField<u32> = KnownField::new(&CLASS_FRAME_INFO, "flags");
static HOLDER: KnownField<Ref> = KnownField::new(&METHOD_NAME, "vmholder");

/// The bits of a walk's mode.
const CLASSES_ONLY: u32 = 0x2;
const FINDS_CALLER: u32 = 0x4;
const SHOWS_HIDDEN: u32 = 0x20;
const SHOWS_VALUES: u32 = 0x100;

/// The bits of `ClassFrameInfo.flags`, beside those of a `MemberName`.
const HIDDEN: u32 = 1 << 22;
const RETAINS_CLASS: u32 = 1 << 27;

thread_local! {
    /// The frames that each of the thread's open walks has yet to hand over. A walk's anchor is its position, from 1.
    static WALKS: RefCell<Vec<vec::IntoIter<JavaFrame>>> = const { RefCell::new(Vec::new()) };
}

struct Batch {
    mode: u32,
    places: Range<u32>,
    buffer: NonNull,
}

fn walk_by_length(
    thread: &Thread,
    traverser: Ref,
    mode: u64,
    skipped: u32,
    count: u32,
    start: u32,
    buffer: NonNull,
) -> Result<Slot> {
    walk(thread, traverser, skipped, Batch { mode: mode as u32, places: start..start + count, buffer })
}

fn walk(thread: &Thread, traverser: Ref, skipped: u32, batch: Batch) -> Result<Slot> {
    let (mode, start, traverser) = (batch.mode, batch.places.start, thread.handle(traverser));
    if mode & SHOWS_VALUES != 0 {
        unsupported(thread, "LiveStackFrame")?;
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
    let result = batch.fill(thread, anchor).and_then(|count| {
        let [skipped, count, start, end] = [skipped, count, start, start + count].map(Slot::from);
        CONSUME.call(thread, &[traverser.get().into(), anchor.into(), skipped, count, start, end])
    });
    WALKS.with_borrow_mut(Vec::pop);
    result
}

impl Batch {
    /// Answers with the number of frames that it got.
    fn fill(self, thread: &Thread, anchor: u64) -> Result<u32> {
        let places = self.places.start as usize..self.buffer.0.length().min(self.places.end as usize);
        let batch: Vec<_> = WALKS.with_borrow_mut(|walks| places.zip(&mut walks[anchor as usize - 1]).collect());
        let (buffer, wants_methods) = (thread.handle(self.buffer.0), self.mode & CLASSES_ONLY == 0);
        for &(place, JavaFrame { method, bci }) in &batch {
            let (info, class) = (|| buffer.get().element(place), || method.holder().mirror());
            if wants_methods {
                METHOD.set(info(), method.id());
                BCI.set(info(), bci.into());
            }
            match (CLASS_FRAME_INFO.is_instance(info()), wants_methods) {
                (false, false) => buffer.get().set_element(place, class()),
                (false, true) => member_name::bind_method(MEMBER.get(info()), method),
                (true, false) => record(info(), class(), method),
                (true, true) => {
                    let name = thread.new_instance(METHOD_NAME.initialized(thread)?)?;
                    HOLDER.set(name, class());
                    record(info(), name, method);
                }
            }
        }
        Ok(batch.len() as u32)
    }
}

fn record(info: Ref, subject: Ref, method: MethodRef) {
    let sensitivity = if method.hints.contains(Hints::CALLER_SENSITIVE) { CALLER_SENSITIVE } else { 0 };
    let flags = u32::from(method.access.bits()) | sensitivity | if method.is_hidden() { HIDDEN } else { 0 };
    SUBJECT.set(info, subject);
    FLAGS.set(info, FLAGS.get(info) & RETAINS_CLASS | flags);
}

fn frame_of(info: Ref) -> JavaFrame {
    // SAFETY: `fill` has set the field of each frame that Java code gets, and the frame keeps the class alive.
    JavaFrame { method: unsafe { arena::at(METHOD.get(info)) }, bci: BCI.get(info) as Bci }
}

fn expand(thread: &Thread, info: Ref) {
    let method = frame_of(info).method;
    for (field, text) in [(&NAME, method.name), (&TYPE, method.descriptor)] {
        if field.get(info).is_null() {
            field.set(info, strings::literal(thread, text));
        }
    }
}

fn describe(thread: &Thread, NonNull(element): NonNull, NonNull(info): NonNull) {
    stack_trace::describe(thread, element, frame_of(info));
}
