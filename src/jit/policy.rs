//! When to compile, and what to do when a speculation fails.

use super::Jit;
use super::blob::Blob;
use super::broker::Task;
use super::options::Mode;
use crate::classfile::bytecode::Bci;
use crate::compiler::code::OsrEntry;
use crate::interpreter::Translation;
use crate::interpreter::profile::{Event, Profile};
use crate::runtime::{MethodRef, Thread};

/// The invocations that make a method hot.
const THRESHOLD: u32 = 1500;
/// How many iterations of a loop weigh as much as an invocation.
const ITERATIONS_PER_INVOCATION: u32 = 10;
/// How many invocations, or iterations, pass between two looks at a method.
const INVOCATION_PERIOD: u32 = 250;
const ITERATION_PERIOD: u32 = 1000;
/// A frame that is near a compiled loop looks for its header this often, before it asks for an entry of its own.
const OSR_SEARCHES: u32 = 500;
/// A method that has been compiled this often keeps its code, whatever fails in it.
const MOST_COMPILATIONS: u32 = 200;
/// Code that has already taken a failure into account gets a few more tries, if that failure keeps happening.
const REPEATED_TRAPS: u32 = 500;
const MOST_RETRIES: u32 = 12;

fn profile(method: MethodRef) -> &'static Profile {
    Translation::try_of(method).expect("only methods that translate run or are compiled").profile
}

/// Invocations, with iterations counted in.
pub fn heat(method: MethodRef) -> u32 {
    let profile = profile(method);
    profile.invocations.get().saturating_add(profile.iterations.get() / ITERATIONS_PER_INVOCATION)
}

impl Jit {
    pub(super) fn threshold(&self) -> u32 {
        if self.options.mode == Mode::Compile { 0 } else { self.options.threshold.unwrap_or(THRESHOLD) }
    }

    pub(super) fn may_compile(&self, method: MethodRef) -> bool {
        self.options.may_compile(method.holder().name, method.name, method.descriptor)
    }

    fn is_active(&self) -> bool {
        self.is_active.load(std::sync::atomic::Ordering::Relaxed)
    }
}

pub fn consider_method(jit: &Jit, thread: &Thread, method: MethodRef) {
    let invocations = &profile(method).invocations;
    let missing = jit.threshold().saturating_sub(heat(method));
    match missing {
        _ if !jit.is_active() => invocations.check_after(jit.threshold().min(INVOCATION_PERIOD)),
        1.. => invocations.check_after(missing.min(INVOCATION_PERIOD)),
        0 => {
            // Whatever retires the code asks for the next look.
            invocations.check_after(u32::MAX);
            if jit.may_compile(method) {
                jit.broker.request(thread, method, None);
            }
        }
    }
}

/// Answers with the code for `entry`, if there is some.
pub fn consider_loop(jit: &Jit, thread: &Thread, method: MethodRef, entry: Option<OsrEntry>) -> Option<Blob> {
    let profile = profile(method);
    let hot = jit.threshold().max(1).saturating_mul(ITERATIONS_PER_INVOCATION);
    profile.iterations.check_after(ITERATION_PERIOD.min(hot));
    if !jit.is_active() || profile.iterations.get() < hot {
        return None;
    }
    if !jit.may_compile(method) {
        profile.iterations.check_after(u32::MAX);
        return None;
    }
    let find = || jit.cache.osr_entries(method).into_iter().find(|(at, _)| Some(*at) == entry).map(|(_, blob)| blob);
    let has_loops = !jit.cache.osr_entries(method).is_empty();
    let step = jit.broker.with_history(method, |history| {
        // While calls come and go, the code for the whole method serves better.
        let is_one_call =
            std::mem::replace(&mut history.invocations_seen, profile.invocations.get()) == profile.invocations.get();
        history.osr_searches = if has_loops { history.osr_searches + 1 } else { 0 };
        (is_one_call, (1..OSR_SEARCHES).contains(&history.osr_searches))
    });
    match step {
        _ if find().is_some() => {}
        (_, true) => profile.iterations.check_after(1),
        (false, _) => profile.invocations.check_after(0),
        (true, _) if entry.is_some() => jit.broker.request(thread, method, entry),
        (true, _) => profile.iterations.check_after(1),
    }
    find().inspect(|_| jit.broker.with_history(method, |history| history.osr_searches = 0))
}

/// Records a failure at a position in `blob`, so that the next compilation does without that speculation.
pub fn speculation_failed(jit: &Jit, blob: Blob, method: MethodRef, bci: Bci, event: Event) {
    let since = profile(method).note(bci, event);
    jit.cache.count_trap(blob, |task, traps| match task.events_known > since {
        false => task.attempt < MOST_COMPILATIONS,
        true => traps >= REPEATED_TRAPS && task.attempt < MOST_RETRIES,
    });
}

/// Lets the interpreter see for a while what has changed, before the task's code is made anew.
pub fn profile_again(task: &Task) {
    let (profile, threshold) = (profile(task.method), super::jit().threshold());
    match task.osr {
        None => profile.invocations.check_after(threshold.min(INVOCATION_PERIOD)),
        Some(_) => profile.iterations.check_after(ITERATION_PERIOD),
    }
}
