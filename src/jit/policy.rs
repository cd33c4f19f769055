//! When to compile, and what to do when a speculation fails.

use super::Jit;
use super::blob::Blob;
use super::broker::Task;
use super::options::Mode;
use crate::classfile::bytecode::Bci;
use crate::compiler::code::{OsrEntry, Tier};
use crate::interpreter::Translation;
use crate::interpreter::profile::{Event, Profile};
use crate::runtime::{MethodRef, Thread};

/// The invocations after which a method gets economy code.
const ECONOMY_THRESHOLD: u32 = 200;
/// The invocations that make a method hot, if it waits for that in economy code and if it waits in the interpreter.
const TIERED_THRESHOLD: u32 = 5000;
const THRESHOLD: u32 = 1500;
/// The samples that make a method hot. Together they stand for about as much time as its compilation takes.
const HOT_SAMPLES: u32 = 4;
/// How many iterations of a loop weigh as much as an invocation.
const ITERATIONS_PER_INVOCATION: u32 = 10;
/// How many invocations, or iterations, pass between two looks at a method.
const INVOCATION_PERIOD: u32 = 250;
const ITERATION_PERIOD: u32 = 1000;
const ECONOMY_ITERATION_PERIOD: u32 = 10_000;
/// A frame that is near a compiled loop looks for its header this often, before it asks for an entry of its own.
const OSR_SEARCHES: u32 = 500;
/// A method that has been compiled this often keeps its code, whatever fails in it.
const MOST_COMPILATIONS: u32 = 200;
/// Code that has already taken a failure into account gets a few more tries, if that failure keeps happening.
const REPEATED_TRAPS: u32 = 500;
const MOST_RETRIES: u32 = 12;
/// Economy code traps where it meets code that has never run. It takes many traps to cost as much as a compilation.
const ECONOMY_TRAPS: u32 = 50;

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
        let usual = if self.has_economy_tier { TIERED_THRESHOLD } else { THRESHOLD };
        if self.options.mode == Mode::Compile { 0 } else { self.options.threshold.unwrap_or(usual) }
    }

    /// The heat at which a method leaves the interpreter.
    fn first_threshold(&self) -> u32 {
        let economy = self.has_economy_tier.then(|| self.options.economy_threshold.unwrap_or(ECONOMY_THRESHOLD));
        economy.unwrap_or(u32::MAX).min(self.threshold())
    }

    /// The iterations that make a loop hot. Economy code does not put that off, as a running call cannot move into it.
    fn loop_threshold(&self) -> u32 {
        let threshold = self.options.threshold.unwrap_or(THRESHOLD).min(self.threshold());
        threshold.max(1).saturating_mul(ITERATIONS_PER_INVOCATION)
    }

    pub(super) fn may_compile(&self, method: MethodRef) -> bool {
        self.options.may_compile(method.holder().name, method.name, method.descriptor)
    }

    fn is_active(&self) -> bool {
        self.is_active.load(std::sync::atomic::Ordering::Relaxed)
    }
}

/// Does nothing unless the method's invocations are due for a look.
pub fn consider_method(jit: &Jit, thread: &Thread, method: MethodRef) {
    let invocations = &profile(method).invocations;
    if !invocations.is_due() {
        return;
    }
    if !jit.is_active() {
        return invocations.check_after(jit.first_threshold().min(INVOCATION_PERIOD));
    }
    if !jit.may_compile(method) {
        return invocations.check_after(u32::MAX);
    }
    let heat = heat(method);
    let next = [jit.first_threshold(), jit.threshold()].into_iter().find(|&threshold| threshold > heat);
    // After the last, whatever retires the code asks for the next look.
    invocations
        .check_after(next.map_or(u32::MAX, |threshold| (threshold - heat).min((heat / 2).max(INVOCATION_PERIOD))));
    leave_interpreter(jit, thread, method);
    if next.is_none() {
        jit.broker.request(thread, method, None, Tier::Optimizing);
    }
}

/// Asks for economy code, if the method is warm and has no code.
fn leave_interpreter(jit: &Jit, thread: &Thread, method: MethodRef) {
    if jit.has_economy_tier && !method.has_compiled_code() && heat(method) >= jit.first_threshold() {
        // Without a branch or a call, there is nothing more to learn.
        let has_sites = profile(method).sites(method.code).next().is_some();
        jit.broker.request(thread, method, None, if has_sites { Tier::Economy } else { Tier::Optimizing });
    }
}

/// A stream that this method has started was found running. The world is stopped.
pub fn was_sampled(method: MethodRef) {
    let jit = super::jit();
    let samples = jit.broker.with_history(method, |history| {
        history.samples = history.samples % HOT_SAMPLES + 1;
        history.samples
    });
    // A running call cannot move into the code, and much of what has been called only once never will be again.
    let is_called_again = method.translation.get().is_some_and(|it| it.profile.invocations.get() > 1);
    if samples == HOT_SAMPLES && is_called_again && jit.may_compile(method) {
        jit.broker.offer(method, None, Tier::Optimizing);
    }
}

/// For a frame of economy code. Answers whether there is code for `entry`, which the interpreter's next look will find.
pub fn consider_economy_loop(jit: &Jit, thread: &Thread, method: MethodRef, entry: OsrEntry) -> bool {
    let iterations = &profile(method).iterations;
    let has_code = iterations.is_due() && look_at_loop(jit, thread, method, entry, ECONOMY_ITERATION_PERIOD).is_some();
    if has_code {
        iterations.check_after(0);
    }
    has_code
}

/// Answers with the code for `entry`, if there is some.
pub fn consider_loop(jit: &Jit, thread: &Thread, method: MethodRef, entry: OsrEntry) -> Option<Blob> {
    look_at_loop(jit, thread, method, entry, ITERATION_PERIOD)
}

fn look_at_loop(jit: &Jit, thread: &Thread, method: MethodRef, entry: OsrEntry, period: u32) -> Option<Blob> {
    let profile = profile(method);
    let hot = jit.loop_threshold();
    profile.iterations.check_after(period.min(hot));
    if !jit.is_active() {
        return None;
    }
    if !jit.may_compile(method) {
        profile.iterations.check_after(u32::MAX);
        return None;
    }
    // Much of what has been called only once never will be again.
    if profile.invocations.get() > 1 {
        leave_interpreter(jit, thread, method);
    }
    if profile.iterations.get() < hot {
        return None;
    }
    let find = || jit.cache.osr_entries(method).into_iter().find(|(at, _)| *at == entry).map(|(_, blob)| blob);
    let has_loops = !jit.cache.osr_entries(method).is_empty();
    let (is_one_call, is_searching) = jit.broker.with_history(method, |history| {
        let seen = std::mem::replace(&mut history.invocations_seen, profile.invocations.get());
        history.osr_searches = if has_loops { history.osr_searches + 1 } else { 0 };
        (seen == history.invocations_seen, (1..OSR_SEARCHES).contains(&history.osr_searches))
    });
    // While calls come and go, the code for the whole method serves better.
    if !is_one_call {
        profile.invocations.check_after(0);
    }
    if find().is_none() {
        if is_searching {
            profile.iterations.check_after(1);
        } else if is_one_call {
            jit.broker.request(thread, method, Some(entry), Tier::Optimizing);
        }
    }
    find().inspect(|_| jit.broker.with_history(method, |history| history.osr_searches = 0))
}

/// Records a failure at a position in `blob`, so that the next compilation does without that speculation.
pub fn speculation_failed(jit: &Jit, blob: Blob, method: MethodRef, bci: Bci, event: Event) {
    let since = profile(method).note(bci, event);
    jit.cache.count_trap(blob, |task, traps| match task.events_known > since {
        _ if task.tier == Tier::Economy => traps >= ECONOMY_TRAPS && task.attempt < MOST_COMPILATIONS,
        false => task.attempt < MOST_COMPILATIONS,
        true => traps >= REPEATED_TRAPS && task.attempt < MOST_RETRIES,
    });
}

/// Lets the interpreter see for a while what has changed, before the task's code is made anew.
pub fn profile_again(task: &Task) {
    let (profile, threshold) = (profile(task.method), super::jit().threshold());
    match task.osr {
        None if task.tier == Tier::Economy => profile.invocations.check_after(0),
        None => profile.invocations.check_after(threshold.min(INVOCATION_PERIOD)),
        Some(_) => profile.iterations.check_after(ITERATION_PERIOD),
    }
}

/// The code cache had no room for the task's code. Room may be freed, so the task comes again, later each time.
pub fn postpone(task: &Task) {
    let (profile, wait) =
        (profile(task.method), TIERED_THRESHOLD.saturating_mul(4u32.saturating_pow(task.attempt + 1)));
    [&profile.invocations, &profile.iterations].into_iter().for_each(|counter| counter.check_after(wait));
}
