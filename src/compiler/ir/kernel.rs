//! The body of a vector loop: a short program over 256-bit registers, which an [`Op::Vector`](super::Op::Vector) runs.

use smallvec::SmallVec;

use crate::classfile::Kind;

pub const VECTOR_BYTES: u32 = 32;
/// One of the sixteen is kept for folding a reduction.
const REGISTERS: u8 = 15;

/// The result of a step, by its index.
pub type Vector = usize;

#[derive(Clone, Debug, Default)]
pub struct Kernel {
    /// How many rounds of the scalar loop one round of this one makes. Narrow kinds leave part of a register unused.
    pub lanes: u32,
    /// Each with the kind of its lanes.
    pub steps: Vec<(Step, Kind)>,
    pub reduction: Option<Reduction>,
}

/// An `input` is an index among the node's inputs.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Step {
    /// The low bits of an integer in every lane. It is made once, before the loop.
    Broadcast {
        input: usize,
    },
    /// As `Broadcast`, but each round ends by giving it the reduction's next value.
    Accumulator {
        input: usize,
    },
    /// From the array elements that start at this address, extended from their own kind.
    Load {
        input: usize,
        from: Kind,
    },
    Store {
        input: usize,
        value: Vector,
    },
    Binary(Lanewise, Vector, Vector),
    SquareRoot(Vector),
    /// From narrower integers with their sign, or from ints to floats or doubles.
    Convert(Vector),
    Blend {
        mask: Vector,
        if_set: Vector,
        if_clear: Vector,
    },
}

/// A comparison sets all bits of a lane where it holds. A shift's count is in range.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Lanewise {
    Add,
    Sub,
    Mul,
    Div,
    And,
    Or,
    Xor,
    Shl,
    Shr,
    UShr,
    Min,
    Max,
    Equal,
    Greater,
    GreaterOrEqual,
}

/// The node's value is the accumulator's lanes, combined by `op`.
#[derive(Clone, Copy, Debug)]
pub struct Reduction {
    pub op: Lanewise,
    pub accumulator: Vector,
    pub next: Vector,
}

impl Lanewise {
    /// Whether AVX2 does it in one instruction, with Java's meaning.
    pub fn exists_for(self, kind: Kind) -> bool {
        use Lanewise::*;
        match self {
            Add | Sub | And | Or | Xor | Equal | Greater => true,
            Mul => !matches!(kind, Kind::Byte | Kind::Long),
            Div | GreaterOrEqual => kind.is_floating(),
            Shl | UShr => matches!(kind, Kind::Int | Kind::Long),
            Shr | Min | Max => kind == Kind::Int,
        }
    }
}

impl Step {
    pub fn is_before_loop(self) -> bool {
        matches!(self, Step::Broadcast { .. } | Step::Accumulator { .. })
    }

    fn operands(self) -> SmallVec<Vector, 3> {
        match self {
            Step::Broadcast { .. } | Step::Accumulator { .. } | Step::Load { .. } => SmallVec::new(),
            Step::Store { value, .. } | Step::SquareRoot(value) | Step::Convert(value) => SmallVec::from([value]),
            Step::Binary(_, x, y) => SmallVec::from([x, y]),
            Step::Blend { mask, if_set, if_clear } => SmallVec::from([mask, if_set, if_clear]),
        }
    }
}

impl Kernel {
    /// A register for each step, or `None` if there are too few.
    pub fn registers(&self) -> Option<Vec<u8>> {
        let mut last_use = vec![0; self.steps.len()];
        for (index, (step, _)) in self.steps.iter().enumerate() {
            step.operands().into_iter().for_each(|operand| last_use[operand] = index);
        }
        self.reduction.inspect(|reduction| last_use[reduction.next] = usize::MAX);
        let mut free: Vec<u8> = (0..REGISTERS).rev().collect();
        let permanent = self.steps.iter().map(|(step, _)| if step.is_before_loop() { free.pop() } else { Some(0) });
        let mut registers: Vec<u8> = permanent.collect::<Option<_>>()?;
        for (index, (step, _)) in self.steps.iter().enumerate().filter(|(_, (step, _))| !step.is_before_loop()) {
            for operand in step.operands() {
                if last_use[operand] == index
                    && !self.steps[operand].0.is_before_loop()
                    && !free.contains(&registers[operand])
                {
                    free.push(registers[operand]);
                }
            }
            if !matches!(step, Step::Store { .. }) {
                registers[index] = free.pop()?;
            }
        }
        Some(registers)
    }
}
