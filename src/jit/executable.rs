//! Memory for machine code. It knows nothing of Java.
//!
//! The memory is mapped twice, to run and to be written, so no address is both writable and executable, and no page
//! changes its protection under a thread that runs on it. It is anonymous, since `perf` looks up no other in a perf map.

use std::io;
use std::ops::Range;

use crate::runtime::FreeRanges;

/// Allocations start at multiples of this.
pub const GRANULE: usize = 256;
/// A page that is mapped twice counts twice as resident, so the writable view lets go of its pages after this many bytes.
const MOST_WRITTEN: usize = 256 << 10;

pub struct ExecutableMemory {
    /// The writable view of `range`.
    writable: usize,
    range: Range<usize>,
    /// The bytes written since the view last let go.
    written: usize,
    free: FreeRanges,
}

impl ExecutableMemory {
    pub fn at(range: Range<usize>) -> io::Result<ExecutableMemory> {
        let checked = |address| if address == libc::MAP_FAILED { Err(io::Error::last_os_error()) } else { Ok(address) };
        let flags = libc::MAP_SHARED | libc::MAP_ANONYMOUS | libc::MAP_NORESERVE | libc::MAP_FIXED_NOREPLACE;
        let (start, size) = (range.start, range.len());
        // SAFETY: `MAP_FIXED_NOREPLACE` fails rather than replace a mapping.
        let code = checked(unsafe { libc::mmap(start as _, size, libc::PROT_READ | libc::PROT_EXEC, flags, -1, 0) })?;
        // SAFETY: with an old size of 0, this adds a view of the shared pages at a free address.
        let writable = checked(unsafe { libc::mremap(code, 0, size, libc::MREMAP_MAYMOVE) })?;
        // SAFETY: nothing else knows of that view.
        if unsafe { libc::mprotect(writable, size, libc::PROT_READ | libc::PROT_WRITE) } != 0 {
            return Err(io::Error::last_os_error());
        }
        Ok(ExecutableMemory { writable: writable as usize, free: FreeRanges::new(range.clone()), range, written: 0 })
    }

    /// Copies `bytes` to the first place that has room.
    pub fn add(&mut self, bytes: &[u8]) -> Option<Range<usize>> {
        let room = self.free.take(bytes.len().next_multiple_of(GRANULE))?;
        // SAFETY: the place is within the view, and was free, so nothing reads it.
        unsafe { ((self.writable + room.start - self.range.start) as *mut u8).copy_from(bytes.as_ptr(), bytes.len()) };
        self.written += room.len();
        if self.written >= MOST_WRITTEN {
            self.written = 0;
            // SAFETY: the pages of a shared mapping keep their contents.
            unsafe { libc::madvise(self.writable as _, self.range.len(), libc::MADV_DONTNEED) };
        }
        Some(room)
    }

    /// Takes back what [`add`](Self::add) gave out, which no thread may run any more.
    pub fn remove(&mut self, range: Range<usize>) {
        self.free.give_back(range);
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn code_runs_and_its_room_is_reused() {
        // Past all of the VM's memory, which other tests in this process map.
        let start = crate::heap::address_space::JDK_IMAGE.end;
        let mut memory = ExecutableMemory::at(start..start + 3 * GRANULE).unwrap();
        let returning = |value: u8| [0xb8, value, 0, 0, 0, 0xc3];
        // SAFETY: the code is `mov eax, value; ret`.
        let run = |code: &Range<usize>| unsafe { std::mem::transmute::<usize, extern "C" fn() -> u32>(code.start)() };
        let pieces = [1, 2, 3].map(|value| memory.add(&returning(value)).unwrap());
        assert_eq!(pieces.each_ref().map(run), [1, 2, 3]);
        assert!(memory.add(&returning(4)).is_none());

        [0, 2, 1].into_iter().for_each(|index| memory.remove(pieces[index].clone()));
        let whole = memory.add(&[&returning(5)[..], &[0; 2 * GRANULE]].concat()).unwrap();
        assert_eq!((run(&whole), whole), (5, start..start + 3 * GRANULE));
    }
}
