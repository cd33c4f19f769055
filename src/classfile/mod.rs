//! Class files: bytes to a checked class, descriptors, and the meaning of each bytecode.

#![forbid(unsafe_code)]

pub mod arithmetic;
pub mod attribute;
mod budget;
pub mod bytecode;
mod check;
mod class;
mod constants;
pub mod descriptor;
pub mod flow;
pub mod names;
mod operands;
mod parser;
mod reader;
#[cfg(test)]
pub(crate) mod testing;
pub mod verifier;

pub use bytecode::ExceptionHandler;
pub use class::{Access, Attribute, BootstrapMethod, ClassFile, Code, Field, Method};
pub use constants::{ConstantPool, Constants, Member, PoolEntry};
pub use descriptor::Kind;
pub use parser::{FormatError, parse, parse_trusted, version};
