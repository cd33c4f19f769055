//! The key stream of ChaCha20 (RFC 8439). A vector holds the same row of two blocks.

use std::arch::x86_64::*;

use bytemuck::cast;

use super::elements::{elements, elements_mut};
use crate::heap::Ref;

/// So many pairs of blocks take hardly longer than one, whose steps each wait for the one before.
const PAIRS: usize = 3;
const CONSTANT: [u8; 16] = *b"expand 32-byte k";

type Rows = [__m256i; 4];

#[inline]
#[target_feature(enable = "avx2")]
fn mix<const LEFT: i32, const RIGHT: i32>(sum: &mut __m256i, addend: __m256i, rotated: &mut __m256i) {
    *sum = _mm256_add_epi32(*sum, addend);
    let bits = _mm256_xor_si256(*rotated, *sum);
    *rotated = _mm256_or_si256(_mm256_slli_epi32::<LEFT>(bits), _mm256_srli_epi32::<RIGHT>(bits));
}

/// Mixes the columns, and then shuffles the second and the fourth row as given, and the third by half. That turns
/// diagonals into columns, or back.
#[inline]
#[target_feature(enable = "avx2")]
fn round<const SECOND: i32, const FOURTH: i32>([mut a, mut b, mut c, mut d]: Rows) -> Rows {
    mix::<16, 16>(&mut a, b, &mut d);
    mix::<12, 20>(&mut c, d, &mut b);
    mix::<8, 24>(&mut a, b, &mut d);
    mix::<7, 25>(&mut c, d, &mut b);
    [a, _mm256_shuffle_epi32::<SECOND>(b), _mm256_shuffle_epi32::<0b01_00_11_10>(c), _mm256_shuffle_epi32::<FOURTH>(d)]
}

/// Makes the blocks from the state's counter on, and answers with the count of their bytes.
#[target_feature(enable = "avx2")]
pub fn blocks(state: Ref, stream: Ref) -> Option<u32> {
    const LEFT: i32 = 0b00_11_10_01;
    const RIGHT: i32 = 0b10_01_00_11;
    let [_, key, more_key, position] = *elements::<[u32; 4]>(state)?.first_chunk()?;
    let stream = elements_mut::<[[[u32; 4]; 4]; 2]>(stream)?.first_chunk_mut::<PAIRS>()?;
    let start = |pair: usize| -> Rows {
        let later = _mm256_setr_epi32(2 * pair as i32, 0, 0, 0, 2 * pair as i32 + 1, 0, 0, 0);
        [cast([CONSTANT; 2]), cast([key; 2]), cast([more_key; 2]), _mm256_add_epi32(cast([position; 2]), later)]
    };
    let mut pairs: [Rows; PAIRS] = std::array::from_fn(start);
    for _ in 0..10 {
        for rows in &mut pairs {
            *rows = round::<RIGHT, LEFT>(round::<LEFT, RIGHT>(*rows));
        }
    }
    for (pair, [first, second]) in stream.iter_mut().enumerate() {
        for row in 0..4 {
            [first[row], second[row]] = cast(_mm256_add_epi32(pairs[pair][row], start(pair)[row]));
        }
    }
    Some(size_of_val(stream) as u32)
}
