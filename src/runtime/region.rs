//! Memory that a thread reserves for one of its stacks.

use std::sync::LazyLock;
use std::sync::atomic::AtomicBool;
use std::sync::atomic::Ordering::Relaxed;
use std::{fs, io};

const PAGE: usize = 4096;
/// Since Linux 6.13, this makes a guard page without splitting its mapping.
const MADV_GUARD_INSTALL: libc::c_int = 102;

static GUARDS_SPLIT_MAPPINGS: AtomicBool = AtomicBool::new(false);

/// Whether the kernel's limit on mappings allows for this many threads. A thread that passed it as it starts would end
/// the process.
pub(super) fn has_room_for_threads(count: usize) -> bool {
    /// Any system allows these, so most runs need not look the limit up.
    const FEW_THREADS: usize = 1000;
    const OTHER_MAPPINGS: usize = 4000;
    static LIMIT: LazyLock<Option<usize>> =
        LazyLock::new(|| fs::read_to_string("/proc/sys/vm/max_map_count").ok()?.trim().parse().ok());
    // Two each for the native stack and the signal stack, and then those of three regions.
    let per_thread = 4 + if GUARDS_SPLIT_MAPPINGS.load(Relaxed) { 6 } else { 1 };
    count <= FEW_THREADS || LIMIT.is_none_or(|limit| count * per_thread + OTHER_MAPPINGS <= limit)
}

/// Zeroed memory that costs nothing until it is touched, followed by a guard page.
pub(super) struct Region {
    pub start: usize,
    pub end: usize,
}

impl Region {
    pub fn new(bytes: usize) -> io::Result<Region> {
        let bytes = bytes.next_multiple_of(PAGE);
        let flags = libc::MAP_PRIVATE | libc::MAP_ANONYMOUS | libc::MAP_NORESERVE | libc::MAP_STACK;
        // SAFETY: a new mapping at an address of the kernel's choice, whose last page is then protected.
        unsafe {
            let start =
                libc::mmap(std::ptr::null_mut(), bytes + PAGE, libc::PROT_READ | libc::PROT_WRITE, flags, -1, 0);
            if start == libc::MAP_FAILED {
                return Err(io::Error::last_os_error());
            }
            if libc::madvise(start.byte_add(bytes), PAGE, MADV_GUARD_INSTALL) != 0 {
                GUARDS_SPLIT_MAPPINGS.store(true, Relaxed);
                libc::mprotect(start.byte_add(bytes), PAGE, libc::PROT_NONE);
            }
            Ok(Region { start: start as usize, end: start as usize + bytes })
        }
    }

    pub fn len(&self) -> usize {
        self.end - self.start
    }
}

impl Drop for Region {
    fn drop(&mut self) {
        // SAFETY: the mapping is this region's own, and its thread has ended.
        unsafe { libc::munmap(self.start as _, self.len() + PAGE) };
    }
}
