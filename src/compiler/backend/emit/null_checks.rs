//! Guards against null that take no instruction: an access that follows faults in their place.

use super::Emitter;
use crate::compiler::abi::{REFERENCE_SHIFT, UNMAPPED_BYTES};
use crate::compiler::backend::assembler::Condition;
use crate::compiler::backend::lir::{Place, Type};
use crate::compiler::backend::op::{Address, Op, Source, Test};

/// How many instructions are searched for the access.
const FARTHEST: usize = 5;

impl Emitter<'_> {
    /// The instruction that can stand in for the current one, a guard. It faults exactly if the guard would fail, and
    /// finds all that the guard's state names still in its place.
    pub(super) fn access_that_checks(&self, test: Test, expected: bool) -> Option<usize> {
        let Test::Compare { left: Source::Operand(object), right: Source::Immediate(0), condition, .. } = test else {
            return None;
        };
        let is_null_check = (self.ty(object), condition, expected) == (Type::Reference, Condition::Equal, false);
        let object =
            self.place(object).general().filter(|_| is_null_check && self.graph.host.catches_null_accesses())?;
        let is_needed =
            |place: Place| self.function.operands_of(self.at).any(|(index, _)| self.allocation.places[index] == place);
        for at in (self.at + 1..self.function.blocks[self.block].instructions.end).take(FARTHEST) {
            if self.allocation.moves.at(at).iter().any(|step| is_needed(step.to)) {
                return None;
            }
            let op = &self.selected.ops[at].0;
            if let Some(Address { base: None, index: Some(index), shift, displacement }) = self.first_access(op) {
                let faults = u32::from(shift) == REFERENCE_SHIFT && (0..UNMAPPED_BYTES).contains(&displacement);
                return (faults && self.gpr(index) == object).then_some(at);
            }
            let mut results = self.function.operands_of(at).filter(|(_, operand)| operand.role.is_def());
            if !only_computes(op) || results.any(|(index, _)| is_needed(self.allocation.places[index])) {
                return None;
            }
        }
        None
    }

    /// The memory that the first machine instruction of `op` touches.
    fn first_access(&self, op: &Op) -> Option<Address> {
        let sources = match *op {
            Op::Store { to, .. } | Op::Update { to, .. } => return Some(to),
            Op::Load { from, .. } => [from; 2],
            Op::Alu { to, left, right, .. } if self.place(to) == self.place(left) => [right; 2],
            Op::Float { right, .. } if self.cpu.avx => [right; 2],
            Op::Guard { test, .. } | Op::Branch(test) => match test {
                Test::Compare { left, right, .. } | Test::Disjoint { left, right, .. } => [left, right],
                Test::Float { right, .. } => [right; 2],
            },
            _ => return None,
        };
        sources.into_iter().find_map(|source| if let Source::Memory(address) = source { Some(address) } else { None })
    }
}

/// Whether `op` touches nothing but its operands and the flags.
fn only_computes(op: &Op) -> bool {
    matches!(op, Op::Lea { .. } | Op::Copy { .. })
        || matches!(op, Op::Alu { right: Source::Operand(_) | Source::Immediate(_), .. })
}
