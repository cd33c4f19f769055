//! The life of the process, as the `java` launcher leads it: start the VM, run `main`, wait for the rest, exit.

use std::convert::Infallible;
use std::fmt::Display;
use std::io;
use std::sync::OnceLock;
use std::sync::atomic::Ordering::Relaxed;

use super::{Jdk, Options, boot, dispatcher, image, library, machine, main_class, natives, snapshot};
use crate::runtime::known::KnownMethod;
use crate::runtime::{ClassRef, Result, Thread, memory, services, threads};

crate::known_classes! {
    SHUTDOWN = "java/lang/Shutdown";
}

static RUN_SHUTDOWN_HOOKS: KnownMethod = KnownMethod::new(&SHUTDOWN, "shutdown", "()V");

/// What the rest of the program wants to hear of.
pub struct Hooks {
    /// The JDK has booted, and the main class is about to be loaded.
    pub before_main: fn(),
    /// What to do with the main class in place of running it. It answers whether it succeeded.
    pub instead_of_main: Option<fn(&Thread, ClassRef) -> bool>,
    /// The process is about to end. The calling thread is stopped or not attached.
    pub before_exit: fn(),
}

struct Launch {
    jdk: Jdk,
    options: Options,
    hooks: Hooks,
}

static LAUNCH: OnceLock<Launch> = OnceLock::new();

fn current() -> &'static Launch {
    LAUNCH.get().expect("the VM runs only inside `launch`")
}

/// The JDK that this process runs on.
pub fn jdk() -> &'static Jdk {
    &current().jdk
}

pub fn options() -> &'static Options {
    &current().options
}

/// Runs the program, and ends the process with its status. It returns only if the VM gets no memory or thread.
pub fn launch(jdk: Jdk, options: Options, hooks: Hooks) -> io::Result<Infallible> {
    jdk.release.make_current();
    let options = &LAUNCH.get_or_init(|| Launch { jdk, options, hooks }).options;
    natives::signal::survive_failed_writes();
    if !options.leaves_signals {
        natives::signal::dump_threads_on_quit();
    }
    machine::allow_most_open_files();
    natives::management::start();
    library::LOGS_CLASSES.store(options.verbose_class, Relaxed);
    library::LOGS_COLLECTIONS.store(options.verbose_gc, Relaxed);
    services::set_library(&library::BootLibrary);
    if let Some(size) = options.stack_size {
        threads::DEFAULT_STACK_SIZE.store(size, Relaxed);
    }
    machine::spare_addresses();
    let start = snapshot::create_memory(machine::max_heap(options))?;
    memory::heap().set_stress(options.stress_gc);
    memory::heap().set_processors(machine::processors());
    threads::spawn("main", 0, move |thread| main_thread(thread, start))?;
    image::open();
    dispatcher::serve()
}

fn main_thread(thread: &'static Thread, start: snapshot::Start) {
    snapshot::start_jdk(thread, start).unwrap_or_else(|_| {
        let cause = format_args!("the JDK failed to boot: {}", boot::describe_exception(thread));
        match std::env::current_dir() {
            Ok(_) => refuse(cause, "Check the options, and that -Xmx and -Xss are not too small."),
            Err(error) => refuse(format_args!("the working directory is gone: {error}"), "Change to one that exists."),
        }
    });
    dispatcher::stop_deferring();
    crate::runtime::unloading::enable();
    (current().hooks.before_main)();
    let outcome = main_class::run(thread, &current().hooks);
    let status = outcome.is_err().into();
    threads::finish(thread, outcome);
    thread.ignoring(shut_down(thread));
    exit(status)
}

fn shut_down(thread: &Thread) -> Result<()> {
    let attached = boot::become_thread(thread, "DestroyJavaVM");
    threads::await_non_daemons(thread);
    attached.and_then(|()| RUN_SHUTDOWN_HOOKS.call(thread, &[])).map(drop)
}

/// Ends the process at once.
pub fn exit(status: i32) -> ! {
    if let Some(thread) = Thread::current() {
        thread.stop();
    }
    (current().hooks.before_exit)();
    snapshot::fill_cache();
    std::process::exit(status)
}

/// Ends the process because the program cannot be run.
pub(super) fn refuse(cause: impl Display, remedy: impl Display) -> ! {
    _ = std::io::Write::write_fmt(&mut std::io::stderr(), format_args!("Error: {cause}.\n{remedy}\n"));
    exit(1)
}
