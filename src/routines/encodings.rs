//! Base64. The library takes long to get going, so the few groups of a short input are looked up here.

use base64::Engine;
use base64::engine::Avx2;
use base64::engine::general_purpose::NO_PAD;

use super::elements::{part, part_mut};
use crate::heap::Ref;

/// The library's vectors hold more groups than this.
const FEW_GROUPS: usize = 7;

struct Alphabet {
    engine: Avx2,
    letters: [u8; 64],
    /// -1 for what is no letter.
    values: [i8; 256],
}

impl Alphabet {
    const fn new(engine: Avx2, last: [u8; 2]) -> Alphabet {
        let mut letters = *b"ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789??";
        [letters[62], letters[63]] = last;
        let (mut values, mut value) = ([-1; 256], 0);
        while value < letters.len() {
            values[letters[value] as usize] = value as i8;
            value += 1;
        }
        Alphabet { engine, letters, values }
    }

    #[inline]
    fn of(is_url: bool) -> &'static Alphabet {
        // SAFETY: routines run only where there is AVX2.
        static BOTH: [Alphabet; 2] = unsafe {
            [
                Alphabet::new(Avx2::standard_unchecked(NO_PAD), *b"+/"),
                Alphabet::new(Avx2::url_safe_unchecked(NO_PAD), *b"-_"),
            ]
        };
        &BOTH[usize::from(is_url)]
    }
}

/// The JDK passes whole groups of three bytes.
#[inline]
pub fn to_base64(_: Ref, source: Ref, from: u32, end: u32, target: Ref, to: u32, is_url: bool) -> Option<()> {
    let bytes = part(source, from, end.checked_sub(from)?).filter(|_| source != target)?;
    let (groups, alphabet) = (bytes.as_chunks().0, Alphabet::of(is_url));
    let text = part_mut(target, to, groups.len() as u32 * 4)?;
    if groups.len() > FEW_GROUPS {
        return alphabet.engine.encode_slice(bytes, text).ok().map(drop);
    }
    for (&[first, second, third], letters) in groups.iter().zip(text.as_chunks_mut().0) {
        let bits = u32::from_be_bytes([0, first, second, third]) as usize;
        *letters = [18, 12, 6, 0].map(|shift| alphabet.letters[bits >> shift & 63]);
    }
    Some(())
}

/// Decodes groups of four up to the one with the padding, and answers with the number of bytes that they make.
#[inline]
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
    let text = part::<u8>(source, from, end.checked_sub(from)? & !3).filter(|_| !is_mime && source != target)?;
    let text = if text.ends_with(b"=") { &text[..text.len() - 4] } else { text };
    let (groups, count, alphabet) = (text.as_chunks::<4>().0, text.len() as u32 / 4 * 3, Alphabet::of(is_url));
    let bytes = part_mut(target, to, count)?;
    if groups.len() > FEW_GROUPS {
        return alphabet.engine.decode_slice(text, bytes).ok().map(|_| count);
    }
    for (letters, group) in groups.iter().zip(bytes.as_chunks_mut().0) {
        let bits = letters.iter().fold(0, |bits, &letter| bits << 6 | i32::from(alphabet.values[usize::from(letter)]));
        let [0, bytes @ ..] = bits.to_be_bytes() else { return None };
        *group = bytes;
    }
    Some(count)
}
