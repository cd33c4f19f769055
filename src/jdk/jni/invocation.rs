//! The `JavaVM` table, through which native code gets its `JNIEnv` and attaches threads of its own.

use std::cell::Cell;
use std::sync::LazyLock;

use jni_sys::*;

use super::boundary::{Text, enter, unsupported, write_out};
use super::{references, table};
use crate::heap::Ref;
use crate::jdk::boot;
use crate::runtime::known::{self, KnownMethod};
use crate::runtime::threads::{self, Visitor};
use crate::runtime::{Result, Root, Thread, monitor, release, stack, text};

static NEXT_THREAD_NUMBER: KnownMethod = KnownMethod::new(&known::THREAD, "nextThreadNum", "()I");

thread_local! {
    /// Set if native code has attached this thread, and so may detach it.
    static VISITOR: Cell<Option<Visitor>> = const { Cell::new(None) };
}

/// The `JavaVM*`.
pub fn java_vm() -> usize {
    static VM: LazyLock<Box<[usize; 8]>> = LazyLock::new(|| {
        let reserved = std::ptr::null();
        let (attach, attach_daemon) = (attach::<false> as *const (), attach::<true> as *const ());
        Box::new(
            [reserved, reserved, reserved, destroy as _, attach, detach as _, get_env as _, attach_daemon]
                .map(|entry| entry as usize),
        )
    });
    std::ptr::from_ref::<Box<_>>(&VM) as usize
}

pub fn is_supported(version: jint) -> bool {
    let early = [JNI_VERSION_1_1, JNI_VERSION_1_2, JNI_VERSION_1_4, JNI_VERSION_1_6, JNI_VERSION_1_8, JNI_VERSION_9];
    let late = [JNI_VERSION_10, JNI_VERSION_19, JNI_VERSION_20, JNI_VERSION_21, JNI_VERSION_24];
    early.contains(&version) || late.contains(&version) && version <= release().jni_version
}

extern "C" fn get_env(_: usize, env: *mut usize, version: jint) -> jint {
    let status = match Thread::current() {
        None => JNI_EDETACHED,
        Some(_) if is_supported(version) => JNI_OK,
        Some(_) => JNI_EVERSION,
    };
    write_out(env, if status == JNI_OK { table::env() } else { 0 });
    status
}

extern "C" fn attach<const DAEMON: bool>(_: usize, env: *mut usize, arguments: Option<&JavaVMAttachArgs>) -> jint {
    if Thread::current().is_none() {
        let Ok(visitor) = Visitor::attach(DAEMON) else { return JNI_ENOMEM };
        if visitor.thread.running(|| become_java_thread(visitor.thread, arguments, DAEMON)).is_err() {
            visitor.detach();
            return JNI_ERR;
        }
        VISITOR.set(Some(visitor));
    }
    write_out(env, table::env());
    JNI_OK
}

/// Runs the VM's code on behalf of native code. A thread that is not attached becomes a daemon until it ends.
pub fn enter_from_any_thread<T>(work: impl FnOnce(&'static Thread) -> T) -> T {
    struct Stay;
    impl Drop for Stay {
        fn drop(&mut self) {
            detach(java_vm());
        }
    }
    thread_local!(static STAY: Stay = const { Stay });

    if Thread::current().is_none() && attach::<true>(java_vm(), std::ptr::null_mut(), None) == JNI_OK {
        STAY.with(|_| ());
    }
    enter(work)
}

fn become_java_thread(thread: &Thread, arguments: Option<&JavaVMAttachArgs>, is_daemon: bool) -> Result<()> {
    let name = match arguments.and_then(|arguments| Text::at(arguments.name as usize)) {
        Some(name) => text(name.0).into_owned(),
        None => format!("Thread-{}", NEXT_THREAD_NUMBER.call(thread, &[])?.to::<i32>()),
    };
    let group = arguments.map_or(Ref::NULL, |arguments| references::resolve(arguments.group as usize));
    boot::join_group(thread, group.non_null().unwrap_or(Root::MAIN_GROUP.get()), &name, is_daemon)
}

extern "C" fn detach(_: usize) -> jint {
    let Some(thread) = Thread::current() else { return JNI_OK };
    let visitor =
        if thread.frames.top().is_none() && stack::exits(thread).next().is_none() { VISITOR.take() } else { None };
    let Some(visitor) = visitor else { return JNI_ERR };
    thread.running(|| {
        monitor::release_native_locks(thread);
        threads::finish(thread, thread.check_exception());
    });
    visitor.detach();
    JNI_OK
}

extern "C" fn destroy(_: usize) -> jint {
    let _ = enter(|thread| unsupported::<()>(thread, "DestroyJavaVM"));
    JNI_ERR
}

#[unsafe(export_name = "JNI_GetCreatedJavaVMs")]
extern "C" fn created_vms(vms: *mut usize, capacity: jsize, count: *mut jsize) -> jint {
    if capacity > 0 {
        write_out(vms, java_vm());
    }
    write_out(count, 1);
    JNI_OK
}
