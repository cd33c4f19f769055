//! What the registers hold at the start of a block. Each predecessor is later made to agree.

use smallvec::SmallVec;

use super::liveness::FAR;
use super::scan::Scan;
use super::value_set::ValueSet;
use crate::compiler::backend::lir::{Function, Register, RegisterSet, Role, Value};

/// What it costs a value of a loop's header to be evicted in the loop: a reload, which may be in vain, and the way back.
const EVICTION: f32 = 2.0;

pub struct Loops {
    /// By header: its blocks, those of inner loops included.
    bodies: Vec<Vec<usize>>,
    /// By value: how often the loop that was last weighed would have to load it.
    weights: Vec<f32>,
}

/// How often a loop would take the registers of its header away.
struct Demand {
    call_frequency: f32,
    /// By bank, and by how many registers the header has given out: how often one more would be evicted.
    evictions: [[f32; Register::COUNT + 1]; 2],
}

impl Loops {
    pub fn new(function: &Function) -> Loops {
        let mut bodies = vec![Vec::new(); function.blocks.len()];
        for block in 0..function.blocks.len() {
            function.loops_around(block).for_each(|header| bodies[header].push(block));
        }
        Loops { bodies, weights: vec![0.0; function.values.len()] }
    }

    /// The weights of values other than `candidates` are left meaningless.
    fn weigh(&mut self, scan: &Scan, header: usize, candidates: impl Iterator<Item = Value>) -> Demand {
        let function = scan.function;
        let mut counts = [0; 2];
        for value in candidates {
            self.weights[value.index()] = 0.0;
            counts[function[value].ty.bank()] += 1;
        }
        let mut demand = Demand { call_frequency: 0.0, evictions: [[0.0; _]; 2] };
        // A block of this loop, or a whole inner loop, costs a value one reload each time that it is entered.
        let (mut entries, mut has_called) = (0.0, false);
        for &index in &self.bodies[header] {
            let (block, above) = (&function.blocks[index], &function.blocks[function.blocks[index].dominator]);
            if block.loop_header == Some(header) {
                (entries, has_called) = (block.frequency, false);
            } else if function.is_loop_header(index) && above.loop_header == Some(header) {
                (entries, has_called) = (above.frequency, false);
            }
            let frequency = block.frequency.min(entries);
            for (bank, registers) in [RegisterSet::GENERAL, RegisterSet::XMM].into_iter().enumerate() {
                let own = scan.liveness.blocks[index].pressure[bank].saturating_sub(counts[bank]);
                let crowded = &mut demand.evictions[bank][registers.len().saturating_sub(own) as usize..];
                crowded.iter_mut().take_while(|most| **most < frequency).for_each(|most| *most = frequency);
            }
            for at in block.instructions.clone() {
                if function.instructions[at].is_call() && !has_called {
                    demand.call_frequency += frequency;
                    has_called = frequency == entries;
                }
                for (_, operand) in function.operands_of(at).filter(|(_, operand)| operand.role != Role::State) {
                    let cost = if operand.needs_register { 1.0 } else { 0.6 };
                    self.weights[operand.value.index()] += cost * block.frequency;
                }
            }
        }
        demand
    }
}

/// How the predecessors of a merge hold a value, as shares of the merge's frequency.
struct Vote {
    value: Value,
    /// In the most frequent predecessor that has it in one.
    register: Register,
    held: f32,
    dirty: f32,
}

/// A value that is to have a register at a loop's header.
struct Claim {
    value: Value,
    /// What it is, or for a phi what it starts as, before the loop.
    initial: Value,
    weight: f32,
}

impl Scan<'_> {
    pub(super) fn enter(&mut self, live_in: &ValueSet, loops: &mut Loops) {
        let block = &self.function.blocks[self.gap.block];
        match block.predecessors[..] {
            _ if self.function.is_loop_header(self.gap.block) => self.enter_loop(loops),
            [] => {}
            [only] if block.phis.is_empty() => {
                let exit = self.result.exits[only].clone();
                for (register, value) in exit.iter().filter(|&(_, value)| live_in.contains(value)) {
                    self.hold(register, value, exit.dirty.contains(register));
                }
            }
            _ => self.enter_merge(live_in),
        }
    }

    fn enter_merge(&mut self, live_in: &ValueSet) {
        let function = self.function;
        let frequency = |block: usize| function.blocks[block].frequency.max(f32::MIN_POSITIVE);
        let predecessors = &function.blocks[self.gap.block].predecessors;
        let total: f32 = predecessors.iter().map(|&block| frequency(block)).sum();
        let mut shares: SmallVec<_, 4> = predecessors.iter().map(|&block| (block, frequency(block) / total)).collect();
        shares.sort_by(|a, b| b.1.total_cmp(&a.1));

        let mut votes: SmallVec<Vote, { Register::COUNT }> = SmallVec::new();
        for &(predecessor, share) in &shares {
            let exit = &self.result.exits[predecessor];
            for (register, value) in exit.iter().filter(|&(_, value)| live_in.contains(value)) {
                let dirty = if exit.dirty.contains(register) { share } else { 0.0 };
                match votes.iter_mut().find(|vote| vote.value == value) {
                    Some(vote) => (vote.held, vote.dirty) = (vote.held + share, vote.dirty + dirty),
                    None => votes.push(Vote { value, register, held: share, dirty }),
                }
            }
        }
        for Vote { value, register, held, dirty } in votes {
            let is_wanted = || self.distance(value) < FAR || self.register_at_loop_header(value).is_some();
            if held > 0.75 || (held > 0.4 && is_wanted()) {
                let free = function[value].ty.registers() - self.held.occupied;
                let chosen = if free.contains(register) { Some(register) } else { self.choose(value, free, None) };
                // If only rare predecessors have not stored the value yet, they do so now.
                chosen.inspect(|&register| self.hold(register, value, dirty > 0.2));
            }
        }
        self.place_merge_phis(&shares);
    }

    /// `shares` are the predecessors, the most frequent first.
    fn place_merge_phis(&mut self, shares: &[(usize, f32)]) {
        let function = self.function;
        let mut unplaced: SmallVec<Value, 8> = SmallVec::new();
        let mut pinned = RegisterSet::EMPTY;
        for (index, phi, distance) in self.liveness.live_phis(function, self.gap.block) {
            let inputs = shares.iter().map(|&(predecessor, share)| {
                let input = function.blocks[predecessor].arguments[index];
                (input, self.result.exits[predecessor].find(input), share)
            });
            let on_stack =
                inputs.clone().filter(|&(input, register, _)| register.is_none() && !function.is_constant(input));
            let mut arrivals = inputs.filter_map(|(_, register, _)| register);
            let free = function[phi].ty.registers() - self.held.occupied;
            let is_free = |register: &Register| free.contains(*register);
            if distance >= FAR && on_stack.map(|(.., share)| share).sum::<f32>() > 0.5 {
                self.define(phi, None);
            } else if let Some(register) = arrivals.find(is_free).or(self.destination(phi).filter(is_free)) {
                self.define(phi, Some(register));
                pinned.insert(register);
            } else {
                unplaced.push(phi);
            }
        }
        for phi in unplaced {
            let allowed = function[phi].ty.registers() - pinned;
            let register = self.choose(phi, allowed - self.held.occupied, None).or_else(|| {
                let victim = self.least_useful(allowed)?;
                (self.distance(self.holder(victim)) > self.distance(phi)).then(|| {
                    self.release(victim);
                    victim
                })
            });
            register.inspect(|&register| pinned.insert(register));
            self.define(phi, register);
        }
    }

    /// Gives registers to the values that the loop uses most, and leaves enough for those that it makes itself.
    fn enter_loop(&mut self, loops: &mut Loops) {
        let (function, liveness, header) = (self.function, self.liveness, self.gap.block);
        let preheader = &function.blocks[function.blocks[header].dominator];
        let exit = self.result.exits[function.blocks[header].dominator].clone();
        let phis = liveness.live_phis(function, header).map(|(index, phi, _)| (phi, preheader.arguments[index]));
        let invariants = liveness.blocks[header].live_in.iter().map(|&(value, _)| (value, value));
        let candidates: Vec<_> = invariants.chain(phis).collect();
        let demand = loops.weigh(self, header, candidates.iter().map(|&(value, _)| value));

        let mut claims = Vec::new();
        for (value, initial) in candidates {
            let mut weight = loops.weights[value.index()];
            if value != initial {
                // In a slot, a phi costs stores as well as loads.
                weight = 2.0 * weight + 0.25 * function.blocks[header].frequency;
            } else if function.is_constant(value) {
                weight *= 0.5;
            }
            weight += if exit.find(initial).is_some() { preheader.frequency } else { -0.5 * preheader.frequency };
            // Each call costs a register a reload.
            if weight > demand.call_frequency && (self.distance(value) < FAR || 4.0 * demand.call_frequency < weight) {
                claims.push(Claim { value, initial, weight });
            } else if value != initial {
                self.define(value, None);
            }
        }
        claims.sort_by(|a, b| b.weight.total_cmp(&a.weight));

        let (mut unplaced, mut given) = (Vec::new(), [0; 2]);
        for claim in claims {
            let ty = function[claim.value].ty;
            let given = &mut given[ty.bank()];
            let cost = EVICTION * demand.evictions[ty.bank()][*given];
            let has_room = *given < ty.registers().len() as usize && claim.weight > cost;
            let register = exit.find(claim.initial);
            let is_dirty = register.is_some_and(|register| exit.dirty.contains(register));
            let is_usable =
                |register: &Register| !(self.held.occupied | liveness.hazards[claim.value.index()]).contains(*register);
            match register.filter(is_usable) {
                _ if !has_room => self.grant(&claim, None, is_dirty),
                None => unplaced.push((claim, is_dirty)),
                kept => self.grant(&claim, kept, is_dirty),
            }
            *given += usize::from(has_room);
        }
        for (claim, is_dirty) in unplaced {
            let free = function[claim.value].ty.registers() - self.held.occupied;
            self.grant(&claim, self.choose(claim.value, free, self.destination(claim.value)), is_dirty);
        }
    }

    fn grant(&mut self, claim: &Claim, register: Option<Register>, is_dirty: bool) {
        if claim.value != claim.initial {
            self.define(claim.value, register);
        } else if let Some(register) = register {
            self.hold(register, claim.value, is_dirty);
        }
    }
}
