//! The low-level IR as the register allocator sees it: blocks of instructions over values in SSA form.
//!
//! An instruction is only its operands here; what it does is an [`Op`](super::op::Op) in a parallel table. No operand
//! is bound to a particular register. An instruction that needs one clobbers it, moves the value there itself, and
//! gives a [`Hint`] so that the move usually has nothing to do. The flags are never live between instructions.

use std::ops::{BitAnd, BitOr, Index, Range, Sub};

use smallvec::SmallVec;

use super::assembler::{self, Gpr, Width, Xmm};
use crate::compiler::host::Constant;

/// A general register by its hardware number, or an XMM register by its number plus 16.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct Register(pub u8);

impl Register {
    pub const COUNT: usize = 32;

    pub fn index(self) -> usize {
        self.0.into()
    }

    pub fn general(self) -> Option<Gpr> {
        (self.0 < 16).then_some(Gpr(self.0))
    }

    pub fn xmm(self) -> Option<Xmm> {
        self.0.checked_sub(16).map(Xmm)
    }
}

impl From<Gpr> for Register {
    fn from(register: Gpr) -> Register {
        Register(register.0)
    }
}

impl From<Xmm> for Register {
    fn from(register: Xmm) -> Register {
        Register(register.0 + 16)
    }
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct RegisterSet(u32);

impl RegisterSet {
    pub const EMPTY: RegisterSet = RegisterSet(0);
    pub const GENERAL: RegisterSet = RegisterSet(0xffff & !RegisterSet::of(&[assembler::RSP, assembler::R15]).0);
    pub const XMM: RegisterSet = RegisterSet(0xffff_0000);
    pub const ALL: RegisterSet = RegisterSet(RegisterSet::GENERAL.0 | RegisterSet::XMM.0);
    /// What a System V function may change.
    pub const CALLER_SAVED: RegisterSet = {
        use assembler::{R12, R13, R14, RBP, RBX};
        RegisterSet(RegisterSet::ALL.0 & !RegisterSet::of(&[RBX, RBP, R12, R13, R14]).0)
    };

    pub const fn of(registers: &[Gpr]) -> RegisterSet {
        match registers {
            [] => RegisterSet::EMPTY,
            [first, rest @ ..] => RegisterSet(1 << first.0 | RegisterSet::of(rest).0),
        }
    }

    pub fn contains(self, register: Register) -> bool {
        self.0 >> register.0 & 1 != 0
    }

    pub fn insert(&mut self, register: Register) {
        self.0 |= 1 << register.0;
    }

    pub fn remove(&mut self, register: Register) {
        self.0 &= !(1 << register.0);
    }

    pub fn is_empty(self) -> bool {
        self.0 == 0
    }

    pub fn len(self) -> u32 {
        self.0.count_ones()
    }

    /// This set without `others`, unless nothing would be left.
    pub fn preferably_without(self, others: RegisterSet) -> RegisterSet {
        if (self - others).is_empty() { self } else { self - others }
    }

    pub fn iter(mut self) -> impl Iterator<Item = Register> {
        std::iter::from_fn(move || {
            let first = (!self.is_empty()).then(|| Register(self.0.trailing_zeros() as u8))?;
            self.remove(first);
            Some(first)
        })
    }
}

impl BitOr for RegisterSet {
    type Output = RegisterSet;

    fn bitor(self, other: RegisterSet) -> RegisterSet {
        RegisterSet(self.0 | other.0)
    }
}

impl BitAnd for RegisterSet {
    type Output = RegisterSet;

    fn bitand(self, other: RegisterSet) -> RegisterSet {
        RegisterSet(self.0 & other.0)
    }
}

impl Sub for RegisterSet {
    type Output = RegisterSet;

    fn sub(self, other: RegisterSet) -> RegisterSet {
        RegisterSet(self.0 & !other.0)
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct Value(pub u32);

impl Value {
    pub fn index(self) -> usize {
        self.0 as usize
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Type {
    Int,
    Long,
    Float,
    Double,
    Reference,
    WideReference,
}

impl Type {
    pub fn is_floating(self) -> bool {
        matches!(self, Type::Float | Type::Double)
    }

    /// 0 for the general registers, and 1 for XMM.
    pub fn bank(self) -> usize {
        self.is_floating().into()
    }

    pub fn is_reference(self) -> bool {
        matches!(self, Type::Reference | Type::WideReference)
    }

    pub fn width(self) -> Width {
        match self {
            Type::Int | Type::Float | Type::Reference => Width::Dword,
            Type::Long | Type::Double | Type::WideReference => Width::Qword,
        }
    }

    pub fn result_register(self) -> Register {
        if self.is_floating() { Xmm(0).into() } else { assembler::RAX.into() }
    }

    pub fn registers(self) -> RegisterSet {
        if self.is_floating() { RegisterSet::XMM } else { RegisterSet::GENERAL }
    }
}

#[derive(Clone, Copy, Debug)]
pub struct ValueInfo {
    pub ty: Type,
    /// A constant has no definition and no stack slot. It is made anew wherever a register must hold it.
    pub constant: Option<Constant>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Role {
    /// Read before the instruction writes any `Def` or clobbered register.
    Use,
    /// Intact until the instruction ends.
    Keep,
    /// Named by the frame state: intact at the site, in any place.
    State,
    /// Written last, and after the site.
    Def,
    /// Written at any time, so it shares no register. One that nothing reads is a temporary.
    EarlyDef,
}

impl Role {
    pub fn is_def(self) -> bool {
        matches!(self, Role::Def | Role::EarlyDef)
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Hint {
    None,
    Register(Register),
    /// The instruction saves a move if its first result takes over this input's register.
    Tied,
}

#[derive(Clone, Copy, Debug)]
pub struct Operand {
    pub value: Value,
    pub role: Role,
    pub needs_register: bool,
    pub hint: Hint,
}

/// Whether the collector can run during an instruction.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Safepoint {
    None,
    /// Execution goes on afterwards, so every live reference must be known.
    Resumes,
    /// The frame is given up, so only its state matters.
    Exits,
}

#[derive(Clone, Debug)]
pub struct Instruction {
    /// In [`Function::operands`].
    pub operands: Range<usize>,
    pub clobbers: RegisterSet,
    pub safepoint: Safepoint,
}

impl Instruction {
    pub fn is_call(&self) -> bool {
        self.clobbers == RegisterSet::ALL
    }
}

/// A block with several successors is the only predecessor of each. A block with one ends in an instruction without
/// operands, before which the moves for that edge go.
#[derive(Clone, Debug, Default)]
pub struct Block {
    /// In [`Function::instructions`].
    pub instructions: Range<usize>,
    pub predecessors: SmallVec<usize, 2>,
    pub successors: SmallVec<usize, 2>,
    pub phis: Vec<Value>,
    /// What this block gives to the phis of its successor.
    pub arguments: Vec<Value>,
    /// Executions for each entry of the method.
    pub frequency: f32,
    /// The immediate dominator. The first block is its own.
    pub dominator: usize,
    /// The header of the innermost loop that holds this block.
    pub loop_header: Option<usize>,
}

#[derive(Clone, Debug, Default)]
pub struct Function {
    /// In reverse postorder. Every loop is entered at its header only, and from one block.
    pub blocks: Vec<Block>,
    pub instructions: Vec<Instruction>,
    pub operands: Vec<Operand>,
    pub values: Vec<ValueInfo>,
    /// The bytes at the bottom of the frame that are kept for the arguments of calls.
    pub outgoing_size: u32,
}

impl Function {
    pub fn new_value(&mut self, ty: Type, constant: Option<Constant>) -> Value {
        self.values.push(ValueInfo { ty, constant });
        Value(self.values.len() as u32 - 1)
    }

    /// An instruction's operands, with their indices.
    pub fn operands_of(&self, instruction: usize) -> impl Iterator<Item = (usize, Operand)> + Clone {
        let range = self.instructions[instruction].operands.clone();
        range.clone().zip(self.operands[range].iter().copied())
    }

    /// The headers of the loops that hold `block`, from the inside out.
    pub fn loops_around(&self, block: usize) -> impl Iterator<Item = usize> {
        let outer = |&header: &usize| self.blocks[self.blocks[header].dominator].loop_header;
        std::iter::successors(self.blocks[block].loop_header, outer)
    }

    pub fn is_loop_header(&self, block: usize) -> bool {
        self.blocks[block].loop_header == Some(block)
    }

    pub fn is_constant(&self, value: Value) -> bool {
        self[value].constant.is_some()
    }
}

impl Index<Value> for Function {
    type Output = ValueInfo;

    fn index(&self, value: Value) -> &ValueInfo {
        &self.values[value.index()]
    }
}

/// Where the allocator puts a value.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Place {
    Register(Register),
    /// Bytes above `rsp`.
    Stack(i32),
    /// Nowhere: this constant is not in a register.
    Constant(Value),
}

impl Place {
    pub fn general(self) -> Option<Gpr> {
        if let Place::Register(register) = self { register.general() } else { None }
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Move {
    pub to: Place,
    pub from: Place,
    pub ty: Type,
}
