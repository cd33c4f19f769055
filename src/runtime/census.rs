//! Counts of the platform threads, and of what each has done.

use std::sync::atomic::Ordering::Relaxed;
use std::sync::atomic::{AtomicI32, AtomicI64};

use super::known;
use super::threads::Status;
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

/// What one thread has done since it was attached.
#[derive(Default)]
pub struct Activity {
    /// The kernel's number for the thread, or 0 if it has never run.
    pub os_id: AtomicI32,
    pub times_blocked: AtomicI64,
    pub times_waited: AtomicI64,
}

impl Activity {
    /// Starts anew, for the calling thread.
    pub(super) fn begin(&self) {
        // SAFETY: `gettid` has no conditions.
        self.os_id.store(unsafe { libc::gettid() }, Relaxed);
        self.times_blocked.store(0, Relaxed);
        self.times_waited.store(0, Relaxed);
    }

    pub(super) fn note(&self, status: Status) {
        let count = if matches!(status, Status::Blocked) { &self.times_blocked } else { &self.times_waited };
        count.fetch_add(1, Relaxed);
    }

    /// The thread's processor time, with or without that in the kernel.
    pub fn processor_nanos(&self, with_system: bool) -> i64 {
        // Linux names a thread's clock by the complement of its number, above three bits for the kind.
        const USER_TIME: i32 = 0b101;
        const SCHEDULED_TIME: i32 = 0b110;
        match self.os_id.load(Relaxed) {
            0 => 0,
            id => super::threads::clock_nanos(!id << 3 | if with_system { SCHEDULED_TIME } else { USER_TIME }),
        }
    }
}
