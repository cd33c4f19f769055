//! The folder in which snapshots are kept without being asked for. It may be deleted at any time.
//!
//! A run that finds no sound snapshot leaves a process behind to save one. That *saver* holds a lock, so that there is
//! only one, and so that the next run can wait for it. The lock's file is also the saver's standard error, so it is
//! empty unless the last attempt failed.

use std::fs::{self, DirBuilder, File, OpenOptions};
use std::os::unix::fs::DirBuilderExt;
use std::os::unix::process::CommandExt;
use std::path::{self, Path, PathBuf};
use std::process::{Command, Stdio};
use std::time::{Duration, SystemTime};
use std::{env, io, thread};

use parking_lot::Mutex;

use super::file::{PARTIAL, Snapshot};
use super::key::Key;
use super::private_file::{self, age, user};
use super::receipt::Receipt;
use crate::jdk::launcher::{jdk, options};
use crate::runtime::arena;

const MAX_SNAPSHOTS: usize = 8;
/// For how long after a saver has started other runs wait for it.
const PATIENCE: Duration = Duration::from_secs(2);
/// How long after a failure to save a snapshot the next attempt may be made, and what a saver left may be removed.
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
    let name = format!("{:016x}.snapshot", arena::hash((user(), env::current_exe().ok()?, &key.settings)));
    let entry = Entry { key, path: folder()?.join(name) };
    let found = entry.open().or_else(|_| entry.await_saver().and_then(|()| entry.open())).ok();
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
    fn open(&self) -> io::Result<Snapshot> {
        let file = private_file::open(&self.path, &mut File::options())?;
        let (receipt, receipt_path) = (Receipt::of(&file.metadata()?), self.path.with_extension("receipt"));
        let snapshot = Snapshot::read(file, &self.key)?;
        if receipt.is_none() || receipt != Receipt::read(&receipt_path) {
            snapshot.verify()?;
            // Without a receipt, the next run only verifies again.
            let _ = receipt.map(|receipt| receipt.write(&receipt_path));
        }
        Ok(snapshot)
    }

    fn open_lock(&self, options: &mut OpenOptions) -> io::Result<File> {
        private_file::open(&self.path.with_extension("lock"), options)
    }

    fn await_saver(&self) -> io::Result<()> {
        let lock = self.open_lock(&mut File::options())?;
        while matches!(lock.try_lock_shared(), Err(fs::TryLockError::WouldBlock)) && age(&lock.metadata()?) < PATIENCE {
            thread::sleep(Duration::from_millis(2));
        }
        Ok(())
    }

    fn start_saver(&self) -> io::Result<()> {
        let folder = self.path.parent().unwrap_or(&self.path);
        DirBuilder::new().recursive(true).mode(0o700).create(folder)?;
        let lock = self.open_lock(File::options().append(true).create(true))?;
        lock.try_lock()?;
        let last_attempt = lock.metadata()?;
        if last_attempt.len() != 0 && age(&last_attempt) < RETRY_DELAY || self.open().is_ok() {
            return Ok(());
        }
        lock.set_len(0)?;
        lock.set_modified(SystemTime::now())?;
        self.prune(folder)?;
        // The program's sockets, pipes and locked files must not outlive it in the saver.
        // SAFETY: this closes nothing, but sets a flag on each descriptor after the standard three.
        unsafe { libc::syscall(libc::SYS_close_range, 3, u32::MAX, libc::CLOSE_RANGE_CLOEXEC) };
        self.saver()?.stdin(Stdio::null()).stdout(Stdio::null()).stderr(lock).process_group(0).spawn().map(drop)
    }

    /// Its JDK sees nothing of this run but the key, so no secret can end up in the file.
    fn saver(&self) -> io::Result<Command> {
        let is_needed = |name: &str| name.starts_with("LC_") || matches!(name, "LANG" | "LOCPATH" | "LD_LIBRARY_PATH");
        let mut saver = Command::new(env::current_exe()?);
        saver.env_clear().envs(env::vars_os().filter(|(name, _)| name.to_str().is_some_and(is_needed)));
        saver.env("JAVA_HOME", &jdk().home).current_dir("/");
        saver.args(self.key.properties.iter().map(|(name, value)| format!("-D{name}={value}")));
        saver.args(options().enable_preview.then_some("--enable-preview"));
        saver.args(["-Djava.library.path=", "-Xint", "--save-snapshot"]).arg(&self.path);
        Ok(saver)
    }

    /// Makes room for this snapshot, and removes what earlier savers have left. The folder may hold other things too.
    fn prune(&self, folder: &Path) -> io::Result<()> {
        let files = fs::read_dir(folder)?.flatten().filter_map(|file| Some((age(&file.metadata().ok()?), file.path())));
        let mut files: Vec<(Duration, PathBuf)> = files.collect();
        files.sort();
        let is_hash = |stem: &str| stem.len() == 16 && stem.bytes().all(|digit| digit.is_ascii_hexdigit());
        let mut snapshots = 1;
        for (age, path) in files {
            let parts = path.file_name().and_then(|name| name.to_str()?.split_once('.'));
            let is_own = path.file_prefix() == self.path.file_prefix();
            let is_obsolete = match parts.filter(|(stem, _)| is_hash(stem)) {
                Some((_, "snapshot")) => {
                    snapshots += usize::from(!is_own);
                    is_own || snapshots > MAX_SNAPSHOTS
                }
                Some((_, "lock" | "receipt")) => age > RETRY_DELAY,
                Some((_, rest)) => rest.ends_with(PARTIAL) && (is_own || age > RETRY_DELAY),
                None => false,
            };
            if is_obsolete {
                let _ = fs::remove_file(path);
            }
        }
        Ok(())
    }
}
