//! What `java.lang.management` can learn of the VM: its uptime and arguments, memory, collections and threads.
//!
//! The JDK's C code serves the operating system's figures. Any other native of these beans throws an error.

use std::sync::OnceLock;
use std::sync::atomic::AtomicU64;
use std::sync::atomic::Ordering::Relaxed;
use std::time::{Instant, SystemTime, UNIX_EPOCH};

use super::binding::Table;
use super::system::{string_array, unsupported};
use super::thread::all_threads;
use crate::heap::{CollectionKind, Ref, Report};
use crate::jdk::launcher::options;
use crate::runtime::known::{KnownField, KnownMethod};
use crate::runtime::threads::DAEMON;
use crate::runtime::{Result, Thread, arena, arrays, memory, strings};

pub static NATIVES: Table = crate::natives! {
    "sun/management/VMManagementImpl" {
        "initOptionalSupportFields" => |_: &Thread| MEASURES_OWN_THREAD.set(Ref::NULL, true),
        "isThreadCpuTimeEnabled" => |_: &Thread| true,
        "isThreadAllocatedMemoryEnabled" => |_: &Thread| false,
        "isThreadContentionMonitoringEnabled" => |_: &Thread| false,
        "getProcessId" => |_: &Thread| std::process::id(),
        "getVmArguments0" => |thread: &Thread| string_array(thread, &options().vm_arguments),
        "getStartupTime" => start_millis,
        "getUptime0" => |_: &Thread| start().elapsed().as_millis() as u64,
        "getVerboseClass" => |_: &Thread| options().verbose_class,
        "getVerboseGC" => |_: &Thread| options().verbose_gc,
        "getLiveThreadCount" => |thread: &Thread| count_threads(thread, |_| true),
        "getDaemonThreadCount" => |thread: &Thread| count_threads(thread, |object| DAEMON.get(object)),
    }
    "sun/management/MemoryImpl" {
        "getMemoryUsage0" => memory_usage,
        "getMemoryManagers0" => collectors,
        "getMemoryPools0" => no_pools,
    }
    "sun/management/MemoryManagerImpl" { "getMemoryPools0" => no_pools }
    "sun/management/GarbageCollectorImpl" {
        "getCollectionCount" => |_: &Thread, bean| Collector::of(bean).count.load(Relaxed),
        "getCollectionTime" => |_: &Thread, bean| Collector::of(bean).micros.load(Relaxed) / 1000,
    }
    "sun/management/ThreadImpl" {
        "getThreads" => all_threads,
        "getThreadTotalCpuTime0" => |thread: &Thread, id| own_nanos(thread, id, true),
        "getThreadUserCpuTime0" => |thread: &Thread, id| own_nanos(thread, id, false),
    }
};

crate::known_classes! {
    VM_MANAGEMENT = "sun/management/VMManagementImpl";
    HELPER = "sun/management/ManagementFactoryHelper";
    MANAGER = "sun/management/MemoryManagerImpl";
    MANAGER_BEAN = "java/lang/management/MemoryManagerMXBean";
    POOL_BEAN = "java/lang/management/MemoryPoolMXBean";
    USAGE = "java/lang/management/MemoryUsage";
}

static MEASURES_OWN_THREAD: KnownField<bool> = KnownField::new(&VM_MANAGEMENT, "currentThreadCpuTimeSupport");
static MANAGER_NAME: KnownField<Ref> = KnownField::new(&MANAGER, "name");
static NEW_USAGE: KnownMethod = KnownMethod::new(&USAGE, "<init>", "(JJJJ)V");
static NEW_COLLECTOR: KnownMethod = KnownMethod::new(
    &HELPER,
    "createGarbageCollector",
    "(Ljava/lang/String;Ljava/lang/String;)Ljava/lang/management/GarbageCollectorMXBean;",
);

/// When the VM started, which is when this was first called.
pub fn start() -> Instant {
    static START: OnceLock<Instant> = OnceLock::new();
    *START.get_or_init(Instant::now)
}

fn start_millis(_: &Thread) -> u64 {
    (SystemTime::now() - start().elapsed()).duration_since(UNIX_EPOCH).unwrap_or_default().as_millis() as u64
}

struct Collector {
    name: &'static str,
    count: AtomicU64,
    micros: AtomicU64,
}

static COLLECTORS: [Collector; 2] = [Collector::new("Young"), Collector::new("Full")];

impl Collector {
    const fn new(name: &'static str) -> Collector {
        Collector { name, count: AtomicU64::new(0), micros: AtomicU64::new(0) }
    }

    fn of(bean: Ref) -> &'static Collector {
        &COLLECTORS[usize::from(strings::to_rust(MANAGER_NAME.get(bean)) != COLLECTORS[0].name)]
    }
}

pub fn record_collection(report: &Report) {
    let collector = &COLLECTORS[usize::from(report.kind != CollectionKind::Young)];
    collector.count.fetch_add(1, Relaxed);
    collector.micros.fetch_add(report.duration.as_micros() as u64, Relaxed);
}

fn collectors(thread: &Thread) -> Result<Ref> {
    arrays::collect(thread, MANAGER_BEAN.load(thread)?, &COLLECTORS, |collector| {
        Ok(NEW_COLLECTOR.call(thread, &[strings::new(thread, collector.name)?.into(), Ref::NULL.into()])?.to())
    })
}

fn no_pools(thread: &Thread) -> Result<Ref> {
    thread.new_array(POOL_BEAN.load(thread)?.array_class(thread)?, 0)
}

/// The memory outside the heap is that of the classes.
fn memory_usage(thread: &Thread, _: Ref, of_heap: bool) -> Result<Ref> {
    const UNDEFINED: i64 = -1;
    let (used, committed, max) = if of_heap {
        let heap = memory::heap();
        (heap.used_bytes() as i64, heap.committed_bytes() as i64, heap.max_bytes() as i64)
    } else {
        (arena::used().len() as i64, 0, UNDEFINED)
    };
    // `MemoryUsage` insists on this order, though the heap may briefly pass its limit.
    let committed = committed.max(used);
    let max = if max == UNDEFINED { max } else { max.max(committed) };
    thread.construct(&NEW_USAGE, &[UNDEFINED, used, committed, max].map(Into::into))
}

fn count_threads(thread: &Thread, counts: fn(Ref) -> bool) -> Result<i32> {
    let objects = all_threads(thread)?;
    Ok((0..objects.length()).filter(|&index| counts(objects.element(index))).count() as i32)
}

/// The processor time of the calling thread, which has the ID 0.
fn own_nanos(thread: &Thread, id: i64, with_system: bool) -> Result<i64> {
    if id != 0 {
        unsupported(thread, "measuring another thread's processor time")?;
    }
    if with_system {
        return Ok(super::system::clock_nanos(libc::CLOCK_THREAD_CPUTIME_ID));
    }
    let mut usage = std::mem::MaybeUninit::uninit();
    // SAFETY: with these arguments, the call succeeds and fills the usage in.
    let time = unsafe {
        libc::getrusage(libc::RUSAGE_THREAD, usage.as_mut_ptr());
        usage.assume_init().ru_utime
    };
    Ok((time.tv_sec * 1_000_000 + time.tv_usec) * 1000)
}
