//! The tables for each return address: references, frames and what to do about an exception.

use super::Emitter;
use crate::compiler::abi::Location;
use crate::compiler::backend::assembler::{Assembly, Label};
use crate::compiler::backend::lir::{Place, Role, Safepoint, Type};
use crate::compiler::code::{Frame, Lock, OnException, Site, Value, VirtualObject};
use crate::compiler::ir::{self, ExceptionPath, Graph, NodeId, NodeTable};

pub(super) struct Sites {
    /// Each with its return address and its handler, whose offsets are not yet known.
    sites: Vec<(Site, Label, Option<Label>)>,
    frames: Vec<Frame>,
    /// By state: the frame that it last gave. The next site often finds all in the same places.
    last_frames: NodeTable<Option<u32>>,
    /// For the nodes that the current site's state names.
    locations: NodeTable<Location>,
}

impl Sites {
    pub fn new(graph: &Graph) -> Sites {
        let locations = NodeTable::new(graph, Location::Stack(0));
        Sites { sites: Vec::new(), frames: Vec::new(), last_frames: NodeTable::new(graph, None), locations }
    }

    pub fn finish(self, assembly: &Assembly) -> (Vec<Site>, Vec<Frame>) {
        let place = |(site, address, handler): (Site, Label, Option<Label>)| Site {
            offset: assembly.offset(address),
            on_exception: handler.map_or(site.on_exception, |handler| OnException::Handler(assembly.offset(handler))),
            ..site
        };
        (self.sites.into_iter().map(place).collect(), self.frames)
    }
}

fn location(place: Place) -> Location {
    match place {
        Place::Register(register) => register.xmm().map_or(Location::General(register.0), |xmm| Location::Xmm(xmm.0)),
        Place::Stack(offset) => Location::Stack(offset as u32),
        Place::Constant(_) => panic!("a constant has no location"),
    }
}

impl Emitter<'_> {
    /// Describes the call that was just emitted, if its instruction is a safepoint.
    pub(super) fn record_site(&mut self) {
        let (graph, node) = (self.graph, self.node());
        let is_safepoint = self.function.instructions[self.at].safepoint != Safepoint::None;
        let Some(state) = graph.state(node).filter(|_| is_safepoint) else { return };
        for (index, operand) in self.function.operands_of(self.at).filter(|(_, operand)| operand.role == Role::State) {
            self.sites.locations[self.selected.nodes[operand.value.index()]] = location(self.allocation.places[index]);
        }
        let references = |wanted: Type| {
            let listed = self.allocation.references.at(self.at).iter();
            listed.filter(|&&(_, ty)| ty == wanted).map(|&(place, _)| location(place)).collect()
        };
        let (on_exception, handler) = match graph.exception_path(node) {
            ExceptionPath::Catch(_) => (OnException::Unwind, Some(self.successor(1))),
            ExceptionPath::Unwind => (OnException::Unwind, None),
            ExceptionPath::Deoptimize => (OnException::Deoptimize, None),
        };
        let virtual_states = graph.view_state(state).virtual_states;
        let site = Site {
            offset: 0,
            references: references(Type::Reference),
            wide_references: references(Type::WideReference),
            virtual_objects: virtual_states.iter().map(|&object| self.virtual_object(object, virtual_states)).collect(),
            frame: self.frame(state, virtual_states),
            on_exception,
            trap: match graph.op(node) {
                ir::Op::Guard { trap, .. } | ir::Op::Deoptimize(trap) => Some(trap),
                _ => None,
            },
        };
        self.sites.sites.push((site, self.asm.here(), handler));
    }

    fn frame(&mut self, state: NodeId, virtual_states: &[NodeId]) -> u32 {
        let view = self.graph.view_state(state);
        let caller = view.caller.map(|caller| self.frame(caller, virtual_states));
        let values = view.values.iter().map(|&node| self.describe(node, virtual_states));
        let locks = view.locks.iter().zip(0u32..).map(|(&node, depth)| Lock {
            object: self.describe(node, virtual_states),
            elided: view.frame.elided_locks.unbounded_shr(depth) & 1 != 0,
        });
        let is_same = |&index: &u32| {
            let last = &self.sites.frames[index as usize];
            last.caller == caller
                && values.clone().eq(last.values.iter().copied())
                && locks.clone().eq(last.locks.iter().copied())
        };
        if let Some(index) = self.sites.last_frames[state].filter(is_same) {
            return index;
        }
        let ir::FrameState { method, bci, resume, .. } = view.frame;
        let frame = Frame { method, bci, resume, caller, values: values.collect(), locks: locks.collect() };
        self.sites.frames.push(frame);
        *self.sites.last_frames[state].insert(self.sites.frames.len() as u32 - 1)
    }

    fn virtual_object(&self, state: NodeId, virtual_states: &[NodeId]) -> VirtualObject {
        let inputs = self.graph.inputs(state);
        let ir::Op::VirtualObject(shape) = self.graph.op(inputs[0]) else {
            panic!("{state} describes no virtual object")
        };
        let shape = &self.graph.shapes[shape as usize];
        let fields = shape.fields.iter().zip(&inputs[1..]).filter(|(_, node)| node.some().is_some());
        VirtualObject {
            class: shape.class,
            array_length: shape.array_length,
            fields: fields
                .map(|(&(offset, kind), &node)| (offset, kind, self.describe(node, virtual_states)))
                .collect(),
            is_cached_box: shape.is_cached_box,
        }
    }

    fn describe(&self, node: NodeId, virtual_states: &[NodeId]) -> Value {
        let graph = self.graph;
        match node.some().map(|node| graph.op(node)) {
            None => Value::Dead,
            Some(ir::Op::Constant(constant)) => Value::Constant(constant),
            Some(ir::Op::VirtualObject(_)) => {
                let index = virtual_states.iter().position(|&state| graph.input(state, 0) == node);
                Value::Virtual(index.expect("the innermost state describes every virtual object") as u32)
            }
            _ if let Some((counter, addend)) = graph.as_counter_plus(node) => {
                Value::Sum(self.sites.locations[counter], addend)
            }
            Some(_) => Value::At(self.sites.locations[node], graph.kind(node)),
        }
    }
}
