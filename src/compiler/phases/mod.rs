//! The phases that work on the graph, one in each file. [`pipeline`](super::pipeline) says in what order they run.

pub mod allocation_merging;
mod arms;
pub mod barriers;
pub mod boxes;
pub mod canonicalize;
pub mod conditional_elimination;
pub mod conditional_moves;
pub mod conditional_stores;
pub mod dead_code;
pub mod dead_stores;
pub mod escape;
pub mod inline;
pub mod jump_threading;
pub mod lock_coarsening;
pub mod loops;
pub mod lower;
pub mod merge_checks;
pub mod read_elimination;
pub mod short_copies;
pub mod stress;
pub mod tail_duplication;
#[cfg(test)]
mod tests;
mod three_way;
