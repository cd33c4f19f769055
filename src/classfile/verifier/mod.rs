//! The bytecode verifier (JVMS 4.10).
//!
//! [`Checker`] applies each instruction to the types of the locals and the stack. Where paths meet, the types are either
//! declared (`type_checking`) or, in old class files, worked out (`inference`). That final classes and methods stay
//! final is the linker's to check.

mod frame;
mod inference;
mod instructions;
mod members;
mod stack_map;
#[cfg(test)]
mod tests;
mod type_checking;
mod types;

use std::fmt;

use super::budget::Budget;
use super::bytecode::Bci;
use super::flow::{self, Body, FlowError};
use super::{ExceptionHandler, Member, descriptor, names};
use frame::Frame;
use types::Type;

/// The version of class files in which stack maps are optional. Older ones have none.
const FIRST_WITH_STACK_MAPS: u16 = 50;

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

    /// The nearest superclass that two classes share. `Object` will do if one of them does not exist.
    fn common_superclass(&mut self, one: &[u8], other: &[u8]) -> Result<&'static [u8], LoadFailed>;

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
    MalformedStackMap,
    LoadFailed,
}

impl VerifyError {
    /// Whether the fault is in a table beside the code, and so counts as one of the file's format.
    pub fn is_of_format(&self) -> bool {
        matches!(self, Self::MalformedStackMap | Self::Unsound(FlowError { fault: flow::Fault::Handler, .. }))
    }
}

impl fmt::Display for VerifyError {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        match self {
            VerifyError::Unsound(error) => error.fmt(formatter),
            VerifyError::IllTyped { bci, reason } => write!(formatter, "{reason} at bci {bci}"),
            VerifyError::MalformedStackMap => formatter.write_str("Malformed StackMapTable attribute"),
            VerifyError::LoadFailed => formatter.write_str("A class that verification needs cannot be loaded"),
        }
    }
}

impl std::error::Error for VerifyError {}

/// Checks the method `name` of `holder`, given the bytes of its `StackMapTable` if it has one. What verifies is also
/// accepted by [`flow::depths`].
pub fn verify(
    holder: &Holder,
    name: &[u8],
    body: &Body,
    stack_map: Option<&[u8]>,
    hierarchy: &mut dyn Hierarchy,
) -> Result<(), VerifyError> {
    let parameters = parameter_types(holder, name, body);
    let start = || Frame::new(&parameters, body);
    let mut checker = Checker { holder, body, hierarchy, frame: start(), bci: 0, budget: Budget::FOR_A_METHOD };
    let outcome = match holder.major {
        ..FIRST_WITH_STACK_MAPS => inference::run(&mut checker, start()),
        major => match type_checking::run(&mut checker, stack_map, &parameters) {
            Err(Fault::Reason(_) | Fault::Other(VerifyError::MalformedStackMap)) if major == FIRST_WITH_STACK_MAPS => {
                inference::run(&mut checker, start())
            }
            outcome => outcome,
        },
    };
    outcome.map_err(|fault| match fault {
        Fault::Reason(reason) => VerifyError::IllTyped { bci: checker.bci, reason },
        Fault::Other(error) => error,
    })
}

fn parameter_types<'a>(holder: &Holder<'a>, name: &[u8], body: &Body<'a>) -> Vec<Type<'a>> {
    let is_constructor = name == names::CONSTRUCTOR && holder.name != names::OBJECT;
    let receiver = if is_constructor { Type::UninitializedThis } else { Type::class(holder.name) };
    let parameters = descriptor::parameters(body.descriptor).map(Type::of);
    (!body.is_static).then_some(receiver).into_iter().chain(parameters).collect()
}

enum Fault {
    /// What is wrong with the current instruction.
    Reason(String),
    Other(VerifyError),
}

impl From<&str> for Fault {
    fn from(reason: &str) -> Self {
        Fault::Reason(reason.into())
    }
}

impl From<LoadFailed> for Fault {
    fn from(_: LoadFailed) -> Self {
        Fault::Other(VerifyError::LoadFailed)
    }
}

impl From<FlowError> for Fault {
    fn from(error: FlowError) -> Self {
        Fault::Other(VerifyError::Unsound(error))
    }
}

const UNSUITABLE_CONSTANT: &str = "Illegal constant pool entry for the instruction";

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
    hierarchy: &'a mut dyn Hierarchy,
    /// The types before the instruction being checked.
    frame: Frame<'a>,
    bci: Bci,
    budget: Budget,
}

impl<'a> Checker<'a> {
    fn spend(&mut self, steps: usize) -> Checked {
        if self.budget.spend(steps) { Ok(()) } else { Err(flow::Fault::TooComplex.at(self.bci).into()) }
    }

    /// The rows of the exception table that cover the current instruction.
    fn handlers(&mut self) -> Checked<impl Iterator<Item = &'a ExceptionHandler> + use<'a>> {
        let (rows, bci) = (self.body.handlers, self.bci);
        self.spend(rows.len())?;
        Ok(rows.iter().filter(move |row| row.covers(bci)))
    }

    /// The type of the exception that a handler receives.
    fn caught(&mut self, row: &ExceptionHandler) -> Checked<Type<'a>> {
        const LOOKUP_STEPS: usize = 32;
        self.spend(LOOKUP_STEPS)?;
        let caught = self.body.constants.class_name(row.catch_type).map_or(Type::THROWABLE, Type::class);
        self.expect(caught, Type::THROWABLE, "in exception table").and(Ok(caught))
    }

    #[inline]
    fn expect(&mut self, found: Type, expected: Type, place: impl fmt::Display) -> Checked {
        let fits = found == expected || found.is_assignable_to(expected, self.hierarchy)?;
        if fits { Ok(()) } else { Err(mismatch(place, found, expected)) }
    }

    /// Gives each copy of an uninitialized object or a return address another type.
    fn replace_all(&mut self, old: Type, new: Type<'a>) -> Checked {
        self.frame.replace_all(old, new);
        self.spend(self.frame.size())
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
        Ok(Type::class(self.body.constants.class_name(index).ok_or(UNSUITABLE_CONSTANT)?))
    }
}
