//! The loop around a kernel's steps.
//!
//! Full passes run while they fit. A second copy of the steps, under a mask, makes the rounds that are left, and also
//! those before the first aligned address and those before a stop.

mod lanes;
mod steps;

use iced_x86::{Code, Mnemonic, Register};

use super::Emitter;
use crate::compiler::backend::assembler::{
    Alu, Assembler, Condition, Gpr, Label, Memory, Operand, Shift, Width::Qword,
};
use crate::compiler::backend::op::Id;
use crate::compiler::ir::kernel::{Kernel, Step, Vector};

/// With AVX-512, the lanes that have a round. Every other mask is within it.
const ACTIVE: Register = Register::K1;
/// In a long loop with a kernel this small, the test is a good part of the work.
const MOST_PAIRED_STEPS: usize = 12;

struct VectorLoop<'a> {
    asm: &'a mut Assembler,
    kernel: &'a Kernel,
    inputs: Vec<Operand>,
    results: Vec<Gpr>,
    /// That of the lowest lane, during a pass. Between passes it is how many rounds are made, negated if it descends.
    position: Gpr,
    /// The last such value from which a full pass fits.
    last: Gpr,
    /// How many rounds the pass makes.
    count: Gpr,
    scratch: Gpr,
    /// Where a pass goes with its stop's bits in `scratch`.
    stopped: Label,
    is_partial: bool,
    /// From `position` to the lowest lane. It is 0 except where passes come in pairs.
    ahead: i32,
}

impl Emitter<'_> {
    pub(super) fn vector_loop(&mut self, kernel: &Kernel, inputs: &[Id], results: &[Id], registers: [Id; 4]) {
        let inputs = inputs.iter().map(|&input| self.operand(input)).collect();
        let results = results.iter().map(|&result| self.gpr(result)).collect();
        let ([position, last, count, scratch], stopped) = (registers.map(|id| self.gpr(id)), self.asm.label());
        let asm = &mut self.asm;
        VectorLoop {
            asm,
            kernel,
            inputs,
            results,
            position,
            last,
            count,
            scratch,
            stopped,
            is_partial: false,
            ahead: 0,
        }
        .emit();
    }
}

impl VectorLoop<'_> {
    fn emit(&mut self) {
        let kernel = self.kernel;
        let [again, top, rest, partial, done] = [(); 5].map(|()| self.asm.label());
        let (lanes, fits) = match kernel.descends {
            true => (-(kernel.lanes as i32), Condition::GreaterOrEqual),
            false => (kernel.lanes as i32, Condition::LessOrEqual),
        };
        self.steps(0..kernel.epilogue, |step| step.is_before_loop() && !depends_on_count(step));
        let counts = kernel.steps.iter().filter(|(step, _)| matches!(step, Step::Count(_))).count();
        self.results[..counts].iter().chain([&self.position]).for_each(|&register| self.asm.mov_constant(register, 0));
        self.asm.mov(Qword, self.last, self.inputs[0]);
        self.negate_if_descending(self.last);
        self.asm.alu(Alu::Sub, Qword, self.last, lanes);
        if let Some(step) = kernel.aligned {
            self.asm.alu(Alu::Cmp, Qword, self.position, self.last);
            self.asm.jump_if(fits.negated(), rest);
            self.count_unaligned(step);
            self.asm.jump_if(Condition::NotEqual, partial);
        }

        self.asm.bind(again);
        self.prepare_full_passes();
        let needs_position = |&(step, _): &(Step, _)| matches!(step, Step::Position | Step::Stop(_));
        if kernel.aligned.is_some() && kernel.epilogue <= MOST_PAIRED_STEPS && !kernel.steps.iter().any(needs_position)
        {
            self.pairs_of_passes(lanes, fits);
        }
        self.asm.alu(Alu::Cmp, Qword, self.position, self.last);
        self.asm.jump_if(fits.negated(), rest);
        self.asm.align(32, 24);
        self.asm.bind(top);
        self.pass((kernel.lanes as i32).into());
        self.asm.alu(Alu::Cmp, Qword, self.position, self.last);
        self.asm.jump_if(fits, top);

        self.asm.bind(rest);
        self.asm.lea(Qword, self.count, self.last.at(lanes));
        self.asm.alu(Alu::Sub, Qword, self.count, self.position);
        self.negate_if_descending(self.count);
        self.asm.jump_if(Condition::Equal, done);
        self.asm.bind(partial);
        self.prepare_partial_pass();
        self.pass(self.count.into());
        let next = if kernel.aligned.is_some() { again } else { done };
        let stop =
            kernel.steps.iter().find_map(|&(step, _)| if let Step::Stop(mask) = step { Some(mask) } else { None });
        if stop.is_some() || next != done {
            self.asm.jump(next);
        }
        if let Some(mask) = stop {
            self.asm.bind(self.stopped);
            self.stop(mask, lanes, rest);
        }

        self.asm.bind(done);
        self.negate_if_descending(self.position);
        self.steps(kernel.epilogue..kernel.steps.len(), |_| true);
        // Scalar code would pay for upper halves that are not clear.
        if kernel.shared_registers().next().is_some() {
            self.asm.op(Code::VEX_Vzeroupper, Qword, &[]);
        }
    }

    fn steps(&mut self, range: std::ops::Range<Vector>, is_wanted: impl Fn(Step) -> bool) {
        range.filter(|&step| is_wanted(self.kernel.steps[step].0)).for_each(|step| self.step(step));
    }

    fn pass(&mut self, count: Operand) {
        if self.kernel.descends {
            self.asm.alu(Alu::Sub, Qword, self.position, count);
        }
        self.steps(0..self.kernel.epilogue, |step| !step.is_before_loop());
        if !self.kernel.descends {
            self.asm.alu(Alu::Add, Qword, self.position, count);
        }
    }

    /// Meanwhile `position` is a pass ahead, so that the usual test says whether two fit.
    fn pairs_of_passes(&mut self, lanes: i32, fits: Condition) {
        let [top, test] = [(); 2].map(|()| self.asm.label());
        self.asm.alu(Alu::Add, Qword, self.position, lanes);
        self.asm.jump(test);
        self.asm.align(32, 31);
        self.asm.bind(top);
        for ahead in if self.kernel.descends { [0, lanes] } else { [-lanes, 0] } {
            self.ahead = ahead;
            self.steps(0..self.kernel.epilogue, |step| !step.is_before_loop());
        }
        self.ahead = 0;
        self.asm.alu(Alu::Add, Qword, self.position, 2 * lanes);
        self.asm.bind(test);
        self.asm.alu(Alu::Cmp, Qword, self.position, self.last);
        self.asm.jump_if(fits, top);
        self.asm.alu(Alu::Sub, Qword, self.position, lanes);
    }

    fn prepare_full_passes(&mut self) {
        let kernel = self.kernel;
        if kernel.descends {
            self.asm.mov_constant(self.count, kernel.lanes.into());
        }
        if (0..kernel.epilogue).any(|step| kernel.has_mask_register(step)) {
            self.asm.mov_constant(self.scratch, (u64::MAX >> (64 - kernel.lanes)).cast_signed());
            self.op(Mnemonic::Kmovq, &[ACTIVE.into(), self.scratch.into()]);
        }
        self.steps(0..kernel.epilogue, depends_on_count);
    }

    fn prepare_partial_pass(&mut self) {
        self.is_partial = true;
        if self.has_masks() {
            let (bits, count) = (self.scratch.into(), self.count.into());
            self.asm.mov_constant(self.scratch, -1);
            self.asm.op(Code::VEX_Bzhi_r64_rm64_r64, Qword, &[bits, bits, count]);
            self.op(Mnemonic::Kmovq, &[ACTIVE.into(), bits]);
        }
        self.steps(0..self.kernel.epilogue, depends_on_count);
    }

    /// Sets `count` to the rounds before an access is aligned, and the zero flag if there are none.
    fn count_unaligned(&mut self, step: Vector) {
        self.asm.lea(Qword, self.count, self.memory(step));
        if !self.kernel.descends {
            self.asm.op(Code::Neg_rm64, Qword, &[self.count.into()]);
        }
        self.asm.shift(Shift::UnsignedRight, Qword, self.count, self.kernel.steps[step].1.size_shift());
        self.asm.alu(Alu::And, Qword, self.count, self.kernel.lanes as i32 - 1);
    }

    /// Makes the rounds of this pass that come before the stop. If they have no effects, it falls through.
    fn stop(&mut self, mask: Vector, lanes: i32, rest: Label) {
        let (kernel, scratch) = (self.kernel, self.scratch);
        let search = if kernel.descends { Code::Bsr_r64_rm64 } else { Code::Tzcnt_r64_rm64 };
        self.asm.op(search, Qword, &[scratch.into(), scratch.into()]);
        self.divide_by_bits_per_lane(mask);
        let end = self.position.at(kernel.descends.into()).indexed(scratch, 0);
        if kernel.steps.iter().filter(|(step, _)| step.is_effect()).count() == 1 {
            return self.asm.lea(Qword, self.position, end);
        }
        self.asm.lea(Qword, self.last, Memory { displacement: end.displacement - lanes, ..end });
        if kernel.descends {
            self.asm.alu(Alu::Add, Qword, self.position, self.count);
        }
        self.asm.jump(rest);
    }

    fn negate_if_descending(&mut self, register: Gpr) {
        if self.kernel.descends {
            self.asm.op(Code::Neg_rm64, Qword, &[register.into()]);
        }
    }

    /// Where a load or a store starts.
    fn memory(&self, step: Vector) -> Memory {
        let (step, kind) = self.kernel.steps[step];
        let elements = step.elements().expect("the step is a load or a store");
        let Operand::General(base) = self.inputs[elements.input] else { unreachable!("an address has a register") };
        base.at(elements.offset + (self.ahead << kind.size_shift())).indexed(self.position, kind.size_shift() as u8)
    }
}

fn depends_on_count(step: Step) -> bool {
    matches!(step, Step::Power(_) | Step::Weights(_))
}
