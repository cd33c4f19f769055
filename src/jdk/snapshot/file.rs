//! The snapshot's file: a header, the key, and the used part of each arena, in whole pages.

use std::fs::File;
use std::io::{self, Read, Write};
use std::ops::Range;
use std::os::fd::AsRawFd;
use std::os::unix::fs::FileExt;
use std::path::Path;

use super::checksum::checksum;
use super::key::Key;
use crate::heap::address_space::{METADATA, OLD, ROOTS};
use crate::runtime::{arena, globals, memory};

const MAGIC: &[u8; 16] = b"jitvm snapshot\n\0";
/// How the name of a file ends while it is being written.
pub const PARTIAL: &str = ".partial";
const PAGE: usize = 4096;
/// The kernel caches a file in pieces as large as its writes, and maps a whole piece when one page is touched.
const WRITE_BYTES: usize = 16 * PAGE;
const MAX_KEY_BYTES: usize = 1 << 20;

/// The arena of each section. The heap is last.
const ARENAS: [Range<usize>; 4] = [ROOTS, ROOTS, METADATA, OLD];
/// The checksum of all that follows it, the length of the key, and each section's start and end.
const HEADER_WORDS: usize = 2 + 2 * ARENAS.len();
const HEADER_BYTES: usize = MAGIC.len() + HEADER_WORDS * size_of::<usize>();
const CHECKED_FROM: usize = MAGIC.len() + size_of::<u64>();

pub struct Snapshot {
    file: File,
    checksum: u64,
    /// Each section's addresses, and its offset in the file.
    sections: Vec<(Range<usize>, usize)>,
}

fn damaged() -> io::Error {
    io::Error::other("it is damaged")
}

impl Snapshot {
    /// Checks all but the checksum.
    pub fn read(mut file: File, key: &Key) -> io::Result<Snapshot> {
        let mut header = [0; HEADER_BYTES];
        if file.read_exact(&mut header).is_err() || !header.starts_with(MAGIC) {
            return Err(io::Error::other("it is not a snapshot"));
        }
        let words: Vec<usize> = header[MAGIC.len()..].as_chunks().0.iter().copied().map(usize::from_le_bytes).collect();
        let mut saved_key = vec![0; words[1].min(MAX_KEY_BYTES)];
        file.read_exact(&mut saved_key).map_err(|_| damaged())?;
        if let Some(difference) = key.difference(&String::from_utf8_lossy(&saved_key)) {
            return Err(io::Error::other(format!("it was saved with another {difference}")));
        }

        let mut offset = (HEADER_BYTES + saved_key.len()).next_multiple_of(PAGE);
        let mut sections = Vec::new();
        for (&[start, end], arena) in words[2..].as_chunks().0.iter().zip(ARENAS) {
            if !(arena.start <= start && start <= end && end <= arena.end && start.is_multiple_of(PAGE)) {
                return Err(damaged());
            }
            sections.push((start..end, offset));
            offset += (end - start).next_multiple_of(PAGE);
        }
        if file.metadata()?.len() != offset as u64 {
            return Err(damaged());
        }
        Ok(Snapshot { file, checksum: words[0] as u64, sections })
    }

    pub fn verify(&self) -> io::Result<()> {
        if checksum(&self.file, CHECKED_FROM)? == self.checksum { Ok(()) } else { Err(damaged()) }
    }

    fn heap_bytes(&self) -> usize {
        self.sections.last().map_or(0, |(addresses, _)| addresses.len())
    }

    /// Whether the warmed JDK leaves the program nearly all of a heap of this size.
    pub fn suits_heap(&self, max_heap: usize) -> bool {
        self.heap_bytes() <= max_heap / 8
    }

    /// Maps the sections over the arenas, which must be reserved and unused.
    pub fn map(self) -> io::Result<()> {
        for (addresses, offset) in self.sections.iter().filter(|(addresses, _)| !addresses.is_empty()) {
            let (protection, flags) = (libc::PROT_READ | libc::PROT_WRITE, libc::MAP_PRIVATE | libc::MAP_FIXED);
            // SAFETY: `read` has checked that the addresses lie in an arena, where nothing lives yet.
            let mapped = unsafe {
                libc::mmap(
                    addresses.start as _,
                    addresses.len(),
                    protection,
                    flags,
                    self.file.as_raw_fd(),
                    *offset as _,
                )
            };
            if mapped == libc::MAP_FAILED {
                return Err(io::Error::last_os_error());
            }
        }
        memory::heap().adopt(self.heap_bytes());
        Ok(())
    }
}

/// Writes the arenas just after a full collection, while no other thread runs. The file appears whole or not at all,
/// and the checksum tells if a power failure has kept part of it from the disk.
pub fn save(path: &Path, key: &Key) -> io::Result<()> {
    let [strong, weak] = globals().used_roots();
    let sections = [strong, weak, arena::used(), OLD.start..OLD.start + memory::heap().old_bytes().len()];
    // SAFETY: these parts of the arenas are mapped, and nothing changes them meanwhile.
    let bytes = |addresses: &Range<usize>| unsafe { std::slice::from_raw_parts(addresses.start as _, addresses.len()) };
    let key = key.text();
    let bounds = sections.iter().flat_map(|addresses| [addresses.start, addresses.end]);
    let words = [0, key.len()].into_iter().chain(bounds);
    let header: Vec<u8> = MAGIC.iter().copied().chain(words.flat_map(usize::to_le_bytes)).chain(key.bytes()).collect();

    let path = std::path::absolute(path)?;
    let (folder, name) = path.parent().zip(path.file_name()).ok_or(io::ErrorKind::IsADirectory)?;
    let mut file = tempfile::Builder::new().prefix(name).suffix(PARTIAL).tempfile_in(folder)?;
    for part in [&header[..]].into_iter().chain(sections.iter().map(bytes)) {
        part.chunks(WRITE_BYTES).try_for_each(|piece| file.write_all(piece))?;
        file.write_all(&[0; PAGE][..part.len().next_multiple_of(PAGE) - part.len()])?;
    }
    let sum = checksum(file.as_file(), CHECKED_FROM)?;
    file.as_file().write_all_at(&sum.to_le_bytes(), MAGIC.len() as u64)?;
    Ok(file.persist(&path).map(drop)?)
}
