//! The start-up snapshot: a booted and warmed JDK, saved as the VM's arenas and mapped back by later runs.
//!
//! What a snapshot has seen of its process is either part of its [`key`], or made anew by [`process::resume`].
//! `docs/startup.md` tells the whole story.

mod cache;
mod checksum;
mod file;
mod key;
mod private_file;
mod process;
mod receipt;
mod script;
mod settings;
mod warm_up;

use std::fs::File;
use std::io;
use std::path::Path;

use file::Snapshot;
use key::Key;

use super::boot::{self, describe_exception};
use super::launcher::{jdk, options, refuse};
use crate::runtime::{self, Result, Thread, arena, memory};

const SAVE_AGAIN: &str = "Save it again with --save-snapshot, or run without --snapshot.";

/// How the JDK comes to be booted in this process.
#[derive(Clone, Copy)]
pub enum Start {
    Boot,
    Resume,
}

/// Makes the arenas and the heap, from a snapshot if there is one that fits.
pub fn create_memory(max_heap: usize) -> io::Result<Start> {
    let snapshot = match &options().snapshot {
        Some(path) => Some(open_given(path, max_heap)),
        None => cache::find().filter(|snapshot| snapshot.suits_heap(max_heap)),
    };
    runtime::create_arenas(snapshot.is_none())?;
    memory::create_heap(max_heap)?;
    let start = snapshot.map_or(Ok(Start::Boot), |snapshot| snapshot.map().map(|()| Start::Resume))?;
    arena::prefer_huge_pages();
    Ok(start)
}

fn required_key() -> Key {
    Key::of(jdk(), options()).unwrap_or_else(|setting| {
        let cause = format_args!("a snapshot cannot be used with {setting}, which changes how the JDK boots");
        refuse(cause, "Leave out one or the other.")
    })
}

fn open_given(path: &Path, max_heap: usize) -> Snapshot {
    let opened = File::open(path).and_then(|file| Snapshot::read(file, &required_key()));
    let snapshot = opened.and_then(|snapshot| snapshot.verify().map(|()| snapshot)).unwrap_or_else(|error| {
        refuse(format_args!("cannot use the snapshot {}: {error}", path.display()), SAVE_AGAIN)
    });
    if !snapshot.suits_heap(max_heap) {
        refuse(format_args!("the heap is too small for the snapshot {}", path.display()), "Raise -Xmx.");
    }
    snapshot
}

/// Brings the JDK to where it can load the main class, and saves it on the way if that was asked for.
pub fn start_jdk(thread: &Thread, start: Start) -> Result<()> {
    if options().save_snapshot.is_some() {
        settings::watch();
    }
    match start {
        Start::Boot => boot::boot(thread)?,
        Start::Resume => process::resume(thread)?,
    }
    let Some(path) = &options().save_snapshot else { return Ok(()) };
    let key = required_key();
    let prepared = warm_up::run(thread).and_then(|()| process::suspend(thread));
    let saved =
        prepared.map_err(|_| io::Error::other(describe_exception(thread))).and_then(|()| file::save(path, &key));
    if let Err(error) = saved {
        let cause = format_args!("cannot save the snapshot {}: {error}", path.display());
        refuse(cause, "Check that its folder and the temporary folder exist and have room.");
    }
    process::resume(thread)
}

pub use cache::fill as fill_cache;
