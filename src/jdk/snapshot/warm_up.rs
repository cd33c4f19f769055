//! Uses the JDK as programs commonly do, so that a snapshot has those classes initialized and their code quickened.

use std::fs;

use super::process::{self, is_initialized};
use super::script::Script;
use super::settings;
use crate::jdk::launcher::jdk;
use crate::runtime::exceptions::*;
use crate::runtime::known::{KnownClass, KnownMethod};
use crate::runtime::{Loader, Thread};

crate::known_classes! {
    LIST = "java/util/List";
}

static IS_EMPTY: KnownMethod = KnownMethod::new(&LIST, "isEmpty", "()Z");

/// Each of these keeps something of its process: the environment, a seed, a path, a setting or a resource. The
/// warm-up may use one only if it is forgotten afterwards.
static PER_PROCESS: [KnownClass; 16] = [
    KnownClass::new("java/io/Console"),
    KnownClass::new("java/io/File$TempDirectory"),
    KnownClass::new("java/io/FilePermission"),
    KnownClass::new("java/lang/Math$RandomNumberGeneratorHolder"),
    KnownClass::new("java/lang/ProcessEnvironment"),
    KnownClass::new("java/lang/ProcessHandleImpl"),
    KnownClass::new("java/net/InetAddress"),
    KnownClass::new("java/nio/file/TempFileHelper"),
    KnownClass::new("java/security/Security"),
    KnownClass::new("java/time/Clock"),
    KnownClass::new("java/util/SplittableRandom"),
    KnownClass::new("java/time/zone/ZoneRulesProvider"),
    KnownClass::new("java/util/concurrent/ForkJoinPool"),
    KnownClass::new("java/util/concurrent/ThreadLocalRandom"),
    KnownClass::new("java/util/logging/LogManager"),
    KnownClass::new("sun/security/provider/SeedGenerator"),
];

/// The warm-up uses this class without initializing it, since its static field is right when it is zero. It asks the
/// common pool for its size. Since JDK 25, initializing `BigDecimal` needs it.
const POSTPONED: &[u8] = b"java/math/BigInteger$RecursiveOp";

/// `class Sample {}`, without even a constructor.
const SAMPLE_CLASS: &[u8] = b"\xca\xfe\xba\xbe\0\0\0\x3d\0\x05\x01\0\x06Sample\x07\0\x01\
                              \x01\0\x10java/lang/Object\x07\0\x03\0\x20\0\x02\0\x04\0\0\0\0\0\0\0\0";

/// What this reads of the settings, `java` reads before `main`.
const LOADING_MAIN_CLASS: &str = r#"
path = jdk/internal/loader/URLClassPath.new(folder, false)
jdk/internal/loader/ClassLoaders$AppClassLoader.new(java/lang/ClassLoader.getPlatformClassLoader(), path).loadClass("Sample")
"#;

pub fn run(thread: &Thread) -> Result<()> {
    let scratch = tempfile::tempdir().and_then(|folder| {
        fs::write(folder.path().join("Sample.class"), SAMPLE_CLASS)?;
        Ok(folder)
    });
    let scratch = scratch.or_else(|error| thread.throw(&INTERNAL_ERROR, error))?;
    let folder = scratch.path().to_string_lossy();
    process::set_class_path(thread, &folder)?;
    Script::new(thread, "folder", &folder)?.run(LOADING_MAIN_CLASS)?;
    let calls = || Script::new(thread, "folder", &folder)?.run(include_str!("warm_up.txt"));
    let rehearse = || settings::rehearse(thread, calls);
    match Loader::boot().try_load(thread, POSTPONED)? {
        Some(class) => class.postpone_initialization(thread, rehearse)?,
        None => rehearse()?,
    }
    check_independence(thread)?;
    // Every run starts with this.
    process::rewind(thread)?;
    process::resume(thread)?;
    load_listed_classes(thread)
}

fn check_independence(thread: &Thread) -> Result<()> {
    if let Some(class) = PER_PROCESS.iter().find(|class| is_initialized(class)) {
        return thread.throw(&INTERNAL_ERROR, format_args!("the warm-up has initialized {}", class.name));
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
