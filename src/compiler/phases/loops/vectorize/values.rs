//! Translates the values of a round into lanes.
//!
//! A value is asked for in the lanes that its user needs. The low bits of a sum or a mask depend only on the low bits
//! of its operands, so bytes that Java widens to ints and narrows again stay bytes. An operation that needs all bits
//! runs in the narrowest lanes that its operands' stamps fit.

use super::Outcome;
use super::steps::{Input, NEEDS_AVX512, bits_of, lanes_of, wider};
use super::translator::Translator;
use crate::classfile::Kind;
use crate::classfile::arithmetic::BinaryOp;
use crate::compiler::ir::kernel::Lanewise::{self, *};
use crate::compiler::ir::kernel::{Level, Step, Unary, Vector};
use crate::compiler::ir::{Inputs, IntegerStamp, NodeId, Op, UnaryOp};

pub(super) const NO_VECTOR_FORM: &str = "it has an operation that has no vector form";
pub(super) const CARRIES_VALUE: &str = "a round needs a value that the one before has computed";

pub(super) fn lanewise(op: Op) -> Option<Lanewise> {
    Some(match op {
        Op::Binary(BinaryOp::Add) => Add,
        Op::Binary(BinaryOp::Sub) => Sub,
        Op::Binary(BinaryOp::Mul) => Mul,
        Op::Binary(BinaryOp::Div) => Div,
        Op::Binary(BinaryOp::Shl) => Shl,
        Op::Binary(BinaryOp::Shr) => Shr,
        Op::Binary(BinaryOp::UShr) => UShr,
        Op::Binary(BinaryOp::And) => And,
        Op::Binary(BinaryOp::Or) => Or,
        Op::Binary(BinaryOp::Xor) => Xor,
        Op::Min => Min,
        Op::Max => Max,
        _ => return None,
    })
}

impl Translator<'_, '_, '_> {
    /// A node's value, cut to the size of `kind` if that is narrower than its own.
    pub(super) fn value(&mut self, node: NodeId, kind: Kind) -> Outcome<Vector> {
        if let Some(&vector) = self.values.get(&(node, kind)) {
            return Ok(vector);
        }
        self.check_size()?;
        let vector = self.compute(node, kind)?;
        // What is left too narrow has its sign, and what is left too wide has the right low bits.
        let vector = self.steps.resize(vector, kind, true);
        self.values.insert((node, kind), vector);
        Ok(vector)
    }

    pub(super) fn values<const N: usize>(&mut self, nodes: [NodeId; N], kind: Kind) -> Outcome<[Vector; N]> {
        let mut vectors = [0; N];
        for (vector, node) in vectors.iter_mut().zip(nodes) {
            *vector = self.value(node, kind)?;
        }
        Ok(vectors)
    }

    /// The narrowest lanes that hold all values of these integers, with a sign or without one.
    pub(super) fn narrowest(&self, nodes: &[NodeId], is_signed: bool) -> Kind {
        let fits = |kind: &Kind| {
            let all = IntegerStamp::of(*kind);
            let all = if is_signed { all } else { IntegerStamp::range(0, all.max - all.min) };
            nodes.iter().all(|&node| self.graph.integer_stamp(node).is_within(all))
        };
        let own = lanes_of(self.graph.kind(nodes[0]));
        let narrower = [Kind::Byte, Kind::Short, Kind::Int].into_iter().filter(|&kind| kind != wider(kind, own));
        narrower.filter(|_| self.graph.is_integer(nodes[0])).find(fits).unwrap_or(own)
    }

    fn compute(&mut self, node: NodeId, kind: Kind) -> Outcome<Vector> {
        if let Some(constant) = self.graph.as_integer(node) {
            return Ok(self.steps.constant(constant, kind));
        }
        if !self.view.varies(self.graph, node) || self.is_steady(node) {
            return Ok(self.steps.broadcast(Input::Value(node), kind));
        }
        let (op, own, inputs) = (self.graph.op(node), self.graph.kind(node), Inputs::from(self.graph.inputs(node)));
        Ok(match (op, &inputs[..]) {
            (Op::Load(_), _) => self.load(node, kind)?,
            (Op::Pi(_), &[x, _]) => self.value(x, kind)?,
            (Op::Phi, _) if self.is_header_phi(node) => self.induction(node, kind)?,
            (Op::Select | Op::Phi, _) => self.choose(
                node,
                |this, arm| this.value(arm, kind),
                |this, mask, x, y| Ok(this.steps.blend(mask, x, y)),
            )?,
            (Op::Convert(to), &[x]) if to.is_floating() || self.graph.kind(x).is_floating() => {
                let from = self.graph.kind(x);
                let x = self.value(x, from)?;
                self.steps.convert(x, from, to)?
            }
            (Op::Convert(to), &[x]) => self.extend(x, to.min(self.graph.kind(x)), to != Kind::Char, kind)?,
            (Op::ZeroExtend, &[x]) => self.extend(x, Kind::Int, false, kind)?,
            (Op::Reinterpret(_), &[x]) => self.value(x, self.graph.kind(x))?,
            (Op::Unary(unary), &[x]) => self.unary(unary, x, kind)?,
            (Op::FusedMultiplyAdd, &[x, y, z]) => {
                let [x, y, z] = self.values([x, y, z], kind)?;
                self.steps.push(Step::FusedMultiplyAdd(x, y, z), kind)
            }
            (Op::Binary(division @ (BinaryOp::Div | BinaryOp::Rem)), &[x, y, _]) => self.divide(division, x, y)?,
            (Op::RotateLeft, &[x, count]) => {
                let opposite = self.graph.value(Op::Unary(UnaryOp::Negate), &[count]);
                let (high, low) = (self.shift(Shl, x, count, own)?, self.shift(UShr, x, opposite, own)?);
                self.steps.binary(Or, own, high, low)
            }
            (_, &[x, y]) if let Some(op) = lanewise(op) => self.binary(op, x, y, kind)?,
            _ => return Err(NO_VECTOR_FORM),
        })
    }

    /// The bits of `x` that fit `through`, extended or cut to `kind`.
    pub(super) fn extend(&mut self, x: NodeId, through: Kind, is_signed: bool, kind: Kind) -> Outcome<Vector> {
        let narrow = self.value(x, if kind == wider(kind, through) { bits_of(through) } else { kind })?;
        Ok(self.steps.resize(narrow, kind, is_signed))
    }

    /// The value at position `p` is `first + stride * p`, or `first - stride - stride * p` in a kernel that descends.
    fn induction(&mut self, phi: NodeId, kind: Kind) -> Outcome<Vector> {
        let stride = self.view.stride(self.graph, phi).ok_or(CARRIES_VALUE)?;
        let constant = self.graph.as_integer(stride).filter(|stride| matches!(stride, 1 | -1));
        let kind = if constant.is_some() { kind } else { wider(kind, Kind::Short) };
        let [lane, position] = [Step::LaneNumbers, Step::Position].map(|step| self.steps.push(step, kind));
        let mut moved = self.steps.binary(Add, kind, lane, position);
        if constant.is_none() {
            let stride = self.value(stride, kind)?;
            moved = self.steps.binary(Mul, kind, moved, stride);
        }
        let origin = if self.body.descends { self.graph.binary(BinaryOp::Sub, phi, stride) } else { phi };
        let origin = self.steps.broadcast(Input::Value(origin), kind);
        let op = if self.body.descends == (constant == Some(-1)) { Add } else { Sub };
        Ok(self.steps.binary(op, kind, origin, moved))
    }

    fn unary(&mut self, op: UnaryOp, x: NodeId, kind: Kind) -> Outcome<Vector> {
        let own = self.graph.kind(x);
        let (op, kind) = match op {
            UnaryOp::Negate => return self.value(x, kind).map(|x| self.steps.negate(kind, x)),
            UnaryOp::Abs => {
                // The magnitude of the least value does not fit its lanes, but their bits are right.
                let kind = wider(kind, self.narrowest(&[x], true));
                return self.value(x, kind).map(|x| self.steps.abs(kind, x));
            }
            UnaryOp::Sqrt => (Unary::SquareRoot, kind),
            UnaryOp::Floor => (Unary::Floor, kind),
            UnaryOp::Ceil => (Unary::Ceil, kind),
            UnaryOp::Rint => (Unary::Rint, kind),
            UnaryOp::BitCount | UnaryOp::LeadingZeros if self.steps.level == Level::Avx2 => return Err(NEEDS_AVX512),
            UnaryOp::BitCount => (Unary::BitCount, own),
            UnaryOp::LeadingZeros => (Unary::LeadingZeros, own),
            _ => return Err(NO_VECTOR_FORM),
        };
        self.value(x, kind).map(|x| self.steps.push(Step::Unary(op, x), kind))
    }

    fn binary(&mut self, op: Lanewise, x: NodeId, y: NodeId, kind: Kind) -> Outcome<Vector> {
        let (op, kind) = match op {
            Shl | Shr | UShr => return self.shift(op, x, y, kind),
            Min | Max => (op, wider(kind, self.narrowest(&[x, y], true))),
            Mul if kind == Kind::Long && self.narrowest(&[x, y], true) != Kind::Long => (MulSigned, kind),
            Mul if kind == Kind::Long && self.narrowest(&[x, y], false) != Kind::Long => (MulUnsigned, kind),
            Mul => (op, wider(kind, Kind::Short)),
            // `b & 0xFF` is how Java spells an unsigned byte.
            And if kind != Kind::Byte && self.graph.as_integer(y) == Some(0xFF) && self.is_byte_load(x) => {
                return self.extend(x, Kind::Byte, false, kind);
            }
            _ => (op, kind),
        };
        let [x, y] = self.values([x, y], kind)?;
        Ok(self.steps.binary(op, kind, x, y))
    }

    fn is_byte_load(&self, node: NodeId) -> bool {
        matches!(self.graph.op(node), Op::Load(access) if access.kind == Kind::Byte)
    }

    fn shift(&mut self, op: Lanewise, x: NodeId, count: NodeId, kind: Kind) -> Outcome<Vector> {
        let own = self.graph.kind(x);
        let count = self.graph.binary_with(BinaryOp::And, count, (8 << own.size_shift()) - 1);
        let Some(count) = self.graph.as_integer(count) else {
            let count = self.graph.convert(count, own);
            let [x, count] = self.values([x, count], own)?;
            return Ok(self.steps.binary(op, own, x, count));
        };
        let (op, needed) = match op {
            Shl => (Shl, kind),
            _ if self.graph.integer_stamp(x).min >= 0 => (UShr, self.narrowest(&[x], false)),
            Shr => (Shr, self.narrowest(&[x], true)),
            _ => (UShr, own),
        };
        let kind = wider(wider(kind, needed), Kind::Short);
        self.value(x, kind).map(|x| self.steps.shift(op, kind, x, count as u8))
    }

    /// Ints are divided as doubles, which have so many more digits that rounding never reaches the next integer.
    fn divide(&mut self, op: BinaryOp, dividend: NodeId, divisor: NodeId) -> Outcome<Vector> {
        if self.graph.kind(dividend) != Kind::Int {
            return Err("it divides longs");
        }
        let (x, constant) = (self.value(dividend, Kind::Int)?, self.graph.as_integer(divisor));
        let quotient = match constant {
            // A negative number is first raised by `2^n - 1`, so that the shift rounds towards zero.
            Some(power @ 2..) if power.count_ones() == 1 => {
                let sign = self.steps.shift(Shr, Kind::Int, x, 31);
                let bias = self.steps.shift(UShr, Kind::Int, sign, 32 - power.ilog2() as u8);
                let raised = self.steps.binary(Add, Kind::Int, x, bias);
                self.steps.shift(Shr, Kind::Int, raised, power.ilog2() as u8)
            }
            _ => {
                // The reciprocal is a little too large, lest an exact quotient come out just under its value.
                let (op, y) = match constant {
                    Some(divisor) => (Mul, self.steps.floating((1.0 + 0.5f64.powi(40)) / divisor as f64, Kind::Double)),
                    None => {
                        let divisor = self.graph.convert(divisor, Kind::Double);
                        (Div, self.value(divisor, Kind::Double)?)
                    }
                };
                let x = self.steps.convert(x, Kind::Int, Kind::Double)?;
                let value = self.steps.binary(op, Kind::Double, x, y);
                self.steps.push(Step::Convert { value, from: Kind::Double }, Kind::Int)
            }
        };
        if op == BinaryOp::Div {
            return Ok(quotient);
        }
        let y = self.value(divisor, Kind::Int)?;
        let whole = self.steps.binary(Mul, Kind::Int, quotient, y);
        Ok(self.steps.binary(Sub, Kind::Int, x, whole))
    }
}
