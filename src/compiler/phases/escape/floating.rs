//! The floating users of tracked objects. They have no place in the control flow, so each is settled where its last
//! input is defined: that dominates wherever it may go.

use super::objects::{Heap, ObjectId, Value};
use super::{Analysis, Edit};
use crate::classfile::Kind;
use crate::compiler::ir::{Comparison, Inputs, NodeId, ObjectStamp, Op, decide_by_type};

impl Analysis<'_, '_> {
    /// `node` has just been defined, and `next` is the first fixed node after it.
    pub(super) fn visit_floating_users(&mut self, heap: &mut Heap, node: NodeId, next: NodeId) {
        if !heap.is_empty() && self.graph.kind(node) == Kind::Reference {
            self.visit_users_of(heap, node, node, next);
        }
    }

    /// `value` is `definition`, or a pi of it.
    fn visit_users_of(&mut self, heap: &mut Heap, definition: NodeId, value: NodeId, next: NodeId) {
        let object = self.tracked(definition);
        for user in Inputs::from(self.graph.uses(value)) {
            match (self.graph.op(user), object) {
                (op, _) if op.is_fixed() || op.is_state() || op == Op::Phi || !self.liveness.is_original(user) => {}
                (Op::Pi(_), _) if self.graph.input(user, 0) == value => {
                    self.visit_users_of(heap, definition, user, next)
                }
                (Op::Compare(Comparison::Equal), _) => self.compare(heap, user, definition, next),
                (Op::Pi(_), _) | (_, None) => {}
                (_, Some(object)) => match self.answer(user, object) {
                    Some(answer) => self.edits.push(Edit::Remove { node: user, value: Some(answer) }),
                    None => self.give_real_inputs(heap, user, definition, next),
                },
            }
        }
    }

    /// The value of a node that asks only about an object's class or length.
    fn answer(&mut self, user: NodeId, object: ObjectId) -> Option<NodeId> {
        let shape = self.objects[object.index()].shape.clone();
        match self.graph.op(user) {
            Op::ClassOf => Some(self.graph.class_constant(shape.class)),
            Op::ArrayLength => Some(self.graph.int(shape.array_length? as i32)),
            Op::InstanceOf(test) => {
                let holds = decide_by_type(test, ObjectStamp::exactly(shape.class), self.graph.host)?;
                Some(self.graph.truth(holds).node)
            }
            _ => None,
        }
    }

    fn give_real_inputs(&mut self, heap: &mut Heap, user: NodeId, definition: NodeId, next: NodeId) {
        for index in 0..self.graph.inputs(user).len() {
            let is_value = self.graph.op(user).anchor_index() != Some(index);
            if is_value && self.graph.unrefined(self.graph.input(user, index)) == definition {
                self.give_real_input(heap, user, index, next);
            }
        }
    }

    /// An object that is still virtual once both operands exist is identical to nothing but itself.
    fn compare(&mut self, heap: &mut Heap, user: NodeId, definition: NodeId, next: NodeId) {
        let operands = [0, 1].map(|index| self.graph.unrefined(self.graph.input(user, index)));
        let other = operands[usize::from(operands[0] == definition)];
        match self.liveness.comes_after(self.graph, other, definition) {
            Some(true) => return,
            Some(false) => {}
            None => return self.give_real_inputs(heap, user, definition, next),
        }
        // A comparison that nothing uses may outlive its operands.
        if operands.iter().filter_map(|&operand| self.tracked(operand)).any(|object| !heap.0.contains_key(&object)) {
            return;
        }
        let [x, y] = operands.map(|operand| self.value(heap, operand));
        let is_box = |value: Value| value.object().is_some_and(|object| self.objects[object.index()].shape.is_box);
        let is_null = |value: Value| value.node().is_some_and(|node| self.graph.object_stamp(node).is_null);
        let is_decided = x == y || is_null(x) || is_null(y) || !(is_box(x) || is_box(y));
        if x.object().or(y.object()).is_some() && is_decided {
            let value = Some(self.graph.truth(x == y).node);
            self.edits.push(Edit::Remove { node: user, value });
        } else {
            operands.into_iter().for_each(|operand| self.give_real_inputs(heap, user, operand, next));
        }
    }
}
