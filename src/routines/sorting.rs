//! Sorting arrays of primitive types.

use bytemuck::Pod;
use smallvec::SmallVec;

use super::elements::elements_mut;
use crate::heap::Ref;

/// A longer range is left to the JDK to partition, so that a collection never waits long and the copy stays small.
const MOST_SORTED: usize = 1 << 20;
/// Up to here, insertion is the quickest.
const MOST_INSERTED: usize = 16;
/// From here on, four passes over 32-bit keys are quicker than comparing them.
const FEWEST_FOR_RADIX: usize = 256;
/// Sorted runs of this average length are worth merging.
const LONG_RUN: usize = 32;

/// An integer that may hold the bits of a floating-point number.
pub trait Bits: Pod + Ord + radsort::Key {
    /// Turns such bits into an integer that orders as the number does, and back.
    fn flipped(self) -> Self;
}

impl Bits for i32 {
    #[inline]
    fn flipped(self) -> i32 {
        self ^ (self >> 31 & i32::MAX)
    }
}

impl Bits for i64 {
    #[inline]
    fn flipped(self) -> i64 {
        self ^ (self >> 63 & i64::MAX)
    }
}

/// The JDK has already moved NaNs out of the range.
#[inline]
#[target_feature(enable = "avx2")]
pub fn sort<T: Bits, const IS_FLOATING: bool>(_sorter: Ref, array: Ref, _: i32, from: u32, end: u32) -> Option<()> {
    let range = elements_mut::<T>(array)?.get_mut(from as usize..end as usize)?;
    let key = |bits: T| if IS_FLOATING { bits.flipped() } else { bits };
    if range.len() <= MOST_INSERTED {
        insert_each(range, key);
    } else if range.len() <= MOST_SORTED {
        // A copy, because the library's sorts may panic if another thread changes the elements.
        let mut keys = SmallVec::<T, 64>::from(&*range);
        keys.iter_mut().for_each(|bits| *bits = key(*bits));
        sort_keys(&mut keys);
        range.iter_mut().zip(&keys[..]).for_each(|(element, &sorted)| *element = key(sorted));
    } else {
        return None;
    }
    Some(())
}

#[inline]
fn insert_each<T: Bits>(range: &mut [T], key: impl Fn(T) -> T) {
    for mut place in 1..range.len() {
        let element = range[place];
        while place > 0 && key(element) < key(range[place - 1]) {
            range[place] = range[place - 1];
            place -= 1;
        }
        range[place] = element;
    }
}

/// The stable sort is the one that makes use of runs, as the JDK's does.
#[inline]
#[target_feature(enable = "avx2")]
fn sort_keys<T: Bits>(keys: &mut [T]) {
    let descents = keys.iter().zip(&keys[1..]).filter(|(this, next)| this > next).count();
    if descents.min(keys.len() - descents) < keys.len() / LONG_RUN {
        keys.sort();
    } else if size_of::<T>() == 4 && keys.len() >= FEWEST_FOR_RADIX {
        radsort::sort(keys);
    } else {
        keys.sort_unstable();
    }
}
