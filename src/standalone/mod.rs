//! The compiler without the JVM: build a function, have it optimized, look at the result, and call it.
//!
//! ```
//! use jitvm::standalone::Builder;
//!
//! let (mut build, (limit,)) = Builder::<extern "C" fn(i64) -> i64>::new();
//! let (counter, sum) = (build.variable(0), build.variable(0));
//! build.while_loop(
//!     |build| build.less(counter, limit),
//!     |build| {
//!         let square = build.mul(counter, counter);
//!         build.update(sum, Builder::add, square);
//!         build.update(counter, Builder::add, 1);
//!     },
//! );
//! let compiled = build.compile(sum)?;
//! println!("{}", compiled.assembly());
//! assert_eq!(compiled.load()?.call(4), 14);
//! # Ok::<(), jitvm::standalone::Error>(())
//! ```
//!
//! Arithmetic is defined for all operands, so a function is safe to call. Only [`Builder::load`] and
//! [`Builder::store`] ask for a promise.

mod arithmetic;
mod builder;
mod control;
mod function;
mod memory;
#[cfg(test)]
mod random_tests;
#[cfg(test)]
mod tests;
mod types;

pub use builder::{Builder, Condition, Operand, Value, Variable};
pub use function::{Compiled, Function};
pub use types::{Element, Float, Integer, Number, Operands, Scalar, Signature};

/// Why there is no function to call.
#[derive(Debug)]
pub enum Error {
    /// A value or variable was used outside the branch, loop or function in which it was made.
    OutOfScope,
    /// The function was compiled from inside a branch or a loop, or after a panic in one.
    Unfinished,
    Compiler(crate::compiler::Error),
    Memory(std::io::Error),
}

impl std::fmt::Display for Error {
    fn fmt(&self, out: &mut std::fmt::Formatter) -> std::fmt::Result {
        match self {
            Error::OutOfScope => out.write_str("a value is used outside the branch, loop or function that made it"),
            Error::Unfinished => out.write_str("a branch or loop is unfinished"),
            Error::Compiler(reason) => write!(out, "the compiler gave up: {reason}"),
            Error::Memory(error) => write!(out, "there is no memory for the code: {error}"),
        }
    }
}

impl std::error::Error for Error {}
