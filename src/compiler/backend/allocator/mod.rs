//! Register allocation: a linear scan that splits lifetimes and gives values second chances.
//!
//! The scan visits each block once, as in Traub, Holloway and Smith, "Quality and Speed in Linear-scan Register
//! Allocation" (1998). It evicts the value whose next use is farthest along likely paths, as in Braun and Hack,
//! "Register Spilling and Live-Range Splitting for SSA-Form Programs" (2009). A block starts from the registers of
//! its predecessors in the control flow, not of the block before it, so cold paths pay for their own calls.
//!
//! | Step | Decides |
//! |---|---|
//! | [`liveness`] | what is live, and how far off its next use is |
//! | [`preferences`] | which register would save a move |
//! | [`scan`], [`joins`] | which value is in which register, at each instruction and at each merge |
//! | [`spills`] | where each evicted value is stored |
//! | [`slots`] | the stack slots |
//! | [`resolve`] | the moves on edges, and the stack maps |

pub mod checker;
mod joins;
mod liveness;
mod preferences;
mod resolve;
mod scan;
mod slots;
mod spills;
#[cfg(test)]
mod tests;
mod value_set;

use super::lir::{Function, Move, Place, Type};
use liveness::Liveness;

#[derive(Clone, Debug)]
pub struct Allocation {
    /// By operand.
    pub places: Vec<Place>,
    /// What runs before each instruction, in order.
    pub moves: ByInstruction<Move>,
    /// Every place where a safepoint must update a reference.
    pub references: ByInstruction<(Place, Type)>,
    /// The bytes that outgoing arguments and stack slots take.
    pub stack_size: u32,
}

pub fn allocate(function: &Function) -> Allocation {
    let liveness = Liveness::new(function);
    let mut scanned = scan::run(function, &liveness);
    let spills = spills::place(function, &liveness, &mut scanned);
    let slots = slots::assign(function, &liveness, &spills.needs_slot);
    resolve::run(function, &liveness, &scanned, &spills, &slots)
}

/// A list of items for each instruction.
#[derive(Clone, Debug)]
pub struct ByInstruction<T> {
    items: Vec<T>,
    ends: Vec<u32>,
}

impl<T> ByInstruction<T> {
    fn new(function: &Function) -> Self {
        ByInstruction { items: Vec::new(), ends: Vec::with_capacity(function.instructions.len()) }
    }

    fn push(&mut self, item: T) {
        self.items.push(item);
    }

    fn end_instruction(&mut self) {
        self.ends.push(self.items.len() as u32);
    }

    pub fn at(&self, instruction: usize) -> &[T] {
        let start = instruction.checked_sub(1).map_or(0, |previous| self.ends[previous]);
        &self.items[start as usize..self.ends[instruction] as usize]
    }
}
