//! The files of the cache. A snapshot is as good as code, so only plain files are used that nobody else can have written.

use std::fs::{File, Metadata, OpenOptions};
use std::io;
use std::os::unix::fs::{MetadataExt, OpenOptionsExt};
use std::path::Path;
use std::time::Duration;

pub fn user() -> libc::uid_t {
    rustix::process::geteuid().as_raw()
}

/// Opens the file for reading, and for what `options` add.
pub fn open(path: &Path, options: &mut OpenOptions) -> io::Result<File> {
    // Opening a named pipe would otherwise block.
    let file = options.read(true).mode(0o600).custom_flags(libc::O_NOFOLLOW | libc::O_NONBLOCK).open(path)?;
    let metadata = file.metadata()?;
    let is_private = metadata.uid() == user() && metadata.mode() & (libc::S_IWGRP | libc::S_IWOTH) == 0;
    if metadata.is_file() && is_private { Ok(file) } else { Err(io::ErrorKind::PermissionDenied.into()) }
}

/// A file from the future counts as old, so that nothing lasts longer because a clock was set back.
pub fn age(metadata: &Metadata) -> Duration {
    metadata.modified().ok().and_then(|time| time.elapsed().ok()).unwrap_or(Duration::MAX)
}
