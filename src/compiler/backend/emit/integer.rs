//! Integer arithmetic. Each function copes with whichever registers its result shares with its inputs.

use iced_x86::Code;

use super::Emitter;
use crate::compiler::backend::assembler::{Alu, Condition, Gpr, Memory, Operand, RAX, RCX, RDX, Shift, Width};
use crate::compiler::backend::op::{Id, Source};
use crate::compiler::ir::UnaryOp;

fn reads(operand: Operand, register: Gpr) -> bool {
    operand == register.into() || matches!(operand, Operand::Memory(memory) if memory.uses(register))
}

impl Emitter<'_> {
    pub(super) fn alu(&mut self, operation: Alu, to: Id, left: Id, right: Source) {
        let (target, width) = (self.gpr(to), self.width(to));
        let sum = match (operation, self.place(left).general(), self.source(right)) {
            (_, base, right) if base == Some(target) || reads(right, target) => None,
            (Alu::Add, Some(base), Operand::General(index)) => Some(base.at(0).indexed(index, 0)),
            (Alu::Add, Some(base), Operand::Immediate(addend)) => Some(base.at(addend)),
            (Alu::And, Some(base), Operand::Immediate(mask @ (0xff | 0xffff))) => {
                let (code, part) =
                    if mask == 0xff { (Code::Movzx_r32_rm8, Width::Byte) } else { (Code::Movzx_r32_rm16, Width::Word) };
                return self.asm.op(code, part, &[target.sized(Width::Dword).into(), base.into()]);
            }
            _ => None,
        };
        match sum {
            Some(sum) => self.asm.lea(width, target, sum),
            None => {
                let other = self.start_with_one(to, left, right);
                self.asm.alu(operation, width, target, other);
            }
        }
    }

    /// Moves one input to the result and answers with the other. That is `right`, unless the move would destroy it,
    /// which the allocator permits only where the operation commutes.
    pub(super) fn start_with_one(&mut self, to: Id, left: Id, right: Source) -> Operand {
        let (target, right) = (self.operand(to), self.source(right));
        let is_in_the_way = right == target || matches!(target, Operand::General(target) if reads(right, target));
        if is_in_the_way && self.place(left) != self.place(to) {
            self.fill(self.register(to), right, self.ty(to));
            self.operand(left)
        } else {
            self.fetch(self.register(to), left);
            right
        }
    }

    pub(super) fn and_not(&mut self, to: Id, left: Id, right: Source) {
        let (width, operands) = (self.width(to), [self.operand(to), self.operand(left), self.source(right)]);
        self.asm.op(width.pick(Code::VEX_Andn_r32_r32_rm32, Code::VEX_Andn_r64_r64_rm64), width, &operands);
    }

    pub(super) fn multiply(&mut self, to: Id, left: Source, right: Source) {
        let (target, width) = (self.operand(to), self.width(to));
        match (left, right) {
            (_, Source::Immediate(factor)) => {
                let code = match factor {
                    -128..=127 => width.pick(Code::Imul_r32_rm32_imm8, Code::Imul_r64_rm64_imm8),
                    _ => width.pick(Code::Imul_r32_rm32_imm32, Code::Imul_r64_rm64_imm32),
                };
                let left = self.source(left);
                self.asm.op(code, width, &[target, left, factor.into()]);
            }
            (Source::Operand(left), _) => {
                let other = self.start_with_one(to, left, right);
                self.asm.op(width.pick(Code::Imul_r32_rm32, Code::Imul_r64_rm64), width, &[target, other]);
            }
            _ => panic!("{} multiplies two operands that are in no register", self.node()),
        }
    }

    pub(super) fn multiply_high(&mut self, to: Id, left: Id, right: Id) {
        let (first, second) = if self.place(right).general() == Some(RAX) { (right, left) } else { (left, right) };
        self.fetch(RAX, first);
        let factor = self.operand(second);
        self.asm.op(Code::Imul_rm64, Width::Qword, &[factor]);
        self.deliver(to, RDX);
    }

    pub(super) fn divide(&mut self, wants_remainder: bool, may_overflow: bool, to: Id, left: Id, right: Id) {
        let (width, divisor) = (self.width(to), self.operand(right));
        self.fetch(RAX, left);
        // `MIN / -1` would trap.
        let done = may_overflow.then(|| {
            let (by_minus_one, done) = self.detour(move |this| {
                this.asm.op(width.pick(Code::Neg_rm32, Code::Neg_rm64), width, &[RAX.into()]);
                this.asm.alu(Alu::Xor, Width::Dword, RDX, RDX);
            });
            self.asm.alu(Alu::Cmp, width, divisor, -1);
            self.asm.jump_if(Condition::Equal, by_minus_one);
            done
        });
        self.asm.op(width.pick(Code::Cdq, Code::Cqo), width, &[]);
        self.asm.op(width.pick(Code::Idiv_rm32, Code::Idiv_rm64), width, &[divisor]);
        done.inspect(|&done| self.asm.bind(done));
        self.deliver(to, if wants_remainder { RDX } else { RAX });
    }

    pub(super) fn shift(&mut self, shift: Shift, to: Id, value: Id, count: Source) {
        let (target, width) = (self.gpr(to), self.width(to));
        let elsewhere = self.place(value).general().filter(|&register| register != target);
        match (shift, count, elsewhere) {
            (Shift::Left, Source::Immediate(count @ 1..=3), Some(index)) => {
                self.asm.lea(width, target, Memory::absolute(0).indexed(index, count as u8));
            }
            (Shift::RotateLeft, Source::Immediate(count @ 1..), Some(value)) if self.cpu.bmi => {
                let code = width.pick(Code::VEX_Rorx_r32_rm32_imm8, Code::VEX_Rorx_r64_rm64_imm8);
                self.asm.op(code, width, &[target.into(), value.into(), (width.bits() as i32 - count).into()]);
            }
            (_, Source::Immediate(count), _) => {
                self.fetch(target, value);
                if count != 0 {
                    self.asm.shift(shift, width, target, count as u32);
                }
            }
            (_, Source::Operand(count), _) if !self.function.instructions[self.at].clobbers.is_empty() => {
                self.fetch(target, value);
                self.fetch(RCX, count);
                self.asm.shift_by_cl(shift, width, target);
            }
            _ => {
                let code = match shift {
                    Shift::Left => width.pick(Code::VEX_Shlx_r32_rm32_r32, Code::VEX_Shlx_r64_rm64_r64),
                    Shift::Right => width.pick(Code::VEX_Sarx_r32_rm32_r32, Code::VEX_Sarx_r64_rm64_r64),
                    _ => width.pick(Code::VEX_Shrx_r32_rm32_r32, Code::VEX_Shrx_r64_rm64_r64),
                };
                let operands = [target.into(), self.operand(value), self.source(count)];
                self.asm.op(code, width, &operands);
            }
        }
    }

    pub(super) fn unary(&mut self, operation: UnaryOp, to: Id, value: Id) {
        let (target, width) = (self.gpr(to), self.width(value));
        let (in_place, [dword, qword]) = match operation {
            UnaryOp::Negate => (true, [Code::Neg_rm32, Code::Neg_rm64]),
            UnaryOp::ReverseBytes => (true, [Code::Bswap_r32, Code::Bswap_r64]),
            UnaryOp::BitCount => (false, [Code::Popcnt_r32_rm32, Code::Popcnt_r64_rm64]),
            UnaryOp::LeadingZeros if self.cpu.bmi => (false, [Code::Lzcnt_r32_rm32, Code::Lzcnt_r64_rm64]),
            UnaryOp::TrailingZeros if self.cpu.bmi => (false, [Code::Tzcnt_r32_rm32, Code::Tzcnt_r64_rm64]),
            UnaryOp::LeadingZeros | UnaryOp::TrailingZeros => {
                return self.scan_bits(operation == UnaryOp::LeadingZeros, target, value);
            }
            _ => panic!("there is no instruction for {operation:?} of an integer"),
        };
        if in_place {
            self.fetch(target, value);
            self.asm.op(width.pick(dword, qword), width, &[target.into()]);
        } else {
            let value = self.operand(value);
            self.asm.op(width.pick(dword, qword), width, &[target.into(), value]);
        }
    }

    /// Counts zeros with instructions that give a bit's index, and nothing for zero.
    fn scan_bits(&mut self, from_top: bool, target: Gpr, value: Id) {
        let (width, value) = (self.width(value), self.operand(value));
        let bits = width.bits() as i32;
        let code = match from_top {
            true => width.pick(Code::Bsr_r32_rm32, Code::Bsr_r64_rm64),
            false => width.pick(Code::Bsf_r32_rm32, Code::Bsf_r64_rm64),
        };
        self.asm.op(code, width, &[target.into(), value]);
        let (zero, done) = self.detour(move |this| this.asm.mov(Width::Dword, target, bits));
        self.asm.jump_if(Condition::Equal, zero);
        if from_top {
            self.asm.alu(Alu::Xor, Width::Dword, target, bits - 1);
        }
        self.asm.bind(done);
    }
}
