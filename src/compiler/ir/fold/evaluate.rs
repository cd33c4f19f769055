//! Ops on constants.

use crate::classfile::Kind;
use crate::classfile::arithmetic::compare;
use crate::compiler::host::Constant::{self, Double, Float, Int, Long};
use crate::compiler::ir::{Comparison, Op, UnaryOp};

fn float(value: f32) -> Constant {
    Float(value.to_bits())
}

fn double(value: f64) -> Constant {
    Double(value.to_bits())
}

fn as_integer(constant: Constant) -> Option<i64> {
    match constant {
        Int(value) => Some(value.into()),
        Long(value) => Some(value),
        _ => None,
    }
}

/// A float widens without loss.
fn as_double(constant: Constant) -> Option<f64> {
    match constant {
        Float(bits) => Some(f32::from_bits(bits).into()),
        Double(bits) => Some(f64::from_bits(bits)),
        _ => None,
    }
}

pub fn value(op: Op, inputs: &[Constant]) -> Option<Constant> {
    let (single, wide) = (f32::from_bits, f64::from_bits);
    Some(match (op, inputs) {
        (Op::Binary(op), &[Int(x), Int(y)]) => Int(op.ints(x, y)?),
        (Op::Binary(op), &[Long(x), y]) => Long(op.longs(x, as_integer(y)?)?),
        (Op::Binary(op), &[Float(x), Float(y)]) => float(op.floats(single(x), single(y))?),
        (Op::Binary(op), &[Double(x), Double(y)]) => double(op.doubles(wide(x), wide(y))?),
        (Op::Unary(op), &[x]) => unary(op, x)?,
        (Op::Min | Op::Max, &[x, y]) => {
            let is_less = match as_double(x).zip(as_double(y)) {
                Some((a, b)) if a.is_nan() || b.is_nan() => return Some(if a.is_nan() { x } else { y }),
                Some((a, b)) => a.total_cmp(&b).is_lt(),
                None => as_integer(x)? < as_integer(y)?,
            };
            if is_less == (op == Op::Min) { x } else { y }
        }
        (Op::MultiplyHigh, &[Long(x), Long(y)]) => Long(((i128::from(x) * i128::from(y)) >> 64) as i64),
        (Op::RotateLeft, &[Int(x), Int(count)]) => Int(x.rotate_left(count as u32)),
        (Op::RotateLeft, &[Long(x), Int(count)]) => Long(x.rotate_left(count as u32)),
        (Op::FusedMultiplyAdd, &[Float(x), Float(y), Float(z)]) => float(single(x).mul_add(single(y), single(z))),
        (Op::FusedMultiplyAdd, &[Double(x), Double(y), Double(z)]) => double(wide(x).mul_add(wide(y), wide(z))),
        (Op::Convert(to), &[x]) => convert(x, to)?,
        (Op::ZeroExtend, &[Int(x)]) => Long((x as u32).into()),
        (Op::Reinterpret(_), &[Int(x)]) => Float(x as u32),
        (Op::Reinterpret(_), &[Long(x)]) => Double(x as u64),
        (Op::Reinterpret(_), &[Float(x)]) => Int(x as i32),
        (Op::Reinterpret(_), &[Double(x)]) => Long(x as i64),
        (Op::ThreeWay { .. }, &[Long(x), Long(y)]) => Int(compare(x, y, 0)),
        (Op::ThreeWay { unordered }, &[x, y]) => Int(compare(as_double(x)?, as_double(y)?, unordered.into())),
        _ => return None,
    })
}

pub fn comparison(comparison: Comparison, x: Constant, y: Constant) -> bool {
    match (comparison, as_integer(x).zip(as_integer(y)), as_double(x).zip(as_double(y))) {
        (Comparison::Less, Some((x, y)), _) => x < y,
        (Comparison::Below, Some((x, y)), _) => (x as u64) < (y as u64),
        (Comparison::NoCommonBits, Some((x, y)), _) => x & y == 0,
        (Comparison::Equal, _, Some((x, y))) => x == y,
        (Comparison::Less, _, Some((x, y))) => x < y,
        (Comparison::LessOrEqual, _, Some((x, y))) => x <= y,
        _ => x == y,
    }
}

fn unary(op: UnaryOp, x: Constant) -> Option<Constant> {
    macro_rules! integer {
        ($variant:ident, $x:ident) => {
            match op {
                UnaryOp::Negate => $variant($x.wrapping_neg()),
                UnaryOp::Abs => $variant($x.wrapping_abs()),
                UnaryOp::ReverseBytes => $variant($x.swap_bytes()),
                UnaryOp::LeadingZeros => Int($x.leading_zeros() as i32),
                UnaryOp::TrailingZeros => Int($x.trailing_zeros() as i32),
                UnaryOp::BitCount => Int($x.count_ones() as i32),
                _ => return None,
            }
        };
    }
    macro_rules! floating {
        ($x:expr) => {
            match op {
                UnaryOp::Negate => -$x,
                UnaryOp::Abs => $x.abs(),
                UnaryOp::Sqrt => $x.sqrt(),
                UnaryOp::Floor => $x.floor(),
                UnaryOp::Ceil => $x.ceil(),
                UnaryOp::Rint => $x.round_ties_even(),
                _ => return None,
            }
        };
    }
    Some(match x {
        Int(x) => integer!(Int, x),
        Long(x) => integer!(Long, x),
        Float(bits) => float(floating!(f32::from_bits(bits))),
        Double(bits) => double(floating!(f64::from_bits(bits))),
        _ => return None,
    })
}

fn convert(x: Constant, to: Kind) -> Option<Constant> {
    macro_rules! cast {
        ($x:expr) => {
            match to {
                Kind::Byte => Int(($x as i8).into()),
                Kind::Char => Int(($x as u16).into()),
                Kind::Short => Int(($x as i16).into()),
                Kind::Int => Int($x as i32),
                Kind::Long => Long($x as i64),
                Kind::Float => float($x as f32),
                _ => double($x as f64),
            }
        };
    }
    Some(match as_integer(x) {
        Some(integer) => cast!(integer),
        None => cast!(as_double(x)?),
    })
}
