//! The compression functions of message digests, and GCM's hash.

use std::arch::x86_64::*;

use bytemuck::{Pod, cast};
use polyval::hazmat::FieldElement;
use polyval::universal_hash::UniversalHash;
use polyval::{Block, Polyval};

use super::elements::{elements, elements_mut, not_too_many, part};
use crate::heap::Ref;
use crate::runtime::known::KnownField;
use crate::runtime::{Class, ClassRef};

crate::known_classes! {
    MD5 = "sun/security/provider/MD5";
    SHA1 = "sun/security/provider/SHA";
    SHA256 = "sun/security/provider/SHA2";
    SHA512 = "sun/security/provider/SHA5";
}

static MD5_STATE: KnownField<Ref> = KnownField::new(&MD5, "state");
static SHA1_STATE: KnownField<Ref> = KnownField::new(&SHA1, "state");
static SHA256_STATE: KnownField<Ref> = KnownField::new(&SHA256, "state");
static SHA512_STATE: KnownField<Ref> = KnownField::new(&SHA512, "state");

pub fn compress_block(digest: Ref, bytes: Ref, from: u32) -> Option<()> {
    compress_blocks(digest, bytes, from, from).map(drop)
}

/// Takes in the blocks that start from `from` up to `last`, and answers with the index after them.
pub fn compress_blocks(digest: Ref, bytes: Ref, from: u32, last: u32) -> Option<u32> {
    let blocks = Blocks { bytes, from, last };
    let is_named = |class: ClassRef| {
        if class.name == MD5.name.as_bytes() {
            blocks.compress(MD5_STATE.get(digest), md5::block_api::compress)
        } else if class.name == SHA1.name.as_bytes() {
            blocks.compress(SHA1_STATE.get(digest), sha1::block_api::compress)
        } else if class.name == SHA256.name.as_bytes() {
            blocks.compress(SHA256_STATE.get(digest), sha2::block_api::compress256)
        } else if class.name == SHA512.name.as_bytes() {
            blocks.compress(SHA512_STATE.get(digest), sha2::block_api::compress512)
        } else {
            None
        }
    };
    // By name, because asking for a class that is not loaded takes a lock each time.
    Class::of(digest).ancestry().find_map(is_named)
}

struct Blocks {
    bytes: Ref,
    from: u32,
    last: u32,
}

impl Blocks {
    fn compress<Word: Pod, const WORDS: usize, const SIZE: usize>(
        &self,
        state: Ref,
        compress: fn(&mut [Word; WORDS], &[[u8; SIZE]]),
    ) -> Option<u32> {
        let count = (not_too_many(self.last.checked_sub(self.from)?)? / SIZE as u32 + 1) * SIZE as u32;
        compress(elements_mut(state)?.first_chunk_mut()?, part(self.bytes, self.from, count)?.as_chunks().0);
        Some(self.from + count)
    }
}

/// GHASH is POLYVAL on reversed blocks (RFC 8452, appendix A), which vectors reverse quickly. The hash cannot be given a
/// state to start from, but adding the state to the first block has the same effect.
#[target_feature(enable = "avx2")]
pub fn ghash(bytes: Ref, from: u32, blocks: u32, state: Ref, key: Ref) -> Option<()> {
    const BATCH: usize = 16;
    let reversed = |longs: Ref| elements::<u64>(longs)?.first_chunk().map(|&[high, low]| cast([low, high]));
    let (blocks, _) = part::<u8>(bytes, from, blocks.checked_mul(16)?)?.as_chunks::<16>();
    if blocks.is_empty() {
        return Some(());
    }
    let key: [u8; 16] = reversed(key)?;
    let (mut hash, mut addend) = (Polyval::new(&FieldElement::from(key).mulx().into()), cast(reversed(state)?));
    let (order, mut buffer) = (_mm_set_epi8(0, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 13, 14, 15), [[0; 16]; BATCH]);
    for batch in blocks.chunks(BATCH) {
        for (place, &block) in buffer.iter_mut().zip(batch) {
            *place = cast(_mm_xor_si128(_mm_shuffle_epi8(cast(block), order), addend));
            addend = _mm_setzero_si128();
        }
        hash.update(Block::cast_slice_from_core(&buffer[..batch.len()]));
    }
    let [low, high]: [u64; 2] = cast(hash.finalize().0);
    *elements_mut(state)?.first_chunk_mut()? = [high, low];
    Some(())
}
