//! Rewrites frame states so that deoptimization can make the objects that are virtual.

use smallvec::SmallVec;

use super::Analysis;
use super::objects::{Heap, ObjectId, Value};
use crate::compiler::ir::{FrameState, NodeId, Op, Stamp, VirtualShape};

type Inputs = SmallVec<NodeId, 32>;

impl Analysis<'_, '_> {
    pub(super) fn rewrite_state(&mut self, heap: &Heap, state: NodeId) -> NodeId {
        let mut mentioned = Vec::new();
        let (op, mut inputs) = self.substitute(heap, state, &mut mentioned);
        let mut described = 0;
        while let Some(&object) = mentioned.get(described) {
            described += 1;
            let values = std::iter::once(Value::Object(object)).chain(heap.fields(object).to_vec());
            let fields: Inputs = values.map(|value| self.mention(heap.resolve(value), &mut mentioned)).collect();
            let latest = self.objects[object.index()].description[1];
            let description = self.reuse_or_add(&[latest], Op::VirtualState, &fields);
            self.objects[object.index()].description[1] = description;
            inputs.push(description);
        }
        self.share(state, op, &inputs)
    }

    /// The op and the inputs of a state, with what its values stand for.
    fn substitute(&mut self, heap: &Heap, state: NodeId, mentioned: &mut Vec<ObjectId>) -> (Op, Inputs) {
        let mut op = self.graph.op(state);
        if let Op::FrameState(frame) = op {
            let is_elided = |&(_, &lock): &(usize, &NodeId)| self.value(heap, lock).object().is_some();
            let locks = self.graph.view_state(state).locks.iter().enumerate().filter(is_elided);
            op = Op::FrameState(FrameState {
                elided_locks: locks.fold(frame.elided_locks, |bits, (lock, _)| bits | 1 << lock),
                ..frame
            });
        }
        let mut inputs = Inputs::from(self.graph.inputs(state));
        for input in inputs.iter_mut().filter(|input| **input != NodeId::NONE) {
            if matches!(self.graph.op(*input), Op::FrameState(_) | Op::VirtualState) {
                let (op, inner) = self.substitute(heap, *input, mentioned);
                *input = self.share(*input, op, &inner);
            } else if self.tracked(*input).is_some() {
                *input = self.mention(self.value(heap, *input), mentioned);
            }
        }
        (op, inputs)
    }

    /// The node that stands for a value in a state.
    fn mention(&mut self, value: Value, mentioned: &mut Vec<ObjectId>) -> NodeId {
        let id = match value {
            Value::Node(node) => return node,
            Value::Object(id) => id,
        };
        if !mentioned.contains(&id) {
            mentioned.push(id);
        }
        let object = &mut self.objects[id.index()];
        if object.description[0].some().is_none_or(|node| !self.graph.is_alive(node)) {
            let shape = &object.shape;
            let fields = shape.fields.iter().map(|field| (field.offset as u32, field.kind)).collect();
            self.graph.shapes.push(VirtualShape {
                class: shape.class,
                array_length: shape.array_length,
                fields,
                is_cached_box: shape.is_box,
            });
            object.description[0] =
                self.graph.add(Op::VirtualObject(self.graph.shapes.len() as u32 - 1), &[], shape.stamp());
        }
        object.description[0]
    }

    /// The state itself if nothing in it has changed, or else its rewriting.
    fn share(&mut self, state: NodeId, op: Op, inputs: &[NodeId]) -> NodeId {
        let latest = self.rewritten.get(&state).copied().unwrap_or(NodeId::NONE);
        let node = self.reuse_or_add(&[state, latest], op, inputs);
        if node != state {
            self.rewritten.insert(state, node);
        }
        node
    }

    fn reuse_or_add(&mut self, candidates: &[NodeId], op: Op, inputs: &[NodeId]) -> NodeId {
        let mut existing = candidates.iter().filter_map(|node| node.some());
        let same = existing.find(|&node| self.graph.op(node) == op && self.graph.inputs(node) == inputs);
        same.unwrap_or_else(|| self.graph.add(op, inputs, Stamp::Void))
    }
}
