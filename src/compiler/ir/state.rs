//! Frame states: what the interpreter needs to take over.

use super::{Graph, NodeId, Op, Stamp};
use crate::classfile::Kind;
use crate::classfile::arithmetic::BinaryOp;
use crate::classfile::bytecode::Bci;
use crate::compiler::abi::RuntimeCall;
use crate::compiler::code::Resume;
use crate::compiler::host::MethodId;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct FrameState {
    pub method: MethodId,
    pub bci: Bci,
    pub resume: Resume,
    /// Whether an exception has work to do in this frame or one of its callers: a handler to try or a lock to release.
    pub is_covered: bool,
    /// How many locals and stack slots there are.
    pub slots: u16,
    pub locks: u8,
    /// A bit for each lock that the code did not take, the lowest for the outermost.
    pub elided_locks: u8,
}

/// A frame state with its inputs.
#[derive(Clone, Copy, Debug)]
pub struct StateView<'g> {
    pub frame: FrameState,
    pub caller: Option<NodeId>,
    /// As [`Frame::values`](crate::compiler::code::Frame::values), with [`NodeId::NONE`] for a dead one.
    pub values: &'g [NodeId],
    pub locks: &'g [NodeId],
    /// The innermost state has an [`Op::VirtualState`] for each virtual object that any of the frames can reach.
    pub virtual_states: &'g [NodeId],
}

/// What becomes of an exception at a site.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum ExceptionPath {
    /// It goes to this [`Op::Catch`].
    Catch(NodeId),
    Unwind,
    Deoptimize,
}

impl Graph<'_> {
    /// The state input of a fixed node.
    pub fn state(&self, node: NodeId) -> Option<NodeId> {
        if self.op(node).has_state() { self.inputs(node).last()?.some() } else { None }
    }

    /// The inputs without the state.
    pub fn operands(&self, node: NodeId) -> &[NodeId] {
        let inputs = self.inputs(node);
        &inputs[..inputs.len() - usize::from(self.op(node).has_state())]
    }

    /// Splits an int that is a loop's phi plus a constant, as the counter is in the later rounds of an unrolled loop.
    /// A state can describe it without its being computed. The phi's next value is computed anyway, and replaces it.
    pub fn as_counter_plus(&self, node: NodeId) -> Option<(NodeId, i32)> {
        let (phi, addend) = self.as_binary_with(node, BinaryOp::Add).filter(|_| self.kind(node) == Kind::Int)?;
        let is_counter = self.op(phi) == Op::Phi && self.op(self.input(phi, 0)) == Op::LoopBegin && {
            let next = self.input(phi, 2);
            self.as_binary_with(next, BinaryOp::Add).is_some_and(|(x, stride)| x == phi && stride.abs() > addend.abs())
        };
        is_counter.then_some((phi, addend as i32))
    }

    pub fn view_state(&self, state: NodeId) -> StateView<'_> {
        let Op::FrameState(frame) = self.op(state) else { panic!("{state} is no frame state") };
        let (values, rest) = self.inputs(state)[1..].split_at(frame.slots.into());
        let (locks, virtual_states) = rest.split_at(frame.locks.into());
        StateView { frame, caller: self.input(state, 0).some(), values, locks, virtual_states }
    }

    /// The state before a call, from the one during it and the arguments that it took from the stack.
    pub fn state_before_call(&mut self, during: NodeId, arguments: &[NodeId]) -> NodeId {
        let mut values = self.view_state(during).values.to_vec();
        for &argument in arguments {
            values.extend(&[self.unrefined(argument), NodeId::NONE][..self.kind(argument).slots()]);
        }
        self.derive_state(during, Resume::Execute, &values)
    }

    /// The state in which a call throws, from the one during it.
    pub fn state_throwing_from_call(&mut self, during: NodeId) -> NodeId {
        let view = self.view_state(during);
        let locals = view.values[..self.host.method(view.frame.method).max_locals.into()].to_vec();
        self.derive_state(during, Resume::Throwing, &locals)
    }

    fn derive_state(&mut self, state: NodeId, resume: Resume, values: &[NodeId]) -> NodeId {
        let view = self.view_state(state);
        let frame = FrameState { resume, slots: values.len() as u16, ..view.frame };
        let inputs = [&[self.input(state, 0)], values, view.locks, view.virtual_states].concat();
        self.add(Op::FrameState(frame), &inputs, Stamp::Void)
    }

    pub fn exception_path(&self, node: NodeId) -> ExceptionPath {
        let is_covered = || self.state(node).is_some_and(|state| self.view_state(state).frame.is_covered);
        match self.op(node) {
            Op::Start => ExceptionPath::Unwind,
            // These allocate, and have a state from which the interpreter can try again.
            Op::Runtime(RuntimeCall::Clone | RuntimeCall::NewMultiArray) => ExceptionPath::Deoptimize,
            Op::Invoke(_) | Op::Call { .. } | Op::Runtime(_) | Op::Throw => match *self.successors(node) {
                [_, catch] => ExceptionPath::Catch(catch),
                _ if is_covered() => ExceptionPath::Deoptimize,
                _ => ExceptionPath::Unwind,
            },
            _ => ExceptionPath::Deoptimize,
        }
    }
}
