//! Native methods so short that the call of an ordinary native would be most of their time, and a pause for locks.

use crate::heap::Ref;
use crate::runtime::{monitor, threads};

pub fn nano_time() -> Option<i64> {
    Some(threads::nano_time())
}

pub fn current_millis() -> Option<i64> {
    Some(threads::clock_nanos(libc::CLOCK_REALTIME) / 1_000_000)
}

/// The constructor, which does nothing, of the node with which a thread queues for a lock. The thread tries for the lock
/// several times more before it parks, and two that keep winning those tries only pass a cache line to and fro.
pub fn before_queueing(_node: Ref) -> Option<()> {
    monitor::back_off();
    Some(())
}

pub fn copy_memory(_unsafe: Ref, source: Ref, from: u64, target: Ref, to: u64, bytes: u64) -> Option<()> {
    // SAFETY: `Unsafe`'s callers answer for both ranges.
    unsafe { std::ptr::copy(source.field::<u8>(from as usize), target.field(to as usize), bytes as usize) };
    Some(())
}
