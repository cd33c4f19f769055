//! The methods of the JDK that the VM implements in Rust. Each file lists its own in a table made with [`natives!`].

pub mod binding;
pub mod class;
mod class_loader;
pub mod management;
mod math;
pub mod module;
mod null_message;
mod object;
mod scoped_memory;
pub mod security;
pub mod signal;
pub mod stack_trace;
mod stack_walker;
pub mod system;
pub mod thread;
mod unsafe_access;
pub mod unsafe_classes;
mod unsafe_system;

use binding::Table;

use super::{invoke, reflect};
use crate::runtime::MethodRef;
use crate::runtime::services::NativeFunction;

/// One line for each file's table.
static TABLES: &[Table] = &[
    class::NATIVES,
    class_loader::NATIVES,
    management::NATIVES,
    management::flags::NATIVES,
    management::memory::NATIVES,
    management::notifications::NATIVES,
    management::threads::NATIVES,
    math::NATIVES,
    module::NATIVES,
    null_message::NATIVES,
    object::NATIVES,
    scoped_memory::NATIVES,
    security::NATIVES,
    signal::NATIVES,
    stack_trace::NATIVES,
    stack_walker::NATIVES,
    system::NATIVES,
    thread::NATIVES,
    invoke::member_name::NATIVES,
    reflect::array::NATIVES,
    reflect::constant_pool::NATIVES,
    reflect::members::NATIVES,
    reflect::call::NATIVES,
    unsafe_access::NATIVES,
    unsafe_classes::NATIVES,
    unsafe_system::NATIVES,
    super::foreign::downcall::NATIVES,
    super::foreign::downcall::LINKER,
    super::foreign::upcall::NATIVES,
    super::jni::libraries::NATIVES,
];

/// The VM's function for a method of the boot loader, if it has one.
pub fn find(method: MethodRef) -> Option<NativeFunction> {
    let class = method.holder();
    let classes = TABLES.iter().flat_map(|table| table.iter()).filter(|(name, _)| name.as_bytes() == class.name);
    let names = |key: &str| {
        key.as_bytes().strip_prefix(method.name).is_some_and(|rest| rest.is_empty() || rest == method.descriptor)
    };
    classes.flat_map(|(_, methods)| *methods).find(|(key, _)| class.is_trusted() && names(key)).map(|entry| entry.1)
}
