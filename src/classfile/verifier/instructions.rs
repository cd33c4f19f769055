//! The type rule of each instruction (JVMS 4.10.1.9). The caller follows their jumps.

use super::super::arithmetic::BinaryOp;
use super::super::bytecode::Instruction;
use super::super::{Kind, descriptor};
use super::{Checked, Checker, Type, UNSUITABLE_CONSTANT, mismatch, require};

impl<'a> Checker<'a> {
    #[inline(always)]
    pub(super) fn instruction(&mut self, instruction: Instruction) -> Checked {
        use Instruction::*;
        let (bci, constants) = (self.bci, self.body.constants);
        let class = || constants.class_operand(&instruction).map(Type::class).ok_or(UNSUITABLE_CONSTANT);
        let field = |index| constants.field(index).ok_or(UNSUITABLE_CONSTANT);
        match instruction {
            Nop | Goto(_) | Ret(_) => Ok(()),
            ConstNull => self.frame.push(Type::Null),
            ConstInt(_) => self.compute(&[], Kind::Int),
            ConstLong(_) => self.compute(&[], Kind::Long),
            ConstFloat(_) => self.compute(&[], Kind::Float),
            ConstDouble(_) => self.compute(&[], Kind::Double),
            LoadConstant { index, wide } => {
                let is_known = self.holder.major >= 49 || constants.class_name(index).is_none();
                require(is_known, "A class constant in a class file older than version 49")?;
                self.frame.push(Type::of(constants.loaded_type(index, wide).ok_or(UNSUITABLE_CONSTANT)?))
            }
            Load(kind, local) => self.local(kind, local).and_then(|value| self.frame.push(value)),
            Store(Kind::Reference, local) if let Some(Type::ReturnAddress(_)) = self.frame.stack().last() => {
                self.frame.pop().and_then(|address| self.store(local, address))
            }
            Store(kind, local) => self.pop_kind(kind).and_then(|value| self.store(local, value)),
            Increment(local, _) => self.local(Kind::Int, local).map(drop),
            ArrayLoad(Kind::Reference) => {
                let array = self.pop_element_address(Kind::Reference)?;
                self.frame.push(array.with_dimensions(array.dimensions().saturating_sub(1)))
            }
            ArrayLoad(kind) => self.pop_element_address(kind).and_then(|_| self.compute(&[], kind)),
            ArrayStore(kind) => {
                self.pop(if kind == Kind::Reference { Type::OBJECT } else { Type::Primitive(kind.on_stack()) })?;
                self.pop_element_address(kind).map(drop)
            }
            Pop(count) => self.frame.discard(count.into()),
            Dup { count, below } => self.frame.duplicate(count.into(), below.into()),
            Swap => self.frame.swap(),
            Binary(BinaryOp::Shl | BinaryOp::Shr | BinaryOp::UShr, kind) => self.compute(&[kind, Kind::Int], kind),
            Binary(_, kind) => self.compute(&[kind, kind], kind),
            Negate(kind) => self.compute(&[kind], kind),
            Convert { from, to } => self.compute(&[from], to),
            Compare { kind, .. } => self.compute(&[kind, kind], Kind::Int),
            If { kind, against_zero, .. } => self.pop_kinds(&[kind, kind][usize::from(against_zero)..]),
            Jsr(_) => self.frame.push(Type::ReturnAddress(bci)),
            Switch(_) => {
                let operands = usize::from(bci) + 1;
                let is_padded = self.body.code[operands..operands.next_multiple_of(4)].iter().all(|&byte| byte == 0);
                require(is_padded || self.holder.major >= 51, "Nonzero padding in a switch")?;
                self.pop_kinds(&[Kind::Int])
            }
            Return(kind) => self.leave(kind),
            GetStatic(index) => self.frame.push(Type::of(field(index)?.descriptor)),
            PutStatic(index) => self.pop(Type::of(field(index)?.descriptor)).map(drop),
            GetField(index) => self.get_field(field(index)?),
            PutField(index) => self.put_field(field(index)?),
            Invoke(kind, index) => self.invoke(kind, index),
            New(_) => {
                class()?;
                // The object from an earlier round of a loop must not pass for this one.
                let fresh = Type::Uninitialized(bci);
                require(!self.frame.stack().contains(&fresh), "Uninitialized object exists on backward branch")?;
                self.replace_all(fresh, Type::Top)?;
                self.frame.push(fresh)
            }
            NewPrimitiveArray(element) => self.new_array(1, Type::PrimitiveArray { element, dimensions: 1 }),
            NewReferenceArray(_) => {
                let element = class()?;
                self.new_array(1, element.with_dimensions(element.dimensions() + 1))
            }
            NewMultiArray { dimensions, .. } => self.new_array(dimensions, class()?),
            ArrayLength => {
                self.pop_such(|array| array == Type::Null || array.dimensions() > 0, "an array")?;
                self.frame.push(Type::INT)
            }
            Throw => self.pop(Type::THROWABLE).map(drop),
            CheckCast(_) => self.pop(Type::OBJECT).and_then(|_| self.frame.push(class()?)),
            InstanceOf(_) => {
                class()?;
                self.pop(Type::OBJECT).and_then(|_| self.frame.push(Type::INT))
            }
            MonitorEnter | MonitorExit => self.pop_kinds(&[Kind::Reference]),
        }
    }

    fn compute(&mut self, operands: &[Kind], result: Kind) -> Checked {
        self.pop_kinds(operands)?;
        self.frame.push(Type::Primitive(result.on_stack()))
    }

    fn pop_kinds(&mut self, kinds: &[Kind]) -> Checked {
        kinds.iter().rev().try_for_each(|&kind| self.pop_kind(kind).map(drop))
    }

    fn pop_kind(&mut self, kind: Kind) -> Checked<Type<'a>> {
        self.pop_such(|value| has_kind(value, kind), kind.name())
    }

    fn local(&self, kind: Kind, slot: u16) -> Checked<Type<'a>> {
        let value = self.frame.local(slot.into());
        if has_kind(value, kind) {
            Ok(value)
        } else {
            Err(mismatch(format_args!("in local {slot}"), value, kind.name()))
        }
    }

    fn store(&mut self, slot: u16, value: Type<'a>) -> Checked {
        require(usize::from(slot) + value.slots() <= self.body.max_locals.into(), "Illegal local variable number")?;
        let size = self.frame.size();
        self.frame.set_local(slot.into(), value);
        self.spend(self.frame.size() - size)
    }

    /// Pops an index and an array, and returns the array.
    fn pop_element_address(&mut self, element: Kind) -> Checked<Type<'a>> {
        self.pop(Type::INT)?;
        self.pop_such(|array| array.is_array_of(element), "an array of the instruction's kind")
    }

    fn new_array(&mut self, lengths: u8, array: Type<'a>) -> Checked {
        (0..lengths).try_for_each(|_| self.pop(Type::INT).map(drop))?;
        self.frame.push(array)
    }

    fn leave(&mut self, kind: Kind) -> Checked {
        let result = descriptor::result(self.body.descriptor);
        require(Kind::of(result).on_stack() == kind, "Wrong return instruction for the method's type")?;
        require(!self.frame.this_is_uninitialized, "Constructor must call super() or this() before return")?;
        if kind != Kind::Void {
            self.pop(Type::of(result))?;
        }
        Ok(())
    }
}

/// Uninitialized objects count as references.
fn has_kind(value: Type, kind: Kind) -> bool {
    if kind == Kind::Reference { value.is_reference() } else { value == Type::Primitive(kind) }
}
