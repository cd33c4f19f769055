//! What happens between instructions: calls of every kind of method, exceptions, and handing over to compiled code.

use std::sync::OnceLock;
use std::sync::atomic::Ordering::Acquire;

use super::code::Translation;
use super::execute::execute;
use super::frame::{Frame, STACK_BOTTOM};
use super::profile::Event;
use crate::heap::Ref;
use crate::routines;
use crate::runtime::exceptions::*;
use crate::runtime::services::{NativeFunction, library, tiering};
use crate::runtime::{Arguments, Class, Method, MethodKind, MethodRef, Slot, Thread};
use crate::runtime::{foreign, monitor, polymorphic, resolve, throw_uncallable};

/// What the top frame is to do next.
#[derive(Clone, Copy)]
pub enum Resumption {
    /// Run the instruction at its position.
    Execute,
    /// Its call has returned this.
    Returned(Slot),
    /// Its instruction has thrown the thread's pending exception.
    Threw,
}

/// Calls a method from outside the interpreter.
#[inline]
pub fn call(thread: &Thread, method: MethodRef, arguments: impl Iterator<Item = Slot>) -> Result<Slot> {
    thread.check_native_stack()?;
    let (base, first) = (thread.frames.top(), thread.frames.free());
    let mut slot = first;
    for (kind, value) in method.argument_kinds.iter().zip(arguments) {
        // SAFETY: the stack's reserve has room for any method's arguments.
        unsafe { slot.write(value) };
        slot = slot.wrapping_add(kind.slots());
    }
    call_bound_native(thread, method, first).unwrap_or_else(|| run(thread, base, begin_call(thread, method, first)))
}

/// As [`call`], for a method with plain arguments.
#[inline(always)]
pub fn call_plain(thread: &Thread, method: MethodRef, registers: [Slot; foreign::GENERAL_ARGUMENTS]) -> Result<Slot> {
    thread.check_native_stack()?;
    let (base, first) = (thread.frames.top(), thread.frames.free());
    // SAFETY: the stack's reserve has room for any method's arguments.
    unsafe { first.cast::<[Slot; _]>().write(registers) };
    let started = match method.translation.get() {
        Some(translation) if thread.frames.has_room(first) => {
            begin_interpreting(thread, method, translation, first);
            execute(thread, base)
        }
        None if let Some(result) = call_bound_native(thread, method, first) => return result,
        _ => begin_call(thread, method, first),
    };
    match started {
        Resumption::Returned(result) if thread.frames.top() == base => Ok(result),
        other => run(thread, base, other),
    }
}

/// Runs the frames above `base` until none is left.
pub fn run(thread: &Thread, base: Option<Frame>, mut resumption: Resumption) -> Result<Slot> {
    loop {
        let top = thread.frames.top().filter(|&top| Some(top) != base);
        resumption = match (resumption, top) {
            (Resumption::Execute, _) => execute(thread, base),
            (Resumption::Returned(result), None) => return Ok(result),
            (Resumption::Threw, None) => return thread.check_exception().map(|()| Slot(0)),
            (Resumption::Returned(result), Some(frame)) => {
                let call = frame.pc().expect("the frame is in a call");
                frame.set(call.a, result);
                frame.set_pc(call.next());
                Resumption::Execute
            }
            (Resumption::Threw, Some(frame)) => catch_or_unwind(thread, frame),
        };
    }
}

impl From<Result<Slot>> for Resumption {
    fn from(outcome: Result<Slot>) -> Resumption {
        outcome.map_or(Resumption::Threw, Resumption::Returned)
    }
}

/// Pushes a frame for the method, or makes the whole call if it is not to be interpreted. Nothing collects until the
/// arguments have been taken over.
#[inline(always)]
pub(super) fn begin_call(thread: &Thread, method: MethodRef, arguments: *mut Slot) -> Resumption {
    // SAFETY: callers pass the method's arguments, which stay where they are during the call.
    let values = unsafe { Arguments::new(method, arguments) };
    match method.entry.load(Acquire) {
        Method::INTERPRETED => begin_uncompiled(thread, values),
        // Its entry serves only compiled callers.
        _ if method.kind == MethodKind::Native => begin_uncompiled(thread, values),
        entry if method.has_plain_arguments => {
            // SAFETY: the entry is the method's, and the arguments are on the interpreter's stack.
            finish_compiled(thread, method, unsafe { foreign::call_plain(thread, entry, method, arguments) })
        }
        entry => call_compiled(thread, entry, values),
    }
}

#[inline(always)]
fn begin_interpreting(
    thread: &Thread,
    method: MethodRef,
    translation: &Translation,
    arguments: *mut Slot,
) -> Resumption {
    thread.frames.push(method, arguments).set_pc(translation.entry());
    Resumption::Execute
}

#[inline(never)]
fn begin_uncompiled(thread: &Thread, values: Arguments) -> Resumption {
    let (method, arguments) = (values.method, values.start());
    if let Some(result) = routines::call(thread, values) {
        return thread.check_asynchronous().map(|()| result).into();
    }
    if !thread.frames.has_room(arguments) {
        thread.overflow();
        return Resumption::Threw;
    }
    let linked =
        |target: Result<MethodRef>| target.map_or(Resumption::Threw, |target| begin_call(thread, target, arguments));
    match method.kind {
        MethodKind::Bytecode => match replacement(method) {
            Some(function) => call_native(thread, values, Some(function)).into(),
            None => Translation::of(thread, method)
                .map_or(Resumption::Threw, |translation| begin_interpreting(thread, method, translation, arguments)),
        },
        MethodKind::Native => call_native(thread, values, bound_native(method)).into(),
        MethodKind::Abstract | MethodKind::Conflict => throw_uncallable(thread, method, values.get(0)).into(),
        MethodKind::InvokeBasic => linked(prepared(thread, polymorphic::handle_method(values.get(0)))),
        MethodKind::LinkDirect => linked(member_target(thread, values)),
        MethodKind::LinkDispatched => {
            linked(member_target(thread, values).and_then(|target| thread.select(target, values.get(0))))
        }
    }
}

fn member_target(thread: &Thread, arguments: Arguments) -> Result<MethodRef> {
    let member = arguments.get(usize::from(arguments.method.argument_slots) - 1);
    prepared(thread, polymorphic::member_method(member))
}

fn prepared(thread: &Thread, target: Option<MethodRef>) -> Result<MethodRef> {
    target.map_or_else(|| thread.throw(&INTERNAL_ERROR, "a method handle was called before it was linked"), Ok)
}

/// The function that stands for a method in this process. The table is not in a snapshot, since it holds addresses.
#[inline(always)]
fn binding(method: MethodRef) -> &'static OnceLock<Option<NativeFunction>> {
    const CHUNK: usize = 256;
    type Chunk = Box<[OnceLock<Option<NativeFunction>>; CHUNK]>;
    static CHUNKS: [OnceLock<Chunk>; Method::MAX_BINDINGS / CHUNK] = [const { OnceLock::new() }; _];
    let chunk =
        CHUNKS.get(method.binding as usize / CHUNK).unwrap_or_else(|| fatal(format_args!("too many native methods")));
    &chunk.get_or_init(|| Box::new([const { OnceLock::new() }; CHUNK]))[method.binding as usize % CHUNK]
}

/// The function of a native method that has been called before.
#[inline(always)]
fn bound_native(method: MethodRef) -> Option<NativeFunction> {
    if method.kind == MethodKind::Native { *binding(method).get()? } else { None }
}

/// The short way for a call from outside the interpreter, whose arguments are at the top of its stack.
#[inline(always)]
fn call_bound_native(thread: &Thread, method: MethodRef, arguments: *mut Slot) -> Option<Result<Slot>> {
    let function = bound_native(method).filter(|_| thread.frames.has_room(arguments))?;
    // SAFETY: callers pass the method's arguments, which stay where they are during the call.
    Some(call_native(thread, unsafe { Arguments::new(method, arguments) }, Some(function)))
}

fn replacement(method: MethodRef) -> Option<NativeFunction> {
    if method.binding == 0 { None } else { *binding(method).get_or_init(|| library().replacement(method)) }
}

#[inline(always)]
fn call_native(thread: &Thread, arguments: Arguments, function: Option<NativeFunction>) -> Result<Slot> {
    let method = arguments.method;
    let frame = thread.frames.push(method, arguments.start());
    let bind = || {
        let function = library().bind_native(thread, method)?;
        binding(method).get_or_init(|| Some(function));
        Ok(function)
    };
    if method.is_synchronized() {
        enter_locks(thread, frame);
    }
    let result = function.map_or_else(bind, Ok).and_then(|function| function(thread, arguments));
    exit_locks(thread, frame);
    thread.frames.pop(frame);
    result
}

#[inline(never)]
fn call_compiled(thread: &Thread, entry: usize, arguments: Arguments) -> Resumption {
    let method = arguments.method;
    // SAFETY: the entry is the method's.
    finish_compiled(thread, method, unsafe {
        foreign::Call::default().with(arguments).make(thread, entry, method.id(), method.result)
    })
}

#[inline(always)]
fn finish_compiled(thread: &Thread, method: MethodRef, result: Slot) -> Resumption {
    let checked = || thread.check_exception().and_then(|()| thread.check_asynchronous());
    let returned = || checked().map(|()| result.narrowed(method.result.on_stack())).into();
    thread.frames.resumption.take().unwrap_or_else(returned)
}

/// Polls and consults the JIT at a method's entry. Answers if compiled code has run the method instead.
#[cold]
pub(super) fn check_entry(thread: &Thread, frame: Frame) -> Option<Resumption> {
    let method = frame.method();
    thread.poll();
    if thread.check_asynchronous().is_err() {
        thread.frames.pop(frame);
        return Some(Resumption::Threw);
    }
    match tiering() {
        Some(tiering) => tiering.method_is_warm(thread, method),
        None => frame.translation().profile.invocations.check_after(u32::MAX),
    }
    method.has_compiled_code().then(|| {
        thread.frames.pop(frame);
        begin_call(thread, method, frame.locals())
    })
}

/// Polls and consults the JIT at a loop header. Answers if compiled code has taken the frame over.
#[cold]
pub(super) fn check_loop(thread: &Thread, frame: Frame, stack_depth: usize) -> Option<Resumption> {
    thread.poll();
    if thread.check_asynchronous().is_err() {
        return Some(Resumption::Threw);
    }
    let (method, iterations) = (frame.method(), &frame.translation().profile.iterations);
    let Some(tiering) = tiering() else {
        iterations.check_after(u32::MAX);
        return None;
    };
    if !iterations.is_due() {
        return None;
    }
    let locks = || own_locks(thread, frame);
    let (entry, frame_size) = tiering.loop_is_warm(thread, method, frame.bci(), locks().len() as u16)?;
    // The code cannot check the stack itself: it would have to unwind with the frame's locks held.
    thread.has_native_stack(frame_size + OSR_STACK_MARGIN).then(|| {
        let slots = (0..usize::from(method.max_locals) + stack_depth).map(|at| frame.get(Frame::operand(method, at)));
        let state: Vec<Slot> = slots.chain(locks().map(Slot::from)).collect();
        thread.frames.pop(frame);
        let call = foreign::Call::with_words(&[Slot(state.as_ptr() as u64)]);
        // SAFETY: the entry is code for this loop, which takes the state's address.
        finish_compiled(thread, method, unsafe { call.make(thread, entry, method.id(), method.result) })
    })
}

/// More than the Rust frames between [`check_loop`] and the code that it calls.
const OSR_STACK_MARGIN: usize = 4096;

pub(super) fn enter_locks(thread: &Thread, frame: Frame) {
    let method = frame.method();
    frame.set_locks_below(thread.context.locks.len());
    if method.is_synchronized() {
        let object = if method.is_static() { method.holder().mirror() } else { frame.get(Frame::operand(method, 0)) };
        monitor::enter(thread, object);
    }
}

#[inline]
fn own_locks(thread: &Thread, frame: Frame) -> impl ExactSizeIterator<Item = Ref> {
    let entries = thread.context.locks.entries();
    frame
        .locks_below()
        .and_then(|height| entries.get(height..))
        .unwrap_or_default()
        .iter()
        .map(|held| held.get().object)
}

/// A frame may release only what it has locked itself. Compiled callers count on that.
#[inline]
pub(super) fn exit_lock(thread: &Thread, frame: Frame, object: Ref) -> Result<()> {
    match own_locks(thread, frame).any(|held| held == object) {
        true => monitor::exit(thread, object),
        false => thread.throw_plain(&ILLEGAL_MONITOR_STATE_EXCEPTION),
    }
}

/// Releases the locks of a frame that ends, and throws unless it had just that of a synchronized method (JVMS 2.11.10).
#[inline]
pub(super) fn exit_balanced_locks(thread: &Thread, frame: Frame) -> Result<()> {
    let is_balanced = frame.locks_below().is_none()
        || own_locks(thread, frame).len() == usize::from(frame.method().is_synchronized());
    exit_locks(thread, frame);
    if is_balanced { Ok(()) } else { thread.throw_plain(&ILLEGAL_MONITOR_STATE_EXCEPTION) }
}

#[inline]
fn exit_locks(thread: &Thread, frame: Frame) {
    if let Some(height) = frame.locks_below() {
        monitor::exit_down_to(thread, height);
    }
}

fn catch_or_unwind(thread: &Thread, frame: Frame) -> Resumption {
    let (method, bci, translation) = (frame.method(), frame.bci(), frame.translation());
    translation.profile.note(bci, Event::Exception);
    frame.set_throwing(true);
    thread.poll();
    for row in method.handlers.iter().filter(|row| row.covers(bci)) {
        if row.catch_type == 0 || catches(thread, method, row.catch_type) {
            frame.set(STACK_BOTTOM, thread.take_exception());
            frame.set_pc(translation.first_at(row.handler));
            frame.set_throwing(false);
            return Resumption::Execute;
        }
    }
    // An error takes the place of the pending exception.
    let _ = exit_balanced_locks(thread, frame);
    thread.frames.pop(frame);
    Resumption::Threw
}

/// Whether the pending exception is of this class. If the class fails to resolve, that error takes its place.
fn catches(thread: &Thread, method: MethodRef, catch_type: u16) -> bool {
    let exception = thread.handle(thread.take_exception());
    resolve::class(thread, method.holder(), catch_type).is_ok_and(|class| {
        let exception: Ref = exception.get();
        thread.raise(exception);
        Class::of(exception).is_subtype_of(class)
    })
}
