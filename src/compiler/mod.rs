//! The optimizing compiler: bytecode to a sea-of-nodes graph to x86-64.
//!
//! It knows the VM only through [`host::Host`], follows the conventions in [`abi`], and answers with
//! [`code::CompiledCode`].

#![forbid(unsafe_code)]

pub mod abi;
pub mod backend;
pub mod code;
pub mod dump;
pub mod host;
pub mod ir;
pub mod no_vm;
mod parser;
mod phases;
mod pipeline;
pub mod profile;
pub mod remarks;
pub mod schedule;

pub use pipeline::{
    Bailout, Error, Observer, Options, PhaseReport, compile, compile_graph, optional_phases, phase_names,
};
