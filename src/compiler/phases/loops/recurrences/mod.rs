//! Shortens the chain of work that each round of a loop must wait for the one before to finish. The processor overlaps
//! all the rest, so this chain often decides the loop's speed.
//!
//! Runs after [`hoist`](super::hoist), which makes the objects and arrays invariant.

mod memory;
mod order;

use super::{is_hot_and_innermost, restructure_each};
use crate::compiler::ir::Graph;

const FEWEST_ROUNDS: f32 = 4.0;

pub fn run(graph: &mut Graph) {
    restructure_each(graph, is_hot_and_innermost, |graph, view| {
        if view.natural.iterations < FEWEST_ROUNDS || view.has_calls(graph) {
            return false;
        }
        let has_carried = memory::carry_in_registers(graph, view);
        order::apply_carried_values_last(graph, view);
        has_carried
    })
}
