//! `Unsafe`'s view of the machine: memory outside the heap, bulk copies, and parking.

use std::time::Duration;

use super::binding::{NonNull, Table};
use super::system::{nothing, since_epoch};
use crate::heap::Ref;
use crate::runtime::{Result, Thread, threads};

pub const NATIVES: Table = crate::natives! {
    "jdk/internal/misc/Unsafe" {
        "registerNatives" => nothing,
        "allocateMemory0" => |thread: &Thread, this, bytes| reallocate(thread, this, 0, bytes),
        "reallocateMemory0" => reallocate,
        "freeMemory0" => free,
        "setMemory0" => fill,
        "copyMemory0" => copy,
        "copySwapMemory0" => copy_swapped,
        "getUncompressedObject" => |_: &Thread, _: Ref, address: u64| Ref::at(Ref::NULL.get::<u64>(address as usize) as usize),
        "getLoadAverage0" => load_average,
        "park" => park,
        "unpark" => unpark,
    }
};

fn reallocate(_: &Thread, _: Ref, address: u64, bytes: u64) -> u64 {
    // SAFETY: `Unsafe`'s callers pass zero or an address that they were given.
    unsafe { libc::realloc(address as _, bytes as usize) as u64 }
}

fn free(_: &Thread, _: Ref, address: u64) {
    // SAFETY: as for `reallocate`.
    unsafe { libc::free(address as _) }
}

fn fill(thread: &Thread, _: Ref, base: Ref, offset: u64, bytes: u64, value: u8) -> Result<()> {
    // SAFETY: `Unsafe`'s callers answer for the range.
    unsafe { base.field::<u8>(offset as usize).write_bytes(value, bytes as usize) };
    thread.check_asynchronous()
}

fn copy(thread: &Thread, _: Ref, from: Ref, from_offset: u64, to: Ref, to_offset: u64, bytes: u64) -> Result<()> {
    // SAFETY: `Unsafe`'s callers answer for both ranges.
    unsafe { std::ptr::copy(from.field::<u8>(from_offset as usize), to.field(to_offset as usize), bytes as usize) };
    thread.check_asynchronous()
}

#[expect(clippy::too_many_arguments, reason = "they are the Java method's")]
fn copy_swapped(
    thread: &Thread,
    this: Ref,
    from: Ref,
    from_offset: u64,
    to: Ref,
    to_offset: u64,
    bytes: u64,
    size: u64,
) -> Result<()> {
    fn swap<const SIZE: usize>(bytes: &mut [u8]) {
        bytes.as_chunks_mut::<SIZE>().0.iter_mut().for_each(|element| element.reverse());
    }
    copy(thread, this, from, from_offset, to, to_offset, bytes)?;
    // SAFETY: the range has just been written.
    let copied = unsafe { std::slice::from_raw_parts_mut(to.field::<u8>(to_offset as usize), bytes as usize) };
    match size {
        2 => swap::<2>(copied),
        4 => swap::<4>(copied),
        _ => swap::<8>(copied),
    }
    Ok(())
}

fn load_average(_: &Thread, _: Ref, NonNull(averages): NonNull, count: i32) -> i32 {
    // SAFETY: the Java method has checked that the array has room.
    unsafe { libc::getloadavg(averages.elements().as_mut_ptr(), count) }
}

/// `time` is in milliseconds since the epoch, or else in nanoseconds from now, where 0 is for ever.
fn park(thread: &Thread, _: Ref, is_absolute: bool, time: i64) {
    let amount = time.max(0) as u64;
    thread.park(match is_absolute {
        true => Some(Duration::from_millis(amount).saturating_sub(since_epoch())),
        false => (time != 0).then(|| Duration::from_nanos(amount)),
    });
}

fn unpark(_: &Thread, _: Ref, object: Ref) {
    if let Some(thread) = object.non_null().and_then(threads::of) {
        thread.unpark();
    }
}
