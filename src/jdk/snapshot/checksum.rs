//! The checksum of a snapshot's file.
//!
//! The file is read through a small buffer: hashing the mapped pages would make all of them resident.

use std::fs::File;
use std::io;
use std::os::unix::fs::FileExt;

use twox_hash::XxHash3_64;

/// A quarter of this, or four times as much, is slower.
const BLOCK: usize = 64 << 10;

/// Covers the bytes from an offset in the first block to the end. Each block's hash is the seed of the next.
pub fn checksum(file: &File, from: usize) -> io::Result<u64> {
    let (end, mut buffer) = (file.metadata()?.len() as usize, vec![0; BLOCK]);
    (0..end).step_by(BLOCK).try_fold(0, |hash, start| {
        let block = &mut buffer[..BLOCK.min(end - start)];
        file.read_exact_at(block, start as u64)?;
        Ok(XxHash3_64::oneshot_with_seed(hash, &block[from.saturating_sub(start).min(block.len())..]))
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    fn of(bytes: &[u8]) -> u64 {
        let file = tempfile::tempfile().unwrap();
        file.write_all_at(bytes, 0).unwrap();
        checksum(&file, 0).unwrap()
    }

    #[test]
    fn notices_a_flipped_bit_and_exchanged_blocks() {
        let mut random = fastrand::Rng::with_seed(1);
        let good: Vec<u8> = (0..3 * BLOCK + 5).map(|_| random.u8(..)).collect();
        assert_eq!(of(&good), of(&good));
        for index in [0, BLOCK - 1, BLOCK, 2 * BLOCK + 7, good.len() - 1] {
            let mut bad = good.clone();
            bad[index] ^= 1;
            assert_ne!(of(&bad), of(&good), "{index}");
        }
        assert_ne!(of(&[&good[BLOCK..2 * BLOCK], &good[..BLOCK], &good[2 * BLOCK..]].concat()), of(&good));
    }
}
