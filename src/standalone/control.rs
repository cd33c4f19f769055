//! Branches and loops. They nest, so each variable needs a phi only where a branch ends or a loop begins.

use super::{Builder, Condition, Operand, Signature};
use crate::classfile::Kind;
use crate::compiler::ir::{NodeId, Op, Stamp, Test};

/// There is no profile, so these stand for one.
pub(super) const RARELY: f32 = 0.0001;
const EVENLY: f32 = 0.5;
const ANOTHER_ROUND: f32 = 0.8;

impl<S: Signature> Builder<S> {
    /// Runs the code that `then` builds if the condition holds.
    pub fn if_then(&mut self, condition: Condition, then: impl FnOnce(&mut Self)) {
        self.branch(condition, EVENLY, then, |_| {});
    }

    /// Like [`Builder::if_then`], with the code kept out of the way.
    pub fn if_rarely(&mut self, condition: Condition, then: impl FnOnce(&mut Self)) {
        self.branch(condition, RARELY, then, |_| {});
    }

    pub fn if_else(&mut self, condition: Condition, then: impl FnOnce(&mut Self), otherwise: impl FnOnce(&mut Self)) {
        self.branch(condition, EVENLY, then, otherwise);
    }

    /// `condition` builds the test that is made before each round.
    pub fn while_loop(&mut self, condition: impl FnOnce(&mut Self) -> Condition, body: impl FnOnce(&mut Self)) {
        let header = self.graph.add(Op::LoopBegin, &[], Stamp::Void);
        self.graph.append_end(self.control, header);
        self.control = header;
        for variable in self.variables.iter_mut().filter(|variable| variable.some().is_some()) {
            *variable = self.graph.add(Op::Phi, &[header, *variable], Stamp::of(self.graph.kind(*variable)));
        }
        let phis = self.variables.clone();
        (self.control, self.variables) = self.scoped(|build| {
            let condition = build.lend(condition);
            let test = build.unwrap_test(condition);
            let [again, exit] = build.split(test, ANOTHER_ROUND);
            let at_exit = build.variables[..phis.len()].to_vec();
            build.control = again;
            build.lend(body);
            build.graph.append_end(build.control, header);
            for (&phi, &value) in phis.iter().zip(&build.variables).filter(|(phi, _)| phi.some().is_some()) {
                build.graph.push_input(phi, value);
            }
            (exit, at_exit)
        });
    }

    /// Returns from the function. What follows in this branch never runs.
    pub fn leave(&mut self, result: impl Operand<S::Result>) {
        // That needs a place all the same. It goes behind a test that never fails, for the optimizer to remove.
        let (result, always) = (result.node(self), self.graph.truth(true));
        let [leaving, never] = self.split(always, EVENLY);
        self.control = leaving;
        self.emit(Op::Return, &[result], Kind::Void);
        self.control = never;
    }

    /// Where control goes if the test holds, and if it fails.
    pub(super) fn split(&mut self, test: Test, probability: f32) -> [NodeId; 2] {
        let probability = if test.is_negated { 1.0 - probability } else { probability };
        let [yes, no] = self.graph.append_if(self.control, test.node, probability);
        if test.is_negated { [no, yes] } else { [yes, no] }
    }

    fn branch(
        &mut self,
        condition: Condition,
        probability: f32,
        then: impl FnOnce(&mut Self),
        otherwise: impl FnOnce(&mut Self),
    ) {
        let test = self.unwrap_test(condition);
        let ([yes, no], before) = (self.split(test, probability), self.variables.clone());
        self.control = yes;
        self.scoped(then);
        let (first_end, first) =
            (std::mem::replace(&mut self.control, no), std::mem::replace(&mut self.variables, before));
        self.scoped(otherwise);
        let (second_end, second) = (self.control, std::mem::take(&mut self.variables));
        let mut chain = self.chain();
        let merge = chain.merge([first_end, second_end]);
        let merged = first.into_iter().zip(second).map(|(x, y)| chain.phi(merge, [x, y])).collect();
        (self.control, self.variables) = (merge, merged);
    }
}
