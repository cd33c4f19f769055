//! Verification by type inference (JVMS 4.10.2), for code without stack maps.
//!
//! The types at the start of each block widen until they cover every path there. Frames that hold different return
//! addresses never merge, so a subroutine is checked once for each call, and what it does not touch keeps its type
//! (Coglio, "Simple verification technique for complex Java bytecode subroutines").

use std::collections::BTreeSet;
use std::collections::hash_map::Entry;

use rustc_hash::FxHashMap;

use super::super::bytecode::{Bci, Instruction, decode};
use super::super::flow::{self, block_starts};
use super::frame::Frame;
use super::{Checked, Checker, Type, mismatch};

/// Bounds the memory for the frames of one method. Compilers' output stays far below it.
const MOST_SLOTS: usize = 1 << 22;
/// The work on one instruction, and that on one slot of a frame that is passed on.
const INSTRUCTION_STEPS: usize = 16;
const SLOT_STEPS: usize = 2;

pub fn run<'a>(checker: &mut Checker<'a>, start: Frame<'a>) -> Checked {
    flow::depths(checker.body)?;
    let starts_block = block_starts(checker.body);
    let mut blocks = Blocks::default();
    checker.frame = start;
    blocks.arrive(checker, 0, None)?;
    while let Some(place) = blocks.pending.pop_first() {
        checker.frame.clone_from(&blocks.frames[&place]);
        blocks.check(checker, place.0, &starts_block)?;
    }
    Ok(())
}

/// The start of a block, and the return addresses in the frame.
type Place = (Bci, Vec<(usize, Bci)>);

#[derive(Default)]
struct Blocks<'a> {
    frames: FxHashMap<Place, Frame<'a>>,
    /// In code order, which mostly visits a block after its predecessors.
    pending: BTreeSet<Place>,
    slots: usize,
}

impl<'a> Blocks<'a> {
    fn check(&mut self, checker: &mut Checker<'a>, start: Bci, starts_block: &[bool]) -> Checked {
        let (body, mut bci) = (checker.body, start);
        loop {
            let (instruction, next) = decode(body.code, bci).ok_or("Control falls off the end of the code")?;
            checker.bci = bci;
            checker.spend(INSTRUCTION_STEPS)?;
            if checker.frame.take_locals_changed() || bci == start {
                for row in checker.handlers()? {
                    let caught = checker.caught(row)?;
                    self.arrive(checker, row.handler, Some(caught))?;
                }
            }
            checker.instruction(instruction)?;
            instruction.try_for_each_target(|target| self.arrive(checker, target, None))?;
            match instruction {
                Instruction::Ret(local) => return self.leave_subroutine(checker, local),
                _ if !instruction.falls_through() => return Ok(()),
                _ if starts_block[usize::from(next)] => return self.arrive(checker, next, None),
                _ => bci = next,
            }
        }
    }

    fn leave_subroutine(&mut self, checker: &mut Checker<'a>, local: u16) -> Checked {
        let address = checker.frame.local(local.into());
        let Type::ReturnAddress(jsr) = address else {
            return Err(mismatch(format_args!("in local {local}"), address, "a return address"));
        };
        // An address serves once. Forgetting it lets the callers' paths merge again.
        checker.replace_all(address, Type::Top)?;
        let (_, next) = decode(checker.body.code, jsr).ok_or("Bad instruction")?;
        self.arrive(checker, next, None)
    }

    /// The checker's frame reaches `target`: as it is, or with an exception in place of its stack.
    fn arrive(&mut self, checker: &mut Checker<'a>, target: Bci, exception: Option<Type<'a>>) -> Checked {
        checker.spend(INSTRUCTION_STEPS + SLOT_STEPS * checker.frame.size())?;
        let catching = exception.map(|exception| checker.frame.catching(exception));
        let frame = catching.as_ref().unwrap_or(&checker.frame);
        let place = (target, frame.return_addresses());
        let is_news = match self.frames.entry(place.clone()) {
            Entry::Occupied(mut known) => known.get_mut().merge(frame, checker.hierarchy)?,
            Entry::Vacant(_) if self.slots > MOST_SLOTS => return Err(flow::Fault::TooComplex.at(checker.bci).into()),
            Entry::Vacant(vacant) => {
                self.slots += vacant.insert(frame.clone()).size();
                true
            }
        };
        if is_news {
            self.pending.insert(place);
        }
        Ok(())
    }
}
