//! Integers in decimal. Loops over single digits would mispredict, so these work on six at a time.

use super::elements::elements_mut;
use crate::heap::Ref;

const GROUP: u64 = 1_000_000;
const GROUP_DIGITS: usize = 6;
/// `000`
const ZEROS: u64 = 0x30_30_30;

/// The three characters of each number, the first in the lowest byte.
static TRIPLES: [u32; 1000] = {
    let (mut triples, mut number) = ([0; 1000], 0);
    while number < 1000 {
        triples[number as usize] = ZEROS as u32 | (number / 100) | (number / 10 % 10) << 8 | (number % 10) << 16;
        number += 1;
    }
    triples
};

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

/// The six characters of a number below [`GROUP`], the first in the lowest byte.
#[inline]
fn spell(group: u32) -> u64 {
    u64::from(TRIPLES[group as usize / 1000]) | u64::from(TRIPLES[group as usize % 1000]) << 24
}

/// The count of characters, with the sign.
#[inline]
pub fn length<T: Into<i64>>(value: T) -> Option<u32> {
    let value = value.into();
    Some(count_digits(value.unsigned_abs()) as u32 + u32::from(value < 0))
}

/// Writes Latin-1 characters that stop at `end`, and answers with where they start.
#[inline]
#[target_feature(enable = "bmi1,bmi2")]
pub fn write<T: Into<i64>>(value: T, end: u32, target: Ref) -> Option<u32> {
    let (value, free) = (value.into(), elements_mut(target)?.get_mut(..end as usize)?);
    match value as u64 {
        group @ ..GROUP => write_first_group(group as u32, free),
        _ => write_any(value, free),
    }
}

#[inline(never)]
#[target_feature(enable = "bmi1,bmi2")]
fn write_any(value: i64, mut free: &mut [u8]) -> Option<u32> {
    let mut magnitude = value.unsigned_abs();
    while magnitude >= GROUP {
        let group;
        (free, group) = free.split_last_chunk_mut::<GROUP_DIGITS>()?;
        group.copy_from_slice(&spell((magnitude % GROUP) as u32).to_le_bytes()[..GROUP_DIGITS]);
        magnitude /= GROUP;
    }
    let start = write_first_group(magnitude as u32, free)?.checked_sub(u32::from(value < 0))?;
    if value < 0 {
        free[start as usize] = b'-';
    }
    Some(start)
}

/// Leaves out the zeros in front. Three pairs that may overlap cover any count of digits but one.
#[inline]
#[target_feature(enable = "bmi1,bmi2")]
fn write_first_group(group: u32, free: &mut [u8]) -> Option<u32> {
    if group < 10 {
        *free.last_mut()? = b'0' + group as u8;
        return Some(free.len() as u32 - 1);
    }
    let padded = spell(group);
    let zeros = (padded ^ (ZEROS << 24 | ZEROS)).trailing_zeros() as usize / 8;
    let (text, last_pair) = (padded >> (8 * zeros), (GROUP_DIGITS - 2).checked_sub(zeros)?);
    let start = free.len().checked_sub(last_pair + 2)?;
    for index in [0, last_pair / 2, last_pair] {
        *free[start + index..].first_chunk_mut()? = ((text >> (8 * index)) as u16).to_le_bytes();
    }
    Some(start as u32)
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

    #[test]
    fn every_triple_is_spelled_in_both_places() {
        for group in (0..1000).map(|triple| triple * 1000 + (999 - triple)) {
            assert_eq!(spell(group).to_le_bytes()[..GROUP_DIGITS], *format!("{group:06}").as_bytes());
        }
    }
}
