//! Which values are live, and how far off the next use of each is.
//!
//! A distance counts instructions from the start of a block. Calls and unlikely edges count as many, since a register
//! is of little use to a value that is needed only beyond one. Frame states keep a value alive without using it.

use super::value_set::ValueSet;
use crate::compiler::backend::lir::{Function, Instruction, RegisterSet, Role, Value};

pub type Distance = u32;

pub const BACK_EDGE: Distance = 1 << 8;
/// From here on, a use does not justify a register.
pub const FAR: Distance = 1 << 10;
const LOOP_EXIT: Distance = 1 << 12;
const CALL: Distance = 1 << 13;
/// Only frame states name the value.
pub const NEVER: Distance = 1 << 30;
pub const DEAD: Distance = Distance::MAX;

/// Below this frequency, a block's clobbers have no say in the choice of registers.
const COLD: f32 = 0.05;

pub fn length(instruction: &Instruction) -> Distance {
    if instruction.is_call() { CALL } else { 1 }
}

#[derive(Clone, Default)]
pub struct BlockLiveness {
    /// Without the block's own phis.
    pub live_in: Vec<(Value, Distance)>,
    /// The first use of each phi.
    pub phis: Vec<Distance>,
    /// The most general and XMM registers that the block could fill.
    pub pressure: [u32; 2],
}

pub struct Liveness {
    pub blocks: Vec<BlockLiveness>,
    /// By operand: the value's next use after that instruction.
    pub next_use: Vec<Distance>,
    /// By value: the registers that are clobbered while it lives, other than by Java calls.
    pub hazards: Vec<RegisterSet>,
}

impl Liveness {
    pub fn new(function: &Function) -> Liveness {
        let mut liveness = Liveness {
            blocks: vec![BlockLiveness::default(); function.blocks.len()],
            next_use: vec![DEAD; function.operands.len()],
            hazards: vec![RegisterSet::EMPTY; function.values.len()],
        };
        let mut live = Live {
            function,
            set: ValueSet::new(function),
            distances: vec![DEAD; function.values.len()],
            counts: [0; 2],
        };
        let mut is_stale = vec![true; function.blocks.len()];
        while is_stale.contains(&true) {
            for block in (0..function.blocks.len()).rev() {
                if std::mem::take(&mut is_stale[block]) && liveness.update(block, &mut live) {
                    function.blocks[block].predecessors.iter().for_each(|&predecessor| is_stale[predecessor] = true);
                }
            }
        }
        liveness
    }

    pub fn is_live_in(&self, block: usize, value: Value) -> bool {
        self.blocks[block].live_in.iter().any(|&(live, _)| live == value)
    }

    /// A block's live phis, as their indices, values and first uses.
    pub fn live_phis(&self, function: &Function, block: usize) -> impl Iterator<Item = (usize, Value, Distance)> {
        let phis = function.blocks[block].phis.iter().zip(&self.blocks[block].phis).enumerate();
        phis.map(|(index, (&phi, &distance))| (index, phi, distance)).filter(|&(.., distance)| distance != DEAD)
    }

    /// Walks a block backwards, and answers whether what is live at its start has changed.
    fn update(&mut self, index: usize, live: &mut Live) -> bool {
        let function = live.function;
        let block = &function.blocks[index];
        let mut now: Distance = function.instructions[block.instructions.clone()].iter().map(length).sum();
        self.gather_successors(index, now, live);

        let mut pressure = live.counts;
        for at in block.instructions.clone().rev() {
            let (instruction, operands) = (&function.instructions[at], function.operands_of(at));
            now -= length(instruction);
            operands.clone().for_each(|(index, operand)| self.next_use[index] = live.distance(operand.value));

            let mut extra = [0; 2];
            for (_, operand) in operands.clone().filter(|(_, operand)| operand.role.is_def()) {
                live.remove(operand.value);
                extra[live.bank(operand.value)] += u32::from(operand.role == Role::EarlyDef);
            }
            if !instruction.clobbers.is_empty() && !instruction.is_call() {
                extra[0] += (instruction.clobbers & RegisterSet::GENERAL).len();
                extra[1] += (instruction.clobbers & RegisterSet::XMM).len();
                let kept = operands.clone().filter(|(_, operand)| operand.role == Role::Keep);
                let survivors = live.set.members().iter().copied().chain(kept.map(|(_, operand)| operand.value));
                for value in survivors.filter(|_| block.frequency >= COLD) {
                    self.hazards[value.index()] = self.hazards[value.index()] | instruction.clobbers;
                }
            }
            for (_, operand) in operands.filter(|(_, operand)| !operand.role.is_def()) {
                live.add(operand.value, if operand.role == Role::State { NEVER } else { now });
            }
            pressure = [0, 1].map(|bank| pressure[bank].max(live.counts[bank] + extra[bank]));
        }

        let result = &mut self.blocks[index];
        let before = result.progress();
        result.pressure = pressure;
        result.phis.clear();
        result.phis.extend(block.phis.iter().map(|&phi| live.remove(phi)));
        result.live_in.clear();
        result.live_in.extend(live.set.members().iter().map(|&value| (value, live.distance(value))));
        live.set.clear();
        live.counts = [0; 2];
        result.progress() != before
    }

    fn gather_successors(&self, index: usize, end: Distance, live: &mut Live) {
        let function = live.function;
        let block = &function.blocks[index];
        for &successor in &block.successors {
            let start = end + edge_length(function, index, successor);
            // A constant is worth carrying from block to block only within a loop.
            let carries_constants =
                block.loop_header.is_some() && block.loop_header == function.blocks[successor].loop_header;
            for &(value, distance) in &self.blocks[successor].live_in {
                if carries_constants || !function.is_constant(value) {
                    live.add(value, NEVER.min(start + distance));
                }
            }
            for (phi, _, distance) in self.live_phis(function, successor) {
                if !function.is_constant(block.arguments[phi]) {
                    live.add(block.arguments[phi], NEVER.min(start + distance));
                }
            }
        }
    }
}

impl BlockLiveness {
    /// Sets only grow and distances only shrink, so this changes whenever one of them does.
    fn progress(&self) -> u64 {
        let distances = self.live_in.iter().map(|(_, distance)| distance).chain(&self.phis);
        distances.map(|distance| u64::from(DEAD - distance)).sum()
    }
}

fn edge_length(function: &Function, from: usize, to: usize) -> Distance {
    let (source, target) = (&function.blocks[from], &function.blocks[to]);
    if to <= from {
        BACK_EDGE
    } else if source.successors.len() == 1 {
        0
    } else if source.loop_header != target.loop_header {
        LOOP_EXIT
    } else {
        let odds_against = source.frequency / target.frequency - 1.0;
        ((32.0 * odds_against) as Distance).min(2 * FAR)
    }
}

/// What is live at one point.
struct Live<'a> {
    function: &'a Function,
    set: ValueSet,
    distances: Vec<Distance>,
    counts: [u32; 2],
}

impl Live<'_> {
    fn bank(&self, value: Value) -> usize {
        self.function[value].ty.bank()
    }

    fn distance(&self, value: Value) -> Distance {
        if self.set.contains(value) { self.distances[value.index()] } else { DEAD }
    }

    fn add(&mut self, value: Value, distance: Distance) {
        self.distances[value.index()] = self.distance(value).min(distance);
        if self.set.insert(value) {
            self.counts[self.bank(value)] += 1;
        }
    }

    fn remove(&mut self, value: Value) -> Distance {
        let distance = self.distance(value);
        if self.set.remove(value) {
            self.counts[self.bank(value)] -= 1;
        }
        distance
    }
}
