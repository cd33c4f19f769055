//! Memory for machine code. It knows nothing of Java.
//!
//! The code is a memory file that is mapped read-execute and written through its descriptor, so no page is ever both
//! writable and executable, and none changes its protection under a thread that runs on it.

use std::collections::BTreeMap;
use std::fs::File;
use std::io;
use std::ops::Range;
use std::os::fd::{AsRawFd, FromRawFd};
use std::os::unix::fs::FileExt;

/// Allocations start at multiples of this.
pub const GRANULE: usize = 256;

pub struct ExecutableMemory {
    file: File,
    start: usize,
    /// The start and end of each free range. No two touch.
    free: BTreeMap<usize, usize>,
}

impl ExecutableMemory {
    pub fn at(range: Range<usize>) -> io::Result<ExecutableMemory> {
        // SAFETY: the name is a C string, and the descriptor is new and owned by nothing else.
        let file = match unsafe { libc::memfd_create(c"jitvm-code".as_ptr(), libc::MFD_CLOEXEC) } {
            -1 => return Err(io::Error::last_os_error()),
            // SAFETY: as above.
            descriptor => unsafe { File::from_raw_fd(descriptor) },
        };
        let (protection, flags) = (libc::PROT_READ | libc::PROT_EXEC, libc::MAP_SHARED | libc::MAP_FIXED_NOREPLACE);
        // SAFETY: `MAP_FIXED_NOREPLACE` fails rather than replace a mapping. The file grows as it is written.
        let mapped = unsafe { libc::mmap(range.start as _, range.len(), protection, flags, file.as_raw_fd(), 0) };
        if mapped == libc::MAP_FAILED {
            return Err(io::Error::last_os_error());
        }
        Ok(ExecutableMemory { file, start: range.start, free: [(range.start, range.end)].into() })
    }

    /// Copies `bytes` to the first place that has room.
    pub fn add(&mut self, bytes: &[u8]) -> io::Result<Range<usize>> {
        let size = bytes.len().next_multiple_of(GRANULE);
        let fit = self.free.iter().find(|&(start, end)| end - start >= size);
        let (&start, &end) = fit.ok_or_else(|| io::Error::other("the code cache is full"))?;
        self.file.write_all_at(bytes, (start - self.start) as u64)?;
        self.free.remove(&start);
        if start + size < end {
            self.free.insert(start + size, end);
        }
        Ok(start..start + size)
    }

    /// Takes back what [`add`](Self::add) gave out, which no thread may run any more.
    pub fn remove(&mut self, range: Range<usize>) {
        let end = self.free.remove(&range.end).unwrap_or(range.end);
        let before = self.free.range(..range.start).next_back().filter(|&(_, &end)| end == range.start);
        self.free.insert(before.map_or(range.start, |(&start, _)| start), end);
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn code_runs_and_its_room_is_reused() {
        let start = 0x7000_0000;
        let mut memory = ExecutableMemory::at(start..start + 3 * GRANULE).unwrap();
        let returning = |value: u8| [0xb8, value, 0, 0, 0, 0xc3];
        // SAFETY: the code is `mov eax, value; ret`.
        let run = |code: &Range<usize>| unsafe { std::mem::transmute::<usize, extern "C" fn() -> u32>(code.start)() };
        let pieces = [1, 2, 3].map(|value| memory.add(&returning(value)).unwrap());
        assert_eq!(pieces.each_ref().map(run), [1, 2, 3]);
        assert!(memory.add(&returning(4)).is_err());

        [0, 2, 1].into_iter().for_each(|index| memory.remove(pieces[index].clone()));
        let whole = memory.add(&[&returning(5)[..], &[0; 2 * GRANULE]].concat()).unwrap();
        assert_eq!((run(&whole), whole), (5, start..start + 3 * GRANULE));
    }
}
