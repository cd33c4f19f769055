//! Puts the decisions together: operands get their places, edges their moves, and safepoints their references.

use super::liveness::Liveness;
use super::scan::{Gap, Scanned};
use super::slots::Slots;
use super::spills::Spills;
use super::{Allocation, ByInstruction};
use crate::compiler::backend::lir::{Function, Move, Place, Register, RegisterSet, Safepoint, Value};
use crate::compiler::backend::parallel_move;

pub fn run(function: &Function, liveness: &Liveness, scanned: &Scanned, spills: &Spills, slots: &Slots) -> Allocation {
    let resolver = Resolver { function, liveness, scanned, spills, slots };
    let operands = function.operands.iter().zip(&scanned.registers);
    let mut allocation = Allocation {
        places: operands.map(|(operand, &register)| resolver.place(operand.value, register)).collect(),
        moves: ByInstruction::new(function),
        references: ByInstruction::new(function),
        stack_size: slots.stack_size(),
    };
    let mut edits = scanned.edits.iter().peekable();
    let mut parallel = Vec::new();
    for (index, block) in function.blocks.iter().enumerate() {
        for before in block.instructions.clone() {
            let gap = Gap { block: index, before };
            while let Some(edit) = edits.next_if(|edit| edit.gap.before == before) {
                allocation.moves.push(resolver.transfer(edit.value, edit.from, edit.to));
            }
            if let (&[successor], true) = (&block.successors[..], before + 1 == block.instructions.end) {
                resolver.edge(gap, successor, &mut parallel);
                parallel_move::sequence(&mut parallel, RegisterSet::ALL, |step| allocation.moves.push(step));
            }
            allocation.moves.end_instruction();
            resolver.references(gap, &mut allocation);
        }
    }
    allocation
}

struct Resolver<'a> {
    function: &'a Function,
    liveness: &'a Liveness,
    scanned: &'a Scanned,
    spills: &'a Spills,
    slots: &'a Slots,
}

impl Resolver<'_> {
    fn place(&self, value: Value, register: Option<Register>) -> Place {
        register.map_or_else(|| self.slots.home(value), Place::Register)
    }

    fn transfer(&self, value: Value, from: Option<Register>, to: Option<Register>) -> Move {
        Move { to: self.place(value, to), from: self.place(value, from), ty: self.function[value].ty }
    }

    /// Lists a move for every register that the successor expects, also where it has nothing to do.
    fn edge(&self, end: Gap, successor: usize, moves: &mut Vec<Move>) {
        let (exit, entry) = (&self.scanned.exits[end.block], &self.scanned.entries[successor]);
        let mut phi_registers = RegisterSet::EMPTY;
        for (index, phi, _) in self.liveness.live_phis(self.function, successor) {
            let input = self.function.blocks[end.block].arguments[index];
            let (from, register) = (exit.find(input), entry.find(phi));
            register.inspect(|&register| phi_registers.insert(register));
            let to = self.place(phi, register);
            let is_at_home =
                from.is_none_or(|from| !exit.dirty.contains(from)) || self.spills.is_hoisted_above(input, end);
            if !(is_at_home && self.slots.home(input) == to) {
                moves.push(Move { to, from: self.place(input, from), ty: self.function[phi].ty });
            }
        }
        for (register, value) in entry.iter().filter(|&(register, _)| !phi_registers.contains(register)) {
            moves.push(self.transfer(value, exit.find(value), Some(register)));
        }
    }

    /// A value that is in a register and in its slot is listed in both, since either may be read later.
    fn references(&self, at: Gap, allocation: &mut Allocation) {
        let resumes = self.function.instructions[at.before].safepoint == Safepoint::Resumes;
        for live in self.scanned.references.at(at.before) {
            let ty = self.function[live.value].ty;
            live.register.inspect(|&register| allocation.references.push((Place::Register(register), ty)));
            let is_copied = || !live.is_dirty || self.spills.is_hoisted_above(live.value, at);
            if !self.function.is_constant(live.value) && (live.register.is_none() || (resumes && is_copied())) {
                allocation.references.push((self.slots.home(live.value), ty));
            }
        }
        allocation.references.end_instruction();
    }
}
