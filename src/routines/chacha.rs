//! The key stream of ChaCha20 (RFC 8439), with a block in each lane of a vector.

use std::arch::x86_64::*;

use bytemuck::cast;

use super::elements::{elements, elements_mut};
use crate::heap::Ref;

const LANES: usize = 8;
const WORDS: usize = 16;
const COUNTER: usize = 12;
const CONSTANT: [u8; 16] = *b"expand 32-byte k";

#[inline]
#[target_feature(enable = "avx2")]
fn mix<const LEFT: i32, const RIGHT: i32>(words: &mut [__m256i; WORDS], [sum, addend, rotated]: [usize; 3]) {
    words[sum] = _mm256_add_epi32(words[sum], words[addend]);
    let bits = _mm256_xor_si256(words[rotated], words[sum]);
    words[rotated] = _mm256_or_si256(_mm256_slli_epi32::<LEFT>(bits), _mm256_srli_epi32::<RIGHT>(bits));
}

#[inline]
#[target_feature(enable = "avx2")]
fn quarter_round(words: &mut [__m256i; WORDS], [a, b, c, d]: [usize; 4]) {
    mix::<16, 16>(words, [a, b, d]);
    mix::<12, 20>(words, [c, d, b]);
    mix::<8, 24>(words, [a, b, d]);
    mix::<7, 25>(words, [c, d, b]);
}

/// Makes the blocks from the state's counter on, and answers with the count of their bytes.
#[target_feature(enable = "avx2")]
pub fn blocks(state: Ref, stream: Ref) -> Option<u32> {
    let mut state = *elements::<u32>(state)?.first_chunk::<WORDS>()?;
    let stream = elements_mut::<[u32; WORDS]>(stream)?.first_chunk_mut::<LANES>()?;
    *state.first_chunk_mut()? = cast::<_, [u32; 4]>(CONSTANT);
    let mut start = state.map(|word| _mm256_set1_epi32(word as i32));
    start[COUNTER] = _mm256_add_epi32(start[COUNTER], _mm256_setr_epi32(0, 1, 2, 3, 4, 5, 6, 7));
    let mut words = start;
    for _ in 0..10 {
        for first in 0..4 {
            quarter_round(&mut words, [first, 4 + first, 8 + first, 12 + first]);
        }
        for first in 0..4 {
            quarter_round(&mut words, [first, 4 + (first + 1) % 4, 8 + (first + 2) % 4, 12 + (first + 3) % 4]);
        }
    }
    for index in 0..WORDS {
        let lanes: [u32; LANES] = cast(_mm256_add_epi32(words[index], start[index]));
        stream.iter_mut().zip(lanes).for_each(|(block, word)| block[index] = word);
    }
    Some(size_of_val(stream) as u32)
}
