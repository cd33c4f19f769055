//! Verification types, and which may stand in for which (JVMS 4.10.1.2).

use std::fmt;

use super::super::bytecode::Bci;
use super::super::{Kind, names};
use super::{Hierarchy, LoadFailed};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Type<'a> {
    /// Unusable. It also fills the second slot of a long or a double.
    Top,
    /// Int, long, float or double.
    Primitive(Kind),
    Null,
    UninitializedThis,
    /// The result of the `new` at this index, before its constructor has run.
    Uninitialized(Bci),
    /// What the `jsr` at this index has pushed.
    ReturnAddress(Bci),
    /// A class, or with dimensions an array of it.
    Class {
        name: &'a [u8],
        dimensions: u8,
    },
    PrimitiveArray {
        element: Kind,
        dimensions: u8,
    },
}

impl<'a> Type<'a> {
    pub const INT: Self = Type::Primitive(Kind::Int);
    pub const OBJECT: Self = Type::Class { name: names::OBJECT, dimensions: 0 };
    pub const THROWABLE: Self = Type::Class { name: b"java/lang/Throwable", dimensions: 0 };

    /// The type of a value with this field descriptor.
    pub fn of(descriptor: &'a [u8]) -> Self {
        let dimensions = names::dimensions(descriptor);
        match (&descriptor[dimensions..], dimensions as u8) {
            ([b'L', name @ .., b';'], dimensions) => Type::Class { name, dimensions },
            (letter, 0) => Type::Primitive(Kind::of(letter).on_stack()),
            (letter, dimensions) => Type::PrimitiveArray { element: Kind::of(letter), dimensions },
        }
    }

    /// The type that a class entry of the pool names.
    pub fn class(name: &'a [u8]) -> Self {
        if names::dimensions(name) > 0 { Type::of(name) } else { Type::Class { name, dimensions: 0 } }
    }

    pub fn slots(self) -> usize {
        if let Type::Primitive(kind) = self { kind.slots() } else { 1 }
    }

    pub fn is_reference(self) -> bool {
        !matches!(self, Type::Top | Type::Primitive(_) | Type::ReturnAddress(_))
    }

    pub fn dimensions(self) -> u8 {
        match self {
            Type::Class { dimensions, .. } | Type::PrimitiveArray { dimensions, .. } => dimensions,
            _ => 0,
        }
    }

    /// The same element type in an array of so many dimensions.
    pub fn with_dimensions(self, dimensions: u8) -> Self {
        match self {
            Type::Class { name, .. } => Type::Class { name, dimensions },
            Type::PrimitiveArray { element, .. } => Type::PrimitiveArray { element, dimensions },
            other => other,
        }
    }

    /// Whether `xaload` and `xastore` of this kind accept it as their array.
    pub fn is_array_of(self, kind: Kind) -> bool {
        match self {
            Type::Null => true,
            Type::PrimitiveArray { element: Kind::Boolean, dimensions: 1 } => kind == Kind::Byte,
            Type::PrimitiveArray { element, dimensions: 1 } => kind == element,
            _ => kind == Kind::Reference && self.dimensions() > 0,
        }
    }

    /// Any object may stand in for an interface: calls through it check at run time.
    pub fn is_assignable_to(self, target: Type, hierarchy: &mut dyn Hierarchy) -> Result<bool, LoadFailed> {
        Ok(match (self, target) {
            _ if self == target => true,
            (_, Type::Top) | (Type::Null, Type::Class { .. } | Type::PrimitiveArray { .. }) => true,
            (_, Type::Class { name, dimensions }) if self.dimensions() > dimensions => {
                // A class that does not exist is the better explanation, and the one that `java` gives.
                matches!(name, names::OBJECT | b"java/lang/Cloneable" | b"java/io/Serializable")
                    || hierarchy.is_interface(name).and(Ok(false))?
            }
            (Type::Class { name, dimensions }, Type::Class { name: ancestor, .. })
                if dimensions == target.dimensions() =>
            {
                ancestor == names::OBJECT
                    || hierarchy.is_interface(ancestor)?
                    || hierarchy.is_subclass(name, ancestor)?
            }
            _ => false,
        })
    }

    /// The most precise type that both may stand in for.
    pub fn merge(self, other: Self, hierarchy: &mut dyn Hierarchy) -> Result<Self, LoadFailed> {
        let object_dimensions = |value| match value {
            Type::Class { dimensions, .. } => Some(dimensions),
            Type::PrimitiveArray { dimensions, .. } => Some(dimensions - 1),
            _ => None,
        };
        Ok(match (self, other) {
            _ if self == other => self,
            (Type::Null, object) | (object, Type::Null) if object_dimensions(object).is_some() => object,
            (Type::Class { name, dimensions }, Type::Class { name: second, .. })
                if dimensions == other.dimensions() && ![name, second].contains(&names::OBJECT) =>
            {
                Type::Class { name: hierarchy.common_superclass(name, second)?, dimensions }
            }
            _ => match object_dimensions(self).zip(object_dimensions(other)) {
                Some((first, second)) => Type::OBJECT.with_dimensions(first.min(second)),
                None => Type::Top,
            },
        })
    }
}

impl fmt::Display for Type<'_> {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        match *self {
            Type::Top => formatter.write_str("top"),
            Type::ReturnAddress(_) => formatter.write_str("a return address"),
            Type::Null => formatter.write_str("null"),
            Type::UninitializedThis => formatter.write_str("uninitialized this"),
            Type::Uninitialized(bci) => write!(formatter, "the uninitialized object of bci {bci}"),
            Type::Primitive(kind) | Type::PrimitiveArray { element: kind, .. } => formatter.write_str(kind.name()),
            Type::Class { name, .. } => formatter.write_str(&names::display(name)),
        }?;
        formatter.write_str(&"[]".repeat(self.dimensions().into()))
    }
}
