//! Disassembles generated code, and says what each instruction is for.

use iced_x86::{Decoder, DecoderOptions, Formatter, Instruction, IntelFormatter, Mnemonic, OpKind, Register};

use super::{Generated, Origin, Part};
use crate::compiler::abi::{LeafCall, RuntimeCall};
use crate::compiler::code::Trap;
use crate::compiler::host::{Constant, MethodId, ObjectId};
use crate::compiler::ir::{Graph, NodeId, Op, Position};

/// One machine instruction.
#[derive(Clone, Debug, PartialEq)]
pub struct Line {
    pub offset: u32,
    pub size: u8,
    /// In Intel's syntax, with offsets for jump targets.
    pub text: String,
    pub node: NodeId,
    pub part: Part,
    /// [`Graph::call_chain`] gives the calls that it was inlined at.
    pub position: Position,
    /// In the source of [`Graph::method_at`].
    pub source_line: Option<u16>,
    /// The offset that it may jump to.
    pub target: Option<u32>,
    pub is_jumped_to: bool,
    pub note: Option<Note>,
}

/// What the instruction's text does not show.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Note {
    /// `None` where the method is found at run time.
    JavaCall(Option<MethodId>),
    RuntimeCall(RuntimeCall),
    LeafCall(LeafCall),
    /// The jump that is taken if the guard fails, or the access that then faults.
    Guard(Trap),
    Deoptimize(Trap),
    Poll,
    /// Reads the slot of this constant.
    Object(ObjectId),
    /// Reads these bits from the pool after the code.
    Constant(u64),
}

/// Empty unless the code was generated with [`Settings::records_origins`](super::Settings::records_origins).
pub fn lines(graph: &Graph, generated: &Generated) -> Vec<Line> {
    let mut formatter = formatter();
    let code = &generated.code.bytes[..generated.code_size as usize];
    let describe = |instruction: Instruction| {
        let offset = instruction.ip32();
        let origin = origin_at(generated, offset)?;
        let position = graph.position(origin.node);
        let mut text = String::new();
        formatter.format(&instruction, &mut text);
        Some(Line {
            offset,
            size: instruction.len() as u8,
            text,
            node: origin.node,
            part: origin.part,
            position,
            source_line: graph.host.source_line(graph.method_at(position), position.bci),
            target: is_jump(&instruction).then(|| instruction.near_branch_target() as u32),
            is_jumped_to: false,
            note: memory_note(graph, generated, &instruction).or_else(|| control_note(graph, origin, &instruction)),
        })
    };
    let mut lines: Vec<Line> = Decoder::new(64, code, DecoderOptions::NONE).into_iter().filter_map(describe).collect();
    for check in &generated.code.null_checks {
        let guard = origin_at(generated, check.on_null).map(|origin| graph.op(origin.node));
        let index = lines.binary_search_by_key(&check.access, |line| line.offset);
        if let (Some(Op::Guard { trap, .. }), Ok(index)) = (guard, index) {
            (lines[index].note, lines[index].target) = (Some(Note::Guard(trap)), Some(check.on_null));
        }
    }
    for target in lines.iter().filter_map(|line| line.target).collect::<Vec<_>>() {
        if let Ok(index) = lines.binary_search_by_key(&target, |line| line.offset) {
            lines[index].is_jumped_to = true;
        }
    }
    lines
}

fn origin_at(generated: &Generated, offset: u32) -> Option<Origin> {
    generated.origins[..generated.origins.partition_point(|origin| origin.offset <= offset)].last().copied()
}

pub fn formatter() -> IntelFormatter {
    let mut formatter = IntelFormatter::new();
    let options = formatter.options_mut();
    options.set_hex_prefix("0x");
    options.set_hex_suffix("");
    options.set_uppercase_hex(false);
    options.set_branch_leading_zeros(false);
    options.set_show_branch_size(false);
    options.set_space_after_operand_separator(true);
    formatter
}

fn is_jump(instruction: &Instruction) -> bool {
    instruction.op0_kind() == OpKind::NearBranch64 && instruction.mnemonic() != Mnemonic::Call
}

fn memory_note(graph: &Graph, generated: &Generated, instruction: &Instruction) -> Option<Note> {
    let reads_memory =
        instruction.op_kinds().any(|kind| kind == OpKind::Memory) && instruction.mnemonic() != Mnemonic::Lea;
    if !reads_memory || instruction.memory_index() != Register::None {
        return None;
    }
    match instruction.memory_base() {
        Register::RIP => {
            let bytes = generated.code.bytes.get(instruction.ip_rel_memory_address() as usize..)?;
            Some(Note::Constant(u64::from_le_bytes(*bytes.first_chunk()?)))
        }
        Register::None => {
            let object = ObjectId(instruction.memory_displacement32());
            graph.find(Op::Constant(Constant::Object(object)), &[]).map(|_| Note::Object(object))
        }
        _ => None,
    }
}

fn control_note(graph: &Graph, origin: Origin, instruction: &Instruction) -> Option<Note> {
    let op = graph.op(origin.node);
    if instruction.mnemonic() != Mnemonic::Call {
        return match op {
            _ if !is_jump(instruction) || origin.part != Part::Body => None,
            Op::Guard { trap, .. } => Some(Note::Guard(trap)),
            Op::Start | Op::Poll | Op::Tick(_) => Some(Note::Poll),
            _ => None,
        };
    }
    Some(match op {
        Op::Call { is_recursive: true } => Note::JavaCall(Some(graph.request.method)),
        Op::Call { .. } => Note::JavaCall(graph.as_integer(graph.input(origin.node, 0)).map(|id| MethodId(id as u32))),
        Op::Leaf(call) => Note::LeafCall(call),
        Op::Guard { trap, .. } | Op::Deoptimize(trap) => Note::Deoptimize(trap),
        Op::Runtime(call) => Note::RuntimeCall(call),
        Op::Throw => Note::RuntimeCall(RuntimeCall::Throw),
        Op::NewInstance { .. } => Note::RuntimeCall(RuntimeCall::NewInstance),
        Op::NewArray(_) | Op::Reserve { .. } => Note::RuntimeCall(RuntimeCall::NewArray),
        Op::MonitorEnter => Note::RuntimeCall(RuntimeCall::MonitorEnter),
        Op::MonitorExit => Note::RuntimeCall(RuntimeCall::MonitorExit),
        _ => Note::RuntimeCall(RuntimeCall::Poll),
    })
}
