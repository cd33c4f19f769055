//! The integration tests. They share one binary, because each binary costs a link.

mod launcher;
mod layers;
mod snapshot;
pub mod support;
