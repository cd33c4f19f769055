//! Checksums and Base64.

use std::arch::x86_64::{_mm_crc32_u8, _mm_crc32_u64};

use base64::Engine;
use base64::engine::Avx2;
use base64::engine::general_purpose::NO_PAD;

use super::elements::{elements_mut, part, part_mut};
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

fn alphabet(is_url: bool) -> &'static Avx2 {
    // SAFETY: routines run only where there is AVX2.
    static ENGINES: [Avx2; 2] = unsafe { [Avx2::standard_unchecked(NO_PAD), Avx2::url_safe_unchecked(NO_PAD)] };
    &ENGINES[usize::from(is_url)]
}

/// The JDK passes whole groups of three bytes.
pub fn to_base64(_: Ref, source: Ref, from: u32, end: u32, target: Ref, to: u32, is_url: bool) -> Option<()> {
    let bytes = source.part(from, end.checked_sub(from)?).filter(|_| source != target)?;
    alphabet(is_url).encode_slice(bytes, elements_mut(target)?.get_mut(to as usize..)?).ok().map(drop)
}

/// Decodes groups of four up to the one with the padding, and answers with the number of bytes that they make.
#[expect(clippy::too_many_arguments, reason = "they are the Java method's")]
pub fn from_base64(
    _: Ref,
    source: Ref,
    from: u32,
    end: u32,
    target: Ref,
    to: u32,
    is_url: bool,
    is_mime: bool,
) -> Option<u32> {
    let text = source.part(from, end.checked_sub(from)? & !3).filter(|_| !is_mime && source != target)?;
    let text = if text.ends_with(b"=") { &text[..text.len() - 4] } else { text };
    let count = text.len() as u32 / 4 * 3;
    alphabet(is_url).decode_slice(text, part_mut(target, to, count)?).ok().map(|_| count)
}
