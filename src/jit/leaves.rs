//! The functions that compiled code calls directly: see [`LeafCall`].

use crate::classfile::arithmetic::{BinaryOp, MathFunction};
use crate::compiler::abi::LeafCall;
use crate::heap::Ref;
use crate::routines::ROUTINES;
use crate::runtime::arrays::{self, Place};

const SIZE: usize = 96;
const _: () = assert!(LeafCall::FIRST_ROUTINE + ROUTINES.len() <= SIZE);

pub fn table() -> [usize; SIZE] {
    let mut table = [0; SIZE];
    let mut set = |call: LeafCall, function: *const ()| table[call.index()] = function as usize;
    set(LeafCall::FloatRemainder, float_remainder as _);
    set(LeafCall::DoubleRemainder, double_remainder as _);
    set(LeafCall::MoveBytes, libc::memmove as _);
    set(LeafCall::ArrayCopy, array_copy as _);
    set(LeafCall::FloatFma, float_fma as _);
    set(LeafCall::DoubleFma, double_fma as _);
    let functions = [math::<0>, math::<1>, math::<2>, math::<3>, math::<4>, math::<5>, math::<6>];
    for (index, function) in MathFunction::ALL.into_iter().enumerate() {
        set(LeafCall::Math(function), functions[index] as _);
    }
    for (entry, routine) in table[LeafCall::FIRST_ROUTINE..].iter_mut().zip(ROUTINES) {
        *entry = routine.address();
    }
    table
}

extern "sysv64" fn float_remainder(x: f32, y: f32) -> f32 {
    BinaryOp::Rem.floats(x, y).unwrap_or_default()
}

extern "sysv64" fn double_remainder(x: f64, y: f64) -> f64 {
    BinaryOp::Rem.doubles(x, y).unwrap_or_default()
}

extern "sysv64" fn float_fma(x: f32, y: f32, addend: f32) -> f32 {
    x.mul_add(y, addend)
}

extern "sysv64" fn double_fma(x: f64, y: f64, addend: f64) -> f64 {
    x.mul_add(y, addend)
}

extern "sysv64" fn math<const INDEX: usize>(x: f64, y: f64) -> f64 {
    MathFunction::ALL[INDEX].apply(x, y)
}

extern "sysv64" fn array_copy(from: Ref, from_index: i32, to: Ref, to_index: i32, length: i32) -> u32 {
    arrays::try_copy(Place { array: from, index: from_index }, Place { array: to, index: to_index }, length).into()
}
