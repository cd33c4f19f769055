//! Verification by type checking (JVMS 4.10.1), for class files of version 50 and later.
//!
//! One pass in code order keeps the types of the locals and the stack. Wherever control can arrive
//! from elsewhere, the `StackMapTable` declares them, so each jump is checked against its target's
//! frame and nothing is inferred. That final classes and methods stay final is the linker's to check.

mod frame;
mod instructions;
mod members;
mod stack_map;
#[cfg(test)]
mod tests;
mod types;

use std::fmt;

use super::bytecode::{self, Bci};
use super::flow::{self, Body, FlowError};
use super::{ExceptionHandler, Member, descriptor, names};
use frame::Frame;
use stack_map::{Declared, StackMap};
use types::Type;

/// The class that declares the method, named as in its own constant pool.
#[derive(Clone, Copy, Debug)]
pub struct Holder<'a> {
    pub major: u16,
    pub name: &'a [u8],
    pub super_name: Option<&'a [u8]>,
    /// The direct ones.
    pub interfaces: &'a [&'a [u8]],
}

/// What the verifier asks about classes, which the holder's loader loads by name. None is an array.
pub trait Hierarchy {
    fn is_interface(&mut self, class: &[u8]) -> Result<bool, LoadFailed>;

    /// Whether `ancestor` is among the superclasses of `class`.
    fn is_subclass(&mut self, class: &[u8], ancestor: &[u8]) -> Result<bool, LoadFailed>;

    /// Whether `class` is a superclass of the holder, and the field or method that it has or
    /// inherits is protected and declared in another run-time package than the holder's.
    fn is_protected_elsewhere(&mut self, class: &[u8], member: Member) -> bool;

    fn holder_declares_field(&mut self, field: Member) -> bool;
}

/// The [`Hierarchy`] could not load a class, and knows why.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct LoadFailed;

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum VerifyError {
    Unsound(FlowError),
    IllTyped { bci: Bci, reason: String },
    LoadFailed,
}

impl fmt::Display for VerifyError {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        match self {
            VerifyError::Unsound(error) => error.fmt(formatter),
            VerifyError::IllTyped { bci, reason } => write!(formatter, "{reason} at bci {bci}"),
            VerifyError::LoadFailed => formatter.write_str("A class that verification needs cannot be loaded"),
        }
    }
}

impl std::error::Error for VerifyError {}

/// Checks the method `name` of `holder`, given the bytes of its `StackMapTable` if it has one.
pub fn verify(
    holder: &Holder,
    name: &[u8],
    body: &Body,
    stack_map: Option<&[u8]>,
    hierarchy: &mut dyn Hierarchy,
) -> Result<(), VerifyError> {
    flow::depths(body).map_err(VerifyError::Unsound)?;
    let mut bci = 0;
    let parameters = parameter_types(holder, name, body);
    let outcome = StackMap::read(stack_map, &parameters, body).and_then(|stack_map| {
        let frame = Frame::new(&parameters, body.max_stack);
        Checker { holder, body, stack_map: &stack_map, hierarchy, frame }.run(&mut bci)
    });
    outcome.map_err(|fault| match fault {
        Fault::Reason(reason) => VerifyError::IllTyped { bci, reason },
        Fault::LoadFailed => VerifyError::LoadFailed,
    })
}

fn parameter_types<'a>(holder: &Holder<'a>, name: &[u8], body: &Body<'a>) -> Vec<Type<'a>> {
    let is_constructor = name == names::CONSTRUCTOR && holder.name != names::OBJECT;
    let receiver = if is_constructor { Type::UninitializedThis } else { Type::class(holder.name) };
    let parameters = descriptor::parameters(body.descriptor).map(Type::of);
    (!body.is_static).then_some(receiver).into_iter().chain(parameters).collect()
}

enum Fault {
    Reason(String),
    LoadFailed,
}

impl From<&str> for Fault {
    fn from(reason: &str) -> Self {
        Fault::Reason(reason.into())
    }
}

impl From<LoadFailed> for Fault {
    fn from(_: LoadFailed) -> Self {
        Fault::LoadFailed
    }
}

type Checked<T = ()> = Result<T, Fault>;

fn require(condition: bool, reason: &str) -> Checked {
    if condition { Ok(()) } else { Err(reason.into()) }
}

#[cold]
fn mismatch(place: impl fmt::Display, found: Type, expected: impl fmt::Display) -> Fault {
    Fault::Reason(format!("Bad type {place}: {found} where {expected} is expected"))
}

struct Checker<'a> {
    holder: &'a Holder<'a>,
    body: &'a Body<'a>,
    stack_map: &'a StackMap<'a>,
    hierarchy: &'a mut dyn Hierarchy,
    /// The types before the instruction being checked.
    frame: Frame<'a>,
}

impl<'a> Checker<'a> {
    /// Leaves `position` at the instruction that fails.
    fn run(&mut self, position: &mut Bci) -> Checked {
        let mut range_starts: Vec<Bci> = self.body.handlers.iter().map(|row| row.start).collect();
        range_starts.sort_unstable();
        let mut frames = self.stack_map.frames().iter().peekable();
        let mut falls_through = true;
        for (bci, instruction) in bytecode::instructions(self.body.code) {
            *position = bci;
            match frames.next_if(|declared| declared.bci == bci) {
                Some(declared) => {
                    if falls_through {
                        self.jump(bci)?;
                    }
                    self.frame.adopt(self.stack_map, declared);
                }
                None => require(falls_through, "Expecting a stack map frame")?,
            }
            // A handler that accepts the locals goes on accepting them until they change.
            if self.frame.take_locals_changed() || range_starts.binary_search(&bci).is_ok() {
                self.body.handlers.iter().filter(|row| row.covers(bci)).try_for_each(|row| self.handler(row))?;
            }
            self.instruction(bci, instruction)?;
            falls_through = instruction.falls_through();
        }
        require(frames.next().is_none(), "A stack map frame is not at an instruction")?;
        require(!falls_through, "Control falls off the end of the code")
    }

    fn jump(&mut self, target: Bci) -> Checked {
        let declared = self.enter(target)?;
        require(declared.stack.len() == self.frame.stack().len(), "Inconsistent stack height in stack map frame")?;
        for (slot, &expected) in declared.stack.iter().enumerate() {
            self.expect(self.frame.stack()[slot], expected, format_args!("on the stack for the frame at {target}"))?;
        }
        Ok(())
    }

    fn handler(&mut self, row: &ExceptionHandler) -> Checked {
        let caught = self.body.constants.class_name(row.catch_type).map_or(Type::THROWABLE, Type::class);
        self.expect(caught, Type::THROWABLE, "in exception table")?;
        let [expected] = self.enter(row.handler)?.stack[..] else {
            return Err("Inconsistent stack height in the stack map frame of a handler".into());
        };
        self.expect(caught, expected, format_args!("on the stack for the handler at {}", row.handler))
    }

    /// The frame that is declared at `target`, if the current locals suit it.
    fn enter(&mut self, target: Bci) -> Checked<&'a Declared<'a>> {
        let stack_map = self.stack_map;
        let declared =
            stack_map.at(target).ok_or_else(|| Fault::Reason(format!("Expecting a stack map frame at {target}")))?;
        let mut expects_uninitialized_this = false;
        for (slot, expected) in stack_map.locals(declared) {
            self.expect(self.frame.local(slot), expected, format_args!("in local {slot} for the frame at {target}"))?;
            expects_uninitialized_this |= expected == Type::UninitializedThis;
        }
        let forgets = self.frame.this_is_uninitialized && !expects_uninitialized_this;
        require(!forgets, "A stack map frame forgets that this is uninitialized")?;
        Ok(declared)
    }

    fn expect(&mut self, found: Type, expected: Type, place: impl fmt::Display) -> Checked {
        if found.is_assignable_to(expected, self.hierarchy)? { Ok(()) } else { Err(mismatch(place, found, expected)) }
    }

    fn pop(&mut self, expected: Type) -> Checked<Type<'a>> {
        let found = self.frame.pop()?;
        self.expect(found, expected, "on operand stack").and(Ok(found))
    }

    /// Pops a value that passes a test, which `description` puts in words.
    fn pop_such(&mut self, test: impl Fn(Type<'a>) -> bool, description: &str) -> Checked<Type<'a>> {
        let found = self.frame.pop()?;
        if test(found) { Ok(found) } else { Err(mismatch("on operand stack", found, description)) }
    }

    fn class(&self, index: u16) -> Checked<Type<'a>> {
        Ok(Type::class(self.body.constants.class_name(index).ok_or("Illegal constant pool entry")?))
    }
}
