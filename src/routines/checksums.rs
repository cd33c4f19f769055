//! CRC-32, CRC-32C and Adler-32.

use std::arch::x86_64::{_mm_crc32_u8, _mm_crc32_u64};

use super::elements::part;
use crate::heap::Ref;

/// Where bytes are: in an array, or from an address on.
pub trait Bytes {
    fn part<'a>(self, from: u32, count: u32) -> Option<&'a [u8]>;
}

impl Bytes for Ref {
    fn part<'a>(self, from: u32, count: u32) -> Option<&'a [u8]> {
        part(self, from, count)
    }
}

impl Bytes for u64 {
    fn part<'a>(self, from: u32, count: u32) -> Option<&'a [u8]> {
        let start = self + u64::from(from);
        // SAFETY: the JDK passes a range of a direct buffer that it keeps alive.
        (start != 0).then(|| unsafe { std::slice::from_raw_parts(start as *const u8, count as usize) })
    }
}

pub fn crc32<B: Bytes>(sum: u32, bytes: B, from: u32, count: u32) -> Option<u32> {
    let mut hasher = crc32fast::Hasher::new_with_initial(sum);
    hasher.update(bytes.part(from, count)?);
    Some(hasher.finalize())
}

pub fn crc32_of_byte(sum: u32, byte: u8) -> Option<u32> {
    Some(!(zlib_rs::crc32::get_crc_table()[usize::from(!sum as u8 ^ byte)] ^ !sum >> 8))
}

/// The JDK keeps this sum inverted, as the instructions do. The library is faster only where it can run three at once.
#[inline]
#[target_feature(enable = "avx2")]
pub fn crc32c<B: Bytes>(sum: u32, bytes: B, from: u32, end: u32) -> Option<u32> {
    const LONG: usize = 768;
    let bytes = bytes.part(from, end.checked_sub(from)?)?;
    if bytes.len() >= LONG {
        return Some(!crc32c::crc32c_append(!sum, bytes));
    }
    let (words, rest) = bytes.as_chunks();
    let sum = words.iter().fold(sum.into(), |sum, &word| _mm_crc32_u64(sum, u64::from_le_bytes(word)));
    Some(rest.iter().fold(sum as u32, |sum, &byte| _mm_crc32_u8(sum, byte)))
}

pub fn adler32<B: Bytes>(sum: u32, bytes: B, from: u32, count: u32) -> Option<u32> {
    Some(zlib_rs::adler32::adler32(sum, bytes.part(from, count)?))
}
