//! A vector loop: a short program over vector registers, which an [`Op::Vector`](super::Op::Vector) runs.
//!
//! Each lane stands for one round of a scalar loop. Lanes are in the order of memory, so in a kernel that descends the
//! highest is the earliest round. Each step is one instruction at the kernel's level, or nearly so.

use smallvec::SmallVec;

use crate::classfile::Kind;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub enum Level {
    /// A mask is a vector with all or none of each lane's bits set.
    Avx2,
    /// Masks have registers of their own, and most instructions take one.
    Avx512,
}

/// The result of a step, by its index.
pub type Vector = usize;

#[derive(Clone, Debug)]
pub struct Kernel {
    pub level: Level,
    /// How many rounds of the scalar loop one pass makes. Narrow kinds leave part of a register unused.
    pub lanes: u32,
    /// Whether it goes from high addresses to low ones.
    pub descends: bool,
    /// The load or store that a short first pass is to align.
    pub aligned: Option<Vector>,
    /// Each with the kind of its lanes, or of those that it compares.
    pub steps: Vec<(Step, Kind)>,
    /// The steps from this one on come after the loop.
    pub epilogue: usize,
    /// By step. See [`Kernel::allocate_registers`].
    pub registers: Vec<u8>,
}

/// Consecutive array elements. `input` is an index among the node's inputs, here and in [`Step`].
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Elements {
    pub input: usize,
    /// From that address to the element at position 0, in bytes.
    pub offset: i32,
}

#[rustfmt::skip]
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Step {
    /// The low bits of a value in every lane.
    Broadcast { input: usize },
    /// What [`Step::Update`] changes. It starts as a broadcast if `is_spread`, and else with zero in all lanes but one.
    Accumulator { input: usize, is_spread: bool },
    /// 0, 1, 2 and so on.
    LaneNumbers,
    /// In every lane, this number to the power of the rounds that the pass makes.
    Power(i64),
    /// This number to the power of how many rounds follow the lane's in the pass, and 0 in lanes without a round.
    Weights(i64),

    /// In every lane, the position of the lowest. The first round has position 0, or -1 in a kernel that descends.
    Position,
    Load(Elements),
    Unary(Unary, Vector),
    Binary(Lanewise, Vector, Vector),
    /// By a constant. A count beyond the lane's width shifts all bits out.
    Shift(Lanewise, Vector, u8),
    FusedMultiplyAdd(Vector, Vector, Vector),
    /// Between integers of different sizes.
    Resize { value: Vector, is_signed: bool },
    /// To or from floating point. A number that an integer cannot hold becomes the least one.
    Convert { value: Vector, from: Kind },
    Blend { mask: Vector, if_set: Vector, if_clear: Vector },
    /// The bytes from this one to twice as far, moved to the low end.
    UpperHalf(Vector, u32),

    // Masks.
    Compare(Relation, Vector, Vector),
    Combine(Lanewise, Vector, Vector),
    Not(Vector),

    // Effects, which come after all loads. The stop is the first.
    /// Ends the kernel before the earliest round that is in this mask.
    Stop(Vector),
    /// It `is_rare` if passes often have nothing to store.
    Store { to: Elements, value: Vector, mask: Option<Vector>, is_rare: bool },
    /// Lanes without a round keep their value, unless it `is_total`.
    Update { accumulator: Vector, value: Vector, is_total: bool },
    /// A result: in how many rounds the mask was set.
    Count(Vector),
    /// A result: the lowest lane.
    Extract(Vector),
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Unary {
    /// Of integers, as are the counts of bits.
    Abs,
    BitCount,
    LeadingZeros,
    SquareRoot,
    Rint,
    Floor,
    Ceil,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Lanewise {
    Add,
    Sub,
    Mul,
    /// The long product of the lanes' low ints.
    MulSigned,
    MulUnsigned,
    Div,
    And,
    /// `!x & y`
    AndNot,
    Or,
    Xor,
    Shl,
    Shr,
    UShr,
    /// In floating point it is `x < y ? x : y`, and `Max` is `x > y ? x : y`.
    Min,
    Max,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Relation {
    Equal,
    Less,
    /// Only in floating point.
    LessOrEqual,
    /// Unsigned less, only with AVX-512.
    Below,
}

impl Level {
    pub fn bytes(self) -> u32 {
        if self == Level::Avx512 { 64 } else { 32 }
    }

    /// The vector register that a step may use on the way to its result.
    pub fn scratch(self) -> u8 {
        if self == Level::Avx512 { 31 } else { 15 }
    }
}

impl Step {
    /// Whether it has the same value on all passes that make as many rounds.
    pub fn is_before_loop(self) -> bool {
        use Step::*;
        matches!(self, Broadcast { .. } | Accumulator { .. } | LaneNumbers | Power(_) | Weights(_))
    }

    pub fn is_mask(self) -> bool {
        matches!(self, Step::Compare(..) | Step::Combine(..) | Step::Not(_))
    }

    pub fn is_effect(self) -> bool {
        matches!(self, Step::Stop(_) | Step::Store { .. } | Step::Update { .. } | Step::Count(_) | Step::Extract(_))
    }

    pub fn is_result(self) -> bool {
        matches!(self, Step::Count(_) | Step::Extract(_))
    }

    pub fn elements(self) -> Option<Elements> {
        if let Step::Load(elements) | Step::Store { to: elements, .. } = self { Some(elements) } else { None }
    }

    fn operands(self) -> SmallVec<Vector, 3> {
        use Step::*;
        match self {
            Broadcast { .. } | Accumulator { .. } | LaneNumbers | Power(_) | Weights(_) | Position | Load(_) => {
                SmallVec::new()
            }
            Unary(_, x) | Shift(_, x, _) | UpperHalf(x, _) | Not(x) | Stop(x) | Count(x) | Extract(x) => [x].into(),
            Resize { value, .. } | Convert { value, .. } => [value].into(),
            Binary(_, x, y) | Compare(_, x, y) | Combine(_, x, y) => [x, y].into(),
            FusedMultiplyAdd(x, y, z) => [x, y, z].into(),
            Blend { mask, if_set, if_clear } => [mask, if_set, if_clear].into(),
            Store { value, mask, .. } => mask.into_iter().chain([value]).collect(),
            Update { accumulator, value, .. } => [accumulator, value].into(),
        }
    }
}

impl Kernel {
    pub fn has_mask_register(&self, step: Vector) -> bool {
        self.level == Level::Avx512 && self.steps[step].0.is_mask()
    }

    /// Whether a step is a load that its only user can make itself, as its last operand.
    pub fn is_foldable_load(&self, load: Vector) -> bool {
        let (Step::Load(_), own) = self.steps[load] else { return false };
        let mut users = self.steps.iter().filter(|(step, _)| step.operands().contains(&load));
        match (users.next(), users.next()) {
            (Some(&(Step::Binary(_, x, _), _)), None) => x != load && self.lanes << own.size_shift() >= 16,
            (Some(&(Step::Resize { .. }, kind)), None) => {
                kind.size_shift() > own.size_shift() && self.lanes << kind.size_shift() >= 16
            }
            _ => false,
        }
    }

    /// Gives each step that has a value a register, or answers `None` if there are too few. A step may get the register
    /// of an operand. AVX-512 starts with the sixteen that scalar code never uses, and keeps `k1` for the lanes in use.
    pub fn allocate_registers(&mut self) -> Option<()> {
        let steps = || self.steps.iter().map(|&(step, _)| step).enumerate();
        let mut last_use = vec![0; self.steps.len()];
        steps().for_each(|(index, step)| step.operands().into_iter().for_each(|operand| last_use[operand] = index));
        let vectors = if self.level == Level::Avx512 { (0..31).collect() } else { (0..15).collect() };
        let mut free: [Vec<u8>; 2] = [vectors, (2..8).collect()];
        let permanent = steps().map(|(_, step)| if step.is_before_loop() { free[0].pop() } else { Some(0) });
        let mut registers: Vec<u8> = permanent.collect::<Option<_>>()?;
        for (index, step) in steps().filter(|(_, step)| !step.is_before_loop()) {
            for operand in step.operands() {
                let pool = &mut free[usize::from(self.has_mask_register(operand))];
                let is_over = last_use[operand] == index && !self.steps[operand].0.is_before_loop();
                if is_over && !pool.contains(&registers[operand]) {
                    pool.push(registers[operand]);
                }
            }
            if !step.is_effect() {
                registers[index] = free[usize::from(self.has_mask_register(index))].pop()?;
            }
        }
        self.registers = registers;
        Some(())
    }

    /// The registers that it changes, among the sixteen that scalar code uses.
    pub fn shared_registers(&self) -> impl Iterator<Item = u8> {
        let has_vector = |&step: &Vector| !self.steps[step].0.is_effect() && !self.has_mask_register(step);
        let own = (0..self.steps.len()).filter(has_vector).map(|step| self.registers[step]);
        own.chain([self.level.scratch()]).filter(|&register| register < 16)
    }
}
