//! Comparisons, fused with the branches, guards and choices that use them.

use super::Selector;
use crate::classfile::Kind;
use crate::compiler::backend::assembler::{Condition, Width};
use crate::compiler::backend::lir::{Hint, RegisterSet, Role, Safepoint, Value};
use crate::compiler::backend::op::{FEWEST_TABLE_CASES, Op, Source, Test};
use crate::compiler::ir::{self, Comparison, NodeId};

impl Selector<'_> {
    pub(super) fn branch(&mut self) {
        let test = self.test();
        self.add(Op::Branch(test));
    }

    pub(super) fn guard(&mut self, expected: bool) {
        let test = self.test();
        self.add_site(Op::Guard { test, expected }, RegisterSet::EMPTY, Safepoint::Exits);
    }

    pub(super) fn switch(&mut self, table: u32) {
        let key = self.input(0);
        let key = self.register(key, Role::Use);
        let is_large = self.graph.switches[table as usize].cases.len() >= FEWEST_TABLE_CASES;
        let temporaries = is_large.then(|| [self.scratch(), self.scratch()]);
        self.add(Op::Switch { table, key, temporaries });
    }

    pub(super) fn choice(&mut self) {
        let (test, result) = (self.test(), self.result());
        match [1, 2].map(|index| self.graph.as_integer(self.graph.input(self.node, index))) {
            [Some(first @ (0 | 1)), Some(second)] if second == 1 - first => {
                let to = self.def(result);
                self.add(Op::Flag { test, expected: first == 1, to });
            }
            _ => {
                let (if_true, if_false) = (self.input(1), self.input(2));
                self.choose(test, result, if_true, if_false);
            }
        }
    }

    pub(super) fn choose(&mut self, test: Test, result: Value, if_true: Value, if_false: Value) {
        let ty = self.function[result].ty;
        if self.cpu.avx && ty.is_floating() && matches!(test, Test::Float { width, .. } if width == ty.width()) {
            let [if_true, if_false] = [if_true, if_false].map(|value| self.register(value, Role::Use));
            let mask = self.temporary(ty);
            let (to, mask) = (self.def(result), self.register(mask, Role::EarlyDef));
            return self.add(Op::Blend { test, to, if_true, if_false, mask });
        }
        // A constant is better made before the comparison, where it may leave the loop.
        let [if_true, if_false] = [if_true, if_false]
            .map(|value| self.operand(value, Role::Use, self.function.is_constant(value), Hint::Tied));
        let to = self.def(result);
        self.add(Op::Select { test, to, if_true, if_false });
    }

    /// The condition that is the first input of the node being selected.
    fn test(&mut self) -> Test {
        let (graph, condition) = (self.graph, self.graph.input(self.node, 0));
        let ir::Op::Compare(comparison) = graph.op(condition) else { panic!("{condition} was not lowered") };
        let (x, y) = (graph.input(condition, 0), graph.input(condition, 1));
        // Each user evaluates the condition, and a load must not happen twice.
        let absorbs = graph.uses(condition).len() == 1;
        let width = Width::of(graph.kind(x));
        if graph.kind(x).is_floating() {
            let condition = match comparison {
                Comparison::Less => Condition::Above,
                Comparison::LessOrEqual => Condition::AboveOrEqual,
                _ => Condition::Equal,
            };
            let (left, right) =
                if condition == Condition::Equal && graph.as_constant(y).is_some() { (x, y) } else { (y, x) };
            let left = self.value(left);
            let left = self.register(left, Role::Use);
            return Test::Float { width, left, right: self.compared(right, absorbs), condition };
        }

        let is_swapped =
            self.immediate(x).is_some() || (graph.as_constant(y).is_none() && absorbs && self.is_memory_operand(x));
        let (x, y) = if is_swapped { (y, x) } else { (x, y) };
        if let (Comparison::Equal, true, Some(value)) = (comparison, absorbs, self.immediate(y))
            && matches!(
                (self.absorbable_load(x), value),
                (Some(Kind::Boolean), 0..=127) | (Some(Kind::Byte), -128..=127)
            )
        {
            let (left, right) = (Source::Memory(self.address(x, Role::Use)), Source::Immediate(value));
            return Test::Compare { width: Width::Byte, left, right, condition: Condition::Equal };
        }
        if let (Comparison::NoCommonBits, true, Some(mask @ 0..=0xff)) = (comparison, absorbs, self.immediate(y))
            && matches!(self.absorbable_load(x), Some(Kind::Boolean | Kind::Byte))
        {
            let (left, right) = (Source::Memory(self.address(x, Role::Use)), Source::Immediate((mask as i8).into()));
            return Test::Disjoint { width: Width::Byte, left, right };
        }
        let (left, right) = match self.immediate(y) {
            Some(immediate) if graph.as_constant(x).is_none() => {
                (self.compared(x, absorbs), Source::Immediate(immediate))
            }
            _ => {
                let left = self.value(x);
                (Source::Operand(self.register(left, Role::Use)), self.compared(y, absorbs))
            }
        };
        let condition = match comparison {
            Comparison::NoCommonBits => return Test::Disjoint { width, left, right },
            Comparison::Equal => Condition::Equal,
            Comparison::Less => Condition::Less,
            Comparison::LessOrEqual => Condition::LessOrEqual,
            Comparison::Below => Condition::Below,
        };
        Test::Compare { width, left, right, condition: if is_swapped { condition.swapped() } else { condition } }
    }

    fn compared(&mut self, node: NodeId, absorbs: bool) -> Source {
        if absorbs || self.immediate(node).is_some() {
            return self.source(node, Role::Use, Hint::None);
        }
        let value = self.value(node);
        Source::Operand(self.operand(value, Role::Use, false, Hint::None))
    }
}
