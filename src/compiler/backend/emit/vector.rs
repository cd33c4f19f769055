//! Vector loops, in AVX2. Each clobbers all vector registers, and clears their upper halves when it ends.

use iced_x86::Code::{self, *};
use iced_x86::{IcedError, Instruction, MemoryOperand, Register};

use super::Emitter;
use crate::classfile::Kind;
use crate::compiler::backend::assembler::{Alu, Condition, Gpr, Width};
use crate::compiler::backend::op::Id;
use crate::compiler::ir::kernel::{Kernel, Lanewise, Reduction, Step};

const SCRATCH: u8 = 15;

fn ymm(number: u8) -> Register {
    Register::YMM0 + u32::from(number)
}

fn xmm(number: u8) -> Register {
    Register::XMM0 + u32::from(number)
}

/// Chooses by bytes, shorts, ints, longs, floats or doubles.
fn by_lane(kind: Kind, codes: [Code; 6]) -> Code {
    codes[kind.size_shift() as usize + if kind.is_floating() { 2 } else { 0 }]
}

/// The instruction, and the predicate if it is a floating-point comparison.
#[rustfmt::skip]
fn binary(op: Lanewise, kind: Kind) -> (Code, Option<u32>) {
    const COMPARE: [Code; 2] = [VEX_Vcmpps_ymm_ymm_ymmm256_imm8, VEX_Vcmppd_ymm_ymm_ymmm256_imm8];
    let (integers, [float, double], predicate) = match op {
        Lanewise::Add => (
            [VEX_Vpaddb_ymm_ymm_ymmm256, VEX_Vpaddw_ymm_ymm_ymmm256, VEX_Vpaddd_ymm_ymm_ymmm256, VEX_Vpaddq_ymm_ymm_ymmm256],
            [VEX_Vaddps_ymm_ymm_ymmm256, VEX_Vaddpd_ymm_ymm_ymmm256], None,
        ),
        Lanewise::Sub => (
            [VEX_Vpsubb_ymm_ymm_ymmm256, VEX_Vpsubw_ymm_ymm_ymmm256, VEX_Vpsubd_ymm_ymm_ymmm256, VEX_Vpsubq_ymm_ymm_ymmm256],
            [VEX_Vsubps_ymm_ymm_ymmm256, VEX_Vsubpd_ymm_ymm_ymmm256], None,
        ),
        Lanewise::Mul => (
            [INVALID, VEX_Vpmullw_ymm_ymm_ymmm256, VEX_Vpmulld_ymm_ymm_ymmm256, INVALID],
            [VEX_Vmulps_ymm_ymm_ymmm256, VEX_Vmulpd_ymm_ymm_ymmm256], None,
        ),
        Lanewise::Div => ([INVALID; 4], [VEX_Vdivps_ymm_ymm_ymmm256, VEX_Vdivpd_ymm_ymm_ymmm256], None),
        Lanewise::And => ([VEX_Vpand_ymm_ymm_ymmm256; 4], [VEX_Vandps_ymm_ymm_ymmm256; 2], None),
        Lanewise::Or => ([VEX_Vpor_ymm_ymm_ymmm256; 4], [VEX_Vorps_ymm_ymm_ymmm256; 2], None),
        Lanewise::Xor => ([VEX_Vpxor_ymm_ymm_ymmm256; 4], [VEX_Vxorps_ymm_ymm_ymmm256; 2], None),
        Lanewise::Shl => ([INVALID, INVALID, VEX_Vpsllvd_ymm_ymm_ymmm256, VEX_Vpsllvq_ymm_ymm_ymmm256], [INVALID; 2], None),
        Lanewise::UShr => ([INVALID, INVALID, VEX_Vpsrlvd_ymm_ymm_ymmm256, VEX_Vpsrlvq_ymm_ymm_ymmm256], [INVALID; 2], None),
        Lanewise::Shr => ([VEX_Vpsravd_ymm_ymm_ymmm256; 4], [INVALID; 2], None),
        Lanewise::Min => ([VEX_Vpminsd_ymm_ymm_ymmm256; 4], [INVALID; 2], None),
        Lanewise::Max => ([VEX_Vpmaxsd_ymm_ymm_ymmm256; 4], [INVALID; 2], None),
        Lanewise::Equal => (
            [VEX_Vpcmpeqb_ymm_ymm_ymmm256, VEX_Vpcmpeqw_ymm_ymm_ymmm256, VEX_Vpcmpeqd_ymm_ymm_ymmm256, VEX_Vpcmpeqq_ymm_ymm_ymmm256],
            COMPARE, Some(0x00),
        ),
        Lanewise::Greater => (
            [VEX_Vpcmpgtb_ymm_ymm_ymmm256, VEX_Vpcmpgtw_ymm_ymm_ymmm256, VEX_Vpcmpgtd_ymm_ymm_ymmm256, VEX_Vpcmpgtq_ymm_ymm_ymmm256],
            COMPARE, Some(0x1e),
        ),
        Lanewise::GreaterOrEqual => ([INVALID; 4], COMPARE, Some(0x1d)),
    };
    let [byte, short, int, long] = integers;
    (by_lane(kind, [byte, short, int, long, float, double]), predicate.filter(|_| kind.is_floating()))
}

/// Widens lanes. The first form fills 16 bytes, and the second 32.
fn widening(from: Kind, to: Kind) -> [Code; 2] {
    match (from, to) {
        (Kind::Int, Kind::Float) => [VEX_Vcvtdq2ps_xmm_xmmm128, VEX_Vcvtdq2ps_ymm_ymmm256],
        (Kind::Int, Kind::Double) => [VEX_Vcvtdq2pd_xmm_xmmm64, VEX_Vcvtdq2pd_ymm_xmmm128],
        (Kind::Boolean | Kind::Byte, Kind::Short) => [VEX_Vpmovsxbw_xmm_xmmm64, VEX_Vpmovsxbw_ymm_xmmm128],
        (Kind::Boolean | Kind::Byte, Kind::Int) => [VEX_Vpmovsxbd_xmm_xmmm32, VEX_Vpmovsxbd_ymm_xmmm64],
        (Kind::Char, _) => [VEX_Vpmovzxwd_xmm_xmmm64, VEX_Vpmovzxwd_ymm_xmmm128],
        (Kind::Short, _) => [VEX_Vpmovsxwd_xmm_xmmm64, VEX_Vpmovsxwd_ymm_xmmm128],
        _ => [VEX_Vpmovsxdq_xmm_xmmm64, VEX_Vpmovsxdq_ymm_xmmm128],
    }
}

/// A load and a store of 4, 8, 16 or 32 bytes.
const MOVES: [[Code; 2]; 4] = [
    [VEX_Vmovd_xmm_rm32, VEX_Vmovd_rm32_xmm],
    [VEX_Vmovq_xmm_xmmm64, VEX_Vmovq_xmmm64_xmm],
    [VEX_Vmovdqu_xmm_xmmm128, VEX_Vmovdqu_xmmm128_xmm],
    [VEX_Vmovdqu_ymm_ymmm256, VEX_Vmovdqu_ymmm256_ymm],
];

struct Loop<'k> {
    kernel: &'k Kernel,
    registers: Vec<u8>,
    inputs: Vec<Gpr>,
    index: Gpr,
}

impl Loop<'_> {
    /// The load and store for the lanes of a step, and its register as they take it.
    fn sized(&self, step: usize) -> ([Code; 2], Register) {
        let bytes = self.kernel.lanes << self.kernel.steps[step].1.size_shift();
        (MOVES[bytes.ilog2() as usize - 2], if bytes > 16 { ymm } else { xmm }(self.registers[step]))
    }

    fn element(&self, input: usize, kind: Kind) -> MemoryOperand {
        let [base, index] = [self.inputs[input], self.index].map(|register| register.sized(Width::Qword));
        MemoryOperand::with_base_index_scale(base, index, 1 << kind.size_shift())
    }

    fn instruction(&self, index: usize) -> Result<Instruction, IcedError> {
        let ((step, kind), whole) = (self.kernel.steps[index], |vector: usize| ymm(self.registers[vector]));
        let ([load, _], to) = self.sized(index);
        match step {
            Step::Broadcast { .. } | Step::Accumulator { .. } => unreachable!("these come before the loop"),
            Step::Load { input, from } if from.size_shift() == kind.size_shift() => {
                Instruction::with2(load, to, self.element(input, from))
            }
            Step::Load { input, from } => {
                Instruction::with2(widening(from, kind)[usize::from(to.is_ymm())], to, self.element(input, from))
            }
            Step::Store { input, value } => {
                let ([_, store], from) = self.sized(value);
                Instruction::with2(store, self.element(input, kind), from)
            }
            Step::Binary(op, x, y) => match binary(op, kind) {
                (code, Some(predicate)) => Instruction::with4(code, whole(index), whole(x), whole(y), predicate),
                (code, None) => Instruction::with3(code, whole(index), whole(x), whole(y)),
            },
            Step::SquareRoot(x) => {
                let code = if kind == Kind::Float { VEX_Vsqrtps_ymm_ymmm256 } else { VEX_Vsqrtpd_ymm_ymmm256 };
                Instruction::with2(code, whole(index), whole(x))
            }
            Step::Convert(x) => {
                let from = if kind == Kind::Float { whole(x) } else { xmm(self.registers[x]) };
                Instruction::with2(widening(self.kernel.steps[x].1, kind)[1], whole(index), from)
            }
            Step::Blend { mask, if_set, if_clear } => Instruction::with4(
                VEX_Vpblendvb_ymm_ymm_ymmm256_ymm,
                whole(index),
                whole(if_clear),
                whole(if_set),
                whole(mask),
            ),
        }
    }
}

impl Emitter<'_> {
    pub(super) fn vector_loop(&mut self, kernel: &Kernel, inputs: &[Id], index: Id, to: Option<Id>) {
        let registers = kernel.registers().expect("the vectorizer has checked");
        let plan = Loop {
            kernel,
            registers,
            inputs: inputs.iter().map(|&input| self.gpr(input)).collect(),
            index: self.gpr(index),
        };
        for (&(step, kind), &register) in kernel.steps.iter().zip(&plan.registers) {
            if let Step::Broadcast { input } | Step::Accumulator { input } = step {
                let codes = [
                    VEX_Vpbroadcastb_ymm_xmmm8,
                    VEX_Vpbroadcastw_ymm_xmmm16,
                    VEX_Vpbroadcastd_ymm_xmmm32,
                    VEX_Vpbroadcastq_ymm_xmmm64,
                ];
                self.vector(Instruction::with2(
                    VEX_Vmovq_xmm_rm64,
                    xmm(register),
                    plan.inputs[input].sized(Width::Qword),
                ));
                self.vector(Instruction::with2(codes[kind.size_shift() as usize], ymm(register), xmm(register)));
            }
        }
        let (top, test) = (self.asm.label(), self.asm.label());
        self.asm.mov_constant(plan.index, 0);
        self.asm.jump(test);
        self.asm.align(32, 31);
        self.asm.bind(top);
        for step in (0..kernel.steps.len()).filter(|&step| !kernel.steps[step].0.is_before_loop()) {
            self.vector(plan.instruction(step));
        }
        if let Some(Reduction { accumulator, next, .. }) = kernel.reduction {
            self.vector(Instruction::with2(
                VEX_Vmovdqa_ymm_ymmm256,
                ymm(plan.registers[accumulator]),
                ymm(plan.registers[next]),
            ));
        }
        self.asm.alu(Alu::Add, Width::Qword, plan.index, kernel.lanes as i32);
        self.asm.bind(test);
        self.asm.alu(Alu::Cmp, Width::Qword, plan.index, plan.inputs[0]);
        self.asm.jump_if(Condition::Below, top);
        kernel.reduction.zip(to).inspect(|&(reduction, to)| self.fold_lanes(&plan, reduction, self.gpr(to)));
        self.vector(Ok(Instruction::with(VEX_Vzeroupper)));
    }

    /// Combines the upper half of the lanes with the lower, until one is left.
    fn fold_lanes(&mut self, plan: &Loop, reduction: Reduction, to: Gpr) {
        let (register, kind) = (plan.registers[reduction.accumulator], plan.kernel.steps[reduction.accumulator].1);
        let bytes = plan.kernel.lanes << kind.size_shift();
        for half in [16, 8, 4].into_iter().filter(|&half| half < bytes && half >= 1 << kind.size_shift()) {
            self.vector(match half {
                16 => Instruction::with3(VEX_Vextracti128_xmmm128_ymm_imm8, xmm(SCRATCH), ymm(register), 1u32),
                _ => Instruction::with3(VEX_Vpsrldq_xmm_xmm_imm8, xmm(SCRATCH), xmm(register), half),
            });
            self.vector(Instruction::with3(binary(reduction.op, kind).0, ymm(register), ymm(register), ymm(SCRATCH)));
        }
        let width = Width::of(kind);
        self.vector(Instruction::with2(
            width.pick(VEX_Vmovd_rm32_xmm, VEX_Vmovq_rm64_xmm),
            to.sized(width),
            xmm(register),
        ));
    }

    fn vector(&mut self, instruction: Result<Instruction, IcedError>) {
        self.asm.emit(&instruction.expect("the operands fit the instruction"));
    }
}
