//! What each instruction does to the abstract frame.

use smallvec::SmallVec;

use super::blocks::Decoded;
use super::call::{Caller, Site};
use super::{Parser, Step, Stop, survivor};
use crate::classfile::arithmetic::BinaryOp;
use crate::classfile::bytecode::{Instruction, InvokeKind};
use crate::classfile::{Kind, descriptor};
use crate::compiler::abi::{LeafCall, RuntimeCall};
use crate::compiler::code::{DeoptReason, Resume};
use crate::compiler::host::{Constant, Dispatch};
use crate::compiler::ir::{CallSite, Comparison, NodeId, Op, Stamp, TypeTest, UnaryOp};

/// The deepest nesting of locks that a frame state can describe.
const MOST_LOCKS: usize = u8::MAX as usize;

impl Parser<'_, '_> {
    pub(super) fn execute(&mut self, decoded: &Decoded) -> Step {
        use Instruction::*;
        let (host, method) = (self.build.host, self.method.id);
        let unless_ended = |value| if decoded.ends_local { NodeId::NONE } else { value };
        match decoded.instruction {
            Nop => {}
            ConstNull => self.push_constant(Constant::Null),
            ConstInt(value) => self.push_constant(Constant::Int(value)),
            ConstLong(value) => self.push_constant(Constant::Long(value)),
            ConstFloat(value) => self.push_constant(Constant::Float(value.to_bits())),
            ConstDouble(value) => self.push_constant(Constant::Double(value.to_bits())),
            LoadConstant { index, .. } => {
                let constant = self.resolved(host.resolve_constant(method, index))?;
                self.push_constant(constant);
            }
            Load(kind, local) => {
                let value = self.frame.slots[usize::from(local)];
                self.frame.slots[usize::from(local)] = unless_ended(value);
                self.frame.push(kind, value);
            }
            Store(kind, local) => {
                let value = self.frame.pop(kind);
                self.frame.set(local.into(), kind, unless_ended(value));
            }
            Increment(local, amount) => {
                let sum = self.build.binary_with(BinaryOp::Add, self.frame.slots[usize::from(local)], amount.into());
                self.frame.slots[usize::from(local)] = unless_ended(sum);
            }
            Pop(slots) => self.frame.top -= usize::from(slots),
            Dup { count, below } => self.frame.duplicate(count.into(), below.into()),
            Swap => self.frame.swap(),
            Binary(op, kind) => self.binary(op, kind)?,
            Negate(kind) => self.compute(Op::Unary(UnaryOp::Negate), [kind]),
            Convert { from, to } => self.compute(Op::Convert(to), [from]),
            Compare { kind, unordered } => self.compute(Op::ThreeWay { unordered }, [kind, kind]),
            If { condition, kind, against_zero, target } => {
                let zero = if kind == Kind::Int { Constant::Int(0) } else { Constant::Null };
                let y = if against_zero { self.build.constant(zero) } else { self.frame.pop(kind) };
                let x = self.frame.pop(kind);
                let test = self.build.relation(condition, x, y);
                self.branch(test, target, decoded.next)?;
            }
            Goto(target) => self.jump(target)?,
            Jsr(_) | Ret(_) => unreachable!("the block map rejects subroutines"),
            Switch(switch) => self.switch(switch)?,
            Return(kind) => self.return_value(kind)?,
            Throw => {
                let exception = self.pop_non_null()?;
                self.throw(exception)?;
            }
            GetStatic(index) => self.load_field(index, true)?,
            PutStatic(index) => self.store_field(index, true)?,
            GetField(index) => self.load_field(index, false)?,
            PutField(index) => self.store_field(index, false)?,
            ArrayLoad(kind) => self.load_element(kind)?,
            ArrayStore(kind) => self.store_element(kind)?,
            ArrayLength => {
                let array = self.pop_non_null()?;
                let length = self.build.value(Op::ArrayLength, &[array]);
                self.push(length);
            }
            Invoke(kind, index) => self.invoke(kind, index)?,
            New(index) => self.new_instance(index)?,
            NewPrimitiveArray(kind) => self.new_array(host.find_class(self.method.info.holder, &[kind.letter()]))?,
            NewReferenceArray(index) => self.new_array(host.resolve_class(method, index))?,
            NewMultiArray { index, dimensions } => self.new_multi_array(index, dimensions)?,
            CheckCast(index) => self.check_cast(index)?,
            InstanceOf(index) => self.instance_of(index)?,
            MonitorEnter if self.frame.locks.len() == MOST_LOCKS => return Err(Stop::Bailout("locks nest too deeply")),
            MonitorEnter => {
                let object = self.pop_non_null()?;
                self.lock(object, decoded.next);
            }
            MonitorExit => {
                let object = self.frame.pop(Kind::Reference);
                self.unlock(object)?;
            }
        }
        if decoded.instruction.falls_through() { Ok(()) } else { Err(Stop::Unreachable) }
    }

    pub(super) fn push(&mut self, value: NodeId) {
        self.frame.push(self.build.kind(value), value);
    }

    fn push_constant(&mut self, constant: Constant) {
        let value = self.build.constant(constant);
        self.push(value);
    }

    pub(super) fn pop_non_null(&mut self) -> Step<NodeId> {
        let object = self.frame.pop(Kind::Reference);
        self.non_null(object)
    }

    /// Operands of these kinds, the deepest first.
    fn pop_all<const N: usize>(&mut self, kinds: [Kind; N]) -> [NodeId; N] {
        let mut operands = [NodeId::NONE; N];
        (0..N).rev().for_each(|index| operands[index] = self.frame.pop(kinds[index]));
        operands
    }

    fn compute<const N: usize>(&mut self, op: Op, kinds: [Kind; N]) {
        let operands = self.pop_all(kinds);
        let value = self.build.value(op, &operands);
        self.push(value);
    }

    fn binary(&mut self, op: BinaryOp, kind: Kind) -> Step {
        let [x, y] = self.pop_all([kind, if op.is_shift() { Kind::Int } else { kind }]);
        let value = match (op, kind) {
            (BinaryOp::Rem, Kind::Float) => self.build.emit(Op::Leaf(LeafCall::FloatRemainder), &[x, y], Stamp::Float),
            (BinaryOp::Rem, Kind::Double) => {
                self.build.emit(Op::Leaf(LeafCall::DoubleRemainder), &[x, y], Stamp::Double)
            }
            (BinaryOp::Div | BinaryOp::Rem, Kind::Int | Kind::Long) => {
                let test = !self.build.compare_with(Comparison::Equal, y, 0);
                let anchor = self.check(test, DeoptReason::DivisionByZero, RuntimeCall::NewArithmeticException, &[])?;
                self.build.value(Op::Binary(op), &[x, y, anchor])
            }
            _ => self.build.binary(op, x, y),
        };
        self.push(value);
        Ok(())
    }

    fn invoke(&mut self, kind: InvokeKind, index: u16) -> Step {
        let (host, bci) = (self.build.host, self.bci());
        let call = self.resolved(host.resolve_call(self.method.id, bci, kind, index))?;
        let callee = self.methods.get(call.method);
        if callee.info.is_static {
            self.initialize(callee.info.holder)?;
        }
        let mut kinds: SmallVec<Kind, 8> =
            std::iter::repeat_n(Kind::Reference, usize::from(!callee.info.is_static)).collect();
        kinds.extend(descriptor::parameters(callee.info.descriptor).map(Kind::of));
        kinds.truncate(kinds.len() - usize::from(call.appendix.is_some()));
        let mut arguments: SmallVec<NodeId, 8> = kinds.iter().rev().map(|&kind| self.frame.pop(kind)).collect();
        arguments.reverse();
        arguments.extend(call.appendix.map(|appendix| self.build.constant(Constant::Object(appendix))));
        if !callee.info.is_static {
            arguments[0] = self.non_null(arguments[0])?;
        }
        if kind == InvokeKind::Interface && call.dispatch == Dispatch::Direct {
            let test = self.build.instance_of(arguments[0], TypeTest::subtype(call.named_class));
            self.guard(test, DeoptReason::Linkage)?;
        }
        let has_type_profile = kind == InvokeKind::Interface || call.dispatch != Dispatch::Direct;
        // Speculating here, rather than in `Caller`, lets the frame learn the receiver's class.
        let mut call = CallSite {
            method: call.method,
            dispatch: call.dispatch,
            named_class: call.named_class,
            frequency: self.context.frequency * self.method.call_frequency(bci),
            is_as_written: call.appendix.is_none(),
        };
        if !has_type_profile {
            self.count_way(0);
        } else if super::bind(&mut self.build, &mut call, &mut arguments[0]) {
            self.count_bound_call(arguments[0]);
        } else {
            self.count_class(arguments[0]);
            arguments[0] = self.speculate_on_class(arguments[0])?;
        }

        let (before, during) = (self.replay_state(), self.state(Resume::InCall, bci, self.frame.top));
        let site = Site { method: self.method, before, during, catches: self.catches() };
        let mut caller = Caller::new(self.build.reborrow(), self.methods, site);
        let result = survivor(caller.call(call, &arguments)).map_err(Stop::Bailout)?;
        let (control, replay_state, throws) = (caller.build.control, caller.site.before, caller.throws);
        (self.build.control, self.frame.replay_state) = (control, replay_state);
        self.throw_from(&throws)?;
        let value = result.ok_or(Stop::Unreachable)?;
        self.frame.push(Kind::of(descriptor::result(callee.info.descriptor)), value);
        Ok(())
    }
}
