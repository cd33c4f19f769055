//! The JDK's `lib/modules`, which holds its classes and resources.

use std::fs::File;
use std::io;
use std::os::fd::AsRawFd;
use std::path::PathBuf;
use std::sync::{LazyLock, OnceLock};

use ristretto_jimage::Image;

use super::launcher::jdk;
use crate::heap::address_space::JDK_IMAGE;
use crate::runtime::exceptions::fatal;

pub fn path() -> PathBuf {
    jdk().home.join("lib/modules")
}

fn unreadable(error: impl std::fmt::Display) -> ! {
    fatal(format_args!("cannot read {}: {error}", path().display()))
}

/// To be called early, since the program may later have no descriptor to spare.
pub fn open() -> &'static Image {
    static IMAGE: LazyLock<Image> =
        LazyLock::new(|| Image::from_file(&path()).unwrap_or_else(|error| unreadable(error)));
    &IMAGE
}

pub fn class_file(module: &str, class: &str) -> Option<Vec<u8>> {
    open().get_resource(&format!("/{module}/{class}.class")).ok().map(|resource| resource.data().into())
}

/// Maps the file for Java code, and answers with its length. The address is fixed, so a snapshot may hold on to it.
pub fn map() -> i32 {
    static LENGTH: OnceLock<i32> = OnceLock::new();
    let map = |file: File| {
        let length = i32::try_from(file.metadata()?.len()).map_err(io::Error::other)?;
        let flags = libc::MAP_PRIVATE | libc::MAP_FIXED_NOREPLACE;
        // SAFETY: `MAP_FIXED_NOREPLACE` fails rather than replace a mapping.
        let mapped =
            unsafe { libc::mmap(JDK_IMAGE.start as _, length as _, libc::PROT_READ, flags, file.as_raw_fd(), 0) };
        if mapped == libc::MAP_FAILED { Err(io::Error::last_os_error()) } else { Ok(length) }
    };
    *LENGTH.get_or_init(|| File::open(path()).and_then(map).unwrap_or_else(|error| unreadable(error)))
}
