//! The stamp of a floating value, from those of its inputs.

use super::{Graph, IntegerStamp, NodeId, ObjectStamp, Op, Stamp, UnaryOp};
use crate::classfile::Kind;
use crate::classfile::arithmetic::BinaryOp;

impl Graph<'_> {
    /// [`Stamp::Void`] for an op whose inputs say nothing about it.
    pub fn infer(&self, op: Op, inputs: &[NodeId]) -> Stamp {
        let range = |index: usize| self.integer_stamp(inputs[index]);
        let meet = |values: &[NodeId]| {
            let stamps = values.iter().map(|&value| self.stamp(value));
            stamps.reduce(|a, b| if a == b { a } else { a.meet(b, self.host) }).unwrap_or(Stamp::Void)
        };
        let kind = inputs.first().and_then(|input| input.some()).map_or(Kind::Void, |input| self.kind(input));
        match op {
            Op::Phi | Op::Select => meet(&inputs[1..]),
            Op::Pi(stamp) => Stamp::Object(self.object_stamp(inputs[0]).join(stamp, self.host)),
            Op::Binary(_) | Op::Unary(_) | Op::Min | Op::Max | Op::FusedMultiplyAdd if kind.is_floating() => {
                Stamp::of(kind)
            }
            Op::Binary(op) => Stamp::integer(kind, binary(op, kind, range(0), range(1))),
            Op::Unary(UnaryOp::LeadingZeros | UnaryOp::TrailingZeros | UnaryOp::BitCount) => {
                Stamp::int_range(0, 8 << kind.size_shift())
            }
            Op::Unary(UnaryOp::Negate) => Stamp::integer(kind, binary(BinaryOp::Sub, kind, exactly(0), range(0))),
            Op::Unary(UnaryOp::Abs) => Stamp::integer(kind, fit(kind, 0, magnitude(range(0)))),
            Op::Min | Op::Max => {
                let (x, y, pick) = (range(0), range(1), if op == Op::Min { i64::min } else { i64::max });
                Stamp::integer(kind, IntegerStamp::range(pick(x.min, y.min), pick(x.max, y.max)))
            }
            Op::Unary(_) | Op::MultiplyHigh | Op::RotateLeft => Stamp::of(kind),
            Op::Convert(to) if !kind.is_floating() && !to.is_floating() && range(0).is_within(IntegerStamp::of(to)) => {
                Stamp::integer(to, range(0))
            }
            Op::Convert(to) | Op::Reinterpret(to) | Op::Read { kind: to, .. } => Stamp::of(to),
            Op::ZeroExtend if range(0).min >= 0 => Stamp::Long(range(0)),
            Op::ZeroExtend => Stamp::Long(IntegerStamp::range(0, u32::MAX.into())),
            Op::VectorResult { kind, .. } => Stamp::of(kind),
            Op::ThreeWay { .. } => Stamp::int_range(-1, 1),
            Op::Uncompress => Stamp::Wide,
            Op::ArrayLength => Stamp::int_range(0, i32::MAX),
            Op::ClassOf => Stamp::int_range(1, i32::MAX),
            Op::Mirror | Op::CurrentThread => Stamp::Object(ObjectStamp::NON_NULL),
            _ => Stamp::Void,
        }
    }
}

fn exactly(value: i64) -> IntegerStamp {
    IntegerStamp::range(value, value)
}

fn magnitude(stamp: IntegerStamp) -> i128 {
    i128::from(stamp.min).abs().max(i128::from(stamp.max).abs())
}

/// The range, unless a result in it would overflow.
fn fit(kind: Kind, min: i128, max: i128) -> IntegerStamp {
    let all = IntegerStamp::of(kind);
    if min >= all.min.into() && max <= all.max.into() { IntegerStamp::range(min as i64, max as i64) } else { all }
}

fn binary(op: BinaryOp, kind: Kind, x: IntegerStamp, y: IntegerStamp) -> IntegerStamp {
    let all = IntegerStamp::of(kind);
    let width = 8 << kind.size_shift();
    let [x_min, x_max, y_min, y_max] = [x.min, x.max, y.min, y.max].map(i128::from);
    let count = (y.min == y.max).then_some(y.min as u32 & (width - 1));
    let [x_zeros, y_zeros] = [x, y].map(|stamp| stamp.bits.trailing_zeros());
    let above = |zeros: u32| -1i64 << zeros.min(width - 1);
    let (range, bits) = match (op, count) {
        (BinaryOp::Add, _) => (fit(kind, x_min + y_min, x_max + y_max), above(x_zeros.min(y_zeros))),
        (BinaryOp::Sub, _) => (fit(kind, x_min - y_max, x_max - y_min), above(x_zeros.min(y_zeros))),
        (BinaryOp::Mul, _) => {
            let mut corners = [x_min * y_min, x_min * y_max, x_max * y_min, x_max * y_max];
            corners.sort_unstable();
            (fit(kind, corners[0], corners[3]), above(x_zeros + y_zeros))
        }
        (BinaryOp::Div, _) if y.min > 0 => {
            (IntegerStamp::range((x.min / y.min).min(x.min / y.max), (x.max / y.min).max(x.max / y.max)), -1)
        }
        (BinaryOp::Div, _) if y.min == 0 => (IntegerStamp::range(x.min.min(0), x.max.max(0)), -1),
        (BinaryOp::Rem, _) => {
            let limit = (magnitude(y) - 1).max(0);
            (fit(kind, x_min.clamp(-limit, 0), x_max.clamp(0, limit)), -1)
        }
        (BinaryOp::And, _) if x.min >= 0 || y.min >= 0 => {
            let max = [x, y].iter().filter(|stamp| stamp.min >= 0).fold(all.max, |max, stamp| max.min(stamp.max));
            (IntegerStamp::range(0, max), x.bits & y.bits)
        }
        (BinaryOp::And, _) => (all, x.bits & y.bits),
        (BinaryOp::Or | BinaryOp::Xor, _) => (all, x.bits | y.bits),
        (BinaryOp::Shl, Some(count)) => {
            let bits = if kind == Kind::Int { ((x.bits as i32) << count).into() } else { x.bits << count };
            (fit(kind, x_min << count, x_max << count), bits)
        }
        (BinaryOp::UShr, Some(count @ 1..)) if x.min < 0 => {
            (all, ((x.bits as u64 & u64::MAX >> (64 - width)) >> count) as i64)
        }
        (BinaryOp::UShr, None) if x.min < 0 => (all, -1),
        (BinaryOp::Shr | BinaryOp::UShr, Some(count)) => {
            (IntegerStamp::range(x.min >> count, x.max >> count), x.bits >> count)
        }
        (BinaryOp::Shr | BinaryOp::UShr, None) => (IntegerStamp::range(x.min.min(0), x.max.max(0)), -1),
        _ => (all, -1),
    };
    range.with_bits(bits).unwrap_or(range)
}
