//! Tests and what uses them; entering, calling and returning.

use iced_x86::Code;

use super::Emitter;
use crate::compiler::abi::Location;
use crate::compiler::backend::assembler::{Alu, Condition, Gpr, Label, Operand, R15, RAX, Width, Xmm};
use crate::compiler::backend::lir::{Move, Place, RegisterSet};
use crate::compiler::backend::op::{Callee, Id, Op, Test};
use crate::compiler::backend::parallel_move;
use crate::compiler::ir;

/// What the flags must be for a test to hold.
#[derive(Clone, Copy)]
pub(super) enum Flags {
    Are(Condition),
    /// An unordered comparison sets the zero flag as well as the parity flag.
    FloatsEqual(bool),
}

impl Flags {
    fn expecting(self, expected: bool) -> Flags {
        match self {
            _ if expected => self,
            Flags::Are(condition) => Flags::Are(condition.negated()),
            Flags::FloatsEqual(equal) => Flags::FloatsEqual(!equal),
        }
    }
}

/// `base` is where the caller's `rsp` is.
fn place_of(location: Location, base: u32) -> Place {
    match location {
        Location::General(number) => Place::Register(Gpr(number).into()),
        Location::Xmm(number) => Place::Register(Xmm(number).into()),
        Location::Stack(offset) => Place::Stack((base + offset) as i32),
    }
}

impl Emitter<'_> {
    fn test(&mut self, test: Test) -> Flags {
        match test {
            Test::Compare { width, left, right, condition } => {
                match (self.source(left), self.source(right)) {
                    (left @ Operand::General(_), Operand::Immediate(0)) => self.asm.test(width, left, left),
                    (left, right) => self.asm.alu(Alu::Cmp, width, left, right),
                }
                Flags::Are(condition)
            }
            Test::Disjoint { width, left, right } => {
                match (self.source(left), self.source(right)) {
                    (left, right @ Operand::Immediate(0..=127)) => self.asm.test(Width::Byte, left, right),
                    (left, right @ Operand::Immediate(_)) => self.asm.test(width, left, right),
                    (left, right) => self.asm.test(width, right, left),
                }
                Flags::Are(Condition::Equal)
            }
            Test::Float { width, left, right, condition } => {
                let (left, right) = (self.operand(left), self.source(right));
                self.compare_floats(width, left, right);
                if condition == Condition::Equal { Flags::FloatsEqual(true) } else { Flags::Are(condition) }
            }
        }
    }

    /// Choices by one condition share its comparison, as long as nothing between them changes the flags.
    fn test_unless_done(&mut self, test: Test) -> Flags {
        let node = self.node();
        let condition = (self.graph.op(node) == ir::Op::Select).then(|| self.graph.input(node, 0));
        let known = self.flags.filter(|&(tested, _)| Some(tested) == condition);
        let flags = known.map_or_else(|| self.test(test), |(_, flags)| flags);
        self.flags = condition.map(|condition| (condition, flags));
        flags
    }

    /// To be called before each instruction.
    pub(super) fn forget_flags_if_changed(&mut self) {
        let keeps_flags = matches!(
            self.selected.ops[self.at].0,
            Op::Select { .. } | Op::Lea { .. } | Op::SpareAddress { .. } | Op::Load { .. } | Op::Store { .. }
        );
        let moves_constant =
            || self.allocation.moves.at(self.at).iter().any(|step| matches!(step.from, Place::Constant(_)));
        self.flags = self.flags.filter(|_| keeps_flags && !moves_constant());
    }

    fn jump_when(&mut self, flags: Flags, target: Label) {
        match flags {
            Flags::Are(condition) => self.asm.jump_if(condition, target),
            Flags::FloatsEqual(false) => {
                self.asm.jump_if(Condition::NotEqual, target);
                self.asm.jump_if(Condition::Parity, target);
            }
            Flags::FloatsEqual(true) => {
                let unequal = self.asm.label();
                self.asm.jump_if(Condition::Parity, unequal);
                self.asm.jump_if(Condition::Equal, target);
                self.asm.bind(unequal);
            }
        }
    }

    pub(super) fn successor(&self, index: usize) -> Label {
        let successor = self.function.blocks[self.block].successors[index];
        let (label, target) = (self.labels[successor], self.targets[successor]);
        // Only the way back needs a loop's poll, and many loops are over after a round or two.
        let is_jump_into_loop = target > self.block && Some(label) != self.following;
        self.after_polls[target].filter(|_| is_jump_into_loop && self.function.is_loop_header(target)).unwrap_or(label)
    }

    /// Ends the block.
    pub(super) fn jump(&mut self, target: Label) {
        self.falls_through = Some(target) == self.following;
        if !self.falls_through {
            self.asm.jump(target);
        }
    }

    pub(super) fn branch(&mut self, test: Test) {
        let flags = self.test(test);
        let blocks = &self.function.blocks;
        let frequency = |index: usize| blocks[blocks[self.block].successors[index]].frequency;
        let falls_into = |index| Some(self.successor(index)) == self.following;
        let taken = usize::from(falls_into(0) || (!falls_into(1) && frequency(1) > frequency(0)));
        self.jump_when(flags.expecting(taken == 0), self.successor(taken));
        self.jump(self.successor(1 - taken));
    }

    pub(super) fn guard(&mut self, test: Test, expected: bool) {
        let failed = self.slow_path(Emitter::deoptimize);
        if let Some(access) = self.access_that_checks(test, expected) {
            self.pending_null_check = Some((access, failed));
            return;
        }
        let flags = self.test(test);
        self.jump_when(flags.expecting(!expected), failed);
    }

    pub(super) fn flag(&mut self, test: Test, expected: bool, to: Id) {
        let target = self.gpr(to);
        match self.test(test).expecting(expected) {
            Flags::Are(condition) => self.set_flag(condition, target),
            Flags::FloatsEqual(equal) => {
                let done = self.asm.label();
                self.asm.mov(Width::Dword, target, i32::from(!equal));
                self.asm.jump_if(Condition::Parity, done);
                self.asm.set_if(if equal { Condition::Equal } else { Condition::NotEqual }, target);
                self.asm.bind(done);
            }
        }
    }

    pub(super) fn set_flag(&mut self, condition: Condition, target: Gpr) {
        self.asm.set_if(condition, target);
        self.asm.op(Code::Movzx_r32_rm8, Width::Byte, &[target.sized(Width::Dword).into(), target.into()]);
    }

    pub(super) fn select(&mut self, test: Test, to: Id, if_true: Id, if_false: Id) {
        let starts_true = self.place(if_true) == self.place(to);
        let (first, second) = if starts_true { (if_true, if_false) } else { (if_false, if_true) };
        let takes_second = self.test_unless_done(test).expecting(!starts_true);
        self.fetch(self.register(to), first);
        if let (Flags::Are(condition), Some(target)) = (takes_second, self.register(to).general()) {
            let second = self.operand(second);
            return self.asm.move_if(condition, self.width(to), target, second);
        }
        let done = self.asm.label();
        self.jump_when(takes_second.expecting(false), done);
        self.fetch(self.register(to), second);
        self.asm.bind(done);
    }

    pub(super) fn enter(&mut self, parameters: &[(Id, Location)]) {
        self.move_stack_pointer(Alu::Sub, self.pushed);
        let arrive =
            |&(id, location)| Move { to: self.place(id), from: place_of(location, self.pushed + 8), ty: self.ty(id) };
        let mut moves: Vec<_> = parameters.iter().map(arrive).collect();
        parallel_move::sequence(&mut moves, RegisterSet::ALL, |step| self.transfer(step));
    }

    pub(super) fn leave(&mut self, value: Option<Id>) {
        value.inspect(|&value| self.fetch(self.ty(value).result_register(), value));
        self.move_stack_pointer(Alu::Add, self.pushed);
        self.asm.ret();
    }

    pub(super) fn call(&mut self, callee: Callee, arguments: &[(Id, Location)], result: Option<Id>) {
        let pass = |&(id, location)| Move { to: place_of(location, 0), from: self.place(id), ty: self.ty(id) };
        let mut moves: Vec<_> = arguments.iter().map(pass).collect();
        parallel_move::sequence(&mut moves, self.function.instructions[self.at].clobbers, |step| self.transfer(step));
        match callee {
            Callee::Method => self.asm.call(RAX.at(self.layout.method_entry)),
            Callee::ThisCode => self.asm.call_label(self.start),
            Callee::Leaf(call) => self.asm.call(R15.at(self.layout.thread.leaf_calls + 8 * call.index() as i32)),
        }
        self.record_site();
        let Some(result) = result else { return };
        // C leaves the high half of a 32-bit result undefined.
        if matches!(callee, Callee::Leaf(_)) && self.register(result).general().is_some() {
            self.asm.mov(self.width(result), self.gpr(result), RAX);
        } else {
            self.take_result(result);
        }
    }

    pub(super) fn take_result(&mut self, result: Id) {
        self.deliver(result, self.ty(result).result_register());
    }
}
