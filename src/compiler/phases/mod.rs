//! The phases that work on the graph, one in each file. [`pipeline`](super::pipeline) says in what order they run.

pub mod barriers;
pub mod canonicalize;
pub mod conditional_elimination;
pub mod dead_code;
pub mod inline;
pub mod lower;
pub mod read_elimination;
