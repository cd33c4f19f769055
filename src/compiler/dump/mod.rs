//! Graphs for people to read: as DOT, and as text.

mod dot;
mod label;
mod text;

pub use dot::dot;
pub use label::{class_name, label, method_name};
pub use text::text;
