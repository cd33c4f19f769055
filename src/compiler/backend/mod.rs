//! From the scheduled graph to x86-64 machine code.

pub mod assembler;
