//! `Method.invoke` and `Constructor.newInstance`, where the JDK has no accessor of its own for the member.

use super::boxing;
use super::members::{method_of, parameter_types};
use crate::heap::Ref;
use crate::jdk::natives::binding::{NonNull, Table};
use crate::runtime::exceptions::*;
use crate::runtime::known::KnownMethod;
use crate::runtime::{Class, ClassRef, Slot, Thread};

pub static NATIVES: Table = crate::natives! {
    "jdk/internal/reflect/NativeMethodAccessorImpl" { "invoke0" => invoke }
    "jdk/internal/reflect/NativeConstructorAccessorImpl" { "newInstance0" => new_instance }
    "jdk/internal/reflect/DirectMethodHandleAccessor$NativeAccessor" { "invoke0" => invoke }
    "jdk/internal/reflect/DirectConstructorHandleAccessor$NativeAccessor" { "newInstance0" => new_instance }
};

crate::known_classes! {
    INSTANTIATION_EXCEPTION = "java/lang/InstantiationException";
    INVOCATION_TARGET_EXCEPTION = "java/lang/reflect/InvocationTargetException";
}

static WRAP: KnownMethod = KnownMethod::new(&INVOCATION_TARGET_EXCEPTION, "<init>", "(Ljava/lang/Throwable;)V");

fn invoke(thread: &Thread, NonNull(reflected): NonNull, receiver: Ref, arguments: Ref) -> Result<Ref> {
    let (method, types) = (method_of(reflected), parameter_types(reflected));
    let (receiver, arguments) = (thread.handle(receiver), thread.handle(arguments));
    method.holder().initialize(thread)?;
    let receiver = (!method.is_static()).then(|| receiver.get());
    if receiver == Some(Ref::NULL) {
        return throw_null_pointer(thread);
    }
    if receiver.is_some_and(|receiver| !Class::of(receiver).is_subtype_of(method.holder())) {
        return thread.throw(&ILLEGAL_ARGUMENT_EXCEPTION, "object is not an instance of declaring class");
    }
    let values = unbox_all(thread, receiver, &types, arguments.get())?;
    let result = wrapping_failure(thread, thread.invoke(method, &values))?;
    boxing::boxed(thread, method.result, result)
}

fn new_instance(thread: &Thread, NonNull(reflected): NonNull, arguments: Ref) -> Result<Ref> {
    let (constructor, types) = (method_of(reflected), parameter_types(reflected));
    let (class, arguments) = (constructor.holder(), thread.handle(arguments));
    class.initialize(thread)?;
    if !class.is_concrete() {
        return thread.throw(&INSTANTIATION_EXCEPTION, class);
    }
    let object = thread.handle(thread.new_instance(class)?);
    let values = unbox_all(thread, Some(object.get()), &types, arguments.get())?;
    wrapping_failure(thread, thread.call(constructor, &values)).map(|_| object.get())
}

/// Does not collect unless it throws.
fn unbox_all(thread: &Thread, receiver: Option<Ref>, types: &[ClassRef], arguments: Ref) -> Result<Vec<Slot>> {
    if arguments.non_null().map_or(0, Ref::length) != types.len() {
        return thread.throw(&ILLEGAL_ARGUMENT_EXCEPTION, "wrong number of arguments");
    }
    let unbox = |(index, target): (usize, &ClassRef)| match boxing::unboxed(arguments.element(index), target) {
        Some(value) => Ok(value),
        None if arguments.element(index).is_null() => thread.throw_plain(&ILLEGAL_ARGUMENT_EXCEPTION),
        None => thread.throw(&ILLEGAL_ARGUMENT_EXCEPTION, "argument type mismatch"),
    };
    receiver.map(|receiver| Ok(receiver.into())).into_iter().chain(types.iter().enumerate().map(unbox)).collect()
}

fn wrapping_failure(thread: &Thread, outcome: Result<Slot>) -> Result<Slot> {
    outcome.or_else(|_| Err(thread.raise(thread.construct(&WRAP, &[thread.take_exception().into()])?)))
}
