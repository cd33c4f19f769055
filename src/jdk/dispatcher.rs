//! The process's first thread. It hands signals and notifications to Java code, and starts the JDK's own threads when
//! they get work.
//!
//! The threads that the JDK starts as it boots all wait for the collector to clear references. Until it has, they are
//! dormant: alive to Java code, but without an OS thread. So short runs never pay for them, and a snapshot holds no stack.

use std::sync::atomic::Ordering::{AcqRel, Acquire, Relaxed, Release};
use std::sync::atomic::{AtomicBool, AtomicU32, AtomicU64};
use std::time::Duration;

use super::natives::management::notifications;
use crate::heap::Ref;
use crate::runtime::known::{self, KnownField, KnownMethod};
use crate::runtime::{Root, Thread, globals, strings, threads};

crate::known_classes! {
    SIGNAL = "jdk/internal/misc/Signal";
}

static DISPATCH: KnownMethod = KnownMethod::new(&SIGNAL, "dispatch", "(I)V");
static THREAD_NAME: KnownField<Ref> = KnownField::new(&known::THREAD, "name");

/// How long work waits when the program has left no thread to be had for it.
const RETRY_DELAY: Duration = Duration::from_millis(50);

/// Bit `n` is for signal `n + 1`.
static PENDING_SIGNALS: AtomicU64 = AtomicU64::new(0);
static HAS_REFERENCES: AtomicBool = AtomicBool::new(false);
static IS_DEFERRING: AtomicBool = AtomicBool::new(true);
/// Changes whenever there is something new to do.
static EVENTS: AtomicU32 = AtomicU32::new(0);

/// Makes this `java.lang.Thread` the one that signals are dispatched on.
pub fn adopt(object: Ref) {
    Root::SIGNAL_DISPATCHER.set(object);
    threads::make_dormant(object);
}

/// Leaves a thread that is being started dormant, if it is one of those that the JDK boots with.
pub fn defer(object: Ref) -> bool {
    let waits_for_references = matches!(&*name(object), "Reference Handler" | "Finalizer" | "Common-Cleaner");
    let is_deferred = waits_for_references && IS_DEFERRING.load(Relaxed);
    if is_deferred {
        // As a snapshot resumes, the JDK may make a thread that it had made before.
        match globals().deferred_threads.iter().find(|earlier| name(earlier.get()) == name(object)) {
            Some(earlier) => earlier.set(object),
            None => globals().deferred_threads.push(Root::new(object)),
        }
        threads::make_dormant(object);
    }
    is_deferred
}

pub fn stop_deferring() {
    IS_DEFERRING.store(false, Release);
    wake();
}

/// The threads that are, or once were, dormant.
pub fn own_threads() -> impl Iterator<Item = Root> {
    globals().deferred_threads.iter().copied().chain([Root::SIGNAL_DISPATCHER])
}

pub fn name(thread: Ref) -> String {
    strings::to_rust(THREAD_NAME.get(thread))
}

pub fn references_are_pending() {
    if !HAS_REFERENCES.swap(true, AcqRel) {
        wake();
    }
}

/// The handler of the signals that Java code has asked for, and of SIGQUIT.
pub extern "C" fn on_signal(number: libc::c_int) {
    PENDING_SIGNALS.fetch_or(1 << (number - 1), AcqRel);
    wake();
}

/// Safe in a signal handler.
pub fn wake() {
    EVENTS.fetch_add(1, AcqRel);
    atomic_wait::wake_one(&EVENTS);
}

pub fn serve() -> ! {
    let mut has_woken_threads = false;
    loop {
        let seen = EVENTS.load(Acquire);
        if !IS_DEFERRING.load(Relaxed) {
            let wakes_threads = !has_woken_threads && HAS_REFERENCES.load(Relaxed);
            let signals = PENDING_SIGNALS.swap(0, AcqRel);
            has_woken_threads |= wakes_threads;
            if wakes_threads || signals != 0 || notifications::are_pending() {
                attached(move |thread| handle(thread, wakes_threads, signals));
            }
        }
        atomic_wait::wait(&EVENTS, seen);
    }
}

fn attached(work: impl FnOnce(&'static Thread) + Copy + Send + 'static) {
    loop {
        match threads::spawn("Signal Dispatcher", 0, work) {
            Ok(worker) => return drop(worker.join()),
            Err(_) => std::thread::sleep(RETRY_DELAY),
        }
    }
}

fn handle(thread: &Thread, wakes_threads: bool, signals: u64) {
    thread.set_object(Root::SIGNAL_DISPATCHER.get());
    for deferred in globals().deferred_threads.iter().filter(|_| wakes_threads) {
        while threads::start(thread, deferred.get(), &name(deferred.get())).is_err() {
            thread.take_exception();
            threads::make_dormant(deferred.get());
            thread.blocking(|| std::thread::sleep(RETRY_DELAY));
        }
    }
    for number in (1..=u64::BITS).filter(|number| signals >> (number - 1) & 1 != 0) {
        match number as libc::c_int {
            libc::SIGQUIT => super::thread_dump::print(thread),
            _ => _ = thread.ignoring(DISPATCH.call(thread, &[number.into()])),
        }
    }
    notifications::deliver(thread);
    threads::make_dormant(thread.object());
}
