//! The arrays behind strings, which hold Latin-1 as `u8` or UTF-16 as `u16`.

use std::arch::x86_64::*;

use bytemuck::Pod;

use super::scan::{self, Span, elements, part};
use crate::heap::Ref;

pub trait Unit: Pod + Into<u16> {}
impl Unit for u8 {}
impl Unit for u16 {}

/// Marks the units that are `wanted`.
#[inline]
#[target_feature(enable = "avx2")]
fn are<T: Unit>(units: __m256i, wanted: u16) -> __m256i {
    match size_of::<T>() {
        1 => _mm256_cmpeq_epi8(units, _mm256_set1_epi8(wanted as i8)),
        _ => _mm256_cmpeq_epi16(units, _mm256_set1_epi16(wanted as i16)),
    }
}

#[inline]
fn position(from: u32, found: Option<usize>) -> i32 {
    found.map_or(-1, |index| from as i32 + index as i32)
}

#[inline]
#[target_feature(enable = "avx2,bmi1,bmi2")]
pub fn compare<T: Unit>(x: Ref, y: Ref) -> Option<i32> {
    let (x, y) = (Span::<T>::of(x)?, Span::<T>::of(y)?);
    let difference = |index: usize| i32::from(x[index].into()) - i32::from(y[index].into());
    Some(scan::mismatch(x, y).map_or(x.len() as i32 - y.len() as i32, difference))
}

/// Skips the blocks that are equal, each of which takes one vector comparison.
#[inline]
#[target_feature(enable = "avx2")]
pub fn compare_mixed<T: Unit, U: Unit>(x: Ref, y: Ref) -> Option<i32> {
    const BLOCK: usize = 16;
    let (x, y) = (&*elements::<T>(x)?, &*elements::<U>(y)?);
    let are_equal = |(x, y): &(&[T; BLOCK], &[U; BLOCK])| x.map(T::into) as [u16; BLOCK] == y.map(U::into);
    let start = BLOCK * x.as_chunks().0.iter().zip(y.as_chunks().0).take_while(are_equal).count();
    let mut differences = x[start..].iter().zip(&y[start..]).map(|(&x, &y)| i32::from(x.into()) - i32::from(y.into()));
    Some(differences.find(|&difference| difference != 0).unwrap_or(x.len() as i32 - y.len() as i32))
}

#[inline]
#[target_feature(enable = "avx2,bmi1,bmi2")]
pub fn index_of_char<T: Unit>(text: Ref, wanted: u32, from: u32, end: u32) -> Option<i32> {
    let (text, wanted) = (Span::<T>::of(text)?.get(from as usize..end as usize)?, wanted.try_into().ok()?);
    Some(position(from, scan::find([text], |[units]| are::<T>(units, wanted), |_| true)))
}

/// Compares the rest of `wanted` only where its first and last units match.
#[inline]
#[target_feature(enable = "avx2,bmi1,bmi2")]
pub fn index_of<T: Unit, W: Unit>(text: Ref, end: u32, wanted: Ref, count: u32, from: u32) -> Option<i32> {
    let (text, wanted) = (Span::<T>::of(text)?.get(from as usize..end as usize)?, &*part::<W>(wanted, 0, count)?);
    let (first, last) = ((*wanted.first()?).into(), (*wanted.last()?).into());
    let Some(ends) = text.get(wanted.len() - 1..) else { return Some(-1) };
    let test = |[starts, ends]: [_; 2]| _mm256_and_si256(are::<T>(starts, first), are::<T>(ends, last));
    let middle = wanted.get(1..wanted.len() - 1).unwrap_or_default();
    let is_match = |index: usize| middle.iter().zip(&text[index + 1..]).all(|(&x, &y)| x.into() == y.into());
    Some(position(from, scan::find([text, ends], test, is_match)))
}

#[inline]
#[target_feature(enable = "avx2,bmi1,bmi2")]
pub fn count_positives(bytes: Ref, from: u32, count: u32) -> Option<u32> {
    let bytes = Span::<u8>::part(bytes, from, count)?;
    Some(scan::find([bytes], |[bytes]| bytes, |_| true).map_or(count, |index| index as u32))
}

#[inline]
#[target_feature(enable = "avx2,bmi1,bmi2")]
pub fn has_negatives(bytes: Ref, from: u32, count: u32) -> Option<bool> {
    Some(count_positives(bytes, from, count)? < count)
}

#[inline]
#[target_feature(enable = "avx2")]
pub fn inflate(source: Ref, from: u32, target: Ref, to: u32, count: u32) -> Option<()> {
    let (bytes, chars) = (part::<u8>(source, from, count)?, part::<u16>(target, to, count)?);
    chars.iter_mut().zip(bytes).for_each(|(char, byte)| *char = (*byte).into());
    Some(())
}

/// Copies chars to bytes up to the first that does not fit in `BITS`, and answers with how many it copied.
#[inline]
#[target_feature(enable = "avx2,bmi1,bmi2")]
pub fn narrow<const BITS: i32>(source: Ref, from: u32, target: Ref, to: u32, count: u32) -> Option<u32> {
    let (chars, bytes) = (Span::<u16>::part(source, from, count)?, part::<u8>(target, to, count)?);
    let is_large = |[chars]: [_; 1]| scan::not(are::<u16>(_mm256_srli_epi16::<BITS>(chars), 0));
    let fitting = scan::find([chars], is_large, |_| true).unwrap_or(chars.len());
    bytes.iter_mut().zip(&chars[..fitting]).for_each(|(byte, &char)| *byte = char as u8);
    Some(fitting as u32)
}

pub fn copy_chars(source: Ref, from: u32, end: u32, target: Ref, to: u32) -> Option<()> {
    let count = end.checked_sub(from)?;
    part::<u16>(target, to, count)?.copy_from_slice(part(source, from, count)?);
    Some(())
}
