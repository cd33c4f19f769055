//! The life of a thread: starting, sleeping, parking, interruption and ending.

use std::io::{self, Write};
use std::sync::LazyLock;
use std::sync::atomic::Ordering::Relaxed;
use std::sync::atomic::{AtomicBool, AtomicUsize};
use std::thread::JoinHandle;
use std::time::{Duration, Instant};

use parking_lot::{Condvar, Mutex};

use super::exceptions::*;
use super::known::{self, FieldType, KnownField, KnownMethod};
use super::parker::Signals;
use super::thread::NATIVE_RESERVE;
use super::{Thread, census, monitor, region, release, safepoint};
use crate::heap::Ref;

/// The address of the [`Thread`] while it is alive.
static EETOP: KnownField<u64> = KnownField::new(&known::THREAD, "eetop");
static INTERRUPTED: KnownField<bool> = KnownField::new(&known::THREAD, "interrupted");
static HOLDER: KnownField<Ref> = KnownField::new(&known::THREAD, "holder");
pub static STATUS: ThreadField<i32> = ThreadField::new("threadStatus");
pub static DAEMON: ThreadField<bool> = ThreadField::new("daemon");
pub static PRIORITY: ThreadField<i32> = ThreadField::new("priority");
static STACK_SIZE: ThreadField<i64> = ThreadField::new("stackSize");
static RUN: KnownMethod = KnownMethod::new(&known::THREAD, "run", "()V");
static EXIT: KnownMethod = KnownMethod::new(&known::THREAD, "exit", "()V");
static DISPATCH_UNCAUGHT: KnownMethod =
    KnownMethod::new(&known::THREAD, "dispatchUncaughtException", "(Ljava/lang/Throwable;)V");

/// `-Xss`.
pub static DEFAULT_STACK_SIZE: AtomicUsize = AtomicUsize::new(1 << 20);
const SMALLEST_STACK: usize = 128 << 10;
const LARGEST_STACK: usize = 1 << 30;
/// How many of the threads that ended last keep their stacks for those that start next.
const KEPT_STACKS: usize = 4;

static UNUSED: Mutex<Vec<&'static Thread>> = Mutex::new(Vec::new());
/// How many started threads keep the VM alive.
static NON_DAEMONS: Mutex<usize> = Mutex::new(0);
static NON_DAEMON_ENDED: Condvar = Condvar::new();
static HAS_STARTED_ANY: AtomicBool = AtomicBool::new(false);

/// A field of a `java.lang.Thread` that some releases keep in its holder, which its constructor makes.
pub struct ThreadField<T>(KnownField<T>);

impl<T: FieldType + Default> ThreadField<T> {
    const fn new(name: &'static str) -> Self {
        ThreadField(KnownField::new(&known::THREAD, name))
    }

    fn owner(object: Ref) -> Option<Ref> {
        if release().threads_have_holder { HOLDER.get(object).non_null() } else { Some(object) }
    }

    pub fn get(&self, object: Ref) -> T {
        Self::owner(object).map(|owner| self.0.get(owner)).unwrap_or_default()
    }

    pub fn set(&self, object: Ref, value: T) {
        Self::owner(object).inspect(|&owner| self.0.set(owner, value));
    }
}

/// The values of `Thread.threadStatus`, which are JVMTI's.
#[derive(Clone, Copy, strum::FromRepr)]
#[repr(i32)]
pub enum Status {
    Terminated = 0x2,
    Runnable = 0x5,
    Sleeping = 0xe1,
    Waiting = 0x191,
    TimedWaiting = 0x1a1,
    Parked = 0x291,
    TimedParked = 0x2a1,
    Blocked = 0x401,
}

/// Runs `body` on a new OS thread that is attached to the VM. The caller is stopped or not attached.
/// `stack_size` is as for `-Xss`, and 0 for the default.
pub fn spawn<T: Send + 'static>(
    name: &str,
    stack_size: usize,
    body: impl FnOnce(&'static Thread) -> T + Send + 'static,
) -> io::Result<JoinHandle<T>> {
    let size = Size::of(stack_size);
    launch(attach(size)?, name, size, body)
}

/// The bytes that Java frames may take on each of a thread's two stacks.
#[derive(Clone, Copy)]
struct Size(usize);

impl Size {
    fn of(requested: usize) -> Size {
        let requested = if requested == 0 { DEFAULT_STACK_SIZE.load(Relaxed) } else { requested };
        // Twice as much, so that no recursion that fits `java`'s frames overflows ours.
        Size(2 * requested.clamp(SMALLEST_STACK, LARGEST_STACK))
    }
}

fn attach(size: Size) -> io::Result<&'static Thread> {
    if !region::has_room_for_threads(safepoint::threads().len() + 1) {
        return Err(io::Error::other("more threads need a higher vm.max_map_count"));
    }
    let thread = UNUSED.lock().pop().unwrap_or_else(|| Box::leak(Box::new(Thread::new())));
    thread.reserve_stacks(size.0).inspect_err(|_| UNUSED.lock().push(thread))?;
    thread.parker.clear();
    safepoint::threads().push(thread);
    Ok(thread)
}

fn detach(thread: &'static Thread) {
    let mut threads = safepoint::threads();
    threads.retain(|other| other.id() != thread.id());
    thread.context.object.take();
    thread.exception.take();
    thread.asynchronous.take();
    thread.last_asynchronous.take();
    thread.retire_tlab();
    census::detach(thread);
    drop(threads);
    let mut unused = UNUSED.lock();
    unused.push(thread);
    unused.iter().nth_back(KEPT_STACKS).inspect(|earlier| earlier.release_stacks());
}

fn launch<T: Send + 'static>(
    thread: &'static Thread,
    name: &str,
    size: Size,
    body: impl FnOnce(&'static Thread) -> T + Send + 'static,
) -> io::Result<JoinHandle<T>> {
    let builder = std::thread::Builder::new().name(name.replace('\0', " ")).stack_size(size.0 + NATIVE_RESERVE);
    let launched = builder.spawn(move || {
        thread.adopt_os_thread(size.0);
        // The others would wait for ever for a thread that has panicked.
        let result = std::panic::catch_unwind(std::panic::AssertUnwindSafe(|| thread.running(|| body(thread))))
            .unwrap_or_else(|_| super::exceptions::fatal(format_args!("cannot go on after this fault of its own")));
        detach(thread);
        result
    });
    launched.inspect_err(|_| detach(thread))
}

/// An OS thread that native code has started, while it is attached to the VM.
pub struct Visitor {
    pub thread: &'static Thread,
    non_daemons: usize,
}

impl Visitor {
    /// Attaches the calling thread, which is then stopped.
    pub fn attach(is_daemon: bool) -> io::Result<Visitor> {
        let left = stack_left()?;
        let size = Size(Size::of(0).0.min(left - NATIVE_RESERVE.min(left / 2)));
        let visitor = Visitor { thread: attach(size)?, non_daemons: usize::from(!is_daemon) };
        visitor.thread.adopt_os_thread(size.0);
        *NON_DAEMONS.lock() += visitor.non_daemons;
        Ok(visitor)
    }

    pub fn detach(self) {
        Thread::leave_os_thread();
        detach(self.thread);
        uncount(self.non_daemons);
    }
}

/// The bytes of the calling thread's stack that are not in use.
fn stack_left() -> io::Result<usize> {
    let (mut attributes, mut lowest, mut size) = (std::mem::MaybeUninit::uninit(), std::ptr::null_mut(), 0);
    // SAFETY: the attributes are used only after the first call has filled them in.
    unsafe {
        if let error @ 1.. = libc::pthread_getattr_np(libc::pthread_self(), attributes.as_mut_ptr()) {
            return Err(io::Error::from_raw_os_error(error));
        }
        libc::pthread_attr_getstack(attributes.as_ptr(), &mut lowest, &mut size);
        libc::pthread_attr_destroy(attributes.as_mut_ptr());
    }
    Ok(&raw const size as usize - lowest as usize)
}

/// `Thread.start0`.
pub fn start(parent: &Thread, object: Ref, name: &str) -> Result<()> {
    let size = Size::of(STACK_SIZE.get(object).try_into().unwrap_or(0));
    let counted = usize::from(!DAEMON.get(object));
    HAS_STARTED_ANY.fetch_or(of(object).is_none(), Relaxed);
    let object = parent.handle(object);
    let started = parent.blocking(|| attach(size)).and_then(|thread| {
        thread.set_object(object.get());
        *NON_DAEMONS.lock() += counted;
        let body = move |thread: &'static Thread| {
            let outcome = RUN.call(thread, &[thread.object().into()]);
            finish(thread, outcome.map(drop));
            uncount(counted);
        };
        parent.blocking(|| launch(thread, name, size, body)).inspect_err(|_| {
            EETOP.set(object.get(), 0);
            STATUS.set(object.get(), 0);
            uncount(counted);
        })
    });
    match started {
        Ok(_) => Ok(()),
        Err(error) => parent.throw(&OUT_OF_MEMORY_ERROR, format_args!("unable to create native thread: {error}")),
    }
}

/// Whether a thread has been started, other than those that were [dormant](make_dormant).
pub fn has_started_any() -> bool {
    HAS_STARTED_ANY.load(Relaxed)
}

/// Makes a `java.lang.Thread` alive without running it. It has no frames, and [`start`] may still be called for it.
pub fn make_dormant(object: Ref) {
    static NOBODY: LazyLock<&Thread> = LazyLock::new(|| Box::leak(Box::new(Thread::new())));
    EETOP.set(object, NOBODY.id() as u64);
    STATUS.set(object, Status::Runnable as i32);
}

fn uncount(non_daemons: usize) {
    *NON_DAEMONS.lock() -= non_daemons;
    NON_DAEMON_ENDED.notify_all();
}

/// Ends the Java side of a thread: reports an uncaught exception, and wakes those that join it.
pub fn finish(thread: &Thread, outcome: Result<()>) {
    if outcome.is_err() {
        let arguments = [thread.object().into(), thread.take_exception().into()];
        if DISPATCH_UNCAUGHT.call(thread, &arguments).is_err() {
            let class = super::Class::of(thread.take_exception());
            _ = writeln!(io::stderr(), "\nException: {class} thrown from the UncaughtExceptionHandler");
        }
    }
    thread.ignoring(EXIT.call(thread, &[thread.object().into()]));
    monitor::enter(thread, thread.object());
    thread.set_status(Status::Terminated);
    census::leave(thread.object());
    EETOP.set(thread.object(), 0);
    thread.ignoring(monitor::notify(thread, thread.object(), true));
    thread.ignoring(monitor::exit(thread, thread.object()));
}

/// Waits until every started thread that is not a daemon has ended.
pub fn await_non_daemons(thread: &Thread) {
    thread.blocking(|| NON_DAEMON_ENDED.wait_while(&mut NON_DAEMONS.lock(), |count| *count > 0));
}

/// The thread of a `java.lang.Thread` that is alive.
pub fn of(object: Ref) -> Option<&'static Thread> {
    // SAFETY: the field is zero or was set by `set_object`, and a `Thread` is never freed.
    unsafe { (EETOP.get(object) as *const Thread).as_ref() }
}

/// `Thread.stop`. The interrupt ends any wait, and making its exception is a poll.
pub fn stop(caller: &Thread, object: Ref, exception: Ref) -> Result<()> {
    if object == caller.object() {
        return Err(caller.raise(exception));
    }
    let [object, exception] = [object, exception].map(|object| caller.handle(object));
    caller.stop_the_world(|_| {
        if let Some(thread) = of(object.get()) {
            thread.send_exception(exception.get());
            INTERRUPTED.set(object.get(), true);
            thread.interrupt();
        }
    });
    Ok(())
}

/// `System.nanoTime`.
pub fn nano_time() -> i64 {
    clock_nanos(libc::CLOCK_MONOTONIC)
}

/// 0 if there is no such clock.
pub fn clock_nanos(clock: libc::clockid_t) -> i64 {
    let mut now = libc::timespec { tv_sec: 0, tv_nsec: 0 };
    // SAFETY: `now` is valid for writing.
    unsafe { libc::clock_gettime(clock, &mut now) };
    now.tv_sec * 1_000_000_000 + now.tv_nsec
}

/// When a wait of this length that starts now ends. `None` is never.
pub(super) fn deadline(timeout: Option<Duration>) -> Option<Instant> {
    Instant::now().checked_add(timeout?)
}

impl Thread {
    /// Makes this the live thread of a `java.lang.Thread`.
    pub fn set_object(&self, object: Ref) {
        self.context.object.set(object);
        EETOP.set(object, self.id() as u64);
        self.set_status(Status::Runnable);
    }

    pub(super) fn set_status(&self, status: Status) {
        if let Some(object) = self.object().non_null() {
            STATUS.set(object, status as i32);
        }
    }

    /// Leaves the thread with that status.
    pub(super) fn wait_as(&self, status: Status, wanted: Signals, deadline: Option<Instant>) -> Signals {
        self.activity.measure(status, || {
            self.set_status(status);
            self.blocking(|| self.parker.wait(wanted, deadline))
        })
    }

    pub(super) fn await_signal(&self, status: Status, wanted: Signals, deadline: Option<Instant>) -> Signals {
        let received = self.wait_as(status, wanted, deadline);
        self.set_status(Status::Runnable);
        received
    }

    pub(super) fn is_interrupted(&self) -> bool {
        INTERRUPTED.get(self.object())
    }

    /// Clears the interrupt status, and answers what it was.
    pub(super) fn take_interrupt(&self) -> bool {
        let was_interrupted = self.is_interrupted();
        if was_interrupted {
            INTERRUPTED.set(self.object(), false);
        }
        was_interrupted
    }

    /// Wakes the thread, whose interrupt status Java code has just set.
    pub fn interrupt(&self) {
        self.parker.signal(Signals::INTERRUPT | Signals::PERMIT);
    }

    pub fn sleep(&self, duration: Duration) -> Result<()> {
        let deadline = deadline(Some(duration));
        while !self.take_interrupt() {
            if self.await_signal(Status::Sleeping, Signals::INTERRUPT, deadline).is_empty() {
                return Ok(());
            }
        }
        self.throw(&INTERRUPTED_EXCEPTION, "sleep interrupted")
    }

    pub fn park(&self, timeout: Option<Duration>) {
        let status = if timeout.is_some() { Status::TimedParked } else { Status::Parked };
        let timeout = if self.is_interrupted() { Some(Duration::ZERO) } else { timeout };
        self.await_signal(status, Signals::PERMIT, deadline(timeout));
    }

    pub fn unpark(&self) {
        self.parker.signal(Signals::PERMIT);
    }
}
