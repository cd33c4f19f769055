//! Stamps: what is known of a value. `meet` covers both of two stamps, and `join` is what both say at once.
//!
//! There is no empty stamp. Facts can only contradict each other in dead code, where any stamp will do.

use super::TypeTest;
use crate::classfile::Kind;
use crate::compiler::host::{ClassId, Constant, Host};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Stamp {
    /// Of a node that has no value.
    Void,
    Int(IntegerStamp),
    Long(IntegerStamp),
    Float,
    Double,
    Object(ObjectStamp),
    /// Of an [`Op::Uncompress`](super::Op::Uncompress).
    Wide,
}

/// An int is described as the long that it extends to.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct IntegerStamp {
    pub min: i64,
    pub max: i64,
    /// The bits that may be set.
    pub bits: i64,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub struct ObjectStamp {
    /// A type that the object is known to have. It is an interface only where a check has shown that.
    pub class: Option<ClassId>,
    pub is_exact: bool,
    pub is_non_null: bool,
    pub is_null: bool,
}

impl Stamp {
    /// Of any value that a field of this kind can hold.
    pub fn of(kind: Kind) -> Stamp {
        match kind {
            Kind::Float => Stamp::Float,
            Kind::Double => Stamp::Double,
            Kind::Reference => Stamp::Object(ObjectStamp::default()),
            Kind::Void => Stamp::Void,
            _ => Stamp::integer(kind, IntegerStamp::of(kind)),
        }
    }

    pub fn integer(kind: Kind, stamp: IntegerStamp) -> Stamp {
        if kind == Kind::Long { Stamp::Long(stamp) } else { Stamp::Int(stamp) }
    }

    pub fn int_range(min: i32, max: i32) -> Stamp {
        Stamp::Int(IntegerStamp::range(min.into(), max.into()))
    }

    /// Of a value with a declared type. The verifier lets any object pass for an interface, so those say nothing.
    pub fn declared(host: &dyn Host, kind: Kind, class: Option<ClassId>) -> Stamp {
        let Some(class) = class.filter(|_| kind == Kind::Reference) else { return Stamp::of(kind) };
        let mut element = host.class(class);
        let is_exact = element.is_final;
        while let Some(component) = element.component {
            element = host.class(component);
        }
        let class = (!element.is_interface).then_some(class);
        Stamp::Object(ObjectStamp { class, is_exact, ..ObjectStamp::default() })
    }

    pub fn of_constant(host: &dyn Host, constant: Constant) -> Stamp {
        match constant {
            Constant::Int(value) => Stamp::int_range(value, value),
            Constant::Long(value) => Stamp::Long(IntegerStamp::range(value, value)),
            Constant::Float(_) => Stamp::Float,
            Constant::Double(_) => Stamp::Double,
            Constant::Null => Stamp::Object(ObjectStamp::NULL),
            Constant::Object(object) => Stamp::Object(ObjectStamp::exactly(host.class_of(object))),
        }
    }

    /// The kind on the operand stack. A wide reference counts as a long.
    pub fn kind(&self) -> Kind {
        match self {
            Stamp::Void => Kind::Void,
            Stamp::Int(_) => Kind::Int,
            Stamp::Long(_) | Stamp::Wide => Kind::Long,
            Stamp::Float => Kind::Float,
            Stamp::Double => Kind::Double,
            Stamp::Object(_) => Kind::Reference,
        }
    }

    /// The only value with this stamp.
    pub fn constant(&self) -> Option<Constant> {
        match *self {
            Stamp::Int(stamp) if stamp.min == stamp.max => Some(Constant::Int(stamp.min as i32)),
            Stamp::Long(stamp) if stamp.min == stamp.max => Some(Constant::Long(stamp.min)),
            Stamp::Object(stamp) if stamp.is_null => Some(Constant::Null),
            _ => None,
        }
    }

    pub fn meet(self, other: Stamp, host: &dyn Host) -> Stamp {
        match (self, other) {
            (Stamp::Int(a), Stamp::Int(b)) => Stamp::Int(a.meet(b)),
            (Stamp::Long(a), Stamp::Long(b)) => Stamp::Long(a.meet(b)),
            (Stamp::Object(a), Stamp::Object(b)) => Stamp::Object(a.meet(b, host)),
            _ => self,
        }
    }

    pub fn join(self, other: Stamp, host: &dyn Host) -> Stamp {
        match (self, other) {
            (Stamp::Int(a), Stamp::Int(b)) => Stamp::Int(a.join(b).unwrap_or(a)),
            (Stamp::Long(a), Stamp::Long(b)) => Stamp::Long(a.join(b).unwrap_or(a)),
            (Stamp::Object(a), Stamp::Object(b)) => Stamp::Object(a.join(b, host)),
            _ => self,
        }
    }
}

impl IntegerStamp {
    pub fn of(kind: Kind) -> IntegerStamp {
        match kind {
            Kind::Boolean => IntegerStamp::range(0, 1),
            Kind::Byte => IntegerStamp::range(i8::MIN.into(), i8::MAX.into()),
            Kind::Char => IntegerStamp::range(0, u16::MAX.into()),
            Kind::Short => IntegerStamp::range(i16::MIN.into(), i16::MAX.into()),
            Kind::Int => IntegerStamp::range(i32::MIN.into(), i32::MAX.into()),
            _ => IntegerStamp::range(i64::MIN, i64::MAX),
        }
    }

    pub fn range(min: i64, max: i64) -> IntegerStamp {
        // Between the bounds, only the bits from their highest difference down can vary.
        let varying = u64::MAX.checked_shr((min ^ max).leading_zeros()).unwrap_or(0);
        IntegerStamp { min, max, bits: min | varying as i64 }
    }

    /// Without the values that have a bit outside `bits`, or `None` if none is left.
    pub fn with_bits(self, bits: i64) -> Option<IntegerStamp> {
        let bits = self.bits & bits;
        let (min, max) = if bits >= 0 { (self.min.max(0), self.max.min(bits)) } else { (self.min, self.max) };
        (min <= max).then(|| IntegerStamp { min, max, bits: bits & IntegerStamp::range(min, max).bits })
    }

    pub fn contains(self, value: i64) -> bool {
        (self.min..=self.max).contains(&value) && value & !self.bits == 0
    }

    pub fn is_within(self, other: IntegerStamp) -> bool {
        other.min <= self.min && self.max <= other.max
    }

    pub fn meet(self, other: IntegerStamp) -> IntegerStamp {
        IntegerStamp { min: self.min.min(other.min), max: self.max.max(other.max), bits: self.bits | other.bits }
    }

    /// `None` if no value has both stamps.
    pub fn join(self, other: IntegerStamp) -> Option<IntegerStamp> {
        IntegerStamp { min: self.min.max(other.min), max: self.max.min(other.max), ..self }.with_bits(other.bits)
    }
}

impl ObjectStamp {
    pub const NULL: ObjectStamp = ObjectStamp { class: None, is_exact: false, is_non_null: false, is_null: true };
    pub const NON_NULL: ObjectStamp = ObjectStamp { class: None, is_exact: false, is_non_null: true, is_null: false };

    pub fn exactly(class: ClassId) -> ObjectStamp {
        ObjectStamp { class: Some(class), is_exact: true, ..ObjectStamp::NON_NULL }
    }

    /// Of the objects that pass a test.
    pub fn passing(test: TypeTest) -> ObjectStamp {
        ObjectStamp { class: Some(test.class), is_exact: test.is_exact, is_non_null: !test.allows_null, is_null: false }
    }

    pub fn exact_class(self) -> Option<ClassId> {
        self.class.filter(|_| self.is_exact)
    }

    pub fn meet(self, other: ObjectStamp, host: &dyn Host) -> ObjectStamp {
        if self.is_null || other.is_null {
            return ObjectStamp { is_non_null: false, ..if self.is_null { other } else { self } };
        }
        let class = self.class.zip(other.class).and_then(|(a, b)| {
            if a == b || host.is_subtype(a, b) {
                return Some(b);
            }
            std::iter::successors(Some(a), |&class| host.class(class).superclass).find(|&of| host.is_subtype(b, of))
        });
        let is_exact = self.is_exact && other.is_exact && self.class == other.class;
        ObjectStamp { class, is_exact, is_non_null: self.is_non_null && other.is_non_null, is_null: false }
    }

    /// Of two unrelated types, such as a class and an interface, that of `other` is kept.
    pub fn join(self, other: ObjectStamp, host: &dyn Host) -> ObjectStamp {
        let is_non_null = self.is_non_null || other.is_non_null;
        if (self.is_null || other.is_null) && !is_non_null {
            return ObjectStamp::NULL;
        }
        let typed = if self.is_exact || self.has_type_of(other, host) { self } else { other };
        ObjectStamp { is_non_null, is_null: false, ..typed }
    }

    /// Whether every value with this stamp has the other.
    pub fn implies(self, other: ObjectStamp, host: &dyn Host) -> bool {
        let nullness = (self.is_non_null || !other.is_non_null) && (self.is_null || !other.is_null);
        nullness && (self.is_null || self.has_type_of(other, host))
    }

    fn has_type_of(self, other: ObjectStamp, host: &dyn Host) -> bool {
        match (self.class, other.class) {
            (_, None) => true,
            (None, _) => false,
            (Some(own), Some(class)) if other.is_exact => self.is_exact && own == class,
            (Some(own), Some(class)) => own == class || host.is_subtype(own, class),
        }
    }

    /// Whether no object has both types. Null may still have both stamps.
    pub fn excludes_type_of(self, other: ObjectStamp, host: &dyn Host) -> bool {
        let (Some(a), Some(b)) = (self.class, other.class) else { return false };
        let is_plain_class = |class| {
            let info = host.class(class);
            !info.is_interface && info.component.is_none()
        };
        match (self.is_exact, other.is_exact) {
            _ if a == b => false,
            (true, true) => true,
            (true, false) => !host.is_subtype(a, b),
            (false, true) => !host.is_subtype(b, a),
            _ => !host.is_subtype(a, b) && !host.is_subtype(b, a) && is_plain_class(a) && is_plain_class(b),
        }
    }
}

#[cfg(test)]
mod tests {
    use fastrand::Rng;

    use super::*;
    use crate::compiler::ir::testing::{CLASS_TREE, CLASSES, integer};

    /// A stamp with one of its values.
    fn integer_stamp(random: &mut Rng) -> (IntegerStamp, i64) {
        let mut values = [(); 3].map(|()| integer(random, Kind::Long));
        values.sort_unstable();
        let stamp = IntegerStamp::range(values[0], values[2]).with_bits(values[1] | integer(random, Kind::Long));
        (stamp.expect("the middle value is left"), values[1])
    }

    #[test]
    fn integer_stamps_form_a_lattice() {
        let random = &mut Rng::with_seed(1);
        for _ in 0..20_000 {
            let [(a, in_a), (b, in_b), (c, _)] = [(); 3].map(|()| integer_stamp(random));
            assert!(a.contains(in_a), "{a:?} lacks {in_a}");
            assert_eq!((a.meet(a), a.meet(b)), (a, b.meet(a)));
            assert_eq!(a.meet(b).meet(c), a.meet(b.meet(c)));
            assert_eq!(a.join(b), b.join(a));
            for value in [in_a, in_b, integer(random, Kind::Long)] {
                let (is_in_a, is_in_b) = (a.contains(value), b.contains(value));
                assert!(a.meet(b).contains(value) || !(is_in_a || is_in_b), "{a:?} meet {b:?} lacks {value}");
                assert_eq!(a.join(b).is_some_and(|both| both.contains(value)), is_in_a && is_in_b);
                assert_eq!(a.join(a.meet(b)).is_some_and(|absorbed| absorbed.contains(value)), is_in_a);
            }
        }
    }

    fn object_stamps() -> Vec<ObjectStamp> {
        let typed = (1..=CLASSES).flat_map(|class| [false, true].map(|is_exact| (Some(ClassId(class)), is_exact)));
        let with_nullness = |(class, is_exact)| {
            [false, true].map(|is_non_null| ObjectStamp { class, is_exact, is_non_null, is_null: false })
        };
        typed.chain([(None, false)]).flat_map(with_nullness).chain([ObjectStamp::NULL]).collect()
    }

    /// The values with a stamp, as a bit for null and one for the instances of each class.
    fn members(stamp: ObjectStamp) -> u32 {
        let fits = |&class: &u32| {
            stamp.class.is_none_or(|of| of.0 == class || (!stamp.is_exact && CLASS_TREE.is_subtype(ClassId(class), of)))
        };
        let objects: u32 = (1..=CLASSES).filter(fits).map(|class| 1 << class).sum();
        if stamp.is_null { 1 } else { objects | u32::from(!stamp.is_non_null) }
    }

    #[test]
    fn object_stamps_form_a_lattice() {
        let (host, stamps) = (&CLASS_TREE, object_stamps());
        for (&a, &b) in stamps.iter().flat_map(|a| stamps.iter().map(move |b| (a, b))) {
            let (meet, join, both) = (a.meet(b, host), a.join(b, host), members(a) & members(b));
            assert_eq!((a.meet(a, host), a.join(a, host), meet), (a, a, b.meet(a, host)));
            assert!(a.implies(meet, host) && b.implies(meet, host), "{a:?} meet {b:?}");
            assert_eq!(members(join) & both, both, "{a:?} join {b:?}");
            assert!(both <= 1 || members(join) == both, "{a:?} join {b:?}");
            assert!(!a.implies(b, host) || both == members(a), "{a:?} implies {b:?}");
            assert!(!a.excludes_type_of(b, host) || both <= 1, "{a:?} excludes {b:?}");
            assert_eq!(a.join(meet, host), a);
            stamps.iter().for_each(|&c| assert_eq!(meet.meet(c, host), a.meet(b.meet(c, host), host)));
        }
    }
}
