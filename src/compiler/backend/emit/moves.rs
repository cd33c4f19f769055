//! Moves, loads, stores and atomic operations.

use iced_x86::Code;

use super::Emitter;
use crate::classfile::Kind;
use crate::compiler::backend::assembler::{Alu, Condition, Gpr, Memory, Operand, RAX, RSP, Width};
use crate::compiler::backend::lir::{Move, Place, Register, Type};
use crate::compiler::backend::op::{Address, Id, Source};

impl Emitter<'_> {
    /// May change the flags only if the source is a constant.
    pub(super) fn transfer(&mut self, Move { to, from, ty }: Move) {
        let width = ty.width();
        match (to, from, self.constant_bits(from)) {
            _ if to == from => {}
            (Place::Register(to), _, Some(0)) if ty.is_floating() => {
                let to = self.locate(Place::Register(to));
                self.asm.op(Code::Xorps_xmm_xmmm128, width, &[to, to]);
            }
            (Place::Register(to), _, Some(0)) => self.asm.alu(Alu::Xor, Width::Dword, Gpr(to.0), Gpr(to.0)),
            (Place::Register(to), _, Some(bits)) if !ty.is_floating() => self.asm.mov_constant(Gpr(to.0), bits as i64),
            (Place::Register(to), ..) => {
                let from = self.locate(from);
                self.fill(to, from, ty);
            }
            (Place::Stack(offset), Place::Register(_), _) => {
                let from = self.locate(from);
                self.write(width, RSP.at(offset), from);
            }
            (Place::Stack(offset), _, Some(bits)) if width == Width::Dword || i32::try_from(bits as i64).is_ok() => {
                self.asm.mov(width, RSP.at(offset), bits as i32);
            }
            (Place::Stack(offset), ..) => {
                // From memory to memory with no register to spare: borrow one, in System V's red zone.
                let (from, saved) = (self.locate(from), RSP.at(-8));
                self.asm.mov(Width::Qword, saved, RAX);
                self.asm.mov(width, RAX, from);
                self.asm.mov(width, RSP.at(offset), RAX);
                self.asm.mov(Width::Qword, RAX, saved);
            }
            (Place::Constant(_), ..) => panic!("{} writes to a constant", self.node()),
        }
    }

    /// Puts an operand's value in a register.
    pub(super) fn fetch(&mut self, to: impl Into<Register>, from: Id) {
        self.transfer(Move { to: Place::Register(to.into()), from: self.place(from), ty: self.ty(from) });
    }

    /// Gives a result the value that an instruction left in a particular register.
    pub(super) fn deliver(&mut self, to: Id, from: impl Into<Register>) {
        self.transfer(Move { to: self.place(to), from: Place::Register(from.into()), ty: self.ty(to) });
    }

    /// From a register of the same bank, or from memory.
    pub(super) fn fill(&mut self, to: Register, from: Operand, ty: Type) {
        let (to, width) = (self.locate(Place::Register(to)), ty.width());
        match from {
            _ if to == from => {}
            _ if !ty.is_floating() => self.asm.mov(width, to, from),
            Operand::Register(_) => self.asm.op(Code::Movaps_xmm_xmmm128, width, &[to, from]),
            _ => self.asm.op(width.pick(Code::Movss_xmm_xmmm32, Code::Movsd_xmm_xmmm64), width, &[to, from]),
        }
    }

    fn write(&mut self, width: Width, to: Memory, from: Operand) {
        match from {
            Operand::Register(_) => {
                self.asm.op(width.pick(Code::Movss_xmmm32_xmm, Code::Movsd_xmmm64_xmm), width, &[to.into(), from]);
            }
            Operand::Immediate(value) if width == Width::Byte => self.asm.mov(width, to, i32::from(value as i8)),
            Operand::Immediate(value) if width == Width::Word => self.asm.mov(width, to, i32::from(value as i16)),
            _ => self.asm.mov(width, to, from),
        }
    }

    pub(super) fn load(&mut self, kind: Kind, to: Id, from: Source) {
        let from = self.source(from);
        let code = match kind {
            Kind::Boolean => Code::Movzx_r32_rm8,
            Kind::Byte => Code::Movsx_r32_rm8,
            Kind::Char => Code::Movzx_r32_rm16,
            Kind::Short => Code::Movsx_r32_rm16,
            Kind::Int if self.ty(to) == Type::Long => Code::Movsxd_r64_rm32,
            _ => return self.fill(self.register(to), from, self.ty(to)),
        };
        self.asm.op(code, Width::of(kind), &[self.gpr(to).sized(self.width(to)).into(), from]);
    }

    pub(super) fn store(&mut self, kind: Kind, to: Address, from: Source) {
        let from = self.source(from);
        self.write(Width::of(kind), self.memory(to), from);
    }

    pub(super) fn copy(&mut self, to: Id, from: Id) {
        let (width, to_type, from_type) = (self.width(to).min(self.width(from)), self.ty(to), self.ty(from));
        let (target, source) = (self.operand(to), self.operand(from));
        let code = match (to_type.is_floating(), source) {
            (true, Operand::General(_)) => width.pick(Code::Movd_xmm_rm32, Code::Movq_xmm_rm64),
            (false, Operand::Register(_)) => width.pick(Code::Movd_rm32_xmm, Code::Movq_rm64_xmm),
            (true, _) => return self.fill(self.register(to), source, to_type),
            (false, _) if target == source && width == from_type.width() => return,
            (false, _) => return self.asm.mov(width, target, source),
        };
        self.asm.op(code, width, &[target, source]);
    }

    pub(super) fn compare_exchange(&mut self, answers_flag: bool, to: Id, address: Address, expected: Id, new: Id) {
        let width = self.width(new);
        self.fetch(RAX, expected);
        let code = width.pick(Code::Cmpxchg_rm32_r32, Code::Cmpxchg_rm64_r64);
        self.asm.locked(code, width, &[self.memory(address).into(), self.gpr(new).into()]);
        if answers_flag { self.set_flag(Condition::Equal, self.gpr(to)) } else { self.deliver(to, RAX) }
    }

    pub(super) fn exchange(&mut self, adds: bool, to: Id, address: Address, value: Id) {
        let (width, operands) = (self.width(to), [self.memory(address).into(), self.gpr(to).into()]);
        self.fetch(self.gpr(to), value);
        if adds {
            self.asm.locked(width.pick(Code::Xadd_rm32_r32, Code::Xadd_rm64_r64), width, &operands);
        } else {
            self.asm.op(width.pick(Code::Xchg_rm32_r32, Code::Xchg_rm64_r64), width, &operands);
        }
    }
}
