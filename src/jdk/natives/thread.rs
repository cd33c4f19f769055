//! `Thread`, and the other natives that look at all threads.

use super::binding::{NonNull, Table};
use super::object::timeout;
use super::stack_trace;
use super::system::{nothing, unsupported};
use crate::heap::Ref;
use crate::jdk::dispatcher;
use crate::runtime::stack::{self, JavaFrame};
use crate::runtime::{Handle, Result, Thread, arrays, known, monitor, threads};

pub static NATIVES: Table = crate::natives! {
    "java/lang/Thread" {
        "registerNatives" => nothing,
        "currentThread" => Thread::object,
        "yield" => |thread: &Thread| thread.blocking(std::thread::yield_now),
        "sleep(J)V" => |thread: &Thread, millis: i64| thread.sleep(timeout(thread, millis)?),
        "start0" => start,
        "holdsLock" => |thread: &Thread, NonNull(object): NonNull| monitor::is_held(thread, object),
        "interrupt0" => |_: &Thread, object: Ref| threads::of(object).into_iter().for_each(Thread::interrupt),
        "getThreads" => all_threads,
        "dumpThreads" => stack_traces,
        "setPriority0" => nothing,
        "setNativeName" => nothing,
        "clearInterruptEvent" => nothing,
        "stop0" => |thread: &Thread| unsupported(thread, "Thread.stop"),
        "suspend0" => |thread: &Thread| unsupported(thread, "Thread.suspend"),
        "resume0" => |thread: &Thread| unsupported(thread, "Thread.resume"),
    }
    "jdk/internal/misc/ScopedMemoryAccess" {
        "registerNatives" => nothing,
        "closeScope0" => no_thread_accesses_memory,
    }
};

fn start(thread: &Thread, object: Ref) -> Result<()> {
    if dispatcher::defer(object) { Ok(()) } else { threads::start(thread, object, &dispatcher::name(object)) }
}

pub(super) fn all_threads(thread: &Thread) -> Result<Ref> {
    let objects: Vec<Handle> = thread.stop_the_world(|attached| {
        let own: Vec<Ref> = dispatcher::own_threads().map(|root| root.get()).collect();
        let others = attached.iter().filter_map(|other| other.object().non_null()).filter(|other| !own.contains(other));
        let alive = others.chain(own.iter().copied()).filter(|&object| threads::of(object).is_some());
        alive.map(|object| thread.handle(object)).collect()
    });
    arrays::collect(thread, known::THREAD.load(thread)?, &objects, |object| Ok(object.get()))
}

fn stack_traces(thread: &Thread, NonNull(objects): NonNull) -> Result<Ref> {
    let objects = thread.handle(objects);
    let mut holds = crate::runtime::Holds::default();
    let stacks = thread.stop_the_world(|_| {
        let frames = |index| threads::of(objects.get().element(index).non_null()?).map(stack::frames);
        let stacks: Vec<Option<Vec<JavaFrame>>> = (0..objects.get().length()).map(frames).collect();
        stacks.iter().flatten().flatten().for_each(|frame| holds.add(frame.method));
        stacks
    });
    let trace_class = stack_trace::ELEMENT.initialized(thread)?.array_class(thread)?;
    arrays::collect(thread, trace_class, stacks, |frames| {
        frames.map_or(Ok(Ref::NULL), |frames| stack_trace::new_elements(thread, frames))
    })
}

/// A shared scope may be closed while no other thread is inside an access to scoped memory.
fn no_thread_accesses_memory(thread: &Thread) -> bool {
    let accesses = |frame: JavaFrame| {
        let is_accessor = frame.method.holder().name == b"jdk/internal/misc/ScopedMemoryAccess";
        (is_accessor && frame.method.name.ends_with(b"Internal")).then_some(())
    };
    thread.stop_the_world(|attached| attached.iter().all(|other| stack::find(other, accesses).is_none()))
}
