//! Monitors. An object's mark has a bit for "locked" and one for "contended"; the owner is the thread that has the
//! object on its lock stack or among its native locks; and threads that wait queue in a side table, so no object ever
//! needs more room.
//!
//! While threads queue to enter, either the "contended" bit is set, or one of them has been woken and will set it again.
//! So an owner that takes and releases the lock in a loop wakes one thread at a time, and otherwise runs undisturbed.

use std::cell::Cell;
use std::ops::Range;
use std::sync::atomic::Ordering::{AcqRel, Acquire, Relaxed, Release};
use std::time::Duration;

use parking_lot::{Mutex, MutexGuard};
use rustc_hash::FxHashSet;

use super::exceptions::*;
use super::parker::{Signals, pause};
use super::threads::{Status, deadline};
use super::{Thread, memory};
use crate::heap::Ref;
use crate::heap::mark::{CONTENDED, LOCKED};

/// The pauses before each try for a lock that is taken. They are long, since each try takes the owner's cache line.
const BACK_OFF: [u32; 4] = [16, 32, 64, 128];
const QUEUES: usize = 64;

#[derive(Clone, Copy, Default)]
#[repr(C)]
pub struct Held {
    pub object: Ref,
    /// 1 if the thread already had the lock.
    is_recursive: u32,
}

/// The locks that a thread holds, in the order it took them.
#[derive(Default)]
#[repr(C)]
pub struct LockStack {
    pub top: Cell<usize>,
    start: Cell<usize>,
    end: Cell<usize>,
}

impl LockStack {
    /// The first entry stays null, so that machine code can always read the one below the top.
    pub(super) fn reset(&self, memory: Range<usize>) {
        self.start.set(memory.start + size_of::<Held>());
        self.end.set(memory.end);
        self.top.set(self.start.get());
    }

    #[inline(always)]
    pub fn len(&self) -> usize {
        (self.top.get() - self.start.get()) / size_of::<Held>()
    }

    pub fn is_empty(&self) -> bool {
        self.len() == 0
    }

    #[inline(always)]
    pub fn entries(&self) -> &[Cell<Held>] {
        // SAFETY: the memory is the thread's own, and stays mapped while the thread is attached.
        unsafe { std::slice::from_raw_parts(self.start.get() as *const Cell<Held>, self.len()) }
    }

    fn position(&self, object: Ref) -> Option<usize> {
        self.entries().iter().rposition(|held| held.get().object == object)
    }

    #[inline(always)]
    fn push(&self, object: Ref, is_recursive: bool) {
        if self.top.get() == self.end.get() {
            fatal(format_args!("a thread has entered {} monitors without leaving them", self.len()));
        }
        self.top.update(|top| top + size_of::<Held>());
        self.entries()[self.len() - 1].set(Held { object, is_recursive: is_recursive.into() });
    }

    fn remove(&self, index: usize) -> Held {
        let removed = self.entries()[index].get();
        self.entries()[index..].windows(2).for_each(|pair| pair[0].set(pair[1].get()));
        self.top.update(|top| top - size_of::<Held>());
        removed
    }

    /// Says whether the object stays locked when its outermost entry goes. Answers whether it has one.
    fn set_outlasted(&self, object: Ref, is_outlasted: bool) -> bool {
        let outermost = self.entries().iter().find(|held| held.get().object == object);
        outermost.inspect(|held| held.set(Held { object, is_recursive: is_outlasted.into() })).is_some()
    }
}

/// Replaces the top `taken` entries of the lock stack with `objects`, among which are all of theirs. No other thread can
/// have the rest, whose locks compiled code has elided.
pub fn restore(thread: &Thread, taken: usize, objects: impl Iterator<Item = Ref>) {
    let locks = &thread.context.locks;
    locks.top.update(|top| top - taken * size_of::<Held>());
    for object in objects {
        object.mark().fetch_or(LOCKED, Acquire);
        locks.push(object, is_held(thread, object));
    }
}

/// A thread that waits for the object in its `blocked_on`.
struct Waiter {
    thread: &'static Thread,
    /// Whether it is in `Object.wait`, and not yet trying to enter.
    awaits_notify: bool,
}

impl Waiter {
    fn is_for(&self, object: Ref, awaits_notify: bool) -> bool {
        self.awaits_notify == awaits_notify && self.thread.blocked_on.get() == object
    }
}

/// Only running threads take a queue's lock, and never stop with it, so the references that they compare hold still.
fn queue(object: Ref) -> MutexGuard<'static, Vec<Waiter>> {
    static TABLE: [Mutex<Vec<Waiter>>; QUEUES] = [const { Mutex::new(Vec::new()) }; QUEUES];
    TABLE[memory::identity_hash(object) as usize % QUEUES].lock()
}

fn current() -> &'static Thread {
    Thread::current().expect("only attached threads lock")
}

#[inline(always)]
fn try_acquire(object: Ref) -> bool {
    object.mark().load(Relaxed) & LOCKED == 0 && object.mark().fetch_or(LOCKED, Acquire) & LOCKED == 0
}

#[inline]
pub fn enter(thread: &Thread, object: Ref) {
    let locks = &thread.context.locks;
    if try_acquire(object) {
        locks.push(object, false);
    } else if is_held(thread, object) {
        locks.push(object, true);
    } else {
        thread.blocked_on.set(object);
        locks.push(acquire_contended(thread, false), false);
    }
}

/// Takes the lock of the object that the thread is blocked on, and answers with that object. A thread that has been
/// woken `is_responsible` for those in the queue.
#[cold]
fn acquire_contended(thread: &Thread, mut is_responsible: bool) -> Ref {
    loop {
        let object = thread.blocked_on.get();
        if try_acquire(object) || BACK_OFF.into_iter().map(pause).any(|()| try_acquire(object)) {
            if is_responsible && queue(object).iter().any(|waiter| waiter.is_for(object, false)) {
                object.mark().fetch_or(CONTENDED, Relaxed);
            }
            thread.set_status(Status::Runnable);
            return thread.blocked_on.take();
        }
        let mut waiters = queue(object);
        let contend = |mark| (mark & LOCKED != 0).then_some(mark | CONTENDED);
        if object.mark().try_update(AcqRel, Relaxed, contend).is_ok() {
            is_responsible = true;
            waiters.push(Waiter { thread: current(), awaits_notify: false });
            drop(waiters);
            await_turn(thread);
        }
    }
}

/// Lets the owner of a lock that the JDK implements run undisturbed for a while, as that of a monitor would.
pub fn back_off() {
    pause(BACK_OFF[BACK_OFF.len() - 1]);
}

fn await_turn(thread: &Thread) {
    thread.wait_as(Status::Blocked, Signals::MONITOR, None);
}

/// Leaves the wait set. Answers `false` if a notification has taken the thread out first, and so a signal is to come.
fn withdraw(thread: &Thread) -> bool {
    let mut waiters = queue(thread.blocked_on.get());
    let is_own = |waiter: &Waiter| waiter.thread.id() == thread.id() && waiter.awaits_notify;
    waiters.iter().position(is_own).map(|index| waiters.remove(index)).is_some()
}

/// Does not collect unless it throws.
#[inline]
pub fn exit(thread: &Thread, object: Ref) -> Result<()> {
    if exit_if_held(thread, object) { Ok(()) } else { not_owner(thread) }
}

/// Answers whether the thread had the lock. Does not collect.
#[inline]
pub fn exit_if_held(thread: &Thread, object: Ref) -> bool {
    let locks = &thread.context.locks;
    let held = locks.position(object).map(|index| locks.remove(index));
    if held.is_some_and(|held| held.is_recursive == 0) {
        release(object);
    }
    held.is_some()
}

/// JNI's `MonitorEnter`. Such a lock may outlast any frame, so it stays off the stack, whose entries for the same object
/// count as recursive meanwhile.
pub fn enter_natively(thread: &Thread, object: Ref) {
    enter(thread, object);
    let locks = &thread.context.locks;
    let object = locks.remove(locks.len() - 1).object;
    locks.set_outlasted(object, true);
    thread.native_locks.borrow_mut().push(object);
}

/// JNI's `MonitorExit`.
pub fn exit_natively(thread: &Thread, object: Ref) -> Result<()> {
    let position = thread.native_locks.borrow().iter().rposition(|&held| held == object);
    let Some(position) = position else { return not_owner(thread) };
    let mut native_locks = thread.native_locks.borrow_mut();
    native_locks.remove(position);
    if !native_locks.contains(&object) && !thread.context.locks.set_outlasted(object, false) {
        release(object);
    }
    Ok(())
}

/// For a thread that has no frames left.
pub fn release_native_locks(thread: &Thread) {
    FxHashSet::from_iter(thread.native_locks.take()).into_iter().for_each(release);
}

/// Releases the locks that were taken since the lock stack had `height` entries. Does not collect.
pub fn exit_down_to(thread: &Thread, height: usize) {
    while let Some(held) = thread.context.locks.entries().get(height..).and_then(<[_]>::last) {
        exit_if_held(thread, held.get().object);
    }
}

#[inline(always)]
fn release(object: Ref) {
    if object.mark().fetch_sub(LOCKED, Release) & CONTENDED != 0 {
        wake_contender(object);
    }
}

/// Lets one of the threads that want this object's lock try again. Does not collect.
#[cold]
pub fn wake_contender(object: Ref) {
    let mut waiters = queue(object);
    object.mark().fetch_and(!CONTENDED, Relaxed);
    let first = waiters.iter().position(|waiter| waiter.is_for(object, false)).map(|index| waiters.remove(index));
    drop(waiters);
    if let Some(first) = first {
        first.thread.parker.signal(Signals::MONITOR);
    }
}

pub fn is_held(thread: &Thread, object: Ref) -> bool {
    thread.context.locks.position(object).is_some() || thread.native_locks.borrow().contains(&object)
}

fn not_owner(thread: &Thread) -> Result<()> {
    thread.throw(&ILLEGAL_MONITOR_STATE_EXCEPTION, "current thread is not owner")
}

/// `Object.wait`. The object stays on the lock stack meanwhile, which keeps the count of its entries.
pub fn wait(thread: &Thread, object: Ref, timeout: Option<Duration>) -> Result<()> {
    if !is_held(thread, object) {
        return not_owner(thread);
    }
    if thread.take_interrupt() {
        return thread.throw_plain(&INTERRUPTED_EXCEPTION);
    }
    thread.blocked_on.set(object);
    queue(object).push(Waiter { thread: current(), awaits_notify: true });
    release(object);

    let (status, deadline) =
        (if timeout.is_some() { Status::TimedWaiting } else { Status::Waiting }, deadline(timeout));
    let was_notified = loop {
        let signals = thread.await_signal(status, Signals::MONITOR | Signals::INTERRUPT, deadline);
        if signals.contains(Signals::MONITOR) {
            break true;
        }
        if signals.is_empty() || thread.is_interrupted() {
            if withdraw(thread) {
                break false;
            }
            await_turn(thread);
            break true;
        }
    };
    acquire_contended(thread, true);
    if !was_notified && thread.take_interrupt() { thread.throw_plain(&INTERRUPTED_EXCEPTION) } else { Ok(()) }
}

/// `Object.notify` and `notifyAll`. A notified thread sleeps on until the lock is released.
pub fn notify(thread: &Thread, object: Ref, all: bool) -> Result<()> {
    if !is_held(thread, object) {
        return not_owner(thread);
    }
    let mut waiters = queue(object);
    let count = if all { usize::MAX } else { 1 };
    for waiter in waiters.iter_mut().filter(|waiter| waiter.is_for(object, true)).take(count) {
        waiter.awaits_notify = false;
        waiter.thread.set_status(Status::Blocked);
        object.mark().fetch_or(CONTENDED, Relaxed);
    }
    Ok(())
}
