//! The integration tests. They share one binary, because each binary costs a link.

mod layers;
pub mod support;
