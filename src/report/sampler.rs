//! Finds where CPU time goes. A timer's signal interrupts whichever thread is running, at any instruction, so the
//! samples do not gather at safepoints. The handler takes no lock and allocates nothing.

use std::cell::Cell;
use std::io;
use std::sync::OnceLock;
use std::sync::atomic::Ordering::{Acquire, Relaxed, Release};
use std::sync::atomic::{AtomicU32, AtomicU64, AtomicUsize};
use std::time::Duration;

use rustix::time::{ClockId, clock_gettime};

use super::REPORT;
use crate::runtime::stack::{self, Interrupted};
use crate::runtime::{Thread, safepoint};

/// The kernel rounds this up to its tick.
const PERIOD_MICROSECONDS: i64 = 1000;
/// How many words of a stack are searched for the compiled code that has called the VM.
const MOST_WORDS: usize = 512;

/// The compilation whose code has this address, and the offset there. It must be fit to run in a signal handler.
pub type Locate = fn(usize) -> Option<(u32, u32)>;

/// The page has these in the same order.
#[derive(Clone, Copy, Debug, PartialEq, Eq, strum::FromRepr, strum::EnumCount)]
#[repr(u8)]
pub enum Tier {
    Compiled,
    Interpreted,
    Native,
    /// The VM's own code, as when compiled code has called it.
    Runtime,
    /// Whatever is done while the world is stopped.
    Collector,
    Compiler,
    Recording,
}

pub struct Sample {
    pub time: Duration,
    pub tier: Tier,
    /// The method that is interpreted or native, the compilation that runs or has called the VM, or 0.
    pub subject: u32,
    /// In the compilation's code.
    pub offset: u32,
}

struct Entry {
    /// The microseconds above a byte that holds one more than the tier. Zero while the entry is free.
    time_and_tier: AtomicU64,
    subject: AtomicU32,
    offset: AtomicU32,
}

static RING: [Entry; 1 << 16] =
    [const { Entry { time_and_tier: AtomicU64::new(0), subject: AtomicU32::new(0), offset: AtomicU32::new(0) } }; _];
static WRITTEN: AtomicUsize = AtomicUsize::new(0);
static READ: AtomicUsize = AtomicUsize::new(0);
static LOCATE: OnceLock<Locate> = OnceLock::new();

thread_local! {
    static PURPOSE: Cell<Option<Tier>> = const { Cell::new(None) };
}

/// Counts all of the calling thread's time to one tier.
pub fn dedicate_thread(tier: Tier) {
    PURPOSE.set(Some(tier));
}

pub fn start(locate: Locate) -> io::Result<()> {
    LOCATE.get_or_init(|| locate);
    // SAFETY: zeros are an empty mask, and the handler has the form that `SA_SIGINFO` promises.
    let status = unsafe {
        let (sa_sigaction, sa_flags) = (handle as *const () as usize, libc::SA_SIGINFO | libc::SA_RESTART);
        let action = libc::sigaction { sa_sigaction, sa_flags, ..std::mem::zeroed() };
        libc::sigaction(libc::SIGPROF, &action, std::ptr::null_mut())
    };
    if status == 0 && set_timer(PERIOD_MICROSECONDS) == 0 { Ok(()) } else { Err(io::Error::last_os_error()) }
}

/// Answers with the CPU time that the samples stand for.
pub fn stop() -> Duration {
    set_timer(0);
    clock_gettime(ClockId::ProcessCPUTime).try_into().unwrap_or_default()
}

fn set_timer(microseconds: i64) -> libc::c_int {
    let period = libc::timeval { tv_sec: 0, tv_usec: microseconds };
    // SAFETY: the new value is read during the call, and the old one is not asked for.
    unsafe {
        libc::setitimer(
            libc::ITIMER_PROF,
            &libc::itimerval { it_interval: period, it_value: period },
            std::ptr::null_mut(),
        )
    }
}

/// Hands over the oldest sample that is left. One thread at a time may call it.
pub fn next_sample() -> Option<Sample> {
    let entry = &RING[READ.load(Relaxed) % RING.len()];
    let word = entry.time_and_tier.swap(0, Acquire);
    let tier = Tier::from_repr((word as u8).checked_sub(1)?)?;
    let (subject, offset) = (entry.subject.load(Relaxed), entry.offset.load(Relaxed));
    READ.fetch_add(1, Relaxed);
    Some(Sample { time: Duration::from_micros(word >> 8), tier, subject, offset })
}

extern "C" fn handle(_: libc::c_int, _: *const libc::siginfo_t, context: &libc::ucontext_t) {
    let (Some(report), Some(&locate)) = (REPORT.get(), LOCATE.get()) else { return };
    let [pc, sp] = [libc::REG_RIP, libc::REG_RSP].map(|register| context.uc_mcontext.gregs[register as usize] as usize);
    let (tier, subject, offset) = classify(pc, sp, locate);
    let entry = &RING[WRITTEN.fetch_add(1, Relaxed) % RING.len()];
    entry.subject.store(subject, Relaxed);
    entry.offset.store(offset, Relaxed);
    entry.time_and_tier.store((report.started.elapsed().as_micros() as u64) << 8 | (tier as u64 + 1), Release);
}

fn classify(pc: usize, sp: usize, locate: Locate) -> (Tier, u32, u32) {
    if let Some((compilation, offset)) = locate(pc) {
        return (Tier::Compiled, compilation, offset);
    }
    if let Some(tier) = PURPOSE.get().or(safepoint::is_stop_requested().then_some(Tier::Collector)) {
        return (tier, 0, 0);
    }
    let Some(thread) = Thread::current() else { return (Tier::Runtime, 0, 0) };
    let Interrupted { foreign_frames, method } = stack::interrupted(thread, sp);
    // The VM's frames cannot be walked, so the first word that points into compiled code is taken for the way back.
    // SAFETY: the words lie on this thread's stack, between its stack pointer and a frame that is still there.
    let words = foreign_frames.step_by(size_of::<usize>()).map(|at| unsafe { (at as *const usize).read_volatile() });
    match (words.take(MOST_WORDS).find_map(|address| locate(address.wrapping_sub(1))), method) {
        (Some((compilation, offset)), _) => (Tier::Runtime, compilation, offset),
        (None, Some(method)) if method.code.is_empty() => (Tier::Native, method.id(), 0),
        (None, Some(method)) => (Tier::Interpreted, method.id(), 0),
        (None, None) => (Tier::Runtime, 0, 0),
    }
}
