//! `System`, `Runtime`, and the JDK's other questions about the VM and the process.

use std::time::{SystemTime, UNIX_EPOCH};

use super::binding::Table;
use crate::classfile::Kind;
use crate::heap::{Collection, Ref};
use crate::jdk::boot::SYSTEM;
use crate::jdk::launcher::{self, options};
use crate::jdk::{machine, properties};
use crate::runtime::arrays::{self, Place};
use crate::runtime::exceptions::*;
use crate::runtime::known::{self, KnownField, KnownMethod};
use crate::runtime::threads::nano_time;
use crate::runtime::{Thread, memory, strings};

crate::known_classes! {
    BYTE_BUFFER = "java/nio/ByteBuffer";
    pub UNSUPPORTED_OPERATION_EXCEPTION = "java/lang/UnsupportedOperationException";
}

pub static IN: KnownField<Ref> = KnownField::new(&SYSTEM, "in");
pub static OUT: KnownField<Ref> = KnownField::new(&SYSTEM, "out");
static ERR: KnownField<Ref> = KnownField::new(&SYSTEM, "err");
static ALLOCATE_BUFFER: KnownMethod = KnownMethod::new(&BYTE_BUFFER, "allocate", "(I)Ljava/nio/ByteBuffer;");

const NANOS_PER_SECOND: i64 = 1_000_000_000;

pub static NATIVES: Table = crate::natives! {
    "java/lang/System" {
        "registerNatives" => nothing,
        "setIn0" => |_: &Thread, stream: Ref| IN.set(Ref::NULL, stream),
        "setOut0" => |_: &Thread, stream: Ref| OUT.set(Ref::NULL, stream),
        "setErr0" => |_: &Thread, stream: Ref| ERR.set(Ref::NULL, stream),
        "currentTimeMillis" => |_: &Thread| since_epoch().as_millis() as i64,
        "nanoTime" => |_: &Thread| nano_time(),
        "arraycopy" => array_copy,
        "identityHashCode" => |_: &Thread, object: Ref| object.non_null().map_or(0, memory::identity_hash),
    }
    "java/lang/Runtime" {
        "availableProcessors" => |_: &Thread| machine::processors() as i32,
        "freeMemory" => free_memory,
        "totalMemory" => |_: &Thread| memory::heap().committed_bytes() as i64,
        "maxMemory" => |_: &Thread| memory::heap().max_bytes() as i64,
        "gc" => collect_on_request,
    }
    "java/lang/Shutdown" {
        "beforeHalt" => nothing,
        "halt0" => halt,
    }
    "jdk/internal/util/SystemProps$Raw" {
        "vmProperties" => vm_properties,
    }
    "jdk/internal/misc/VM" {
        "initialize" => nothing,
        "getNanoTimeAdjustment" => nanos_since,
        "getRuntimeArguments" => |thread: &Thread| string_array(thread, &options().vm_arguments),
    }
    "jdk/internal/misc/CDS" {
        "isDumpingClassList0" => |_: &Thread| false,
        "isDumpingArchive0" => |_: &Thread| false,
        "isSharingEnabled0" => |_: &Thread| false,
        "getCDSConfigStatus" => |_: &Thread| 0,
        "initializeFromArchive" => nothing,
        "getRandomSeedForDumping" => |_: &Thread| 0i64,
    }
    "jdk/internal/misc/PreviewFeatures" {
        "isPreviewEnabled" => |_: &Thread| options().enable_preview,
    }
    "jdk/internal/perf/Perf" {
        "registerNatives" => nothing,
        // No other process reads the counters, so they need no shared memory.
        "createLong" => |thread: &Thread| ALLOCATE_BUFFER.call(thread, &[i64::BITS.div_ceil(8).into()]),
        "highResCounter" => |_: &Thread| nano_time(),
        "highResFrequency" => |_: &Thread| NANOS_PER_SECOND,
    }
    "jdk/internal/vm/VMSupport" {
        "getVMTemporaryDirectory" => |thread: &Thread| strings::new(thread, "/tmp"),
    }
    // The compiler has no intrinsics for the Vector API, which is told so and then works lane by lane.
    "jdk/internal/vm/vector/VectorSupport" {
        "registerNatives" => |_: &Thread| 0,
        "getMaxLaneCount" => |_: &Thread| -1,
        "getCPUFeatures" => |thread: &Thread| strings::new(thread, ""),
    }
    "sun/nio/fs/UnixNativeDispatcher" {
        // A snapshot's file system asks as it resumes, which must not cost the loading of a library.
        "getcwd" => working_directory,
    }
    "java/util/concurrent/atomic/AtomicLong" {
        "VMSupportsCS8" => |_: &Thread| true,
    }
};

pub fn nothing(_: &Thread) {}

pub fn unsupported(thread: &Thread, feature: &str) -> Result<()> {
    thread.throw(&UNSUPPORTED_OPERATION_EXCEPTION, format_args!("jitvm does not support {feature}"))
}

pub fn string_array(thread: &Thread, texts: &[impl AsRef<str>]) -> Result<Ref> {
    arrays::collect(thread, known::STRING.load(thread)?, texts, |text| strings::new(thread, text.as_ref()))
}

pub(super) fn since_epoch() -> std::time::Duration {
    SystemTime::now().duration_since(UNIX_EPOCH).unwrap_or_default()
}

/// The nanoseconds from a second of the epoch until now, or -1 if it is too far away.
fn nanos_since(_: &Thread, second: i64) -> i64 {
    let now = since_epoch();
    let seconds = (now.as_secs() as i64).checked_sub(second).filter(|seconds| seconds.unsigned_abs() < 1 << 32);
    seconds.map_or(-1, |seconds| seconds * NANOS_PER_SECOND + i64::from(now.subsec_nanos()))
}

fn array_copy(thread: &Thread, source: Ref, from: i32, target: Ref, to: i32, length: i32) -> Result<()> {
    arrays::copy(thread, Place { array: source, index: from }, Place { array: target, index: to }, length)
}

fn collect_on_request(thread: &Thread) {
    if !options().ignores_explicit_gc {
        memory::collect(thread, Collection::Full);
    }
}

fn free_memory(_: &Thread) -> i64 {
    let heap = memory::heap();
    (heap.committed_bytes() - heap.used_bytes()) as i64
}

fn working_directory(thread: &Thread) -> Result<Ref> {
    let path = std::env::current_dir().or_else(|error| thread.throw(&INTERNAL_ERROR, error))?;
    arrays::from_slice(thread, Kind::Byte, path.as_os_str().as_encoded_bytes())
}

fn halt(_: &Thread, status: i32) {
    launcher::exit(status)
}

/// Names and values alternate.
fn vm_properties(thread: &Thread) -> Result<Ref> {
    let texts: Vec<String> = properties::all(launcher::jdk(), options()).into_iter().flat_map(<[_; 2]>::from).collect();
    string_array(thread, &texts)
}
