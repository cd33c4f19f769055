//! Turns the branches of a round into masks: all lanes compute both ways, and each keeps what its round would have.

use super::Outcome;
use super::steps::Mask;
use super::translator::Translator;
use super::values::NO_VECTOR_FORM;
use crate::compiler::ir::kernel::{Lanewise, Relation};
use crate::compiler::ir::{BlockId, Comparison, Inputs, NodeId, Op, Test};

impl Translator<'_, '_, '_> {
    /// The lanes in which a test holds.
    pub(super) fn holds(&mut self, test: Test) -> Outcome<Mask> {
        let (Op::Compare(comparison), &[x, y]) = (self.graph.op(test.node), self.graph.inputs(test.node)) else {
            return Err(NO_VECTOR_FORM);
        };
        let (signed, unsigned) = (self.narrowest(&[x, y], true), self.narrowest(&[x, y], false));
        let is_unsigned = unsigned.size_shift() < signed.size_shift();
        let kind = if is_unsigned { unsigned } else { signed };
        let mask = if comparison == Comparison::NoCommonBits {
            // Only the bits that either may have count.
            let kind = [x, y].map(|operand| self.narrowest(&[operand], false)).into_iter().fold(kind, |a, b| a.min(b));
            let [x, y] = self.values([x, y], kind)?;
            let (common, zero) = (self.steps.binary(Lanewise::And, kind, x, y), self.steps.constant(0, kind));
            self.steps.compare(Relation::Equal, kind, common, zero)
        } else {
            // Extending a sign keeps the unsigned order too.
            let relation = match comparison {
                Comparison::Less if !is_unsigned => Relation::Less,
                Comparison::Less | Comparison::Below => Relation::Below,
                Comparison::LessOrEqual => Relation::LessOrEqual,
                _ => Relation::Equal,
            };
            let [x, y] = self.values([x, y], kind)?;
            self.steps.compare(relation, kind, x, y)
        };
        Ok(if test.is_negated { !mask } else { mask })
    }

    /// The lanes whose round comes to this block, among those that do not stop the kernel.
    pub(super) fn reaches(&mut self, block: BlockId) -> Outcome<Mask> {
        if self.body.is_on_every_round(self.view, block) {
            return Ok(Mask::ALL);
        }
        if let Some(&mask) = self.reached.get(&block) {
            return Ok(mask);
        }
        let (cfg, mut mask) = (self.view.cfg, Mask::NONE);
        for &way in cfg[block].predecessors.iter().filter(|&&way| self.body.covers(way)) {
            let mut arrives = self.reaches(way)?;
            if let Some(test) = self.branch_to(block) {
                let holds = self.holds(test)?;
                arrives = self.steps.and(arrives, holds);
            }
            mask = self.steps.or(mask, arrives);
        }
        self.reached.insert(block, mask);
        Ok(mask)
    }

    /// What holds in a block, if it is one of two ways that the kernel covers.
    pub(super) fn branch_to(&self, block: BlockId) -> Option<Test> {
        let split = &self.view.cfg[self.view.cfg[block].predecessors[0]];
        let &[yes, no] = &split.successors[..] else { return None };
        let is_choice = self.body.covers(yes) && self.body.covers(no);
        is_choice.then(|| Test::that(self.graph.input(split.end, 0), block == yes))
    }

    /// The values of a merge's phi on the ways that the kernel covers.
    pub(super) fn ways(&self, phi: NodeId) -> Vec<(BlockId, NodeId)> {
        let (cfg, inputs) = (self.view.cfg, self.graph.inputs(phi));
        let merge = cfg.block_of(inputs[0]).expect("a phi that varies is in the loop");
        let ways = cfg[merge].predecessors.iter().copied().zip(inputs[1..].iter().copied());
        ways.filter(|&(way, _)| self.body.covers(way)).collect()
    }

    /// Translates a select, or the phi of a merge, with `arm` for each of its values and `blend` to choose between two.
    pub(super) fn choose<T>(
        &mut self,
        node: NodeId,
        mut arm: impl FnMut(&mut Self, NodeId) -> Outcome<T>,
        mut blend: impl FnMut(&mut Self, Mask, T, T) -> Outcome<T>,
    ) -> Outcome<T> {
        if let (Op::Select, &[condition, x, y]) = (self.graph.op(node), &Inputs::from(self.graph.inputs(node))[..]) {
            let (x, y, mask) = (arm(self, x)?, arm(self, y)?, self.holds(Test::that(condition, true))?);
            return blend(self, mask, x, y);
        }
        // The value that most ways have needs no mask.
        let ways = self.ways(node);
        let values = ways.iter().map(|&(_, value)| value);
        let usual = values.clone().max_by_key(|&value| values.clone().filter(|&other| other == value).count());
        let mut result = arm(self, usual.expect("a covered merge has a covered way in"))?;
        for &(way, value) in ways.iter().filter(|&&(_, value)| Some(value) != usual) {
            let (value, mask) = (arm(self, value)?, self.reaches(way)?);
            result = blend(self, mask, value, result)?;
        }
        Ok(result)
    }
}
