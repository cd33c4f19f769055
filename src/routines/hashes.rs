//! The hash of strings and arrays: a polynomial in 31, whose terms are summed in independent lanes.

use std::arch::x86_64::*;

use bytemuck::{Pod, cast};

use super::elements::{elements, part};
use super::scan::Span;
use crate::heap::Ref;

const BASE: i32 = 31;

/// The weights of `N` consecutive elements, of which the last has weight 1.
const fn weights<const N: usize>() -> [i32; N] {
    let (mut weights, mut index) = ([0; N], 0);
    while index < N {
        weights[index] = BASE.wrapping_pow((N - 1 - index) as u32);
        index += 1;
    }
    weights
}

/// Continues a hash with whole blocks, and answers with the elements that are left.
#[inline]
#[target_feature(enable = "avx2")]
fn add_blocks<'a, T: Copy + Into<i32>, const N: usize>(hash: &mut i32, values: &'a [T]) -> &'a [T] {
    let (blocks, rest) = values.as_chunks::<N>();
    if !blocks.is_empty() {
        let (mut sums, step) = ([0; N], const { BASE.wrapping_pow(N as u32) });
        for block in blocks {
            sums = std::array::from_fn(|lane| step.wrapping_mul(sums[lane]).wrapping_add(block[lane].into()));
            *hash = hash.wrapping_mul(step);
        }
        let terms = sums.iter().zip(&const { weights::<N>() }).map(|(sum, &weight)| sum.wrapping_mul(weight));
        *hash = terms.fold(*hash, i32::wrapping_add);
    }
    rest
}

#[inline]
#[target_feature(enable = "avx2")]
fn continued<T: Copy + Into<i32>>(mut hash: i32, values: &[T]) -> i32 {
    let rest = add_blocks::<T, 32>(&mut hash, values);
    let rest = add_blocks::<T, 8>(&mut hash, rest);
    rest.iter().fold(hash, |hash, &value| hash.wrapping_mul(BASE).wrapping_add(value.into()))
}

#[inline]
#[target_feature(enable = "avx2")]
pub fn of_whole<T: Pod + Into<i32>, const START: i32>(array: Ref) -> Option<i32> {
    let Some(values) = elements::<T>(array) else { return Some(0) };
    Some(continued(START, values))
}

/// The types are numbered as for `newarray`, and booleans stand for unsigned bytes.
#[inline]
#[target_feature(enable = "avx2")]
pub fn of_part(array: Ref, from: u32, count: u32, start: i32, basic_type: u32) -> Option<i32> {
    Some(match basic_type {
        4 => continued::<u8>(start, part(array, from, count)?),
        5 => continued::<u16>(start, part(array, from, count)?),
        8 => continued::<i8>(start, part(array, from, count)?),
        9 => continued::<i16>(start, part(array, from, count)?),
        10 => continued::<i32>(start, part(array, from, count)?),
        _ => return None,
    })
}

/// Most strings are short and of any length, so a loop over single bytes would mispredict. Zeros in front do not change
/// the hash, so the text is taken as blocks of 16 with the first one padded.
#[inline]
#[target_feature(enable = "avx2")]
pub fn of_latin1(text: Ref) -> Option<i32> {
    const LONG: usize = 128;
    let bytes = Span::<u8>::of(text)?;
    if bytes.len() >= LONG {
        return of_whole::<u8, 0>(text);
    }
    let widen = |block| [_mm256_cvtepu8_epi32(block), _mm256_cvtepu8_epi32(_mm_srli_si128::<8>(block))];
    let odd = bytes.len() % 16;
    let from_end = _mm_set_epi8(0, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 13, 14, 15);
    let mut sums = widen(_mm_and_si128(bytes.block_before(odd), _mm_cmpgt_epi8(_mm_set1_epi8(odd as i8), from_end)));
    let step = _mm256_set1_epi32(const { BASE.wrapping_pow(16) });
    for &block in bytes[odd..].as_chunks::<16>().0 {
        for (sum, units) in sums.iter_mut().zip(widen(cast(block))) {
            *sum = _mm256_add_epi32(_mm256_mullo_epi32(*sum, step), units);
        }
    }
    let [front, back]: [__m256i; 2] = cast(const { weights::<16>() });
    let terms: [i32; 8] = cast(_mm256_add_epi32(_mm256_mullo_epi32(sums[0], front), _mm256_mullo_epi32(sums[1], back)));
    Some(terms.into_iter().fold(0, i32::wrapping_add))
}
