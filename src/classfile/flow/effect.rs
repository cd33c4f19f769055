//! What each instruction does to the operand stack.

use super::super::arithmetic::BinaryOp;
use super::super::bytecode::{Instruction, InvokeKind};
use super::super::{Constants, Kind, PoolEntry, descriptor, names};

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
    let field = |index| match constants.get(index) {
        PoolEntry::Field { .. } => Some(Kind::of(constants.member(index)?.descriptor)),
        _ => None,
    };
    let class = |index| constants.class_name(index).map(names::dimensions);
    Some(match *instruction {
        Nop | Increment(..) | Goto(_) | Ret(_) => (0, Kind::Void),
        ConstNull => (0, Kind::Reference),
        ConstInt(_) | Jsr(_) => (0, Kind::Int),
        ConstLong(_) => (0, Kind::Long),
        ConstFloat(_) => (0, Kind::Float),
        ConstDouble(_) => (0, Kind::Double),
        LoadConstant { index, wide } => {
            (0, constants.loadable_type(index).map(Kind::of).filter(|kind| (kind.slots() == 2) == wide)?)
        }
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
        Invoke(kind, index) => call(kind, index, constants)?,
        New(index) => (class(index)? == 0).then_some((0, Kind::Reference))?,
        NewPrimitiveArray(_) => (1, Kind::Reference),
        NewReferenceArray(index) => (class(index)? < names::MAX_DIMENSIONS).then_some((1, Kind::Reference))?,
        NewMultiArray { index, dimensions } => {
            let dimensions = usize::from(dimensions);
            (1..=class(index)?).contains(&dimensions).then_some((dimensions, Kind::Reference))?
        }
        ArrayLength => (1, Kind::Int),
        CheckCast(index) => class(index).and(Some((1, Kind::Reference)))?,
        InstanceOf(index) => class(index).and(Some((1, Kind::Int)))?,
    })
}

fn call(kind: InvokeKind, index: u16, constants: Constants) -> Option<(usize, Kind)> {
    let suits = match constants.get(index) {
        PoolEntry::Method { .. } => !matches!(kind, InvokeKind::Interface | InvokeKind::Dynamic),
        PoolEntry::InterfaceMethod { .. } => !matches!(kind, InvokeKind::Virtual | InvokeKind::Dynamic),
        PoolEntry::InvokeDynamic { .. } => kind == InvokeKind::Dynamic,
        _ => false,
    };
    let member = constants.member(index)?;
    (suits && (kind == InvokeKind::Special || member.name != names::CONSTRUCTOR)).then(|| {
        let pops = descriptor::parameter_slots(member.descriptor) + usize::from(kind.has_receiver());
        (pops, Kind::of(descriptor::result(member.descriptor)))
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
