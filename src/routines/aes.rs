//! AES and its modes, on the round keys that the JDK has expanded.

use std::arch::x86_64::*;
use std::cell::Cell;

use bytemuck::cast;

use super::elements::{cells, elements, groups, not_too_many};
use crate::heap::Ref;
use crate::runtime::known::KnownField;

crate::known_classes! {
    AES = "com/sun/crypto/provider/AESCrypt";
    MODE = "com/sun/crypto/provider/FeedbackCipher";
    CHAINING = "com/sun/crypto/provider/CipherBlockChaining";
    COUNTING = "com/sun/crypto/provider/CounterMode";
}

static ROUND_KEYS: KnownField<Ref> = KnownField::new(&AES, "K");
static CIPHER: KnownField<Ref> = KnownField::new(&MODE, "embeddedCipher");
static LAST_BLOCK: KnownField<Ref> = KnownField::new(&CHAINING, "r");
static COUNTER: KnownField<Ref> = KnownField::new(&COUNTING, "counter");
static KEY_STREAM: KnownField<Ref> = KnownField::new(&COUNTING, "encryptedCounter");
static KEY_STREAM_USED: KnownField<u32> = KnownField::new(&COUNTING, "used");

const SIZE: u32 = 16;
/// Independent blocks go through the rounds this many at a time, which hides the instructions' latency.
const WIDTH: usize = 8;

/// Cells, because the input may be the output.
type Block = Cell<[u8; SIZE as usize]>;

#[inline]
fn blocks<'a>(bytes: Ref, from: u32, count: u32) -> Option<&'a [Block]> {
    groups(bytes, from, count / SIZE).filter(|_| count.is_multiple_of(SIZE))
}

#[inline]
fn only_block<'a>(bytes: Ref) -> Option<&'a Block> {
    blocks(bytes, 0, SIZE)?.first()
}

#[inline]
fn read(block: &Block) -> __m128i {
    cast(block.get())
}

#[inline]
fn write(block: &Block, value: __m128i) {
    block.set(cast(value))
}

/// The keys are big-endian ints. Those for decryption have the last round's first.
struct Keys<'a, const ENCRYPTS: bool> {
    first: [u32; 4],
    middle: &'a [[u32; 4]],
    last: [u32; 4],
}

impl<const ENCRYPTS: bool> Keys<'_, ENCRYPTS> {
    #[inline]
    #[target_feature(enable = "avx2")]
    fn of(cipher: Ref) -> Option<Self> {
        let cipher = Some(cipher).filter(|&cipher| AES.is_instance(cipher))?;
        match *elements(ROUND_KEYS.get(cipher))? {
            [first, ref middle @ .., last] if ENCRYPTS => Some(Keys { first, middle, last }),
            [last, first, ref middle @ ..] => Some(Keys { first, middle, last }),
            _ => None,
        }
    }

    #[inline]
    #[target_feature(enable = "avx2,aes")]
    fn apply<const N: usize>(&self, mut blocks: [__m128i; N]) -> [__m128i; N] {
        let order = _mm_setr_epi8(3, 2, 1, 0, 7, 6, 5, 4, 11, 10, 9, 8, 15, 14, 13, 12);
        let key = |ints: [u32; 4]| _mm_shuffle_epi8(cast(ints), order);
        for block in &mut blocks {
            *block = _mm_xor_si128(*block, key(self.first));
        }
        for &ints in self.middle {
            for block in &mut blocks {
                *block =
                    if ENCRYPTS { _mm_aesenc_si128(*block, key(ints)) } else { _mm_aesdec_si128(*block, key(ints)) };
            }
        }
        let last = key(self.last);
        for block in &mut blocks {
            *block = if ENCRYPTS { _mm_aesenclast_si128(*block, last) } else { _mm_aesdeclast_si128(*block, last) };
        }
        blocks
    }

    /// For each block of the source, `prepare` gives the cipher's input and what to add to its output.
    #[inline]
    #[target_feature(enable = "avx2,aes")]
    fn apply_to_all(&self, source: &[Block], target: &[Block], mut prepare: impl FnMut(__m128i) -> [__m128i; 2]) {
        let ((sources, odd_sources), (targets, odd_targets)) = (source.as_chunks::<WIDTH>(), target.as_chunks());
        for (source, target) in sources.iter().zip(targets) {
            self.apply_to_batch(source, target, &mut prepare);
        }
        for (source, target) in odd_sources.iter().zip(odd_targets) {
            self.apply_to_batch(std::array::from_ref(source), std::array::from_ref(target), &mut prepare);
        }
    }

    #[inline]
    #[target_feature(enable = "avx2,aes")]
    fn apply_to_batch<const N: usize>(
        &self,
        source: &[Block; N],
        target: &[Block; N],
        prepare: &mut impl FnMut(__m128i) -> [__m128i; 2],
    ) {
        let [mut inputs, mut addends] = [[_mm_setzero_si128(); N]; 2];
        for index in 0..N {
            [inputs[index], addends[index]] = prepare(read(&source[index]));
        }
        let outputs = self.apply(inputs);
        for index in 0..N {
            write(&target[index], _mm_xor_si128(outputs[index], addends[index]));
        }
    }
}

#[target_feature(enable = "avx2,aes")]
pub fn block<const ENCRYPTS: bool>(cipher: Ref, source: Ref, from: u32, target: Ref, to: u32) -> Option<()> {
    let [output] = Keys::<ENCRYPTS>::of(cipher)?.apply([read(blocks(source, from, SIZE)?.first()?)]);
    blocks(target, to, SIZE)?.first().map(|block| write(block, output))
}

#[target_feature(enable = "avx2,aes")]
pub fn code_book<const ENCRYPTS: bool>(
    mode: Ref,
    source: Ref,
    from: u32,
    count: u32,
    target: Ref,
    to: u32,
) -> Option<u32> {
    let (source, target) = (blocks(source, from, count)?, blocks(target, to, count)?);
    Keys::<ENCRYPTS>::of(CIPHER.get(mode))?.apply_to_all(source, target, |block| [block, _mm_setzero_si128()]);
    Some(count)
}

#[target_feature(enable = "avx2,aes")]
pub fn chain(mode: Ref, source: Ref, from: u32, count: u32, target: Ref, to: u32) -> Option<u32> {
    let (keys, kept) = (Keys::<true>::of(CIPHER.get(mode))?, only_block(LAST_BLOCK.get(mode))?);
    let mut last = read(kept);
    for (source, target) in blocks(source, from, not_too_many(count)?)?.iter().zip(blocks(target, to, count)?) {
        [last] = keys.apply([_mm_xor_si128(read(source), last)]);
        write(target, last);
    }
    write(kept, last);
    Some(count)
}

#[target_feature(enable = "avx2,aes")]
pub fn unchain(mode: Ref, source: Ref, from: u32, count: u32, target: Ref, to: u32) -> Option<u32> {
    let (keys, kept) = (Keys::<false>::of(CIPHER.get(mode))?, only_block(LAST_BLOCK.get(mode))?);
    let (source, target, mut last) = (blocks(source, from, count)?, blocks(target, to, count)?, read(kept));
    keys.apply_to_all(source, target, |block| [block, std::mem::replace(&mut last, block)]);
    write(kept, last);
    Some(count)
}

/// Counter mode: the rest of the last key block, whole blocks, and the start of a new one.
#[target_feature(enable = "avx2,aes")]
pub fn count(mode: Ref, source: Ref, from: u32, count: u32, target: Ref, to: u32) -> Option<u32> {
    let keys = Keys::<true>::of(CIPHER.get(mode))?;
    let (kept, stream) = (only_block(COUNTER.get(mode))?, only_block(KEY_STREAM.get(mode))?);
    let (input, output) = (cells::<u8>(source, from, count)?, cells::<u8>(target, to, count)?);
    let mut used = KEY_STREAM_USED.get(mode);
    let head = count.min(SIZE.checked_sub(used)?);
    let whole = (count - head) / SIZE * SIZE;
    let (sources, targets) = (blocks(source, from + head, whole)?, blocks(target, to + head, whole)?);

    let reverse = |block| _mm_shuffle_epi8(block, _mm_set_epi8(0, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 13, 14, 15));
    let mut counter = reverse(read(kept));
    // A carry into the counter's upper half is left to the JDK.
    (_mm_cvtsi128_si64(counter) as u64).checked_add(count.div_ceil(SIZE).into())?;
    let mut next = || {
        let following = _mm_add_epi64(counter, _mm_set_epi64x(0, 1));
        reverse(std::mem::replace(&mut counter, following))
    };
    let use_stream = |indices: std::ops::Range<u32>, used: u32| {
        for (index, key) in indices.clone().zip(&stream.get()[used as usize..]) {
            output[index as usize].set(input[index as usize].get() ^ key);
        }
        used + indices.len() as u32
    };
    used = use_stream(0..head, used);
    keys.apply_to_all(sources, targets, |block| [next(), block]);
    if head + whole < count {
        write(stream, keys.apply([next()])[0]);
        used = use_stream(head + whole..count, 0);
    }
    write(kept, reverse(counter));
    KEY_STREAM_USED.set(mode, used);
    Some(count)
}
