//! Building control flow: a graph, and the end of the chain of fixed nodes that is growing.

use std::ops::{Deref, DerefMut};

use super::{Access, Graph, Inputs, NodeId, ObjectStamp, Op, Stamp, Test};
use crate::classfile::Kind;
use crate::compiler::code::Trap;
use crate::compiler::host::ClassId;

pub struct Builder<'g, 'h> {
    pub graph: &'g mut Graph<'h>,
    /// The node that the next one follows.
    pub control: NodeId,
}

/// A chain of fixed nodes that has no successor yet, with the value that it yields, if any.
#[derive(Clone, Copy, Debug)]
pub struct Path {
    pub control: NodeId,
    pub value: NodeId,
}

impl<'h> Deref for Builder<'_, 'h> {
    type Target = Graph<'h>;

    fn deref(&self) -> &Graph<'h> {
        self.graph
    }
}

impl DerefMut for Builder<'_, '_> {
    fn deref_mut(&mut self) -> &mut Self::Target {
        self.graph
    }
}

impl<'g, 'h> Builder<'g, 'h> {
    /// Cuts the control flow before a node, to put something there. [`Builder::continue_with`] mends it.
    pub fn before(graph: &'g mut Graph<'h>, node: NodeId) -> Builder<'g, 'h> {
        graph.origin = graph.position(node);
        Builder { control: graph.cut_before(node), graph }
    }

    pub fn continue_with(self, node: NodeId) {
        self.graph.link(self.control, node);
    }

    pub fn reborrow(&mut self) -> Builder<'_, 'h> {
        Builder { graph: self.graph, control: self.control }
    }

    pub fn path(&self, value: NodeId) -> Path {
        Path { control: self.control, value }
    }

    pub fn emit(&mut self, op: Op, inputs: &[NodeId], stamp: Stamp) -> NodeId {
        self.control = self.graph.append(self.control, op, inputs, stamp);
        self.control
    }

    /// Emits a node that has no value.
    pub fn effect(&mut self, op: Op, inputs: &[NodeId]) -> NodeId {
        self.emit(op, inputs, Stamp::Void)
    }

    /// Deoptimizes unless the test holds. The answer is the anchor, which is absent if there is no need to check, or
    /// `None` if the test always fails and control ends.
    pub fn guard(&mut self, test: Test, trap: Trap, state: NodeId) -> Option<NodeId> {
        match self.known(test) {
            Some(true) => Some(NodeId::NONE),
            Some(false) => {
                self.effect(Op::Deoptimize(trap), &[state]);
                None
            }
            None => Some(self.effect(Op::Guard { expected: !test.is_negated, trap }, &[test.node, state])),
        }
    }

    /// Splits on a test that holds with this probability. The answer is where control goes on if it holds and if it
    /// fails, with `None` for what cannot happen.
    pub fn branch(&mut self, test: Test, probability: f32) -> [Option<NodeId>; 2] {
        if let Some(holds) = self.known(test) {
            return [holds, !holds].map(|is_taken| is_taken.then_some(self.control));
        }
        let probability = if test.is_negated { 1.0 - probability } else { probability };
        let [yes, no] = self.graph.append_if(self.control, test.node, probability).map(Some);
        if test.is_negated { [no, yes] } else { [yes, no] }
    }

    /// Goes on where these paths meet, and answers with their value. `None` if there is no path.
    pub fn join(&mut self, paths: &[Path]) -> Option<NodeId> {
        if let [] | [_] = paths {
            self.control = paths.first()?.control;
            return Some(paths[0].value);
        }
        let merge = self.merge(paths.iter().map(|path| path.control));
        Some(self.phi(merge, paths.iter().map(|path| path.value)))
    }

    /// Goes on at a new merge of these chains.
    pub fn merge(&mut self, controls: impl IntoIterator<Item = NodeId>) -> NodeId {
        let merge = self.add(Op::Merge, &[], Stamp::Void);
        for control in controls {
            self.append_end(control, merge);
        }
        self.control = merge;
        merge
    }

    /// The value that is one of these by the way into a merge. It is absent if one of them is.
    pub fn phi(&mut self, merge: NodeId, values: impl IntoIterator<Item = NodeId>) -> NodeId {
        let inputs: Inputs = std::iter::once(merge).chain(values).collect();
        if inputs.contains(&NodeId::NONE) {
            return NodeId::NONE;
        }
        self.fold_phi(NodeId::NONE, &inputs).unwrap_or_else(|| {
            let stamp = self.infer(Op::Phi, &inputs);
            self.add(Op::Phi, &inputs, stamp)
        })
    }

    /// Gives the call that was just emitted a second successor. Control goes on at the first.
    pub fn catch(&mut self, call: NodeId) -> Path {
        self.control = self.append_begin(call, 1.0);
        let catch = self.append(call, Op::Catch, &[], Stamp::Object(ObjectStamp::NON_NULL));
        Path { control: catch, value: catch }
    }

    pub fn new_instance(&mut self, class: ClassId, state: NodeId) -> NodeId {
        let op = Op::NewInstance { class, size: self.host.class(class).instance_size };
        self.emit(op, &[state], Stamp::Object(ObjectStamp::exactly(class)))
    }

    pub fn new_array(&mut self, element: ClassId, length: NodeId, state: NodeId) -> NodeId {
        let (class, kind) = (self.host.array_class(element), self.host.class(element).kind);
        let inputs = [self.class_constant(class), length, state];
        self.emit(Op::NewArray(kind), &inputs, Stamp::Object(ObjectStamp::exactly(class)))
    }

    /// A load from `[base?, index?, anchor?]`, or the constant that it would give.
    pub fn load(&mut self, access: Access, address: [NodeId; 3], stamp: Stamp) -> NodeId {
        self.fold_load(access, address[0], address[1]).unwrap_or_else(|| self.emit(Op::Load(access), &address, stamp))
    }

    pub fn store(&mut self, access: Access, [base, index, anchor]: [NodeId; 3], value: NodeId) {
        let marks_card = access.kind == Kind::Reference && base != NodeId::NONE;
        self.effect(Op::Store(Access { marks_card, ..access }), &[base, index, anchor, value]);
    }
}
