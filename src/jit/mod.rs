//! Tiering: what is compiled and when, the code cache, on-stack replacement and deoptimization.

pub mod options;
pub mod pattern;

pub use options::Options;
