//! `--stress=deopt`: deoptimizes for no reason, at places that a seed picks.
//!
//! Compiled code counts down at its guards and polls, and the VM does at calls from compiled code. At zero the frame
//! there deoptimizes, and perhaps its callers do when they are returned to. No code is retired and no failure is
//! recorded, so the same optimized code runs again.

use std::sync::OnceLock;
use std::sync::atomic::AtomicU32;
use std::sync::atomic::Ordering::Relaxed;

use fastrand::Rng;
use parking_lot::Mutex;

use super::frames::CompiledFrame;
use super::jit;
use crate::runtime::{Thread, arena};

/// A countdown starts below a power of two up to this one, so that there are both bursts and quiet stretches.
const LONGEST_COUNTDOWN_BITS: u32 = 10;

pub struct Stress {
    /// All threads share it. An update that is lost only moves the next deoptimization.
    countdown: &'static AtomicU32,
    random: Mutex<Rng>,
}

impl Stress {
    /// `None` unless the user has asked for it.
    pub fn get() -> Option<&'static Stress> {
        static STRESS: OnceLock<Stress> = OnceLock::new();
        let seed = jit().options.stress_deopt?;
        Some(STRESS.get_or_init(|| Stress {
            countdown: &arena::Arena::PERMANENT.cells(1)[0],
            random: Rng::with_seed(seed).into(),
        }))
    }

    pub fn countdown_address(&self) -> i32 {
        arena::address(self.countdown) as i32
    }

    /// `frame` is calling the interpreter or the runtime.
    pub fn count_call(&self, thread: &Thread, frame: CompiledFrame) {
        if self.countdown.fetch_sub(1, Relaxed) as i32 <= 0 {
            frame.invalidate(thread);
            self.ran_out(thread, frame);
        }
    }

    /// The countdown has ended in `frame`.
    pub fn ran_out(&self, thread: &Thread, frame: CompiledFrame) {
        let mut random = self.random.lock();
        let bits = random.u32(1..=LONGEST_COUNTDOWN_BITS);
        self.countdown.store(random.u32(..1 << bits), Relaxed);
        let callers = std::iter::successors(frame.caller(thread), |frame| frame.caller(thread));
        callers.take_while(|_| random.bool()).for_each(|caller| caller.invalidate(thread));
    }
}
