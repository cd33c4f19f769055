//! `ThreadMXBean`.

use std::sync::atomic::Ordering::Relaxed;

use crate::classfile::Kind;
use crate::heap::Ref;
use crate::jdk::dispatcher;
use crate::jdk::natives::binding::{NonNull, Table};
use crate::jdk::natives::stack_trace;
use crate::jdk::natives::system::nothing;
use crate::jdk::natives::thread::{THREAD_ID, all_threads, live_threads};
use crate::runtime::census::TIMES_WAITS;
use crate::runtime::known::{self, KnownClass, KnownMethod};
use crate::runtime::thread_state::{self, SYNCHRONIZER, SYNCHRONIZER_OWNER, ThreadState};
use crate::runtime::threads::{self, DAEMON};
use crate::runtime::{Class, Handle, Result, Slot, Thread, arrays, census, memory};

pub static NATIVES: Table = crate::natives! {
    "sun/management/VMManagementImpl" {
        "isThreadCpuTimeEnabled" => |_: &Thread| true,
        "isThreadAllocatedMemoryEnabled" => |_: &Thread| true,
        "isThreadContentionMonitoringEnabled" => |_: &Thread| TIMES_WAITS.load(Relaxed),
        "getLiveThreadCount" => |thread: &Thread| count(thread, |_| true),
        "getDaemonThreadCount" => |thread: &Thread| count(thread, |object| DAEMON.get(object)),
        "getPeakThreadCount" => |_: &Thread| (threads_of_boot() + census::peak()) as i32,
        "getTotalThreadCount" => |_: &Thread| threads_of_boot() + census::started(),
    }
    "sun/management/ThreadImpl" {
        "getThreads" => all_threads,
        "resetPeakThreadCount0" => |_: &Thread| census::reset_peak(),
        // These two cost nothing, so they stay on.
        "setThreadCpuTimeEnabled0" => nothing,
        "setThreadAllocatedMemoryEnabled0" => nothing,
        "setThreadContentionMonitoringEnabled0" => |_: &Thread, on| TIMES_WAITS.store(on, Relaxed),
        "resetContentionTimes0" => reset_wait_times,
        "getThreadTotalCpuTime0" => |thread: &Thread, id| measure_one(thread, id, total_time),
        "getThreadUserCpuTime0" => |thread: &Thread, id| measure_one(thread, id, user_time),
        "getThreadAllocatedMemory0" => |thread: &Thread, id| measure_one(thread, id, Thread::allocated_bytes),
        "getThreadTotalCpuTime1" => |thread: &Thread, ids, out| measure_each(thread, ids, out, total_time),
        "getThreadUserCpuTime1" => |thread: &Thread, ids, out| measure_each(thread, ids, out, user_time),
        "getThreadAllocatedMemory1" => |thread: &Thread, ids, out| measure_each(thread, ids, out, Thread::allocated_bytes),
        "getTotalThreadAllocatedMemory" => |thread: &Thread| census::allocated_bytes(thread),
        "findDeadlockedThreads0" => |thread: &Thread| deadlocked(thread, true),
        "findMonitorDeadlockedThreads0" => |thread: &Thread| deadlocked(thread, false),
        "getThreadInfo1" => fill_in_infos,
        "dumpThreads0" => |thread: &Thread, ids, monitors, synchronizers, depth| {
            infos(thread, ids, Detail { depth, monitors, synchronizers })
        },
    }
};

crate::known_classes! {
    INFO = "java/lang/management/ThreadInfo";
}

static NEW_INFO: KnownMethod = KnownMethod::new(
    &INFO,
    "<init>",
    "(Ljava/lang/Thread;ILjava/lang/Object;Ljava/lang/Thread;JJJJ[Ljava/lang/StackTraceElement;[Ljava/lang/Object;[I\
     [Ljava/lang/Object;)V",
);

const UNKNOWN: i64 = -1;

fn threads_of_boot() -> i64 {
    1 + dispatcher::own_threads().count() as i64
}

fn count(thread: &Thread, counts: fn(Ref) -> bool) -> i32 {
    live_threads(thread).iter().filter(|object| counts(object.get())).count() as i32
}

type Measure = fn(&Thread) -> i64;

fn total_time(thread: &Thread) -> i64 {
    thread.activity.processor_nanos(true)
}

fn user_time(thread: &Thread) -> i64 {
    thread.activity.processor_nanos(false)
}

/// The ID 0 stands for the calling thread.
fn measure_one(thread: &Thread, id: i64, measure: Measure) -> i64 {
    if id == 0 { measure(thread) } else { measure_all(thread, &[id], measure)[0] }
}

fn measure_each(thread: &Thread, NonNull(ids): NonNull, NonNull(out): NonNull, measure: Measure) {
    let (ids, out) = (ids.elements::<i64>().to_vec(), thread.handle(out));
    let values = measure_all(thread, &ids, measure);
    out.get().elements().copy_from_slice(&values);
}

fn measure_all(thread: &Thread, ids: &[i64], measure: Measure) -> Vec<i64> {
    let live = live_threads(thread);
    let find = |&id: &i64| live.iter().map(Handle::get).find(|&object| THREAD_ID.get(object) == id);
    thread.stop_the_world(|_| ids.iter().map(|id| find(id).and_then(threads::of).map_or(UNKNOWN, measure)).collect())
}

fn reset_wait_times(thread: &Thread) {
    thread.stop_the_world(|attached| {
        let waits = attached.iter().flat_map(|other| [&other.activity.blocked, &other.activity.waited]);
        waits.for_each(|waits| waits.nanos.store(0, Relaxed));
    });
}

fn deadlocked(thread: &Thread, includes_parked: bool) -> Result<Option<Ref>> {
    let states = thread_state::capture(thread, &live_threads(thread), |_| false);
    let members = thread_state::deadlocks(&states, includes_parked).concat();
    let objects = members.iter().map(|&index| &states[index].object);
    (!members.is_empty()).then(|| array_of(thread, &known::THREAD, objects)).transpose()
}

fn array_of<'h>(thread: &Thread, class: &KnownClass, objects: impl Iterator<Item = &'h Handle<'h>>) -> Result<Ref> {
    arrays::collect(thread, class.load(thread)?, Vec::from_iter(objects), |object| Ok(object.get()))
}

#[derive(Clone, Copy)]
struct Detail {
    /// The most frames. -1 becomes a number that is no limit.
    depth: u32,
    monitors: bool,
    synchronizers: bool,
}

fn fill_in_infos(thread: &Thread, ids: Ref, depth: u32, NonNull(result): NonNull) -> Result<()> {
    let result = thread.handle(result);
    let infos = infos(thread, ids, Detail { depth, monitors: false, synchronizers: false })?;
    (0..infos.length()).for_each(|index| result.get().set_element(index, infos.element(index)));
    Ok(())
}

/// A `ThreadInfo` or null for each ID. Without IDs, one for each thread.
fn infos(thread: &Thread, ids: Ref, detail: Detail) -> Result<Ref> {
    let ids = ids.non_null().map(|ids| ids.elements::<i64>().to_vec());
    let is_owned = |object| !SYNCHRONIZER_OWNER.get(object).is_null();
    let synchronizers = match SYNCHRONIZER.loaded().filter(|_| detail.synchronizers) {
        Some(class) => {
            memory::find_objects(thread, |object| Class::of(object).is_subtype_of(class) && is_owned(object))
        }
        None => Vec::new(),
    };
    let is_wanted = |object| detail.depth != 0 && ids.as_ref().is_none_or(|ids| ids.contains(&THREAD_ID.get(object)));
    let states = thread_state::capture(thread, &live_threads(thread), is_wanted);
    let with_id = |&id: &i64| states.iter().find(|state| THREAD_ID.get(state.object.get()) == id);
    let chosen: Vec<_> = match &ids {
        Some(ids) => ids.iter().map(with_id).collect(),
        None => states.iter().map(Some).collect(),
    };
    arrays::collect(thread, INFO.load(thread)?, chosen, |state| {
        state.map_or(Ok(Ref::NULL), |state| info(thread, state, &states, &synchronizers, detail))
    })
}

fn info(thread: &Thread, state: &ThreadState, all: &[ThreadState], locks: &[Handle], detail: Detail) -> Result<Ref> {
    let frames = Vec::from_iter(state.frames.iter().copied().take(detail.depth as usize));
    let shown = frames.len();
    let trace = thread.handle(stack_trace::new_elements(thread, frames)?);
    let owned = || state.owned_monitors().filter(|held| detail.monitors && held.frame.is_none_or(|at| at < shown));
    let monitors = thread.handle(array_of(thread, &known::OBJECT, owned().map(|held| &held.object))?);
    let depths = Vec::from_iter(owned().map(|held| held.frame.map_or(-1, |frame| frame as i32)));
    let depths = thread.handle(arrays::from_slice(thread, Kind::Int, &depths)?);
    let own_locks = locks.iter().filter(|lock| SYNCHRONIZER_OWNER.get(lock.get()) == state.object.get());
    let own_locks = array_of(thread, &known::OBJECT, own_locks)?;
    let millis = |nanos: i64| if TIMES_WAITS.load(Relaxed) { nanos / 1_000_000 } else { UNKNOWN };
    let arguments: [Slot; _] = [
        state.object.get().into(),
        (state.status as i32).into(),
        state.awaited.get().into(),
        state.owner.map(|owner| all[owner].object.get()).into(),
        state.blocked[0].into(),
        millis(state.blocked[1]).into(),
        state.waited[0].into(),
        millis(state.waited[1]).into(),
        trace.get().into(),
        monitors.get().into(),
        depths.get().into(),
        own_locks.into(),
    ];
    thread.construct(&NEW_INFO, &arguments)
}
