//! Field and method descriptors, and the kinds of values that they describe.

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord, serde::Serialize, serde::Deserialize)]
#[repr(u8)]
pub enum Kind {
    Boolean,
    Byte,
    Char,
    Short,
    Int,
    Long,
    Float,
    Double,
    Reference,
    Void,
}

impl Kind {
    /// Every kind that has a primitive class.
    pub const PRIMITIVES: [Kind; 9] = {
        use Kind::*;
        [Boolean, Byte, Char, Short, Int, Long, Float, Double, Void]
    };

    /// The kind of a well-formed field or return descriptor.
    pub fn of(descriptor: &[u8]) -> Kind {
        let letter = descriptor.first().copied();
        Kind::PRIMITIVES.into_iter().find(|kind| Some(kind.letter()) == letter).unwrap_or(Kind::Reference)
    }

    pub const fn letter(self) -> u8 {
        b"ZBCSIJFDLV"[self as usize]
    }

    pub const fn name(self) -> &'static str {
        ["boolean", "byte", "char", "short", "int", "long", "float", "double", "object", "void"][self as usize]
    }

    /// How many local variables or stack slots a value takes.
    pub const fn slots(self) -> usize {
        match self {
            Kind::Void => 0,
            Kind::Long | Kind::Double => 2,
            _ => 1,
        }
    }

    /// The binary logarithm of a value's size in a field or an array.
    pub const fn size_shift(self) -> u32 {
        match self {
            Kind::Boolean | Kind::Byte | Kind::Void => 0,
            Kind::Char | Kind::Short => 1,
            Kind::Int | Kind::Float | Kind::Reference => 2,
            Kind::Long | Kind::Double => 3,
        }
    }

    /// The kind that a value has on the operand stack.
    pub const fn on_stack(self) -> Kind {
        match self {
            Kind::Boolean | Kind::Byte | Kind::Char | Kind::Short => Kind::Int,
            other => other,
        }
    }

    pub const fn is_floating(self) -> bool {
        matches!(self, Kind::Float | Kind::Double)
    }
}

/// The field descriptors of a well-formed method descriptor's parameters.
pub fn parameters(descriptor: &[u8]) -> impl Iterator<Item = &[u8]> + Clone {
    let mut rest = descriptor.get(1..).unwrap_or_default();
    std::iter::from_fn(move || {
        let element = rest.iter().position(|&byte| byte != b'[')?;
        let last = match rest[element] {
            b')' => return None,
            b'L' => memchr::memchr(b';', rest)?,
            _ => element,
        };
        rest.split_off(..=last)
    })
}

/// The return descriptor of a well-formed method descriptor.
pub fn result(descriptor: &[u8]) -> &[u8] {
    if let [.., b')', letter @ b'A'..=b'Z'] = descriptor {
        return std::slice::from_ref(letter);
    }
    // A class name may hold a parenthesis, so the parameters are skipped one by one.
    &descriptor[2 + parameters(descriptor).map(<[u8]>::len).sum::<usize>()..]
}

/// The slots that the parameters take, without a receiver.
pub fn parameter_slots(descriptor: &[u8]) -> usize {
    parameters(descriptor).map(|parameter| Kind::of(parameter).slots()).sum()
}
