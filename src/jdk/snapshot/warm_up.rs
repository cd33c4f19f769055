//! Uses the JDK as programs commonly do, so that a snapshot has those classes initialized and their code quickened.

use std::fs;

use super::process::{self, is_initialized};
use super::script::Script;
use crate::heap::Ref;
use crate::jdk::launcher::jdk;
use crate::runtime::exceptions::*;
use crate::runtime::known::{KnownClass, KnownField, KnownMethod};
use crate::runtime::{Loader, Thread};

crate::known_classes! {
    LIST = "java/util/List";
    TIME_ZONE = "java/util/TimeZone";
}

static DEFAULT_ZONE: KnownField<Ref> = KnownField::new(&TIME_ZONE, "defaultTimeZone");
static IS_EMPTY: KnownMethod = KnownMethod::new(&LIST, "isEmpty", "()Z");

/// Each of these keeps something of its process: the environment, a seed, a path, a setting or a resource.
static PER_PROCESS: [KnownClass; 16] = [
    KnownClass::new("java/io/Console"),
    KnownClass::new("java/io/File$TempDirectory"),
    KnownClass::new("java/io/FilePermission"),
    KnownClass::new("java/lang/Math$RandomNumberGeneratorHolder"),
    KnownClass::new("java/lang/ProcessEnvironment"),
    KnownClass::new("java/lang/ProcessHandleImpl"),
    KnownClass::new("java/net/InetAddress"),
    KnownClass::new("java/nio/file/TempFileHelper"),
    KnownClass::new("java/security/SecureRandom"),
    KnownClass::new("java/security/Security"),
    KnownClass::new("java/time/Clock"),
    KnownClass::new("java/util/SplittableRandom"),
    KnownClass::new("java/time/zone/ZoneRulesProvider"),
    KnownClass::new("java/util/concurrent/ForkJoinPool"),
    KnownClass::new("java/util/concurrent/ThreadLocalRandom"),
    KnownClass::new("java/util/logging/LogManager"),
];

/// The warm-up uses these without initializing them, since their static fields are right when they are zero, but are
/// set from what a program may still change.
const POSTPONED: [&str; 2] = [
    // It asks the common pool for its size. Since JDK 25, initializing `BigDecimal` needs it.
    "java/math/BigInteger$RecursiveOp",
    // Programs set its property in `main`.
    "java/util/Arrays$LegacyMergeSort",
];

/// `class Sample {}`, without even a constructor.
const SAMPLE_CLASS: &[u8] = b"\xca\xfe\xba\xbe\0\0\0\x3d\0\x05\x01\0\x06Sample\x07\0\x01\
                              \x01\0\x10java/lang/Object\x07\0\x03\0\x20\0\x02\0\x04\0\0\0\0\0\0\0\0";

pub fn run(thread: &Thread) -> Result<()> {
    let scratch = tempfile::tempdir().and_then(|folder| {
        fs::write(folder.path().join("Sample.class"), SAMPLE_CLASS)?;
        Ok(folder)
    });
    let scratch = scratch.or_else(|error| thread.throw(&INTERNAL_ERROR, error))?;
    let folder = scratch.path().to_string_lossy();
    process::set_class_path(thread, &folder)?;
    postponing(thread, &POSTPONED, || Script::new(thread, "folder", &folder)?.run(include_str!("warm_up.txt")))?;
    check_independence(thread)?;
    // Every run starts with this.
    process::rewind(thread)?;
    process::resume(thread)?;
    load_listed_classes(thread)
}

/// Not every release has each of the classes.
fn postponing(thread: &Thread, classes: &[&str], work: impl FnOnce() -> Result<()>) -> Result<()> {
    let [first, rest @ ..] = classes else { return work() };
    match Loader::boot().try_load(thread, first.as_bytes())? {
        Some(class) => class.postpone_initialization(thread, || postponing(thread, rest, work)),
        None => postponing(thread, rest, work),
    }
}

fn check_independence(thread: &Thread) -> Result<()> {
    if let Some(class) = PER_PROCESS.iter().find(|class| is_initialized(class)) {
        return thread.throw(&INTERNAL_ERROR, format_args!("the warm-up has initialized {}", class.name));
    }
    if is_initialized(&TIME_ZONE) && !DEFAULT_ZONE.get(Ref::NULL).is_null() {
        return thread.throw(&INTERNAL_ERROR, "the warm-up has left a default time zone");
    }
    if !IS_EMPTY.call(thread, &[process::opened_class_path().into()])?.to::<bool>() {
        return thread.throw(&INTERNAL_ERROR, "the warm-up has searched the class path");
    }
    Ok(())
}

/// The JDK comes with a list of the classes that programs load most.
fn load_listed_classes(thread: &Thread) -> Result<()> {
    let list = fs::read_to_string(jdk().home.join("lib/classlist")).unwrap_or_default();
    let mut names = list.lines().filter(|line| !line.starts_with(['#', '@']));
    names.try_for_each(|name| Loader::boot().try_load(thread, name.as_bytes()).map(drop))
}
