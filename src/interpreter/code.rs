//! The instructions that the interpreter runs.

use std::sync::atomic::Ordering::{Acquire, Relaxed, Release};
use std::sync::atomic::{AtomicU8, AtomicU32};

use super::profile::Profile;
use crate::classfile::bytecode::Bci;
use crate::runtime::{MethodRef, Result, Thread, arena, exceptions};

/// A slot, counted from its frame's header: locals lie below it, and the operand stack above.
pub(super) type Operand = i16;

/// Unless an operation says otherwise, it computes `a` from `b` and `c`. One that ends in `Const` takes `d` for `c`.
#[derive(Clone, Copy, Debug, PartialEq, Eq, strum::FromRepr)]
#[repr(u8)]
#[rustfmt::skip]
pub(super) enum Op {
    /// Counts an invocation in the profile `e`, and polls. Each method starts with it.
    Enter,
    /// Follows `Enter` in a method that takes locks, and takes a synchronized method's own.
    EnterLocks,
    /// Counts an iteration in the profile `e`, and polls. Compiled code may take over, with `a` slots of the stack.
    LoopHeader,
    /// Resolves the bytecode's symbol, and becomes another operation.
    Unresolved,
    Move,
    /// These copy between `a` and the local `d`, which is too far from the header for an operand.
    LoadFar, StoreFar,
    /// Exchanges `a` and `b`.
    Swap,
    /// The value has `d` for its low half and `e` for its high half.
    Const,

    IntAdd, IntSub, IntMul, IntDiv, IntRem, IntShl, IntShr, IntUShr, IntAnd, IntOr, IntXor,
    IntAddConst, IntSubConst, IntMulConst, IntDivConst, IntRemConst, IntShlConst, IntShrConst, IntUShrConst,
    IntAndConst, IntOrConst, IntXorConst,
    LongAdd, LongSub, LongMul, LongDiv, LongRem, LongShl, LongShr, LongUShr, LongAnd, LongOr, LongXor,
    LongAddConst, LongSubConst, LongMulConst, LongDivConst, LongRemConst, LongShlConst, LongShrConst, LongUShrConst,
    LongAndConst, LongOrConst, LongXorConst,
    FloatAdd, FloatSub, FloatMul, FloatDiv, FloatRem,
    DoubleAdd, DoubleSub, DoubleMul, DoubleDiv, DoubleRem,
    IntNegate, LongNegate, FloatNegate, DoubleNegate,
    IntToLong, IntToFloat, IntToDouble, IntToByte, IntToChar, IntToShort, LongToInt, LongToFloat, LongToDouble,
    FloatToInt, FloatToLong, FloatToDouble, DoubleToInt, DoubleToLong, DoubleToFloat,
    /// `d` is the result for NaN.
    LongCompare, FloatCompare, DoubleCompare,

    /// Compares `a` with `b`, jumps to `d`, and counts in the cells `e`. References compare as ints.
    IfEq, IfNe, IfLt, IfGe, IfGt, IfLe,
    /// Here `b` is itself the value.
    IfEqConst, IfNeConst, IfLtConst, IfGeConst, IfGtConst, IfLeConst,
    Goto,
    /// Jumps to the bytecode index in `a`.
    Ret,
    /// Jumps by `a` and the [`SwitchTable`] `d`, and counts in the cells `e`.
    Switch,
    Return,
    /// Returns a boolean, byte, char or short, for which the verifier lets any int pass.
    ReturnNarrow,
    ReturnLocks,
    Throw,

    LoadByte, LoadChar, LoadShort, Load32, Load64,
    /// Stores `a` in the array `b` at `c`. `StoreReference` profiles in the cells `e`.
    Store8, Store16, Store32, Store64, StoreReference,
    ArrayLength,
    /// Reads the object `b` at offset `d`.
    GetByte, GetChar, GetShort, Get32, Get64,
    /// Stores `a` in the object `b` at offset `d`.
    PutBoolean, Put8, Put16, Put32, Put64, PutReference,
    /// These have an address in `d`.
    GetStatic32, GetStatic64, PutStatic32, PutStatic64,
    /// These have a field in `d`, of any kind. The stores are volatile.
    GetStaticField, PutStaticField, PutField,

    /// These have a class in `d`.
    New, NewArray,
    /// The `c` lengths start at `b`.
    NewMultiArray,
    /// These test `b` against the class `d`, and profile in the cells `e`.
    CheckCast, InstanceOf,
    MonitorEnter, MonitorExit,

    /// The arguments start at `a`, where the result goes too. The profile is in the cells `e`. `d` is a method.
    InvokeStatic, InvokeDirect,
    /// `d` is a vtable index.
    InvokeVirtual,
    /// `d` is a [`Call`](crate::runtime::resolve::Call).
    InvokeInterface, InvokeWithAppendix,
}

impl Op {
    /// The operation `distance` places on. A family is in the order of its `BinaryOp`s, `Condition`s or sizes.
    pub fn nth(self, distance: u8) -> Op {
        Op::from_repr(self as u8 + distance).expect("a family is complete")
    }
}

#[repr(C)]
pub(super) struct Code {
    op: AtomicU8,
    pub a: Operand,
    pub b: Operand,
    pub c: Operand,
    d: AtomicU32,
    e: AtomicU32,
}

impl Code {
    pub fn new(op: Op, [a, b, c]: [Operand; 3], d: u32, e: u32) -> Code {
        Code { op: (op as u8).into(), a, b, c, d: d.into(), e: e.into() }
    }

    #[inline(always)]
    pub fn op(&self) -> Op {
        // SAFETY: only an `Op` is ever stored.
        unsafe { std::mem::transmute::<u8, Op>(self.op.load(Acquire)) }
    }

    #[inline(always)]
    pub fn d(&self) -> u32 {
        self.d.load(Relaxed)
    }

    #[inline(always)]
    pub fn e(&self) -> u32 {
        self.e.load(Relaxed)
    }

    pub fn set_d(&self, value: u32) {
        self.d.store(value, Relaxed);
    }

    pub fn set_e(&self, value: u32) {
        self.e.store(value, Relaxed);
    }

    /// Other threads that see the new operation also see the operands that were set before.
    pub fn set_op(&self, op: Op) {
        self.op.store(op as u8, Release);
    }

    /// The instruction after this one, which falls through.
    #[inline(always)]
    pub fn next(&self) -> &'static Code {
        // SAFETY: checked bytecode does not run off its end, and a translation lives in the arena.
        unsafe { &*std::ptr::from_ref(self).add(1) }
    }
}

pub(super) struct SwitchTable {
    /// Ascending.
    pub keys: &'static [i32],
    /// The address of an instruction for each key, and then for the default.
    pub targets: &'static [u32],
}

impl SwitchTable {
    #[inline(always)]
    pub fn case(&self, key: i32) -> usize {
        let dense = key.wrapping_sub(self.keys.first().copied().unwrap_or(0)) as usize;
        if self.keys.get(dense) == Some(&key) {
            dense
        } else {
            self.keys.binary_search(&key).unwrap_or(self.keys.len())
        }
    }
}

/// Where an instruction comes from.
#[derive(Clone, Copy)]
pub(super) struct Origin {
    pub bci: Bci,
    /// A bit for each of the lowest stack slots whose value has not been copied there, and which holds junk.
    pub deferred: u16,
}

pub struct Translation {
    pub(super) code: &'static [Code],
    /// One for each instruction, in ascending order of bytecode index.
    pub(super) origins: &'static [Origin],
    pub profile: &'static Profile,
}

impl Translation {
    /// The translation of a method that has bytecode. Does not collect unless it throws.
    pub fn of(thread: &Thread, method: MethodRef) -> Result<&'static Translation> {
        Translation::try_of(method)
            .or_else(|error| thread.throw(&exceptions::VERIFY_ERROR, format_args!("{method}: {error}")))
    }

    /// Whether the method is sure to have a translation.
    pub fn is_within_limits(method: MethodRef) -> bool {
        method.max_stack <= super::translate::MAX_DEPTH
    }

    pub fn try_of(method: MethodRef) -> Result<&'static Translation, String> {
        match method.translation.get() {
            Some(translation) => Ok(translation),
            None => Ok(method.translation.set_once(super::translate::translate(method)?)),
        }
    }

    /// Its `Enter`.
    #[inline(always)]
    pub(super) fn entry(&self) -> &'static Code {
        // SAFETY: a translation is never empty.
        unsafe { self.code.get_unchecked(0) }
    }

    pub(super) fn origin(&self, code: &Code) -> Origin {
        self.origins[(arena::address(code) - arena::address(&self.code[0])) as usize / size_of::<Code>()]
    }

    /// The first instruction of the bytecode at `bci`, or if that has none, of those that follow.
    pub(super) fn first_at(&self, bci: Bci) -> &'static Code {
        let index = self.origins.partition_point(|origin| origin.bci < bci);
        let is_prologue = |code: &&Code| matches!(code.op(), Op::Enter | Op::EnterLocks);
        self.code[index..].iter().find(|code| !is_prologue(code)).expect("a method ends in an instruction")
    }

    /// The instruction that makes the call at `bci`, or that can throw there.
    pub(super) fn call_at(&self, bci: Bci) -> &'static Code {
        &self.code[self.origins.partition_point(|origin| origin.bci <= bci) - 1]
    }
}
