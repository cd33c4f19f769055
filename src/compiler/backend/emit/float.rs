//! Floating-point arithmetic and conversions.
//!
//! Only the low halves of the vector registers are ever written, so SSE and AVX forms mix at no cost. A scalar SSE
//! instruction keeps the rest of its target, and so waits for it: each target is written in full beforehand.

use iced_x86::Code;

use super::Emitter;
use crate::compiler::backend::assembler::{Alu, Condition, Operand, Width};
use crate::compiler::backend::op::{FloatBinary, Id, Rounding, Source, Test};

/// By [`FloatBinary`]: SSE and AVX, each for floats and doubles.
const BINARY: [[[Code; 2]; 2]; 6] = {
    use Code::*;
    [
        [[Addss_xmm_xmmm32, Addsd_xmm_xmmm64], [VEX_Vaddss_xmm_xmm_xmmm32, VEX_Vaddsd_xmm_xmm_xmmm64]],
        [[Subss_xmm_xmmm32, Subsd_xmm_xmmm64], [VEX_Vsubss_xmm_xmm_xmmm32, VEX_Vsubsd_xmm_xmm_xmmm64]],
        [[Mulss_xmm_xmmm32, Mulsd_xmm_xmmm64], [VEX_Vmulss_xmm_xmm_xmmm32, VEX_Vmulsd_xmm_xmm_xmmm64]],
        [[Divss_xmm_xmmm32, Divsd_xmm_xmmm64], [VEX_Vdivss_xmm_xmm_xmmm32, VEX_Vdivsd_xmm_xmm_xmmm64]],
        [[Andps_xmm_xmmm128; 2], [VEX_Vandps_xmm_xmm_xmmm128; 2]],
        [[Xorps_xmm_xmmm128; 2], [VEX_Vxorps_xmm_xmm_xmmm128; 2]],
    ]
};

impl Emitter<'_> {
    fn scalar(&mut self, width: Width, [float, double]: [Code; 2], operands: &[Operand]) {
        self.asm.op(width.pick(float, double), width, operands);
    }

    pub(super) fn compare_floats(&mut self, width: Width, left: Operand, right: Operand) {
        self.scalar(width, [Code::Ucomiss_xmm_xmmm32, Code::Ucomisd_xmm_xmmm64], &[left, right]);
    }

    pub(super) fn float_binary(&mut self, operation: FloatBinary, to: Id, left: Id, right: Source) {
        let (target, width, [sse, avx]) = (self.operand(to), self.width(to), BINARY[operation as usize]);
        if self.cpu.avx {
            let operands = [target, self.operand(left), self.source(right)];
            self.scalar(width, avx, &operands);
        } else {
            let other = self.start_with_one(to, left, right);
            self.scalar(width, sse, &[target, other]);
        }
    }

    pub(super) fn blend(&mut self, test: Test, to: Id, [if_false, if_true]: [Id; 2], mask: Id) {
        let Test::Float { width, left, right, condition } = test else { panic!("{test:?} makes no mask") };
        // These predicates are false for a NaN.
        let predicate = match condition {
            Condition::Above => 0x1e,
            Condition::AboveOrEqual => 0x1d,
            _ => 0,
        };
        let [to, if_false, if_true, mask, left] = [to, if_false, if_true, mask, left].map(|id| self.operand(id));
        let compared = [mask, left, self.source(right), predicate.into()];
        self.scalar(width, [Code::VEX_Vcmpss_xmm_xmm_xmmm32_imm8, Code::VEX_Vcmpsd_xmm_xmm_xmmm64_imm8], &compared);
        let codes = [Code::VEX_Vblendvps_xmm_xmm_xmmm128_xmm, Code::VEX_Vblendvpd_xmm_xmm_xmmm128_xmm];
        self.scalar(width, codes, &[to, if_false, if_true, mask]);
    }

    /// The processor's minimum and maximum are Java's unless the inputs are equal or unordered.
    pub(super) fn float_extreme(&mut self, is_max: bool, to: Id, left: Id, right: Id) {
        let (width, operands) = (self.width(to), [self.operand(to), self.operand(right)]);
        let done = self.asm.label();
        let special = self.slow_path(move |this| {
            let unordered = this.asm.label();
            this.asm.jump_if(Condition::Parity, unordered);
            // Only the signs of two zeros can differ.
            this.asm.op(if is_max { Code::Andps_xmm_xmmm128 } else { Code::Orps_xmm_xmmm128 }, width, &operands);
            this.asm.jump(done);
            this.asm.bind(unordered);
            this.scalar(width, BINARY[FloatBinary::Add as usize][0], &operands);
            this.asm.jump(done);
        });
        self.fetch(self.xmm(to), left);
        self.compare_floats(width, operands[0], operands[1]);
        self.asm.jump_if(Condition::Equal, special);
        let codes = match is_max {
            true => [Code::Maxss_xmm_xmmm32, Code::Maxsd_xmm_xmmm64],
            false => [Code::Minss_xmm_xmmm32, Code::Minsd_xmm_xmmm64],
        };
        self.scalar(width, codes, &operands);
        self.asm.bind(done);
    }

    pub(super) fn square_root(&mut self, to: Id, value: Id) {
        let target = self.xmm(to);
        self.fetch(target, value);
        self.scalar(self.width(to), [Code::Sqrtss_xmm_xmmm32, Code::Sqrtsd_xmm_xmmm64], &[target.into(); 2]);
    }

    pub(super) fn round(&mut self, rounding: Rounding, to: Id, value: Id) {
        let target = self.xmm(to);
        self.fetch(target, value);
        let codes = [Code::Roundss_xmm_xmmm32_imm8, Code::Roundsd_xmm_xmmm64_imm8];
        self.scalar(self.width(to), codes, &[target.into(), target.into(), (rounding as i32).into()]);
    }

    pub(super) fn fused_multiply_add(&mut self, to: Id, x: Id, y: Id, addend: Id) {
        self.fetch(self.xmm(to), addend);
        let operands = [to, x, y].map(|id| self.operand(id));
        let codes = [Code::VEX_Vfmadd231ss_xmm_xmm_xmmm32, Code::VEX_Vfmadd231sd_xmm_xmm_xmmm64];
        self.scalar(self.width(to), codes, &operands);
    }

    pub(super) fn convert(&mut self, to: Id, from: Id) {
        if !self.ty(to).is_floating() {
            return self.truncate(to, from);
        }
        let (target, source, to_width, from_width) =
            (self.operand(to), self.operand(from), self.width(to), self.width(from));
        if target != source {
            self.asm.op(Code::Xorps_xmm_xmmm128, to_width, &[target, target]);
        }
        let codes = match self.ty(from).is_floating() {
            true => [Code::Cvtss2sd_xmm_xmmm32, Code::Cvtsd2ss_xmm_xmmm64],
            false => to_width.pick(
                [Code::Cvtsi2ss_xmm_rm32, Code::Cvtsi2ss_xmm_rm64],
                [Code::Cvtsi2sd_xmm_rm32, Code::Cvtsi2sd_xmm_rm64],
            ),
        };
        self.scalar(from_width, codes, &[target, source]);
    }

    /// The processor answers `MIN` for whatever is out of range, where Java saturates and makes a NaN zero.
    fn truncate(&mut self, to: Id, from: Id) {
        let (target, source, width, from_width) = (self.gpr(to), self.operand(from), self.width(to), self.width(from));
        let codes = from_width.pick(
            [Code::Cvttss2si_r32_xmmm32, Code::Cvttss2si_r64_xmmm32],
            [Code::Cvttsd2si_r32_xmmm64, Code::Cvttsd2si_r64_xmmm64],
        );
        self.scalar(width, codes, &[target.into(), source]);
        let done = self.asm.label();
        let special = self.slow_path(move |this| {
            let (zero, ordered) = (this.asm.constant(0), this.asm.label());
            this.compare_floats(from_width, source, zero.into());
            this.asm.jump_if(Condition::NoParity, ordered);
            this.asm.mov(Width::Dword, target, 0);
            this.asm.bind(ordered);
            this.asm.jump_if(Condition::Below, done);
            this.scalar(width, [Code::Not_rm32, Code::Not_rm64], &[target.into()]);
            this.asm.jump(done);
        });
        // Only `MIN - 1` overflows.
        self.asm.alu(Alu::Cmp, width, target, 1);
        self.asm.jump_if(Condition::Overflow, special);
        self.asm.bind(done);
    }
}
