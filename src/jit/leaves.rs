//! The functions that compiled code calls directly: see [`LeafCall`].

use crate::classfile::Kind;
use crate::classfile::arithmetic::{BinaryOp, MathFunction};
use crate::compiler::abi::LeafCall;
use crate::heap::Ref;
use crate::routines::{ROUTINES, move_bytes};
use crate::runtime::arrays::{self, Place};

const SIZE: usize = 96;
const _: () = assert!(LeafCall::FIRST_ROUTINE + ROUTINES.len() <= SIZE);

pub fn table() -> [usize; SIZE] {
    let mut table = [0; SIZE];
    let mut set = |call: LeafCall, function: *const ()| table[call.index()] = function as usize;
    set(LeafCall::FloatRemainder, float_remainder as _);
    set(LeafCall::DoubleRemainder, double_remainder as _);
    set(LeafCall::MoveBytes(Kind::Byte), move_bytes as _);
    set(LeafCall::MoveBytes(Kind::Long), libc::memmove as _);
    set(LeafCall::ArrayCopy, array_copy as _);
    set(LeafCall::FloatFma, float_fma as _);
    set(LeafCall::DoubleFma, double_fma as _);
    set(LeafCall::Numeric, numeric as _);
    let functions = [math::<0>, math::<1>, math::<2>, math::<3>, math::<4>, math::<5>, math::<6>];
    for (index, function) in MathFunction::ALL.into_iter().enumerate() {
        set(LeafCall::Math(function), functions[index] as _);
    }
    for (entry, routine) in table[LeafCall::FIRST_ROUTINE..].iter_mut().zip(ROUTINES) {
        *entry = routine.address();
    }
    table
}

/// A remainder is exact, so it is the same in doubles.
extern "sysv64" fn float_remainder(x: f32, y: f32) -> f32 {
    double_remainder(x.into(), y.into()) as f32
}

extern "sysv64" fn double_remainder(x: f64, y: f64) -> f64 {
    // SAFETY: the processor has the feature.
    let quick = is_x86_feature_detected!("fma").then(|| unsafe { remainder_by_division(x, y) }).flatten();
    quick.unwrap_or_else(|| remainder_bit_by_bit(x, y))
}

/// Inlined, it would count as one cheap operation, and be computed whether it is needed or not.
#[inline(never)]
fn remainder_bit_by_bit(x: f64, y: f64) -> f64 {
    BinaryOp::Rem.doubles(x, y).unwrap_or_default()
}

/// While the quotient's whole part fits a double, rounding can make that at most one too large. With the right one, the
/// fused operation has an exact result.
#[target_feature(enable = "fma")]
fn remainder_by_division(x: f64, y: f64) -> Option<f64> {
    const LIMIT: f64 = (1u64 << f64::MANTISSA_DIGITS) as f64;
    let (dividend, divisor) = (x.abs(), y.abs());
    let quotient = (dividend / divisor).trunc();
    (quotient < LIMIT && divisor.is_finite()).then(|| {
        let remainder = (-quotient).mul_add(divisor, dividend);
        (if remainder < 0.0 { (1.0 - quotient).mul_add(divisor, dividend) } else { remainder }).copysign(x)
    })
}

extern "sysv64" fn float_fma(x: f32, y: f32, addend: f32) -> f32 {
    x.mul_add(y, addend)
}

extern "sysv64" fn double_fma(x: f64, y: f64, addend: f64) -> f64 {
    x.mul_add(y, addend)
}

/// The function ignores JNI's environment and class, and a second double that it does not take.
extern "sysv64" fn numeric(function: extern "sysv64" fn(usize, usize, f64, f64) -> f64, x: f64, y: f64) -> f64 {
    function(0, 0, x, y)
}

extern "sysv64" fn math<const INDEX: usize>(x: f64, y: f64) -> f64 {
    MathFunction::ALL[INDEX].apply(x, y)
}

extern "sysv64" fn array_copy(from: Ref, from_index: i32, to: Ref, to_index: i32, length: i32) -> u32 {
    arrays::try_copy(Place { array: from, index: from_index }, Place { array: to, index: to_index }, length).into()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn remainders_have_the_bits_of_the_operator() {
        let mut random = fastrand::Rng::with_seed(1);
        let specials = [0.0, -0.0, 1.0, f64::MAX, f64::MIN_POSITIVE, 5e-324, f64::INFINITY, f64::NAN];
        for _ in 0..100_000 {
            let mut any = || *specials.get(random.usize(..32)).unwrap_or(&f64::from_bits(random.u64(..)));
            let (far, y) = (any(), any());
            // Next to a multiple, the quotient is rounded across a whole number.
            let multiple = y * (random.i64(..) >> random.u32(8..64)) as f64;
            for x in [far, multiple, multiple.next_up(), multiple.next_down()] {
                let floats = (float_remainder(x as f32, y as f32).into(), (x as f32 % y as f32).into());
                for (actual, expected) in [(double_remainder(x, y), x % y), floats] {
                    let are_nan = actual.is_nan() && expected.is_nan();
                    assert!(are_nan || actual.to_bits() == expected.to_bits(), "{x:e} % {y:e} is not {actual:e}");
                }
            }
        }
    }
}
