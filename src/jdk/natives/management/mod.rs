//! What `java.lang.management` can learn of the VM.
//!
//! The JDK's C code serves the operating system's figures. Any other native of these beans throws an error.

pub(super) mod flags;
pub mod memory;
pub mod notifications;
pub(super) mod threads;

use std::sync::OnceLock;
use std::sync::atomic::Ordering::Relaxed;
use std::time::Instant;

use super::binding::Table;
use super::system::{since_epoch, string_array};
use crate::heap::Ref;
use crate::jdk::launcher::options;
use crate::jdk::library::{LOGS_CLASSES, LOGS_COLLECTIONS, UNLOADED_CLASSES};
use crate::runtime::known::KnownField;
use crate::runtime::services::tiering;
use crate::runtime::{Thread, globals};

pub static NATIVES: Table = crate::natives! {
    "sun/management/VMManagementImpl" {
        "initOptionalSupportFields" => |_: &Thread| SUPPORTED.iter().for_each(|feature| feature.set(Ref::NULL, true)),
        "getProcessId" => |_: &Thread| std::process::id(),
        "getVmArguments0" => |thread: &Thread| string_array(thread, &options().vm_arguments),
        "getStartupTime" => |_: &Thread| start_millis(),
        "getUptime0" => |_: &Thread| uptime_millis(),
        "getTotalClassCount" => |_: &Thread| globals().defined_classes.load(Relaxed),
        "getUnloadedClassCount" => |_: &Thread| UNLOADED_CLASSES.load(Relaxed),
        "getTotalCompileTime" => |_: &Thread| tiering().map_or(0, |jit| jit.compile_time().as_millis() as u64),
        "getVerboseClass" => |_: &Thread| LOGS_CLASSES.load(Relaxed),
        "getVerboseGC" => |_: &Thread| LOGS_COLLECTIONS.load(Relaxed),
    }
    "sun/management/ClassLoadingImpl" { "setVerboseClass" => |_: &Thread, on| LOGS_CLASSES.store(on, Relaxed) }
    "sun/management/MemoryImpl" { "setVerboseGC" => |_: &Thread, _: Ref, on| LOGS_COLLECTIONS.store(on, Relaxed) }
};

crate::known_classes! {
    VM_MANAGEMENT = "sun/management/VMManagementImpl";
}

/// The optional parts of the beans that jitvm has.
static SUPPORTED: [KnownField<bool>; 8] = [
    KnownField::new(&VM_MANAGEMENT, "gcNotificationSupport"),
    KnownField::new(&VM_MANAGEMENT, "threadAllocatedMemorySupport"),
    KnownField::new(&VM_MANAGEMENT, "threadContentionMonitoringSupport"),
    KnownField::new(&VM_MANAGEMENT, "compTimeMonitoringSupport"),
    KnownField::new(&VM_MANAGEMENT, "currentThreadCpuTimeSupport"),
    KnownField::new(&VM_MANAGEMENT, "otherThreadCpuTimeSupport"),
    KnownField::new(&VM_MANAGEMENT, "objectMonitorUsageSupport"),
    KnownField::new(&VM_MANAGEMENT, "synchronizerUsageSupport"),
];

/// When the VM started, which is when this was first called.
pub fn start() -> Instant {
    static START: OnceLock<Instant> = OnceLock::new();
    *START.get_or_init(Instant::now)
}

fn uptime_millis() -> u64 {
    start().elapsed().as_millis() as u64
}

fn start_millis() -> u64 {
    since_epoch().saturating_sub(start().elapsed()).as_millis() as u64
}
