//! The arrays behind strings, which hold Latin-1 as `u8` or UTF-16 as `u16`.

use std::arch::x86_64::*;

use bytemuck::{Pod, cast};

use super::elements::{elements, part, part_mut};
use super::scan::{self, Span};
use crate::heap::Ref;

/// So many chars fill a vector.
const BLOCK: usize = 16;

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
    let (x, y) = (elements::<T>(x)?, elements::<U>(y)?);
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

#[inline]
#[target_feature(enable = "avx2,bmi1,bmi2")]
pub fn index_of<T: Unit, W: Unit>(text: Ref, end: u32, wanted: Ref, count: u32, from: u32) -> Option<i32> {
    const SHORT: usize = 8;
    let (text, wanted) = (Span::<T>::of(text)?.get(from as usize..end as usize)?, part::<W>(wanted, 0, count)?);
    let bytes = size_of_val(&*text);
    if bytes > size_of::<__m256i>() || wanted.len() > SHORT {
        return index_in_long_text(text, wanted, from);
    }
    // Going backwards, a mark stays where a unit matches and is followed by the marks so far.
    let units = text.last_vector();
    let matches = |unit: W| u64::from(_mm256_movemask_epi8(are::<T>(units, unit.into())) as u32);
    let marks = wanted.iter().rfold(u64::MAX, |marks, &unit| marks >> size_of::<T>() & matches(unit));
    let marks = marks >> (size_of::<__m256i>() - bytes);
    Some(position(from, (marks != 0).then(|| marks.trailing_zeros() as usize / size_of::<T>())))
}

/// Compares the rest of `wanted` only where its first and last units match. That may be everywhere, so it declines a
/// search that could hold up a collection for long.
#[inline(never)]
#[target_feature(enable = "avx2,bmi1,bmi2")]
fn index_in_long_text<T: Unit, W: Unit>(text: Span<T>, wanted: &[W], from: u32) -> Option<i32> {
    const MOST_COMPARISONS: usize = 1 << 30;
    let (first, last) = ((*wanted.first()?).into(), (*wanted.last()?).into());
    let Some(ends) = text.get(wanted.len() - 1..) else { return Some(-1) };
    let test = |[starts, ends]: [_; 2]| _mm256_and_si256(are::<T>(starts, first), are::<T>(ends, last));
    let middle = wanted.get(1..wanted.len() - 1).unwrap_or_default();
    let is_match = |index: usize| middle.iter().zip(&text[index + 1..]).all(|(&x, &y)| x.into() == y.into());
    let is_quick = middle.len() <= 64 || ends.len() * middle.len() <= MOST_COMPARISONS;
    is_quick.then(|| position(from, scan::find([text, ends], test, is_match)))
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
    let (bytes, chars) = (part(source, from, count).filter(|_| source != target)?, part_mut(target, to, count)?);
    let widen = |bytes: [u8; BLOCK]| Some(cast(_mm256_cvtepu8_epi16(cast(bytes))));
    convert::<u8, u16>(bytes, chars, widen);
    Some(())
}

/// Copies chars to bytes up to the first that does not fit in `BITS`, and answers with how many it copied.
#[inline]
#[target_feature(enable = "avx2")]
pub fn narrow<const BITS: i32>(source: Ref, from: u32, target: Ref, to: u32, count: u32) -> Option<u32> {
    let (chars, bytes) = (part(source, from, count).filter(|_| source != target)?, part_mut(target, to, count)?);
    let pack = |chars: [u16; BLOCK]| {
        let [low, high] = cast(chars);
        let all_fit = _mm256_testz_si256(cast(chars), _mm256_set1_epi16(-1 << BITS)) != 0;
        all_fit.then(|| cast(_mm_packus_epi16(low, high)))
    };
    let done = convert::<u16, u8>(chars, bytes, pack);
    let rest = bytes[done..].iter_mut().zip(&chars[done..]).take_while(|&(_, &char)| char >> BITS == 0);
    Some(rest.map(|(byte, &char)| *byte = char as u8).fold(done as u32, |count, ()| count + 1))
}

/// Converts units in the largest blocks that they fill, until `block` refuses one, and answers with how many are done.
#[inline(always)]
fn convert<T: Unit, U: Unit>(
    source: &[T],
    target: &mut [U],
    block: impl Fn([T; BLOCK]) -> Option<[U; BLOCK]>,
) -> usize {
    match source.len() {
        BLOCK.. => convert_by::<BLOCK, _, _>(source, target, block),
        8.. => convert_by::<8, _, _>(source, target, block),
        4.. => convert_by::<4, _, _>(source, target, block),
        2.. => convert_by::<2, _, _>(source, target, block),
        1 => convert_by::<1, _, _>(source, target, block),
        0 => 0,
    }
}

/// The last block overlaps the one before.
#[inline(always)]
fn convert_by<const N: usize, T: Unit, U: Unit>(
    source: &[T],
    target: &mut [U],
    block: impl Fn([T; BLOCK]) -> Option<[U; BLOCK]>,
) -> usize {
    let step = |source: &[T; N], target: &mut [U; N]| {
        let mut padded = [T::zeroed(); BLOCK];
        padded[..N].copy_from_slice(source);
        block(padded).map(|units| target.copy_from_slice(&units[..N]))
    };
    for (index, (source, target)) in source.as_chunks().0.iter().zip(target.as_chunks_mut().0).enumerate() {
        if step(source, target).is_none() {
            return index * N;
        }
    }
    let last = source.last_chunk().zip(target.last_chunk_mut()).and_then(|(source, target)| step(source, target));
    last.map_or(source.len() / N * N, |()| source.len())
}

pub fn copy_chars(source: Ref, from: u32, end: u32, target: Ref, to: u32) -> Option<()> {
    let count = end.checked_sub(from)?;
    part_mut::<u16>(target, to, count)?.copy_from_slice(part(source, from, count)?);
    Some(())
}
