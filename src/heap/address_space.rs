//! The fixed addresses of the VM's memory. They are the same in every process, so a snapshot needs no relocation,
//! and all but the heap lie below 2 GiB, so that machine code can name them in 32 bits.

use std::io;
use std::ops::Range;

/// The slots outside the heap that hold references: static fields, mirrors and constants.
pub const ROOTS: Range<usize> = 0x0c00_0000..0x1000_0000;
pub const METADATA: Range<usize> = 0x1000_0000..0x4000_0000;
/// Static fields lie in one of those two.
pub const STATICS: Range<usize> = ROOTS.start..METADATA.end;
pub const CODE: Range<usize> = 0x4000_0000..0x5000_0000;
/// The counters of methods. They are kept apart because they are written all the time, and no snapshot has them.
pub const PROFILES: Range<usize> = 0x5000_0000..0x6000_0000;
/// One byte for each card of the address space up to the heap's end, so that any store may mark its card.
pub const CARDS: Range<usize> = 0x6000_0000..0x6400_0000;
pub const YOUNG: Range<usize> = 0x8000_0000..0xc000_0000;
pub const OLD: Range<usize> = 0xc000_0000..0x8_0000_0000;
/// Four bytes for each card: where the object that covers the card's first word starts.
pub(super) const OBJECT_STARTS: Range<usize> = 0x8_0000_0000..0x8_1000_0000;
/// Sixteen bytes for each card: what a full collection found there.
pub(super) const LIVE_MAP: Range<usize> = 0x8_1000_0000..0x8_5000_0000;
// A vector loop may read a little past the last object.
const _: () = assert!(YOUNG.end == OLD.start && OLD.end == OBJECT_STARTS.start);
/// The JDK's `lib/modules`.
pub const JDK_IMAGE: Range<usize> = 0x9_0000_0000..0x9_8000_0000;

/// Maps zeroed memory at exactly this range. Pages cost nothing until they are touched.
pub fn reserve(range: Range<usize>) -> io::Result<()> {
    let flags = libc::MAP_PRIVATE | libc::MAP_ANONYMOUS | libc::MAP_NORESERVE | libc::MAP_FIXED_NOREPLACE;
    // SAFETY: `MAP_FIXED_NOREPLACE` fails rather than replace a mapping.
    let mapped = unsafe { libc::mmap(range.start as _, range.len(), libc::PROT_READ | libc::PROT_WRITE, flags, -1, 0) };
    if mapped == libc::MAP_FAILED { Err(io::Error::last_os_error()) } else { Ok(()) }
}

/// Makes the first touch of this reserved memory bring in 2 MiB. A kernel without huge pages refuses, which costs
/// only time.
pub fn prefer_huge_pages(range: Range<usize>) {
    // SAFETY: the advice does not change the memory's contents.
    unsafe { libc::madvise(range.start as _, range.len(), libc::MADV_HUGEPAGE) };
}
