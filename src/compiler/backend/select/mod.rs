//! Instruction selection: greedy tiling of the scheduled graph, from the last node to the first.
//!
//! A node is met after all its users. If each of them has absorbed it, as an address or a memory operand, nothing has
//! asked for its value and it needs no instruction.

mod arithmetic;
mod calls;
mod conditions;
mod division;
mod memory;
mod sinking;

use rustc_hash::FxHashMap;

use super::Cpu;
use super::assembler::Shift;
use super::lir::{Block, Function, Hint, Instruction, Operand, RegisterSet, Role, Safepoint, Type, Value};
use super::op::{Id, Op, Source};
use crate::classfile::Kind;
use crate::compiler::Bailout;
use crate::compiler::abi::{LeafCall, RuntimeCall};
use crate::compiler::host::Constant;
use crate::compiler::ir::{self, BlockId, Graph, NodeId, NodeTable};
use crate::compiler::schedule::Schedule;

pub struct Selected {
    pub function: Function,
    /// By instruction.
    pub ops: Vec<(Op, NodeId)>,
    /// By value: the node that it stands for, if any.
    pub nodes: Vec<NodeId>,
}

/// Where a node is scheduled.
#[derive(Clone, Copy, PartialEq, Eq)]
struct Whereabouts {
    block: BlockId,
    /// How many nodes that may change memory come before it in the block.
    epoch: u32,
}

struct Selector<'a> {
    graph: &'a Graph<'a>,
    cpu: Cpu,
    function: Function,
    ops: Vec<(Op, NodeId)>,
    /// The values that have been asked for.
    values: NodeTable<Option<Value>>,
    nodes: Vec<NodeId>,
    constants: FxHashMap<Constant, Value>,
    is_sunk: NodeTable<bool>,
    local_copies: Vec<sinking::LocalCopy>,
    whereabouts: NodeTable<Option<Whereabouts>>,
    /// The last node whose state was found to name this one.
    named_by: NodeTable<NodeId>,
    /// An object whose card is marked further on, before the collector can run.
    marked_later: Option<Value>,
    /// The node being selected.
    node: NodeId,
    /// The first operand of the instruction being built.
    first_operand: usize,
}

pub fn run(graph: &Graph, schedule: &Schedule, cpu: Cpu) -> Result<Selected, Bailout> {
    let whereabouts = whereabouts(graph, schedule);
    let mut selector = Selector {
        graph,
        cpu,
        function: Function::default(),
        ops: Vec::new(),
        values: NodeTable::new(graph, None),
        constants: FxHashMap::default(),
        nodes: Vec::new(),
        is_sunk: sinking::choose(graph, schedule, &whereabouts),
        local_copies: Vec::new(),
        whereabouts,
        named_by: NodeTable::new(graph, NodeId::NONE),
        marked_later: None,
        node: NodeId::START,
        first_operand: 0,
    };
    for block in schedule.cfg.block_ids().rev() {
        selector.block(schedule, block)?;
    }
    let Selector { mut function, mut ops, nodes, .. } = selector;
    ops.reverse();
    function.instructions.reverse();
    function.blocks.reverse();
    for block in &mut function.blocks {
        block.instructions = ops.len() - block.instructions.end..ops.len() - block.instructions.start;
    }
    Ok(Selected { function, ops, nodes })
}

fn whereabouts(graph: &Graph, schedule: &Schedule) -> NodeTable<Option<Whereabouts>> {
    let mut table = NodeTable::new(graph, None);
    for block in schedule.cfg.block_ids() {
        let mut epoch = 0;
        for &node in schedule.nodes(block) {
            table[node] = Some(Whereabouts { block, epoch });
            let op = graph.op(node);
            let is_harmless = !op.is_fixed() || matches!(op, ir::Op::Guard { .. } | ir::Op::Load(_));
            epoch += u32::from(!is_harmless || op.kills().is_some());
        }
    }
    table
}

impl Selector<'_> {
    fn block(&mut self, schedule: &Schedule, id: BlockId) -> Result<(), Bailout> {
        let (graph, block) = (self.graph, &schedule.cfg[id]);
        let mut arguments = Vec::new();
        if graph.op(block.end) == ir::Op::End {
            let (phis, index) = (schedule.phis(block.successors[0]), graph.end_index(block.end));
            arguments.extend(phis.iter().map(|&phi| self.value(graph.input(phi, index + 1))));
        }
        let start = self.ops.len();
        for &node in schedule.nodes(id).iter().rev() {
            let first = self.ops.len();
            self.node = node;
            self.select(schedule)?;
            self.ops[first..].reverse();
            self.function.instructions[first..].reverse();
            self.note_users_of_copies();
        }
        self.define_copies();
        let phis = schedule.phis(id).iter().map(|&phi| self.value(phi)).collect();
        self.function.blocks.push(Block {
            instructions: start..self.ops.len(),
            predecessors: block.predecessors.iter().map(|block| block.index()).collect(),
            successors: block.successors.iter().map(|block| block.index()).collect(),
            phis,
            arguments,
            frequency: block.frequency,
            dominator: block.dominator.index(),
            loop_header: block.in_loop.map(|id| schedule.cfg[id].header.index()),
        });
        Ok(())
    }

    fn select(&mut self, schedule: &Schedule) -> Result<(), Bailout> {
        use ir::Op as N;
        let (graph, node) = (self.graph, self.node);
        let op = graph.op(node);
        if op.is_fixed() && !matches!(op, N::Load(_) | N::Store(_)) {
            self.marked_later = None;
        }
        let is_optional = !op.is_fixed() || matches!(op, N::Load(access) if !access.is_ordered);
        if is_optional && self.values[node].is_none() {
            return Ok(());
        }
        match op {
            N::Begin(_) | N::Merge | N::LoopBegin | N::Parameter(_) | N::Fence { is_full: false } => {}
            N::Start => self.enter(schedule),
            N::Catch => self.catch(),
            N::End => self.add(Op::Jump),
            N::If => self.branch(),
            N::Switch(table) => self.switch(table),
            N::Return => self.leave(),
            N::Guard { expected, .. } => self.guard(expected),
            N::Deoptimize(_) => self.add_site(Op::Deoptimize, RegisterSet::EMPTY, Safepoint::Exits),
            N::Poll => self.add_site(Op::Poll { is_at_entry: false }, RegisterSet::EMPTY, Safepoint::Resumes),

            N::Call { is_recursive } => self.java_call(is_recursive),
            N::Leaf(call) => self.leaf_call(call),
            N::Runtime(call) => self.runtime_call(call),
            N::Throw => self.runtime_call(RuntimeCall::Throw),
            N::NewInstance { class, size } => self.new_instance(class, size),
            N::NewArray(element) => self.new_array(element),
            N::Reserve { size, filler } => self.reserve(size, filler),
            N::Place { offset } => self.place_object(offset),
            N::MonitorEnter | N::MonitorExit => self.monitor(op == N::MonitorEnter),

            N::Load(ir::Access { kind, .. }) | N::Read { kind, .. } => self.load(kind, node),
            N::Store(access) => self.store(access),
            N::Atomic(operation, access) => self.atomic(operation, access),
            N::Address(_) => self.take_address(),
            N::Vector { kernel, .. } => self.vector_loop(kernel),
            // The vector loop defines it.
            N::VectorResult { .. } => {}
            N::Uncompress => self.uncompress(),
            N::SpareAddress => self.spare_address(),
            N::CurrentThread => self.current_thread(),
            N::Fence { is_full: true } => self.add(Op::Fence),
            N::Pause => self.add(Op::Pause),
            N::Tick(counter) => self.tick(counter),
            N::Count(counter) => self.add(Op::Count(counter)),
            N::CountClass { profile, .. } => self.count_class(profile),
            N::KeepAlive => {
                let object = self.value(graph.input(node, 0));
                self.operand(object, Role::State, false, Hint::None);
                self.add(Op::Nothing);
            }

            N::Binary(operation) => self.binary(operation),
            N::Unary(operation) => self.unary(operation),
            N::Min | N::Max => self.extreme(op == N::Max),
            N::MultiplyHigh => self.multiply_high(),
            N::RotateLeft => self.shift(Shift::RotateLeft),
            N::FusedMultiplyAdd if self.cpu.fma => self.fused_multiply_add(),
            N::FusedMultiplyAdd if graph.kind(node) == Kind::Float => self.leaf_call(LeafCall::FloatFma),
            N::FusedMultiplyAdd => self.leaf_call(LeafCall::DoubleFma),
            N::Convert(kind) => self.convert(kind),
            N::ZeroExtend | N::Reinterpret(_) => self.copy(),
            N::Select => self.choice(),
            _ => return Err(Bailout(format!("internal error: {node} ({op:?}) was not lowered"))),
        }
        Ok(())
    }

    /// Asks for a node's value.
    fn value(&mut self, node: NodeId) -> Value {
        if let Some(value) = self.values[node] {
            return value;
        }
        if self.is_sunk[node] {
            return self.local_copy(node);
        }
        let value = self.graph.as_constant(node).map(|constant| self.constant(constant));
        let value = value.unwrap_or_else(|| self.new_value_for(node));
        self.values[node] = Some(value);
        value
    }

    fn new_value_for(&mut self, node: NodeId) -> Value {
        let is_wide = self.graph.op(node) == ir::Op::Uncompress;
        let value = self.temporary(if is_wide { Type::WideReference } else { Type::of(self.graph.kind(node)) });
        self.nodes.resize(value.index(), NodeId::NONE);
        self.nodes.push(node);
        value
    }

    /// The value of an input of the node being selected.
    fn input(&mut self, index: usize) -> Value {
        self.value(self.graph.input(self.node, index))
    }

    fn result(&mut self) -> Value {
        self.value(self.node)
    }

    fn constant(&mut self, constant: Constant) -> Value {
        let ty = match constant {
            Constant::Int(_) => Type::Int,
            Constant::Long(_) => Type::Long,
            Constant::Float(_) => Type::Float,
            Constant::Double(_) => Type::Double,
            Constant::Null | Constant::Object(_) => Type::Reference,
        };
        *self.constants.entry(constant).or_insert_with(|| self.function.new_value(ty, Some(constant)))
    }

    fn temporary(&mut self, ty: Type) -> Value {
        self.function.new_value(ty, None)
    }

    /// The bits of a constant that an instruction can hold.
    fn immediate(&self, node: NodeId) -> Option<i32> {
        match self.graph.as_constant(node)? {
            Constant::Int(value) => Some(value),
            Constant::Long(value) => value.try_into().ok(),
            Constant::Null => Some(0),
            _ => None,
        }
    }

    /// Whether the one user of `node` may do its work, as part of the node being selected.
    fn can_absorb(&self, node: NodeId) -> bool {
        let (own, user) = (self.whereabouts[node], self.whereabouts[self.node]);
        self.graph.uses(node).len() == 1
            && match self.graph.op(node) {
                ir::Op::Load(access) => !access.is_ordered && own == user,
                _ => own.map(|own| own.block) == user.map(|user| user.block),
            }
    }

    fn operand(&mut self, value: Value, role: Role, needs_register: bool, hint: Hint) -> Id {
        self.function.operands.push(Operand { value, role, needs_register, hint });
        Id(self.function.operands.len() as u32 - 1)
    }

    fn register(&mut self, value: Value, role: Role) -> Id {
        self.operand(value, role, true, Hint::None)
    }

    /// An input that is first moved to the result's register.
    fn tied(&mut self, value: Value) -> Id {
        self.operand(value, Role::Use, false, Hint::Tied)
    }

    fn def(&mut self, value: Value) -> Id {
        self.register(value, Role::Def)
    }

    fn def_result(&mut self) -> Id {
        let result = self.result();
        self.def(result)
    }

    fn scratch(&mut self) -> Id {
        let value = self.temporary(Type::Long);
        self.register(value, Role::EarlyDef)
    }

    fn register_or_immediate(&mut self, node: NodeId, role: Role) -> Source {
        self.immediate(node).map(Source::Immediate).unwrap_or_else(|| {
            let value = self.value(node);
            Source::Operand(self.register(value, role))
        })
    }

    /// An immediate, a load that can be absorbed, or else the value wherever it is.
    fn source(&mut self, node: NodeId, role: Role, hint: Hint) -> Source {
        if let Some(immediate) = self.immediate(node) {
            Source::Immediate(immediate)
        } else if self.is_memory_operand(node) {
            Source::Memory(self.address(node, role))
        } else {
            let value = self.value(node);
            Source::Operand(self.operand(value, role, false, hint))
        }
    }

    fn add(&mut self, op: Op) {
        self.add_with(op, RegisterSet::EMPTY, Safepoint::None);
    }

    fn add_with(&mut self, op: Op, clobbers: RegisterSet, safepoint: Safepoint) {
        let end = self.function.operands.len();
        let operands = std::mem::replace(&mut self.first_operand, end)..end;
        self.function.instructions.push(Instruction { operands, clobbers, safepoint });
        self.ops.push((op, self.node));
    }

    /// Adds an instruction that has the state of the node being selected.
    fn add_site(&mut self, op: Op, clobbers: RegisterSet, safepoint: Safepoint) {
        let mut frame = self.graph.state(self.node);
        let virtual_states = frame.map_or(&[][..], |state| self.graph.view_state(state).virtual_states);
        virtual_states.iter().for_each(|&state| self.name_in_state(&self.graph.inputs(state)[1..]));
        while let Some(view) = frame.map(|state| self.graph.view_state(state)) {
            self.name_in_state(view.values);
            self.name_in_state(view.locks);
            frame = view.caller;
        }
        self.add_with(op, clobbers, safepoint);
    }

    fn name_in_state(&mut self, nodes: &[NodeId]) {
        for node in nodes.iter().filter_map(|node| node.some()) {
            let node = self.graph.as_counter_plus(node).map_or(node, |(counter, _)| counter);
            let is_new = std::mem::replace(&mut self.named_by[node], self.node) != self.node;
            if is_new && !matches!(self.graph.op(node), ir::Op::Constant(_) | ir::Op::VirtualObject(_)) {
                let value = self.value(node);
                self.operand(value, Role::State, false, Hint::None);
            }
        }
    }
}
