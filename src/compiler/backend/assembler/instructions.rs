//! The common integer instructions, each in the shortest form that its operands allow.

// iced has an instruction called `Into`.
use std::convert::Into;

use iced_x86::Code::{self, *};
use iced_x86::{Instruction, Register};

use super::{Assembler, Condition, Gpr, Operand, Width};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Alu {
    Add,
    Sub,
    And,
    Or,
    Xor,
    Cmp,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Shift {
    Left,
    Right,
    UnsignedRight,
    RotateLeft,
    RotateRight,
}

/// An instruction's codes, by [`Width`].
type Forms = [Code; 4];

/// By [`Alu`]: from a register, from memory, from a signed byte, and from a full immediate.
const ALU: [[Forms; 4]; 6] = [
    [
        [Add_rm8_r8, Add_rm16_r16, Add_rm32_r32, Add_rm64_r64],
        [Add_r8_rm8, Add_r16_rm16, Add_r32_rm32, Add_r64_rm64],
        [Add_rm8_imm8, Add_rm16_imm8, Add_rm32_imm8, Add_rm64_imm8],
        [Add_rm8_imm8, Add_rm16_imm16, Add_rm32_imm32, Add_rm64_imm32],
    ],
    [
        [Sub_rm8_r8, Sub_rm16_r16, Sub_rm32_r32, Sub_rm64_r64],
        [Sub_r8_rm8, Sub_r16_rm16, Sub_r32_rm32, Sub_r64_rm64],
        [Sub_rm8_imm8, Sub_rm16_imm8, Sub_rm32_imm8, Sub_rm64_imm8],
        [Sub_rm8_imm8, Sub_rm16_imm16, Sub_rm32_imm32, Sub_rm64_imm32],
    ],
    [
        [And_rm8_r8, And_rm16_r16, And_rm32_r32, And_rm64_r64],
        [And_r8_rm8, And_r16_rm16, And_r32_rm32, And_r64_rm64],
        [And_rm8_imm8, And_rm16_imm8, And_rm32_imm8, And_rm64_imm8],
        [And_rm8_imm8, And_rm16_imm16, And_rm32_imm32, And_rm64_imm32],
    ],
    [
        [Or_rm8_r8, Or_rm16_r16, Or_rm32_r32, Or_rm64_r64],
        [Or_r8_rm8, Or_r16_rm16, Or_r32_rm32, Or_r64_rm64],
        [Or_rm8_imm8, Or_rm16_imm8, Or_rm32_imm8, Or_rm64_imm8],
        [Or_rm8_imm8, Or_rm16_imm16, Or_rm32_imm32, Or_rm64_imm32],
    ],
    [
        [Xor_rm8_r8, Xor_rm16_r16, Xor_rm32_r32, Xor_rm64_r64],
        [Xor_r8_rm8, Xor_r16_rm16, Xor_r32_rm32, Xor_r64_rm64],
        [Xor_rm8_imm8, Xor_rm16_imm8, Xor_rm32_imm8, Xor_rm64_imm8],
        [Xor_rm8_imm8, Xor_rm16_imm16, Xor_rm32_imm32, Xor_rm64_imm32],
    ],
    [
        [Cmp_rm8_r8, Cmp_rm16_r16, Cmp_rm32_r32, Cmp_rm64_r64],
        [Cmp_r8_rm8, Cmp_r16_rm16, Cmp_r32_rm32, Cmp_r64_rm64],
        [Cmp_rm8_imm8, Cmp_rm16_imm8, Cmp_rm32_imm8, Cmp_rm64_imm8],
        [Cmp_rm8_imm8, Cmp_rm16_imm16, Cmp_rm32_imm32, Cmp_rm64_imm32],
    ],
];

/// By [`Shift`]: by an immediate, and by `cl`.
const SHIFTS: [[Forms; 2]; 5] = [
    [[Shl_rm8_imm8, Shl_rm16_imm8, Shl_rm32_imm8, Shl_rm64_imm8], [Shl_rm8_CL, Shl_rm16_CL, Shl_rm32_CL, Shl_rm64_CL]],
    [[Sar_rm8_imm8, Sar_rm16_imm8, Sar_rm32_imm8, Sar_rm64_imm8], [Sar_rm8_CL, Sar_rm16_CL, Sar_rm32_CL, Sar_rm64_CL]],
    [[Shr_rm8_imm8, Shr_rm16_imm8, Shr_rm32_imm8, Shr_rm64_imm8], [Shr_rm8_CL, Shr_rm16_CL, Shr_rm32_CL, Shr_rm64_CL]],
    [[Rol_rm8_imm8, Rol_rm16_imm8, Rol_rm32_imm8, Rol_rm64_imm8], [Rol_rm8_CL, Rol_rm16_CL, Rol_rm32_CL, Rol_rm64_CL]],
    [[Ror_rm8_imm8, Ror_rm16_imm8, Ror_rm32_imm8, Ror_rm64_imm8], [Ror_rm8_CL, Ror_rm16_CL, Ror_rm32_CL, Ror_rm64_CL]],
];

impl Assembler {
    /// A move, which leaves the flags alone.
    pub fn mov(&mut self, width: Width, to: impl Into<Operand>, from: impl Into<Operand>) {
        let (to, from) = (to.into(), from.into());
        let forms = match (to, from) {
            (Operand::General(_), Operand::Immediate(_)) => [Mov_r8_imm8, Mov_r16_imm16, Mov_r32_imm32, Mov_rm64_imm32],
            (_, Operand::Immediate(_)) => [Mov_rm8_imm8, Mov_rm16_imm16, Mov_rm32_imm32, Mov_rm64_imm32],
            (Operand::General(_), _) => [Mov_r8_rm8, Mov_r16_rm16, Mov_r32_rm32, Mov_r64_rm64],
            _ => [Mov_rm8_r8, Mov_rm16_r16, Mov_rm32_r32, Mov_rm64_r64],
        };
        self.op(forms[width as usize], width, &[to, from]);
    }

    /// Sets all 64 bits of `to`, and leaves the flags alone.
    pub fn mov_constant(&mut self, to: Gpr, value: i64) {
        if let Ok(unsigned) = u32::try_from(value) {
            self.mov(Width::Dword, to, unsigned as i32);
        } else if let Ok(signed) = i32::try_from(value) {
            self.mov(Width::Qword, to, signed);
        } else {
            let instruction = Instruction::with2(Mov_r64_imm64, to.sized(Width::Qword), value);
            self.emit(&instruction.expect("mov takes any 64 bits"));
        }
    }

    pub fn lea(&mut self, width: Width, to: Gpr, address: impl Into<Operand>) {
        self.op(width.pick(Lea_r32_m, Lea_r64_m), width, &[to.into(), address.into()]);
    }

    pub fn alu(&mut self, operation: Alu, width: Width, left: impl Into<Operand>, right: impl Into<Operand>) {
        let right = right.into();
        let form = match right {
            Operand::General(_) | Operand::Register(_) => 0,
            Operand::Memory(_) | Operand::Relative(_) => 1,
            Operand::Immediate(-128..=127) => 2,
            Operand::Immediate(_) => 3,
        };
        self.op(ALU[operation as usize][form][width as usize], width, &[left.into(), right]);
    }

    /// `right` is a register or an immediate.
    pub fn test(&mut self, width: Width, left: impl Into<Operand>, right: impl Into<Operand>) {
        let right = right.into();
        let forms = match right {
            Operand::Immediate(_) => [Test_rm8_imm8, Test_rm16_imm16, Test_rm32_imm32, Test_rm64_imm32],
            _ => [Test_rm8_r8, Test_rm16_r16, Test_rm32_r32, Test_rm64_r64],
        };
        self.op(forms[width as usize], width, &[left.into(), right]);
    }

    pub fn shift(&mut self, shift: Shift, width: Width, value: impl Into<Operand>, count: u32) {
        self.op(SHIFTS[shift as usize][0][width as usize], width, &[value.into(), (count as i32).into()]);
    }

    pub fn shift_by_cl(&mut self, shift: Shift, width: Width, value: impl Into<Operand>) {
        self.op(SHIFTS[shift as usize][1][width as usize], width, &[value.into(), Register::CL.into()]);
    }

    /// Writes the low byte only.
    pub fn set_if(&mut self, condition: Condition, to: Gpr) {
        self.op(condition.codes().set, Width::Byte, &[to.into()]);
    }

    pub fn move_if(&mut self, condition: Condition, width: Width, to: Gpr, from: impl Into<Operand>) {
        let codes = condition.codes();
        self.op(width.pick(codes.move_dword, codes.move_qword), width, &[to.into(), from.into()]);
    }

    pub fn push(&mut self, value: impl Into<Operand>) {
        let value = value.into();
        let code = match value {
            Operand::General(_) | Operand::Register(_) => Push_r64,
            Operand::Memory(_) | Operand::Relative(_) => Push_rm64,
            Operand::Immediate(_) => Pushq_imm32,
        };
        self.op(code, Width::Qword, &[value]);
    }

    pub fn pop(&mut self, to: impl Into<Operand>) {
        let to = to.into();
        self.op(if matches!(to, Operand::Memory(_)) { Pop_rm64 } else { Pop_r64 }, Width::Qword, &[to]);
    }

    /// Calls the address that a register or memory holds.
    pub fn call(&mut self, address: impl Into<Operand>) {
        self.op(Call_rm64, Width::Qword, &[address.into()]);
    }

    /// Jumps to the address that a register or memory holds.
    pub fn jump_indirect(&mut self, address: impl Into<Operand>) {
        self.op(Jmp_rm64, Width::Qword, &[address.into()]);
    }

    pub fn ret(&mut self) {
        self.op(Retnq, Width::Qword, &[]);
    }
}
