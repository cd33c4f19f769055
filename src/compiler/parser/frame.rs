//! The abstract frame: which node each local, stack slot and lock holds.

use smallvec::SmallVec;

use crate::classfile::Kind;
use crate::compiler::ir::NodeId;

#[derive(Clone, Debug)]
pub struct Frame {
    /// The locals and then the stack, with [`NodeId::NONE`] for what is dead and for the second half of a long or
    /// double. A pop leaves its slot as it is, so the state before an instruction can be taken until it pushes.
    pub slots: SmallVec<NodeId, 16>,
    /// The first slot above the stack.
    pub top: usize,
    pub locks: SmallVec<NodeId, 4>,
    /// A state since which nothing has happened that could not be done again, if there is one.
    pub replay_state: NodeId,
}

impl Frame {
    pub fn new(locals: usize, stack: usize) -> Frame {
        let slots = std::iter::repeat_n(NodeId::NONE, locals + stack).collect();
        Frame { slots, top: locals, locks: SmallVec::new(), replay_state: NodeId::NONE }
    }

    pub fn set(&mut self, slot: usize, kind: Kind, value: NodeId) {
        self.slots[slot..][..kind.slots()].copy_from_slice(&[value, NodeId::NONE][..kind.slots()]);
    }

    pub fn push(&mut self, kind: Kind, value: NodeId) {
        self.set(self.top, kind, value);
        self.top += kind.slots();
    }

    pub fn pop(&mut self, kind: Kind) -> NodeId {
        self.top -= kind.slots();
        if kind == Kind::Void { NodeId::NONE } else { self.slots[self.top] }
    }

    /// Copies the top `count` slots to below the `below` slots under them.
    pub fn duplicate(&mut self, count: usize, below: usize) {
        let bottom = self.top - count - below;
        self.slots.copy_within(bottom..self.top, bottom + count);
        self.slots.copy_within(self.top..self.top + count, bottom);
        self.top += count;
    }

    pub fn swap(&mut self) {
        self.slots.swap(self.top - 1, self.top - 2);
    }
}
