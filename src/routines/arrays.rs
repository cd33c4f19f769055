//! Comparing and sorting arrays of primitive types.

use bytemuck::Pod;
use smallvec::SmallVec;

use super::scan::{self, Span, elements};
use crate::heap::Ref;

/// A longer range is left to the JDK to partition, so that a collection never waits long and the copy stays small.
const MOST_SORTED: usize = 1 << 18;

#[inline]
#[target_feature(enable = "avx2,bmi1,bmi2")]
pub fn equals(x: Ref, y: Ref) -> Option<bool> {
    let (Some(these), Some(those)) = (Span::<u8>::of(x), Span::<u8>::of(y)) else { return Some(x == y) };
    Some(these.len() == those.len() && scan::mismatch(these, those).is_none())
}

/// The index of the first difference, or -1, which says that no elements are left to compare. A place is an array and
/// an offset, or null and an address.
#[inline]
#[target_feature(enable = "avx2,bmi1,bmi2")]
pub fn mismatch(x: Ref, x_offset: u64, y: Ref, y_offset: u64, count: u32, shift: u32) -> Option<i32> {
    let bytes = (count as usize) << shift;
    // SAFETY: the JDK has checked both ranges.
    let range =
        |base: Ref, offset: u64| unsafe { std::slice::from_raw_parts(base.field::<u8>(offset as usize), bytes) };
    let (these, those) = (range(x, x_offset), range(y, y_offset));
    let found = if bytes < 16 && (x.is_null() || y.is_null()) {
        these.iter().zip(those).position(|(x, y)| x != y)
    } else {
        // SAFETY: each is in an array, or is long enough.
        unsafe { scan::mismatch(Span::new(these), Span::new(those)) }
    };
    Some(found.map_or(-1, |offset| (offset >> shift) as i32))
}

/// An integer that may hold the bits of a floating-point number.
pub trait Bits: Pod + Ord {
    /// Turns such bits into an integer that orders as the number does, and back.
    fn flipped(self) -> Self;
}

impl Bits for i32 {
    fn flipped(self) -> i32 {
        self ^ (self >> 31 & i32::MAX)
    }
}

impl Bits for i64 {
    fn flipped(self) -> i64 {
        self ^ (self >> 63 & i64::MAX)
    }
}

/// The stable sort is the one that makes use of sorted runs, as the JDK's does. It works on a copy, because it may
/// panic if another thread changes the elements. The JDK has already moved NaNs out of the range.
pub fn sort<T: Bits, const IS_FLOATING: bool>(
    _sorter: Ref,
    array: Ref,
    _depth: i32,
    from: u32,
    end: u32,
) -> Option<()> {
    let range =
        elements::<T>(array)?.get_mut(from as usize..end as usize).filter(|range| range.len() <= MOST_SORTED)?;
    let key = |bits: T| if IS_FLOATING { bits.flipped() } else { bits };
    let mut keys: SmallVec<T, 64> = range.iter().copied().map(key).collect();
    keys.sort();
    range.iter_mut().zip(&keys).for_each(|(element, &sorted)| *element = key(sorted));
    Some(())
}
