//! Verification by type checking (JVMS 4.10.1).
//!
//! One pass in code order keeps the types. Wherever control can arrive from elsewhere, the `StackMapTable` declares them,
//! so each jump is checked against its target's frame and nothing is inferred.

use super::super::bytecode::{Bci, Instruction, decode_inline};
use super::super::{ExceptionHandler, flow};
use super::stack_map::{Declared, MISPLACED, StackMap};
use super::{Checked, Checker, Fault, Type, require};

pub fn run<'a>(checker: &mut Checker<'a>, stack_map: Option<&[u8]>, parameters: &[Type<'a>]) -> Checked {
    let body = checker.body;
    flow::check_handlers(body)?;
    let stack_map = &StackMap::read(stack_map, parameters, body)?;
    let mut range_starts: Vec<Bci> = body.handlers.iter().map(|row| row.start).collect();
    range_starts.sort_unstable();
    let mut frames = stack_map.frames().iter().peekable();
    let (mut next, mut falls_through) = (0, true);
    while usize::from(next) < body.code.len() {
        let bci = next;
        checker.bci = bci;
        match frames.next_if(|declared| declared.bci == bci) {
            Some(declared) => {
                if falls_through {
                    checker.jump(stack_map, bci)?;
                }
                checker.frame.adopt(stack_map, declared);
                checker.spend(checker.frame.size())?;
            }
            None => require(falls_through, "Expecting a stack map frame")?,
        }
        // A handler that accepts the locals goes on accepting them until they change.
        if checker.frame.take_locals_changed() || range_starts.binary_search(&bci).is_ok() {
            checker.handlers()?.try_for_each(|row| checker.handler(stack_map, row))?;
        }
        let (instruction, after) = decode_inline(body.code, bci).ok_or("Bad instruction")?;
        let is_subroutine = matches!(instruction, Instruction::Jsr(_) | Instruction::Ret(_));
        require(!is_subroutine, "Subroutines (jsr and ret) cannot be type checked")?;
        checker.instruction(instruction)?;
        instruction.try_for_each_target(|target| checker.jump(stack_map, target))?;
        (next, falls_through) = (after, instruction.falls_through());
    }
    require(frames.next().is_none(), MISPLACED)?;
    require(!falls_through, "Control falls off the end of the code")?;
    // The code is sound, but the collector must be able to afford its own analysis.
    if !flow::is_small(body) {
        flow::depths(body)?;
    }
    Ok(())
}

impl<'a> Checker<'a> {
    fn jump(&mut self, stack_map: &StackMap<'a>, target: Bci) -> Checked {
        let declared = self.enter(stack_map, target)?;
        require(declared.stack.len() == self.frame.stack().len(), "Inconsistent stack height in stack map frame")?;
        for (slot, &expected) in declared.stack.iter().enumerate() {
            self.expect(self.frame.stack()[slot], expected, format_args!("on the stack for the frame at {target}"))?;
        }
        Ok(())
    }

    fn handler(&mut self, stack_map: &StackMap<'a>, row: &ExceptionHandler) -> Checked {
        let caught = self.caught(row)?;
        let [expected] = self.enter(stack_map, row.handler)?.stack[..] else {
            return Err("Inconsistent stack height in the stack map frame of a handler".into());
        };
        self.expect(caught, expected, format_args!("on the stack for the handler at {}", row.handler))
    }

    /// The frame that is declared at `target`, if the current locals suit it.
    fn enter<'m>(&mut self, stack_map: &'m StackMap<'a>, target: Bci) -> Checked<&'m Declared<'a>> {
        let declared =
            stack_map.at(target).ok_or_else(|| Fault::Reason(format!("Expecting a stack map frame at {target}")))?;
        self.spend(stack_map.local_slots(declared) + declared.stack.len())?;
        let mut expects_uninitialized_this = false;
        for (slot, expected) in stack_map.locals(declared) {
            self.expect(self.frame.local(slot), expected, format_args!("in local {slot} for the frame at {target}"))?;
            expects_uninitialized_this |= matches!(expected, Type::UninitializedThis);
        }
        let forgets = self.frame.this_is_uninitialized && !expects_uninitialized_this;
        require(!forgets, "A stack map frame forgets that this is uninitialized")?;
        Ok(declared)
    }
}
