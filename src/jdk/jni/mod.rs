//! The Java Native Interface, through which the JDK's native libraries and the user's own are called and call back.
//!
//! Native code runs with its thread stopped, and holds objects only through [`references`]. A `jmethodID` or
//! `jfieldID` is the address of the method or field.

#[macro_use]
mod boundary;

mod arrays;
mod calls;
mod classes;
mod exports;
mod invocation;
pub mod libraries;
mod linking;
mod references;
mod strings;
mod table;
mod throwing;

pub use arrays::direct_buffer_address;
pub use invocation::enter_from_any_thread;
pub use libraries::load_base_library;
pub use linking::{bind, linkage, linked_address, unbind};
