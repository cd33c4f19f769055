//! Folding: asking for a node may be answered with a constant, an input, a simpler node or one that exists.
//!
//! The parser applies these rules as it makes nodes, and the canonicalizer applies them again when inputs change.
//! No rule makes code worse, and none undoes another.

mod arithmetic;
mod conditions;
mod evaluate;
mod objects;
#[cfg(test)]
mod tests;

pub use conditions::{Test, decide_by_ranges, decide_by_type};
use smallvec::SmallVec;

use super::{Comparison, Graph, NodeId, Op};
use crate::classfile::Kind;
use crate::classfile::arithmetic::BinaryOp;
use crate::compiler::host::Constant;

impl Graph<'_> {
    /// The simplest node for a floating value.
    pub fn value(&mut self, op: Op, inputs: &[NodeId]) -> NodeId {
        self.fold(op, inputs).unwrap_or_else(|| {
            let stamp = self.infer(op, inputs);
            match stamp.constant() {
                Some(constant) => self.constant(constant),
                None => self.unique(op, inputs, |_| stamp),
            }
        })
    }

    /// A floating node like `node`, with other inputs.
    pub fn rebuild(&mut self, node: NodeId, inputs: &[NodeId]) -> NodeId {
        let op = self.op(node);
        self.origin = self.position(node);
        match op {
            _ if self.inputs(node) == inputs => node,
            _ if op.is_state() => self.add(op, inputs, self.stamp(node)),
            // Folding may negate a condition, which only its user can take into account.
            _ if op.is_condition() => self.unique(op, inputs, |graph| graph.stamp(node)),
            _ => self.value(op, inputs),
        }
    }

    /// Not for an integer division, which has an anchor.
    pub fn binary(&mut self, op: BinaryOp, x: NodeId, y: NodeId) -> NodeId {
        self.value(Op::Binary(op), &[x, y])
    }

    /// `x op y` for an int or long `x`.
    pub fn binary_with(&mut self, op: BinaryOp, x: NodeId, y: i64) -> NodeId {
        let y = self.integer(if op.is_shift() { Kind::Int } else { self.kind(x) }, y);
        self.binary(op, x, y)
    }

    pub fn convert(&mut self, x: NodeId, to: Kind) -> NodeId {
        self.value(Op::Convert(to), &[x])
    }

    /// A value as a variable of this kind would hold it.
    pub fn narrow(&mut self, x: NodeId, kind: Kind) -> NodeId {
        match kind {
            Kind::Boolean => self.binary_with(BinaryOp::And, x, 1),
            Kind::Byte | Kind::Char | Kind::Short => self.convert(x, kind),
            _ => x,
        }
    }

    pub fn select(&mut self, test: Test, if_true: NodeId, if_false: NodeId) -> NodeId {
        let (x, y) = if test.is_negated { (if_false, if_true) } else { (if_true, if_false) };
        self.value(Op::Select, &[test.node, x, y])
    }

    /// 1 if the test holds, and otherwise 0.
    pub fn boolean(&mut self, test: Test) -> NodeId {
        let [one, zero] = [1, 0].map(|value| self.int(value));
        self.select(test, one, zero)
    }

    /// Another node for this value, if a rule applies.
    pub fn fold(&mut self, op: Op, inputs: &[NodeId]) -> Option<NodeId> {
        let operands = &inputs[..op.anchor_index().map_or(inputs.len(), |index| index.min(inputs.len()))];
        let constants: Option<SmallVec<Constant, 3>> = operands.iter().map(|&x| self.as_constant(x)).collect();
        if let Some(result) = constants.and_then(|constants| evaluate::value(op, &constants)) {
            return Some(self.constant(result));
        }
        match op {
            Op::Select => self.fold_select(inputs[0], inputs[1], inputs[2]),
            Op::Pi(_) | Op::Read { .. } | Op::ArrayLength | Op::ClassOf | Op::Mirror => self.fold_object(op, inputs),
            _ => self.fold_arithmetic(op, inputs),
        }
    }

    /// Another node for a phi with these inputs, if all its values but the phi itself are one.
    pub fn fold_phi(&mut self, phi: NodeId, inputs: &[NodeId]) -> Option<NodeId> {
        let values = || inputs[1..].iter().copied().filter(|&value| self.unrefined(value) != phi);
        let first = values().next()?;
        if values().all(|value| value == first) {
            return Some(first);
        }
        let object = self.unrefined(first);
        if !values().all(|value| self.unrefined(value) == object) {
            return None;
        }
        // Each way in knows something about the same object, and what all of them know holds from the merge on.
        let stamp = values().map(|value| self.object_stamp(value)).reduce(|a, b| a.meet(b, self.host))?;
        Some(self.pi(object, stamp, inputs[0]))
    }

    fn fold_select(&mut self, condition: NodeId, x: NodeId, y: NodeId) -> Option<NodeId> {
        let is_integer = matches!(self.kind(x), Kind::Int | Kind::Long);
        match (self.op(condition), self.inputs(condition)) {
            _ if x == y => Some(x),
            (Op::Truth(holds), _) => Some(if holds { x } else { y }),
            // x < y ? x : y
            (Op::Compare(Comparison::Less), &[a, b]) if is_integer && ([a, b] == [x, y] || [a, b] == [y, x]) => {
                Some(self.value(if a == x { Op::Min } else { Op::Max }, &[x, y]))
            }
            // b == 0 ? 0 : 1, where b is 0 or 1
            (Op::Compare(Comparison::Equal), &[b, zero])
                if zero == x && self.as_integer(x) == Some(0) && self.as_integer(y) == Some(1) =>
            {
                (self.integer_stamp(b).bits == 1).then_some(b)
            }
            _ => None,
        }
    }
}
