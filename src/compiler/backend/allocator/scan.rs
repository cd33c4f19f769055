//! The scan over each block's instructions.
//!
//! A live value is in at most one register. When it is in none it is *at home*: in its stack slot or, for a
//! constant, nowhere. Slots are not yet known, so `None` stands for home wherever a register is recorded.

use super::ByInstruction;
use super::joins::Loops;
use super::liveness::{BACK_EDGE, DEAD, Distance, FAR, Liveness, length};
use super::preferences::Preferences;
use super::value_set::ValueSet;
use crate::compiler::backend::lir::{Function, Hint, Operand, Register, RegisterSet, Role, Safepoint, Value};

/// Registers that carry arguments come late, so that they are free for the values that ask for them.
const GENERAL_ORDER: [u8; 14] = [0, 3, 5, 10, 11, 9, 8, 1, 2, 6, 7, 14, 13, 12];
const XMM_ORDER: [u8; 16] = [23, 22, 21, 20, 19, 18, 17, 16, 24, 25, 26, 27, 28, 29, 30, 31];

/// What the registers hold at one point.
#[derive(Clone)]
pub struct Registers {
    holders: [Value; Register::COUNT],
    pub occupied: RegisterSet,
    /// Those whose values are not also at home.
    pub dirty: RegisterSet,
}

impl Registers {
    const EMPTY: Registers =
        Registers { holders: [Value(0); Register::COUNT], occupied: RegisterSet::EMPTY, dirty: RegisterSet::EMPTY };

    pub fn iter(&self) -> impl Iterator<Item = (Register, Value)> {
        self.occupied.iter().map(|register| (register, self.holders[register.index()]))
    }

    pub fn find(&self, value: Value) -> Option<Register> {
        self.occupied.iter().find(|register| self.holders[register.index()] == value)
    }
}

/// A point between instructions.
#[derive(Clone, Copy, Debug)]
pub struct Gap {
    pub block: usize,
    pub before: usize,
}

/// A load, a store or a move between registers.
#[derive(Clone, Copy)]
pub struct Edit {
    pub gap: Gap,
    pub value: Value,
    pub from: Option<Register>,
    pub to: Option<Register>,
}

#[derive(Clone, Copy)]
pub struct LiveReference {
    pub value: Value,
    pub register: Option<Register>,
    pub is_dirty: bool,
}

pub struct Scanned {
    /// By operand.
    pub registers: Vec<Option<Register>>,
    pub edits: Vec<Edit>,
    pub references: ByInstruction<LiveReference>,
    /// By block.
    pub entries: Vec<Registers>,
    pub exits: Vec<Registers>,
    /// By value: the point just after its definition, and where it is there.
    pub definitions: Vec<Option<(Gap, Option<Register>)>>,
}

pub(super) struct Scan<'a> {
    pub function: &'a Function,
    pub liveness: &'a Liveness,
    pub preferences: Preferences,
    pub result: Scanned,
    pub gap: Gap,
    pub held: Registers,
    /// By value.
    pub register_of: Vec<Option<Register>>,
    /// By value, for those that are live.
    pub next_use: Vec<Distance>,
    now: Distance,
    live_references: ValueSet,
}

pub fn run(function: &Function, liveness: &Liveness) -> Scanned {
    let mut scan = Scan {
        function,
        liveness,
        preferences: Preferences::new(function, liveness),
        result: Scanned {
            registers: vec![None; function.operands.len()],
            edits: Vec::new(),
            references: ByInstruction::new(function),
            entries: Vec::with_capacity(function.blocks.len()),
            exits: Vec::with_capacity(function.blocks.len()),
            definitions: vec![None; function.values.len()],
        },
        gap: Gap { block: 0, before: 0 },
        held: Registers::EMPTY,
        register_of: vec![None; function.values.len()],
        next_use: vec![DEAD; function.values.len()],
        now: 0,
        live_references: ValueSet::new(function),
    };
    let mut loops = Loops::new(function);
    let mut live_in = ValueSet::new(function);
    for (index, block) in function.blocks.iter().enumerate() {
        scan.gap = Gap { block: index, before: block.instructions.start };
        scan.now = 0;
        scan.live_references.clear();
        live_in.clear();
        for &(value, distance) in &liveness.blocks[index].live_in {
            live_in.insert(value);
            scan.make_live(value, distance);
        }
        liveness.live_phis(function, index).for_each(|(_, phi, distance)| scan.make_live(phi, distance));
        scan.enter(&live_in, &mut loops);
        scan.result.entries.push(scan.held.clone());

        block.instructions.clone().for_each(|instruction| scan.instruction(instruction));
        scan.result.exits.push(scan.held.clone());
        scan.held.occupied.iter().for_each(|register| scan.release(register));
    }
    scan.result
}

impl Scan<'_> {
    fn instruction(&mut self, at: usize) {
        let (function, liveness) = (self.function, self.liveness);
        let (instruction, operands) = (&function.instructions[at], function.operands_of(at));
        let with_role = |role| operands.clone().filter(move |(_, operand)| operand.role == role);
        self.gap.before = at;
        operands.clone().for_each(|(index, operand)| self.next_use[operand.value.index()] = liveness.next_use[index]);

        let mut busy = self.load_inputs(at);
        self.vacate_clobbered(at, &mut busy);
        let mut written = RegisterSet::EMPTY;
        for (index, operand) in with_role(Role::EarlyDef) {
            let allowed = function[operand.value].ty.registers() - busy - written - instruction.clobbers;
            let register = self.take(operand.value, allowed, self.wanted_by_result(operand, RegisterSet::EMPTY));
            self.result.registers[index] = Some(register);
            written.insert(register);
        }
        self.choose_results(at, written);

        for (index, operand) in with_role(Role::Keep).chain(with_role(Role::State)) {
            self.result.registers[index] = self.register_of[operand.value.index()];
        }
        self.record_references(at);

        for (_, Operand { value, .. }) in operands.clone().filter(|(_, operand)| !operand.role.is_def()) {
            if self.next_use[value.index()] == DEAD {
                self.register_of[value.index()].inspect(|&register| self.release(register));
                self.live_references.remove(value);
            }
        }
        self.gap.before = at + 1;
        for (index, operand) in operands.filter(|(_, operand)| operand.role.is_def()) {
            if liveness.next_use[index] != DEAD {
                self.make_live(operand.value, liveness.next_use[index]);
                self.define(operand.value, self.result.registers[index]);
            } else if self.result.registers[index].is_none() {
                self.define(operand.value, None);
            }
        }
        self.now += length(instruction);
    }

    /// Answers with the registers that the instruction reads.
    fn load_inputs(&mut self, at: usize) -> RegisterSet {
        let clobbers = self.function.instructions[at].clobbers;
        let inputs =
            self.function.operands_of(at).filter(|(_, operand)| matches!(operand.role, Role::Use | Role::Keep));
        let mut busy = RegisterSet::EMPTY;
        for register in inputs.clone().filter_map(|(_, operand)| self.register_of[operand.value.index()]) {
            busy.insert(register);
        }
        for (_, operand) in inputs.clone() {
            let value = operand.value;
            if self.register_of[value.index()].is_some() {
                continue;
            }
            let mut allowed = self.function[value].ty.registers() - busy;
            if operand.role == Role::Keep {
                allowed = allowed - clobbers;
            }
            // Leave a register for the result, which would otherwise evict something.
            let is_worth_loading =
                || clobbers.is_empty() && self.distance(value) < BACK_EDGE && (allowed - self.held.occupied).len() > 1;
            if operand.needs_register || is_worth_loading() {
                let wanted = match operand.hint {
                    Hint::Register(register) => Some(register),
                    _ => self.register_at_loop_header(value).or(self.destination(value)),
                };
                let register = self.take(value, allowed, wanted);
                self.edit(value, None, Some(register));
                self.hold(register, value, false);
                busy.insert(register);
            }
        }
        inputs.for_each(|(index, operand)| self.result.registers[index] = self.register_of[operand.value.index()]);
        busy
    }

    /// Gets what must survive the instruction out of the registers that it clobbers.
    fn vacate_clobbered(&mut self, at: usize, busy: &mut RegisterSet) {
        let clobbers = self.function.instructions[at].clobbers;
        for register in (clobbers & self.held.occupied).iter() {
            let value = self.held.holders[register.index()];
            let mut uses = self.function.operands_of(at).filter(|(_, operand)| operand.value == value);
            if self.next_use[value.index()] == DEAD && uses.clone().all(|(_, operand)| operand.role == Role::Use) {
                continue;
            }
            let allowed = self.function[value].ty.registers() - clobbers - *busy;
            let is_needed = uses.any(|(_, operand)| operand.role == Role::Keep && operand.needs_register);
            if is_needed || (self.distance(value) < FAR && !(allowed - self.held.occupied).is_empty()) {
                let refuge = self.take(value, allowed, self.register_at_loop_header(value));
                let is_dirty = self.held.dirty.contains(register);
                self.edit(value, Some(register), Some(refuge));
                self.release(register);
                self.hold(refuge, value, is_dirty);
                if is_needed {
                    busy.insert(refuge);
                }
            } else {
                self.evict(register);
            }
        }
    }

    /// A result may take the register of an input that dies, or of one that it evicts, since the store comes first.
    fn choose_results(&mut self, at: usize, mut excluded: RegisterSet) {
        let operands = self.function.operands_of(at);
        if !operands.clone().any(|(_, operand)| operand.role == Role::Def) {
            return;
        }
        let (mut dying, mut tied) = (RegisterSet::EMPTY, RegisterSet::EMPTY);
        for (_, operand) in operands.clone() {
            match self.register_of[operand.value.index()] {
                Some(register) if operand.role == Role::Keep => excluded.insert(register),
                Some(register) if self.next_use[operand.value.index()] == DEAD => {
                    dying.insert(register);
                    if operand.hint == Hint::Tied {
                        tied.insert(register);
                    }
                }
                _ => {}
            }
        }
        for (index, operand) in operands.filter(|(_, operand)| operand.role == Role::Def) {
            let allowed = self.function[operand.value].ty.registers() - excluded;
            let free = allowed - (self.held.occupied - dying);
            let register = if !free.is_empty() {
                let wanted = self.wanted_by_result(operand, tied & free).filter(|&register| free.contains(register));
                wanted.or((tied & free).iter().next()).or_else(|| self.choose(operand.value, free, None))
            } else {
                operand.needs_register.then(|| self.take(operand.value, allowed, None))
            };
            register.inspect(|&register| excluded.insert(register));
            self.result.registers[index] = register;
        }
    }

    /// `None` also where it is cheaper to stay in one of the `tied` registers.
    fn wanted_by_result(&self, result: Operand, tied: RegisterSet) -> Option<Register> {
        if let Hint::Register(register) = result.hint {
            return Some(register);
        }
        let (register, saved) = self.preferences.destination(result.value)?;
        let is_safe = !self.liveness.hazards[result.value.index()].contains(register);
        let is_worth_a_move = saved >= self.function.blocks[self.gap.block].frequency * 0.5;
        (is_safe && (is_worth_a_move || tied.is_empty() || tied.contains(register))).then_some(register)
    }

    fn record_references(&mut self, at: usize) {
        let mut record = |value: Value| {
            let register = self.register_of[value.index()];
            let is_dirty = register.is_some_and(|register| self.held.dirty.contains(register));
            self.result.references.push(LiveReference { value, register, is_dirty });
        };
        let operands = self.function.operands_of(at).map(|(_, operand)| operand);
        match self.function.instructions[at].safepoint {
            Safepoint::None => {}
            Safepoint::Exits => operands
                .filter(|operand| operand.role == Role::State && self.function[operand.value].ty.is_reference())
                .for_each(|operand| record(operand.value)),
            Safepoint::Resumes => {
                for operand in operands.clone().filter(|operand| self.next_use[operand.value.index()] == DEAD) {
                    self.live_references.remove(operand.value);
                }
                for operand in operands.filter(|operand| matches!(operand.role, Role::Keep | Role::State)) {
                    if self.function[operand.value].ty.is_reference() {
                        self.live_references.insert(operand.value);
                    }
                }
                self.live_references.members().iter().for_each(|&value| record(value));
            }
        }
        self.result.references.end_instruction();
    }

    /// Frees one of `allowed` for `value`, by eviction if it must.
    pub(super) fn take(&mut self, value: Value, allowed: RegisterSet, wanted: Option<Register>) -> Register {
        self.choose(value, allowed - self.held.occupied, wanted).unwrap_or_else(|| {
            let victim = self.least_useful(allowed).expect("an instruction needs more registers than there are");
            self.evict(victim);
            victim
        })
    }

    pub(super) fn choose(&self, value: Value, free: RegisterSet, wanted: Option<Register>) -> Option<Register> {
        let safe = free.preferably_without(self.liveness.hazards[value.index()]);
        wanted.filter(|&register| safe.contains(register)).or_else(|| {
            // What the loop's header holds in a register has to get back there.
            let best = safe.preferably_without(self.loop_header().map_or(RegisterSet::EMPTY, |held| held.occupied));
            let order: &[u8] = if self.function[value].ty.is_floating() { &XMM_ORDER } else { &GENERAL_ORDER };
            order.iter().map(|&number| Register(number)).find(|&register| best.contains(register))
        })
    }

    pub(super) fn least_useful(&self, among: RegisterSet) -> Option<Register> {
        (among & self.held.occupied).iter().max_by_key(|&register| {
            let value = self.held.holders[register.index()];
            let mut distance = u64::from(self.distance(value));
            if let Some(header) = self.loop_header() {
                // Whatever its uses, a value is needed at the back edge exactly if the header holds it.
                distance = match header.find(value) {
                    Some(_) if distance < FAR.into() => distance,
                    Some(_) => distance.min((2 * FAR).into()),
                    None if distance >= BACK_EDGE.into() => distance + u64::from(2 * FAR),
                    None => distance,
                };
            }
            // A clean value goes without a store.
            if self.held.dirty.contains(register) { 2 * distance } else { 3 * distance }
        })
    }

    fn loop_header(&self) -> Option<&Registers> {
        self.result.entries.get(self.function.blocks[self.gap.block].loop_header?)
    }

    pub(super) fn register_at_loop_header(&self, value: Value) -> Option<Register> {
        self.loop_header()?.find(value)
    }

    pub(super) fn destination(&self, value: Value) -> Option<Register> {
        self.preferences.destination(value).map(|(register, _)| register)
    }

    pub(super) fn distance(&self, value: Value) -> Distance {
        self.next_use[value.index()] - self.now
    }

    fn make_live(&mut self, value: Value, next_use: Distance) {
        self.next_use[value.index()] = next_use;
        if self.function[value].ty.is_reference() && !self.function.is_constant(value) {
            self.live_references.insert(value);
        }
    }

    pub(super) fn define(&mut self, value: Value, register: Option<Register>) {
        self.result.definitions[value.index()] = Some((self.gap, register));
        if let Some(register) = register {
            self.preferences.define(value, register);
            self.hold(register, value, true);
        }
    }

    pub(super) fn hold(&mut self, register: Register, value: Value, is_dirty: bool) {
        self.held.holders[register.index()] = value;
        self.held.occupied.insert(register);
        self.register_of[value.index()] = Some(register);
        if is_dirty {
            self.held.dirty.insert(register);
        }
        if self.function.is_constant(value) && self.function[value].ty.is_reference() {
            self.live_references.insert(value);
        }
    }

    pub(super) fn holder(&self, register: Register) -> Value {
        self.held.holders[register.index()]
    }

    pub(super) fn release(&mut self, register: Register) {
        self.register_of[self.held.holders[register.index()].index()] = None;
        self.held.occupied.remove(register);
        self.held.dirty.remove(register);
    }

    fn evict(&mut self, register: Register) {
        if self.held.dirty.contains(register) {
            self.edit(self.holder(register), Some(register), None);
        }
        self.release(register);
    }

    fn edit(&mut self, value: Value, from: Option<Register>, to: Option<Register>) {
        self.result.edits.push(Edit { gap: self.gap, value, from, to });
    }
}
