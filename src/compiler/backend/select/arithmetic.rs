//! Integer and floating-point arithmetic, and conversions.

use super::Selector;
use super::memory::Mode;
use crate::classfile::Kind;
use crate::classfile::arithmetic::BinaryOp;
use crate::compiler::backend::assembler::{Alu, Condition, RAX, RCX, RDX, Shift};
use crate::compiler::backend::lir::{Hint, RegisterSet, Role, Safepoint, Type, Value};
use crate::compiler::backend::op::{FloatBinary, Id, Op, Rounding, Source, Test};
use crate::compiler::ir::{self, NodeId, UnaryOp};

pub(super) fn alu(operation: BinaryOp) -> Option<Alu> {
    match operation {
        BinaryOp::Add => Some(Alu::Add),
        BinaryOp::Sub => Some(Alu::Sub),
        BinaryOp::And => Some(Alu::And),
        BinaryOp::Or => Some(Alu::Or),
        BinaryOp::Xor => Some(Alu::Xor),
        _ => None,
    }
}

impl Selector<'_> {
    pub(super) fn binary(&mut self, operation: BinaryOp) {
        let (x, y) = (self.graph.input(self.node, 0), self.graph.input(self.node, 1));
        if self.graph.kind(self.node).is_floating() {
            return self.float_binary(operation, x, y);
        }
        match (operation, alu(operation)) {
            (BinaryOp::Add, _) if let Some(mode) = self.sum_as_address(x, y) => self.lea(mode),
            (BinaryOp::And, _) if let Some(kind) = self.masked_load(x, y) => self.load(kind, x),
            (BinaryOp::And, _) if let Some((inverted, other)) = self.inverted_operand(x, y) => {
                let inverted = self.value(inverted);
                let (left, right) = (self.register(inverted, Role::Use), self.source(other, Role::Use, Hint::None));
                let to = self.def_result();
                self.add(Op::AndNot { to, left, right });
            }
            (_, Some(operation)) => {
                let (left, right) = self.two_address(x, y, operation != Alu::Sub);
                let to = self.def_result();
                self.add(Op::Alu { operation, to, left, right });
            }
            (BinaryOp::Mul, _) => self.multiply(x, y),
            (BinaryOp::Shl, _) => self.shift(Shift::Left),
            (BinaryOp::Shr, _) => self.shift(Shift::Right),
            (BinaryOp::UShr, _) => self.shift(Shift::UnsignedRight),
            _ => self.divide(operation == BinaryOp::Rem),
        }
    }

    /// Operands for `to = left; to op= right`.
    fn two_address(&mut self, x: NodeId, y: NodeId, commutes: bool) -> (Id, Source) {
        let is_better_swapped = self.is_memory_operand(x) && self.graph.as_constant(y).is_none();
        let (x, y) = if commutes && is_better_swapped { (y, x) } else { (x, y) };
        let left = self.value(x);
        let (role, hint) = if commutes { (Role::Use, Hint::Tied) } else { (Role::Keep, Hint::None) };
        (self.tied(left), self.source(y, role, hint))
    }

    /// The input and the constant of an absorbable `operation`.
    fn with_immediate(&self, node: NodeId, operation: BinaryOp) -> Option<(NodeId, i32)> {
        let is_match = self.graph.op(node) == ir::Op::Binary(operation) && self.can_absorb(node);
        is_match.then(|| Some((self.graph.input(node, 0), self.immediate(self.graph.input(node, 1))?)))?
    }

    /// A sum that one `lea` makes in place of two or three instructions.
    fn sum_as_address(&self, x: NodeId, y: NodeId) -> Option<Mode> {
        let scaled = |index, base| {
            let (index, shift) =
                self.with_immediate(index, BinaryOp::Shl).filter(|(_, shift)| (1..=3).contains(shift))?;
            Some(Mode { base, index: Some(index), shift: shift as u8, displacement: 0 })
        };
        let Some(displacement) = self.immediate(y) else { return scaled(y, Some(x)).or(scaled(x, Some(y))) };
        let mode = match (self.graph.op(x), self.graph.inputs(x)) {
            (ir::Op::Binary(BinaryOp::Add), &[a, b]) if self.can_absorb(x) => scaled(b, Some(a))
                .or(scaled(a, Some(b)))
                .unwrap_or(Mode { base: Some(a), index: Some(b), ..Mode::default() }),
            _ => scaled(x, None)?,
        };
        Some(Mode { displacement, ..mode })
    }

    /// The unsigned kind, if the mask only takes the sign extension from a load.
    fn masked_load(&self, load: NodeId, mask: NodeId) -> Option<Kind> {
        match (self.absorbable_load(load)?, self.immediate(mask)?) {
            (Kind::Byte, 0xff) => Some(Kind::Boolean),
            (Kind::Short, 0xffff) => Some(Kind::Char),
            _ => None,
        }
    }

    /// `~a & b`, in either order, as `(a, b)`.
    fn inverted_operand(&self, x: NodeId, y: NodeId) -> Option<(NodeId, NodeId)> {
        [(x, y), (y, x)].into_iter().filter(|_| self.cpu.bmi && self.immediate(y).is_none()).find_map(|(a, b)| {
            self.with_immediate(a, BinaryOp::Xor).filter(|&(_, mask)| mask == -1).map(|(a, _)| (a, b))
        })
    }

    fn multiply(&mut self, x: NodeId, y: NodeId) {
        let (left, right) = match self.immediate(y) {
            Some(factor @ (3 | 5 | 9)) => {
                return self.lea(Mode { base: Some(x), index: Some(x), shift: factor.ilog2() as u8, displacement: 0 });
            }
            Some(factor) if self.immediate(x).is_none() => {
                (self.source(x, Role::Use, Hint::Tied), Source::Immediate(factor))
            }
            _ => {
                let (left, right) = self.two_address(x, y, true);
                (Source::Operand(left), right)
            }
        };
        let to = self.def_result();
        self.add(Op::Multiply { to, left, right });
    }

    pub(super) fn multiply_high(&mut self) {
        let (result, x, y) = (self.result(), self.input(0), self.input(1));
        self.high_product(result, y, x);
    }

    pub(super) fn high_product(&mut self, result: Value, x: Value, y: Value) {
        let left = self.operand(x, Role::Use, false, Hint::Register(RAX.into()));
        let right = self.operand(y, Role::Use, false, Hint::None);
        let to = self.operand(result, Role::Def, true, Hint::Register(RDX.into()));
        self.add_with(Op::MultiplyHigh { to, left, right }, RegisterSet::of(&[RAX, RDX]), Safepoint::None);
    }

    pub(super) fn shift(&mut self, shift: Shift) {
        let (result, value, mut count) = (self.result(), self.input(0), self.graph.input(self.node, 1));
        let mask = self.function[result].ty.width().bits() as i32 - 1;
        if let Some(count) = self.immediate(count) {
            return self.shift_by(shift, result, value, (count & mask) as u32);
        }
        // The processor masks the count as Java does.
        if let Some((unmasked, _)) = self.with_immediate(count, BinaryOp::And).filter(|(_, bits)| bits & mask == mask) {
            count = unmasked;
        }
        let count = self.value(count);
        if self.cpu.bmi && shift != Shift::RotateLeft {
            let (value, count, to) = (self.tied(value), self.register(count, Role::Use), self.def(result));
            self.add(Op::Shift { shift, to, value, count: Source::Operand(count) });
        } else {
            let value = self.operand(value, Role::Use, false, Hint::None);
            let count = Source::Operand(self.operand(count, Role::Use, false, Hint::Register(RCX.into())));
            let to = self.register(result, Role::EarlyDef);
            self.add_with(Op::Shift { shift, to, value, count }, RegisterSet::of(&[RCX]), Safepoint::None);
        }
    }

    pub(super) fn shift_by(&mut self, shift: Shift, result: Value, value: Value, count: u32) {
        let (value, to) = (self.tied(value), self.def(result));
        self.add(Op::Shift { shift, to, value, count: Source::Immediate(count as i32) });
    }

    pub(super) fn unary(&mut self, operation: UnaryOp) {
        let (result, value) = (self.result(), self.input(0));
        let ty = self.function[value].ty;
        let sign = 1u64 << (ty.width().bits() - 1);
        match operation {
            UnaryOp::Negate if ty.is_floating() => self.float_bits(FloatBinary::Xor, sign),
            UnaryOp::Abs if ty.is_floating() => self.float_bits(FloatBinary::And, sign - 1),
            UnaryOp::Abs => {
                let negated = self.temporary(ty);
                self.unary_into(UnaryOp::Negate, negated, value);
                let left = Source::Operand(self.register(value, Role::Use));
                let test =
                    Test::Compare { width: ty.width(), left, right: Source::Immediate(0), condition: Condition::Less };
                self.choose(test, result, negated, value);
            }
            UnaryOp::Sqrt => {
                let (value, to) = (self.tied(value), self.def(result));
                self.add(Op::SquareRoot { to, value });
            }
            UnaryOp::Floor => self.round(Rounding::Down),
            UnaryOp::Ceil => self.round(Rounding::Up),
            UnaryOp::Rint => self.round(Rounding::Nearest),
            _ => self.unary_into(operation, result, value),
        }
    }

    pub(super) fn unary_into(&mut self, operation: UnaryOp, result: Value, value: Value) {
        let (value, to) = (self.tied(value), self.def(result));
        self.add(Op::Unary { operation, to, value });
    }

    pub(super) fn extreme(&mut self, is_max: bool) {
        let (result, x, y) = (self.result(), self.input(0), self.input(1));
        let ty = self.function[result].ty;
        if ty.is_floating() {
            let (left, right, to) = (self.tied(x), self.register(y, Role::Keep), self.def(result));
            return self.add(Op::FloatExtreme { is_max, to, left, right });
        }
        let [left, right] = [x, y].map(|value| Source::Operand(self.register(value, Role::Use)));
        let condition = if is_max { Condition::Greater } else { Condition::Less };
        self.choose(Test::Compare { width: ty.width(), left, right, condition }, result, x, y);
    }

    fn float_binary(&mut self, operation: BinaryOp, x: NodeId, y: NodeId) {
        let (operation, commutes) = match operation {
            BinaryOp::Add => (FloatBinary::Add, true),
            BinaryOp::Mul => (FloatBinary::Mul, true),
            BinaryOp::Sub => (FloatBinary::Sub, false),
            BinaryOp::Div => (FloatBinary::Div, false),
            other => panic!("there is no floating-point {other:?}"),
        };
        let (left, right) = if self.cpu.avx {
            let (x, y) = if commutes && self.is_memory_operand(x) { (y, x) } else { (x, y) };
            let left = self.value(x);
            (self.register(left, Role::Use), self.source(y, Role::Use, Hint::None))
        } else {
            self.two_address(x, y, commutes)
        };
        let to = self.def_result();
        self.add(Op::Float { operation, to, left, right });
    }

    fn float_bits(&mut self, operation: FloatBinary, mask: u64) {
        let value = self.input(0);
        let (left, to) = (self.operand(value, Role::Use, true, Hint::Tied), self.def_result());
        self.add(Op::Float { operation, to, left, right: Source::Pooled(mask) });
    }

    fn round(&mut self, rounding: Rounding) {
        let value = self.input(0);
        let (value, to) = (self.tied(value), self.def_result());
        self.add(Op::Round { rounding, to, value });
    }

    pub(super) fn fused_multiply_add(&mut self) {
        let (x, y, addend) = (self.input(0), self.input(1), self.input(2));
        let (x, y) = (self.register(x, Role::Keep), self.operand(y, Role::Keep, false, Hint::None));
        let (addend, to) = (self.tied(addend), self.def_result());
        self.add(Op::FusedMultiplyAdd { to, x, y, addend });
    }

    pub(super) fn convert(&mut self, kind: Kind) {
        let input = self.graph.input(self.node, 0);
        let from_kind = self.graph.kind(input);
        if kind.is_floating() || from_kind.is_floating() {
            let value = self.value(input);
            let (from, to) = (self.operand(value, Role::Use, true, Hint::Tied), self.def_result());
            return self.add(Op::Convert { to, from });
        }
        let is_positive_long = kind == Kind::Long && self.graph.integer_stamp(input).min >= 0;
        if kind == Kind::Int || is_positive_long {
            return self.copy();
        }
        let from = match self.immediate(input) {
            Some(_) => Source::Operand({
                let constant = self.value(input);
                self.register(constant, Role::Use)
            }),
            None => self.source(input, Role::Use, Hint::Tied),
        };
        let to = self.def_result();
        self.add(Op::Load { kind: if kind == Kind::Long { Kind::Int } else { kind }, to, from });
    }

    pub(super) fn copy(&mut self) {
        let (result, value) = (self.result(), self.input(0));
        self.copy_into(result, value);
    }

    pub(super) fn copy_into(&mut self, result: Value, value: Value) {
        // A move to itself, which clears the high half, is slower than one to another register.
        let narrows = (self.function[value].ty, self.function[result].ty) == (Type::Long, Type::Int);
        let from = self.operand(value, Role::Use, false, if narrows { Hint::None } else { Hint::Tied });
        let to = self.def(result);
        self.add(Op::Copy { to, from });
    }
}
