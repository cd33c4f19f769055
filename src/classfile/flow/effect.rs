//! What each instruction does to the operand stack.

use super::super::arithmetic::BinaryOp;
use super::super::bytecode::Instruction;
use super::super::{Constants, Kind, descriptor};

/// The slots that an instruction pops and pushes, or `None` if its pool entry does not suit it.
/// `dup` and `swap` pop all that they move.
#[inline(always)]
pub fn stack_effect(instruction: &Instruction, constants: Constants) -> Option<(u16, u16)> {
    let (pops, result) = operands_and_result(instruction, constants)?;
    let pushes = match *instruction {
        Instruction::Dup { count, .. } => pops + usize::from(count),
        Instruction::Swap => pops,
        _ => result.slots(),
    };
    Some((pops.try_into().ok()?, pushes as u16))
}

/// The slots popped and the kind pushed, which is `Void` for `dup` and `swap`.
#[inline(always)]
pub(super) fn operands_and_result(instruction: &Instruction, constants: Constants) -> Option<(usize, Kind)> {
    use Instruction::*;
    let field = |index| constants.field(index).map(|field| Kind::of(field.descriptor));
    let with_class = |pops, result| constants.class_operand(instruction).map(|_| (pops, result));
    Some(match *instruction {
        Nop | Increment(..) | Goto(_) | Ret(_) => (0, Kind::Void),
        ConstNull => (0, Kind::Reference),
        ConstInt(_) | Jsr(_) => (0, Kind::Int),
        ConstLong(_) => (0, Kind::Long),
        ConstFloat(_) => (0, Kind::Float),
        ConstDouble(_) => (0, Kind::Double),
        LoadConstant { index, wide } => (0, Kind::of(constants.loaded_type(index, wide)?)),
        Load(kind, _) => (0, kind),
        Store(kind, _) | Return(kind) => (kind.slots(), Kind::Void),
        ArrayLoad(kind) => (2, kind),
        ArrayStore(kind) => (2 + kind.slots(), Kind::Void),
        Pop(count) => (count.into(), Kind::Void),
        Dup { count, below } => ((count + below).into(), Kind::Void),
        Swap => (2, Kind::Void),
        Binary(BinaryOp::Shl | BinaryOp::Shr | BinaryOp::UShr, kind) => (kind.slots() + 1, kind),
        Binary(_, kind) => (2 * kind.slots(), kind),
        Negate(kind) => (kind.slots(), kind),
        Convert { from, to } => (from.slots(), to),
        Compare { kind, .. } => (2 * kind.slots(), Kind::Int),
        If { against_zero, .. } => (if against_zero { 1 } else { 2 }, Kind::Void),
        Switch(_) | Throw | MonitorEnter | MonitorExit => (1, Kind::Void),
        GetStatic(index) => (0, field(index)?),
        PutStatic(index) => (field(index)?.slots(), Kind::Void),
        GetField(index) => (1, field(index)?),
        PutField(index) => (1 + field(index)?.slots(), Kind::Void),
        Invoke(kind, index) => {
            let signature = constants.callee(kind, index)?.descriptor;
            let pops = descriptor::parameter_slots(signature) + usize::from(kind.has_receiver());
            (pops, Kind::of(descriptor::result(signature)))
        }
        New(_) => with_class(0, Kind::Reference)?,
        NewPrimitiveArray(_) => (1, Kind::Reference),
        NewReferenceArray(_) | CheckCast(_) => with_class(1, Kind::Reference)?,
        NewMultiArray { dimensions, .. } => with_class(dimensions.into(), Kind::Reference)?,
        ArrayLength => (1, Kind::Int),
        InstanceOf(_) => with_class(1, Kind::Int)?,
    })
}

/// How many locals a frame must have for the instruction.
pub(super) fn locals_needed(instruction: &Instruction) -> usize {
    match *instruction {
        Instruction::Load(kind, local) | Instruction::Store(kind, local) => usize::from(local) + kind.slots(),
        Instruction::Increment(local, _) | Instruction::Ret(local) => usize::from(local) + 1,
        _ => 0,
    }
}
