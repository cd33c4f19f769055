//! Where a method's blocks start, and how deep the operand stack is there.
//!
//! The translator goes through the code in order, and reports the depth at each jump. That is enough until it comes to a
//! block that only later code can reach. Only then is the whole method analyzed, which javac's code never needs.

use crate::classfile::bytecode::{self, Bci, Instruction};
use crate::classfile::flow::{self, FlowError, UNREACHABLE};
use crate::runtime::MethodRef;

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum Role {
    Inner,
    BlockStart,
    LoopHeader,
}

pub(super) struct Outline {
    method: MethodRef,
    /// These two are by bytecode index.
    roles: Vec<Role>,
    depths: Vec<u16>,
    has_all_depths: bool,
    has_subroutines: bool,
    pub takes_locks: bool,
}

impl Outline {
    pub fn of(method: MethodRef) -> Outline {
        let (mut roles, mut depths) = (vec![Role::Inner; method.code.len()], vec![UNREACHABLE; method.code.len()]);
        let mut raise = |bci: Bci, role: Role| roles[usize::from(bci)] = role.max(roles[usize::from(bci)]);
        for row in method.handlers {
            raise(row.handler, Role::BlockStart);
            depths[usize::from(row.handler)] = 1;
        }
        let (mut takes_locks, mut has_subroutines, mut is_reached_in_line) = (method.is_synchronized(), false, true);
        for (bci, instruction) in bytecode::instructions(method.code) {
            if !is_reached_in_line {
                raise(bci, Role::BlockStart);
            }
            let role = |target| if target <= bci { Role::LoopHeader } else { Role::BlockStart };
            instruction.for_each_target(|target| raise(target, role(target)));
            takes_locks |= matches!(instruction, Instruction::MonitorEnter);
            has_subroutines |= matches!(instruction, Instruction::Jsr(_));
            is_reached_in_line = instruction.falls_through();
        }
        Outline { method, roles, depths, has_all_depths: false, has_subroutines, takes_locks }
    }

    pub fn role(&self, bci: Bci) -> Role {
        self.roles[usize::from(bci)]
    }

    pub fn jump(&mut self, target: Bci, depth: u16) {
        self.depths[usize::from(target)] = depth;
    }

    /// The depth at the start of a block, given that of the code before it if that falls through. `None` if no path leads
    /// there. All earlier jumps have been reported.
    pub fn depth(&mut self, bci: Bci, in_line: Option<u16>) -> Result<Option<u16>, FlowError> {
        let known = in_line.or(Some(self.depths[usize::from(bci)]).filter(|&depth| depth != UNREACHABLE));
        if known.is_some() || self.has_all_depths || !(self.has_subroutines || self.role(bci) == Role::LoopHeader) {
            return Ok(known);
        }
        (self.depths, self.has_all_depths) = (flow::depths(&self.method.body())?, true);
        self.depth(bci, None)
    }
}
