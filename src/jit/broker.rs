//! The queue of compilations, and the threads that work it off.

use std::time::Instant;

use parking_lot::{Condvar, Mutex};
use rustc_hash::FxHashMap;

use super::cache::Refusal;
use super::host::VmHost;
use super::observer::{self, Statistics, Watcher};
use super::options::Mode;
use super::queue::Queue;
use super::{jit, log, policy, recycler, sampling};
use crate::compiler;
use crate::compiler::code::{OsrEntry, Request, Tier};
use crate::compiler::host::MethodId;
use crate::interpreter::profile;
use crate::report::{self, Event};
use crate::runtime::exceptions::{fatal, warn};
use crate::runtime::unloading::{Census, is_unloaded};
use crate::runtime::{MethodRef, Root, Thread, threads};

const MOST_THREADS: usize = 4;
/// What has stopped this many entries of a method would stop the others too.
const MOST_REFUSALS: usize = 4;
const COMPILER_STACK: usize = 32 << 20;

#[derive(Clone, Copy)]
pub struct Task {
    pub id: u32,
    pub method: MethodRef,
    pub osr: Option<OsrEntry>,
    pub tier: Tier,
    /// How many compilations of the method came before in this tier.
    pub attempt: u32,
    /// The profiles' events with a lower number had been recorded when the compilation began.
    pub events_known: u32,
}

impl Task {
    /// A method has at most one task of each kind under way.
    fn kind(&self) -> usize {
        if self.osr.is_some() { 2 } else { self.tier as usize }
    }

    fn is_needless(&self) -> bool {
        self.osr.is_none() && jit().cache.tier(self.method) >= Some(self.tier)
    }
}

/// What the JIT remembers of a method.
#[derive(Default)]
pub struct History {
    /// By tier.
    compilations: [u32; 2],
    /// The entries that cannot be compiled. `None` is the method's own.
    refused: Vec<Option<OsrEntry>>,
    /// Whether a task is queued or running, by its kind.
    is_pending: [bool; 3],
    pub invocations_seen: u32,
    pub osr_searches: u32,
    /// How often one of its streams was found running.
    pub samples: u32,
}

impl History {
    fn refuses(&self, osr: Option<OsrEntry>) -> bool {
        self.refused.contains(&osr) || self.refused.len() >= MOST_REFUSALS
    }
}

#[derive(Default)]
pub struct Broker {
    state: Mutex<State>,
    task_arrived: Condvar,
    task_ended: Condvar,
}

#[derive(Default)]
struct State {
    queue: Queue,
    /// Taken out of the queue while a collection finds out whether their classes are in use.
    withdrawn: Vec<Task>,
    histories: FxHashMap<u32, History>,
    last_id: u32,
    threads: usize,
    idle_threads: usize,
    /// The tasks, queued or running, whose output the user has asked for.
    watched: usize,
    statistics: Statistics,
    sampling: sampling::Schedule,
}

impl State {
    fn history(&mut self, method: MethodRef) -> &mut History {
        self.histories.entry(method.id()).or_default()
    }

    fn enqueue(&mut self, task: Task) {
        self.history(task.method).is_pending[task.kind()] = true;
        self.queue.push(task);
    }

    fn take_task(&mut self) -> Option<Task> {
        let task = self.queue.pop()?;
        self.last_id += 1;
        Some(Task { id: self.last_id, events_known: profile::next_event_number(), ..task })
    }
}

impl Broker {
    pub fn compile_time(&self) -> std::time::Duration {
        self.state.lock().statistics.time
    }

    pub fn with_history<T>(&self, method: MethodRef, work: impl FnOnce(&mut History) -> T) -> T {
        work(self.state.lock().history(method))
    }

    /// Queues a compilation unless one is under way. It never blocks, and counts on a compiler thread being there.
    pub fn offer(&self, method: MethodRef, osr: Option<OsrEntry>, tier: Tier) -> Task {
        let task = Task { id: 0, method, osr, tier, attempt: 0, events_known: 0 };
        let mut state = self.state.lock();
        let history = state.history(method);
        if !(history.is_pending[task.kind()] || history.refuses(osr) || task.is_needless()) {
            let task = Task { attempt: history.compilations[tier as usize], ..task };
            state.watched += usize::from(Watcher::is_wanted(&jit().options, method));
            state.enqueue(task);
            self.task_arrived.notify_one();
        }
        task
    }

    /// Offers a compilation, sees to a thread for it, and in batch mode waits for it.
    pub fn request(&self, thread: &Thread, method: MethodRef, osr: Option<OsrEntry>, tier: Tier) {
        let kind = self.offer(method, osr, tier).kind();
        let mut state = self.state.lock();
        let needs_thread = state.queue.len() > state.idle_threads && state.threads < thread_limit();
        state.threads += usize::from(needs_thread);
        drop(state);
        if needs_thread {
            let started =
                thread.blocking(|| threads::spawn("jit compiler", COMPILER_STACK, |thread| jit().broker.work(thread)));
            if started.is_err() {
                // The task stays in the queue, and the next request tries again.
                self.state.lock().threads -= 1;
                self.task_ended.notify_all();
            }
        }
        if is_batch() {
            thread.blocking(|| {
                let is_coming = |state: &mut State| state.threads > 0 && state.history(method).is_pending[kind];
                self.task_ended.wait_while(&mut self.state.lock(), is_coming)
            });
        }
    }

    fn work(&self, thread: &Thread) {
        recycler::start_recycling();
        loop {
            match thread.blocking(|| self.next_task().map(|task| self.perform(thread, task))) {
                Some(outcome) => jit().cache.sweep(thread, outcome == Err(Failure::NoRoom)),
                None => sampling::sample(thread),
            }
        }
    }

    /// `None` if it is time for a sample.
    fn next_task(&self) -> Option<Task> {
        let mut state = self.state.lock();
        while !state.sampling.take_turn() {
            if let Some(task) = state.take_task() {
                return Some(task);
            }
            state.idle_threads += 1;
            match state.sampling.due() {
                Some(due) => _ = self.task_arrived.wait_until(&mut state, due),
                None => self.task_arrived.wait(&mut state),
            }
            state.idle_threads -= 1;
        }
        None
    }

    fn perform(&self, thread: &Thread, task: Task) -> Outcome {
        let options = &jit().options;
        let (compilation, method) = (task.id, report::Method(task.method));
        report::emit(|| Event::CompilationStarted {
            compilation,
            method,
            osr: task.osr.map(|osr| osr.bci),
            tier: task.tier,
        });
        let (started, mut watcher) = (Instant::now(), Watcher::new(options, &task));
        let outcome = compile_and_install(thread, task, &mut watcher);
        report::emit(|| match &outcome {
            &Ok((_, code_size)) => Event::CompilationInstalled { compilation, code_size },
            Err(failure) => Event::CompilationFailed { compilation, reason: failure.reason().into() },
        });
        if let Err(failure @ (Failure::NoRoom | Failure::Permanent(_))) = &outcome {
            log::compilation(&task, &format!("COMPILE SKIPPED: {}", failure.reason()));
            observer::refused(task.method, failure.reason());
        }

        let mut state = self.state.lock();
        state.statistics.add(watcher, started.elapsed(), outcome.as_ref().ok().copied());
        state.watched -= usize::from(Watcher::is_wanted(options, task.method));
        if task.tier == Tier::Optimizing && !is_batch() {
            state.sampling.note_optimized(task.method);
        }
        let history = state.history(task.method);
        history.compilations[task.tier as usize] += 1;
        history.is_pending[task.kind()] = false;
        match outcome {
            Ok(_) => {}
            Err(Failure::Stale) => policy::profile_again(&task),
            Err(Failure::NoRoom) => policy::postpone(&task),
            Err(Failure::Permanent(_)) => history.refused.push(task.osr),
        }
        self.task_ended.notify_all();
        outcome
    }

    /// A compilation holds its class if it has begun or someone waits for it. Dropped methods are the coldest in the
    /// queue, so a compiler that lags behind would otherwise keep them for ever.
    pub fn report_uses(&self, census: &mut Census) {
        let mut state = self.state.lock();
        let is_awaited = |method| is_batch() || Watcher::is_wanted(&jit().options, method);
        for task in state.queue.withdraw(|task| !census.has_reached(task.method.id()) && !is_awaited(task.method)) {
            state.history(task.method).is_pending[task.kind()] = false;
            state.withdrawn.push(task);
        }
        state
            .histories
            .iter()
            .filter(|(_, history)| history.is_pending.contains(&true))
            .for_each(|(&method, _)| census.keep(method));
    }

    /// Code that has been `lost` with a class is no sign that its method's speculations keep failing.
    pub fn forget_unloaded(&self, lost: &[Task]) {
        let mut state = self.state.lock();
        for task in lost {
            let compilations = &mut state.history(task.method).compilations[task.tier as usize];
            *compilations = compilations.saturating_sub(1);
        }
        let withdrawn = std::mem::take(&mut state.withdrawn);
        withdrawn.into_iter().filter(|task| !is_unloaded(task.method.id())).for_each(|task| state.enqueue(task));
        self.task_arrived.notify_all();
        state.histories.retain(|&method, _| !is_unloaded(method));
    }

    /// How many compilations have begun.
    pub fn compilations(&self) -> u32 {
        self.state.lock().last_id
    }

    /// Waits for the compilations that the user wants to see, and prints the times if they were asked for.
    pub fn finish(&self) {
        let wait = || self.task_ended.wait_while(&mut self.state.lock(), |state| state.watched > 0);
        match Thread::current().filter(|thread| thread.is_running()) {
            Some(thread) => thread.blocking(wait),
            None => wait(),
        }
        if jit().options.print_times {
            log::line(format_args!("{}", self.state.lock().statistics));
        }
    }
}

/// Whether a thread waits for the compilation that it asks for.
fn is_batch() -> bool {
    jit().options.batch || jit().options.mode == Mode::Compile
}

/// One core is left to the program.
fn thread_limit() -> usize {
    static LIMIT: std::sync::LazyLock<usize> = std::sync::LazyLock::new(|| {
        std::thread::available_parallelism().map_or(1, |cores| (cores.get() - 1).clamp(1, MOST_THREADS))
    });
    *LIMIT
}

/// The sizes of the bytecode and of the machine code, if that was installed.
type Outcome = Result<(usize, usize), Failure>;

#[derive(PartialEq)]
enum Failure {
    Stale,
    NoRoom,
    /// Another try would fail too.
    Permanent(String),
}

impl Failure {
    fn reason(&self) -> &str {
        match self {
            Failure::Stale => "a class that was loaded meanwhile broke an assumption",
            Failure::NoRoom => "the code cache is full",
            Failure::Permanent(reason) => reason,
        }
    }
}

fn compile_and_install(thread: &Thread, task: Task, watcher: &mut Watcher) -> Outcome {
    let options = &jit().options;
    let host = VmHost::new(thread, options, task.method);
    let request = Request { method: MethodId(task.method.id()), osr: task.osr, tier: task.tier };
    let settings = compiler::Options {
        cpu: compiler::backend::Cpu::detect(options.avx_level),
        verify: options.verify_ir,
        disabled_phases: options.disabled_phases.clone(),
    };
    let compiled = compiler::compile(&host, request, &settings, watcher).map_err(|error| {
        if let compiler::Error::Fault { .. } = error {
            // A panic may have come from inside an answer of the host.
            thread.stop();
            if options.verify_ir {
                fatal(format_args!("cannot compile {task}: {error}"));
            }
            warn(format_args!("cannot compile {task}, which will run more slowly: {error}"));
        }
        Failure::Permanent(error.to_string())
    });
    let (mut constants, holds) = host.finish();
    let mut addresses = None;
    let installed = compiled.and_then(|code| match jit().cache.install(thread, task, &code, &mut constants, &holds) {
        Ok(entry) => {
            addresses = Some(entry..entry + code.bytes.len());
            Ok((code.bytecode_size as usize, code.bytes.len()))
        }
        Err(Refusal::StaleAssumption) => Err(Failure::Stale),
        Err(Refusal::NoRoom) => Err(Failure::NoRoom),
    });
    thread.running(|| constants.into_iter().for_each(Root::free));
    watcher.finish(addresses);
    installed
}
