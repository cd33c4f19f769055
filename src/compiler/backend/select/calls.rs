//! Entering and leaving, calls of every kind, allocation and locks.

use super::Selector;
use crate::classfile::Kind;
use crate::compiler::abi::{LeafCall, Location, RuntimeCall, argument_locations};
use crate::compiler::backend::assembler::{Gpr, RAX, Xmm};
use crate::compiler::backend::lir::{Hint, RegisterSet, Role, Safepoint, Value};
use crate::compiler::backend::op::{Callee, Id, Op};
use crate::compiler::host::ClassId;
use crate::compiler::ir::{self, BlockId, NodeId};
use crate::compiler::schedule::Schedule;

fn hint(location: Location) -> Hint {
    match location {
        Location::General(number) => Hint::Register(Gpr(number).into()),
        Location::Xmm(number) => Hint::Register(Xmm(number).into()),
        Location::Stack(_) => Hint::None,
    }
}

impl Selector<'_> {
    pub(super) fn enter(&mut self, schedule: &Schedule) {
        let graph = self.graph;
        let locations: Vec<_> = argument_locations(graph.parameters.iter().copied()).collect();
        let mut parameters: Vec<_> = (schedule.nodes(BlockId::ENTRY).iter())
            .filter_map(|&node| if let ir::Op::Parameter(index) = graph.op(node) { Some((index, node)) } else { None })
            .collect();
        // Those in registers come first in their bank, and so get to keep them.
        parameters.sort_unstable();
        let parameters = parameters.into_iter().map(|(index, node)| {
            let (value, location) = (self.value(node), locations[usize::from(index)]);
            (self.operand(value, Role::Def, false, hint(location)), location)
        });
        let op = Op::Enter { parameters: parameters.collect() };
        self.add(op);
        if graph.state(self.node).is_some() {
            self.add_site(Op::Poll { is_at_entry: true }, RegisterSet::EMPTY, Safepoint::Resumes);
        }
    }

    pub(super) fn catch(&mut self) {
        let exception = self.call_result().expect("an exception is a value");
        self.add(Op::Catch { exception });
    }

    pub(super) fn leave(&mut self) {
        let value = self.graph.inputs(self.node).first().and_then(|node| node.some()).map(|node| {
            let value = self.value(node);
            self.operand(value, Role::Use, false, self.result_hint(value))
        });
        self.add(Op::Return(value));
    }

    pub(super) fn java_call(&mut self, is_recursive: bool) {
        let mut arguments = self.arguments(&self.graph.operands(self.node)[1..]);
        let callee = if is_recursive && self.graph.request.osr.is_none() { Callee::ThisCode } else { Callee::Method };
        if let Callee::Method = callee {
            let (method, location) = (self.input(0), Location::General(RAX.0));
            arguments.push((self.operand(method, Role::Use, false, hint(location)), location));
        }
        let result = self.call_result();
        self.add_site(Op::Call { callee, arguments, result }, RegisterSet::ALL, Safepoint::Resumes);
        self.continue_after_call();
    }

    pub(super) fn leaf_call(&mut self, call: LeafCall) {
        let (arguments, result) = (self.arguments(self.graph.inputs(self.node)), self.call_result());
        self.add_with(
            Op::Call { callee: Callee::Leaf(call), arguments, result },
            RegisterSet::CALLER_SAVED,
            Safepoint::None,
        );
    }

    pub(super) fn runtime_call(&mut self, call: RuntimeCall) {
        let (graph, node) = (self.graph, self.node);
        let arguments =
            graph.operands(node).iter().map(|&argument| self.register_or_immediate(argument, Role::Use)).collect();
        let result = self.values[node].map(|value| self.def(value));
        let safepoint = match graph.state(node) {
            None => Safepoint::None,
            Some(_) if graph.successors(node).is_empty() => Safepoint::Exits,
            Some(_) => Safepoint::Resumes,
        };
        // A handler finds its values on the stack.
        let clobbers = if graph.successors(node).len() == 2 { RegisterSet::ALL } else { RegisterSet::EMPTY };
        self.add_site(Op::Runtime { call, arguments, result }, clobbers, safepoint);
        self.continue_after_call();
    }

    pub(super) fn new_instance(&mut self, class: ClassId, size: u32) {
        let result = self.result();
        let (to, temporary) = (self.register(result, Role::EarlyDef), self.scratch());
        self.add_site(Op::NewInstance { class, size, to, temporary }, RegisterSet::EMPTY, self.allocation_safepoint());
    }

    pub(super) fn new_array(&mut self, element: Kind) {
        let [class, length] =
            [0, 1].map(|index| self.register_or_immediate(self.graph.input(self.node, index), Role::Keep));
        let result = self.result();
        let (to, temporary) = (self.register(result, Role::EarlyDef), self.scratch());
        self.add_site(
            Op::NewArray { element, class, length, to, temporary },
            RegisterSet::EMPTY,
            self.allocation_safepoint(),
        );
    }

    pub(super) fn reserve(&mut self, size: u32, filler: ClassId) {
        let result = self.result();
        let (to, temporary) = (self.register(result, Role::EarlyDef), self.scratch());
        self.add_site(Op::Reserve { size, filler, to, temporary }, RegisterSet::EMPTY, self.allocation_safepoint());
    }

    pub(super) fn place_object(&mut self, offset: u32) {
        let [class, length] = [1, 2].map(|index| self.immediate(self.graph.input(self.node, index).some()?));
        let (room, class) = (self.input(0), class.expect("the class of a merged allocation is a constant"));
        let (room, to) = (self.operand(room, Role::Use, true, Hint::Tied), self.def_result());
        self.add(Op::Place { offset, class, length, room, to });
    }

    fn allocation_safepoint(&self) -> Safepoint {
        if self.graph.state(self.node).is_some() { Safepoint::Resumes } else { Safepoint::None }
    }

    pub(super) fn monitor(&mut self, enters: bool) {
        let object = self.input(0);
        let (object, temporary) = (self.register(object, Role::Use), self.scratch());
        if enters {
            self.add_site(Op::MonitorEnter { object, temporary }, RegisterSet::EMPTY, Safepoint::Resumes);
        } else {
            self.add(Op::MonitorExit { object, temporary });
        }
    }

    pub(super) fn tick(&mut self, counter: i32) {
        let temporary = self.scratch();
        self.add_site(Op::Tick { counter, temporary }, RegisterSet::EMPTY, Safepoint::Resumes);
    }

    pub(super) fn count_class(&mut self, profile: i32) {
        let object = self.input(0);
        let (object, class) = (self.register(object, Role::Use), self.scratch());
        self.add(Op::CountClass { profile, object, class });
    }

    /// A call with a handler ends its block.
    fn continue_after_call(&mut self) {
        if self.graph.successors(self.node).len() == 2 {
            self.add(Op::Jump);
        }
    }

    fn arguments(&mut self, nodes: &[NodeId]) -> Vec<(Id, Location)> {
        let graph = self.graph;
        let locations = argument_locations(nodes.iter().map(|&node| graph.kind(node)));
        let argument = |(&node, location)| {
            if let Location::Stack(offset) = location {
                self.function.outgoing_size = self.function.outgoing_size.max(offset + 8);
            }
            let value = self.value(node);
            (self.operand(value, Role::Use, false, hint(location)), location)
        };
        nodes.iter().zip(locations).map(argument).collect()
    }

    fn call_result(&mut self) -> Option<Id> {
        let is_wanted = self.values[self.node].is_some() || self.graph.op(self.node) == ir::Op::Catch;
        let value = is_wanted.then(|| self.result())?;
        Some(self.operand(value, Role::Def, true, self.result_hint(value)))
    }

    fn result_hint(&self, value: Value) -> Hint {
        Hint::Register(self.function[value].ty.result_register())
    }
}
