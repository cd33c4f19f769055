//! A `jobject` is null or the address of a slot that the collector updates: a native method's argument, a handle of
//! the thread, or a root.

use std::cell::RefCell;

use jni_sys::jobjectRefType::*;

use crate::heap::Ref;
use crate::heap::address_space::ROOTS;
use crate::runtime::{Root, Thread, WeakRoot};

/// Set in the address of a weak root.
const WEAK: usize = 1;

thread_local! {
    /// The handle mark of each `PushLocalFrame`.
    static LOCAL_FRAMES: RefCell<Vec<usize>> = const { RefCell::new(Vec::new()) };
}

#[inline(always)]
pub fn resolve(reference: usize) -> Ref {
    if reference == 0 { Ref::NULL } else { Ref::NULL.get_ref(reference & !WEAK) }
}

#[inline]
pub fn local(thread: &Thread, object: Ref) -> usize {
    object.non_null().map_or(0, |object| thread.handle(object).leak() as usize)
}

pub fn delete_local(thread: &Thread, reference: *mut Ref) {
    thread.release_handle(reference);
}

pub fn push_frame(thread: &Thread) {
    LOCAL_FRAMES.with_borrow_mut(|frames| frames.push(thread.handle_mark()));
}

pub fn pop_frame(thread: &Thread, result: Ref) -> Ref {
    if let Some(mark) = LOCAL_FRAMES.with_borrow_mut(Vec::pop) {
        thread.release_handles(mark);
    }
    result
}

pub fn new_global(_: &Thread, object: Ref) -> Option<usize> {
    object.non_null().map(|object| Root::new(object).address() as usize)
}

pub fn new_weak(_: &Thread, object: Ref) -> Option<usize> {
    object.non_null().map(|object| WeakRoot::new(object).address() as usize | WEAK)
}

pub fn delete_global(_: &Thread, reference: usize) {
    match reference & WEAK {
        _ if !ROOTS.contains(&reference) => {}
        WEAK => WeakRoot::at((reference - WEAK) as u32).free(),
        _ => Root::at(reference as u32).free(),
    }
}

pub fn kind(_: &Thread, reference: usize) -> i32 {
    let kind = match reference & WEAK {
        _ if reference == 0 => JNIInvalidRefType,
        _ if !ROOTS.contains(&reference) => JNILocalRefType,
        WEAK => JNIWeakGlobalRefType,
        _ => JNIGlobalRefType,
    };
    kind as i32
}
