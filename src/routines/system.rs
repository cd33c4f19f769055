//! Native methods so short that the call of an ordinary native would be most of their time.

use crate::heap::Ref;
use crate::runtime::threads;

pub fn nano_time() -> Option<i64> {
    Some(threads::nano_time())
}

pub fn current_millis() -> Option<i64> {
    Some(threads::clock_nanos(libc::CLOCK_REALTIME) / 1_000_000)
}

pub fn copy_memory(_unsafe: Ref, source: Ref, from: u64, target: Ref, to: u64, bytes: u64) -> Option<()> {
    // SAFETY: `Unsafe`'s callers answer for both ranges.
    unsafe { std::ptr::copy(source.field::<u8>(from as usize), target.field(to as usize), bytes as usize) };
    Some(())
}
