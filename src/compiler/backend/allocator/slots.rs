//! Gives stack slots to the values that need them.
//!
//! In SSA form, a walk in dominance order needs only avoid the slots of what is live at each definition. Values that
//! are joined by phis form a *web* with a slot of its own, so that they need not be copied from slot to slot.

use petgraph::unionfind::UnionFind;

use super::liveness::{DEAD, Liveness};
use crate::compiler::backend::lir::{Function, Place, Role, Value};

const SLOT_SIZE: u32 = 8;

pub struct Slots {
    /// By value.
    numbers: Vec<Option<usize>>,
    base: u32,
    count: usize,
}

impl Slots {
    /// Where a value is when it is in no register.
    pub fn home(&self, value: Value) -> Place {
        let stack = |number| Place::Stack((self.base + number as u32 * SLOT_SIZE) as i32);
        self.numbers[value.index()].map_or(Place::Constant(value), stack)
    }

    pub fn stack_size(&self) -> u32 {
        self.base + self.count as u32 * SLOT_SIZE
    }
}

struct Assigner<'a> {
    needs_slot: &'a [bool],
    numbers: Vec<Option<usize>>,
    /// By value: the first value of its web.
    webs: Vec<Option<Value>>,
    web_slots: Vec<Option<usize>>,
    /// The slots that belong to no web.
    shared: Vec<usize>,
    /// By slot: the block that is being walked, if the slot is taken.
    taken_in: Vec<Option<usize>>,
}

pub fn assign(function: &Function, liveness: &Liveness, needs_slot: &[bool]) -> Slots {
    let numbers = vec![None; function.values.len()];
    if !needs_slot.contains(&true) {
        return Slots { numbers, base: function.outgoing_size, count: 0 };
    }
    let mut assigner = Assigner {
        needs_slot,
        web_slots: numbers.clone(),
        numbers,
        webs: webs(function, liveness, needs_slot),
        shared: Vec::new(),
        taken_in: Vec::new(),
    };
    for (index, block) in function.blocks.iter().enumerate() {
        liveness.blocks[index].live_in.iter().for_each(|&(value, _)| assigner.mark(value, Some(index)));
        liveness.live_phis(function, index).for_each(|(_, phi, _)| assigner.define(phi, index));
        for instruction in block.instructions.clone() {
            let operands = function.operands_of(instruction);
            let dead = operands.clone().filter(|&(operand, _)| liveness.next_use[operand] == DEAD);
            let is_kept = |value| operands.clone().any(|(_, other)| other.value == value && other.role == Role::Keep);
            dead.clone()
                .filter(|(_, input)| !is_kept(input.value))
                .for_each(|(_, input)| assigner.mark(input.value, None));
            let results = operands.clone().filter(|(_, operand)| operand.role.is_def());
            results.for_each(|(_, result)| assigner.define(result.value, index));
            let last = dead.filter(|(_, operand)| operand.role.is_def() || operand.role == Role::Keep);
            last.for_each(|(_, operand)| assigner.mark(operand.value, None));
        }
    }
    Slots { numbers: assigner.numbers, base: function.outgoing_size, count: assigner.taken_in.len() }
}

impl Assigner<'_> {
    fn mark(&mut self, value: Value, taken_in: Option<usize>) {
        if let Some(slot) = self.numbers[value.index()] {
            self.taken_in[slot] = taken_in;
        }
    }

    fn define(&mut self, value: Value, block: usize) {
        if !self.needs_slot[value.index()] {
            return;
        }
        let fresh = self.taken_in.len();
        let is_free = |slot: &usize| self.taken_in.get(*slot) != Some(&Some(block));
        let own = self.webs[value.index()].map(|web| *self.web_slots[web.index()].get_or_insert(fresh));
        let slot = own.filter(is_free).or_else(|| self.shared.iter().copied().find(is_free)).unwrap_or_else(|| {
            self.shared.push(fresh);
            fresh
        });
        if slot == fresh {
            self.taken_in.push(None);
        }
        self.numbers[value.index()] = Some(slot);
        self.mark(value, Some(block));
    }
}

fn webs(function: &Function, liveness: &Liveness, needs_slot: &[bool]) -> Vec<Option<Value>> {
    let mut sets = UnionFind::<u32>::new(function.values.len());
    let mut webs = vec![None; function.values.len()];
    for block in &function.blocks {
        for &successor in &block.successors {
            for (index, phi, _) in liveness.live_phis(function, successor) {
                let input = block.arguments[index];
                if needs_slot[phi.index()] && needs_slot[input.index()] && !liveness.is_live_in(successor, input) {
                    sets.union(phi.0, input.0);
                    webs[phi.index()] = Some(phi);
                    webs[input.index()] = Some(input);
                }
            }
        }
    }
    webs.iter_mut().flatten().for_each(|web| *web = Value(sets.find_mut(web.0)));
    webs
}
