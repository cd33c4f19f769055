//! What sets economy code apart: it keeps the profile up to date, and so does not speculate on it.
//!
//! It counts where the interpreter does, and like the interpreter it tells the VM when the invocations or the
//! iterations reach their limit.

use super::{Method, Parser, Step};
use crate::classfile::bytecode::{Bci, Instruction, Switch};
use crate::compiler::abi::FIRST_COUNT_OFFSET;
use crate::compiler::code::{Resume, Tier};
use crate::compiler::host::InlineHint;
use crate::compiler::ir::{Graph, NodeId, Op};
use crate::compiler::profile::Counters;

const COUNT_SIZE: usize = size_of::<u32>();

/// Whether economy code must call this method: the VM can take over a loop only in a frame of its own.
pub(super) fn keeps_own_frame(graph: &Graph, callee: &Method) -> bool {
    graph.request.tier == Tier::Economy
        && callee.blocks().is_ok_and(|map| map.blocks.iter().any(|block| block.loop_locals.is_some()))
}

impl<'a> Parser<'a, '_> {
    pub(super) fn is_economy(&self) -> bool {
        self.build.request.tier == Tier::Economy
    }

    /// What is inlined by force mostly folds away, and its counts would be all that is left of it.
    fn counters(&self) -> Option<&'a Counters> {
        let is_forced = self.is_inlined() && self.method.info.inlining == InlineHint::Always;
        (self.is_economy() && !is_forced).then(|| self.method.counters())?
    }

    fn site_counter(&self) -> Option<i32> {
        let sites = &self.counters()?.sites;
        Some(sites[sites.binary_search_by_key(&self.bci(), |site| site.0).ok()?].1)
    }

    /// `state` is the one at the entry of the compiled method.
    pub(super) fn poll_at_entry(&mut self, state: NodeId) {
        match self.counters() {
            Some(counters) => _ = self.build.effect(Op::Tick(counters.invocations), &[state]),
            None => self.build.set_input(NodeId::START, 0, state),
        }
    }

    /// The count matters only as what the method's other counts are compared with.
    pub(super) fn count_inlined_invocation(&mut self) {
        if let Some(counters) = self.counters().filter(|counters| !counters.sites.is_empty()) {
            self.build.effect(Op::Count(counters.invocations), &[]);
        }
    }

    /// Counts that the current instruction goes the way that has this number in its profile.
    pub(super) fn count_way(&mut self, way: usize) {
        if let Some(first) = self.site_counter() {
            self.build.effect(Op::Count(first + (way * COUNT_SIZE) as i32), &[]);
        }
    }

    /// The cases that share a target share their code, and so the last of them gets all their counts.
    pub(super) fn take_case(&mut self, switch: Switch, target: Bci) -> Step {
        if self.is_economy() {
            let targets = switch.cases().map(|case| case.1).chain([switch.default]);
            let ways = targets.enumerate().filter(|&(_, other)| other == target);
            ways.last().inspect(|&(way, _)| self.count_way(way));
        }
        self.jump(target)
    }

    /// All that the class in a type test is used for is to speculate that there is only one.
    pub(super) fn count_tested_class(&mut self, object: NodeId) {
        if self.is_economy() && self.method.types_at(self.bci()).is_none_or(|types| types.classes.len() < 2) {
            self.count_class(object);
        }
    }

    /// Counts a virtual call that has one target whatever the receiver's class. Should that change, so does the code.
    pub(super) fn count_bound_call(&mut self, receiver: NodeId) {
        match self
            .site_counter()
            .filter(|_| self.method.types_at(self.bci()).is_some_and(|types| !types.classes.is_empty()))
        {
            Some(profile) => _ = self.build.effect(Op::Count(profile + FIRST_COUNT_OFFSET), &[]),
            None => self.count_class(receiver),
        }
    }

    pub(super) fn count_class(&mut self, object: NodeId) {
        if let Some(profile) = self.site_counter() {
            let may_be_null = !self.build.object_stamp(object).is_non_null;
            self.build.effect(Op::CountClass { profile, may_be_null }, &[object]);
        }
    }

    /// Takes a jump of the bytecode. As in the interpreter, one that goes back is an iteration.
    pub(super) fn jump(&mut self, target: Bci) -> Step {
        if let Some(counters) = self.counters().filter(|_| target <= self.bci() && !self.is_inlined()) {
            let state = self.state(Resume::Execute, target, self.frame.top);
            self.build.effect(Op::Tick(counters.iterations), &[state]);
        }
        self.go_to(target)
    }

    /// Whether code that has never run is left out. A profile this young has missed too much that will run, so economy
    /// code leaves out only what reports an error.
    pub(super) fn may_leave_out(&self, bci: Bci) -> bool {
        let block = || &self.map.blocks[self.map.blocks[self.block].successor(bci)];
        !self.is_economy() || self.map.instructions[block().instructions.end - 1].instruction == Instruction::Throw
    }
}
