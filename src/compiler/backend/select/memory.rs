//! Address modes, loads, stores and card marks.

use super::Selector;
use crate::classfile::Kind;
use crate::classfile::arithmetic::BinaryOp;
use crate::compiler::abi::{CARD_SHIFT, REFERENCE_SHIFT};
use crate::compiler::backend::assembler::{RAX, Shift, Width, Xmm};
use crate::compiler::backend::lir::{Hint, RegisterSet, Role, Safepoint, Type};
use crate::compiler::backend::op::{Address, Op, Source};
use crate::compiler::host::Constant;
use crate::compiler::ir::{self, Access, AtomicOp, NodeId};

/// An address in terms of nodes.
#[derive(Clone, Copy, Default, PartialEq, Eq)]
pub(super) struct Mode {
    pub base: Option<NodeId>,
    pub index: Option<NodeId>,
    pub shift: u8,
    pub displacement: i32,
}

impl Mode {
    pub fn uncompressing(reference: NodeId) -> Mode {
        Mode { index: Some(reference), shift: REFERENCE_SHIFT as u8, ..Mode::default() }
    }
}

impl Selector<'_> {
    /// Whether `node` is a load of all its bits that its user can make.
    pub(super) fn is_memory_operand(&self, node: NodeId) -> bool {
        self.absorbable_load(node).is_some_and(|kind| kind == kind.on_stack())
    }

    pub(super) fn absorbable_load(&self, node: NodeId) -> Option<Kind> {
        match self.graph.op(node) {
            ir::Op::Load(Access { kind, .. }) | ir::Op::Read { kind, .. } if self.can_absorb(node) => Some(kind),
            _ => None,
        }
    }

    /// The address that `access` reads or writes.
    pub(super) fn address(&mut self, access: NodeId, role: Role) -> Address {
        self.address_in(self.mode(access), role)
    }

    pub(super) fn address_in(&mut self, mode: Mode, role: Role) -> Address {
        let [base, index] = [mode.base, mode.index].map(|part| {
            let value = self.value(part?);
            Some(self.register(value, role))
        });
        Address { base, index, shift: mode.shift, displacement: mode.displacement }
    }

    fn mode(&self, access: NodeId) -> Mode {
        let graph = self.graph;
        let (index, shift, displacement) = match graph.op(access) {
            ir::Op::Read { offset, .. } => (None, 0, offset),
            ir::Op::Load(at) | ir::Op::Store(at) | ir::Op::Atomic(_, at) | ir::Op::Address(at) => {
                (graph.input(access, 1).some(), at.scale, at.offset)
            }
            other => panic!("{other:?} has no address"),
        };
        let mut mode = Mode { base: graph.input(access, 0).some(), index, shift, displacement };
        if let Some(index) = mode.index {
            mode.index = self.fold_offset(index, mode.shift, &mut mode.displacement);
        }
        let Some(base) = mode.base else { return mode };
        let narrow = if graph.kind(base) == Kind::Reference {
            assert!(mode.index.is_none() || mode.shift == 0, "{access} scales an index from a narrow reference");
            base
        } else if graph.op(base) != ir::Op::Uncompress {
            return Mode { base: self.fold_offset(base, 0, &mut mode.displacement), ..mode };
        } else if mode.index.map_or(graph.uses(base).len() == 1, |_| mode.shift == 0) {
            // The scale is not taken, so it can uncompress.
            graph.input(base, 0)
        } else {
            return mode;
        };
        Mode { base: mode.index, index: Some(narrow), shift: REFERENCE_SHIFT as u8, ..mode }
    }

    /// Moves the constant part of `part << shift` to `displacement`, and answers with what is left of `part`.
    fn fold_offset(&self, part: NodeId, shift: u8, displacement: &mut i32) -> Option<NodeId> {
        let graph = self.graph;
        // In a register an int is zero-extended, which is its value only if it is not negative.
        let is_exact = |node| graph.kind(node) == Kind::Long || graph.integer_stamp(node).min >= 0;
        let (rest, constant) = match (graph.op(part), graph.inputs(part)) {
            (ir::Op::Constant(_), _) => (None, self.immediate(part)),
            (ir::Op::Binary(BinaryOp::Add), &[x, y]) if is_exact(x) => (Some(x), self.immediate(y)),
            (ir::Op::ZeroExtend, &[x]) => return Some(x),
            (ir::Op::Convert(Kind::Long), &[x]) if graph.kind(x) == Kind::Int && is_exact(x) => return Some(x),
            _ => return Some(part),
        };
        let folded = constant.and_then(|constant| constant.checked_mul(1 << shift)?.checked_add(*displacement));
        let Some(folded) = folded else { return Some(part) };
        *displacement = folded;
        rest.filter(|&rest| graph.kind(rest) == Kind::Long).map_or(rest, |rest| match graph.op(rest) {
            ir::Op::Binary(_) => Some(rest),
            _ => self.fold_offset(rest, shift, displacement),
        })
    }

    pub(super) fn load(&mut self, kind: Kind, access: NodeId) {
        let from = Source::Memory(self.address(access, Role::Use));
        let to = self.def_result();
        self.add(Op::Load { kind, to, from });
    }

    pub(super) fn current_thread(&mut self) {
        let to = self.def_result();
        self.add(Op::CurrentThread { to });
    }

    pub(super) fn spare_address(&mut self) {
        let to = self.def_result();
        self.add(Op::SpareAddress { to });
    }

    pub(super) fn take_address(&mut self) {
        self.lea(self.mode(self.node));
    }

    pub(super) fn vector_loop(&mut self, kernel: u32) {
        let (graph, node) = (self.graph, self.node);
        let steps = || graph.kernels[kernel as usize].steps.iter().map(|&(step, _)| step);
        let keep = |(index, &input): (usize, &NodeId)| {
            let is_address = steps().any(|step| step.elements().is_some_and(|elements| elements.input == index));
            let value = self.value(input);
            // The others may be anywhere, and so must not hold on to registers that the loop needs.
            self.operand(value, if is_address { Role::Keep } else { Role::State }, is_address, Hint::None)
        };
        let inputs = graph.inputs(node).iter().enumerate().map(keep).collect();
        let define = |(wanted, _)| {
            let is_wanted =
                |&&user: &&NodeId| matches!(graph.op(user), ir::Op::VectorResult { index, .. } if index == wanted);
            match graph.uses(node).iter().find(is_wanted).and_then(|&result| self.values[result]) {
                Some(value) => self.register(value, Role::EarlyDef),
                None => self.scratch(),
            }
        };
        let results = (0..).zip(steps().filter(|step| step.is_result())).map(define).collect();
        let made = self.result();
        let registers = [self.register(made, Role::EarlyDef), self.scratch(), self.scratch(), self.scratch()];
        let mut clobbers = RegisterSet::EMPTY;
        graph.kernels[kernel as usize].shared_registers().for_each(|number| clobbers.insert(Xmm(number).into()));
        self.add_with(Op::Vector { kernel, inputs, results, registers }, clobbers, Safepoint::None);
    }

    pub(super) fn uncompress(&mut self) {
        self.lea(Mode::uncompressing(self.graph.input(self.node, 0)));
    }

    pub(super) fn lea(&mut self, mode: Mode) {
        let address = self.address_in(mode, Role::Use);
        let to = self.def_result();
        self.add(Op::Lea { to, address });
    }

    pub(super) fn store(&mut self, access: Access) {
        let (graph, kind) = (self.graph, access.kind);
        let mut value = graph.input(self.node, 3);
        // The store drops the high bits anyway.
        if let ir::Op::Convert(narrow @ (Kind::Byte | Kind::Char | Kind::Short)) = graph.op(value)
            && narrow.size_shift() >= kind.size_shift()
        {
            value = graph.input(value, 0);
        } else if self.update(access, value) {
            return;
        }
        let to = self.address(self.node, Role::Use);
        let from = match graph.as_constant(value) {
            Some(Constant::Float(bits)) => Source::Immediate(bits as i32),
            Some(Constant::Double(0)) => Source::Immediate(0),
            _ => self.register_or_immediate(value, Role::Use),
        };
        self.add(Op::Store { kind, to, from });
        self.mark_card(access);
    }

    /// `[a] = [a] op y` is one instruction. Answers whether the store is of that form.
    fn update(&mut self, access: Access, value: NodeId) -> bool {
        let ir::Op::Binary(operation) = self.graph.op(value) else { return false };
        let (Some(alu), Kind::Int | Kind::Long) = (super::arithmetic::alu(operation), access.kind) else {
            return false;
        };
        let (x, y) = (self.graph.input(value, 0), self.graph.input(value, 1));
        let is_old_value =
            |node| self.absorbable_load(node) == Some(access.kind) && self.mode(node) == self.mode(self.node);
        let right = match () {
            _ if !self.can_absorb(value) || access.is_ordered => return false,
            _ if is_old_value(x) => y,
            _ if is_old_value(y) && operation != BinaryOp::Sub => x,
            _ => return false,
        };
        let (to, right) = (self.address(self.node, Role::Use), self.register_or_immediate(right, Role::Use));
        self.add(Op::Update { operation: alu, width: Width::of(access.kind), to, right });
        true
    }

    pub(super) fn atomic(&mut self, operation: AtomicOp, access: Access) {
        let (address, first, result) = (self.address(self.node, Role::Keep), self.input(3), self.result());
        if matches!(operation, AtomicOp::Exchange | AtomicOp::FetchAdd) {
            let (value, to) =
                (self.operand(first, Role::Use, false, Hint::None), self.register(result, Role::EarlyDef));
            self.add(Op::Exchange { adds: operation == AtomicOp::FetchAdd, to, address, value });
        } else {
            let (new, rax) = (self.input(4), Hint::Register(RAX.into()));
            let (expected, new) = (self.operand(first, Role::Use, false, rax), self.register(new, Role::Keep));
            let to = self.operand(result, Role::Def, true, rax);
            let op =
                Op::CompareExchange { answers_flag: operation == AtomicOp::CompareAndSet, to, address, expected, new };
            self.add_with(op, RegisterSet::of(&[RAX]), Safepoint::None);
        }
        self.mark_card(access);
    }

    fn mark_card(&mut self, access: Access) {
        if !access.marks_card {
            return;
        }
        let (value, count) = if self.graph.input(self.node, 1) == NodeId::NONE {
            let base = self.input(0);
            if self.marked_later.replace(base) == Some(base) {
                return;
            }
            (base, if self.function[base].ty == Type::Reference { CARD_SHIFT - REFERENCE_SHIFT } else { CARD_SHIFT })
        } else {
            let (address, element) = (self.address(self.node, Role::Use), self.temporary(Type::Long));
            let to = self.def(element);
            self.add(Op::Lea { to, address });
            (element, CARD_SHIFT)
        };
        let card = self.temporary(self.function[value].ty.width().pick(Type::Int, Type::Long));
        self.shift_by(Shift::UnsignedRight, card, value, count);
        let displacement = self.graph.host.layout().card_table;
        let to = Address { base: Some(self.register(card, Role::Use)), displacement, ..Address::default() };
        // A cache line of cards covers 32 KB, so threads that kept writing their own would take it from each other.
        let mark = Op::Store { kind: Kind::Byte, to, from: Source::Immediate(1) };
        self.add(if self.graph.host.has_started_threads() { Op::MarkCleanCard(to) } else { mark });
    }
}
