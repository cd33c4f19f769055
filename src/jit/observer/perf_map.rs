//! `--perf-map`: the file in which `perf report` looks up the names of generated code.

use std::fs::{self, File};
use std::io::Write;
use std::ops::Range;
use std::sync::LazyLock;

use crate::jit::broker::Task;

static MAP: LazyLock<Option<File>> = LazyLock::new(|| {
    let path = format!("/tmp/perf-{}.map", std::process::id());
    // The folder is everyone's: what has this name, a link perhaps, is replaced and never written through.
    let _ = fs::remove_file(&path);
    let file = File::options().append(true).create_new(true).open(&path);
    file.inspect_err(|error| eprintln!("jitvm: cannot write {path}: {error}. Remove what is there.")).ok()
});

pub fn add(task: &Task, code: Range<usize>) {
    let line = format!("{:x} {:x} {task:#}\n", code.start, code.len());
    if let Some(Err(error)) = MAP.as_ref().map(|mut file| file.write_all(line.as_bytes())) {
        eprintln!("jitvm: cannot add {task} to the perf map: {error}.");
    }
}
