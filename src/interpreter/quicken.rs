//! Resolves the symbol of an instruction that is about to run, and rewrites it to the operation that fits.

use super::Frame;
use super::code::{Code, Op};
use crate::classfile::bytecode::{self, Instruction, InvokeKind};
use crate::classfile::{Access, Kind};
use crate::heap::Ref;
use crate::runtime::exceptions::INSTANTIATION_ERROR;
use crate::runtime::resolve::{self, Call};
use crate::runtime::{Arena, ClassRef, Dispatch, Field, Result, Thread, arena, services};

/// Answers with the operation to run now. The instruction stays unresolved while a class that it needs is still being
/// initialized, since other threads must wait for that.
#[cold]
pub(super) fn quicken(thread: &Thread, frame: Frame, code: &Code) -> Result<Op> {
    let (method, bci) = (frame.method(), frame.bci());
    let from = method.holder();
    let (instruction, _) = bytecode::decode(method.code, bci).expect("the code has been checked");
    let class = |index| resolve::class(thread, from, index);
    let field = |index, is_static, is_store| resolve::field(thread, method, index, is_static, is_store);
    let mut read = None;
    let (op, operand, needed): (Op, u32, Option<ClassRef>) = match instruction {
        Instruction::LoadConstant { index, .. } => {
            let value = resolve::constant(thread, from, index)?;
            code.set_e((value.0 >> 32) as u32);
            match resolve::constant_root(from, index) {
                Some(root) => (Op::GetStatic32, root.address(), None),
                None => (Op::Const, value.to(), None),
            }
        }
        Instruction::GetStatic(index) => access_static(read.insert(field(index, true, false)?), false),
        Instruction::PutStatic(index) => access_static(field(index, true, true)?, true),
        Instruction::GetField(index) => get(read.insert(field(index, false, false)?)),
        Instruction::PutField(index) => put(field(index, false, true)?),
        Instruction::Invoke(kind, index) => {
            invoke(Arena::of(from), resolve::call(thread, method, bci, kind, index)?, kind)
        }
        Instruction::New(index) => match class(index)? {
            class if class.is_concrete() => (Op::New, class.id(), Some(class)),
            class => return thread.throw(&INSTANTIATION_ERROR, class),
        },
        Instruction::NewReferenceArray(index) => (Op::NewArray, class(index)?.array_class(thread)?.id(), None),
        Instruction::NewMultiArray { index, .. } => (Op::NewMultiArray, class(index)?.id(), None),
        Instruction::CheckCast(index) | Instruction::InstanceOf(index) => {
            let op = if matches!(instruction, Instruction::CheckCast(_)) { Op::CheckCast } else { Op::InstanceOf };
            // Testing null does not load the class.
            if frame.get::<Ref>(code.b).is_null() {
                return Ok(op);
            }
            (op, class(index)?.id(), None)
        }
        _ => unreachable!("{instruction:?} names no symbol"),
    };
    needed.map_or(Ok(()), |class| class.initialize(thread))?;
    code.set_d(operand);
    let is_watched = services::watcher().is_some_and(|watcher| {
        read.is_some_and(|field| watcher.notices_read(thread, field))
            || needed.is_some_and(|class| watcher.may_forget(class))
    });
    if !is_watched && needed.is_none_or(|class| class.is_initialized()) {
        code.set_op(op);
    }
    Ok(op)
}

fn access_static(field: &'static Field, is_store: bool) -> (Op, u32, Option<ClassRef>) {
    let is_ordinary = !(is_store && field.access.contains(Access::VOLATILE));
    let (op, operand) = match (field.kind.size_shift(), is_store) {
        (2, false) => (Op::GetStatic32, field.offset),
        (3, false) => (Op::GetStatic64, field.offset),
        (_, false) => (Op::GetStaticField, arena::address(field)),
        (2, true) if is_ordinary => (Op::PutStatic32, field.offset),
        (3, true) if is_ordinary => (Op::PutStatic64, field.offset),
        (_, true) => (Op::PutStaticField, arena::address(field)),
    };
    (op, operand, Some(field.holder()))
}

/// On x86-64, a volatile load is an ordinary one.
fn get(field: &Field) -> (Op, u32, Option<ClassRef>) {
    let op = match field.kind {
        Kind::Boolean | Kind::Byte => Op::GetByte,
        Kind::Char => Op::GetChar,
        Kind::Short => Op::GetShort,
        Kind::Long | Kind::Double => Op::Get64,
        _ => Op::Get32,
    };
    (op, field.offset, None)
}

fn put(field: &'static Field) -> (Op, u32, Option<ClassRef>) {
    match field.kind {
        _ if field.access.contains(Access::VOLATILE) => (Op::PutField, arena::address(field), None),
        Kind::Boolean => (Op::PutBoolean, field.offset, None),
        Kind::Reference => (Op::PutReference, field.offset, None),
        primitive => (Op::Put8.nth(primitive.size_shift() as u8), field.offset, None),
    }
}

fn invoke(arena: Arena, call: Call, kind: InvokeKind) -> (Op, u32, Option<ClassRef>) {
    let whole = || arena::address(arena.keep(call));
    let (op, operand) = match call.dispatch {
        _ if call.appendix.is_some() => (Op::InvokeWithAppendix, whole()),
        _ if call.method.is_static() => (Op::InvokeStatic, call.method.id()),
        _ if kind == InvokeKind::Interface => (Op::InvokeInterface, whole()),
        Dispatch::Interface(_) => (Op::InvokeInterface, whole()),
        Dispatch::Virtual(index) => (Op::InvokeVirtual, index.into()),
        Dispatch::Direct => (Op::InvokeDirect, call.method.id()),
    };
    (op, operand, call.method.is_static().then(|| call.method.holder()))
}
