//! A JVM with a sea-of-nodes JIT. `docs/architecture.md` is the map.

#![warn(clippy::undocumented_unsafe_blocks)]
// These macros panic on a closed pipe or a full disk.
#![warn(clippy::print_stdout, clippy::print_stderr)]

#[cfg(not(all(target_os = "linux", target_arch = "x86_64")))]
compile_error!("jitvm runs only on Linux on x86-64");

pub mod classfile;
pub mod cli;
pub mod compiler;
pub mod faults;
pub mod heap;
pub mod interpreter;
pub mod jdk;
pub mod jit;
pub mod report;
pub mod routines;
pub mod runtime;
pub mod standalone;
