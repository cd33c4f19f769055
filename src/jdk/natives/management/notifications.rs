//! Tells the listeners of the memory beans about collections, and about the thresholds that the heap has passed.
//!
//! The heap is looked at after each collection. The dispatcher's thread then calls the listeners.

use parking_lot::Mutex;

use super::memory::{self, Collection, Manager, POOL};
use crate::heap::{CollectionKind, Ref};
use crate::jdk::dispatcher;
use crate::jdk::natives::binding::Table;
use crate::jdk::natives::system::nothing;
use crate::runtime::known::{self, KnownField, KnownMethod};
use crate::runtime::{Result, Root, Slot, Thread, arrays, strings};

pub static NATIVES: Table = crate::natives! {
    "com/sun/management/internal/GarbageCollectorExtImpl" { "setNotificationEnabled" => watch }
    "sun/management/MemoryPoolImpl" {
        "setPoolUsageSensor" => watch,
        "setPoolCollectionSensor" => watch,
        // The bean keeps its thresholds.
        "setUsageThreshold0" => nothing,
        "setCollectionThreshold0" => nothing,
    }
};

crate::known_classes! {
    SENSOR = "sun/management/Sensor";
}

static USAGE_THRESHOLD: KnownField<u64> = KnownField::new(&POOL, "usageThreshold");
static USAGE_SENSOR: KnownField<Ref> = KnownField::new(&POOL, "usageSensor");
static COLLECTION_THRESHOLD: KnownField<u64> = KnownField::new(&POOL, "collectionThreshold");
static COLLECTION_SENSOR: KnownField<Ref> = KnownField::new(&POOL, "gcSensor");
static IS_ON: KnownField<bool> = KnownField::new(&SENSOR, "on");
static TRIGGER: KnownMethod = KnownMethod::new(&SENSOR, "trigger", "(ILjava/lang/management/MemoryUsage;)V");
static CLEAR: KnownMethod = KnownMethod::new(&SENSOR, "clear", "()V");
static INFO_BUILDER: KnownMethod =
    KnownMethod::new(&memory::EXTENDED_COLLECTOR, "getGcInfoBuilder", "()Lcom/sun/management/internal/GcInfoBuilder;");
static ANNOUNCE: KnownMethod = KnownMethod::new(
    &memory::EXTENDED_COLLECTOR,
    "createGCNotification",
    "(JLjava/lang/String;Ljava/lang/String;Ljava/lang/String;Lcom/sun/management/GcInfo;)V",
);

/// The beans that have ever had a listener or a threshold.
static WATCHED: Mutex<Vec<Root>> = Mutex::new(Vec::new());
static UNANNOUNCED: Mutex<Vec<Collection>> = Mutex::new(Vec::new());

fn watch(_: &Thread, bean: Ref) {
    let mut watched = WATCHED.lock();
    if !watched.iter().any(|known| known.get() == bean) {
        watched.push(Root::new(bean));
    }
}

pub(super) fn post(collection: Collection) {
    if !WATCHED.lock().is_empty() {
        UNANNOUNCED.lock().push(collection);
        dispatcher::wake();
    }
}

pub fn are_pending() -> bool {
    !UNANNOUNCED.lock().is_empty()
}

pub fn deliver(thread: &Thread) {
    let (collections, beans) = (std::mem::take(&mut *UNANNOUNCED.lock()), WATCHED.lock().clone());
    for collection in &collections {
        for &bean in &beans {
            let tell = if POOL.is_instance(bean.get()) { check_thresholds } else { announce };
            thread.ignoring(tell(thread, bean, collection));
        }
    }
}

fn announce(thread: &Thread, bean: Root, collection: &Collection) -> Result<()> {
    let manager = Manager::of(bean.get());
    if manager != collection.manager() {
        return Ok(());
    }
    let builder = thread.handle(INFO_BUILDER.call(thread, &[bean.get().into()])?.to());
    let no_extras = arrays::collect(thread, known::OBJECT.load(thread)?, [(); 0], |()| Ok(Ref::NULL))?;
    let info = thread.handle(collection.to_java(thread, builder.get(), no_extras)?);
    let action = if manager == Manager::Young { "end of minor GC" } else { "end of major GC" };
    let texts = [manager.into(), action, "No cause recorded"]
        .map(|text| thread.handle(strings::literal(thread, text.as_bytes())));
    let [name, action, cause] = texts.each_ref().map(|text| Slot::from(text.get()));
    let time = super::start_millis() + collection.end;
    ANNOUNCE.call(thread, &[bean.get().into(), time.into(), name, action, cause, info.get().into()]).map(drop)
}

/// The usage threshold is reported when it is crossed, and the other after each full collection that leaves more.
fn check_thresholds(thread: &Thread, pool: Root, collection: &Collection) -> Result<()> {
    let used = collection.report.bytes_after;
    let check = |threshold: &KnownField<u64>, sensor: &KnownField<Ref>, repeats: bool| {
        let sensor = thread.handle(sensor.get(pool.get()));
        match ((1..=used as u64).contains(&threshold.get(pool.get())), IS_ON.get(sensor.get())) {
            (true, is_on) if repeats || !is_on => {
                let usage = collection.heap_usage(used).to_java(thread)?;
                TRIGGER.call(thread, &[sensor.get().into(), 1.into(), usage.into()]).map(drop)
            }
            (false, true) => CLEAR.call(thread, &[sensor.get().into()]).map(drop),
            _ => Ok(()),
        }
    };
    check(&USAGE_THRESHOLD, &USAGE_SENSOR, false)?;
    if collection.report.kind == CollectionKind::Young {
        Ok(())
    } else {
        check(&COLLECTION_THRESHOLD, &COLLECTION_SENSOR, true)
    }
}
