//! The interpreter's frames: the locals, a header, and the operand stack. A callee's first locals are the arguments
//! on its caller's stack.

use std::cell::Cell;
use std::ptr::NonNull;
use std::sync::atomic::Ordering::Release;
use std::sync::atomic::compiler_fence;

use super::Resumption;
use super::code::{Code, Operand, Translation};
use crate::classfile::bytecode::Bci;
use crate::runtime::stack::JavaFrame;
use crate::runtime::{MethodRef, Slot};

#[repr(C)]
struct Header {
    caller: Option<Frame>,
    method: MethodRef,
    /// The running instruction, stored before anything that may walk the stack. A native method has none.
    pc: Cell<Option<&'static Code>>,
    /// How many locks the thread held before this frame, if it takes any.
    locks_below: Cell<u32>,
    /// Whether the operand stack has been abandoned for an exception.
    is_throwing: Cell<bool>,
}

const NO_LOCKS: u32 = u32::MAX;
/// The operand of the bottom of the operand stack.
pub(super) const STACK_BOTTOM: Operand = (size_of::<Header>() / size_of::<Slot>()) as Operand;
/// Room above the operand stack for an appendix, or for the result of a void call.
const SPARE_SLOTS: usize = 1;

/// A frame that is on its thread's stack. Every operand that it is given lies within its method's locals and stack, or
/// their spare slot: verification sees to that, and the JDK's own classes are trusted to.
#[derive(Clone, Copy, PartialEq, Eq)]
pub struct Frame(NonNull<Header>);

impl Frame {
    #[inline(always)]
    fn header<'a>(self) -> &'a Header {
        // SAFETY: `push` wrote the header, which stays until a later frame takes its place.
        unsafe { self.0.as_ref() }
    }

    #[inline(always)]
    pub(super) fn slot(self, operand: impl Into<i32>) -> *mut Slot {
        self.0.as_ptr().cast::<Slot>().wrapping_offset(operand.into() as isize)
    }

    #[inline(always)]
    pub(super) fn get<T: From<Slot>>(self, operand: impl Into<i32>) -> T {
        // SAFETY: the slot is in the frame, and only its thread, or the collector while that is stopped, uses it.
        unsafe { self.slot(operand).read() }.to()
    }

    #[inline(always)]
    pub(super) fn set(self, operand: impl Into<i32>, value: impl Into<Slot>) {
        // SAFETY: the slot is in the frame, and only its thread, or the collector while that is stopped, uses it.
        unsafe { self.slot(operand).write(value.into()) }
    }

    /// The operand of a local, or of a stack slot that is counted on from the locals. Only in a method with
    /// tens of thousands of locals can it be too far to fit an [`Operand`].
    pub(super) fn operand(method: MethodRef, index: usize) -> i32 {
        let from_stack = index as i32 - i32::from(method.max_locals);
        if from_stack < 0 { from_stack } else { i32::from(STACK_BOTTOM) + from_stack }
    }

    #[inline(always)]
    pub(super) fn locals(self) -> *mut Slot {
        self.slot(0).wrapping_sub(self.method().max_locals.into())
    }

    #[inline(always)]
    pub fn method(self) -> MethodRef {
        self.header().method
    }

    pub(super) fn translation(self) -> &'static Translation {
        self.method().translation.get().expect("a method is translated before it runs")
    }

    #[inline(always)]
    pub(super) fn caller(self) -> Option<Frame> {
        self.header().caller
    }

    #[inline(always)]
    pub(super) fn pc(self) -> Option<&'static Code> {
        self.header().pc.get()
    }

    #[inline(always)]
    pub(super) fn set_pc(self, pc: &'static Code) {
        self.header().pc.set(Some(pc));
    }

    pub(super) fn bci(self) -> Bci {
        self.pc().map_or(0, |pc| self.translation().origin(pc).bci)
    }

    pub fn java_frame(self) -> JavaFrame {
        JavaFrame { method: self.method(), bci: self.bci() }
    }

    pub(super) fn locks_below(self) -> Option<usize> {
        Some(self.header().locks_below.get()).filter(|&count| count != NO_LOCKS).map(|count| count as usize)
    }

    pub(super) fn set_locks_below(self, count: usize) {
        self.header().locks_below.set(count as u32);
    }

    pub(super) fn is_throwing(self) -> bool {
        self.header().is_throwing.get()
    }

    pub(super) fn set_throwing(self, is_throwing: bool) {
        self.header().is_throwing.set(is_throwing);
    }
}

/// A thread's interpreter frames.
#[derive(Default)]
pub struct FrameStack {
    pub(crate) top: Cell<Option<Frame>>,
    start: Cell<usize>,
    /// Frames may start up to here. The reserve beyond it is larger than any frame.
    limit: Cell<usize>,
    /// Set when compiled code returns to the interpreter by deoptimizing: how to go on with the frames that it left.
    pub resumption: Cell<Option<Resumption>>,
}

impl FrameStack {
    pub fn reset(&self, start: usize, limit: usize) {
        self.top.set(None);
        self.start.set(start);
        self.limit.set(limit);
    }

    /// Runs `work` with `bytes` more than the stack has left.
    pub fn with_allowance<T>(&self, bytes: usize, work: impl FnOnce() -> T) -> T {
        let limit = self.limit.replace(self.limit.get().max(self.free() as usize) + bytes);
        let result = work();
        self.limit.set(limit);
        result
    }

    #[inline(always)]
    pub fn top(&self) -> Option<Frame> {
        self.top.get()
    }

    pub fn iter(&self) -> impl Iterator<Item = Frame> {
        std::iter::successors(self.top(), |frame| frame.caller())
    }

    /// The first slot that no frame uses.
    #[inline(always)]
    pub(super) fn free(&self) -> *mut Slot {
        let above = |top: Frame| top.slot(STACK_BOTTOM).wrapping_add(usize::from(top.method().max_stack) + SPARE_SLOTS);
        self.top().map_or(self.start.get() as *mut Slot, above)
    }

    #[inline(always)]
    pub(super) fn has_room(&self, locals: *mut Slot) -> bool {
        (locals as usize) < self.limit.get()
    }

    /// Pushes a frame whose locals start at `locals`: the free slot, or arguments on the top frame's stack.
    #[inline(always)]
    pub(super) fn push(&self, method: MethodRef, locals: *mut Slot) -> Frame {
        let (caller, pc) = (self.top(), None.into());
        let header = Header { caller, method, pc, locks_below: NO_LOCKS.into(), is_throwing: false.into() };
        // SAFETY: the slots above the arguments are free, and the stack's reserve has room for them.
        let frame = unsafe {
            let place = NonNull::new_unchecked(locals.add(method.max_locals.into()).cast::<Header>());
            place.write(header);
            Frame(place)
        };
        // The sampler may look at the top frame at any moment.
        compiler_fence(Release);
        self.top.set(Some(frame));
        frame
    }

    #[inline(always)]
    pub(super) fn pop(&self, top: Frame) {
        self.top.set(top.caller());
    }
}
