//! Counts of the platform threads, and of what each has done.

use std::sync::atomic::Ordering::Relaxed;
use std::sync::atomic::{AtomicBool, AtomicI32, AtomicI64};

use super::threads::{Status, clock_nanos, nano_time};
use super::{Thread, known};
use crate::heap::Ref;

/// These leave out the threads that the JDK has booted with, so the second is -1 when `main` has ended.
static STARTED: AtomicI64 = AtomicI64::new(0);
static LIVE: AtomicI64 = AtomicI64::new(0);
static PEAK: AtomicI64 = AtomicI64::new(0);

/// Counts a `java.lang.Thread` that has come to life after the boot.
pub fn arrive(object: Ref) {
    if !known::VIRTUAL_THREAD.is_instance(object) {
        STARTED.fetch_add(1, Relaxed);
        PEAK.fetch_max(LIVE.fetch_add(1, Relaxed) + 1, Relaxed);
    }
}

pub fn leave(object: Ref) {
    if !known::VIRTUAL_THREAD.is_instance(object) {
        LIVE.fetch_sub(1, Relaxed);
    }
}

pub fn started() -> i64 {
    STARTED.load(Relaxed)
}

pub fn peak() -> i64 {
    PEAK.load(Relaxed)
}

pub fn reset_peak() {
    PEAK.store(LIVE.load(Relaxed), Relaxed);
}

/// What the threads that have ended have allocated.
static BYTES_OF_ENDED: AtomicI64 = AtomicI64::new(0);

/// The thread is being taken off the list of threads, whose lock the caller holds.
pub(super) fn detach(thread: &Thread) {
    BYTES_OF_ENDED.fetch_add(thread.allocated_bytes(), Relaxed);
    thread.activity.granted_words.store(0, Relaxed);
}

/// What all threads have allocated.
pub fn allocated_bytes(thread: &Thread) -> i64 {
    thread.stop_the_world(|attached| {
        BYTES_OF_ENDED.load(Relaxed) + attached.iter().map(|other| other.allocated_bytes()).sum::<i64>()
    })
}

/// Whether the time of each wait is taken.
pub static TIMES_WAITS: AtomicBool = AtomicBool::new(false);

/// What one thread has done since it was attached.
#[derive(Default)]
pub struct Activity {
    /// The kernel's number for the thread, or 0 if it has never run.
    pub os_id: AtomicI32,
    /// For a monitor that another thread holds.
    pub blocked: Waits,
    /// For a notification, a permit or a time.
    pub waited: Waits,
    /// The words of heap that it has been given, with those still free in its buffer.
    pub(super) granted_words: AtomicI64,
}

#[derive(Default)]
pub struct Waits {
    pub count: AtomicI64,
    pub nanos: AtomicI64,
}

impl Activity {
    /// Starts anew, for the calling thread.
    pub(super) fn begin(&self) {
        self.os_id.store(rustix::thread::gettid().as_raw_pid(), Relaxed);
        let sums = [&self.blocked, &self.waited].into_iter().flat_map(|waits| [&waits.count, &waits.nanos]);
        sums.for_each(|sum| sum.store(0, Relaxed));
    }

    pub(super) fn measure<T>(&self, status: Status, wait: impl FnOnce() -> T) -> T {
        let waits = if matches!(status, Status::Blocked) { &self.blocked } else { &self.waited };
        waits.count.fetch_add(1, Relaxed);
        let start = TIMES_WAITS.load(Relaxed).then(nano_time);
        let result = wait();
        start.inspect(|start| _ = waits.nanos.fetch_add(nano_time() - start, Relaxed));
        result
    }

    /// The thread's processor time, with or without that in the kernel.
    pub fn processor_nanos(&self, with_system: bool) -> i64 {
        // Linux names a thread's clock by the complement of its number, above three bits for the kind.
        const USER_TIME: i32 = 0b101;
        const SCHEDULED_TIME: i32 = 0b110;
        match self.os_id.load(Relaxed) {
            0 => 0,
            id => clock_nanos(!id << 3 | if with_system { SCHEDULED_TIME } else { USER_TIME }),
        }
    }
}
