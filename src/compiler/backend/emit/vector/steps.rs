//! The instructions for each step of a kernel.

// iced has an instruction called `Into`.
use std::convert::Into;

use iced_x86::Mnemonic::{self, *};
use iced_x86::{Code, Register};

use super::{ACTIVE, VectorLoop};
use crate::classfile::Kind;
use crate::compiler::backend::assembler::{self, Alu, Condition, Gpr, Lanes, Operand, Width};
use crate::compiler::ir::kernel::{Lanewise, Level, Relation, Step, Unary, Vector};

/// Chooses by bytes, shorts, ints, longs, floats or doubles.
fn by_kind(kind: Kind, mnemonics: [Mnemonic; 6]) -> Mnemonic {
    mnemonics[kind.size_shift() as usize + if kind.is_floating() { 2 } else { 0 }]
}

pub(super) fn by_size(kind: Kind, mnemonics: [Mnemonic; 4]) -> Mnemonic {
    mnemonics[kind.size_shift() as usize]
}

pub(super) fn broadcasting(kind: Kind) -> Mnemonic {
    by_size(kind, [Vpbroadcastb, Vpbroadcastw, Vpbroadcastd, Vpbroadcastq])
}

fn binary(op: Lanewise, kind: Kind) -> Mnemonic {
    let mnemonics = match op {
        Lanewise::Add => [Vpaddb, Vpaddw, Vpaddd, Vpaddq, Vaddps, Vaddpd],
        Lanewise::Sub => [Vpsubb, Vpsubw, Vpsubd, Vpsubq, Vsubps, Vsubpd],
        Lanewise::Mul => [INVALID, Vpmullw, Vpmulld, Vpmullq, Vmulps, Vmulpd],
        Lanewise::MulSigned => [Vpmuldq; 6],
        Lanewise::MulUnsigned => [Vpmuludq; 6],
        Lanewise::Div => [INVALID, INVALID, INVALID, INVALID, Vdivps, Vdivpd],
        // These have the same name at both levels, unlike those for integers.
        Lanewise::And => [Vandps; 6],
        Lanewise::AndNot => [Vandnps; 6],
        Lanewise::Or => [Vorps; 6],
        Lanewise::Xor => [Vxorps; 6],
        Lanewise::Shl => [INVALID, INVALID, Vpsllvd, Vpsllvq, INVALID, INVALID],
        Lanewise::Shr => [INVALID, INVALID, Vpsravd, Vpsravq, INVALID, INVALID],
        Lanewise::UShr => [INVALID, INVALID, Vpsrlvd, Vpsrlvq, INVALID, INVALID],
        Lanewise::Min => [Vpminsb, Vpminsw, Vpminsd, Vpminsq, Vminps, Vminpd],
        Lanewise::Max => [Vpmaxsb, Vpmaxsw, Vpmaxsd, Vpmaxsq, Vmaxps, Vmaxpd],
    };
    by_kind(kind, mnemonics)
}

fn conversion(from: Kind, to: Kind) -> Mnemonic {
    let to_each = match from {
        Kind::Int => [INVALID, INVALID, Vcvtdq2ps, Vcvtdq2pd],
        Kind::Long => [INVALID, INVALID, Vcvtqq2ps, Vcvtqq2pd],
        Kind::Float => [Vcvttps2dq, Vcvttps2qq, INVALID, Vcvtps2pd],
        _ => [Vcvttpd2dq, Vcvttpd2qq, Vcvtpd2ps, INVALID],
    };
    to_each[to as usize - Kind::Int as usize]
}

/// Between two sizes of integers: extending with the sign, extending with zeros, and AVX-512's truncation.
fn resizing(narrow: Kind, wide: Kind) -> [Mnemonic; 3] {
    match (narrow.size_shift(), wide.size_shift()) {
        (0, 1) => [Vpmovsxbw, Vpmovzxbw, Vpmovwb],
        (0, 2) => [Vpmovsxbd, Vpmovzxbd, Vpmovdb],
        (0, _) => [Vpmovsxbq, Vpmovzxbq, Vpmovqb],
        (1, 2) => [Vpmovsxwd, Vpmovzxwd, Vpmovdw],
        (1, _) => [Vpmovsxwq, Vpmovzxwq, Vpmovqw],
        _ => [Vpmovsxdq, Vpmovzxdq, Vpmovqd],
    }
}

/// The smallest register of this number that holds so many bytes.
pub(super) fn sized(number: u8, bytes: u32) -> Operand {
    let first = match bytes {
        ..=16 => Register::XMM0,
        32 => Register::YMM0,
        _ => Register::ZMM0,
    };
    (first + u32::from(number)).into()
}

impl VectorLoop<'_> {
    pub(super) fn step(&mut self, index: Vector) {
        let ((step, kind), to) = (self.kernel.steps[index], self.register(index));
        match step {
            Step::Broadcast { input } | Step::Accumulator { input, is_spread: true } => {
                self.broadcast(index, self.inputs[input])
            }
            Step::Accumulator { input, .. } => self.move_to_lowest_lane(index, self.inputs[input]),
            Step::LaneNumbers => {
                let table = self.table(kind, 0..self.kernel.lanes.into());
                self.op(Vmovups, &[to, table.into()]);
            }
            Step::Power(factor) => self.powers(index, factor, 0),
            Step::Weights(factor) => self.powers(index, factor, 1),
            Step::Position => self.broadcast(index, self.position.into()),
            Step::Load(_) if self.is_folded(index) => {}
            Step::Load(_) => self.load(index),
            Step::Store { value, mask: None, .. } => self.store(index, value),
            Step::Store { value, mask: Some(mask), is_rare, .. } => self.store_if(index, value, mask, is_rare),
            Step::Unary(op, x) => self.unary(op, kind, to, self.register(x)),
            Step::Binary(op, x, y) => self.op(binary(op, kind), &[to, self.register(x), self.source(y)]),
            Step::Shift(op, x, count) => {
                let mnemonics = match op {
                    Lanewise::Shl => [INVALID, Vpsllw, Vpslld, Vpsllq],
                    Lanewise::Shr => [INVALID, Vpsraw, Vpsrad, Vpsraq],
                    _ => [INVALID, Vpsrlw, Vpsrld, Vpsrlq],
                };
                self.op(by_size(kind, mnemonics), &[to, self.register(x), i32::from(count).into()]);
            }
            Step::FusedMultiplyAdd(x, y, z) => {
                let sum = self.spare(index);
                self.op(Vmovaps, &[sum, self.register(z)]);
                let mnemonic = if kind == Kind::Float { Vfmadd231ps } else { Vfmadd231pd };
                self.op(mnemonic, &[sum, self.register(x), self.register(y)]);
                self.op(Vmovaps, &[to, sum]);
            }
            Step::Resize { value, is_signed } => self.resize(index, value, is_signed),
            Step::Convert { value, from } => self.op(conversion(from, kind), &[to, self.register(value)]),
            Step::Blend { mask, if_set, if_clear } => {
                let operands = [to, self.register(if_clear), self.register(if_set), self.register(mask)];
                let mnemonic = by_size(kind, [Vpblendmb, Vpblendmw, Vpblendmd, Vpblendmq]);
                match self.has_masks() {
                    true => self.asm.vector(mnemonic, Lanes::Only(self.mask_register(mask)), &operands[..3]),
                    false => self.op(Vpblendvb, &operands),
                }
            }
            Step::UpperHalf(x, half) => {
                let (mnemonic, immediate) = match half {
                    32 => (Vextracti64x4, 1),
                    16 => (if self.has_masks() { Vextracti32x4 } else { Vextracti128 }, 1),
                    _ => (Vpsrldq, half as i32),
                };
                let registers = &self.kernel.registers;
                self.op(mnemonic, &[sized(registers[index], half), sized(registers[x], 2 * half), immediate.into()]);
            }
            Step::Compare(relation, x, y) => self.compare(relation, kind, to, self.register(x), self.register(y)),
            Step::Combine(op, x, y) => {
                let mnemonic = match op {
                    _ if !self.has_masks() => binary(op, kind),
                    Lanewise::And => Kandq,
                    Lanewise::AndNot => Kandnq,
                    _ => Korq,
                };
                self.op(mnemonic, &[to, self.register(x), self.register(y)]);
            }
            Step::Not(x) if self.has_masks() => self.op(Kandnq, &[to, self.register(x), ACTIVE.into()]),
            Step::Not(x) => {
                let ones = self.asm.table(vec![0xFF; 32]);
                self.op(Vxorps, &[to, self.register(x), ones.into()]);
            }
            Step::Stop(mask) => {
                self.take_bits(mask);
                self.asm.test(Width::Qword, self.scratch, self.scratch);
                self.asm.jump_if(Condition::NotEqual, self.stopped);
            }
            Step::Update { accumulator, value, is_total: true } => {
                self.op(Vmovaps, &[accumulator, value].map(|step| self.register(step)))
            }
            Step::Update { accumulator, value, .. } => self.update(accumulator, value),
            Step::Count(mask) => {
                self.take_bits(mask);
                self.asm.op(Code::Popcnt_r64_rm64, Width::Qword, &[self.scratch.into(), self.scratch.into()]);
                self.divide_by_bits_per_lane(mask);
                self.asm.alu(Alu::Add, Width::Qword, self.result(index), self.scratch);
            }
            Step::Extract(x) => {
                let (width, from) = (Width::of(kind), sized(self.kernel.registers[x], 16));
                self.op(width.pick(Vmovd, Vmovq), &[self.result(index).sized(width).into(), from]);
            }
        }
    }

    pub(super) fn op(&mut self, mnemonic: Mnemonic, operands: &[Operand]) {
        self.asm.vector(mnemonic, Lanes::All, operands);
    }

    pub(super) fn has_masks(&self) -> bool {
        self.kernel.level == Level::Avx512
    }

    pub(super) fn bytes(&self, step: Vector) -> u32 {
        self.kernel.lanes << self.kernel.steps[step].1.size_shift()
    }

    pub(super) fn register(&self, step: Vector) -> Operand {
        match self.kernel.has_mask_register(step) {
            true => self.mask_register(step).into(),
            false => sized(self.kernel.registers[step], self.bytes(step)),
        }
    }

    fn is_folded(&self, step: Vector) -> bool {
        !self.is_partial && self.kernel.is_foldable_load(step)
    }

    fn source(&self, step: Vector) -> Operand {
        if self.is_folded(step) { self.memory(step).into() } else { self.register(step) }
    }

    /// The scratch register, in the size of this step's.
    pub(super) fn spare(&self, step: Vector) -> Operand {
        sized(self.kernel.level.scratch(), self.bytes(step))
    }

    pub(super) fn mask_register(&self, step: Vector) -> Register {
        Register::K0 + u32::from(self.kernel.registers[step])
    }

    fn result(&self, step: Vector) -> Gpr {
        self.results[self.kernel.steps[..step].iter().filter(|(step, _)| step.is_result()).count()]
    }

    /// Lanes in the data after the code, followed by a register of zeros.
    pub(super) fn table(&mut self, kind: Kind, values: impl Iterator<Item = i64>) -> assembler::Label {
        let bytes = values.flat_map(|value| value.to_le_bytes().into_iter().take(1 << kind.size_shift()));
        self.asm.table(bytes.chain([0; 64]).collect())
    }

    fn move_to_lowest_lane(&mut self, step: Vector, from: Operand) {
        let width = if self.kernel.steps[step].1.size_shift() == 3 { Width::Qword } else { Width::Dword };
        let from = if let Operand::General(register) = from { register.sized(width).into() } else { from };
        self.op(width.pick(Vmovd, Vmovq), &[sized(self.kernel.registers[step], 16), from]);
    }

    fn broadcast(&mut self, step: Vector, from: Operand) {
        let kind = self.kernel.steps[step].1;
        let from = match from {
            Operand::General(register) if self.has_masks() => {
                register.sized(if kind.size_shift() == 3 { Width::Qword } else { Width::Dword }).into()
            }
            Operand::General(_) => {
                self.move_to_lowest_lane(step, from);
                sized(self.kernel.registers[step], 16)
            }
            _ => from,
        };
        self.op(broadcasting(kind), &[self.register(step), from]);
    }

    /// Reads a table of descending powers, from `skipped` places after the one whose exponent is the pass's count.
    fn powers(&mut self, step: Vector, factor: i64, skipped: u32) {
        let (kind, lanes) = (self.kernel.steps[step].1, self.kernel.lanes);
        let powers = (0..=lanes - skipped).rev().map(|exponent| factor.wrapping_pow(exponent));
        let (table, mnemonic) = (self.table(kind, powers), if skipped == 0 { broadcasting(kind) } else { Vmovups });
        self.read_table(mnemonic, &[self.register(step)], table, kind);
    }

    fn unary(&mut self, op: Unary, kind: Kind, to: Operand, x: Operand) {
        const NO_EXCEPTION: i32 = 8;
        let round = if self.has_masks() { Vrndscalepd } else { Vroundpd };
        match op {
            Unary::Abs => self.op(by_size(kind, [Vpabsb, Vpabsw, Vpabsd, Vpabsq]), &[to, x]),
            Unary::BitCount => self.op(Width::of(kind).pick(Vpopcntd, Vpopcntq), &[to, x]),
            Unary::LeadingZeros => self.op(Width::of(kind).pick(Vplzcntd, Vplzcntq), &[to, x]),
            Unary::SquareRoot => self.op(if kind == Kind::Float { Vsqrtps } else { Vsqrtpd }, &[to, x]),
            Unary::Rint => self.op(round, &[to, x, NO_EXCEPTION.into()]),
            Unary::Floor => self.op(round, &[to, x, (NO_EXCEPTION | 1).into()]),
            Unary::Ceil => self.op(round, &[to, x, (NO_EXCEPTION | 2).into()]),
        }
    }

    fn resize(&mut self, step: Vector, value: Vector, is_signed: bool) {
        let ([to, from], operands) =
            ([step, value].map(|step| self.kernel.steps[step].1), [self.register(step), self.source(value)]);
        if from.size_shift() < to.size_shift() {
            return self.op(resizing(from, to)[usize::from(!is_signed)], &operands);
        }
        if self.has_masks() {
            return self.op(resizing(to, from)[2], &operands);
        }
        // A shuffle stays within each half of the register. It puts the low bytes where they belong, and clears the rest.
        const CLEAR: u8 = 0x80;
        let (mut shuffle, size) = (vec![CLEAR; 32], 1 << to.size_shift());
        for byte in 0..self.bytes(step) as usize {
            let source = ((byte / size) << from.size_shift()) + byte % size;
            shuffle[source / 16 * 16 + byte] = source as u8 % 16;
        }
        let (shuffle, spare, bytes) = (self.asm.table(shuffle), self.kernel.level.scratch(), self.bytes(value));
        let shuffled = sized(self.kernel.registers[step], bytes);
        self.op(Vpshufb, &[shuffled, operands[1], shuffle.into()]);
        if bytes > 16 {
            self.op(Vextracti128, &[sized(spare, 16), shuffled, 1.into()]);
            self.op(Vpor, &[operands[0], operands[0], sized(spare, 16)]);
        }
    }

    fn compare(&mut self, relation: Relation, kind: Kind, to: Operand, x: Operand, y: Operand) {
        let (mnemonic, predicate) = match relation {
            Relation::Below => (by_size(kind, [Vpcmpub, Vpcmpuw, Vpcmpud, Vpcmpuq]), 1),
            _ => (by_kind(kind, [Vpcmpb, Vpcmpw, Vpcmpd, Vpcmpq, Vcmpps, Vcmppd]), relation as i32),
        };
        match relation {
            _ if self.has_masks() => self.asm.vector(mnemonic, Lanes::Only(ACTIVE), &[to, x, y, predicate.into()]),
            _ if kind.is_floating() => self.op(mnemonic, &[to, x, y, predicate.into()]),
            Relation::Equal => self.op(by_size(kind, [Vpcmpeqb, Vpcmpeqw, Vpcmpeqd, Vpcmpeqq]), &[to, x, y]),
            _ => self.op(by_size(kind, [Vpcmpgtb, Vpcmpgtw, Vpcmpgtd, Vpcmpgtq]), &[to, y, x]),
        }
    }
}
