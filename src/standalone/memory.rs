//! Pointers, loads, stores, and calls of other functions.

use super::{Builder, Element, Operand, Operands, Scalar, Signature, Value};
use crate::classfile::Kind;
use crate::classfile::arithmetic::BinaryOp;
use crate::compiler::abi::LeafCall;
use crate::compiler::ir::{Access, Alias, NodeId, Op};

impl<S: Signature> Builder<S> {
    /// As `wrapping_offset`: the count is in elements.
    pub fn offset<E: Element>(&mut self, pointer: impl Operand<*mut E>, count: impl Operand<i64>) -> Value<*mut E> {
        let (pointer, count) = (pointer.node(self), count.node(self));
        let bytes = self.graph.binary_with(BinaryOp::Shl, count, E::STORED.size_shift().into());
        let node = self.graph.binary(BinaryOp::Add, pointer, bytes);
        self.wrap(node)
    }

    /// # Safety
    /// Whenever the function comes here, the pointer must be valid for reads.
    pub unsafe fn load<E: Element>(&mut self, pointer: impl Operand<*mut E>) -> Value<E::Loaded> {
        let (access, base, index) = self.access(pointer);
        let mut node = self.emit(Op::Load(access), &[base, index, NodeId::NONE], E::STORED);
        if E::STORED == Kind::Byte {
            node = self.graph.binary_with(BinaryOp::And, node, u8::MAX.into());
        }
        self.wrap(node)
    }

    /// A `u8` gets the low bits of the value.
    ///
    /// # Safety
    /// Whenever the function comes here, the pointer must be valid for writes.
    pub unsafe fn store<E: Element>(&mut self, pointer: impl Operand<*mut E>, value: impl Operand<E::Loaded>) {
        let ((access, base, index), value) = (self.access(pointer), value.node(self));
        self.emit(Op::Store(access), &[base, index, NodeId::NONE, value], Kind::Void);
    }

    /// Calls an `extern "C"` function with a tuple of arguments. It may read and write any memory.
    pub fn call<F: Signature>(&mut self, function: F, arguments: impl Operands<F>) -> Value<F::Result> {
        let mut arguments = arguments.nodes(self);
        arguments.retain(|argument| argument.some().is_some());
        let index = self.table.iter().position(|&address| address == function.address()).unwrap_or_else(|| {
            self.table.push(function.address());
            self.table.len() - 1
        });
        let call = self.emit(Op::Leaf(LeafCall::Foreign(index as u32)), &arguments, F::Result::KIND);
        self.wrap(if F::Result::KIND == Kind::Void { NodeId::NONE } else { call })
    }

    /// Takes a pointer apart into an addressing mode. Read elimination tells places apart by their constant offsets.
    fn access<E: Element>(&mut self, pointer: impl Operand<*mut E>) -> (Access, NodeId, NodeId) {
        let pointer = pointer.node(self);
        let graph = &self.graph;
        let constant_part = graph.as_binary_with(pointer, BinaryOp::Add);
        let (rest, offset) =
            constant_part.and_then(|(rest, offset)| Some((rest, offset.try_into().ok()?))).unwrap_or((pointer, 0));
        let access = Access::at(E::STORED, offset, Alias::Foreign);
        let Some((base, index)) = graph.as_binary(rest, BinaryOp::Add) else { return (access, rest, NodeId::NONE) };
        match graph.as_binary_with(index, BinaryOp::Shl) {
            Some((index, scale @ 1..=3)) => (Access { scale: scale as u8, ..access }, base, index),
            _ => (access, base, index),
        }
    }
}
