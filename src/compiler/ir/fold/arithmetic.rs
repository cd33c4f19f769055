//! Identities of arithmetic. Those on ints and longs hold despite overflow, since both wrap.

use crate::classfile::Kind;
use crate::classfile::arithmetic::BinaryOp::{self, Add, And, Div, Mul, Or, Rem, Shl, Shr, Sub, UShr, Xor};
use crate::compiler::host::Constant;
use crate::compiler::ir::{Graph, IntegerStamp, NodeId, Op, UnaryOp};

const NEGATE: Op = Op::Unary(UnaryOp::Negate);

impl Graph<'_> {
    /// The operands of a node with this op.
    pub fn as_binary(&self, node: NodeId, op: BinaryOp) -> Option<(NodeId, NodeId)> {
        (self.op(node) == Op::Binary(op)).then(|| (self.input(node, 0), self.input(node, 1)))
    }

    /// The operands of a node with this op and a constant on the right.
    pub fn as_binary_with(&self, node: NodeId, op: BinaryOp) -> Option<(NodeId, i64)> {
        self.as_binary(node, op).and_then(|(x, y)| Some((x, self.as_integer(y)?)))
    }

    /// The operand of a node with this op.
    pub fn as_unary(&self, node: NodeId, op: Op) -> Option<NodeId> {
        (self.op(node) == op).then(|| self.input(node, 0))
    }

    /// The int that a long was widened from.
    pub fn as_widened(&self, node: NodeId) -> Option<NodeId> {
        self.as_unary(node, Op::Convert(Kind::Long)).filter(|&x| self.kind(x) == Kind::Int)
    }

    /// Whether the operands of a commutative op are to change places: a constant goes right, and else the younger.
    pub(super) fn is_out_of_order(&self, x: NodeId, y: NodeId) -> bool {
        let rank = |node| (self.as_constant(node).is_some(), node);
        rank(x) > rank(y)
    }

    pub(super) fn fold_arithmetic(&mut self, op: Op, inputs: &[NodeId]) -> Option<NodeId> {
        let is_commutative =
            matches!(op, Op::Binary(Add | Mul | And | Or | Xor) | Op::Min | Op::Max | Op::MultiplyHigh);
        let &x = inputs.first()?;
        let kind = self.kind(x);
        match (op, inputs) {
            (_, &[x, y]) if is_commutative && self.is_out_of_order(x, y) => Some(self.value(op, &[y, x])),
            (Op::Binary(op), &[_, y]) if kind.is_floating() => self.fold_floating(op, x, y),
            (Op::Binary(op @ (Div | Rem)), &[_, y, anchor]) => self.fold_division(op, x, y, anchor),
            (Op::Binary(op), &[_, y]) if op.is_shift() => self.fold_shift(op, x, y),
            (Op::Binary(op), &[_, y]) => match self.as_integer(y) {
                Some(constant) => self.fold_with_constant(op, x, constant),
                None => self.fold_variables(op, x, y),
            },
            // -(-x) = x
            (NEGATE, _) if self.op(x) == NEGATE => Some(self.input(x, 0)),
            (Op::Unary(UnaryOp::Abs), _) if !kind.is_floating() && self.integer_stamp(x).min >= 0 => Some(x),
            (Op::Min | Op::Max, &[_, y]) if !kind.is_floating() => {
                let is_at_most = |a, b| a == b || self.integer_stamp(a).max <= self.integer_stamp(b).min;
                let (low, high) = [(x, y), (y, x)].into_iter().find(|&(a, b)| is_at_most(a, b))?;
                Some(if op == Op::Min { low } else { high })
            }
            (Op::Convert(to), _) if !kind.is_floating() => self.fold_integer_cast(x, to),
            // (float) sqrt((double) x) = sqrt(x): a double has enough digits for the second rounding to do no harm.
            (Op::Convert(Kind::Float), _) => {
                let widened = self.as_unary(x, Op::Unary(UnaryOp::Sqrt))?;
                let x = self.as_unary(widened, Op::Convert(Kind::Double)).filter(|&x| self.kind(x) == Kind::Float)?;
                Some(self.value(Op::Unary(UnaryOp::Sqrt), &[x]))
            }
            (Op::Reinterpret(_), _) if matches!(self.op(x), Op::Reinterpret(_)) => Some(self.input(x, 0)),
            _ => None,
        }
    }

    fn fold_with_constant(&mut self, op: BinaryOp, x: NodeId, constant: i64) -> Option<NodeId> {
        let (kind, bits) = (self.kind(x), self.integer_stamp(x).bits);
        Some(match (op, constant) {
            (Add | Or | Xor, 0) | (Mul, 1) => x,
            (Or, -1) => self.integer(kind, -1),
            // x - c = x + -c
            (Sub, _) => self.binary_with(Add, x, constant.wrapping_neg()),
            // x & c = x, if c has all the bits that x may have
            (And, _) if bits & !constant == 0 => x,
            // ((byte) x) & 0xff = x & 0xff
            (And, 0xff) if let Some(source) = self.low_bits_source(x, Kind::Byte) => {
                self.binary_with(And, source, 0xff)
            }
            // (x op c) op d = x op (c op d)
            _ if let Some((x, first)) = self.as_binary_with(x, op) => {
                self.binary_with(op, x, op.longs(first, constant)?)
            }
            (Mul, -1) => self.value(NEGATE, &[x]),
            // x * 2^n = x << n
            (Mul, 2..) if constant.count_ones() == 1 => self.binary_with(Shl, x, constant.trailing_zeros().into()),
            (And, 0xFFFF_FFFF) => self.value(Op::ZeroExtend, &[self.as_widened(x)?]),
            _ => return None,
        })
    }

    fn fold_variables(&mut self, op: BinaryOp, x: NodeId, y: NodeId) -> Option<NodeId> {
        match op {
            And | Or if x == y => Some(x),
            Sub | Xor if x == y => Some(self.integer(self.kind(x), 0)),
            Sub if self.as_integer(x) == Some(0) => Some(self.value(NEGATE, &[y])),
            // x - (-b) = x + b
            Sub if let Some(b) = self.as_unary(y, NEGATE) => Some(self.binary(Add, x, b)),
            // (a + b) - b = a
            Sub if let Some(a) = self.other_operand(x, Add, y) => Some(a),
            // x - (x - b) = b
            Sub => self.as_binary(y, Sub).filter(|&(a, _)| a == x).map(|(_, b)| b),
            _ => self.fold_commutative(op, x, y).or_else(|| self.fold_commutative(op, y, x)),
        }
    }

    fn fold_commutative(&mut self, op: BinaryOp, x: NodeId, y: NodeId) -> Option<NodeId> {
        match op {
            // x + (-b) = x - b
            Add if let Some(b) = self.as_unary(y, NEGATE) => Some(self.binary(Sub, x, b)),
            // (a - y) + y = a
            Add => self.as_binary(x, Sub).filter(|&(_, b)| b == y).map(|(a, _)| a),
            // (a ^ y) ^ y = a
            Xor => self.other_operand(x, Xor, y),
            // (a << n) | (a >>> (width - n)) = rotate(a, n)
            Or => {
                let ((a, left), (b, right)) = (self.as_binary_with(x, Shl)?, self.as_binary_with(y, UShr)?);
                let is_rotation = a == b && left + right == 8 << self.kind(a).size_shift();
                is_rotation.then(|| self.value(Op::RotateLeft, &[a, self.input(x, 1)]))
            }
            _ => None,
        }
    }

    /// If `node` is `known op other` or `other op known`, the other.
    pub(super) fn other_operand(&self, node: NodeId, op: BinaryOp, known: NodeId) -> Option<NodeId> {
        let (a, b) = self.as_binary(node, op)?;
        if a == known { Some(b) } else { (b == known).then_some(a) }
    }

    fn fold_shift(&mut self, op: BinaryOp, x: NodeId, count: NodeId) -> Option<NodeId> {
        let kind = self.kind(x);
        let last = (8 << kind.size_shift()) - 1;
        let Some(count) = self.as_integer(count) else {
            // The shift masks its count anyway.
            let (count, mask) = self.as_binary_with(count, And)?;
            return (mask & last == last).then(|| self.binary(op, x, count));
        };
        Some(match count {
            0 => x,
            _ if count & last != count => self.binary_with(op, x, count & last),
            // (x << a) << b = x << (a + b), while that is less than the width
            _ if let Some((x, first)) = self.as_binary_with(x, op) => match op {
                _ if (first & last) + count <= last => self.binary_with(op, x, (first & last) + count),
                Shr => self.binary_with(op, x, last),
                _ => self.integer(kind, 0),
            },
            _ => return None,
        })
    }

    fn fold_division(&mut self, op: BinaryOp, x: NodeId, y: NodeId, anchor: NodeId) -> Option<NodeId> {
        let (dividend, divisor) = (self.integer_stamp(x), self.integer_stamp(y));
        let power = self.as_integer(y).filter(|&y| y > 0 && y.count_ones() == 1 && dividend.min >= 0);
        Some(match (op, self.as_integer(y), power) {
            (Div, Some(1), _) => x,
            (Div, Some(-1), _) => self.value(NEGATE, &[x]),
            // These round differently for a negative x.
            (Div, _, Some(power)) => self.binary_with(UShr, x, power.trailing_zeros().into()),
            (_, _, Some(power)) => self.binary_with(And, x, power - 1),
            (Rem, ..) if dividend.min >= 0 && dividend.max < divisor.min => x,
            _ if anchor != NodeId::NONE && !divisor.contains(0) => self.value(Op::Binary(op), &[x, y, NodeId::NONE]),
            _ => return None,
        })
    }

    /// Few identities survive NaN, rounding and the sign of zero: `x + 0.0` is not `x` if that is -0.0.
    fn fold_floating(&mut self, op: BinaryOp, x: NodeId, y: NodeId) -> Option<NodeId> {
        let (value, is_float) = match self.as_constant(y)? {
            Constant::Float(bits) => (f32::from_bits(bits).into(), true),
            Constant::Double(bits) => (f64::from_bits(bits), false),
            _ => return None,
        };
        let is_power_of_two = value.to_bits() << 12 == 0 && (1e-30..1e30).contains(&value.abs());
        match op {
            Mul | Div if value == 1.0 => Some(x),
            // x / 2^n = x * 2^-n, since the reciprocal is exact
            Div if is_power_of_two => {
                let (single, wide) = ((value.recip() as f32).to_bits(), value.recip().to_bits());
                let reciprocal = self.constant(if is_float { Constant::Float(single) } else { Constant::Double(wide) });
                Some(self.binary(Mul, x, reciprocal))
            }
            _ => None,
        }
    }

    fn fold_integer_cast(&mut self, x: NodeId, to: Kind) -> Option<NodeId> {
        match to {
            _ if self.kind(x) == to => Some(x),
            Kind::Int if self.op(x) == Op::ZeroExtend => Some(self.input(x, 0)),
            Kind::Int => self.as_widened(x),
            Kind::Byte | Kind::Char | Kind::Short if self.integer_stamp(x).is_within(IntegerStamp::of(to)) => Some(x),
            Kind::Byte | Kind::Char | Kind::Short => {
                let low = self.low_bits_source(x, to)?;
                Some(self.convert(low, to))
            }
            _ => None,
        }
    }

    /// A simpler int than `x` that has the same low bits, as many as fit in `kind`.
    pub fn low_bits_source(&self, x: NodeId, kind: Kind) -> Option<NodeId> {
        let needed = (1 << (8 << kind.size_shift().min(2))) - 1;
        match self.op(x) {
            Op::Convert(to @ (Kind::Byte | Kind::Char | Kind::Short)) if to.size_shift() >= kind.size_shift() => {
                Some(self.input(x, 0))
            }
            _ => self.as_binary_with(x, And).filter(|&(_, mask)| mask & needed == needed).map(|(x, _)| x),
        }
    }
}
