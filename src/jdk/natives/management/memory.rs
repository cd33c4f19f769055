//! The beans of memory and collections. The generations share one limit, so the heap is one pool.

use std::time::Duration;

use parking_lot::Mutex;

use super::{notifications, uptime_millis};
use crate::heap::{CollectionKind, Ref, Report};
use crate::jdk::natives::binding::Table;
use crate::jdk::natives::system::nothing;
use crate::runtime::known::{KnownClass, KnownField, KnownMethod};
use crate::runtime::{Loader, Result, Slot, Thread, arena, arrays, cohort, memory, strings};

pub static NATIVES: Table = crate::natives! {
    "sun/management/MemoryImpl" {
        "getMemoryUsage0" => |thread: &Thread, _: Ref, of_heap| {
            (if of_heap { Pool::Heap } else { Pool::Metadata }).usage().to_java(thread)
        },
        "getMemoryManagers0" => |thread: &Thread| managers(thread, &Manager::ALL),
        "getMemoryPools0" => |thread: &Thread| pools(thread, &Pool::ALL),
    }
    "sun/management/MemoryManagerImpl" {
        "getMemoryPools0" => |thread: &Thread, bean| pools(thread, &[Manager::of(bean).pool()]),
    }
    "sun/management/MemoryPoolImpl" {
        "getUsage0" => |thread: &Thread, bean| Pool::of(bean).usage().to_java(thread),
        "getPeakUsage0" => |thread: &Thread, bean| Pool::of(bean).peak().to_java(thread),
        "resetPeakUsage0" => |_: &Thread, bean| HISTORY.lock().peaks[Pool::of(bean) as usize] = 0,
        "getCollectionUsage0" => usage_after_collection,
        "getMemoryManagers0" => |thread: &Thread, bean| {
            let pool = Pool::of(bean);
            managers(thread, &Vec::from_iter(Manager::ALL.into_iter().filter(|manager| manager.pool() == pool)))
        },
    }
    "sun/management/GarbageCollectorImpl" {
        "getCollectionCount" => |_: &Thread, bean| Manager::of(bean).collections().count,
        "getCollectionTime" => |_: &Thread, bean| Manager::of(bean).collections().time.as_millis() as u64,
    }
    "com/sun/management/internal/GcInfoBuilder" {
        "getNumGcExtAttributes" => |_: &Thread| 0,
        "fillGcAttributeInfo" => nothing,
        "getLastGcInfo0" => last_collection,
    }
};

crate::known_classes! {
    MANAGER = "sun/management/MemoryManagerImpl";
    COLLECTOR = "sun/management/GarbageCollectorImpl";
    pub(super) EXTENDED_COLLECTOR = "com/sun/management/internal/GarbageCollectorExtImpl";
    pub(super) POOL = "sun/management/MemoryPoolImpl";
    MANAGER_BEAN = "java/lang/management/MemoryManagerMXBean";
    POOL_BEAN = "java/lang/management/MemoryPoolMXBean";
    USAGE = "java/lang/management/MemoryUsage";
    GC_INFO = "com/sun/management/GcInfo";
}

static MANAGER_NAME: KnownField<Ref> = KnownField::new(&MANAGER, "name");
static POOL_IS_HEAP: KnownField<bool> = KnownField::new(&POOL, "isHeap");
static NEW_MANAGER: KnownMethod = named(&MANAGER);
static NEW_COLLECTOR: KnownMethod = named(&COLLECTOR);
static NEW_EXTENDED_COLLECTOR: KnownMethod = named(&EXTENDED_COLLECTOR);
static NEW_POOL: KnownMethod = KnownMethod::new(&POOL, "<init>", "(Ljava/lang/String;ZJJ)V");
static NEW_USAGE: KnownMethod = KnownMethod::new(&USAGE, "<init>", "(JJJJ)V");
static NEW_GC_INFO: KnownMethod = KnownMethod::new(
    &GC_INFO,
    "<init>",
    "(Lcom/sun/management/internal/GcInfoBuilder;JJJ[Ljava/lang/management/MemoryUsage;\
     [Ljava/lang/management/MemoryUsage;[Ljava/lang/Object;)V",
);

const fn named(class: &'static KnownClass) -> KnownMethod {
    KnownMethod::new(class, "<init>", "(Ljava/lang/String;)V")
}

const UNDEFINED: i64 = -1;

#[derive(Clone, Copy, PartialEq, strum::IntoStaticStr)]
enum Pool {
    Heap,
    #[strum(serialize = "Metaspace")]
    Metadata,
}

#[derive(Clone, Copy, PartialEq, strum::IntoStaticStr, strum::EnumString)]
pub(super) enum Manager {
    Young,
    Full,
    #[strum(serialize = "Metaspace Manager")]
    Metadata,
}

#[derive(Clone, Copy)]
pub(super) struct Usage {
    used: usize,
    committed: usize,
    max: Option<usize>,
}

#[derive(Clone, Copy)]
struct Collections {
    count: u64,
    time: Duration,
    last: Option<Collection>,
}

#[derive(Clone, Copy)]
pub(super) struct Collection {
    /// Among those of its kind, from 1.
    number: u64,
    pub report: Report,
    /// The uptime at which it ended.
    pub end: u64,
}

struct History {
    /// By [`Manager`].
    collections: [Collections; 3],
    /// By [`Pool`].
    peaks: [usize; 2],
    used_after_collection: usize,
}

static HISTORY: Mutex<History> = Mutex::new(History {
    collections: [Collections { count: 0, time: Duration::ZERO, last: None }; _],
    peaks: [0; _],
    used_after_collection: 0,
});

pub fn record_collection(report: &Report) {
    let mut history = HISTORY.lock();
    let collections = &mut history.collections[Manager::of_kind(report.kind) as usize];
    let collection = Collection { number: collections.count + 1, report: *report, end: uptime_millis() };
    *collections =
        Collections { count: collection.number, time: collections.time + report.duration, last: Some(collection) };
    notifications::post(collection);
    history.raise_peak(Pool::Heap, report.bytes_before);
    history.used_after_collection = report.bytes_after;
}

impl History {
    fn raise_peak(&mut self, pool: Pool, used: usize) -> usize {
        let peak = &mut self.peaks[pool as usize];
        *peak = used.max(*peak);
        *peak
    }
}

impl Pool {
    const ALL: [Pool; 2] = [Pool::Heap, Pool::Metadata];

    fn of(bean: Ref) -> Pool {
        if POOL_IS_HEAP.get(bean) { Pool::Heap } else { Pool::Metadata }
    }

    fn usage(self) -> Usage {
        let heap = memory::heap();
        match self {
            Pool::Heap => {
                Usage { used: heap.used_bytes(), committed: heap.committed_bytes(), max: Some(heap.max_bytes()) }
            }
            Pool::Metadata => Usage { used: arena::used().len() + cohort::used_bytes(), committed: 0, max: None },
        }
    }

    fn peak(self) -> Usage {
        let now = self.usage();
        Usage { used: HISTORY.lock().raise_peak(self, now.used), ..now }
    }
}

impl Manager {
    const ALL: [Manager; 3] = [Manager::Young, Manager::Full, Manager::Metadata];

    pub(super) fn of(bean: Ref) -> Manager {
        strings::to_rust(MANAGER_NAME.get(bean)).parse().unwrap_or(Manager::Metadata)
    }

    fn of_kind(kind: CollectionKind) -> Manager {
        if kind == CollectionKind::Young { Manager::Young } else { Manager::Full }
    }

    fn pool(self) -> Pool {
        if self == Manager::Metadata { Pool::Metadata } else { Pool::Heap }
    }

    fn collections(self) -> Collections {
        HISTORY.lock().collections[self as usize]
    }
}

impl Collection {
    pub(super) fn manager(&self) -> Manager {
        Manager::of_kind(self.report.kind)
    }

    pub(super) fn heap_usage(&self, used: usize) -> Usage {
        Usage { used, committed: self.report.capacity, ..Pool::Heap.usage() }
    }

    /// A `GcInfo`.
    pub(super) fn to_java(self, thread: &Thread, builder: Ref, extras: Ref) -> Result<Ref> {
        let (Collection { number, report, end }, builder, extras) =
            (self, thread.handle(builder), thread.handle(extras));
        let usages = |used| {
            let usages = [self.heap_usage(used), Pool::Metadata.usage()];
            arrays::collect(thread, USAGE.load(thread)?, usages, |usage| usage.to_java(thread))
        };
        let (before, after) = (thread.handle(usages(report.bytes_before)?), thread.handle(usages(report.bytes_after)?));
        let [number, start, end] =
            [number, end.saturating_sub(report.duration.as_millis() as u64), end].map(Slot::from);
        let [builder, before, after, extras] = [&builder, &before, &after, &extras].map(|object| object.get().into());
        thread.construct(&NEW_GC_INFO, &[builder, number, start, end, before, after, extras])
    }
}

impl Usage {
    pub(super) fn to_java(self, thread: &Thread) -> Result<Ref> {
        // `MemoryUsage` insists on this order, though the heap may briefly pass its limit.
        let committed = self.committed.max(self.used);
        let max = self.max.map_or(UNDEFINED, |max| max.max(committed) as i64);
        thread.construct(&NEW_USAGE, &[UNDEFINED, self.used as i64, committed as i64, max].map(Into::into))
    }
}

fn pools(thread: &Thread, pools: &[Pool]) -> Result<Ref> {
    arrays::collect(thread, POOL_BEAN.load(thread)?, pools, |&pool| {
        let (name, is_heap) = (strings::new(thread, pool.into())?, pool == Pool::Heap);
        // Zero is a threshold that is off.
        let threshold = if is_heap { 0 } else { UNDEFINED }.into();
        thread.construct(&NEW_POOL, &[name.into(), is_heap.into(), threshold, threshold])
    })
}

fn managers(thread: &Thread, managers: &[Manager]) -> Result<Ref> {
    // A program may run without the module `jdk.management`.
    let is_extended = Loader::boot().try_load(thread, EXTENDED_COLLECTOR.name.as_bytes())?.is_some();
    arrays::collect(thread, MANAGER_BEAN.load(thread)?, managers, |&manager| {
        let constructor = match manager {
            Manager::Metadata => &NEW_MANAGER,
            _ if is_extended => &NEW_EXTENDED_COLLECTOR,
            _ => &NEW_COLLECTOR,
        };
        thread.construct(constructor, &[strings::new(thread, manager.into())?.into()])
    })
}

fn usage_after_collection(thread: &Thread, bean: Ref) -> Result<Option<Ref>> {
    let used = HISTORY.lock().used_after_collection;
    (Pool::of(bean) == Pool::Heap).then(|| Usage { used, ..Pool::Heap.usage() }.to_java(thread)).transpose()
}

fn last_collection(thread: &Thread, builder: Ref, bean: Ref, _: i32, extras: Ref) -> Result<Option<Ref>> {
    Manager::of(bean).collections().last.map(|last| last.to_java(thread, builder, extras)).transpose()
}
