//! Searches of arrays, 32 bytes at a time.
//!
//! What is left at the end is read as the 16 bytes that stop there. An array's header is 16 bytes long, so that stays
//! within the object however short the array is, and short inputs need no loop.

use std::arch::x86_64::*;
use std::slice::SliceIndex;

use bytemuck::Pod;

use super::elements::{elements, part};
use crate::heap::Ref;

/// Elements whose last 16 bytes can be read even if they have fewer.
#[derive(Clone, Copy)]
pub struct Span<'a, T>(&'a [T]);

impl<'a, T: Pod> Span<'a, T> {
    #[inline]
    pub fn of(array: Ref) -> Option<Self> {
        elements(array).map(Span)
    }

    /// # Safety
    /// The 16 bytes that end where the elements do must be readable.
    pub unsafe fn new(elements: &'a [T]) -> Self {
        Span(elements)
    }

    #[inline]
    pub fn get(self, range: impl SliceIndex<[T], Output = [T]>) -> Option<Self> {
        self.0.get(range).map(Span)
    }

    #[inline]
    pub fn part(array: Ref, from: u32, count: u32) -> Option<Self> {
        part(array, from, count).map(Span)
    }

    /// The 16 bytes that stop at an offset in bytes.
    #[inline]
    pub fn block_before(self, end: usize) -> __m128i {
        assert!(end <= size_of_val(self.0));
        // SAFETY: the type's invariant.
        unsafe { _mm_loadu_si128(self.0.as_ptr().wrapping_byte_add(end).wrapping_byte_sub(16).cast()) }
    }

    /// The 32 bytes that stop at the end, where those before the start may be anything.
    #[inline]
    #[target_feature(enable = "avx2")]
    pub fn last_vector(self) -> __m256i {
        let end = size_of_val(self.0);
        _mm256_set_m128i(self.block_before(end), self.block_before(end.saturating_sub(16)))
    }
}

impl<T> std::ops::Deref for Span<'_, T> {
    type Target = [T];

    #[inline]
    fn deref(&self) -> &[T] {
        self.0
    }
}

/// The first index, among those that all the spans have, that `test` marks and `confirm` accepts. `test` gets a vector
/// from each span, and sets the top bit of a byte to mark its element.
#[inline]
#[target_feature(enable = "avx2,bmi1,bmi2")]
pub fn find<T: Pod, const N: usize>(
    spans: [Span<T>; N],
    test: impl Fn([__m256i; N]) -> __m256i,
    confirm: impl Fn(usize) -> bool,
) -> Option<usize> {
    const { assert!(N <= 2) };
    let bytes = size_of_val(spans[0].0).min(size_of_val(spans[N - 1].0));
    let first = |offset: usize, mut marks: u32| {
        while marks != 0 {
            let index = (offset + marks.trailing_zeros() as usize) / size_of::<T>();
            if confirm(index) {
                return Some(index);
            }
            marks &= marks - 1;
        }
        None
    };
    let (mut offset, mut vectors) = (0, [_mm256_setzero_si256(); N]);
    while offset + 32 <= bytes {
        for index in 0..N {
            // SAFETY: every span has these bytes.
            vectors[index] = unsafe { _mm256_loadu_si256(spans[index].0.as_ptr().byte_add(offset).cast()) };
        }
        if let found @ Some(_) = first(offset, _mm256_movemask_epi8(test(vectors)) as u32) {
            return found;
        }
        offset += 32;
    }
    while offset < bytes {
        let end = bytes.min(offset + 16);
        for index in 0..N {
            vectors[index] = _mm256_zextsi128_si256(spans[index].block_before(end));
        }
        let marks = _mm256_movemask_epi8(test(vectors)) as u32 & 0xffff;
        if let found @ Some(_) = first(offset, marks >> (16 - (end - offset))) {
            return found;
        }
        offset = end;
    }
    None
}

/// The first index at which two spans differ, among those that both have.
#[inline]
#[target_feature(enable = "avx2,bmi1,bmi2")]
pub fn mismatch<T: Pod>(x: Span<T>, y: Span<T>) -> Option<usize> {
    find([x, y], |[x, y]| not(_mm256_cmpeq_epi8(x, y)), |_| true)
}

#[inline]
#[target_feature(enable = "avx2")]
pub fn not(vector: __m256i) -> __m256i {
    _mm256_xor_si256(vector, _mm256_set1_epi8(-1))
}
