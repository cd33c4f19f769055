//! The compression functions of message digests, and GCM's hash.

use bytemuck::{Pod, cast};
use ghash::GHash;
use ghash::universal_hash::UniversalHash;

use super::scan::{elements, part};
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
        let count = (self.last.checked_sub(self.from)? / SIZE as u32 + 1).checked_mul(SIZE as u32)?;
        compress(elements(state)?.first_chunk_mut()?, part(self.bytes, self.from, count)?.as_chunks().0);
        Some(self.from + count)
    }
}

/// The hash cannot be given a state to start from, but adding the state to the first block has the same effect.
pub fn ghash(bytes: Ref, from: u32, blocks: u32, state: Ref, key: Ref) -> Option<()> {
    let block = |longs: Ref| Some(cast::<_, [u8; 16]>(elements::<u64>(longs)?.first_chunk::<2>()?.map(u64::to_be)));
    let (blocks, _) = ghash::Block::slice_as_chunks(part(bytes, from, blocks.checked_mul(16)?)?);
    let Some((first, rest)) = blocks.split_first() else { return Some(()) };
    let (mut hash, before) = (GHash::new(&block(key)?.into()), block(state)?);
    hash.update(&[ghash::Block::from_fn(|index| first[index] ^ before[index])]);
    hash.update(rest);
    *elements(state)?.first_chunk_mut()? = cast::<_, [u64; 2]>(hash.finalize().0).map(u64::from_be);
    Some(())
}
