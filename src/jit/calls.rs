//! What the stubs do for compiled code.

use smallvec::SmallVec;

use super::deoptimize::{Cause, deoptimize};
use super::frames::CompiledFrame;
use super::host::{class_of, method_of};
use super::stress::Stress;
use super::stubs::{Continuation, StubCall};
use super::unwind::unwind;
use super::{jit, native_wrappers, policy};
use crate::classfile::Kind;
use crate::compiler::abi::{GENERAL_ARGUMENTS, Location, RuntimeCall, argument_locations};
use crate::compiler::code::{OsrEntry, Resume};
use crate::compiler::host::{ClassId, MethodId};
use crate::heap::Ref;
use crate::interpreter::{self, Frame};
use crate::runtime::exceptions::*;
use crate::runtime::{Class, MethodKind, MethodRef, Slot, Thread, arrays, memory, monitor};

/// A call of a method that has no compiled code.
pub fn interpret(call: StubCall) -> Continuation {
    count_for_stress(call);
    let method = method_of(MethodId(call.read(Location::General(0)).to()));
    if method.kind == MethodKind::Native {
        native_wrappers::count_call(method);
    }
    finish_java_call(call, call.thread.frames.top(), || match method.has_plain_arguments {
        true => interpreter::call_plain(
            call.thread,
            method,
            GENERAL_ARGUMENTS.map(|number| call.read(Location::General(number))),
        ),
        false => call_with_any_arguments(call, method),
    })
}

#[inline(never)]
fn call_with_any_arguments(call: StubCall, method: MethodRef) -> Result<Slot> {
    let kinds = method.argument_kinds.iter().copied();
    let narrowed = |value: Slot, kind: Kind| if kind.slots() == 2 { value } else { value.to::<u32>().into() };
    let arguments = argument_locations(kinds.clone()).zip(kinds).map(|(place, kind)| narrowed(call.read(place), kind));
    interpreter::call(call.thread, method, arguments)
}

/// A call whose compiled frame has become interpreter frames, as many as the call number says.
pub fn resume(call: StubCall) -> Continuation {
    let frames = &call.thread.frames;
    let base = frames.iter().nth(call.thread.context.call_number.get() as usize);
    let resumption = frames.resumption.take().expect("deoptimization says how to resume");
    finish_java_call(call, base, || interpreter::run(call.thread, base, resumption))
}

#[inline(always)]
fn finish_java_call(call: StubCall, base: Option<Frame>, run: impl FnOnce() -> Result<Slot>) -> Continuation {
    match call.thread.with_exit(call.registers as usize, base, run) {
        Ok(result) => {
            call.set_result(result);
            Continuation::Return
        }
        Err(_) => unwind(call, false),
    }
}

fn caller(call: StubCall) -> CompiledFrame {
    CompiledFrame::of_stub(call.thread, call.registers).expect("only compiled code comes here")
}

/// The call has a site, unless the interpreter made it.
#[inline(always)]
fn count_for_stress(call: StubCall) {
    if let Some(stress) = Stress::get() {
        CompiledFrame::of_stub(call.thread, call.registers).inspect(|&frame| stress.count_call(call.thread, frame));
    }
}

fn has_site(call: RuntimeCall) -> bool {
    use RuntimeCall::*;
    matches!(
        call,
        Poll | Tick | NewInstance | NewArray | NewMultiArray | InitializeClass | MonitorEnter | Clone | Throw
    ) || call.exception_made().is_some()
}

/// A Java call has ended with an exception pending.
pub fn threw(call: StubCall) -> Continuation {
    unwind(call, false)
}

/// A failed guard.
pub fn trap(call: StubCall) -> Continuation {
    deoptimize(call.thread, caller(call), Cause::Trap)
}

/// A Java call has returned to a frame whose code was invalidated meanwhile.
pub fn invalidated_return(call: StubCall) -> Continuation {
    let [general, floating] = [Location::General(0), Location::Xmm(0)].map(|register| call.read(register));
    deoptimize(call.thread, caller(call), Cause::Returned { general, floating })
}

pub fn runtime_call(call: StubCall) -> Continuation {
    let (thread, context) = (call.thread, &call.thread.context);
    let wanted = RuntimeCall::from_repr(context.call_number.get()).expect("compiled code stores a call's number");
    let [first, second] = context.call_arguments.each_ref().map(|argument| argument.get());
    if has_site(wanted) {
        count_for_stress(call);
    }
    let perform = || perform(call, wanted, first, second);
    match thread.with_exit(call.registers as usize, thread.frames.top(), perform) {
        Err(_) => unwind(call, wanted != RuntimeCall::InitializeClass),
        Ok(result) if call.return_slot().get() == super::stubs::invalidated_return() => {
            deoptimize(thread, caller(call), Cause::Returned { general: result, floating: result })
        }
        Ok(_) if matches!(wanted, RuntimeCall::Poll | RuntimeCall::Tick) && thread.has_asynchronous_exception() => {
            deoptimize(thread, caller(call), Cause::Yielded)
        }
        Ok(is_outgrown) if wanted == RuntimeCall::Tick && is_outgrown != Slot(0) => {
            deoptimize(thread, caller(call), Cause::Yielded)
        }
        Ok(result) => {
            context.call_arguments[0].set(result);
            Continuation::Return
        }
    }
}

/// Consults the JIT as the interpreter would. Answers whether there is optimized code for the frame's loop.
fn tick(thread: &Thread, frame: CompiledFrame) -> bool {
    let state = frame.blob.state(frame.site).frames.pop().expect("a site has a frame");
    let method = method_of(state.method);
    if state.resume == Resume::Enter {
        policy::consider_method(jit(), thread, method);
        return false;
    }
    let entry = OsrEntry { bci: state.bci, locks: state.locks.len() as u16 };
    policy::consider_economy_loop(jit(), thread, method, entry)
}

fn perform(stub: StubCall, call: RuntimeCall, first: Slot, second: Slot) -> Result<Slot> {
    let (thread, caller_sp) = (stub.thread, stub.return_slot().caller_sp());
    let class = |slot: Slot| class_of(ClassId(slot.to()));
    let object: Ref = first.to();
    // The code counts on the exception's class, so an error that has come in its place is thrown.
    let caught = |thrown: Result<Slot>| match Some(Class::of(thread.exception()).name) == call.exception_made() {
        true => Ok(thread.take_exception().into()),
        false => thrown,
    };
    Ok(match call {
        RuntimeCall::Poll | RuntimeCall::Tick if thread.is_beyond_native_limit(caller_sp) => {
            return Err(thread.overflow());
        }
        RuntimeCall::Poll => thread.poll_and_collect()?.into(),
        RuntimeCall::Tick => thread.poll_and_collect().map(|_| tick(thread, caller(stub)))?.into(),
        RuntimeCall::NewWithoutCollecting => {
            let class = class(first);
            thread.allocate_without_collecting(class, class.is_array().then(|| second.to::<u32>() as usize)).into()
        }
        RuntimeCall::NewInstance => thread.new_instance(class(first))?.into(),
        RuntimeCall::NewArray => thread.new_array(class(first), second.to())?.into(),
        RuntimeCall::NewMultiArray => {
            let lengths: SmallVec<i32, 4> = second.to::<Ref>().elements().iter().copied().collect();
            arrays::new_multi(thread, class(first), &lengths)?.into()
        }
        RuntimeCall::InitializeClass => class(first).initialize(thread)?.into(),
        RuntimeCall::MonitorEnter => {
            monitor::enter(thread, object);
            Slot(0)
        }
        RuntimeCall::MonitorExit => monitor::exit_if_held(thread, object).into(),
        RuntimeCall::WakeContender => {
            monitor::wake_contender(object);
            Slot(0)
        }
        RuntimeCall::IdentityHash => memory::identity_hash(object).into(),
        RuntimeCall::Clone => thread.clone_object(object)?.into(),
        RuntimeCall::Throw => return Err(thread.raise(object)),
        RuntimeCall::NewNullPointerException => caught(throw_null_pointer(thread))?,
        RuntimeCall::NewIndexException => caught(throw_bad_index(thread, first.to(), second.to()))?,
        RuntimeCall::NewArithmeticException => caught(throw_division_by_zero(thread))?,
        RuntimeCall::NewClassCastException => caught(throw_bad_cast(thread, Class::of(object), class(second)))?,
        RuntimeCall::NewArrayStoreException => caught(throw_bad_element(thread, Class::of(object)))?,
        RuntimeCall::NewNegativeSizeException => caught(throw_negative_size(thread, first.to()))?,
    })
}
