//! `Unsafe`'s loads, stores and atomic updates. A place is an object and an offset, or null and an address.

use std::sync::atomic::Ordering::{Acquire, Release, SeqCst};
use std::sync::atomic::{AtomicU32, AtomicU64, fence};

use super::binding::Table;
use crate::heap::Ref;
use crate::heap::address_space::STATICS;
use crate::runtime::{Result, Thread, known};

pub const NATIVES: Table = crate::natives! {
    "jdk/internal/misc/Unsafe" {
        "getBoolean(Ljava/lang/Object;J)Z" => get_boolean,
        "getByte(Ljava/lang/Object;J)B" => get::<i8>,
        "getChar(Ljava/lang/Object;J)C" => get::<u16>,
        "getShort(Ljava/lang/Object;J)S" => get::<i16>,
        "getInt(Ljava/lang/Object;J)I" => get::<u32>,
        "getLong(Ljava/lang/Object;J)J" => get::<u64>,
        "getFloat(Ljava/lang/Object;J)F" => get::<u32>,
        "getDouble(Ljava/lang/Object;J)D" => get::<u64>,
        "getReference" => get::<Ref>,
        "putBoolean(Ljava/lang/Object;JZ)V" => put::<u8>,
        "putByte(Ljava/lang/Object;JB)V" => put::<u8>,
        "putChar(Ljava/lang/Object;JC)V" => put::<u16>,
        "putShort(Ljava/lang/Object;JS)V" => put::<u16>,
        "putInt(Ljava/lang/Object;JI)V" => put::<u32>,
        "putLong(Ljava/lang/Object;JJ)V" => put::<u64>,
        "putFloat(Ljava/lang/Object;JF)V" => put::<u32>,
        "putDouble(Ljava/lang/Object;JD)V" => put::<u64>,
        "putReference" => put_reference,

        // On x86-64, a volatile load is an ordinary one.
        "getBooleanVolatile" => get_boolean,
        "getByteVolatile" => get::<i8>,
        "getCharVolatile" => get::<u16>,
        "getShortVolatile" => get::<i16>,
        "getIntVolatile" => get::<u32>,
        "getLongVolatile" => get::<u64>,
        "getFloatVolatile" => get::<u32>,
        "getDoubleVolatile" => get::<u64>,
        "getReferenceVolatile" => get::<Ref>,
        "putBooleanVolatile" => put_volatile::<u8>,
        "putByteVolatile" => put_volatile::<u8>,
        "putCharVolatile" => put_volatile::<u16>,
        "putShortVolatile" => put_volatile::<u16>,
        "putIntVolatile" => put_volatile::<u32>,
        "putLongVolatile" => put_volatile::<u64>,
        "putFloatVolatile" => put_volatile::<u32>,
        "putDoubleVolatile" => put_volatile::<u64>,
        "putReferenceVolatile" => |thread: &Thread, this, base, offset, value| _ = swap_reference(thread, this, base, offset, value),

        "compareAndSetInt" => compare_and_set::<u32>,
        "compareAndSetLong" => compare_and_set::<u64>,
        "compareAndSetReference" => compare_and_set::<Ref>,
        "compareAndExchangeInt" => compare_and_exchange::<u32>,
        "compareAndExchangeLong" => compare_and_exchange::<u64>,
        "compareAndExchangeReference" => compare_and_exchange::<Ref>,
        "loadFence" => |_: &Thread| fence(Acquire),
        "storeFence" => |_: &Thread| fence(Release),
        "fullFence" => |_: &Thread| fence(SeqCst),

        // These have bytecode, which takes longer to interpret.
        "getReferenceAcquire" => get::<Ref>,
        "putReferenceRelease" => put_reference,
        "getAndSetReference" => swap_reference,
        "getAndAddInt" => |_: &Thread, _: Ref, base, offset, delta| int(base, offset).fetch_add(delta, SeqCst),
        "getAndAddLong" => |_: &Thread, _: Ref, base, offset, delta| long(base, offset).fetch_add(delta, SeqCst),
        "getCharUnaligned(Ljava/lang/Object;J)C" => get::<u16>,
        "getShortUnaligned(Ljava/lang/Object;J)S" => get::<i16>,
        "getIntUnaligned(Ljava/lang/Object;J)I" => get::<u32>,
        "getLongUnaligned(Ljava/lang/Object;J)J" => get::<u64>,
        "putCharUnaligned(Ljava/lang/Object;JC)V" => put::<u16>,
        "putShortUnaligned(Ljava/lang/Object;JS)V" => put::<u16>,
        "putIntUnaligned(Ljava/lang/Object;JI)V" => put::<u32>,
        "putLongUnaligned(Ljava/lang/Object;JJ)V" => put::<u64>,
    }
};

/// A static field's offset is its address, and its base is null. Libraries that know HotSpot pass the class instead.
#[inline(always)]
fn owner(base: Ref, offset: u64) -> Ref {
    if STATICS.contains(&(offset as usize)) && known::CLASS.is_instance(base) { Ref::NULL } else { base }
}

fn get<T>(thread: &Thread, _: Ref, base: Ref, offset: u64) -> Result<T> {
    // SAFETY: `Unsafe`'s callers answer for the place.
    let value = unsafe { owner(base, offset).field::<T>(offset as usize).read_unaligned() };
    thread.check_asynchronous().map(|()| value)
}

fn get_boolean(thread: &Thread, this: Ref, base: Ref, offset: u64) -> Result<bool> {
    get::<u8>(thread, this, base, offset).map(|byte| byte != 0)
}

fn put<T>(thread: &Thread, _: Ref, base: Ref, offset: u64, value: T) -> Result<()> {
    // SAFETY: `Unsafe`'s callers answer for the place.
    unsafe { owner(base, offset).field::<T>(offset as usize).write_unaligned(value) };
    thread.check_asynchronous()
}

fn put_volatile<T>(thread: &Thread, this: Ref, base: Ref, offset: u64, value: T) -> Result<()> {
    put(thread, this, base, offset, value).map(|()| fence(SeqCst))
}

fn put_reference(_: &Thread, _: Ref, base: Ref, offset: u64, value: Ref) {
    owner(base, offset).set_ref(offset as usize, value);
}

fn int<'a>(base: Ref, offset: u64) -> &'a AtomicU32 {
    // SAFETY: `Unsafe`'s callers answer for the place, and align it for an atomic update.
    unsafe { AtomicU32::from_ptr(owner(base, offset).field(offset as usize)) }
}

fn long<'a>(base: Ref, offset: u64) -> &'a AtomicU64 {
    // SAFETY: as for `int`.
    unsafe { AtomicU64::from_ptr(owner(base, offset).field(offset as usize)) }
}

fn swap_reference(_: &Thread, _: Ref, base: Ref, offset: u64, value: Ref) -> Ref {
    owner(base, offset).mark_card(offset as usize);
    Ref(int(base, offset).swap(value.0, SeqCst))
}

trait Exchangeable: Copy + Eq {
    /// Answers with the value that the place had.
    fn exchange(base: Ref, offset: u64, expected: Self, new: Self) -> Self;
}

impl Exchangeable for u32 {
    fn exchange(base: Ref, offset: u64, expected: u32, new: u32) -> u32 {
        int(base, offset).compare_exchange(expected, new, SeqCst, SeqCst).unwrap_or_else(|found| found)
    }
}

impl Exchangeable for u64 {
    fn exchange(base: Ref, offset: u64, expected: u64, new: u64) -> u64 {
        long(base, offset).compare_exchange(expected, new, SeqCst, SeqCst).unwrap_or_else(|found| found)
    }
}

impl Exchangeable for Ref {
    fn exchange(base: Ref, offset: u64, expected: Ref, new: Ref) -> Ref {
        owner(base, offset).mark_card(offset as usize);
        Ref(u32::exchange(base, offset, expected.0, new.0))
    }
}

fn compare_and_exchange<T: Exchangeable>(_: &Thread, _: Ref, base: Ref, offset: u64, expected: T, new: T) -> T {
    T::exchange(base, offset, expected, new)
}

fn compare_and_set<T: Exchangeable>(_: &Thread, _: Ref, base: Ref, offset: u64, expected: T, new: T) -> bool {
    T::exchange(base, offset, expected, new) == expected
}
