//! What instructions of the low-level IR do. Most are one machine instruction and the move that it may need; the
//! others expand to a short sequence with its rare cases out of line.

use smallvec::SmallVec;

use super::assembler::{Alu, Condition, Shift, Width};
use super::lir::Type;
use crate::classfile::Kind;
use crate::compiler::abi::{LeafCall, Location, RuntimeCall};
use crate::compiler::host::ClassId;
use crate::compiler::ir::UnaryOp;

/// With fewer cases, comparisons beat a jump table, since processors predict them better.
pub const FEWEST_TABLE_CASES: usize = 10;

/// An index in [`Function::operands`](super::lir::Function::operands).
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Id(pub u32);

/// `base + (index << shift) + displacement`, with both parts in registers.
#[derive(Clone, Copy, Debug, Default)]
pub struct Address {
    pub base: Option<Id>,
    pub index: Option<Id>,
    pub shift: u8,
    pub displacement: i32,
}

#[derive(Clone, Copy, Debug)]
pub enum Source {
    Operand(Id),
    Immediate(i32),
    Memory(Address),
    /// These bits, followed by zeros, in the constant pool.
    Pooled(u64),
}

#[derive(Clone, Copy, Debug)]
pub enum Test {
    Compare {
        width: Width,
        left: Source,
        right: Source,
        condition: Condition,
    },
    /// Whether the two have no bit in common.
    Disjoint {
        width: Width,
        left: Source,
        right: Source,
    },
    /// `Above`, `AboveOrEqual` or `Equal`, each of which is false for a NaN.
    Float {
        width: Width,
        left: Id,
        right: Source,
        condition: Condition,
    },
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum FloatBinary {
    Add,
    Sub,
    Mul,
    Div,
    And,
    Xor,
}

/// The values of `roundsd`'s immediate.
#[derive(Clone, Copy, Debug)]
pub enum Rounding {
    Nearest = 0,
    Down = 1,
    Up = 2,
}

#[derive(Clone, Copy, Debug)]
pub enum Callee {
    /// The method in `eax`.
    Method,
    ThisCode,
    Leaf(LeafCall),
}

#[derive(Clone, Debug)]
pub enum Op {
    /// Extends the kind to an int, or an int to the width of `to` with its sign.
    Load {
        kind: Kind,
        to: Id,
        from: Source,
    },
    Store {
        kind: Kind,
        to: Address,
        from: Source,
    },
    /// The low bits that both have, across banks too. A narrower integer is extended with zeros.
    Copy {
        to: Id,
        from: Id,
    },
    Lea {
        to: Id,
        address: Address,
    },
    SpareAddress {
        to: Id,
    },
    CurrentThread {
        to: Id,
    },
    /// `to = to op right`
    Update {
        operation: Alu,
        width: Width,
        to: Address,
        right: Source,
    },
    CompareExchange {
        answers_flag: bool,
        to: Id,
        address: Address,
        expected: Id,
        new: Id,
    },
    Exchange {
        adds: bool,
        to: Id,
        address: Address,
        value: Id,
    },
    /// This one of the graph's kernels.
    Vector {
        kernel: u32,
        inputs: Vec<Id>,
        results: Vec<Id>,
        /// The first ends as the number of rounds made.
        registers: [Id; 4],
    },
    Fence,
    Pause,
    /// Only has operands.
    Nothing,

    Alu {
        operation: Alu,
        to: Id,
        left: Id,
        right: Source,
    },
    /// `!left & right`
    AndNot {
        to: Id,
        left: Id,
        right: Source,
    },
    Multiply {
        to: Id,
        left: Source,
        right: Source,
    },
    MultiplyHigh {
        to: Id,
        left: Id,
        right: Id,
    },
    Divide {
        wants_remainder: bool,
        may_overflow: bool,
        to: Id,
        left: Id,
        right: Id,
    },
    Shift {
        shift: Shift,
        to: Id,
        value: Id,
        count: Source,
    },
    /// On an integer.
    Unary {
        operation: UnaryOp,
        to: Id,
        value: Id,
    },
    /// 1 if the test is as expected, and otherwise 0.
    Flag {
        test: Test,
        expected: bool,
        to: Id,
    },
    Select {
        test: Test,
        to: Id,
        if_true: Id,
        if_false: Id,
    },

    Float {
        operation: FloatBinary,
        to: Id,
        left: Id,
        right: Source,
    },
    /// A choice between floating-point values by a [`Test::Float`] of their width, without a branch.
    Blend {
        test: Test,
        to: Id,
        if_true: Id,
        if_false: Id,
        mask: Id,
    },
    FloatExtreme {
        is_max: bool,
        to: Id,
        left: Id,
        right: Id,
    },
    SquareRoot {
        to: Id,
        value: Id,
    },
    Round {
        rounding: Rounding,
        to: Id,
        value: Id,
    },
    FusedMultiplyAdd {
        to: Id,
        x: Id,
        y: Id,
        addend: Id,
    },
    /// Java's cast, where one side or both are floating-point.
    Convert {
        to: Id,
        from: Id,
    },

    /// Pushes the frame, and takes each parameter from where the caller put it.
    Enter {
        parameters: Vec<(Id, Location)>,
    },
    Catch {
        exception: Id,
    },
    /// To the first successor.
    Jump,
    Branch(Test),
    /// By this one of the graph's tables. The temporaries are there if a jump table may be worth it.
    Switch {
        table: u32,
        key: Id,
        temporaries: Option<[Id; 2]>,
    },
    Return(Option<Id>),
    /// Deoptimizes unless the test is as expected.
    Guard {
        test: Test,
        expected: bool,
    },
    Deoptimize,

    Call {
        callee: Callee,
        arguments: Vec<(Id, Location)>,
        result: Option<Id>,
    },
    Runtime {
        call: RuntimeCall,
        arguments: SmallVec<Source, 2>,
        result: Option<Id>,
    },
    /// The poll at the entry is left out if the frame turns out not to need it.
    Poll {
        is_at_entry: bool,
    },
    NewInstance {
        class: ClassId,
        size: u32,
        to: Id,
        temporary: Id,
    },
    NewArray {
        element: Kind,
        class: Source,
        length: Source,
        to: Id,
        temporary: Id,
    },
    Reserve {
        size: u32,
        filler: ClassId,
        to: Id,
        temporary: Id,
    },
    Place {
        offset: u32,
        class: i32,
        length: Option<i32>,
        room: Id,
        to: Id,
    },
    Tick {
        counter: i32,
        temporary: Id,
    },
    Count(i32),
    CountClass {
        profile: i32,
        object: Id,
        class: Id,
    },
    /// Writes a card only if it is not yet marked.
    MarkCleanCard(Address),
    MonitorEnter {
        object: Id,
        temporary: Id,
    },
    MonitorExit {
        object: Id,
        temporary: Id,
    },
}

impl Type {
    /// Of a value of this kind, once it is on the operand stack.
    pub fn of(kind: Kind) -> Type {
        match kind {
            Kind::Long => Type::Long,
            Kind::Float => Type::Float,
            Kind::Double => Type::Double,
            Kind::Reference => Type::Reference,
            _ => Type::Int,
        }
    }
}

impl Width {
    /// Of this kind in memory.
    pub fn of(kind: Kind) -> Width {
        [Width::Byte, Width::Word, Width::Dword, Width::Qword][kind.size_shift() as usize]
    }
}
