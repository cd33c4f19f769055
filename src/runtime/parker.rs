//! Where a thread sleeps until another signals it.
//!
//! Going to sleep and being woken take many microseconds, so a thread that has signalled another, and may thus
//! expect an answer, first spins, for as long as that has been paying.

use std::cell::Cell;
use std::sync::atomic::AtomicU32;
use std::sync::atomic::Ordering::{AcqRel, Relaxed};
use std::time::{Duration, Instant};

use rustix::thread::futex;

bitflags::bitflags! {
    #[derive(Clone, Copy, Default)]
    pub(super) struct Signals: u32 {
        /// `LockSupport`'s permit.
        const PERMIT = 1;
        /// The thread may have been interrupted.
        const INTERRUPT = 2;
        /// A monitor that the thread wants may be free.
        const MONITOR = 4;
    }
}

/// Beside the signals: the thread sleeps, or is about to.
const ASLEEP: u32 = 8;

/// About what it takes to wake a thread on an idle processor, so that two threads that take turns fall into step.
const SPIN_TIME: Duration = Duration::from_micros(30);
/// A spinner looks this seldom, so that the thread which it waits for keeps its cache lines meanwhile.
const PAUSES_BETWEEN_LOOKS: u32 = 32;
/// After each spin in vain, twice as many waits do without one, up to this many.
const MAX_ABSTINENCE: u32 = 256;

thread_local! {
    /// Whether this thread has signalled another since it last waited.
    static EXPECTS_ANSWER: Cell<bool> = const { Cell::new(false) };
}

/// Only its own thread waits on it.
#[derive(Default)]
pub(super) struct Parker {
    state: AtomicU32,
    abstinence: Cell<u32>,
    waits_without_spin: Cell<u32>,
}

impl Parker {
    pub fn signal(&self, signals: Signals) {
        EXPECTS_ANSWER.set(true);
        let before = self.state.fetch_or(signals.bits(), AcqRel);
        if before & ASLEEP != 0 && before & signals.bits() != signals.bits() {
            _ = futex::wake(&self.state, futex::Flags::PRIVATE, 1);
        }
    }

    /// Waits for one of `wanted`, and takes it. Answers with none if the deadline passes first.
    pub fn wait(&self, wanted: Signals, deadline: Option<Instant>) -> Signals {
        let has_wanted = |state: u32| state & wanted.bits() != 0;
        if !has_wanted(self.state.load(Relaxed)) && !self.spin(|| has_wanted(self.state.load(Relaxed)), deadline) {
            loop {
                let state = self.state.fetch_or(ASLEEP, Relaxed) | ASLEEP;
                let timeout = deadline.map(|deadline| deadline.saturating_duration_since(Instant::now()));
                if has_wanted(state) || timeout == Some(Duration::ZERO) {
                    break;
                }
                let timeout = timeout.and_then(|time| futex::Timespec::try_from(time).ok());
                _ = futex::wait(&self.state, futex::Flags::PRIVATE, state, timeout.as_ref());
            }
        }
        Signals::from_bits_retain(self.state.fetch_and(!(wanted.bits() | ASLEEP), AcqRel)) & wanted
    }

    pub fn clear(&self) {
        self.state.store(0, Relaxed);
    }

    /// Answers whether the wait is over.
    fn spin(&self, is_over: impl Fn() -> bool, deadline: Option<Instant>) -> bool {
        if !EXPECTS_ANSWER.take() {
            return false;
        }
        if self.waits_without_spin.get() < self.abstinence.get() {
            self.waits_without_spin.update(|waits| waits + 1);
            return false;
        }
        let end = deadline.into_iter().fold(Instant::now() + SPIN_TIME, Instant::min);
        while Instant::now() < end {
            pause(PAUSES_BETWEEN_LOOKS);
            if is_over() {
                self.abstinence.update(|waits| waits / 2);
                return true;
            }
        }
        self.abstinence.update(|waits| (2 * waits).clamp(1, MAX_ABSTINENCE));
        self.waits_without_spin.set(0);
        false
    }
}

pub(super) fn pause(times: u32) {
    (0..times).for_each(|_| std::hint::spin_loop());
}
