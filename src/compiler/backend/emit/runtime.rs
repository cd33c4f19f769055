//! What works with the VM: polls, allocation, locks and deoptimization. [`abi`](crate::compiler::abi) has the protocols.

use iced_x86::Code;

use super::Emitter;
use crate::classfile::Kind;
use crate::compiler::abi::{
    ARRAY_BASE_OFFSET, ARRAY_LENGTH_OFFSET, CLASS_OFFSET, CONTENDED, COUNTER_LIMIT_OFFSET, FIRST_CLASS_OFFSET,
    FIRST_COUNT_OFFSET, LOCKED, MARK_OFFSET, REFERENCE_SHIFT, RuntimeCall, ZEROING_STEP,
};
use crate::compiler::backend::assembler::Width::{Byte, Dword, Qword};
use crate::compiler::backend::assembler::{Alu, Condition, Gpr, Label, Memory, R15, RSP, Shift};
use crate::compiler::backend::op::{Address, Id, Source};
use crate::compiler::host::ClassId;
use crate::compiler::ir;

/// A frame this large needs the poll at the entry, as its check for stack overflow.
const LARGE_FRAME: u32 = 1024;
const WORD: i32 = 1 << REFERENCE_SHIFT;
const CACHE_LINE: i32 = 64;
const LOCK_ENTRY: i32 = 8;

fn field(object: Gpr, offset: i32) -> Memory {
    Memory::absolute(offset).indexed(object, REFERENCE_SHIFT as u8)
}

impl Emitter<'_> {
    /// Pushes the frame, if the entry did not, and answers with what there is to pop.
    fn call_stub(&mut self, stub: i32) -> u32 {
        let padding = if self.pushed == 0 { 8 } else { 0 };
        self.move_stack_pointer(Alu::Sub, padding);
        self.asm.call(R15.at(stub));
        self.record_site();
        padding
    }

    pub(super) fn deoptimize(&mut self) {
        self.call_stub(self.layout.thread.deoptimize_stub);
    }

    pub(super) fn runtime(&mut self, call: RuntimeCall, arguments: &[Source], result: Option<Id>) {
        let thread = self.layout.thread;
        for (cell, &argument) in (thread.call_arguments..).step_by(8).zip(arguments) {
            let argument = self.source(argument);
            self.asm.mov(Dword, R15.at(cell), argument);
        }
        self.asm.mov(Dword, R15.at(thread.call_number), call as i32);
        let padding = self.call_stub(thread.runtime_stub);
        if call != RuntimeCall::Throw {
            self.move_stack_pointer(Alu::Add, padding);
        }
        result.inspect(|&result| self.asm.mov(Dword, self.gpr(result), R15.at(thread.call_arguments)));
    }

    pub(super) fn poll(&mut self, is_at_entry: bool) {
        if is_at_entry && !self.calls_java && self.pushed < LARGE_FRAME {
            return;
        }
        let (slow, done) = self.detour(|this| this.runtime(RuntimeCall::Poll, &[], None));
        self.check_stack_limit(slow);
        self.asm.bind(done);
    }

    fn check_stack_limit(&mut self, slow: Label) {
        self.asm.alu(Alu::Cmp, Qword, RSP, R15.at(self.layout.thread.stack_limit));
        self.asm.jump_if(Condition::Below, slow);
    }

    pub(super) fn new_instance(&mut self, class: ClassId, size: u32, to: Id, temporary: Id) {
        let has_finalizer = self.graph.host.class(class).has_finalizer;
        let (object, top, class) = (self.gpr(to), self.gpr(temporary), class.0 as i32);
        let ask_vm = move |this: &mut Self| {
            this.runtime(this.allocation_call(RuntimeCall::NewInstance), &[Source::Immediate(class)], Some(to))
        };
        if has_finalizer {
            return ask_vm(self);
        }
        let (slow, done) = self.detour(ask_vm);
        self.bump(size, object, top, slow);
        self.asm.mov(Dword, field(object, CLASS_OFFSET), class);
        self.asm.bind(done);
    }

    pub(super) fn new_array(&mut self, element: Kind, class: Source, length: Source, to: Id, temporary: Id) {
        let (object, top, shift) = (self.gpr(to), self.gpr(temporary), element.size_shift());
        let (slow, done) = self
            .detour(move |this| this.runtime(this.allocation_call(RuntimeCall::NewArray), &[class, length], Some(to)));
        let rounding = ARRAY_BASE_OFFSET + WORD - 1;
        // The size in words fits in 32 bits for any length, but its sum with the top may not.
        match length {
            Source::Operand(length) => {
                self.asm.lea(Qword, top, Memory::absolute(rounding).indexed(self.gpr(length), shift as u8));
                self.asm.shift(Shift::UnsignedRight, Qword, top, REFERENCE_SHIFT);
            }
            Source::Immediate(length) => {
                let bytes = (i64::from(length.cast_unsigned()) << shift) + i64::from(rounding);
                self.asm.mov_constant(top, bytes >> REFERENCE_SHIFT);
            }
            other => panic!("an array's length cannot be {other:?}"),
        }
        self.asm.mov(Dword, object, R15.at(self.layout.thread.tlab_top));
        self.asm.alu(Alu::Add, Dword, top, object);
        self.asm.jump_if(Condition::Below, slow);
        self.claim(top, slow);
        for (offset, value) in [(CLASS_OFFSET, class), (ARRAY_LENGTH_OFFSET, length)] {
            let value = self.source(value);
            self.asm.mov(Dword, field(object, offset), value);
        }
        self.asm.bind(done);
    }

    pub(super) fn reserve(&mut self, size: u32, filler: ClassId, to: Id, temporary: Id) {
        let (room, top) = (self.gpr(to), self.gpr(temporary));
        let length = (size as i32 - ARRAY_BASE_OFFSET) >> Kind::Reference.size_shift();
        let (slow, done) = self.detour(move |this| {
            let arguments = [filler.0 as i32, length].map(Source::Immediate);
            this.runtime(this.allocation_call(RuntimeCall::NewArray), &arguments, Some(to));
            this.asm.mov(Dword, field(room, ARRAY_LENGTH_OFFSET), 0);
        });
        self.bump(size, room, top, slow);
        for behind in (CACHE_LINE..size as i32).step_by(CACHE_LINE as usize) {
            self.prefetch(field(top, ZEROING_STEP - behind));
        }
        self.asm.bind(done);
    }

    pub(super) fn place_object(&mut self, offset: u32, class: i32, length: Option<i32>, room: Id, to: Id) {
        let (room, object, offset) = (self.gpr(room), self.gpr(to), offset as i32);
        self.asm.mov(Dword, field(room, offset + CLASS_OFFSET), class);
        if let Some(length) = length {
            self.asm.mov(Dword, field(room, offset + ARRAY_LENGTH_OFFSET), length);
        }
        if (object, offset) != (room, 0) {
            self.asm.lea(Dword, object, room.at(offset / WORD));
        }
    }

    fn bump(&mut self, size: u32, start: Gpr, new_top: Gpr, slow: Label) {
        self.asm.mov(Dword, start, R15.at(self.layout.thread.tlab_top));
        self.asm.lea(Dword, new_top, start.at(size as i32 / WORD));
        self.claim(new_top, slow);
    }

    fn allocation_call(&self, usual: RuntimeCall) -> RuntimeCall {
        if self.graph.state(self.node()).is_some() { usual } else { RuntimeCall::NewWithoutCollecting }
    }

    fn claim(&mut self, new_top: Gpr, slow: Label) {
        self.asm.alu(Alu::Cmp, Dword, new_top, R15.at(self.layout.thread.tlab_end));
        self.asm.jump_if(Condition::Above, slow);
        self.asm.mov(Dword, R15.at(self.layout.thread.tlab_top), new_top);
        self.prefetch(field(new_top, ZEROING_STEP));
    }

    fn prefetch(&mut self, line: Memory) {
        self.asm.op(Code::Prefetcht1_m8, Byte, &[line.into()]);
    }

    pub(super) fn mark_clean_card(&mut self, card: Address) {
        let card = self.memory(card);
        let (is_clean, done) = self.detour(move |this| this.asm.mov(Byte, card, 1));
        self.asm.alu(Alu::Cmp, Byte, card, 0);
        self.asm.jump_if(Condition::Equal, is_clean);
        self.asm.bind(done);
    }

    pub(super) fn tick(&mut self, counter: i32, temporary: Id) {
        let count = self.gpr(temporary);
        let (slow, done) = self.detour(|this| this.runtime(RuntimeCall::Tick, &[], None));
        self.asm.mov(Dword, count, Memory::absolute(counter));
        self.asm.alu(Alu::Add, Dword, count, 1);
        self.asm.mov(Dword, Memory::absolute(counter), count);
        self.asm.alu(Alu::Cmp, Dword, count, Memory::absolute(counter + COUNTER_LIMIT_OFFSET));
        self.asm.jump_if(Condition::AboveOrEqual, slow);
        self.check_stack_limit(slow);
        self.asm.bind(done);
    }

    pub(super) fn count(&mut self, counter: i32) {
        self.asm.op(Code::Inc_rm32, Dword, &[Memory::absolute(counter).into()]);
    }

    pub(super) fn count_class(&mut self, profile: i32, object: Id, class: Id) {
        let (object, class, thread) = (self.gpr(object), self.gpr(class), self.layout.thread);
        let (slow, done) = self.detour(move |this| {
            this.asm.mov(Dword, R15.at(thread.call_arguments), class);
            this.asm.mov(Dword, R15.at(thread.call_arguments + 8), profile);
            this.asm.call(R15.at(thread.count_class_stub));
        });
        if let ir::Op::CountClass { may_be_null: true, .. } = self.graph.op(self.node()) {
            self.asm.mov(Dword, class, object);
            self.asm.test(Dword, object, object);
            self.asm.jump_if(Condition::Equal, slow);
        }
        self.asm.mov(Dword, class, field(object, CLASS_OFFSET));
        self.asm.alu(Alu::Cmp, Dword, class, Memory::absolute(profile + FIRST_CLASS_OFFSET));
        self.asm.jump_if(Condition::NotEqual, slow);
        self.count(profile + FIRST_COUNT_OFFSET);
        self.asm.bind(done);
    }

    pub(super) fn monitor_enter(&mut self, id: Id, temporary: Id) {
        let (object, top, lock_top) = (self.gpr(id), self.gpr(temporary), R15.at(self.layout.thread.lock_top));
        let (pushed, done) = (self.asm.label(), self.asm.label());
        let is_nested = self.slow_path(move |this| {
            // One store, since the exit's load could not be forwarded from two.
            this.asm.op(Code::Bts_rm64_imm8, Qword, &[object.into(), 32.into()]);
            this.asm.mov(Qword, top.at(0), object);
            this.asm.op(Code::Btr_rm64_imm8, Qword, &[object.into(), 32.into()]);
            this.asm.jump(pushed);
        });
        let was_locked = self.slow_path(move |this| {
            this.runtime(RuntimeCall::MonitorEnter, &[Source::Operand(id)], None);
            this.asm.jump(done);
        });
        self.asm.mov(Qword, top, lock_top);
        self.asm.alu(Alu::Cmp, Dword, top.at(-LOCK_ENTRY), object);
        self.asm.jump_if(Condition::Equal, is_nested);
        self.asm.locked(
            Code::Bts_rm32_imm8,
            Dword,
            &[field(object, MARK_OFFSET).into(), (LOCKED.ilog2() as i32).into()],
        );
        self.asm.jump_if(Condition::Below, was_locked);
        self.asm.mov(Qword, top.at(0), object);
        self.asm.bind(pushed);
        self.asm.alu(Alu::Add, Qword, top, LOCK_ENTRY);
        self.asm.mov(Qword, lock_top, top);
        self.asm.bind(done);
    }

    pub(super) fn monitor_exit(&mut self, id: Id, temporary: Id) {
        let (object, top, lock_top) = (self.gpr(id), self.gpr(temporary), R15.at(self.layout.thread.lock_top));
        let (wake, done) =
            self.detour(move |this| this.runtime(RuntimeCall::WakeContender, &[Source::Operand(id)], None));
        let not_outermost = self.slow_path(move |this| {
            let other = this.asm.label();
            this.asm.alu(Alu::Cmp, Dword, top.at(0), object);
            this.asm.jump_if(Condition::NotEqual, other);
            this.asm.alu(Alu::Cmp, Dword, top.at(4), 1);
            this.asm.jump_if(Condition::NotEqual, other);
            this.asm.mov(Qword, lock_top, top);
            this.asm.jump(done);
            this.asm.bind(other);
            this.runtime(RuntimeCall::MonitorExit, &[Source::Operand(id)], None);
            this.asm.jump(done);
        });
        self.asm.mov(Qword, top, lock_top);
        self.asm.alu(Alu::Sub, Qword, top, LOCK_ENTRY);
        self.asm.alu(Alu::Cmp, Qword, top.at(0), object);
        self.asm.jump_if(Condition::NotEqual, not_outermost);
        self.asm.mov(Qword, lock_top, top);
        // The bit is set, so subtracting it clears it.
        self.asm.mov(Dword, top, -(LOCKED as i32));
        self.asm.locked(Code::Xadd_rm32_r32, Dword, &[field(object, MARK_OFFSET).into(), top.into()]);
        self.asm.test(Byte, top, CONTENDED as i32);
        self.asm.jump_if(Condition::NotEqual, wake);
        self.asm.bind(done);
    }
}
