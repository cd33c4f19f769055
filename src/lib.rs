//! A JVM with a sea-of-nodes JIT. `docs/architecture.md` is the map.

#![warn(clippy::undocumented_unsafe_blocks)]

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
