//! Translates stack bytecode to three-address code, in one pass.
//!
//! A load or a constant emits nothing: the operand stack just remembers where the value is, and the instruction that
//! takes it reads it from there. A store changes the destination of the instruction before it. Between basic blocks
//! and at calls, every value is in its own stack slot.

use super::code::{Code, Op, Operand, Origin, SwitchTable, Translation};
use super::frame::{Frame, STACK_BOTTOM};
use super::outline::{Outline, Role};
use super::profile::{self, Profile};
use crate::classfile::arithmetic::{BinaryOp, Condition};
use crate::classfile::bytecode::{self, Bci, Instruction, Switch};
use crate::classfile::{Kind, PoolEntry, flow};
use crate::runtime::{MethodRef, Slot, arena, arrays};

/// Of the operand stack. Operands are 16 bits, and signed.
pub(super) const MAX_DEPTH: u16 = 32_000;
/// How many of the lowest stack slots may be deferred: one for each bit of [`Origin::deferred`].
const DEFERRABLE: usize = u16::BITS as usize;

/// Where the value of a stack slot is.
#[derive(Clone, Copy, PartialEq)]
enum Source {
    At(Operand),
    Const(Slot),
    /// The second slot of a long or double.
    Filler,
}

/// What an instruction's `d` or `e` holds, before there are addresses.
#[derive(Clone, Copy)]
enum Word<'a> {
    Value(u32),
    Target(Bci),
    Cases(Switch<'a>),
    Cells(usize),
    Invocations,
    Iterations,
}

const NOTHING: Word = Word::Value(0);

struct Draft<'a> {
    op: Op,
    operands: [Operand; 3],
    words: [Word<'a>; 2],
}

struct Translator {
    method: MethodRef,
    drafts: Vec<Draft<'static>>,
    origins: Vec<Origin>,
    stack: Vec<Source>,
    /// Its bits outlive a pop, so that they describe an instruction's operands too.
    here: Origin,
    cells: usize,
    takes_locks: bool,
    /// Whether the last instruction computed the top of the stack, and could as well put it elsewhere.
    may_redirect: bool,
}

pub(super) fn translate(method: MethodRef) -> Result<&'static Translation, String> {
    Ok(Translator::run(method, None)?.finish(arena::Arena::of(method)))
}

/// The stack slots that are deferred before `bci`, each with the slot that instructions read in its place.
pub(super) fn aliases_before(method: MethodRef, bci: Bci) -> Vec<(Operand, Operand)> {
    let stack = Translator::run(method, Some(bci)).map(|translator| translator.stack).unwrap_or_default();
    let alias = |(position, source)| if let Source::At(place) = source { Some((own(position), place)) } else { None };
    stack.into_iter().enumerate().filter_map(alias).collect()
}

fn own(position: usize) -> Operand {
    STACK_BOTTOM + position as Operand
}

impl Translator {
    fn run(method: MethodRef, stop: Option<Bci>) -> Result<Translator, String> {
        let mut outline = Outline::of(method);
        let takes_locks = outline.takes_locks;
        let mut translator = Translator {
            method,
            drafts: Vec::with_capacity(method.code.len() / 2 + 2),
            origins: Vec::with_capacity(method.code.len() / 2 + 2),
            stack: Vec::with_capacity(DEFERRABLE),
            here: Origin { bci: 0, deferred: 0 },
            cells: 0,
            takes_locks,
            may_redirect: false,
        };
        translator.emit(Op::Enter, [0; 3], [NOTHING, Word::Invocations]);
        if takes_locks {
            translator.emit(Op::EnterLocks, [0; 3], [NOTHING; 2]);
        }
        let mut is_reached = true;
        for (bci, instruction) in bytecode::instructions(method.code) {
            let (role, mut depth) = (outline.role(bci), translator.stack.len() as u16);
            if role != Role::Inner {
                let known = outline.depth(bci, is_reached.then_some(depth)).map_err(|error| error.to_string())?;
                (is_reached, depth) = (known.is_some(), known.unwrap_or(0));
            }
            if is_reached {
                if depth > MAX_DEPTH {
                    return Err(format!("jitvm supports at most {MAX_DEPTH} slots on the operand stack"));
                }
                translator.begin(bci, role, depth);
                if stop == Some(bci) {
                    break;
                }
                translator.instruction(instruction);
                instruction.for_each_target(|target| outline.jump(target, translator.stack.len() as u16));
                is_reached = instruction.falls_through();
            }
            translator.cells += profile::cell_count(&instruction);
        }
        Ok(translator)
    }

    fn begin(&mut self, bci: Bci, role: Role, depth: u16) {
        if role != Role::Inner {
            self.settle_all();
            self.stack.clear();
            self.stack.extend((0..depth.into()).map(|position| Source::At(own(position))));
            (self.here.deferred, self.may_redirect) = (0, false);
        }
        self.here.bci = bci;
        if role == Role::LoopHeader {
            self.emit(Op::LoopHeader, [depth as Operand, 0, 0], [NOTHING, Word::Iterations]);
        }
    }

    fn instruction(&mut self, instruction: Instruction<'static>) {
        use Instruction::*;
        let cells = Word::Cells(self.cells);
        let constants = self.method.holder().constants;
        let field_kind = |index| constants.field(index).map_or(Kind::Int, |field| Kind::of(field.descriptor));
        match instruction {
            Nop => {}
            ConstNull => self.constant(Kind::Reference, 0),
            ConstInt(value) => self.constant(Kind::Int, value),
            ConstLong(value) => self.constant(Kind::Long, value),
            ConstFloat(value) => self.constant(Kind::Float, value),
            ConstDouble(value) => self.constant(Kind::Double, value),
            LoadConstant { index, wide } => match constants.get(index) {
                PoolEntry::Int(value) => self.constant(Kind::Int, value),
                PoolEntry::Long(value) => self.constant(Kind::Long, value),
                PoolEntry::Float(value) => self.constant(Kind::Float, value),
                PoolEntry::Double(value) => self.constant(Kind::Double, value),
                _ => self.compute(Op::Unresolved, &[], if wide { Kind::Long } else { Kind::Int }, [NOTHING; 2]),
            },
            Load(_, index) | Store(_, index) | Increment(index, _) | Ret(index) if self.is_far(index) => {
                self.use_far_local(index, instruction);
            }
            Load(kind, index) => self.push(kind, Source::At(self.local(index))),
            Store(kind, index) => self.store(kind, self.local(index)),
            Increment(index, amount) => {
                let local = self.local(index);
                self.settle_aliases(local);
                self.increment(local, amount);
            }
            ArrayLoad(kind) => self.compute(load_op(kind), &[Kind::Reference, Kind::Int], kind, [NOTHING; 2]),
            ArrayStore(kind) => {
                let [value, index, array] = [kind, Kind::Int, Kind::Reference].map(|kind| self.pop(kind));
                self.emit(store_op(kind), [value, array, index], [NOTHING, cells]);
            }
            Pop(count) => self.drop_slots(count.into()),
            Dup { count, below } => self.duplicate(count.into(), below.into()),
            Swap => {
                self.settle_all();
                self.emit(Op::Swap, [own(self.stack.len() - 1), own(self.stack.len() - 2), 0], [NOTHING; 2]);
            }
            Binary(op, kind) => self.binary(op, kind),
            Negate(kind) => {
                let op = by_kind(kind, [Op::IntNegate, Op::LongNegate, Op::FloatNegate, Op::DoubleNegate]);
                self.compute(op, &[kind], kind, [NOTHING; 2]);
            }
            Convert { from, to } => self.compute(conversion_op(from, to), &[from], to, [NOTHING; 2]),
            Compare { kind, unordered } => {
                let op = by_kind(kind, [Op::LongCompare, Op::LongCompare, Op::FloatCompare, Op::DoubleCompare]);
                self.compute(op, &[kind, kind], Kind::Int, [Word::Value(i32::from(unordered) as u32), NOTHING]);
            }
            If { condition, against_zero, target, .. } => self.branch(condition, against_zero, target),
            Goto(target) => self.jump(Op::Goto, 0, [Word::Target(target), NOTHING]),
            Jsr(target) => {
                let next = bytecode::decode(self.method.code, self.here.bci).map_or(0, |(_, next)| next);
                self.constant(Kind::Int, next);
                self.jump(Op::Goto, 0, [Word::Target(target), NOTHING]);
            }
            Ret(index) => self.jump(Op::Ret, self.local(index), [NOTHING; 2]),
            Switch(switch) => {
                let key = self.pop(Kind::Int);
                self.jump(Op::Switch, key, [Word::Cases(switch), cells]);
            }
            Return(kind) if self.takes_locks => self.leave(Op::ReturnLocks, kind),
            Return(kind) if kind != self.method.result => self.leave(Op::ReturnNarrow, kind),
            Return(kind) => self.leave(Op::Return, kind),
            Throw => self.leave(Op::Throw, Kind::Reference),
            GetStatic(index) => self.compute(Op::Unresolved, &[], field_kind(index), [NOTHING; 2]),
            GetField(index) => self.compute(Op::Unresolved, &[Kind::Reference], field_kind(index), [NOTHING; 2]),
            PutStatic(index) => self.consume(Op::Unresolved, field_kind(index)),
            PutField(index) => {
                let [value, object] = [field_kind(index), Kind::Reference].map(|kind| self.pop(kind));
                self.emit(Op::Unresolved, [value, object, 0], [NOTHING; 2]);
            }
            Invoke(..) | NewMultiArray { .. } => {
                let (pops, pushes) = flow::stack_effect(&instruction, constants).expect("the code has been checked");
                self.settle_all();
                self.drop_slots(pops.into());
                let first = own(self.stack.len());
                self.emit(Op::Unresolved, [first, first, pops as Operand], [NOTHING, cells]);
                (0..pushes).for_each(|_| self.push(Kind::Int, Source::At(own(self.stack.len()))));
            }
            New(_) => self.compute(Op::Unresolved, &[], Kind::Reference, [NOTHING; 2]),
            NewPrimitiveArray(kind) => {
                let class = Word::Value(arrays::class_of(kind).id());
                self.compute(Op::NewArray, &[Kind::Int], Kind::Reference, [class, NOTHING]);
            }
            NewReferenceArray(_) => self.compute(Op::Unresolved, &[Kind::Int], Kind::Reference, [NOTHING; 2]),
            ArrayLength => self.compute(Op::ArrayLength, &[Kind::Reference], Kind::Int, [NOTHING; 2]),
            CheckCast(_) => {
                let object = self.pop(Kind::Reference);
                self.emit(Op::Unresolved, [0, object, 0], [NOTHING, cells]);
                self.push(Kind::Reference, Source::At(object));
            }
            InstanceOf(_) => self.compute(Op::Unresolved, &[Kind::Reference], Kind::Int, [NOTHING, cells]),
            MonitorEnter => self.consume(Op::MonitorEnter, Kind::Reference),
            MonitorExit => self.consume(Op::MonitorExit, Kind::Reference),
        }
    }

    fn local(&self, index: u16) -> Operand {
        Frame::operand(self.method, index.into()) as Operand
    }

    fn is_far(&self, local: u16) -> bool {
        Frame::operand(self.method, local.into()) < Operand::MIN.into()
    }

    /// No operand reaches the local, so its value goes through the slot above the stack.
    #[cold]
    fn use_far_local(&mut self, index: u16, instruction: Instruction) {
        let far = [Word::Value(Frame::operand(self.method, index.into()) as u32), NOTHING];
        self.settle_all();
        if let Instruction::Store(kind, _) = instruction {
            let value = self.pop(kind);
            return self.emit(Op::StoreFar, [value, 0, 0], far);
        }
        let near = own(self.stack.len());
        self.emit(Op::LoadFar, [near, 0, 0], far);
        match instruction {
            Instruction::Load(kind, _) => self.push(kind, Source::At(near)),
            Instruction::Increment(_, amount) => {
                self.increment(near, amount);
                self.emit(Op::StoreFar, [near, 0, 0], far);
            }
            _ => self.jump(Op::Ret, near, [NOTHING; 2]),
        }
    }

    fn increment(&mut self, slot: Operand, amount: i16) {
        self.emit(Op::IntAddConst, [slot, slot, 0], [Word::Value(i32::from(amount) as u32), NOTHING]);
    }

    fn emit(&mut self, op: Op, operands: [Operand; 3], words: [Word<'static>; 2]) {
        self.drafts.push(Draft { op, operands, words });
        self.origins.push(self.here);
        self.may_redirect = false;
    }

    fn copy(&mut self, to: Operand, from: Source) {
        match from {
            Source::At(from) if from != to => self.emit(Op::Move, [to, from, 0], [NOTHING; 2]),
            Source::Const(Slot(bits)) => {
                self.emit(Op::Const, [to, 0, 0], [bits, bits >> 32].map(|half| Word::Value(half as u32)))
            }
            Source::At(_) | Source::Filler => {}
        }
    }

    fn constant(&mut self, kind: Kind, value: impl Into<Slot>) {
        self.push(kind, Source::Const(value.into()));
    }

    fn push(&mut self, kind: Kind, source: Source) {
        let position = self.stack.len();
        self.stack.push(source);
        self.may_redirect = false;
        if position < DEFERRABLE && source != Source::At(own(position)) {
            self.here.deferred |= 1 << position;
        } else {
            self.settle(position);
        }
        if kind.slots() == 2 {
            self.stack.push(Source::Filler);
        }
    }

    /// Copies a value to its own stack slot.
    fn settle(&mut self, position: usize) {
        let source = std::mem::replace(&mut self.stack[position], Source::At(own(position)));
        self.copy(own(position), source);
        if position < DEFERRABLE {
            self.here.deferred &= !(1 << position);
        }
    }

    fn settle_all(&mut self) {
        (0..self.stack.len().min(DEFERRABLE)).for_each(|position| self.settle(position));
    }

    /// Settles the values that would be lost if this local changed.
    fn settle_aliases(&mut self, local: Operand) {
        for position in 0..self.stack.len().min(DEFERRABLE) {
            if self.stack[position] == Source::At(local) {
                self.settle(position);
            }
        }
    }

    fn drop_slots(&mut self, count: usize) {
        self.stack.truncate(self.stack.len() - count);
        self.may_redirect = false;
    }

    fn top(&self, kind: Kind) -> Source {
        self.stack[self.stack.len() - kind.slots()]
    }

    /// Pops a value, and answers with the slot to read it from.
    fn pop(&mut self, kind: Kind) -> Operand {
        let position = self.stack.len() - kind.slots();
        let operand = match self.stack[position] {
            Source::At(operand) => operand,
            Source::Const(_) | Source::Filler => {
                self.settle(position);
                own(position)
            }
        };
        self.drop_slots(kind.slots());
        operand
    }

    /// Pops the top value if it is a constant that fits `T`.
    fn pop_constant<T: TryFrom<i64>>(&mut self, kind: Kind) -> Option<T> {
        let Source::Const(value) = self.top(kind) else { return None };
        let value = T::try_from(if kind == Kind::Long { value.to() } else { value.to::<i32>().into() }).ok()?;
        self.drop_slots(kind.slots());
        Some(value)
    }

    fn compute(&mut self, op: Op, inputs: &[Kind], result: Kind, words: [Word<'static>; 2]) {
        let mut operands = [0; 3];
        for (index, &kind) in inputs.iter().enumerate().rev() {
            operands[1 + index] = self.pop(kind);
        }
        operands[0] = own(self.stack.len());
        self.emit(op, operands, words);
        self.push(result, Source::At(operands[0]));
        self.may_redirect = true;
    }

    fn consume(&mut self, op: Op, kind: Kind) {
        let value = self.pop(kind);
        self.emit(op, [value, 0, 0], [NOTHING; 2]);
    }

    fn store(&mut self, kind: Kind, local: Operand) {
        let (source, may_redirect, emitted) = (self.top(kind), self.may_redirect, self.drafts.len());
        self.drop_slots(kind.slots());
        (0..kind.slots()).for_each(|half| self.settle_aliases(local + half as Operand));
        if may_redirect && self.drafts.len() == emitted {
            self.drafts[emitted - 1].operands[0] = local;
        } else {
            self.copy(local, source);
        }
    }

    fn duplicate(&mut self, count: usize, below: usize) {
        let depth = self.stack.len();
        if below == 0 {
            return (depth - count..depth).for_each(|position| self.push(Kind::Int, self.stack[position]));
        }
        self.settle_all();
        let bottom = depth - count - below;
        (bottom..depth).rev().for_each(|position| self.copy(own(position + count), Source::At(own(position))));
        (0..count).for_each(|index| self.copy(own(bottom + index), Source::At(own(depth + index))));
        self.stack.truncate(bottom);
        (bottom..depth + count).for_each(|position| self.push(Kind::Int, Source::At(own(position))));
    }

    fn binary(&mut self, op: BinaryOp, kind: Kind) {
        let right = if op.is_shift() { Kind::Int } else { kind };
        let constant = if kind.is_floating() { None } else { self.pop_constant::<i32>(right) };
        match constant {
            Some(value) => {
                let op = by_kind(kind, [Op::IntAddConst, Op::LongAddConst]).nth(op as u8);
                self.compute(op, &[kind], kind, [Word::Value(value as u32), NOTHING]);
            }
            None => {
                let op = by_kind(kind, [Op::IntAdd, Op::LongAdd, Op::FloatAdd, Op::DoubleAdd]).nth(op as u8);
                self.compute(op, &[kind, right], kind, [NOTHING; 2]);
            }
        }
    }

    fn branch(&mut self, condition: Condition, against_zero: bool, target: Bci) {
        let constant = if against_zero { Some(0) } else { self.pop_constant::<Operand>(Kind::Int) };
        let (first, right) = constant.map_or_else(|| (Op::IfEq, self.pop(Kind::Int)), |value| (Op::IfEqConst, value));
        let left = self.pop(Kind::Int);
        self.settle_all();
        self.emit(first.nth(condition as u8), [left, right, 0], [Word::Target(target), Word::Cells(self.cells)]);
    }

    fn jump(&mut self, op: Op, operand: Operand, words: [Word<'static>; 2]) {
        self.settle_all();
        self.emit(op, [operand, 0, 0], words);
    }

    fn leave(&mut self, op: Op, kind: Kind) {
        let value = if kind == Kind::Void { STACK_BOTTOM } else { self.pop(kind) };
        self.emit(op, [value, 0, 0], [NOTHING; 2]);
        self.stack.clear();
    }

    fn finish(self, arena: arena::Arena) -> &'static Translation {
        let code = arena.collect(self.drafts.iter().map(|draft| Code::new(draft.op, draft.operands, 0, 0)));
        let origins = arena.copy(&self.origins);
        let translation = arena.keep(Translation { code, origins, profile: Profile::new(arena, self.cells) });
        let target = |bci| arena::address(translation.first_at(bci));
        let locate = |word| match word {
            Word::Value(value) => value,
            Word::Target(bci) => target(bci),
            Word::Cells(index) => translation.profile.cell_address(index),
            Word::Invocations => arena::address(&translation.profile.invocations),
            Word::Iterations => arena::address(&translation.profile.iterations),
            Word::Cases(switch) => {
                let targets: Vec<u32> = switch.cases().map(|case| case.1).chain([switch.default]).map(target).collect();
                let keys = arena.collect(switch.cases().map(|case| case.0));
                arena::address(arena.keep(SwitchTable { keys, targets: arena.copy(&targets) }))
            }
        };
        for (code, draft) in code.iter().zip(&self.drafts) {
            code.set_d(locate(draft.words[0]));
            code.set_e(locate(draft.words[1]));
        }
        translation
    }
}

/// Chooses by int, long, float or double.
fn by_kind<const N: usize>(kind: Kind, ops: [Op; N]) -> Op {
    ops[kind as usize - Kind::Int as usize]
}

fn load_op(kind: Kind) -> Op {
    match kind {
        Kind::Byte => Op::LoadByte,
        Kind::Char => Op::LoadChar,
        Kind::Short => Op::LoadShort,
        Kind::Long | Kind::Double => Op::Load64,
        _ => Op::Load32,
    }
}

fn store_op(kind: Kind) -> Op {
    if kind == Kind::Reference { Op::StoreReference } else { Op::Store8.nth(kind.size_shift() as u8) }
}

fn conversion_op(from: Kind, to: Kind) -> Op {
    match (from, to) {
        (_, Kind::Byte) => Op::IntToByte,
        (_, Kind::Char) => Op::IntToChar,
        (_, Kind::Short) => Op::IntToShort,
        (Kind::Int, _) => by_kind(to, [Op::Move, Op::IntToLong, Op::IntToFloat, Op::IntToDouble]),
        (Kind::Long, _) => by_kind(to, [Op::LongToInt, Op::Move, Op::LongToFloat, Op::LongToDouble]),
        (Kind::Float, _) => by_kind(to, [Op::FloatToInt, Op::FloatToLong, Op::Move, Op::FloatToDouble]),
        _ => by_kind(to, [Op::DoubleToInt, Op::DoubleToLong, Op::DoubleToFloat, Op::Move]),
    }
}
