//! `--perf-map`: the file in which `perf report` looks up the names of generated code.

use std::fs::{self, File};
use std::io::{self, Write};
use std::ops::Range;
use std::sync::LazyLock;

use parking_lot::Mutex;

use crate::jit::broker::Task;
use crate::runtime::exceptions::warn;

/// `None` once it has failed.
static MAP: LazyLock<Mutex<Option<File>>> = LazyLock::new(|| {
    // The folder is everyone's: what has this name, a link perhaps, is replaced and never written through.
    let _ = fs::remove_file(path());
    Mutex::new(File::create_new(path()).inspect_err(complain).ok())
});

fn path() -> String {
    format!("/tmp/perf-{}.map", std::process::id())
}

fn complain(error: &io::Error) {
    warn(format_args!("cannot write {}: {error}. The program goes on without it.", path()));
}

pub fn add(task: &Task, code: Range<usize>) {
    let line = format!("{:x} {:x} {task:#}\n", code.start, code.len());
    MAP.lock().take_if(|file| file.write_all(line.as_bytes()).inspect_err(complain).is_err());
}
