//! Finds the methods that are hot without being called often, because each call runs a long stream.
//!
//! All streams share the library's loops and stages, whose code can therefore count on nothing. Only the method that
//! sets a stream up knows its lambdas, so it is worth compiling for the sake of what can be inlined into it.

use std::time::{Duration, Instant};

use super::policy;
use crate::runtime::{MethodRef, Thread, stack};

const SHORTEST_PERIOD: Duration = Duration::from_millis(2);
/// The period doubles after so many samples, up to about a second. Any compilation starts it over.
const SAMPLES_PER_PERIOD: u32 = 64;
const MOST_DOUBLINGS: u32 = 9;
/// How far down a stack is searched.
const MOST_FRAMES: usize = 48;

#[derive(Default)]
pub struct Schedule {
    /// `None` until a part of a stream has been optimized. Most programs are never sampled.
    due: Option<Instant>,
    taken: u32,
}

pub fn is_part_of_streams(method: MethodRef) -> bool {
    method.holder().package() == b"java/util/stream"
}

impl Schedule {
    pub fn note_optimized(&mut self, method: MethodRef) {
        if self.due.is_some() || is_part_of_streams(method) {
            let soon = Instant::now() + SHORTEST_PERIOD;
            *self = Schedule { due: Some(self.due.map_or(soon, |due| due.min(soon))), taken: 0 };
        }
    }

    pub fn due(&self) -> Option<Instant> {
        self.due
    }

    /// Whether to take a sample now.
    pub fn take_turn(&mut self) -> bool {
        let Some(now) = self.due.map(|_| Instant::now()).filter(|&now| Some(now) >= self.due) else { return false };
        self.taken = self.taken.saturating_add(1);
        self.due = Some(now + SHORTEST_PERIOD * (1 << (self.taken / SAMPLES_PER_PERIOD).min(MOST_DOUBLINGS)));
        true
    }
}

/// Stops the world, and tells the policy whose streams are running.
pub fn sample(thread: &Thread) {
    thread.stop_the_world(|threads| {
        threads.iter().filter_map(|thread| stream_owner(thread)).for_each(policy::was_sampled)
    });
}

/// The method that has started the innermost stream on a stack.
fn stream_owner(thread: &Thread) -> Option<MethodRef> {
    let (mut depth, mut is_in_stream) = (0, false);
    stack::find(thread, |frame| {
        depth += 1;
        let is_owner = is_in_stream && !frame.method.holder().is_trusted();
        is_in_stream |= is_part_of_streams(frame.method);
        (is_owner || depth == MOST_FRAMES).then_some(is_owner.then_some(frame.method))
    })?
}
