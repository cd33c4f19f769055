//! Tiering: what is compiled and when, the code cache, on-stack replacement and deoptimization.

mod blob;
mod boxes;
mod broker;
mod cache;
mod calls;
mod deoptimize;
mod executable;
mod explain;
mod frames;
mod hierarchy;
mod host;
mod interrupted;
mod layout;
mod leaves;
mod log;
mod native_wrappers;
mod observer;
mod on_demand;
pub mod options;
pub mod pattern;
mod policy;
mod profiles;
mod queue;
mod recycler;
mod sampling;
mod stress;
mod stubs;
mod unwind;

use std::io::{self, Write};
use std::ops::ControlFlow;
use std::sync::OnceLock;
use std::sync::atomic::AtomicBool;
use std::sync::atomic::Ordering::Relaxed;
use std::time::Instant;

pub use interrupted::{InterruptedCode, after_null_access, interrupted_frames};
pub use on_demand::compile_requested;
pub use options::Options;
pub use recycler::Recycler;

use crate::classfile::bytecode::Bci;
use crate::compiler::code::OsrEntry;
use crate::heap::Ref;
use crate::runtime::exceptions::warn;
use crate::runtime::services::{self, Stubs, Tiering};
use crate::runtime::stack::{Exit, JavaFrame};
use crate::runtime::unloading::{self, Census};
use crate::runtime::{ClassRef, MethodRef, Thread};

struct Jit {
    options: Options,
    has_economy_tier: bool,
    started: Instant,
    /// Nothing is compiled while the JDK boots.
    is_active: AtomicBool,
    cache: cache::Cache,
    broker: broker::Broker,
    explanation: Option<explain::Explanation>,
}

static JIT: OnceLock<Jit> = OnceLock::new();

fn jit() -> &'static Jit {
    JIT.get().expect("only an installed JIT makes code")
}

/// Makes the JIT known to the runtime. It must be called before any thread is attached.
pub fn install(options: Options) -> io::Result<()> {
    options.announcements().iter().for_each(|command| log::line(format_args!("{command}")));
    if options.mode != options::Mode::Interpret {
        let (cache, broker) = (cache::Cache::new(options.code_cache_size)?, broker::Broker::default());
        if options.requests().next().is_some() {
            unloading::keep_metadata();
        }
        let explanation = (!options.explain.is_empty()).then(Default::default);
        let jit = Jit {
            explanation,
            has_economy_tier: options.has_economy_tier(),
            options,
            started: Instant::now(),
            is_active: false.into(),
            cache,
            broker,
        };
        services::set_tiering(JIT.get_or_init(|| jit));
    } else {
        observer::shortfalls::report_interpreted(&options);
    }
    Ok(())
}

/// Lets hot methods be compiled from now on, unless the user has named all that are to be.
pub fn activate() {
    stubs::find_hash_code();
    JIT.get().inspect(|jit| jit.is_active.store(jit.options.compile.is_empty(), Relaxed));
}

/// Completes the output that was asked for. The process is about to end.
pub fn finish() {
    let Some(jit) = JIT.get() else { return };
    jit.broker.finish();
    let fell_short = observer::shortfalls::report(jit);
    match jit.explanation.as_ref().map(|explanation| explanation.render(&jit.options)).as_deref() {
        Some("") if !fell_short => {
            warn(format_args!("--explain has no remarks: the methods were compiled as written."))
        }
        remarks => _ = io::stderr().write_all(remarks.unwrap_or_default().as_bytes()),
    }
}

/// A [`report::Locate`](crate::report::Locate).
pub fn locate(address: usize) -> Option<(u32, u32)> {
    let blob = blob::Blob::containing(address).filter(|blob| blob.is_published())?;
    Some((blob.id(), address.checked_sub(blob.entry())? as u32))
}

impl Tiering for Jit {
    fn stubs(&self) -> Stubs {
        stubs::table()
    }

    fn compile_time(&self) -> std::time::Duration {
        self.broker.compile_time()
    }

    fn method_is_warm(&self, thread: &Thread, method: MethodRef) {
        policy::consider_method(self, thread, method);
    }

    fn loop_is_warm(&self, thread: &Thread, method: MethodRef, bci: Bci, locks: u16) -> Option<(usize, usize)> {
        let blob = policy::consider_loop(self, thread, method, OsrEntry { bci, locks })?;
        Some((blob.entry(), blob.frame_size()))
    }

    fn class_added(&self, thread: &Thread, class: ClassRef) {
        self.cache.invalidate_dependents(thread, class);
    }

    fn report_uses(&self, threads: &[&'static Thread], census: &mut Census) {
        self.broker.report_uses(census);
        self.cache.report_uses(threads, census);
    }

    fn forget_unloaded(&self) {
        self.broker.forget_unloaded(&self.cache.forget_unloaded());
    }

    fn walk(&self, exit: &Exit, visit: &mut dyn FnMut(JavaFrame) -> ControlFlow<()>) -> ControlFlow<()> {
        frames::above(exit).flat_map(|frame| frame.blob.java_frames(frame.site)).try_for_each(visit)
    }

    fn visit_references(&self, exit: &Exit, visit: &mut dyn FnMut(&mut Ref)) {
        frames::above(exit).for_each(|frame| frame.visit_references(visit));
    }
}
