//! Comparing arrays of primitive types.

use super::scan::{self, Span};
use crate::heap::Ref;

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
