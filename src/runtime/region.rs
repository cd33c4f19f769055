//! Memory that a thread reserves for one of its stacks.

use std::io;

const PAGE: usize = 4096;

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
            libc::mprotect(start.byte_add(bytes), PAGE, libc::PROT_NONE);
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
