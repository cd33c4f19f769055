//! The `JavaVM` table, through which native code gets its `JNIEnv` and attaches threads of its own.

use std::sync::LazyLock;

use jni_sys::*;

use super::boundary::{enter, unsupported, write_out};
use super::table;
use crate::runtime::Thread;
use crate::runtime::exceptions::fatal;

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
    [JNI_VERSION_1_1, JNI_VERSION_1_2, JNI_VERSION_1_4, JNI_VERSION_1_6, JNI_VERSION_1_8, JNI_VERSION_9, JNI_VERSION_10]
        .contains(&version)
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

extern "C" fn attach<const DAEMON: bool>(vm: usize, env: *mut usize) -> jint {
    if Thread::current().is_none() {
        fatal(format_args!("jitvm does not support the native function AttachCurrentThread"));
    }
    get_env(vm, env, JNI_VERSION_10)
}

extern "C" fn detach(_: usize) -> jint {
    if Thread::current().is_none() { JNI_OK } else { JNI_ERR }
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
