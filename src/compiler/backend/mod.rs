//! From the scheduled graph to x86-64 machine code.

pub mod allocator;
pub mod assembler;
pub mod lir;
mod parallel_move;
