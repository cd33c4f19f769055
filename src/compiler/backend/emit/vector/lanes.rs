//! The steps that must keep to some of the lanes: those that have a round, and those in a mask.
//!
//! AVX-512 gives each a mask register. With AVX2 a partial pass loads whole registers, computes rubbish in the lanes
//! without a round, and keeps that from its effects.

// iced has an instruction called `Into`.
use std::convert::Into;

use iced_x86::Code;
use iced_x86::Mnemonic::{self, *};

use super::steps::{broadcasting, by_size, sized};
use super::{ACTIVE, VectorLoop};
use crate::classfile::Kind;
use crate::compiler::backend::assembler::{Alu, Condition, Label, Lanes, Memory, Operand, RSP, Shift, Width};
use crate::compiler::ir::kernel::Vector;

/// From `rsp` to a copy of a vector. Signal handlers leave the 128 bytes below it alone.
const COPY: i32 = -32;

impl VectorLoop<'_> {
    pub(super) fn load(&mut self, step: Vector) {
        let (to, from) = (self.register(step), self.memory(step).into());
        let is_masked = self.is_partial && self.has_masks();
        self.transfer(step, if is_masked { Lanes::Zeroing(ACTIVE) } else { Lanes::All }, [to, from]);
        // What lies past an array is often a denormal number, which is slow to compute with.
        if self.has_rubbish() && self.kernel.steps[step].1.is_floating() {
            self.read_active(Vandps, &[to, to], step);
        }
    }

    pub(super) fn store(&mut self, step: Vector, value: Vector) {
        if self.has_rubbish() {
            return self.store_in_pieces(step, value);
        }
        let lanes = if self.is_partial { Lanes::Only(ACTIVE) } else { Lanes::All };
        self.transfer(step, lanes, [self.memory(step).into(), self.register(value)]);
    }

    /// Storing the old values back in the other lanes could undo another thread's store.
    pub(super) fn store_if(&mut self, step: Vector, value: Vector, mask: Vector, is_rare: bool) {
        let (to, from) = (self.memory(step).into(), self.register(value));
        if self.has_masks() {
            return self.transfer(step, Lanes::Only(self.mask_register(mask)), [to, from]);
        }
        if self.kernel.steps[step].1.size_shift() < 2 {
            return self.store_one_by_one(step, value, mask);
        }
        // This store takes as long as a dozen others on some processors. A long's mask also serves its two halves.
        let (mask, done) = (self.without_rubbish(mask), self.asm.label());
        if is_rare {
            self.op(Vptest, &[mask, mask]);
            self.asm.jump_if(Condition::Equal, done);
        }
        self.op(Vpmaskmovd, &[to, mask, from]);
        self.asm.bind(done);
    }

    pub(super) fn update(&mut self, accumulator: Vector, value: Vector) {
        let (to, from) = (self.register(accumulator), self.register(value));
        if self.has_rubbish() {
            let active = self.spare(accumulator);
            self.read_active(Vmovups, &[active], accumulator);
            return self.op(Vpblendvb, &[to, to, from, active]);
        }
        self.transfer(accumulator, if self.is_partial { Lanes::Only(ACTIVE) } else { Lanes::All }, [to, from]);
    }

    /// Moves a mask to `scratch`, where AVX2 has a bit for each byte.
    pub(super) fn take_bits(&mut self, mask: Vector) {
        let from = self.without_rubbish(mask);
        self.op(if self.has_masks() { Kmovq } else { Vpmovmskb }, &[self.scratch.into(), from]);
    }

    pub(super) fn divide_by_bits_per_lane(&mut self, mask: Vector) {
        if let (false, count @ 1..) = (self.has_masks(), self.kernel.steps[mask].1.size_shift()) {
            self.asm.shift(Shift::UnsignedRight, Width::Dword, self.scratch, count);
        }
    }

    /// Gives an instruction a last operand in a table, one place further on for each lane without a round.
    pub(super) fn read_table(&mut self, mnemonic: Mnemonic, operands: &[Operand], table: Label, kind: Kind) {
        if !self.is_partial {
            return self.op(mnemonic, &[operands, &[table.into()]].concat());
        }
        let (shift, count) = (kind.size_shift(), [self.count.into()]);
        let place = self.scratch.at((self.kernel.lanes << shift) as i32).indexed(self.count, shift as u8);
        self.asm.lea(Width::Qword, self.scratch, table);
        self.asm.op(Code::Neg_rm64, Width::Qword, &count);
        self.op(mnemonic, &[operands, &[place.into()]].concat());
        self.asm.op(Code::Neg_rm64, Width::Qword, &count);
    }

    /// The last operand is the mask of the lanes that have a round, in the size of this step's.
    fn read_active(&mut self, mnemonic: Mnemonic, operands: &[Operand], step: Vector) {
        let kind = self.kernel.steps[step].1;
        let table = self.table(kind, (0..self.kernel.lanes).map(|_| -1));
        self.read_table(mnemonic, operands, table, kind);
    }

    fn has_rubbish(&self) -> bool {
        self.is_partial && !self.has_masks()
    }

    /// A mask that does not fill its register has rubbish on every pass.
    fn without_rubbish(&mut self, mask: Vector) -> Operand {
        if self.has_masks() || !self.is_partial && self.bytes(mask) >= 16 {
            return self.register(mask);
        }
        self.read_active(Vandps, &[self.spare(mask), self.register(mask)], mask);
        self.spare(mask)
    }

    /// Moves just the bytes that the step's lanes take.
    fn transfer(&mut self, step: Vector, lanes: Lanes, operands: [Operand; 2]) {
        let mnemonic = match (lanes, self.bytes(step)) {
            (Lanes::All, 4) => Vmovd,
            (Lanes::All, 8) => Vmovq,
            (Lanes::All, _) => Vmovups,
            _ => by_size(self.kernel.steps[step].1, [Vmovdqu8, Vmovdqu16, Vmovdqu32, Vmovdqu64]),
        };
        self.asm.vector(mnemonic, lanes, &operands);
    }

    /// AVX2 has no masked store of bytes or shorts. A loop over the mask's bits still saves a branch for each round.
    fn store_one_by_one(&mut self, step: Vector, value: Vector, mask: Vector) {
        let (kind, [next, done]) = (self.kernel.steps[step].1, [(); 2].map(|()| self.asm.label()));
        let (bits, start, offset, lane) = (self.scratch, self.last, self.count, sized(self.kernel.level.scratch(), 16));
        let borrowed = [(start, COPY - 8), (offset, COPY - 16)];
        self.take_bits(mask);
        self.asm.test(Width::Dword, bits, bits);
        self.asm.jump_if(Condition::Equal, done);
        self.op(Vmovups, &[RSP.at(COPY).into(), self.register(value)]);
        borrowed.iter().for_each(|&(register, slot)| self.asm.mov(Width::Qword, RSP.at(slot), register));
        self.asm.lea(Width::Qword, start, self.memory(step));
        self.asm.bind(next);
        self.asm.op(Code::Tzcnt_r32_rm32, Width::Dword, &[offset.into(), bits.into()]);
        self.op(broadcasting(kind), &[lane, RSP.at(COPY).indexed(offset, 0).into()]);
        self.store_piece(kind.size_shift(), start.at(0).indexed(offset, 0), lane);
        (0..1 << kind.size_shift())
            .for_each(|_| self.asm.op(Code::VEX_Blsr_r32_rm32, Width::Dword, &[bits.into(), bits.into()]));
        self.asm.jump_if(Condition::NotEqual, next);
        borrowed.iter().for_each(|&(register, slot)| self.asm.mov(Width::Qword, register, RSP.at(slot)));
        self.asm.bind(done);
    }

    /// Stores `count` lanes as two pieces that may overlap, of the largest power of two that fits.
    fn store_in_pieces(&mut self, step: Vector, value: Vector) {
        let (shift, done) = (self.kernel.steps[step].1.size_shift(), self.asm.label());
        let (start, copy) = (self.memory(step), RSP.at(COPY));
        let [first, last] = [self.kernel.registers[value], self.kernel.level.scratch()].map(|number| sized(number, 16));
        self.op(Vmovups, &[copy.into(), self.register(value)]);
        self.asm.lea(Width::Qword, self.scratch, start);
        for piece in (shift + 1..self.bytes(step).ilog2()).rev() {
            let (smaller, count) = (self.asm.label(), self.count);
            let end_of = |from: Memory| {
                Memory { displacement: from.displacement - (1 << piece), ..from }.indexed(count, shift as u8)
            };
            self.asm.alu(Alu::Cmp, Width::Dword, self.count, 1 << (piece - shift));
            self.asm.jump_if(Condition::Less, smaller);
            let load = [Kind::Byte, Kind::Short, Kind::Int, Kind::Long]
                .get(piece as usize)
                .map_or(Vmovups, |&kind| broadcasting(kind));
            self.op(load, &[last, end_of(copy).into()]);
            self.store_piece(piece, start, first);
            self.store_piece(piece, end_of(self.scratch.at(0)), last);
            self.asm.jump(done);
            self.asm.bind(smaller);
        }
        self.store_piece(shift, start, first);
        self.asm.bind(done);
    }

    fn store_piece(&mut self, size_shift: u32, to: Memory, from: Operand) {
        match size_shift as usize {
            shift @ ..2 => self.op([Vpextrb, Vpextrw][shift], &[to.into(), from, 0.into()]),
            shift => self.op([Vmovd, Vmovq, Vmovups][shift - 2], &[to.into(), from]),
        }
    }
}
