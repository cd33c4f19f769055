//! The collector's dealings with raw memory. Every range given here lies within a [`Reservation`], and holds nothing
//! that another thread is using.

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

/// How many words [`copy_object`] may write beyond the copy's end.
pub const COPY_OVERRUN: usize = 4;

/// Copies an object to the top of another space. Most objects take one step of a fixed size, with no call or loop.
#[inline(always)]
pub fn copy_object(from: usize, to: usize, words: usize) {
    let (from, to) = (pointer(from), pointer(to));
    // SAFETY: the module's invariant. Spaces are disjoint, and mapped for at least `COPY_OVERRUN` beyond their tops.
    unsafe {
        from.copy_to_nonoverlapping(to, COPY_OVERRUN);
        if words > COPY_OVERRUN {
            let (from, to) = (from.add(COPY_OVERRUN), to.add(COPY_OVERRUN));
            if words <= 2 * COPY_OVERRUN {
                from.copy_to_nonoverlapping(to, COPY_OVERRUN);
            } else {
                from.copy_to_nonoverlapping(to, words - COPY_OVERRUN);
            }
        }
    }
}

#[inline(always)]
pub fn prefetch(address: usize) {
    // SAFETY: a prefetch never faults.
    unsafe { _mm_prefetch::<_MM_HINT_T0>(address as *const i8) }
}

/// Prefetches as much as most objects take, which may be two cache lines.
#[inline(always)]
pub fn prefetch_object(object: Ref) {
    prefetch(object.address());
    prefetch(object.address() + COPY_OVERRUN * WORD - 1);
}
