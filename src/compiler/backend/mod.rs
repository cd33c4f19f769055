//! From the scheduled graph to x86-64 machine code: select instructions, allocate registers, emit.

mod allocator;
pub mod assembler;
mod block_order;
mod cpu;
mod emit;
mod lir;
pub mod listing;
mod op;
mod parallel_move;
mod select;
#[cfg(test)]
mod tests;

pub use cpu::Cpu;

use super::Bailout;
use super::code::CompiledCode;
use super::ir::{Graph, NodeId};
use super::schedule::Schedule;

#[derive(Clone, Copy, Debug, Default)]
pub struct Settings {
    pub cpu: Cpu,
    /// Whether to check the register allocation.
    pub verify: bool,
    /// Whether to fill [`Generated::origins`].
    pub records_origins: bool,
}

#[derive(Clone, Debug)]
pub struct Generated {
    pub code: CompiledCode,
    /// Where the instructions end. Constants and jump tables follow.
    pub code_size: u32,
    /// In ascending order of offset. Each covers the code up to the next.
    pub origins: Vec<Origin>,
}

/// Where a run of machine instructions came from.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Origin {
    pub offset: u32,
    /// [`Graph::position`] gives its place in the source.
    pub node: NodeId,
    pub part: Part,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Part {
    /// The node's own work.
    Body,
    /// What the register allocator put before it.
    Moves,
    /// Its rare cases, after all blocks.
    SlowPath,
}

pub fn generate(graph: &Graph, schedule: &Schedule, settings: Settings) -> Result<Generated, Bailout> {
    let selected = select::run(graph, schedule, settings.cpu)?;
    let allocation = allocator::allocate(&selected.function);
    if settings.verify {
        allocator::checker::check(&selected.function, &allocation)
            .map_err(|error| Bailout(format!("the register allocation is wrong at {error}")))?;
    }
    Ok(emit::run(graph, &selected, &allocation, settings))
}
