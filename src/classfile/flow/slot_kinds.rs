//! Which slots of an interpreter frame hold references, by data flow over basic blocks.
//!
//! A subroutine's callers may disagree about a local that it does not touch, so states that hold
//! different return addresses never merge.

use std::collections::BTreeSet;
use std::collections::hash_map::Entry;

use rustc_hash::FxHashMap;

use super::super::budget::Budget;
use super::super::bytecode::{Bci, Instruction, decode, instructions};
use super::super::{Kind, descriptor};
use super::effect::{locals_needed, operands_and_result};
use super::{Body, Fault, FlowError};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum SlotKind {
    /// Nothing yet, the second half of a long or double, or different things on different paths.
    Other,
    /// An int, long, float or double on every path.
    Primitive(Kind),
    /// A reference or null on every path.
    Reference,
    /// What `jsr` pushed: the index of the instruction after it.
    ReturnAddress(Bci),
}

impl SlotKind {
    pub fn value(self) -> Option<Kind> {
        match self {
            SlotKind::Primitive(kind) => Some(kind),
            SlotKind::Reference => Some(Kind::Reference),
            SlotKind::Other | SlotKind::ReturnAddress(_) => None,
        }
    }
}

/// The kinds of the locals and then of the stack before the instruction at `bci`, in a body that
/// [`depths`](super::depths) accepts. There is one state, or none where no path leads; only code
/// with subroutines can have more, and [`references`] chooses among them.
pub fn slot_kinds(body: &Body, bci: Bci) -> Vec<Vec<SlotKind>> {
    Analysis::run(body, Budget::UNLIMITED).and_then(|analysis| analysis.states_before(bci)).unwrap_or_default()
}

/// The slots that hold references in a frame, given the states at its instruction and a test of
/// whether a slot holds a certain return address.
///
/// A dead slot can look like a return address, so several states may match. A reference that is
/// used again is one in them all.
pub fn references(states: &[Vec<SlotKind>], holds_address: impl Fn(usize, Bci) -> bool) -> impl Iterator<Item = usize> {
    let matches = |state: &&State| return_addresses(state).all(|(slot, address)| holds_address(slot, address));
    let matching: smallvec::SmallVec<&State, 2> = states.iter().filter(matches).collect();
    let slots = matching.first().map_or(0, |state| state.len());
    (0..slots).filter(move |&slot| matching.iter().all(|state| state.get(slot) == Some(&SlotKind::Reference)))
}

type State = Vec<SlotKind>;

/// Nested subroutines can multiply states without end; compilers' output stays far below this.
const MAX_SUBROUTINE_STATES: usize = 1 << 16;
/// Bounds the memory for the states of one method.
const MAX_SLOTS: usize = 1 << 24;
/// The work of decoding an instruction or of finding a block's state, beside that on its slots.
const LOOKUP_STEPS: usize = 16;

/// Whether a body without subroutines is sure to take little memory and time in [`slot_kinds`].
pub fn is_small(body: &Body) -> bool {
    let slots = usize::from(body.max_locals) + usize::from(body.max_stack);
    let states = body.code.len() * slots;
    // A block is visited again when one of its slots changes, and each visit may pass its states to each handler.
    states <= MAX_SLOTS && states.saturating_mul(slots * (1 + body.handlers.len())) <= Budget::STEPS
}

fn return_addresses(state: &[SlotKind]) -> impl Iterator<Item = (usize, Bci)> {
    state.iter().enumerate().filter_map(|(slot, kind)| match *kind {
        SlotKind::ReturnAddress(address) => Some((slot, address)),
        _ => None,
    })
}

/// Whether a block starts at each bytecode index. Handlers' ranges also start and end blocks.
pub fn block_starts(body: &Body) -> Vec<bool> {
    let mut starts_block = vec![false; body.code.len() + 1];
    let mut start_block = |bci: Bci| starts_block[usize::from(bci)] = true;
    for (bci, instruction) in instructions(body.code) {
        instruction.for_each_target(&mut start_block);
        if let Some((Instruction::Jsr(_), next)) = decode(body.code, bci) {
            start_block(next);
        }
    }
    body.handlers.iter().flat_map(|row| [row.start, row.end, row.handler]).for_each(start_block);
    starts_block
}

pub(super) struct Analysis<'a> {
    body: &'a Body<'a>,
    /// States leave out the locals after the last that is used, of which a method may declare thousands.
    locals: usize,
    /// Of all entry states together.
    slots: usize,
    budget: Budget,
    starts_block: Vec<bool>,
    /// Each block's start and entry state, once for each set of return addresses.
    entries: Vec<(Bci, State)>,
    entry_numbers: FxHashMap<(Bci, Vec<(usize, Bci)>), usize>,
    /// In code order, which mostly visits a block after its predecessors.
    pending: BTreeSet<(Bci, usize)>,
    returns: BTreeSet<(Bci, Bci)>,
}

impl<'a> Analysis<'a> {
    /// The body's instructions, locals and targets must be valid; its stack need not be.
    pub fn run(body: &'a Body<'a>, budget: Budget) -> Result<Self, FlowError> {
        let mut start = parameters(body);
        let locals = instructions(body.code).map(|(_, it)| locals_needed(&it)).fold(start.len(), usize::max);
        start.resize(locals, SlotKind::Other);
        let mut analysis = Analysis {
            body,
            locals,
            slots: 0,
            budget,
            starts_block: block_starts(body),
            entries: Vec::new(),
            entry_numbers: FxHashMap::default(),
            pending: BTreeSet::new(),
            returns: BTreeSet::new(),
        };
        analysis.merge(0, &start)?;
        while let Some((_, entry)) = analysis.pending.pop_first() {
            analysis.visit_block(entry)?;
        }
        Ok(analysis)
    }

    /// Each `ret` with each place that it returns to, in order.
    pub fn into_returns(self) -> Vec<(Bci, Bci)> {
        self.returns.into_iter().collect()
    }

    fn states_before(&self, wanted: Bci) -> Result<Vec<State>, FlowError> {
        let block = (0..=wanted).rev().find(|&bci| self.starts_block.get(usize::from(bci)) == Some(&true));
        let mut states = Vec::new();
        'entries: for (start, state) in self.entries.iter().filter(|(start, _)| *start == block.unwrap_or(0)) {
            let (mut bci, mut state) = (*start, state.clone());
            while bci != wanted {
                let (instruction, next) = self.execute(bci, &mut state)?;
                if !instruction.falls_through() || next > wanted {
                    continue 'entries;
                }
                bci = next;
            }
            let unused = std::iter::repeat_n(SlotKind::Other, usize::from(self.body.max_locals) - self.locals);
            state.splice(self.locals..self.locals, unused);
            states.push(state);
        }
        Ok(states)
    }

    fn visit_block(&mut self, entry: usize) -> Result<(), FlowError> {
        let (mut bci, mut state) = self.entries[entry].clone();
        self.spend(bci, self.body.handlers.len())?;
        let covering = self.body.handlers.iter().filter(|row| row.covers(bci));
        let handlers: Vec<Bci> = covering.map(|row| row.handler).collect();
        let mut locals_changed = true;
        loop {
            if locals_changed && !handlers.is_empty() {
                let caught = [&state[..self.locals], &[SlotKind::Reference]].concat();
                handlers.iter().try_for_each(|&handler| self.merge(handler, &caught))?;
            }
            self.spend(bci, LOOKUP_STEPS)?;
            let (instruction, next) = self.execute(bci, &mut state)?;
            locals_changed = matches!(instruction, Instruction::Store(..));
            instruction.try_for_each_target(|target| self.merge(target, &state))?;
            match instruction {
                Instruction::Ret(local) => return self.leave_subroutine(bci, local, state),
                _ if !instruction.falls_through() => return Ok(()),
                _ if self.starts_block[usize::from(next)] => return self.merge(next, &state),
                _ => bci = next,
            }
        }
    }

    fn leave_subroutine(&mut self, bci: Bci, local: u16, mut state: State) -> Result<(), FlowError> {
        let spent @ SlotKind::ReturnAddress(target) = state[usize::from(local)] else {
            return Err(Fault::ReturnAddress.at(bci));
        };
        // An address serves once. Forgetting it lets the callers' paths merge again.
        state.iter_mut().filter(|kind| **kind == spent).for_each(|kind| *kind = SlotKind::Other);
        self.returns.insert((bci, target));
        self.merge(target, &state)
    }

    fn spend(&mut self, bci: Bci, steps: usize) -> Result<(), FlowError> {
        if self.budget.spend(steps) { Ok(()) } else { Err(Fault::TooComplex.at(bci)) }
    }

    fn merge(&mut self, bci: Bci, state: &[SlotKind]) -> Result<(), FlowError> {
        self.spend(bci, LOOKUP_STEPS + state.len())?;
        let is_full = self.entries.len() > self.body.code.len() + MAX_SUBROUTINE_STATES || self.slots > MAX_SLOTS;
        match self.entry_numbers.entry((bci, return_addresses(state).collect())) {
            Entry::Vacant(_) if is_full => return Err(Fault::TooComplex.at(bci)),
            Entry::Vacant(vacant) => {
                self.slots += state.len();
                self.pending.insert((bci, *vacant.insert(self.entries.len())));
                self.entries.push((bci, state.to_vec()));
            }
            Entry::Occupied(entry) => {
                let known = &mut self.entries[*entry.get()].1;
                if known.len() != state.len() {
                    return Err(Fault::UnequalDepths.at(bci));
                }
                for (known, arriving) in known.iter_mut().zip(state) {
                    if *known != SlotKind::Other && known != arriving {
                        *known = SlotKind::Other;
                        self.pending.insert((bci, *entry.get()));
                    }
                }
            }
        }
        Ok(())
    }

    /// Applies one instruction to the state, and returns it with the index after it.
    fn execute(&self, bci: Bci, state: &mut State) -> Result<(Instruction<'a>, Bci), FlowError> {
        let body = self.body;
        let (instruction, next) = decode(body.code, bci).ok_or(Fault::FallsOffEnd.at(bci))?;
        let (pops, result) = operands_and_result(&instruction, body.constants).ok_or(Fault::Constant.at(bci))?;
        let locals = self.locals;
        let base = state.len().checked_sub(pops).filter(|&base| base >= locals).ok_or(Fault::Underflow.at(bci))?;
        match instruction {
            Instruction::Load(Kind::Reference, local) => state.push(state[usize::from(local)]),
            Instruction::Store(_, local) => {
                state.copy_within(base.., local.into());
                state.truncate(base);
            }
            Instruction::Dup { count, .. } => {
                state.extend_from_within(state.len() - usize::from(count)..);
                state[base..].rotate_right(count.into());
            }
            Instruction::Swap => state.swap(base, base + 1),
            Instruction::Jsr(_) => state.push(SlotKind::ReturnAddress(next)),
            _ => {
                state.truncate(base);
                push(state, result);
            }
        }
        if state.len() - locals > body.max_stack.into() {
            return Err(Fault::Overflow.at(bci));
        }
        Ok((instruction, next))
    }
}

fn parameters(body: &Body) -> State {
    let mut state = vec![SlotKind::Reference; usize::from(!body.is_static)];
    descriptor::parameters(body.descriptor).for_each(|parameter| push(&mut state, Kind::of(parameter)));
    state
}

fn push(state: &mut State, kind: Kind) {
    let first = if kind == Kind::Reference { SlotKind::Reference } else { SlotKind::Primitive(kind.on_stack()) };
    state.extend([first, SlotKind::Other].into_iter().take(kind.slots()));
}
