//! `Thread`, and the other natives that look at all threads.

use std::ffi::CString;
use std::time::Duration;

use super::binding::{NonNull, Table};
use super::object::timeout;
use super::stack_trace;
use super::system::{nothing, unsupported};
use crate::heap::Ref;
use crate::jdk::dispatcher;
use crate::runtime::known::KnownField;
use crate::runtime::stack::{self, JavaFrame};
use crate::runtime::{Handle, Holds, Result, Thread, arrays, census, globals, known, monitor, strings, threads};

pub static THREAD_ID: KnownField<i64> = KnownField::new(&known::THREAD, "tid");
static SCOPED_VALUES: KnownField<Ref> = KnownField::new(&known::THREAD, "vmScopedValues");

pub static NATIVES: Table = crate::natives! {
    "java/lang/Thread" {
        "registerNatives" => nothing,
        "currentThread" => Thread::object,
        "currentCarrierThread" => Thread::object,
        "yield" => yield_now,
        "yield0" => yield_now,
        "sleep0" => sleep_nanos,
        "sleepNanos0" => sleep_nanos,
        "sleep(J)V" => |thread: &Thread, millis: i64| thread.sleep(timeout(thread, millis)?),
        "start0" => start,
        "holdsLock" => |thread: &Thread, NonNull(object): NonNull| monitor::is_held(thread, object),
        "interrupt0" => |_: &Thread, object: Ref| threads::of(object).into_iter().for_each(Thread::interrupt),
        "getThreads" => all_threads,
        "dumpThreads" => stack_traces,
        "getStackTrace0" => stack_trace,
        "getNextThreadIdOffset" => |_: &Thread| globals().next_thread_id.as_ptr() as u64,
        "scopedValueCache" => |thread: &Thread| SCOPED_VALUES.get(thread.object()),
        "setScopedValueCache" => |thread: &Thread, cache: Ref| SCOPED_VALUES.set(thread.object(), cache),
        // The JDK asks only for bindings that the VM has taken from the thread, and this one takes none.
        "findScopedValueBindings" => |_: &Thread| Ref::NULL,
        "ensureMaterializedForStackWalk" => nothing,
        "setPriority0" => |_: &Thread, object: Ref, priority| threads::PRIORITY.set(object, priority),
        "setNativeName" => set_native_name,
        "clearInterruptEvent" => nothing,
        "stop0" => |thread: &Thread, object, NonNull(exception)| threads::stop(thread, object, exception),
        "suspend0" => |thread: &Thread| unsupported(thread, "Thread.suspend"),
        // `Thread.stop` calls it, and no thread is ever suspended.
        "resume0" => nothing,
    }
    // Without continuations, the JDK gives each virtual thread an OS thread.
    "jdk/internal/vm/ContinuationSupport" { "isSupported0" => |_: &Thread| false }
    // A daemon asks for the unmounted threads that may now take a monitor, and there never is one.
    "java/lang/VirtualThread" { "takeVirtualThreadListToUnblock" => wait_for_ever }
};

/// As on HotSpot, a thread can rename only itself. The kernel keeps the first 15 bytes.
fn set_native_name(thread: &Thread, object: Ref, NonNull(name): NonNull) {
    if let Some(name) = CString::new(strings::to_rust(name)).ok().filter(|_| object == thread.object()) {
        _ = rustix::thread::set_name(&name);
    }
}

fn wait_for_ever(thread: &Thread) {
    loop {
        thread.blocking(std::thread::park);
    }
}

fn yield_now(thread: &Thread) {
    thread.blocking(std::thread::yield_now);
}

fn sleep_nanos(thread: &Thread, nanos: u64) -> Result<()> {
    thread.sleep(Duration::from_nanos(nanos))
}

fn start(thread: &Thread, object: Ref) -> Result<()> {
    if dispatcher::defer(object) {
        return Ok(());
    }
    let object = thread.handle(object);
    census::arrive(object.get());
    threads::start(thread, object.get(), &dispatcher::name(object.get())).inspect_err(|_| census::leave(object.get()))
}

pub(super) fn all_threads(thread: &Thread) -> Result<Ref> {
    arrays::collect(thread, known::THREAD.load(thread)?, &live_threads(thread), |object| Ok(object.get()))
}

/// The platform threads.
pub fn live_threads(thread: &Thread) -> Vec<Handle<'_>> {
    thread.stop_the_world(|attached| {
        let own: Vec<Ref> = dispatcher::own_threads().map(|root| root.get()).collect();
        let others = attached.iter().filter_map(|other| other.object().non_null()).filter(|other| !own.contains(other));
        let alive = others.chain(own.iter().copied()).filter(|&object| threads::of(object).is_some());
        alive.filter(|&object| !known::VIRTUAL_THREAD.is_instance(object)).map(|object| thread.handle(object)).collect()
    })
}

/// The stacks of those threads that are alive, and what keeps the classes of their frames.
fn stacks<T: Iterator<Item = Ref>>(
    thread: &Thread,
    objects: impl FnOnce() -> T,
) -> (Vec<Option<Vec<JavaFrame>>>, Holds) {
    thread.stop_the_world(|_| {
        let stacks = Vec::from_iter(objects().map(|object| threads::of(object.non_null()?).map(stack::frames)));
        let mut holds = Holds::default();
        stacks.iter().flatten().flatten().for_each(|frame| holds.add(frame.method));
        (stacks, holds)
    })
}

fn stack_trace(thread: &Thread, object: Ref) -> Result<Option<Ref>> {
    let object = thread.handle(object);
    let (mut stacks, _holds) = stacks(thread, || std::iter::once(object.get()));
    stacks.pop().flatten().map(|frames| stack_trace::new_elements(thread, frames)).transpose()
}

fn stack_traces(thread: &Thread, NonNull(objects): NonNull) -> Result<Ref> {
    let objects = thread.handle(objects);
    let (stacks, _holds) = stacks(thread, || (0..objects.get().length()).map(|index| objects.get().element(index)));
    let trace_class = stack_trace::ELEMENT.initialized(thread)?.array_class(thread)?;
    arrays::collect(thread, trace_class, stacks, |frames| {
        frames.map_or(Ok(Ref::NULL), |frames| stack_trace::new_elements(thread, frames))
    })
}
