//! Registers, addresses and conditions.

use iced_x86::{Code, MemoryOperand, Register};

/// A general register, by its hardware number.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Gpr(pub u8);

pub const RAX: Gpr = Gpr(0);
pub const RCX: Gpr = Gpr(1);
pub const RDX: Gpr = Gpr(2);
pub const RBX: Gpr = Gpr(3);
pub const RSP: Gpr = Gpr(4);
pub const RBP: Gpr = Gpr(5);
pub const RSI: Gpr = Gpr(6);
pub const RDI: Gpr = Gpr(7);
pub const R8: Gpr = Gpr(8);
pub const R9: Gpr = Gpr(9);
pub const R10: Gpr = Gpr(10);
pub const R11: Gpr = Gpr(11);
pub const R12: Gpr = Gpr(12);
pub const R13: Gpr = Gpr(13);
pub const R14: Gpr = Gpr(14);
pub const R15: Gpr = Gpr(15);

impl Gpr {
    pub fn sized(self, width: Width) -> Register {
        let number = u32::from(self.0);
        match width {
            // iced lists `ah` to `bh` between `bl` and `spl`.
            Width::Byte if number >= 4 => Register::SPL + (number - 4),
            Width::Byte => Register::AL + number,
            Width::Word => Register::AX + number,
            Width::Dword => Register::EAX + number,
            Width::Qword => Register::RAX + number,
        }
    }

    /// The memory at this register plus `displacement`.
    pub fn at(self, displacement: i32) -> Memory {
        Memory { base: Some(self), ..Memory::absolute(displacement) }
    }
}

/// An SSE register, by its hardware number.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Xmm(pub u8);

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub enum Width {
    Byte,
    Word,
    Dword,
    Qword,
}

impl Width {
    pub fn bits(self) -> u32 {
        8 << self as u32
    }

    /// Chooses between the 32-bit and the 64-bit form of an instruction.
    pub fn pick<T>(self, dword: T, qword: T) -> T {
        if self == Width::Qword { qword } else { dword }
    }
}

/// `[base + (index << shift) + displacement]`.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Memory {
    pub base: Option<Gpr>,
    pub index: Option<Gpr>,
    pub shift: u8,
    pub displacement: i32,
}

impl Memory {
    pub fn absolute(address: i32) -> Memory {
        Memory { base: None, index: None, shift: 0, displacement: address }
    }

    pub fn indexed(self, index: Gpr, shift: u8) -> Memory {
        Memory { index: Some(index), shift, ..self }
    }

    pub fn uses(self, register: Gpr) -> bool {
        self.base == Some(register) || self.index == Some(register)
    }
}

impl From<Memory> for MemoryOperand {
    fn from(memory: Memory) -> MemoryOperand {
        // An index without a base costs a 32-bit displacement, which small scales can do without.
        let (base, index, shift) = match memory {
            Memory { base: None, index, shift: 0, .. } => (index, None, 0),
            Memory { base: None, index, shift: 1, .. } => (index, index, 0),
            Memory { base, index, shift, .. } => (base, index, shift),
        };
        let register = |part: Option<Gpr>| part.map_or(Register::None, |gpr| gpr.sized(Width::Qword));
        // To iced, 1 asks for the shortest displacement, and 8 for a 32-bit one in a 64-bit address.
        let size = if base.is_none() { 8 } else { u32::from(memory.displacement != 0) };
        let scale = if index.is_some() { 1 << shift } else { 1 };
        MemoryOperand::with_base_index_scale_displ_size(
            register(base),
            register(index),
            scale,
            memory.displacement.into(),
            size,
        )
    }
}

/// A place in the code or in the data after it.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Label(pub(super) u32);

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Operand {
    /// It takes the width of the instruction.
    General(Gpr),
    /// A register of a fixed width.
    Register(Register),
    Memory(Memory),
    /// The memory at a label, addressed from `rip`.
    Relative(Label),
    Immediate(i32),
}

impl From<Gpr> for Operand {
    fn from(register: Gpr) -> Operand {
        Operand::General(register)
    }
}

impl From<Xmm> for Operand {
    fn from(register: Xmm) -> Operand {
        Operand::Register(Register::XMM0 + u32::from(register.0))
    }
}

impl From<Register> for Operand {
    fn from(register: Register) -> Operand {
        Operand::Register(register)
    }
}

impl From<Memory> for Operand {
    fn from(memory: Memory) -> Operand {
        Operand::Memory(memory)
    }
}

impl From<Label> for Operand {
    fn from(label: Label) -> Operand {
        Operand::Relative(label)
    }
}

impl From<i32> for Operand {
    fn from(value: i32) -> Operand {
        Operand::Immediate(value)
    }
}

/// A test of the flags. The order is the hardware's, in which each condition is next to its negation.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Condition {
    Overflow,
    NoOverflow,
    Below,
    AboveOrEqual,
    Equal,
    NotEqual,
    BelowOrEqual,
    Above,
    Sign,
    NoSign,
    Parity,
    NoParity,
    Less,
    GreaterOrEqual,
    LessOrEqual,
    Greater,
}

/// The instructions that test one condition.
pub(super) struct ConditionCodes {
    pub condition: Condition,
    pub short_jump: Code,
    pub near_jump: Code,
    pub set: Code,
    pub move_dword: Code,
    pub move_qword: Code,
}

const fn row(condition: Condition, [short_jump, near_jump, set, move_dword, move_qword]: [Code; 5]) -> ConditionCodes {
    ConditionCodes { condition, short_jump, near_jump, set, move_dword, move_qword }
}

const CONDITIONS: [ConditionCodes; 16] = {
    use Code::*;
    use Condition::*;
    [
        row(Overflow, [Jo_rel8_64, Jo_rel32_64, Seto_rm8, Cmovo_r32_rm32, Cmovo_r64_rm64]),
        row(NoOverflow, [Jno_rel8_64, Jno_rel32_64, Setno_rm8, Cmovno_r32_rm32, Cmovno_r64_rm64]),
        row(Below, [Jb_rel8_64, Jb_rel32_64, Setb_rm8, Cmovb_r32_rm32, Cmovb_r64_rm64]),
        row(AboveOrEqual, [Jae_rel8_64, Jae_rel32_64, Setae_rm8, Cmovae_r32_rm32, Cmovae_r64_rm64]),
        row(Equal, [Je_rel8_64, Je_rel32_64, Sete_rm8, Cmove_r32_rm32, Cmove_r64_rm64]),
        row(NotEqual, [Jne_rel8_64, Jne_rel32_64, Setne_rm8, Cmovne_r32_rm32, Cmovne_r64_rm64]),
        row(BelowOrEqual, [Jbe_rel8_64, Jbe_rel32_64, Setbe_rm8, Cmovbe_r32_rm32, Cmovbe_r64_rm64]),
        row(Above, [Ja_rel8_64, Ja_rel32_64, Seta_rm8, Cmova_r32_rm32, Cmova_r64_rm64]),
        row(Sign, [Js_rel8_64, Js_rel32_64, Sets_rm8, Cmovs_r32_rm32, Cmovs_r64_rm64]),
        row(NoSign, [Jns_rel8_64, Jns_rel32_64, Setns_rm8, Cmovns_r32_rm32, Cmovns_r64_rm64]),
        row(Parity, [Jp_rel8_64, Jp_rel32_64, Setp_rm8, Cmovp_r32_rm32, Cmovp_r64_rm64]),
        row(NoParity, [Jnp_rel8_64, Jnp_rel32_64, Setnp_rm8, Cmovnp_r32_rm32, Cmovnp_r64_rm64]),
        row(Less, [Jl_rel8_64, Jl_rel32_64, Setl_rm8, Cmovl_r32_rm32, Cmovl_r64_rm64]),
        row(GreaterOrEqual, [Jge_rel8_64, Jge_rel32_64, Setge_rm8, Cmovge_r32_rm32, Cmovge_r64_rm64]),
        row(LessOrEqual, [Jle_rel8_64, Jle_rel32_64, Setle_rm8, Cmovle_r32_rm32, Cmovle_r64_rm64]),
        row(Greater, [Jg_rel8_64, Jg_rel32_64, Setg_rm8, Cmovg_r32_rm32, Cmovg_r64_rm64]),
    ]
};

impl Condition {
    pub fn negated(self) -> Condition {
        CONDITIONS[self as usize ^ 1].condition
    }

    /// The same relation, for a comparison whose operands change places.
    pub fn swapped(self) -> Condition {
        use Condition::*;
        match self {
            Below => Above,
            Above => Below,
            AboveOrEqual => BelowOrEqual,
            BelowOrEqual => AboveOrEqual,
            Less => Greater,
            Greater => Less,
            GreaterOrEqual => LessOrEqual,
            LessOrEqual => GreaterOrEqual,
            symmetric => symmetric,
        }
    }

    pub(super) fn codes(self) -> &'static ConditionCodes {
        &CONDITIONS[self as usize]
    }
}
