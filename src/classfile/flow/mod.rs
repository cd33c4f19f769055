//! Data flow over one method's bytecode: stack depths, and which slots hold references.

mod depths;
mod effect;
mod slot_kinds;
#[cfg(test)]
mod tests;

use std::fmt;

pub use depths::{UNREACHABLE, check_handlers, depths};
pub use effect::stack_effect;
pub use slot_kinds::{SlotKind, block_starts, is_small, references, slot_kinds};

use super::bytecode::Bci;
use super::{Access, Constants, ExceptionHandler, Method};

/// What the analyses need of a method. Its class has passed format checking.
#[derive(Clone, Copy, Debug)]
pub struct Body<'a> {
    pub code: &'a [u8],
    pub handlers: &'a [ExceptionHandler],
    pub max_locals: u16,
    pub max_stack: u16,
    pub descriptor: &'a [u8],
    pub is_static: bool,
    pub constants: Constants<'a>,
}

impl<'a> Body<'a> {
    /// The body of a parsed method, if it has one.
    pub fn of(method: &'a Method, constants: Constants<'a>) -> Option<Self> {
        method.code.as_ref().map(|code| Body {
            code: code.bytes,
            handlers: &code.handlers,
            max_locals: code.max_locals,
            max_stack: code.max_stack,
            descriptor: method.descriptor,
            is_static: method.access.contains(Access::STATIC),
            constants,
        })
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct FlowError {
    pub bci: Bci,
    pub fault: Fault,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Fault {
    Instruction,
    Constant,
    Local,
    Target,
    Handler,
    Underflow,
    Overflow,
    UnequalDepths,
    FallsOffEnd,
    ReturnAddress,
    TooComplex,
}

impl Fault {
    pub(super) fn at(self, bci: Bci) -> FlowError {
        FlowError { bci, fault: self }
    }
}

impl fmt::Display for FlowError {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        let fault = match self.fault {
            Fault::Instruction => "Bad instruction",
            Fault::Constant => "Illegal constant pool entry for the instruction",
            Fault::Local => "Illegal local variable number",
            Fault::Target => "Jump into the middle of an instruction",
            Fault::Handler => "Illegal exception table entry",
            Fault::Underflow => "Operand stack underflow",
            Fault::Overflow => "Operand stack overflow",
            Fault::UnequalDepths => "Inconsistent stack height",
            Fault::FallsOffEnd => "Control falls off the end of the code",
            Fault::ReturnAddress => "The local variable of ret holds no return address",
            Fault::TooComplex => "The method has more blocks, locals, handlers or subroutines than jitvm can check",
        };
        write!(formatter, "{fault} at bci {}", self.bci)
    }
}

impl std::error::Error for FlowError {}
