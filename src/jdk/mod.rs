//! The user's JDK: finding it, booting it, and serving its native libraries.

mod boot;
mod boot_path;
mod dispatcher;
mod foreign;
mod image;
pub mod invoke;
pub mod jni;
mod launcher;
mod library;
pub mod locate;
mod machine;
mod main_class;
pub mod natives;
pub mod options;
mod out_of_memory;
mod properties;
mod queries;
pub mod reflect;
mod snapshot;
mod thread_dump;

pub use launcher::{Hooks, launch};
pub use locate::Jdk;
pub use options::Options;
