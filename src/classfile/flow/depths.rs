//! The depth of the operand stack before each instruction, and the checks that make it meaningful.

use super::super::budget::Budget;
use super::super::bytecode::{Bci, Instruction, boundaries, decode, decode_inline};
use super::effect::locals_needed;
use super::slot_kinds::{Analysis, is_small};
use super::{Body, Fault, FlowError, stack_effect};

/// The depth at an index that no path reaches, or where no instruction starts.
pub const UNREACHABLE: u16 = u16::MAX;

/// The stack depth in slots, by bytecode index. Every exception handler counts as reached.
///
/// Success means that the code is structurally sound: it decodes, its pool entries and locals suit
/// their instructions, jumps and handlers land on instructions, and on every path the stack stays
/// within its bounds, is equally deep where paths meet, and the code does not run out.
pub fn depths(body: &Body) -> Result<Vec<u16>, FlowError> {
    let (steps, has_subroutines) = decode_steps(body)?;
    check_handlers(body)?;
    let mut walk = Walk { body, steps: &steps, depths: vec![UNREACHABLE; steps.len()], pending: Vec::new() };
    walk.jump(0, 0, 0)?;
    body.handlers.iter().try_for_each(|row| walk.jump(row.start, row.handler, 1))?;
    // The collector will need this analysis, and could not report that it fails.
    let is_tried = has_subroutines || !is_small(body);
    let returns = if is_tried { Analysis::run(body, Budget::FOR_A_METHOD)?.into_returns() } else { Vec::new() };
    while let Some(bci) = walk.pending.pop() {
        walk.run(bci, &returns)?;
    }
    Ok(walk.depths)
}

/// Checks that each handler and its range start at instructions, and that the range ends with one.
pub fn check_handlers(body: &Body) -> Result<(), FlowError> {
    if body.handlers.is_empty() {
        return Ok(());
    }
    let is_boundary = boundaries(body.code).map_err(|bci| Fault::Instruction.at(bci))?;
    let mut named = body.handlers.iter().flat_map(|row| [row.start, row.end, row.handler]);
    named.find(|&bci| !is_boundary[usize::from(bci)]).map_or(Ok(()), |bci| Err(Fault::Handler.at(bci)))
}

#[derive(Clone, Copy, Default)]
struct Step {
    next: Bci,
    pops: u16,
    pushes: u8,
    /// Whether control can go anywhere but to `next`, exceptions aside.
    jumps: bool,
}

impl Step {
    fn is_instruction(&self) -> bool {
        self.next != 0
    }
}

/// The steps by bytecode index, and whether there is a `jsr` or a `ret`.
fn decode_steps(body: &Body) -> Result<(Vec<Step>, bool), FlowError> {
    let mut steps = vec![Step::default(); body.code.len()];
    let mut targets = Vec::new();
    let mut has_subroutines = false;
    let mut bci = 0;
    loop {
        let (instruction, next) = decode_inline(body.code, bci).ok_or(Fault::Instruction.at(bci))?;
        let (pops, pushes) = stack_effect(&instruction, body.constants).ok_or(Fault::Constant.at(bci))?;
        if locals_needed(&instruction) > body.max_locals.into() {
            return Err(Fault::Local.at(bci));
        }
        has_subroutines |= matches!(instruction, Instruction::Jsr(_) | Instruction::Ret(_));
        let jumps = !instruction.falls_through() || matches!(instruction, Instruction::If { .. });
        instruction.for_each_target(|target| targets.push((bci, target)));
        steps[usize::from(bci)] = Step { next, pops, pushes: pushes as u8, jumps };
        if usize::from(next) == steps.len() {
            break;
        }
        bci = next;
    }
    match targets.iter().find(|&&(_, target)| !steps[usize::from(target)].is_instruction()) {
        Some(&(bci, _)) => Err(Fault::Target.at(bci)),
        None => Ok((steps, has_subroutines)),
    }
}

struct Walk<'a> {
    body: &'a Body<'a>,
    steps: &'a [Step],
    depths: Vec<u16>,
    pending: Vec<Bci>,
}

impl Walk<'_> {
    /// Follows straight-line code. `returns` pairs each `ret` with where it can go, in order.
    fn run(&mut self, mut bci: Bci, returns: &[(Bci, Bci)]) -> Result<(), FlowError> {
        loop {
            let step = self.steps[usize::from(bci)];
            let below = self.depths[usize::from(bci)].checked_sub(step.pops).ok_or(Fault::Underflow.at(bci))?;
            let depth = below.saturating_add(step.pushes.into());
            if step.jumps {
                let (instruction, _) = decode(self.body.code, bci).ok_or(Fault::Instruction.at(bci))?;
                let mut jump = |target| self.jump(bci, target, depth);
                instruction.try_for_each_target(&mut jump)?;
                let later = &returns[returns.partition_point(|&(ret, _)| ret < bci)..];
                later.iter().take_while(|&&(ret, _)| ret == bci).try_for_each(|&(_, target)| jump(target))?;
                if !instruction.falls_through() {
                    return Ok(());
                }
            }
            if !self.reach(bci, step.next, depth)? {
                return Ok(());
            }
            bci = step.next;
        }
    }

    fn jump(&mut self, from: Bci, to: Bci, depth: u16) -> Result<(), FlowError> {
        if self.reach(from, to, depth)? {
            self.pending.push(to);
        }
        Ok(())
    }

    /// Records the depth at `to`, and answers whether that is news.
    fn reach(&mut self, from: Bci, to: Bci, depth: u16) -> Result<bool, FlowError> {
        if depth > self.body.max_stack || depth == UNREACHABLE {
            return Err(Fault::Overflow.at(from));
        }
        let known = self.depths.get_mut(usize::from(to)).ok_or(Fault::FallsOffEnd.at(from))?;
        match std::mem::replace(known, depth) {
            UNREACHABLE => Ok(true),
            earlier if earlier == depth => Ok(false),
            _ => Err(Fault::UnequalDepths.at(to)),
        }
    }
}
