//! The collector's dealings with raw memory. Every range given here lies within a [`Reservation`], and one that is
//! written holds nothing that another thread is using.

use std::arch::x86_64::{_MM_HINT_T0, _mm_prefetch};
use std::io;
use std::ops::Range;

use super::{Ref, WORD, address_space};

pub const KIB: usize = 1024 / WORD;
pub const MIB: usize = 1024 * KIB;
pub const PAGE: usize = 4 * KIB;
pub const HUGE_PAGE: usize = 2 * MIB;

/// Not a mapped address, whether it is read as a class or as a reference.
const POISON: u64 = 0x0bad_bad0_0bad_bad0;

/// Addresses that stay mapped until this is dropped.
pub struct Reservation(Range<usize>);

impl Reservation {
    pub fn new(addresses: Range<usize>) -> io::Result<Reservation> {
        address_space::reserve(addresses.clone()).map(|()| Reservation(addresses))
    }
}

impl Drop for Reservation {
    fn drop(&mut self) {
        // SAFETY: the mapping is this value's own, and references die with their heap.
        unsafe { libc::munmap(self.0.start as _, self.0.len()) };
    }
}

pub const fn words_of(addresses: Range<usize>) -> Range<usize> {
    addresses.start / WORD..addresses.end / WORD
}

#[inline(always)]
fn pointer(position: usize) -> *mut u64 {
    (position * WORD) as *mut u64
}

pub fn prefer_huge_pages(words: Range<usize>) {
    address_space::prefer_huge_pages(words.start * WORD..words.end * WORD);
}

/// Gives whole anonymous pages back to the system. They read as zero afterwards.
pub fn release(words: Range<usize>) {
    // SAFETY: the module's invariant.
    if unsafe { libc::madvise(pointer(words.start).cast(), words.len() * WORD, libc::MADV_DONTNEED) } != 0 {
        // Pages that the program has locked cannot be given back.
        zero(words);
    }
}

#[inline]
pub fn zero(words: Range<usize>) {
    // SAFETY: the module's invariant.
    unsafe { pointer(words.start).write_bytes(0, words.len()) }
}

/// Makes any use of a stale reference to these words crash.
pub fn poison(words: Range<usize>) {
    // SAFETY: the module's invariant.
    unsafe { std::slice::from_raw_parts_mut(pointer(words.start), words.len()) }.fill(POISON);
}

/// Copies words to a place that may overlap them.
#[inline]
pub fn slide(words: Range<usize>, to: usize) {
    // SAFETY: the module's invariant.
    unsafe { pointer(words.start).copy_to(pointer(to), words.len()) }
}

/// Copies all of an object but its header to a place apart from it. Most take two moves that may overlap, and no call or loop.
/// No header is read, since a wide load would have to wait for one that has just been overwritten.
#[inline(always)]
pub fn copy_body(from: usize, to: usize, words: usize) {
    let (from, to) = (from + 1, to + 1);
    match words - 1 {
        0 => {}
        words @ 1..=2 => copy_ends::<1>(from, to, words),
        words @ 3..=4 => copy_ends::<2>(from, to, words),
        words @ 5..=8 => copy_ends::<4>(from, to, words),
        words => slide(from..from + words, to),
    }
}

/// Copies the first and the last `COUNT` of at least that many words.
#[inline(always)]
fn copy_ends<const COUNT: usize>(from: usize, to: usize, words: usize) {
    for start in [0, words - COUNT] {
        // SAFETY: the module's invariant, and the two places are apart.
        unsafe { pointer(from + start).copy_to_nonoverlapping(pointer(to + start), COUNT) }
    }
}

#[inline(always)]
pub fn prefetch(address: usize) {
    // SAFETY: every x86-64 processor has the instruction, and it never faults.
    unsafe { _mm_prefetch::<_MM_HINT_T0>(address as *const i8) }
}

/// Prefetches as much as most objects take, which may be two cache lines.
#[inline(always)]
pub fn prefetch_object(object: Ref) {
    prefetch(object.address());
    prefetch(object.address() + 4 * WORD - 1);
}
