//! Classes, threads, monitors, exceptions and stacks: what every tier and the JDK's natives stand on.
//!
//! A function that takes a [`Thread`] may let the collector run unless it says otherwise, so a [`Ref`] that is needed
//! after such a call goes in a [`Handle`] first. References passed as arguments are safe to pass.
//!
//! [`Ref`]: crate::heap::Ref

pub mod access;
pub mod arena;
pub mod arrays;
mod asynchronous;
pub mod backtrace;
pub mod census;
mod class;
pub mod cohort;
mod constraints;
mod define;
mod dispatch;
pub mod exceptions;
mod failure;
mod field;
pub mod foreign;
mod free_ranges;
mod globals;
mod handle;
mod initialize;
pub mod known;
mod link_error;
mod loader;
pub mod memory;
mod method;
pub mod mirror;
pub mod module;
pub mod monitor;
mod parker;
pub mod polymorphic;
mod region;
pub mod release;
pub mod resolve;
mod roots;
pub mod safepoint;
pub mod services;
mod slot;
pub mod stack;
pub mod strings;
mod supertypes;
mod thread;
pub mod thread_state;
pub mod threads;
pub mod unloading;
mod verify;

pub use arena::Arena;
pub use class::{Class, ClassRef};
pub use cohort::Holds;
pub use define::{Definition, Hidden, define_class};
pub use exceptions::{Result, Thrown};
pub use field::Field;
pub use free_ranges::FreeRanges;
pub use globals::{bootstrap, create_arenas, globals};
pub use handle::Handle;
pub use link_error::throw_uncallable;
pub use loader::Loader;
pub use method::{Dispatch, Hints, Method, MethodKind, MethodRef};
pub use release::release;
pub use roots::{Root, WeakRoot};
pub use slot::{Arguments, Slot};
pub use supertypes::Supertypes;
pub use thread::{Context, Thread};

/// A name from a class file, which is in modified UTF-8, as text.
pub fn text(name: &[u8]) -> std::borrow::Cow<'_, str> {
    cesu8::from_java_cesu8(name).unwrap_or_else(|_| String::from_utf8_lossy(name))
}
