//! Boxing, unboxing and widening of primitive values (JLS 5.1.2, 5.1.7 and 5.1.8).

use crate::classfile::Kind;
use crate::heap::{HEADER_SIZE, Ref};
use crate::runtime::known::KnownClass;
use crate::runtime::{Class, Result, Slot, Thread};

/// In the order of [`Kind`].
static WRAPPERS: [KnownClass; 8] = [
    KnownClass::new("java/lang/Boolean"),
    KnownClass::new("java/lang/Byte"),
    KnownClass::new("java/lang/Character"),
    KnownClass::new("java/lang/Short"),
    KnownClass::new("java/lang/Integer"),
    KnownClass::new("java/lang/Long"),
    KnownClass::new("java/lang/Float"),
    KnownClass::new("java/lang/Double"),
];

/// The class that boxes values of a primitive kind other than `void`.
pub fn wrapper(kind: Kind) -> &'static KnownClass {
    &WRAPPERS[kind as usize]
}

/// The kind that a class boxes, if it is a wrapper.
pub fn wrapped_kind(class: &Class) -> Option<Kind> {
    let index = WRAPPERS.iter().position(|wrapper| wrapper.name.as_bytes() == class.name)?;
    class.is_trusted().then_some(Kind::PRIMITIVES[index])
}

/// A wrapper's only field lies right behind its header.
const VALUE_OFFSET: usize = HEADER_SIZE;

/// A value as an object. A reference stays as it is, and `void` is null.
pub fn boxed(thread: &Thread, kind: Kind, value: Slot) -> Result<Ref> {
    match kind {
        Kind::Reference => Ok(value.to()),
        Kind::Void => Ok(Ref::NULL),
        _ => {
            let class = wrapper(kind).initialized(thread)?;
            thread.new_instance(class).inspect(|&object| value.truncated(kind).store(object, VALUE_OFFSET, kind))
        }
    }
}

/// The value that an object gives a variable of type `target`, after unboxing and widening.
pub fn unboxed(object: Ref, target: &Class) -> Option<Slot> {
    if !target.is_primitive() {
        return (object.is_null() || Class::of(object).is_subtype_of(target)).then_some(object.into());
    }
    let kind = wrapped_kind(Class::of(object.non_null()?))?;
    widened(Slot::load(object, VALUE_OFFSET, kind), kind, target.kind)
}

/// Whether the identity or a widening conversion leads from one kind to the other.
pub fn widens(from: Kind, to: Kind) -> bool {
    use Kind::*;
    match (from, to) {
        _ if from == to => true,
        (Byte, Short) => true,
        (Byte | Char | Short | Int | Long | Float, Int | Long | Float | Double) => from < to,
        _ => false,
    }
}

pub fn widened(value: Slot, from: Kind, to: Kind) -> Option<Slot> {
    widens(from, to).then(|| match (from.on_stack(), to) {
        (Kind::Int, Kind::Long) => i64::from(value.to::<i32>()).into(),
        (Kind::Int, Kind::Float) => (value.to::<i32>() as f32).into(),
        (Kind::Int, Kind::Double) => f64::from(value.to::<i32>()).into(),
        (Kind::Long, Kind::Float) => (value.to::<i64>() as f32).into(),
        (Kind::Long, Kind::Double) => (value.to::<i64>() as f64).into(),
        (Kind::Float, Kind::Double) => f64::from(value.to::<f32>()).into(),
        _ => value,
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn there_are_nineteen_widening_conversions() {
        let pairs = Kind::PRIMITIVES.into_iter().flat_map(|from| Kind::PRIMITIVES.map(|to| (from, to)));
        assert_eq!(pairs.filter(|&(from, to)| from != to && widens(from, to)).count(), 19);
        assert!(!widens(Kind::Byte, Kind::Char) && !widens(Kind::Char, Kind::Short));
    }

    #[test]
    fn widening_keeps_the_sign_of_a_byte_and_gives_a_char_none() {
        assert_eq!(widened((-1i8).into(), Kind::Byte, Kind::Long), Some((-1i64).into()));
        assert_eq!(widened(u16::MAX.into(), Kind::Char, Kind::Float), Some(65535f32.into()));
        assert_eq!(widened(1i64.into(), Kind::Long, Kind::Int), None);
    }
}
