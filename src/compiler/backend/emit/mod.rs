//! Turns allocated instructions into machine code and the tables that describe it.
//!
//! The frame is the outgoing arguments, then the stack slots, then padding. Code that has neither and makes no call
//! pushes nothing, and its slow paths push the padding themselves.

mod control;
mod float;
mod integer;
mod moves;
mod null_checks;
mod runtime;
mod sites;
mod switch;
mod vector;

use iced_x86::Code;

use super::allocator::Allocation;
use super::assembler::{Alu, Assembler, Gpr, Label, Memory, Operand, R15, RSP, Width, Xmm};
use super::block_order::{self, BlockOrder};
use super::lir::{Block, Function, Place, Register, Type};
use super::op::{Address, Callee, Id, Op, Source};
use super::select::Selected;
use super::{Cpu, Generated, Origin, Part, Settings};
use crate::compiler::abi::Layout;
use crate::compiler::code::{CompiledCode, NullCheck};
use crate::compiler::host::Constant;
use crate::compiler::ir::{Graph, NodeId};
use sites::Sites;

/// A loop is aligned if it runs this often for each entry of the method.
const HOT_LOOP: f32 = 4.0;
const CACHE_LINE: u32 = 64;
const MOST_EXECUTED_PADDING: u32 = 32;
/// The most instructions in a block that is repeated in place of a jump to it.
const LONGEST_REPEATED_RETURN: usize = 3;
const LONGEST_REPEATED_DISPATCH: usize = 10;
/// The least share of that block's executions that must come by the jump.
const REPEATED_SHARE: f32 = 0.03;

type SlowPath<'a> = Box<dyn FnOnce(&mut Emitter<'a>) + 'a>;

struct Emitter<'a> {
    graph: &'a Graph<'a>,
    layout: &'a Layout,
    selected: &'a Selected,
    function: &'a Function,
    allocation: &'a Allocation,
    cpu: Cpu,
    asm: Assembler,
    start: Label,
    /// By block. An empty block has the label of where it leads.
    labels: Vec<Label>,
    /// See [`BlockOrder::targets`].
    targets: &'a [usize],
    /// How far the entry moves `rsp`.
    pushed: u32,
    calls_java: bool,
    /// The block and the instruction being emitted.
    block: usize,
    at: usize,
    /// The label of the block that comes next in memory.
    following: Option<Label>,
    /// Whether control goes on there without a jump.
    falls_through: bool,
    slow_paths: Vec<(Label, usize, SlowPath<'a>)>,
    /// An instruction to come that checks for null, and where it goes on failure.
    pending_null_check: Option<(usize, Label)>,
    /// Those that have been emitted.
    null_checks: Vec<[Label; 2]>,
    /// By block: the place after the poll that it starts with.
    after_polls: Vec<Option<Label>>,
    /// That of the current block. A repeated block does not bind it again.
    unbound_after_poll: Option<Label>,
    /// The condition whose outcome the flags still hold.
    flags: Option<(NodeId, control::Flags)>,
    sites: Sites,
    origins: Option<Vec<(Label, NodeId, Part)>>,
}

pub fn run(graph: &Graph, selected: &Selected, allocation: &Allocation, settings: Settings) -> Generated {
    let function = &selected.function;
    let order = arrange(selected, allocation);
    let mut asm = Assembler::default();
    let own_labels: Vec<_> = function.blocks.iter().map(|_| asm.label()).collect();
    let starts_with_poll = |block: &Block| {
        let first = block.instructions.start;
        matches!(selected.ops[first].0, Op::Poll { .. }) && allocation.moves.at(first).is_empty()
    };
    let after_polls = function.blocks.iter().map(|block| starts_with_poll(block).then(|| asm.label())).collect();
    let has_call = |is_wanted: fn(&Callee) -> bool| {
        selected.ops.iter().any(|(op, _)| matches!(op, Op::Call { callee, .. } if is_wanted(callee)))
    };
    let frame_size = (allocation.stack_size + 8).next_multiple_of(16) - 8;
    let has_frame =
        allocation.stack_size > 0 || has_call(|_| true) || function.instructions.iter().any(|at| at.is_call());
    let mut emitter = Emitter {
        graph,
        layout: graph.host.layout(),
        selected,
        function,
        allocation,
        cpu: settings.cpu,
        start: asm.here(),
        asm,
        labels: order.targets.iter().map(|&target| own_labels[target]).collect(),
        targets: &order.targets,
        pushed: if has_frame { frame_size } else { 0 },
        calls_java: has_call(|callee| !matches!(callee, Callee::Leaf(_))),
        block: 0,
        at: 0,
        following: None,
        falls_through: false,
        slow_paths: Vec::new(),
        pending_null_check: None,
        null_checks: Vec::new(),
        after_polls,
        unbound_after_poll: None,
        flags: None,
        sites: Sites::new(graph),
        origins: settings.records_origins.then(Vec::new),
    };
    emitter.blocks(&order);
    emitter.finish(frame_size)
}

fn arrange(selected: &Selected, allocation: &Allocation) -> BlockOrder {
    let blocks = &selected.function.blocks;
    let last = |block: usize| &selected.ops[blocks[block].instructions.end - 1].0;
    let is_empty = |block: usize| {
        let instructions = &blocks[block].instructions;
        matches!(last(block), Op::Jump) && instructions.len() == 1 && allocation.moves.at(instructions.start).is_empty()
    };
    block_order::arrange(&selected.function, is_empty, |block| match last(block) {
        Op::Jump => &blocks[block].successors[..1],
        _ => &blocks[block].successors,
    })
}

impl<'a> Emitter<'a> {
    fn blocks(&mut self, order: &BlockOrder) {
        let is_loop_top = self.loop_tops(order);
        for (position, &block) in order.blocks.iter().enumerate() {
            if is_loop_top[block] {
                // Padding costs time only where control falls through it.
                self.asm.align(CACHE_LINE, if self.falls_through { MOST_EXECUTED_PADDING } else { CACHE_LINE });
            }
            self.asm.bind(self.labels[block]);
            self.falls_through = false;
            self.unbound_after_poll = self.after_polls[block];
            self.following = order.blocks.get(position + 1).map(|&next| self.labels[next]);
            self.block(block);
        }
        for (label, at, emit) in std::mem::take(&mut self.slow_paths) {
            self.asm.bind(label);
            self.at = at;
            self.note_origin(Part::SlowPath);
            emit(self);
        }
        // Keeps the return address of a last call within the code.
        self.asm.op(Code::Int3, Width::Byte, &[]);
    }

    fn block(&mut self, block: usize) {
        self.block = block;
        for at in self.function.blocks[block].instructions.clone() {
            self.at = at;
            self.note_origin(Part::Moves);
            self.allocation.moves.at(at).iter().for_each(|&step| self.transfer(step));
            self.note_origin(Part::Body);
            if let Some((_, on_null)) = self.pending_null_check.take_if(|&mut (access, _)| access == at) {
                self.null_checks.push([self.asm.here(), on_null]);
            }
            self.forget_flags_if_changed();
            self.instruction();
            self.unbound_after_poll.take().inspect(|&label| self.asm.bind(label));
        }
    }

    /// Goes to the first successor, or repeats it here if it is short and ends in a jump of its own anyway. In an
    /// interpreter, that gives each case its own dispatch.
    fn go_on(&mut self) {
        let blocks = &self.function.blocks;
        let (source, target) = (&blocks[self.block], self.targets[blocks[self.block].successors[0]]);
        let instructions = blocks[target].instructions.clone();
        let longest = match self.selected.ops[instructions.end - 1].0 {
            Op::Return(_) => LONGEST_REPEATED_RETURN,
            Op::Switch { temporaries: Some(_), .. } if self.function.is_loop_header(target) => {
                LONGEST_REPEATED_DISPATCH
            }
            _ => 0,
        };
        let is_frequent = source.frequency >= REPEATED_SHARE * blocks[target].frequency;
        if instructions.len() <= longest && is_frequent && Some(self.labels[target]) != self.following {
            self.block(target);
        } else {
            self.jump(self.successor(0));
        }
    }

    /// By block: whether most of its executions come by a backward jump.
    fn loop_tops(&self, order: &BlockOrder) -> Vec<bool> {
        let blocks = &self.function.blocks;
        let (mut is_placed, mut is_top) = (vec![false; blocks.len()], vec![false; blocks.len()]);
        for &block in &order.blocks {
            is_placed[block] = true;
            for &successor in &blocks[block].successors {
                let (target, frequency) =
                    (order.targets[successor], blocks[block].frequency.min(blocks[successor].frequency));
                is_top[target] |= is_placed[target] && frequency > HOT_LOOP.max(0.6 * blocks[target].frequency);
            }
        }
        is_top
    }

    fn finish(self, frame_size: u32) -> Generated {
        let assembly = self.asm.finish();
        let mut origins = Vec::new();
        for (label, node, part) in self.origins.unwrap_or_default() {
            let offset = assembly.offset(label);
            origins.pop_if(|last: &mut Origin| last.offset == offset);
            origins.push(Origin { offset, node, part });
        }
        let (sites, frames) = self.sites.finish(&assembly);
        let (assumptions, bytecode_size) = (self.graph.assumptions.clone(), self.graph.bytecode_size);
        let offsets = self.null_checks.iter().map(|labels| labels.map(|label| assembly.offset(label)));
        let null_checks = offsets.map(|[access, on_null]| NullCheck { access, on_null }).collect();
        let code =
            CompiledCode { bytes: assembly.bytes, frame_size, sites, frames, null_checks, assumptions, bytecode_size };
        Generated { code, code_size: assembly.code_size, origins }
    }

    fn instruction(&mut self) {
        match self.selected.ops[self.at].0 {
            Op::Load { kind, to, from } => self.load(kind, to, from),
            Op::Store { kind, to, from } => self.store(kind, to, from),
            Op::Copy { to, from } => self.copy(to, from),
            Op::Lea { to, address } => self.asm.lea(self.width(to), self.gpr(to), self.memory(address)),
            // In System V's red zone.
            Op::SpareAddress { to } => self.asm.lea(Width::Qword, self.gpr(to), RSP.at(-24)),
            Op::CurrentThread { to } => {
                self.asm.mov(Width::Dword, self.gpr(to), R15.at(self.layout.thread.thread_object))
            }
            Op::Update { operation, width, to, right } => {
                let right = self.source(right);
                self.asm.alu(operation, width, self.memory(to), right);
            }
            Op::CompareExchange { answers_flag, to, address, expected, new } => {
                self.compare_exchange(answers_flag, to, address, expected, new)
            }
            Op::Exchange { adds, to, address, value } => self.exchange(adds, to, address, value),
            // Quicker than `mfence`, and enough for ordinary memory.
            Op::Fence => self.asm.locked(Code::Add_rm32_imm8, Width::Dword, &[RSP.at(-64).into(), 0.into()]),
            Op::Pause => self.asm.op(Code::Pause, Width::Byte, &[]),
            Op::Nothing => {}

            Op::Alu { operation, to, left, right } => self.alu(operation, to, left, right),
            Op::AndNot { to, left, right } => self.and_not(to, left, right),
            Op::Multiply { to, left, right } => self.multiply(to, left, right),
            Op::MultiplyHigh { to, left, right } => self.multiply_high(to, left, right),
            Op::Divide { wants_remainder, may_overflow, to, left, right } => {
                self.divide(wants_remainder, may_overflow, to, left, right)
            }
            Op::Shift { shift, to, value, count } => self.shift(shift, to, value, count),
            Op::Unary { operation, to, value } => self.unary(operation, to, value),
            Op::Flag { test, expected, to } => self.flag(test, expected, to),
            Op::Select { test, to, if_true, if_false } => self.select(test, to, if_true, if_false),

            Op::Float { operation, to, left, right } => self.float_binary(operation, to, left, right),
            Op::Blend { test, to, if_true, if_false, mask } => self.blend(test, to, [if_false, if_true], mask),
            Op::FloatExtreme { is_max, to, left, right } => self.float_extreme(is_max, to, left, right),
            Op::SquareRoot { to, value } => self.square_root(to, value),
            Op::Round { rounding, to, value } => self.round(rounding, to, value),
            Op::FusedMultiplyAdd { to, x, y, addend } => self.fused_multiply_add(to, x, y, addend),
            Op::Convert { to, from } => self.convert(to, from),

            Op::Enter { ref parameters } => self.enter(parameters),
            Op::Catch { exception } => self.take_result(exception),
            Op::Jump => self.go_on(),
            Op::Branch(test) => self.branch(test),
            Op::Switch { table, key, temporaries } => self.switch(table, key, temporaries),
            Op::Return(value) => self.leave(value),
            Op::Guard { test, expected } => self.guard(test, expected),
            Op::Deoptimize => self.deoptimize(),

            Op::Call { callee, ref arguments, result } => self.call(callee, arguments, result),
            Op::Runtime { call, ref arguments, result } => self.runtime(call, arguments, result),
            Op::Poll { is_at_entry } => self.poll(is_at_entry),
            Op::NewInstance { class, size, to, temporary } => self.new_instance(class, size, to, temporary),
            Op::Reserve { size, filler, to, temporary } => self.reserve(size, filler, to, temporary),
            Op::Place { offset, class, length, room, to } => self.place_object(offset, class, length, room, to),
            Op::NewArray { element, class, length, to, temporary } => {
                self.new_array(element, class, length, to, temporary)
            }
            Op::Vector { kernel, ref inputs, ref results, registers } => {
                self.vector_loop(&self.graph.kernels[kernel as usize], inputs, results, registers)
            }
            Op::Tick { counter, temporary } => self.tick(counter, temporary),
            Op::Count(counter) => self.count(counter),
            Op::CountClass { profile, object, class } => self.count_class(profile, object, class),
            Op::MarkCleanCard(card) => self.mark_clean_card(card),
            Op::MonitorEnter { object, temporary } => self.monitor_enter(object, temporary),
            Op::MonitorExit { object, temporary } => self.monitor_exit(object, temporary),
        }
    }

    fn node(&self) -> NodeId {
        self.selected.ops[self.at].1
    }

    fn note_origin(&mut self, part: Part) {
        let node = self.node();
        if let Some(origins) = &mut self.origins {
            origins.push((self.asm.here(), node, part));
        }
    }

    /// Code after all blocks, which belongs to the current instruction.
    fn slow_path(&mut self, emit: impl FnOnce(&mut Emitter<'a>) + 'a) -> Label {
        let label = self.asm.label();
        self.slow_paths.push((label, self.at, Box::new(emit)));
        label
    }

    /// A slow path that comes back. Answers with its label and the one, yet to be bound, to which it returns.
    fn detour(&mut self, emit: impl FnOnce(&mut Emitter<'a>) + 'a) -> (Label, Label) {
        let done = self.asm.label();
        let slow = self.slow_path(move |this| {
            emit(this);
            this.asm.jump(done);
        });
        (slow, done)
    }

    fn move_stack_pointer(&mut self, operation: Alu, bytes: u32) {
        if bytes > 0 {
            self.asm.alu(operation, Width::Qword, RSP, bytes as i32);
        }
    }

    fn place(&self, id: Id) -> Place {
        self.allocation.places[id.0 as usize]
    }

    fn ty(&self, id: Id) -> Type {
        self.function[self.function.operands[id.0 as usize].value].ty
    }

    fn width(&self, id: Id) -> Width {
        self.ty(id).width()
    }

    fn register(&self, id: Id) -> Register {
        match self.place(id) {
            Place::Register(register) => register,
            other => panic!("{} needs a register, and has {other:?}", self.node()),
        }
    }

    fn gpr(&self, id: Id) -> Gpr {
        self.register(id).general().expect("an integer is in a general register")
    }

    fn xmm(&self, id: Id) -> Xmm {
        self.register(id).xmm().expect("a floating-point value is in an XMM register")
    }

    fn memory(&self, address: Address) -> Memory {
        let [base, index] = [address.base, address.index].map(|part| part.map(|id| self.gpr(id)));
        Memory { base, index, shift: address.shift, displacement: address.displacement }
    }

    /// A register or memory, also for a constant.
    fn locate(&mut self, place: Place) -> Operand {
        let bits = match place {
            Place::Register(register) => return register.xmm().map_or(Gpr(register.0).into(), Operand::from),
            Place::Stack(offset) => return RSP.at(offset).into(),
            Place::Constant(value) => match self.function[value].constant {
                Some(Constant::Object(slot)) => return Memory::absolute(slot.0 as i32).into(),
                _ => self.constant_bits(place).expect("a value that has no place is a constant"),
            },
        };
        self.asm.constant(bits.into()).into()
    }

    /// What a register would hold, if this is a constant other than an object.
    fn constant_bits(&self, place: Place) -> Option<u64> {
        let Place::Constant(value) = place else { return None };
        match self.function[value].constant? {
            Constant::Int(value) => Some(value.cast_unsigned().into()),
            Constant::Long(value) => Some(value.cast_unsigned()),
            Constant::Float(bits) => Some(bits.into()),
            Constant::Double(bits) => Some(bits),
            Constant::Null => Some(0),
            Constant::Object(_) => None,
        }
    }

    fn operand(&mut self, id: Id) -> Operand {
        self.locate(self.place(id))
    }

    fn source(&mut self, source: Source) -> Operand {
        match source {
            Source::Operand(id) => self.operand(id),
            Source::Immediate(value) => value.into(),
            Source::Memory(address) => self.memory(address).into(),
            Source::Pooled(bits) => self.asm.constant(bits.into()).into(),
        }
    }
}
