//! Object layout, allocation and collection.
//!
//! Threads allocate from buffers in eden. A young collection (`scavenge`) copies what is reachable there to a
//! survivor space or to the old space, and finds the references from old objects through `cards`. A full collection
//! (`mark_live`, then `compact`) slides everything that is reachable to the bottom of the old space. `policy` decides the
//! sizes and how many threads share the `work`, and [`Heap`] ties the parts together.
//!
//! Inside the collector, positions and sizes count words, so a position is also the value of a [`Ref`].

pub mod address_space;
mod addresses;
mod allocation;
mod cards;
mod compact;
mod copy_space;
mod generations;
mod live_map;
mod mark_live;
mod memory;
mod object;
mod policy;
mod references;
mod roots;
mod scavenge;
mod slot;
mod space;
#[cfg(test)]
mod tests;
mod work;

pub use allocation::{Allocation, Tlab};
pub use generations::{Collection, CollectionKind, Heap, MAX_HEAP_BYTES, Report};
pub use object::*;
pub use references::ReferenceFields;
pub use roots::{ClassTracer, Roots};
