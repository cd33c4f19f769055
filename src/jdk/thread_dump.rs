//! What SIGQUIT prints, in the form that tools for HotSpot's dumps read. It allocates no object, so the heap may be full.

use std::fmt::{self, Display, Formatter};
use std::path::Path;
use std::sync::atomic::Ordering::Relaxed;

use super::dispatcher;
use super::library::log;
use super::natives::thread::{THREAD_ID, live_threads};
use crate::heap::Ref;
use crate::runtime::exceptions::warn;
use crate::runtime::thread_state::{self, ThreadState};
use crate::runtime::threads::{self, DAEMON, PRIORITY, Status};
use crate::runtime::{Class, Thread};

pub fn print(thread: &Thread) {
    if is_asked_to_attach() {
        return warn(format_args!("cannot be attached to (jcmd, jstack, agents). SIGQUIT dumps the threads."));
    }
    let states = thread_state::capture(thread, &live_threads(thread), |_| true);
    let dump = fmt::from_fn(|out| {
        writeln!(out, "Full thread dump jitvm ({}):", env!("CARGO_PKG_VERSION"))?;
        states.iter().try_for_each(|state| write_thread(out, state))?;
        thread_state::deadlocks(&states, true).iter().try_for_each(|ring| write_deadlock(out, &states, ring))
    });
    let dump = dump.to_string();
    thread.blocking(|| log(format_args!("{dump}")));
}

/// A tool that wants to attach leaves such a file, and then sends the same signal.
fn is_asked_to_attach() -> bool {
    [".", "/tmp"].iter().any(|folder| Path::new(&format!("{folder}/.attach_pid{}", std::process::id())).exists())
}

fn write_thread(out: &mut Formatter, state: &ThreadState) -> fmt::Result {
    let object = state.object.get();
    let daemon = if DAEMON.get(object) { " daemon" } else { "" };
    write!(out, "\n{} #{}{daemon} prio={}", name(state), THREAD_ID.get(object), PRIORITY.get(object))?;
    if let Some(activity) = threads::of(object).map(|thread| &thread.activity) {
        let millis = activity.processor_nanos(true) as f64 / 1e6;
        write!(out, " cpu={millis:.2}ms nid={:#x}", activity.os_id.load(Relaxed))?;
    }
    let (status, wish) = describe(state.status);
    writeln!(out, "\n   java.lang.Thread.State: {status}")?;
    let write_monitors = |out: &mut Formatter, frame| {
        let mut taken = state.monitors.iter().filter(|monitor| monitor.frame == frame);
        taken.try_for_each(|monitor| writeln!(out, "\t- locked {}", lock(monitor.object.get())))
    };
    for (index, frame) in state.frames.iter().enumerate() {
        writeln!(out, "\tat {frame}")?;
        if let (0, Some(awaited)) = (index, state.awaited.get().non_null()) {
            writeln!(out, "\t- {wish} {}", lock(awaited))?;
        }
        write_monitors(out, Some(index))?;
    }
    write_monitors(out, None)
}

/// The state, and what a thread in it does to the object that it awaits.
fn describe(status: Status) -> (&'static str, &'static str) {
    match status {
        Status::Terminated => ("TERMINATED", ""),
        Status::Runnable => ("RUNNABLE", ""),
        Status::Sleeping => ("TIMED_WAITING (sleeping)", ""),
        Status::Waiting => ("WAITING (on object monitor)", "waiting on"),
        Status::TimedWaiting => ("TIMED_WAITING (on object monitor)", "waiting on"),
        Status::Parked => ("WAITING (parking)", "parking to wait for"),
        Status::TimedParked => ("TIMED_WAITING (parking)", "parking to wait for"),
        Status::Blocked => ("BLOCKED (on object monitor)", "waiting to lock"),
    }
}

fn write_deadlock(out: &mut Formatter, states: &[ThreadState], ring: &[usize]) -> fmt::Result {
    writeln!(out, "\nFound one Java-level deadlock:")?;
    for (&waiter, &owner) in ring.iter().zip(ring.iter().cycle().skip(1)) {
        let (waiter, owner) = (&states[waiter], &states[owner]);
        let awaited = lock(waiter.awaited.get());
        writeln!(out, "{}:\n  waiting to lock {awaited},\n  which is held by {}", name(waiter), name(owner))?;
    }
    Ok(())
}

fn name(state: &ThreadState) -> String {
    format!("\"{}\"", dispatcher::name(state.object.get()))
}

fn lock(object: Ref) -> impl Display {
    format!("<{:#018x}> (a {})", object.address(), Class::of(object))
}
