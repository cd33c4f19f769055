//! Class files: bytes to a checked class, descriptors, and the meaning of each bytecode.

#![forbid(unsafe_code)]

pub mod arithmetic;
pub mod bytecode;
pub mod descriptor;

pub use descriptor::Kind;
