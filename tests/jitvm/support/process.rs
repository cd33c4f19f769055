//! Runs a process under a time limit, and measures it.

use std::fs::File;
use std::io::{Read, Seek};
use std::os::unix::process::{CommandExt, ExitStatusExt};
use std::process::{Command, ExitStatus, Stdio};
use std::time::{Duration, Instant};

use jitvm::jdk::Jdk;

const TIME_LIMIT_SECONDS: u32 = 120;

/// It has a cache of its own, so that the user's is left alone.
pub fn jitvm() -> Command {
    let mut command = Command::new(std::env::var_os("CARGO_BIN_EXE_jitvm").unwrap());
    command.env("JITVM_CACHE_DIR", concat!(env!("CARGO_TARGET_TMPDIR"), "/cache"));
    command
}

/// `java`, `javac` or `jar`, of the JDK that jitvm runs on.
pub fn jdk_tool(name: &str) -> Command {
    let jdk = Jdk::locate().unwrap_or_else(|error| panic!("{error}. {}", error.remedy()));
    Command::new(jdk.home.join("bin").join(name))
}

#[derive(Clone, Debug, Default)]
pub struct Outcome {
    pub status: ExitStatus,
    pub stdout: String,
    pub stderr: String,
    pub wall: Duration,
    pub max_resident_kib: u64,
}

impl Outcome {
    /// The first way in which the exit status or the standard output is not as expected.
    pub fn difference(&self, expected: &Outcome) -> Option<String> {
        if self.status.signal() == Some(libc::SIGALRM) {
            return Some(format!("still running after {TIME_LIMIT_SECONDS} seconds"));
        }
        if self.status != expected.status {
            return Some(format!("{}, not {}", self.status, expected.status));
        }
        let (mut ours, mut theirs) = (self.stdout.split('\n'), expected.stdout.split('\n'));
        let pairs = std::iter::from_fn(|| Some((ours.next(), theirs.next())).filter(|&pair| pair != (None, None)));
        let (number, (ours, theirs)) = (1..).zip(pairs).find(|(_, (ours, theirs))| ours != theirs)?;
        Some(format!("line {number} is {ours:?}, not {theirs:?}"))
    }
}

/// An alarm outlives `exec`, so the process ends in time even if its parent is gone.
pub fn limit_time(command: &mut Command) -> &mut Command {
    // SAFETY: `alarm` is async-signal-safe.
    unsafe {
        command.pre_exec(|| {
            libc::alarm(TIME_LIMIT_SECONDS);
            Ok(())
        })
    }
}

pub fn run(command: &mut Command) -> Outcome {
    let [stdout, stderr] = [(); 2].map(|()| tempfile::tempfile().unwrap());
    command.stdin(Stdio::null()).stdout(stdout.try_clone().unwrap()).stderr(stderr.try_clone().unwrap());
    let start = Instant::now();
    let child = limit_time(command).spawn().map(|child| child.id() as libc::pid_t);
    let (status, usage) = wait(child.unwrap_or_else(|error| panic!("{command:?}: {error}")));
    let wall = start.elapsed();
    Outcome {
        status,
        stdout: contents(stdout),
        stderr: contents(stderr),
        wall,
        max_resident_kib: usage.ru_maxrss as u64,
    }
}

fn wait(child: libc::pid_t) -> (ExitStatus, libc::rusage) {
    let (mut status, mut usage) = (0, std::mem::MaybeUninit::uninit());
    // SAFETY: both pointers are valid, and `wait4` has filled in the usage once it returns the child.
    unsafe {
        assert_eq!(libc::wait4(child, &mut status, 0, usage.as_mut_ptr()), child);
        (ExitStatus::from_raw(status), usage.assume_init())
    }
}

fn contents(mut file: File) -> String {
    let mut bytes = Vec::new();
    file.rewind().and_then(|()| file.read_to_end(&mut bytes)).unwrap();
    String::from_utf8_lossy(&bytes).into_owned()
}
