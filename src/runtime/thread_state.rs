//! What threads were doing at one moment: their frames, their locks, and who waits for whom.

use std::sync::atomic::Ordering::Relaxed;

use super::known::{self, KnownField};
use super::stack::{self, JavaFrame};
use super::threads::{self, STATUS, Status};
use super::{Handle, Holds, Thread};
use crate::classfile::bytecode::{Bci, Instruction, decode};
use crate::heap::Ref;

crate::known_classes! {
    pub SYNCHRONIZER = "java/util/concurrent/locks/AbstractOwnableSynchronizer";
}

pub static SYNCHRONIZER_OWNER: KnownField<Ref> = KnownField::new(&SYNCHRONIZER, "exclusiveOwnerThread");
static PARK_BLOCKER: KnownField<Ref> = KnownField::new(&known::THREAD, "parkBlocker");

pub struct ThreadState<'t> {
    /// The `java.lang.Thread`.
    pub object: Handle<'t>,
    pub status: Status,
    /// Those that are not hidden, the innermost first.
    pub frames: Vec<JavaFrame>,
    /// The object that it waits to enter, waits on, or is parked for. It may be null.
    pub awaited: Handle<'t>,
    /// The position of the thread that owns that object.
    pub owner: Option<usize>,
    /// The monitors that it has entered, the latest first. One that it waits on is among them.
    pub monitors: Vec<Monitor<'t>>,
    /// The number of times and their nanoseconds.
    pub blocked: [i64; 2],
    pub waited: [i64; 2],
    _classes_of_frames: Holds,
}

pub struct Monitor<'t> {
    pub object: Handle<'t>,
    /// The position of the frame that entered it, if that is known.
    pub frame: Option<usize>,
}

/// The states of those among `objects` that are alive. Only the `wanted` ones have frames.
pub fn capture<'t>(thread: &'t Thread, objects: &[Handle], wanted: impl Fn(Ref) -> bool) -> Vec<ThreadState<'t>> {
    let mut states: Vec<ThreadState> = thread.stop_the_world(|_| {
        objects.iter().filter_map(|object| ThreadState::of(thread, object.get(), wanted(object.get()))).collect()
    });
    for index in 0..states.len() {
        states[index].owner = states[index].find_owner(&states);
    }
    states
}

impl<'t> ThreadState<'t> {
    fn of(observer: &'t Thread, object: Ref, with_frames: bool) -> Option<ThreadState<'t>> {
        let (thread, status) = (threads::of(object)?, Status::from_repr(STATUS.get(object))?);
        let mut frames = if with_frames { stack::frames(thread) } else { Vec::new() };
        frames.retain(|frame| !frame.method.is_hidden());
        let mut holds = Holds::default();
        frames.iter().for_each(|frame| holds.add(frame.method));
        let awaited = match status {
            Status::Blocked | Status::Waiting | Status::TimedWaiting => thread.blocked_on.get(),
            Status::Parked | Status::TimedParked => PARK_BLOCKER.get(object),
            Status::Terminated | Status::Runnable | Status::Sleeping => Ref::NULL,
        };
        let locks = &thread.context.locks;
        let held = if locks.is_empty() { &[] } else { locks.entries() };
        let native_locks = thread.native_locks.borrow();
        let mut lockers = lockers(&frames, held.len());
        let monitors = (held.iter().rev())
            .map(|held| Monitor { object: observer.handle(held.get().object), frame: lockers.next() })
            .chain(native_locks.iter().map(|&object| Monitor { object: observer.handle(object), frame: None }))
            .collect();
        let [blocked, waited] = [&thread.activity.blocked, &thread.activity.waited]
            .map(|waits| [waits.count.load(Relaxed), waits.nanos.load(Relaxed)]);
        Some(ThreadState {
            object: observer.handle(object),
            status,
            frames,
            awaited: observer.handle(awaited),
            owner: None,
            monitors,
            blocked,
            waited,
            _classes_of_frames: holds,
        })
    }

    pub fn is_parked(&self) -> bool {
        matches!(self.status, Status::Parked | Status::TimedParked)
    }

    /// Those of its monitors that it has not given up to wait.
    pub fn owned_monitors(&self) -> impl Iterator<Item = &Monitor<'t>> {
        self.monitors.iter().filter(|monitor| self.is_parked() || monitor.object.get() != self.awaited.get())
    }

    fn find_owner(&self, all: &[ThreadState]) -> Option<usize> {
        let awaited = self.awaited.get().non_null()?;
        if self.is_parked() {
            let owner = SYNCHRONIZER.is_instance(awaited).then(|| SYNCHRONIZER_OWNER.get(awaited))?;
            return all.iter().position(|other| other.object.get() == owner);
        }
        all.iter().position(|other| other.owned_monitors().any(|monitor| monitor.object.get() == awaited))
    }
}

/// For each of a thread's `count` locks, the latest first, the frame that took it.
///
/// The lock stack does not say, so this goes by the bytecode. It gives no answer where the two disagree, as they do if
/// a lock was elided or taken through JNI.
fn lockers(frames: &[JavaFrame], count: usize) -> impl Iterator<Item = usize> + use<> {
    let each_lock = |(index, &frame)| std::iter::repeat_n(index, locks_in(frame));
    let mut lockers: Vec<usize> = frames.iter().enumerate().flat_map(each_lock).collect();
    let is_entering = frames.first().is_some_and(|top| top.method.is_synchronized() && top.bci == 0);
    if is_entering && lockers.len() == count + 1 {
        lockers.remove(0);
    }
    (lockers.len() == count).then_some(lockers).into_iter().flatten()
}

/// Each `synchronized` block has a handler for all exceptions, which starts by leaving the monitor.
fn locks_in(JavaFrame { method, bci }: JavaFrame) -> usize {
    let leaves_monitor = |start: Bci| {
        let instructions = std::iter::successors(decode(method.code, start), |&(_, next)| decode(method.code, next));
        instructions.take(3).any(|(instruction, _)| matches!(instruction, Instruction::MonitorExit))
    };
    let blocks = method.handlers.iter().filter(|row| row.catch_type == 0 && row.covers(bci));
    usize::from(method.is_synchronized()) + blocks.filter(|row| leaves_monitor(row.handler)).count()
}

/// The rings of threads in which each needs a lock of the next, as positions in `states`.
pub fn deadlocks(states: &[ThreadState], includes_parked: bool) -> Vec<Vec<usize>> {
    let next = |&index: &usize| {
        let state = &states[index];
        state.owner.filter(|_| matches!(state.status, Status::Blocked) || includes_parked && state.is_parked())
    };
    let mut is_visited = vec![false; states.len()];
    let ring_from = |start| {
        let chain = std::iter::successors(Some(start), next);
        let mut path: Vec<usize> =
            chain.take_while(|&index| !std::mem::replace(&mut is_visited[index], true)).collect();
        let closing = next(path.last()?)?;
        Some(path.split_off(path.iter().position(|&index| index == closing)?))
    };
    (0..states.len()).filter_map(ring_from).collect()
}
