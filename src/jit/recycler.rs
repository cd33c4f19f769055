//! The process's allocator: the system's, except that a compiler thread keeps the blocks that it frees for its next
//! allocations. A compilation makes and drops hundreds of vectors, and `malloc` took a seventh of its time.

use std::alloc::{GlobalAlloc, Layout, System};
use std::cell::Cell;
use std::ptr::{NonNull, null_mut};

/// A bin holds blocks of at least two to the power of its number.
const BINS: usize = 17;
const LARGEST: usize = 1 << (BINS - 1);
/// The size of the smallest block, and the alignment of all that `malloc` makes.
const GRAIN: usize = 16;
const BYTES_IN_A_BIN: usize = 256 << 10;

pub struct Recycler;

/// A list through the first words of blocks that came from `malloc`, and that nothing else uses.
struct Bin {
    first: Cell<*mut u8>,
    /// How many more it takes.
    room: Cell<usize>,
}

thread_local! {
    static IS_RECYCLING: Cell<bool> = const { Cell::new(false) };
    static OWN_BINS: [Bin; BINS] = const { [const { Bin { first: Cell::new(null_mut()), room: Cell::new(0) } }; _] };
}

/// For a thread that never ends, since what it keeps is never given back.
pub fn start_recycling() {
    OWN_BINS.with(|bins| bins.iter().enumerate().for_each(|(number, bin)| bin.room.set(BYTES_IN_A_BIN >> number)));
    IS_RECYCLING.set(true);
}

fn is_recycled(layout: Layout) -> bool {
    IS_RECYCLING.get() && layout.size() <= LARGEST && layout.align() <= GRAIN
}

impl Bin {
    fn take(&self) -> Option<NonNull<u8>> {
        let block = NonNull::new(self.first.get())?;
        // SAFETY: the type's invariant.
        self.first.set(unsafe { block.cast().read() });
        self.room.update(|room| room + 1);
        Some(block)
    }
}

// SAFETY: every block comes from the system's allocator, which is `malloc` and needs no size to free or resize one.
// A block is handed out again only after it was freed, and only for a size that it has.
unsafe impl GlobalAlloc for Recycler {
    #[inline]
    unsafe fn alloc(&self, layout: Layout) -> *mut u8 {
        if !is_recycled(layout) {
            // SAFETY: the caller's promise.
            return unsafe { System.alloc(layout) };
        }
        let size = layout.size().max(GRAIN).next_power_of_two();
        let kept = OWN_BINS.with(|bins| bins[size.ilog2() as usize].take());
        // SAFETY: any size may be asked for.
        kept.map_or_else(|| unsafe { libc::malloc(size) }.cast(), NonNull::as_ptr)
    }

    #[inline]
    unsafe fn dealloc(&self, block: *mut u8, layout: Layout) {
        // SAFETY: the block is one of `malloc`'s, aligned and with room for a pointer, and the caller gives it up.
        unsafe {
            // Another thread may have allocated it, with just the size that it asked for.
            let number = is_recycled(layout).then(|| libc::malloc_usable_size(block.cast()).ilog2() as usize);
            OWN_BINS.with(|bins| match number.and_then(|number| bins.get(number)).filter(|bin| bin.room.get() > 0) {
                Some(bin) => {
                    block.cast::<*mut u8>().write(bin.first.replace(block));
                    bin.room.update(|room| room - 1);
                }
                None => System.dealloc(block, layout),
            })
        }
    }

    #[inline]
    unsafe fn alloc_zeroed(&self, layout: Layout) -> *mut u8 {
        // SAFETY: the caller's promise, and a new block has the layout's size.
        unsafe {
            if !is_recycled(layout) {
                return System.alloc_zeroed(layout);
            }
            NonNull::new(self.alloc(layout))
                .inspect(|block| block.write_bytes(0, layout.size()))
                .map_or(null_mut(), NonNull::as_ptr)
        }
    }

    #[inline]
    unsafe fn realloc(&self, block: *mut u8, layout: Layout, size: usize) -> *mut u8 {
        // SAFETY: the caller's promises, and both blocks have the bytes that are copied.
        unsafe {
            let wanted = Layout::from_size_align_unchecked(size, layout.align());
            if !is_recycled(wanted) {
                return System.realloc(block, layout, size);
            }
            let moved = self.alloc(wanted);
            if !moved.is_null() {
                moved.copy_from_nonoverlapping(block, layout.size().min(size));
                self.dealloc(block, layout);
            }
            moved
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn blocks_keep_their_contents_and_are_used_again() {
        let mut random = fastrand::Rng::with_seed(1);
        let mut any_layout = move || {
            let size = 1 + (random.usize(..4 * LARGEST) >> random.u32(..18));
            Layout::from_size_align(size, 1 << random.u32(..7)).unwrap()
        };
        // SAFETY: each block is used within its layout, and freed once.
        unsafe {
            let filled = |layout: Layout| {
                let block = Recycler.alloc_zeroed(layout);
                assert!(block.addr().is_multiple_of(layout.align()));
                let bytes = std::slice::from_raw_parts_mut(block, layout.size());
                assert!(bytes.iter().all(|&byte| byte == 0));
                bytes.fill(layout.size() as u8);
                (block, layout)
            };
            // The first blocks are made as another thread would make them.
            let mut blocks: Vec<_> = (0..50).map(|_| filled(any_layout())).collect();
            start_recycling();
            for round in 0..2000 {
                let (block, layout) = std::mem::replace(&mut blocks[round % 50], filled(any_layout()));
                let resized = Layout::from_size_align(any_layout().size(), layout.align()).unwrap();
                let block = Recycler.realloc(block, layout, resized.size());
                let kept = std::slice::from_raw_parts(block, layout.size().min(resized.size()));
                assert!(kept.iter().all(|&byte| byte == layout.size() as u8));
                Recycler.dealloc(block, resized);
            }
            let [small, large] = [Layout::new::<[u8; 5000]>(), Layout::new::<[u8; 8192]>()];
            let block = Recycler.alloc(small);
            Recycler.dealloc(block, small);
            assert_eq!(Recycler.alloc(large), block);
        }
    }
}
