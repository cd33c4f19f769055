//! The flags that libraries ask `HotSpotDiagnosticMXBean` for, to learn the sizes of objects and of memory.

use std::sync::atomic::Ordering::Relaxed;

use crate::classfile::Kind;
use crate::heap::{Ref, WORD};
use crate::jdk::launcher::options;
use crate::jdk::natives::binding::{NonNull, Table};
use crate::jdk::natives::system::{nothing, unsupported};
use crate::jdk::options::DIRECT_MEMORY;
use crate::jdk::reflect::boxing::boxed;
use crate::runtime::known::{KnownField, KnownMethod};
use crate::runtime::threads::DEFAULT_STACK_SIZE;
use crate::runtime::{Result, Slot, Thread, memory, strings};

pub static NATIVES: Table = crate::natives! {
    "com/sun/management/internal/Flag" {
        "initialize" => nothing,
        "getInternalFlagCount" => |_: &Thread| flags().len() as i32,
        "getFlags" => find_flags,
    }
    "com/sun/management/internal/HotSpotDiagnostic" {
        "dumpHeap0" => |thread: &Thread| unsupported(thread, "heap dumps"),
    }
};

crate::known_classes! {
    FLAG = "com/sun/management/internal/Flag";
    ORIGIN = "com/sun/management/VMOption$Origin";
}

static OTHER_ORIGIN: KnownField<Ref> = KnownField::new(&ORIGIN, "OTHER");
static NEW_FLAG: KnownMethod =
    KnownMethod::new(&FLAG, "<init>", "(Ljava/lang/String;Ljava/lang/Object;ZZLcom/sun/management/VMOption$Origin;)V");

fn flags() -> [(&'static str, Kind, Slot); 7] {
    let number = |name, value: usize| (name, Kind::Long, Slot(value as u64));
    let direct_memory = options().property(DIRECT_MEMORY).and_then(|bytes| bytes.parse().ok());
    [
        ("UseCompressedOops", Kind::Boolean, true.into()),
        ("UseCompressedClassPointers", Kind::Boolean, true.into()),
        ("DisableExplicitGC", Kind::Boolean, options().ignores_explicit_gc.into()),
        number("ObjectAlignmentInBytes", WORD),
        number("MaxHeapSize", memory::heap().max_bytes()),
        number("MaxDirectMemorySize", direct_memory.unwrap_or(0)),
        number("ThreadStackSize", DEFAULT_STACK_SIZE.load(Relaxed) >> 10),
    ]
}

/// Fills `found` with the flags of these names, or with all of them.
fn find_flags(thread: &Thread, names: Ref, NonNull(found): NonNull) -> Result<i32> {
    let is_named = |wanted| (0..names.length()).any(|index| strings::to_rust(names.element(index)) == wanted);
    let chosen = Vec::from_iter(flags().into_iter().filter(|&(name, ..)| names.is_null() || is_named(name)));
    let found = thread.handle(found);
    ORIGIN.initialized(thread)?;
    for (index, &(name, kind, value)) in chosen.iter().enumerate() {
        let (value, name) = (boxed(thread, kind, value)?, strings::literal(thread, name.as_bytes()));
        let (is_writeable, is_external, origin) = (false, false, OTHER_ORIGIN.get(Ref::NULL));
        let arguments = [name.into(), value.into(), is_writeable.into(), is_external.into(), origin.into()];
        let flag = thread.construct(&NEW_FLAG, &arguments)?;
        found.get().set_element(index, flag);
    }
    Ok(chosen.len() as i32)
}
