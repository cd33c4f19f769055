//! Copying bytes. Most copies are of words, whose lengths would have the C library's many cases mispredict.

use std::arch::x86_64::__m128i;

/// Reads all the pieces before it writes any.
///
/// # Safety
/// Each piece lies within both ranges.
#[inline(always)]
unsafe fn move_pieces<Piece, const N: usize>(to: *mut u8, from: *const u8, offsets: [usize; N]) {
    // SAFETY: the caller's promise.
    unsafe {
        let pieces = offsets.map(|offset| from.add(offset).cast::<Piece>().read_unaligned());
        offsets
            .into_iter()
            .zip(pieces)
            .for_each(|(offset, piece)| to.add(offset).cast::<Piece>().write_unaligned(piece));
    }
}

/// `memmove`, for elements of one byte. Pieces overlap, so that one case serves many lengths.
///
/// # Safety
/// Both ranges are valid for `count` bytes.
pub unsafe extern "sysv64" fn move_bytes(to: *mut u8, from: *const u8, count: usize) {
    let step = count / 8 * 4;
    // SAFETY: no piece ends past `count`.
    unsafe {
        match count {
            33.. => from.copy_to(to, count),
            16.. => move_pieces::<__m128i, 2>(to, from, [0, count - 16]),
            4.. => move_pieces::<u32, 4>(to, from, [0, step, count - 4 - step, count - 4]),
            1.. => move_pieces::<u8, 3>(to, from, [0, count / 2, count - 1]),
            0 => {}
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn ranges_may_overlap_either_way() {
        let original: [u8; 64] = std::array::from_fn(|index| index as u8);
        for (to, count) in (0..=24).flat_map(|to| (0..=36).map(move |count| (to, count))) {
            let (mut actual, mut expected) = (original, original);
            expected.copy_within(12..12 + count, to);
            let start = actual.as_mut_ptr();
            // SAFETY: both ranges lie in the array.
            unsafe { move_bytes(start.add(to), start.add(12), count) };
            assert_eq!(actual, expected, "{count} bytes to {to}");
        }
    }
}
