//! For unit tests: a host that knows a few classes and nothing else, and random values that favour the edges.

use fastrand::Rng;

use super::Graph;
use crate::classfile::Kind;
use crate::compiler::host::ClassId;
use crate::compiler::no_vm::NoVm;

/// The classes are the numbers from 1 to [`CLASSES`], and each extends the one with half its number.
pub static CLASS_TREE: NoVm = NoVm {
    class_name: |class| format!("C{}", class.0),
    superclass: |class| (class.0 > 1).then_some(ClassId(class.0 / 2)),
};

pub const CLASSES: u32 = 7;

pub fn empty_graph() -> Graph<'static> {
    CLASS_TREE.empty_graph()
}

/// An int or a long: often small, near a power of two or extreme.
pub fn integer(random: &mut Rng, kind: Kind) -> i64 {
    let value = match random.u8(..4) {
        0 => random.i64(..),
        1 => random.i64(-3..=9),
        _ => (1i64 << [5, 6, 7, 8, 15, 16, 31, 32, 63, random.u32(..64)][random.usize(..10)])
            .wrapping_mul([1, -1][random.usize(..2)])
            .wrapping_sub(random.i64(0..=1)),
    };
    if kind == Kind::Int { (value as i32).into() } else { value }
}
