//! Walking a thread's stack, on which runs of interpreted and of compiled frames alternate.

use std::fmt;
use std::ops::{ControlFlow, Range};
use std::sync::atomic::Ordering::Release;
use std::sync::atomic::compiler_fence;

use super::services::tiering;
use super::{MethodRef, Thread, text};
use crate::classfile::Access;
use crate::classfile::bytecode::Bci;
use crate::heap::Ref;
use crate::interpreter::{Frame, ReferenceMaps};

/// One activation of a method, whether interpreted, native, compiled or inlined.
#[derive(Clone, Copy)]
pub struct JavaFrame {
    pub method: MethodRef,
    /// 0 in a native method.
    pub bci: Bci,
}

/// As in a stack trace.
impl fmt::Display for JavaFrame {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        let JavaFrame { method, bci } = *self;
        write!(out, "{}.{}", method.holder(), text(method.name))?;
        match (method.holder().source_file().map(text), method.line_number(bci)) {
            _ if method.access.contains(Access::NATIVE) => write!(out, "(Native Method)"),
            (Some(file), Some(line)) => write!(out, "({file}:{line})"),
            (Some(file), None) => write!(out, "({file})"),
            (None, _) => write!(out, "(Unknown Source)"),
        }
    }
}

/// The record of compiled code calling the VM. It lives on the native stack for as long as that call.
pub struct Exit {
    pub thread: &'static Thread,
    /// Where the stub has saved the registers, just below its return address.
    pub registers: usize,
    /// The interpreter's frame that is next below the compiled ones.
    pub interpreted: Option<Frame>,
    pub outer: *const Exit,
    /// The native method that is being called, if that has no frame of the interpreter.
    pub native: Option<MethodRef>,
}

impl Thread {
    /// Runs `work` with the compiled frames that have just called a stub visible to stack walks.
    /// `interpreted` is the interpreter's frame that is next below them.
    #[inline(always)]
    pub fn with_exit<T>(&'static self, registers: usize, interpreted: Option<Frame>, work: impl FnOnce() -> T) -> T {
        let exit = Exit { thread: self, registers, interpreted, outer: self.exit.get(), native: None };
        // The sampler may look at any moment.
        compiler_fence(Release);
        self.exit.set(&exit);
        let result = work();
        self.exit.set(exit.outer);
        result
    }
}

/// The exits of a thread that is the current one or is stopped, the innermost first.
pub fn exits(thread: &Thread) -> impl Iterator<Item = &Exit> {
    // SAFETY: an exit is unlinked before it goes out of scope.
    let follow = |exit: *const Exit| unsafe { exit.as_ref() };
    std::iter::successors(follow(thread.exit.get()), move |exit| follow(exit.outer))
}

/// Visits the frames of a thread that is the current one or is stopped, the innermost first, until `visit` answers.
pub fn find<T>(thread: &Thread, mut visit: impl FnMut(JavaFrame) -> Option<T>) -> Option<T> {
    let mut found = None;
    let mut visit = |frame| {
        found = visit(frame);
        if found.is_some() { ControlFlow::Break(()) } else { ControlFlow::Continue(()) }
    };
    let _ = walk(thread, &mut visit);
    found
}

fn walk(thread: &Thread, visit: &mut dyn FnMut(JavaFrame) -> ControlFlow<()>) -> ControlFlow<()> {
    let mut interpreted = thread.frames.iter().peekable();
    for exit in exits(thread) {
        while let Some(frame) = interpreted.next_if(|&frame| Some(frame) != exit.interpreted) {
            visit(frame.java_frame())?;
        }
        exit.native.into_iter().try_for_each(|method| visit(JavaFrame { method, bci: 0 }))?;
        tiering().map_or(ControlFlow::Continue(()), |tiering| tiering.walk(exit, visit))?;
    }
    interpreted.try_for_each(|frame| visit(frame.java_frame()))
}

/// What a signal handler can tell of its own thread, whose stack is in no state to be walked.
pub struct Interrupted {
    /// The native stack up to the call by which the interpreter left. It is empty while the interpreter runs.
    pub foreign_frames: Range<usize>,
    /// That of the interpreter's top frame.
    pub method: Option<MethodRef>,
}

pub fn interrupted(thread: &Thread, stack_pointer: usize) -> Interrupted {
    let (top, entry) = (thread.frames.top(), thread.context.entry_sp.get());
    let is_above = |&exit: &&Exit| (stack_pointer..entry).contains(&std::ptr::from_ref(exit).addr());
    let foreign_frames = match exits(thread).next().filter(is_above) {
        Some(exit) if exit.interpreted != top => 0..0,
        Some(exit) if exit.native.is_some() => return Interrupted { foreign_frames: 0..0, method: exit.native },
        Some(exit) => exit.registers..entry,
        None => stack_pointer..entry,
    };
    Interrupted { foreign_frames, method: top.map(Frame::method) }
}

/// All frames, the innermost first.
pub fn frames(thread: &Thread) -> Vec<JavaFrame> {
    let mut frames = Vec::new();
    find(thread, |frame| {
        frames.push(frame);
        None::<()>
    });
    frames
}

pub(super) fn visit_references(thread: &Thread, maps: &mut ReferenceMaps, visit: &mut dyn FnMut(&mut Ref)) {
    maps.visit_references(&thread.frames, visit);
    if let Some(tiering) = tiering() {
        exits(thread).for_each(|exit| tiering.visit_references(exit, visit));
    }
}
