//! The checksum of a snapshot's file.
//!
//! It is the sum of a hash of each block, so that two threads can share the blocks. They read into a small buffer:
//! hashing the mapped pages would make all of them resident.

use std::fs::File;
use std::os::unix::fs::FileExt;
use std::sync::atomic::AtomicUsize;
use std::sync::atomic::Ordering::Relaxed;
use std::{io, thread};

use twox_hash::XxHash3_64;

/// It fits the processor's second-level cache.
const BLOCK: usize = 64 << 10;

/// Covers the bytes from an offset to the end.
pub fn checksum(file: &File, from: usize) -> io::Result<u64> {
    let (next, end) = (AtomicUsize::new(from), file.metadata()?.len() as usize);
    let sum_blocks = || {
        let (mut sum, mut buffer) = (0u64, vec![0; BLOCK]);
        while let start = next.fetch_add(BLOCK, Relaxed)
            && start < end
        {
            let block = &mut buffer[..BLOCK.min(end - start)];
            file.read_exact_at(block, start as u64)?;
            // With its place as the seed, a block counts differently anywhere else.
            sum = sum.wrapping_add(XxHash3_64::oneshot_with_seed(start as u64, block));
        }
        io::Result::Ok(sum)
    };
    thread::scope(|scope| {
        let helper = thread::Builder::new().spawn_scoped(scope, sum_blocks);
        let own = sum_blocks()?;
        let helped = helper.map_or(Ok(0), |helper| helper.join().expect("hashing does not panic"))?;
        Ok(own.wrapping_add(helped))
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
