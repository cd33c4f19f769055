//! Integer division. By a constant it is a multiplication: see Granlund and Montgomery, "Division by Invariant
//! Integers using Multiplication" (1994).

use super::Selector;
use crate::classfile::Kind;
use crate::compiler::backend::assembler::{Alu, RAX, RDX, Shift};
use crate::compiler::backend::lir::{Hint, RegisterSet, Role, Safepoint, Type, Value};
use crate::compiler::backend::op::{Op, Source};
use crate::compiler::host::Constant;
use crate::compiler::ir::UnaryOp;

/// `x / divisor` is `floor(x * multiplier / 2^shift)`, plus one if `x` is negative.
#[derive(Debug)]
struct Reciprocal {
    multiplier: u64,
    shift: u32,
}

impl Reciprocal {
    /// For signed numbers of this many bits. The divisor is no power of two. The shift is at least `bits`.
    fn new(divisor: u64, bits: u32) -> Reciprocal {
        let divisor = u128::from(divisor);
        // Rounding up must add less than one part in `divisor` to the largest quotient.
        let is_precise = |&shift: &u32| divisor - (1 << shift) % divisor <= 1 << (shift + 1 - bits);
        let shift = (bits..2 * bits).find(is_precise).expect("the divisor's own length is enough");
        Reciprocal { multiplier: ((1 << shift) / divisor + 1) as u64, shift }
    }
}

impl Selector<'_> {
    pub(super) fn divide(&mut self, wants_remainder: bool) {
        let (graph, result, dividend) = (self.graph, self.result(), self.input(0));
        let (x, y) = (graph.input(self.node, 0), graph.input(self.node, 1));
        let least = graph.integer_stamp(x).min;
        if let Some(divisor) = graph.as_integer(y).filter(|&divisor| divisor != 0) {
            let quotient = self.quotient(dividend, divisor.unsigned_abs(), least < 0);
            return if wants_remainder {
                self.remainder(result, dividend, quotient, divisor.unsigned_abs())
            } else if divisor < 0 {
                self.unary_into(UnaryOp::Negate, result, quotient)
            } else {
                self.copy_into(result, quotient)
            };
        }
        let minimum = if graph.kind(x) == Kind::Long { i64::MIN } else { i32::MIN.into() };
        let may_overflow = least == minimum && graph.integer_stamp(y).contains(-1);
        let (divisor, answer) = (self.value(y), if wants_remainder { RDX } else { RAX });
        let left = self.operand(dividend, Role::Use, false, Hint::Register(RAX.into()));
        let right = self.operand(divisor, Role::Keep, false, Hint::None);
        let to = self.operand(result, Role::Def, true, Hint::Register(answer.into()));
        let op = Op::Divide { wants_remainder, may_overflow, to, left, right };
        self.add_with(op, RegisterSet::of(&[RAX, RDX]), Safepoint::None);
    }

    fn quotient(&mut self, x: Value, divisor: u64, may_be_negative: bool) -> Value {
        let ty = self.function[x].ty;
        let bits = ty.width().bits();
        if divisor == 1 {
            return x;
        }
        if divisor.is_power_of_two() {
            // A shift rounds down, so a negative number first gets `divisor - 1` added.
            let mut biased = x;
            if may_be_negative {
                let sign = if divisor == 2 { x } else { self.shifted(Shift::Right, x, bits - 1) };
                let bias = self.shifted(Shift::UnsignedRight, sign, bits - divisor.ilog2());
                biased = self.combined(Alu::Add, bias, x);
            }
            return self.shifted(Shift::Right, biased, divisor.ilog2());
        }
        let Reciprocal { multiplier, shift } = Reciprocal::new(divisor, bits);
        let floor = if ty == Type::Long {
            let (factor, mut high) = (self.constant(Constant::Long(multiplier as i64)), self.temporary(ty));
            self.high_product(high, factor, x);
            // Read as signed, such a multiplier is too small by 2^64.
            if (multiplier as i64) < 0 {
                high = self.combined(Alu::Add, high, x);
            }
            self.shifted(Shift::Right, high, shift - bits)
        } else {
            let (wide, floor) = (self.temporary(Type::Long), self.temporary(ty));
            if may_be_negative {
                let (from, to) = (Source::Operand(self.tied(x)), self.def(wide));
                self.add(Op::Load { kind: Kind::Int, to, from });
            } else {
                self.copy_into(wide, x);
            }
            let product = self.product(wide, multiplier as i64);
            let shifted = self.shifted(Shift::Right, product, shift);
            self.copy_into(floor, shifted);
            floor
        };
        if !may_be_negative {
            return floor;
        }
        let sign = self.shifted(Shift::Right, x, bits - 1);
        self.combined(Alu::Sub, floor, sign)
    }

    fn remainder(&mut self, result: Value, x: Value, quotient: Value, divisor: u64) {
        let multiple = if divisor.is_power_of_two() {
            self.shifted(Shift::Left, quotient, divisor.ilog2())
        } else {
            self.product(quotient, divisor as i64)
        };
        self.combine_into(Alu::Sub, result, x, multiple);
    }

    fn shifted(&mut self, shift: Shift, value: Value, count: u32) -> Value {
        let result = self.temporary(self.function[value].ty);
        self.shift_by(shift, result, value, count);
        result
    }

    fn combined(&mut self, operation: Alu, left: Value, right: Value) -> Value {
        let result = self.temporary(self.function[left].ty);
        self.combine_into(operation, result, left, right);
        result
    }

    fn combine_into(&mut self, operation: Alu, result: Value, left: Value, right: Value) {
        let (left, right, to) = (self.tied(left), self.operand(right, Role::Keep, false, Hint::None), self.def(result));
        self.add(Op::Alu { operation, to, left, right: Source::Operand(right) });
    }

    fn product(&mut self, value: Value, factor: i64) -> Value {
        let (result, left) = (self.temporary(self.function[value].ty), Source::Operand(self.tied(value)));
        let right = i32::try_from(factor).map(Source::Immediate).unwrap_or(Source::Pooled(factor as u64));
        let to = self.def(result);
        self.add(Op::Multiply { to, left, right });
        result
    }
}

#[cfg(test)]
mod tests {
    use super::Reciprocal;

    #[test]
    fn reciprocals_divide_exactly() {
        let mut random = fastrand::Rng::with_seed(7);
        for bits in [32, 64] {
            let most = i64::MAX >> (64 - bits);
            for _ in 0..5000 {
                let divisor = (random.i64(3..=most) >> random.u32(..bits)).max(3);
                if divisor.count_ones() == 1 {
                    continue;
                }
                let reciprocal = Reciprocal::new(divisor as u64, bits);
                let last = most - most % divisor;
                for x in [0, -1, most, -most - 1, last, last - 1, -last, 1 - last, random.i64(-most..most)] {
                    let floor = (i128::from(x) * i128::from(reciprocal.multiplier)) >> reciprocal.shift;
                    assert_eq!(floor as i64 + i64::from(x < 0), x / divisor, "{x} / {divisor} by {reciprocal:?}");
                }
            }
        }
    }
}
