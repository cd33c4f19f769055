//! A `jobject` is null or the address of a slot that the collector updates: a native method's argument, a handle of
//! the thread, or a root.

use std::cell::RefCell;

use jni_sys::jobjectRefType::*;
use jni_sys::{JNI_ERR, JNI_OK};

use crate::heap::Ref;
use crate::heap::address_space::ROOTS;
use crate::runtime::foreign::WEAK;
use crate::runtime::{Root, Thread, WeakRoot};

/// The most local references that native code may ask for, as on `java`. It may make more.
const MOST_ENSURED: i32 = 1 << 16;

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
    object.non_null().map_or(0, |object| thread.leak_handle(object) as usize)
}

pub fn delete_local(thread: &Thread, reference: *mut Ref) {
    thread.release_handle(reference);
}

pub fn ensure_capacity(_: &Thread, capacity: i32) -> i32 {
    if (0..=MOST_ENSURED).contains(&capacity) { JNI_OK } else { JNI_ERR }
}

/// Native code may return without popping its frames. Their marks are then no longer below the top handle.
fn with_frames<T>(thread: &Thread, work: impl FnOnce(&mut Vec<usize>) -> T) -> Option<T> {
    let with_live = |frames: &RefCell<Vec<usize>>| {
        let frames = &mut *frames.borrow_mut();
        while frames.pop_if(|mark| *mark >= thread.handle_mark()).is_some() {}
        work(frames)
    };
    // A library may use JNI in the destructor of a thread's data, and so after this one.
    LOCAL_FRAMES.try_with(with_live).ok()
}

pub fn push_frame(thread: &Thread, capacity: i32) -> i32 {
    let status = ensure_capacity(thread, capacity);
    if status == JNI_OK {
        with_frames(thread, |frames| frames.push(thread.handle_mark()));
        // No frame is empty, so that its mark stays below the top.
        thread.handle(Ref::NULL).leak();
    }
    status
}

pub fn pop_frame(thread: &Thread, result: Ref) -> Ref {
    with_frames(thread, Vec::pop).flatten().inspect(|&mark| thread.release_handles(mark));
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
