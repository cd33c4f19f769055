//! The folder in which snapshots are kept without being asked for. It may be deleted at any time.
//!
//! A run that finds no snapshot leaves a process behind to save one. That process holds a lock, so that there is only
//! one, and so that the next run can wait for it.

use std::fs::{self, DirBuilder, File};
use std::io::{self, Read, Write};
use std::os::unix::fs::DirBuilderExt;
use std::os::unix::process::CommandExt;
use std::path::{self, Path, PathBuf};
use std::process::{Command, Stdio};
use std::time::{Duration, Instant};
use std::{env, thread};

use parking_lot::Mutex;

use super::file::Snapshot;
use super::key::Key;
use crate::jdk::launcher::{jdk, options};
use crate::jdk::options::OPTION_VARIABLES;
use crate::runtime::arena;

const MAX_SNAPSHOTS: usize = 8;
/// How long a run waits for a snapshot that is being saved.
const PATIENCE: Duration = Duration::from_secs(2);
/// How long after an attempt to save a snapshot the next may be made, and what it left may be removed.
const RETRY_DELAY: Duration = Duration::from_secs(60);

/// The snapshot that this run has looked for in vain.
static MISSING: Mutex<Option<Entry>> = Mutex::new(None);

struct Entry {
    key: Key,
    path: PathBuf,
}

fn folder() -> Option<PathBuf> {
    let variable = |name| env::var_os(name).filter(|value| !value.is_empty()).map(PathBuf::from);
    let shared = || variable("XDG_CACHE_HOME").or_else(|| Some(variable("HOME")?.join(".cache")));
    path::absolute(variable("JITVM_CACHE_DIR").or_else(|| Some(shared()?.join("jitvm")))?).ok()
}

pub fn find() -> Option<Snapshot> {
    let options = options();
    if options.ignores_cache || options.verbose_class || options.save_snapshot.is_some() {
        return None;
    }
    let key = Key::of(jdk(), options).ok()?;
    // The name leaves out the builds, so a new build's snapshot replaces the old one's.
    let name = format!("{:016x}.snapshot", arena::hash((env::current_exe().ok()?, &key.settings)));
    let entry = Entry { key, path: folder()?.join(name) };
    let found = entry.open().or_else(|| entry.await_saver().and_then(|()| entry.open()));
    *MISSING.lock() = found.is_none().then_some(entry);
    found
}

/// Has the snapshot saved that this run would have used. A failure only means that there is still none.
pub fn fill() {
    if let Some(entry) = MISSING.lock().take() {
        let _ = entry.start_saver();
    }
}

impl Entry {
    /// A snapshot is as good as code, so another user's is not used.
    fn open(&self) -> Option<Snapshot> {
        // SAFETY: `geteuid` has no conditions.
        let user = unsafe { libc::geteuid() };
        Snapshot::open(&self.path, &self.key).ok().filter(|snapshot| snapshot.owner == user)
    }

    fn lock_path(&self) -> PathBuf {
        self.path.with_extension("lock")
    }

    fn await_saver(&self) -> Option<()> {
        let (lock, started) = (File::open(self.lock_path()).ok()?, Instant::now());
        while matches!(lock.try_lock_shared(), Err(fs::TryLockError::WouldBlock)) && started.elapsed() < PATIENCE {
            thread::sleep(Duration::from_millis(2));
        }
        Some(())
    }

    fn start_saver(&self) -> io::Result<()> {
        let folder = self.path.parent().unwrap_or(&self.path);
        DirBuilder::new().recursive(true).mode(0o700).create(folder)?;
        let mut lock = File::options().read(true).append(true).create(true).open(self.lock_path())?;
        lock.try_lock()?;
        // The lock's file holds the key of the last attempt.
        let mut attempted = Vec::new();
        lock.read_to_end(&mut attempted)?;
        if attempted == self.key.text().as_bytes() && age(&lock.metadata()?) < RETRY_DELAY || self.open().is_some() {
            return Ok(());
        }
        lock.set_len(0)?;
        lock.write_all(self.key.text().as_bytes())?;
        prune(folder)?;

        let mut saver = Command::new(env::current_exe()?);
        saver.args(self.key.properties.iter().map(|(name, value)| format!("-D{name}={value}")));
        saver.args(options().enable_preview.then_some("--enable-preview"));
        saver.args(["-Xint", "--save-snapshot"]).arg(&self.path).env("JAVA_HOME", &jdk().home).current_dir("/");
        OPTION_VARIABLES.iter().for_each(|variable| _ = saver.env_remove(variable));
        saver.stdin(lock).stdout(Stdio::null()).stderr(Stdio::null()).process_group(0).spawn().map(drop)
    }
}

fn age(metadata: &fs::Metadata) -> Duration {
    metadata.modified().ok().and_then(|time| time.elapsed().ok()).unwrap_or_default()
}

/// Makes room for one more snapshot, and removes what earlier savers have left.
fn prune(folder: &Path) -> io::Result<()> {
    let files = fs::read_dir(folder)?.flatten().filter_map(|file| Some((age(&file.metadata().ok()?), file.path())));
    let mut files: Vec<(Duration, PathBuf)> = files.collect();
    files.sort();
    let mut snapshots = 0;
    for (age, path) in files {
        // The folder may hold other things too.
        let is_hash = |stem: &str| stem.len() == 16 && stem.bytes().all(|digit| digit.is_ascii_hexdigit());
        let is_obsolete = match path.file_name().and_then(|name| name.to_str()?.split_once('.')) {
            Some((stem, "snapshot")) if is_hash(stem) => {
                snapshots += 1;
                snapshots >= MAX_SNAPSHOTS
            }
            Some((stem, rest)) => is_hash(stem) && (rest == "lock" || rest.ends_with(".partial")) && age > RETRY_DELAY,
            None => false,
        };
        if is_obsolete {
            let _ = fs::remove_file(path);
        }
    }
    Ok(())
}
