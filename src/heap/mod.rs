//! Object layout, allocation and collection.

pub mod address_space;
mod object;

pub use object::*;
