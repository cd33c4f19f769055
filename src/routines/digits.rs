//! Integers in decimal. Loops over single digits would mispredict, so these work on eight at a time.

use super::elements::elements_mut;
use crate::heap::Ref;

const GROUP: u64 = 100_000_000;

const POWERS: [u64; 20] = {
    let (mut powers, mut index) = ([1; 20], 1);
    while index < powers.len() {
        powers[index] = 10 * powers[index - 1];
        index += 1;
    }
    powers
};

/// The count of bits leaves two candidates, since 1233 / 4096 is just under the logarithm of 2.
#[inline]
fn count_digits(magnitude: u64) -> usize {
    let magnitude = magnitude | 1;
    let fewer = ((magnitude.ilog2() as usize + 1) * 1233) >> 12;
    fewer + usize::from(magnitude >= POWERS[fewer])
}

/// The eight characters of a number below [`GROUP`], the first in the lowest byte. Each step halves every lane of the
/// word, and divides by multiplying.
#[inline]
fn spell(group: u64) -> u64 {
    let fours = (group / 10_000) | (group % 10_000) << 32;
    let hundreds = (fours * 10_486) >> 20 & 0x7f_0000_007f;
    let twos = hundreds | (fours - 100 * hundreds) << 16;
    let tens = (twos * 103) >> 10 & 0x000f_000f_000f_000f;
    tens | (twos - 10 * tens) << 8 | u64::from_ne_bytes([b'0'; 8])
}

/// The count of characters, with the sign.
#[inline]
pub fn length<T: Into<i64>>(value: T) -> Option<u32> {
    let value = value.into();
    Some(count_digits(value.unsigned_abs()) as u32 + u32::from(value < 0))
}

/// Writes Latin-1 characters that stop at `end`, and answers with where they start.
#[inline]
pub fn write<T: Into<i64>>(value: T, end: u32, target: Ref) -> Option<u32> {
    let value = value.into();
    let (mut magnitude, mut free) = (value.unsigned_abs(), elements_mut::<u8>(target)?.get_mut(..end as usize)?);
    while magnitude >= GROUP {
        let group;
        (free, group) = free.split_last_chunk_mut()?;
        (*group, magnitude) = (spell(magnitude % GROUP).to_le_bytes(), magnitude / GROUP);
    }
    let (count, padded) = (count_digits(magnitude), spell(magnitude));
    let (free, digits) = free.split_at_mut(free.len().checked_sub(count)?);
    let from = |index: usize| padded.wrapping_shr(8 * (8 - count + index) as u32);
    if count >= 4 {
        *digits.first_chunk_mut()? = (from(0) as u32).to_le_bytes();
        *digits.last_chunk_mut()? = (from(count - 4) as u32).to_le_bytes();
    } else {
        for index in [0, count / 2, count.wrapping_sub(1)] {
            *digits.get_mut(index)? = from(index) as u8;
        }
    }
    if value < 0 {
        *free.last_mut()? = b'-';
    }
    Some(free.len() as u32 - u32::from(value < 0))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn digits_are_counted_around_each_power() {
        let powers = POWERS.into_iter().chain((0..u64::BITS).map(|bits| 1 << bits));
        for magnitude in powers.flat_map(|power| [power - 1, power, power + 1]) {
            assert_eq!(count_digits(magnitude), magnitude.to_string().len(), "{magnitude}");
        }
    }

    /// The halves of a group do not affect each other.
    #[test]
    fn every_half_of_a_group_is_spelled() {
        for group in (0..10_000).map(|half| half * 10_000 + (9_999 - half)) {
            assert_eq!(spell(group).to_le_bytes(), format!("{group:08}").as_bytes());
        }
    }
}
