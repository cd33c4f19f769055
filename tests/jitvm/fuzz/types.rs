//! The types of generated values, and their constants.

use std::fmt;

use fastrand::Rng;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Type {
    Boolean,
    Byte,
    Short,
    Char,
    Int,
    Long,
    Float,
    Double,
    /// A class with a field of each primitive type.
    Node,
    /// The root of a class hierarchy.
    Shape,
    /// An interface of shapes and lambdas.
    Op,
    /// A short string.
    Text,
    /// The only type whose values may be null.
    Object,
    /// Of [`SHORTEST_ARRAY`] elements or more.
    Array(&'static Type),
}

use Type::*;

pub const SHORTEST_ARRAY: usize = 4;

/// Every type but the arrays, with the letter that stands for it in templates.
pub static LETTERS: [(char, Type); 13] = [
    ('Z', Boolean),
    ('B', Byte),
    ('S', Short),
    ('C', Char),
    ('I', Int),
    ('J', Long),
    ('F', Float),
    ('D', Double),
    ('N', Node),
    ('H', Shape),
    ('P', Op),
    ('W', Text),
    ('O', Object),
];

const FLOATING_EDGES: [&str; 14] = [
    "0.0",
    "-0.0",
    "1.0",
    "-1.0",
    "0.5",
    "-2.5",
    "2.0",
    "0.1",
    "16777217.0",
    "2147483648.0",
    "-2147483649.0",
    "9.223372036854775807E18",
    "0.49999999999999994",
    "1.0E30",
];
const FLOATING_LIMITS: [&str; 5] = ["NaN", "POSITIVE_INFINITY", "NEGATIVE_INFINITY", "MIN_VALUE", "MAX_VALUE"];
const TEXTS: [&str; 6] = ["a", "ab", "Aa", "BB", "sea of nodes, and more than thirty-two bytes", "\\u00e9\\u4e16a"];

impl Type {
    pub fn is_integral(self) -> bool {
        matches!(self, Byte | Short | Char | Int | Long)
    }

    pub fn is_numeric(self) -> bool {
        self.is_integral() || matches!(self, Float | Double)
    }

    pub fn is_primitive(self) -> bool {
        self.is_numeric() || self == Boolean
    }

    /// Arrays of anything but `int[]` are no elements.
    pub fn array(self) -> Option<Type> {
        let element = LETTERS.iter().map(|(_, element)| element).chain([&Array(&Int)]).find(|&&other| other == self);
        element.map(Array)
    }

    /// The class of a primitive type's boxes.
    pub fn boxed(self) -> String {
        match self {
            Int => "Integer".into(),
            Char => "Character".into(),
            _ => format!("{self:?}"),
        }
    }

    /// The constant that the shrinker puts in place of an expression.
    pub fn simplest(self) -> String {
        match self {
            Boolean => "false".into(),
            Byte | Short | Char | Int | Long => self.integer(1),
            Float => "1f".into(),
            Double => "1d".into(),
            Node => "new Node(1)".into(),
            Shape => "((Shape) new Shape0(1))".into(),
            Op => "((Op) Math::abs)".into(),
            Text => "\"a\"".into(),
            Object => "((Object) null)".into(),
            Array(element) if element.is_primitive() => format!("(new {element}[{SHORTEST_ARRAY}])"),
            Array(element) => format!("(new {self} {{{}}})", vec![element.simplest(); SHORTEST_ARRAY].join(", ")),
        }
    }

    /// Most lie where arithmetic changes its behaviour.
    pub fn constant(self, random: &mut Rng) -> String {
        match self {
            Boolean => random.bool().to_string(),
            Byte | Short | Char | Int | Long => self.integer(self.edge(random)),
            Float | Double if random.u8(..5) == 0 => {
                format!("{}.{}", self.boxed(), random.choice(FLOATING_LIMITS).unwrap())
            }
            Float => format!("({}f)", random.choice(FLOATING_EDGES).unwrap()),
            Double => format!("({})", random.choice(FLOATING_EDGES).unwrap()),
            Text => format!("\"{}\"", random.choice(TEXTS).unwrap()),
            _ => self.simplest(),
        }
    }

    /// A value that fits this integral type, as its signed counterpart reads it.
    pub fn edge(self, random: &mut Rng) -> i64 {
        let bits = self.bits();
        let value = match random.u8(..10) {
            0..3 => random.i64(-1..=2),
            3..5 => random.i64(-12..=40),
            5..7 => (1i64 << random.u32(..bits)).wrapping_add(random.i64(-1..=1)),
            7..9 => (-1i64 << random.choice([7, 8, 15, 16, 31, 32, bits - 1, bits - 1]).unwrap())
                .wrapping_add(random.i64(-1..=1))
                .wrapping_mul(if random.bool() { 1 } else { -1 }),
            _ => random.i64(..),
        };
        value << (64 - bits) >> (64 - bits)
    }

    pub fn bits(self) -> u32 {
        match self {
            Byte => 8,
            Short | Char => 16,
            Int => 32,
            _ => 64,
        }
    }

    pub fn integer(self, value: i64) -> String {
        match self {
            Int => format!("({value})"),
            Long => format!("({value}L)"),
            _ => format!("(({self}) {value})"),
        }
    }

    /// An integer that depends on `value`, and on nothing that two VMs may disagree about.
    pub fn digest(self, value: &str) -> String {
        match self {
            Boolean => format!("({value} ? 1 : 0)"),
            Byte | Short | Char | Int | Long => value.into(),
            Float => format!("Float.floatToIntBits({value})"),
            Double => format!("Double.doubleToLongBits({value})"),
            Node => format!("{value}.digest()"),
            Shape => format!("{value}.size"),
            Text => format!("{value}.hashCode()"),
            Op | Object => format!("digestOf({value})"),
            Array(element) => {
                let [first, last] = [0, SHORTEST_ARRAY - 1].map(|index| element.digest(&format!("{value}[{index}]")));
                format!("({first} * 7 + {last})")
            }
        }
    }
}

impl fmt::Display for Type {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        match self {
            Array(element) => write!(out, "{element}[]"),
            Text => out.write_str("String"),
            _ if self.is_primitive() => out.write_str(&format!("{self:?}").to_lowercase()),
            _ => write!(out, "{self:?}"),
        }
    }
}
