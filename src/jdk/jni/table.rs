//! The table of JNI functions.

use std::ffi::VaList;
use std::mem::offset_of;
use std::sync::LazyLock;

use jni_sys::JNINativeInterface_;

use super::boundary::{Function, Word, enter, enter_afresh, write_out};
use super::calls::{self, Values};
use super::{arrays, classes, invocation, linking, references, strings, throwing};
use crate::heap::Ref;
use crate::jdk::natives::binding::NonNull;
use crate::jdk::natives::unsafe_classes::allocate_instance;
use crate::jdk::reflect;
use crate::runtime::{Class, ClassRef, Thread, known, mirror, monitor, release};

macro_rules! index {
    ($name:ident) => {
        offset_of!(JNINativeInterface_, v24.$name) / size_of::<usize>()
    };
}

type Table = [usize; index!(GetStringUTFLengthAsLong) + 1];

/// The `JNIEnv*`. All threads share it, since a function finds its thread without it.
pub fn env() -> usize {
    static ENV: LazyLock<Box<Table>> = LazyLock::new(|| Box::new(functions()));
    std::ptr::from_ref::<Box<Table>>(&ENV) as usize
}

/// The three ways to pass arguments to one function, in the table's order: variadic, `V` and `A`.
macro_rules! call_forms {
    ($function:ident($($fixed:ident),*)) => {{
        unsafe extern "C" fn with_dots(env: usize, $($fixed: usize,)* list: ...) -> Word {
            with_list(env, $($fixed,)* list)
        }
        extern "C" fn with_list(_env: usize, $($fixed: usize,)* list: VaList) -> Word {
            let call = |thread: &Thread, $($fixed),*| calls::$function(thread, $($fixed,)* list);
            enter_afresh(|thread| Function::call(call, thread, &[$($fixed),*], 0.0))
        }
        [with_dots as *const () as usize, with_list as *const () as usize, entry!(enter_afresh, calls::$function::<Values>)]
    }};
}

fn functions() -> Table {
    let mut table: Table = [0; _];
    let mut fill = |first: usize, last: usize, forms: &[usize]| {
        table[first..=last].iter_mut().zip(forms.iter().cycle()).for_each(|(place, &form)| *place = form);
    };
    fill(index!(NewObject), index!(NewObjectA), &call_forms!(new_object(class, constructor)));
    let invoke = call_forms!(invoke(receiver, method));
    fill(index!(CallObjectMethod), index!(CallVoidMethodA), &invoke);
    fill(index!(CallStaticObjectMethod), index!(CallStaticVoidMethodA), &invoke);
    fill(
        index!(CallNonvirtualObjectMethod),
        index!(CallNonvirtualVoidMethodA),
        &call_forms!(invoke_directly(receiver, class, method)),
    );

    /// Each row gives a function to some entries, or to ranges of them.
    macro_rules! rows {
        ($enter:ident: $($($first:ident $(..= $last:ident)?)|+ => $function:expr,)*) => {$(
            let function = entry!($enter, $function);
            $(fill(index!($first), index!($first)$(.max(index!($last)))?, &[function]);)+
        )*};
    }
    rows! { enter:
        ExceptionOccurred => Thread::exception,
        ExceptionCheck => |thread: &Thread| thread.check_exception().is_err(),
        ExceptionDescribe => throwing::describe,
        ExceptionClear => |thread: &Thread| _ = thread.take_exception(),
    }
    rows! { enter_afresh:
        GetVersion => |_: &Thread| release().jni_version,
        GetJavaVM => |_: &Thread, out: *mut usize| write_out(out, invocation::java_vm()),
        RegisterNatives => linking::register,
        UnregisterNatives => |_: &Thread, class| linking::unbind(class),
        IsVirtualThread => |_: &Thread, object: Ref| known::VIRTUAL_THREAD.is_instance(object),
        MonitorEnter => |thread: &Thread, NonNull(object)| monitor::enter_natively(thread, object),
        MonitorExit => |thread: &Thread, NonNull(object)| monitor::exit_natively(thread, object),

        DefineClass => classes::define,
        FindClass => classes::find,
        GetSuperclass => classes::superclass,
        IsAssignableFrom => classes::is_assignable,
        GetModule => |_: &Thread, class: ClassRef| mirror::MODULE.get(class.mirror()),
        AllocObject => allocate_instance,
        GetObjectClass => |_: &Thread, NonNull(object)| Class::of(object),
        IsInstanceOf => classes::is_instance,
        GetMethodID => classes::method::<false>,
        GetStaticMethodID => classes::method::<true>,
        GetFieldID => classes::field::<false>,
        GetStaticFieldID => classes::field::<true>,
        GetObjectField..=GetDoubleField | GetStaticObjectField..=GetStaticDoubleField => classes::get_field,
        SetObjectField..=SetDoubleField | SetStaticObjectField..=SetStaticDoubleField => classes::set_field,
        FromReflectedMethod => classes::reflected_method,
        FromReflectedField => classes::reflected_field,
        ToReflectedMethod => |thread: &Thread, _: Ref, method| reflect::reflect_method(thread, method),
        ToReflectedField => |thread: &Thread, _: Ref, field| reflect::reflect_field(thread, field),

        Throw => throwing::throw,
        ThrowNew => throwing::throw_new,
        FatalError => throwing::fatal_error,

        NewLocalRef => |_: &Thread, object: Ref| object,
        DeleteLocalRef => references::delete_local,
        EnsureLocalCapacity => references::ensure_capacity,
        PushLocalFrame => references::push_frame,
        PopLocalFrame => references::pop_frame,
        NewGlobalRef => references::new_global,
        NewWeakGlobalRef => references::new_weak,
        DeleteGlobalRef | DeleteWeakGlobalRef => references::delete_global,
        GetObjectRefType => references::kind,
        IsSameObject => |_: &Thread, first: Ref, second: Ref| first == second,

        NewString => strings::new,
        NewStringUTF => strings::new_utf,
        GetStringLength => strings::length,
        GetStringUTFLength | GetStringUTFLengthAsLong => strings::utf_length,
        GetStringChars | GetStringCritical => strings::chars,
        GetStringUTFChars => strings::utf_chars,
        ReleaseStringChars | ReleaseStringUTFChars | ReleaseStringCritical => strings::release,
        GetStringRegion => strings::region,
        GetStringUTFRegion => strings::utf_region,

        GetArrayLength => |_: &Thread, NonNull(array)| array.length(),
        NewObjectArray => arrays::new_objects,
        GetObjectArrayElement => arrays::get_element,
        SetObjectArrayElement => arrays::set_element,
        NewBooleanArray => arrays::new_primitives::<0>,
        NewByteArray => arrays::new_primitives::<1>,
        NewCharArray => arrays::new_primitives::<2>,
        NewShortArray => arrays::new_primitives::<3>,
        NewIntArray => arrays::new_primitives::<4>,
        NewLongArray => arrays::new_primitives::<5>,
        NewFloatArray => arrays::new_primitives::<6>,
        NewDoubleArray => arrays::new_primitives::<7>,
        GetBooleanArrayElements..=GetDoubleArrayElements => arrays::get_elements,
        ReleaseBooleanArrayElements..=ReleaseDoubleArrayElements => arrays::release_elements,
        GetBooleanArrayRegion..=GetDoubleArrayRegion => arrays::get_region,
        SetBooleanArrayRegion..=SetDoubleArrayRegion => arrays::set_region,
        GetPrimitiveArrayCritical => arrays::begin_critical,
        ReleasePrimitiveArrayCritical => arrays::end_critical,
        NewDirectByteBuffer => arrays::new_direct_buffer,
        GetDirectBufferAddress => arrays::direct_buffer_address,
        GetDirectBufferCapacity => arrays::direct_buffer_capacity,
    }
    table
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_the_reserved_entries_are_empty() {
        let empty: Vec<usize> = (0..).zip(functions()).filter(|entry| entry.1 == 0).map(|entry| entry.0).collect();
        assert_eq!(empty, [0, 1, 2, 3]);
    }
}
