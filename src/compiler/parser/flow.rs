//! Control flow: merges, loops, branches, switches and returns.

use rustc_hash::FxHashMap;

use super::blocks::Obstacle;
use super::frame::Frame;
use super::{Parser, Step, Stop, survivor};
use crate::classfile::bytecode::{Bci, Switch};
use crate::classfile::{Kind, descriptor};
use crate::compiler::code::{DeoptReason, Resume};
use crate::compiler::ir::{Comparison, NodeId, Op, Stamp, SwitchTable, Test};
use crate::compiler::profile::SiteProfile;

/// A branch that ran fewer times than this says too little to leave one side out.
const LEAST_EVIDENCE: u64 = 8;
/// The places of a branch's counts in its profile.
const TAKEN: usize = 0;
const NOT_TAKEN: usize = 1;
/// A frame state counts its locks in a byte, and an instruction takes one before it is counted here.
const MOST_LOCKS: usize = u8::MAX as usize - 1;
const UNBALANCED: Obstacle = "locks are not balanced";
const MIXED_STACKS: Obstacle = "paths meet with values of different kinds on the stack";

impl Parser<'_, '_> {
    /// Parses all blocks that can be reached from the current frame, which is the one before the first.
    pub(super) fn run(&mut self) -> Result<(), Obstacle> {
        let map = self.map;
        for (index, block) in map.blocks.iter().enumerate() {
            let code = &map.instructions[block.instructions.clone()];
            (self.block, self.build.origin.bci) = (index, code[0].bci);
            if index > 0 && !self.merge_arrivals()? {
                continue;
            }
            if index == 0 {
                self.forget_dead_locals();
            }
            if block.loop_locals.is_some() {
                self.begin_loop();
            }
            let mut parse_block = || {
                for decoded in code {
                    (self.build.origin.bci, self.top_before) = (decoded.bci, self.frame.top);
                    self.execute(decoded)?;
                    if self.frame.locks.len() > MOST_LOCKS {
                        return Err(Stop::Bailout("it holds too many locks at once"));
                    }
                }
                self.go_to(code[code.len() - 1].next)
            };
            survivor(parse_block())?;
        }
        Ok(())
    }

    fn forget_dead_locals(&mut self) {
        self.map.blocks[self.block].live_locals.zeroes().for_each(|dead| self.frame.slots[dead] = NodeId::NONE);
    }

    /// Goes on at the start of the current block, if anything has reached it.
    fn merge_arrivals(&mut self) -> Result<bool, Obstacle> {
        let arrivals = std::mem::take(&mut self.arrivals[self.block]);
        let Some((control, first)) = arrivals.first() else { return Ok(false) };
        (self.build.control, self.frame) = (*control, first.clone());
        self.forget_dead_locals();
        if arrivals.len() == 1 {
            return Ok(true);
        }
        let frames = || arrivals.iter().map(|(_, frame)| frame);
        if frames().any(|frame| frame.locks.len() != first.locks.len()) {
            return Err(UNBALANCED);
        }
        if !frames().all(|frame| self.has_stack_like(frame)) {
            return Err(MIXED_STACKS);
        }
        let merge = self.build.merge(arrivals.iter().map(|&(control, _)| control));
        for slot in 0..first.top {
            if self.frame.slots[slot] != NodeId::NONE && frames().any(|frame| frame.slots[slot] != first.slots[slot]) {
                self.frame.slots[slot] = self.build.phi(merge, frames().map(|frame| frame.slots[slot]));
            }
        }
        for lock in 0..first.locks.len() {
            self.frame.locks[lock] = self.build.phi(merge, frames().map(|frame| frame.locks[lock]));
        }
        if frames().any(|frame| frame.replay_state != first.replay_state) {
            self.side_effect();
        }
        Ok(true)
    }

    /// A stack map may declare a slot of the stack unusable, and then each path may bring any kind of value in it.
    fn has_stack_like(&self, other: &Frame) -> bool {
        let kind = |frame: &Frame, slot: usize| frame.slots[slot].some().map(|value| self.build.kind(value));
        (self.locals()..self.frame.top).all(|slot| kind(&self.frame, slot) == kind(other, slot))
    }

    /// Makes a phi for each value that the loop may change, before it is known what the back edges bring.
    fn begin_loop(&mut self) {
        let assigned = self.map.blocks[self.block].loop_locals.as_ref().expect("the block is a loop header");
        self.top_before = self.frame.top;
        self.side_effect();
        let state = self.replay_state();
        let entry = self.build.effect(Op::LoopEntry, &[state]);
        let header = self.build.add(Op::LoopBegin, &[], Stamp::Void);
        self.build.append_end(entry, header);
        self.build.control = header;
        for slot in assigned.ones().chain(self.locals()..self.frame.top) {
            if let Some(value) = self.frame.slots[slot].some() {
                let stamp = Stamp::of(self.build.kind(value));
                self.frame.slots[slot] = self.build.add(Op::Phi, &[header, value], stamp);
            }
        }
        self.side_effect();
        let state = self.replay_state();
        self.build.effect(Op::Poll, &[state]);
        self.loops.push((self.block, header, self.frame.clone()));
    }

    /// Ends the chain of fixed nodes with a jump. The frame stays as it is.
    pub(super) fn go_to(&mut self, bci: Bci) -> Step {
        let target = self.map.blocks[self.block].successor(bci);
        if target > self.block {
            self.arrivals[target].push((self.build.control, self.frame.clone()));
            return Ok(());
        }
        let (_, header, entry) = &self.loops[self.loops.partition_point(|&(block, ..)| block < target)];
        if entry.locks != self.frame.locks {
            return Err(Stop::Bailout(UNBALANCED));
        }
        if !self.has_stack_like(entry) {
            return Err(Stop::Bailout(MIXED_STACKS));
        }
        self.build.graph.append_end(self.build.control, *header);
        let assigned = self.map.blocks[target].loop_locals.iter().flat_map(|locals| locals.ones());
        for slot in assigned.chain(self.locals()..entry.top).filter(|&slot| entry.slots[slot] != NodeId::NONE) {
            self.build.push_input(entry.slots[slot], self.frame.slots[slot]);
        }
        Ok(())
    }

    /// Builds a path that leaves from `control`, and comes back to the frame and position as they are now.
    pub(super) fn detour(&mut self, control: NodeId, path: impl FnOnce(&mut Self) -> Step) -> Step {
        let saved: (NodeId, Frame) = (self.build.control, self.frame.clone());
        self.build.control = control;
        survivor(path(self)).map_err(Stop::Bailout)?;
        (self.build.control, self.frame) = saved;
        Ok(())
    }

    /// Jumps if the test holds, and otherwise goes on.
    pub(super) fn branch(&mut self, test: Test, target: Bci, next: Bci) -> Step {
        let (taken, not_taken) = match self.method.profile().sites.get(&self.bci()) {
            Some(&SiteProfile::Branch { taken, not_taken }) => (u64::from(taken), u64::from(not_taken)),
            _ => (0, 0),
        };
        let is_one_sided = (taken == 0 || not_taken == 0) && self.build.known(test).is_none();
        if is_one_sided
            && self.may_prune(taken + not_taken)
            && self.may_leave_out(if taken == 0 { target } else { next })
        {
            self.guard(test.negated_if(taken == 0), DeoptReason::Unreached)?;
            self.count_way(if taken == 0 { NOT_TAKEN } else { TAKEN });
            return if taken == 0 { Ok(()) } else { self.jump(target).and(Err(Stop::Unreachable)) };
        }
        let [jump, fall] = self.build.branch(test, share(taken, taken + not_taken, 2));
        if let Some(jump) = jump {
            self.detour(jump, |parser| {
                parser.learn(test, jump);
                parser.count_way(TAKEN);
                parser.jump(target)
            })?;
        }
        self.build.control = fall.ok_or(Stop::Unreachable)?;
        self.learn(!test, self.build.control);
        self.count_way(NOT_TAKEN);
        Ok(())
    }

    fn may_prune(&self, evidence: u64) -> bool {
        evidence >= LEAST_EVIDENCE && self.method.trusts_profile(self.bci(), DeoptReason::Unreached)
    }

    pub(super) fn switch(&mut self, switch: Switch) -> Step {
        let key = self.frame.pop(Kind::Int);
        if let Some(key) = self.build.as_integer(key) {
            let case = switch.cases().find(|&(case, _)| i64::from(case) == key);
            return self.take_case(switch, case.map_or(switch.default, |(_, target)| target));
        }
        let counts = match self.method.profile().sites.get(&self.bci()) {
            Some(SiteProfile::Switch(counts)) => counts.as_slice(),
            _ => &[],
        };
        let targets = || switch.cases().map(|(_, target)| target).chain([switch.default]);
        let mut target_counts = FxHashMap::<Bci, u64>::default();
        for (case, target) in targets().enumerate() {
            *target_counts.entry(target).or_default() += u64::from(counts.get(case).copied().unwrap_or(0));
        }
        let total = target_counts.values().sum();
        // The successors are the targets in order, after a `None` for all that are left out.
        let prunes = self.may_prune(total);
        let kept =
            |target| Some(target).filter(|target| !prunes || target_counts[target] > 0 || !self.may_leave_out(*target));
        let mut successors: Vec<Option<Bci>> = targets().map(kept).collect();
        successors.sort_unstable();
        successors.dedup();
        if let [Some(only)] = successors[..] {
            return self.take_case(switch, only);
        }
        let number = |target| successors.partition_point(|&other| other < kept(target)) as u32;
        let default = number(switch.default);
        let cases =
            switch.cases().map(|(key, target)| (key, number(target))).filter(|&(_, to)| to != default).collect();
        self.build.switches.push(SwitchTable { cases, default });
        let op = Op::Switch(self.build.switches.len() as u32 - 1);
        let split = self.build.effect(op, &[key]);
        for &target in &successors {
            let count = target.map_or(0, |target| target_counts[&target]);
            self.build.control = self.build.append_begin(split, share(count, total, successors.len()));
            match target {
                Some(target) => self.take_case(switch, target)?,
                None => self.detour(self.build.control, |parser| parser.deoptimize(DeoptReason::Unreached))?,
            }
        }
        Ok(())
    }

    pub(super) fn return_value(&mut self, kind: Kind) -> Step {
        let value = self.frame.pop(kind);
        let value = self.build.narrow(value, Kind::of(descriptor::result(self.method.info.descriptor)));
        self.unlock_method()?;
        if self.is_inlined() {
            self.returns.push((self.build.path(value), self.frame.replay_state));
        } else {
            self.build.effect(Op::Return, &[value]);
        }
        Ok(())
    }

    /// Takes a lock. If that waits and the code is invalidated meanwhile, the interpreter goes on at `next`.
    pub(super) fn lock(&mut self, object: NodeId, next: Bci) {
        self.frame.locks.push(self.build.unrefined(object));
        self.frame.replay_state = self.state(Resume::Execute, next, self.frame.top);
        self.build.effect(Op::MonitorEnter, &[object, self.frame.replay_state]);
    }

    pub(super) fn unlock(&mut self, object: NodeId) -> Step {
        let own_locks = usize::from(self.method.info.is_synchronized);
        let &lock = self.frame.locks.iter().skip(own_locks).next_back().ok_or(Stop::Bailout(UNBALANCED))?;
        if lock != self.build.unrefined(object) {
            // An OSR entry loads a lock apart from the local that names it, so the two are different nodes.
            let is_osr = !self.is_inlined() && self.build.request.osr.is_some();
            if !is_osr || self.method.profile().has_failed(self.bci(), DeoptReason::LockOrder) {
                return Err(Stop::Bailout(UNBALANCED));
            }
            let is_innermost = self.build.compare(Comparison::Equal, lock, object);
            self.guard(is_innermost, DeoptReason::LockOrder)?;
        }
        self.release_innermost_lock();
        Ok(())
    }

    /// On the way out of the method, which must have released all its other locks.
    pub(super) fn unlock_method(&mut self) -> Step {
        if self.frame.locks.len() != usize::from(self.method.info.is_synchronized) {
            return Err(Stop::Bailout(UNBALANCED));
        }
        self.release_innermost_lock();
        Ok(())
    }

    fn release_innermost_lock(&mut self) {
        if let Some(lock) = self.frame.locks.pop()
            && !(self.shares_callers_lock && self.frame.locks.is_empty())
        {
            self.build.effect(Op::MonitorExit, &[lock]);
            self.side_effect();
        }
    }
}

/// The probability of one of several ways, which is never quite 0 or 1.
fn share(count: u64, total: u64, ways: usize) -> f32 {
    (count as f32 + 0.5) / (total as f32 + 0.5 * ways as f32)
}
