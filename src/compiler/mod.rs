//! The optimizing compiler: bytecode to a sea-of-nodes graph to x86-64.
//!
//! It knows the VM only through [`host::Host`], follows the conventions in [`abi`], and answers with
//! [`code::CompiledCode`].

#![forbid(unsafe_code)]

pub mod abi;
pub mod backend;
pub mod code;
pub mod host;
pub mod profile;
