//! The native methods of Oxide.java. It needs no crate: it calls JNI by the indices that the specification gives.

use std::ffi::{VaList, c_char};
use std::sync::atomic::AtomicUsize;
use std::sync::atomic::Ordering::Relaxed;

/// A `JNIEnv*` or a `JavaVM*`.
type Table = *const *const usize;
type Object = usize;
type Text = *const c_char;

const VERSION: i32 = 0x1_0008;

const ATTACH: usize = 4;
const DETACH: usize = 5;
const GET_ENV: usize = 6;

const FIND_CLASS: usize = 6;
const NEW_GLOBAL_REF: usize = 21;
const GET_METHOD_ID: usize = 33;
const CALL_VOID_METHOD_A: usize = 63;
const GET_STATIC_METHOD_ID: usize = 113;
const CALL_STATIC_OBJECT_METHOD_V: usize = 115;
const REGISTER_NATIVES: usize = 215;
const MONITOR_ENTER: usize = 217;
const MONITOR_EXIT: usize = 218;

static VM: AtomicUsize = AtomicUsize::new(0);

macro_rules! call {
    ($table:ident[$index:ident]($($argument:expr => $type:ty),*)) => {
        // SAFETY: the table is the VM's, and each use gives the types that the specification does.
        unsafe {
            let function: extern "C" fn(Table, $($type),*) -> usize = std::mem::transmute(*(*$table).add($index));
            function($table, $($argument),*)
        }
    };
}

extern "C" fn double(_: Table, _: Object, value: i32) -> i32 {
    2 * value
}

#[unsafe(export_name = "JNI_OnLoad")]
extern "C" fn on_load(vm: Table, _: usize) -> i32 {
    VM.store(vm as usize, Relaxed);
    let mut env: Table = std::ptr::null();
    call!(vm[GET_ENV](&mut env => &mut Table, VERSION => i32));
    let class = call!(env[FIND_CLASS](c"Oxide".as_ptr() => Text));
    let method = [c"registered".as_ptr(), c"(I)I".as_ptr(), double as Text];
    call!(env[REGISTER_NATIVES](class => Object, &method => &[Text; 3], 1 => i32));
    VERSION
}

/// Passes a `va_list` on, as the methods of `JNIEnv` in C++ do.
unsafe extern "C" fn call_static(env: Table, class: Object, method: usize, arguments: ...) -> Object {
    call!(env[CALL_STATIC_OBJECT_METHOD_V](class => Object, method => usize, arguments => VaList))
}

#[unsafe(export_name = "Java_Oxide_relay")]
extern "C" fn relay(env: Table, class: Object) -> Object {
    let (name, descriptor) = (c"mix".as_ptr(), c"(IDJFZC)Ljava/lang/String;".as_ptr());
    let method = call!(env[GET_STATIC_METHOD_ID](class => Object, name => Text, descriptor => Text));
    // SAFETY: these are the method's arguments, as C promotes them.
    unsafe { call_static(env, class, method, -1, 2.5, 3i64 << 40, 4.25, 1, 'x' as i32) }
}

#[unsafe(export_name = "Java_Oxide_countOnOwnThread")]
extern "C" fn count_on_own_thread(env: Table, _: Object, action: Object, limit: i32) {
    let action = call!(env[NEW_GLOBAL_REF](action => Object));
    let count = move || {
        let (vm, mut env) = (VM.load(Relaxed) as Table, std::ptr::null::<*const usize>());
        call!(vm[ATTACH](&mut env => &mut Table, 0 => usize));
        let class = call!(env[FIND_CLASS](c"java/util/function/IntConsumer".as_ptr() => Text));
        let accept = call!(env[GET_METHOD_ID](class => Object, c"accept".as_ptr() => Text, c"(I)V".as_ptr() => Text));
        for number in 0..i64::from(limit) {
            call!(env[CALL_VOID_METHOD_A](action => Object, accept => usize, &number => &i64));
        }
        call!(vm[DETACH]());
    };
    std::thread::spawn(count).join().unwrap();
}

#[unsafe(export_name = "Java_Oxide_lock")]
extern "C" fn lock(env: Table, _: Object, object: Object) {
    call!(env[MONITOR_ENTER](object => Object));
}

#[unsafe(export_name = "Java_Oxide_unlock")]
extern "C" fn unlock(env: Table, _: Object, object: Object) {
    call!(env[MONITOR_EXIT](object => Object));
}
