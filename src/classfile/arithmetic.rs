//! Java's arithmetic, defined once for the interpreter and the constant folder.
//!
//! Conversions need no entry: Rust's `as` saturates and maps NaN to zero, as Java's casts do.

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum BinaryOp {
    Add,
    Sub,
    Mul,
    Div,
    Rem,
    Shl,
    Shr,
    UShr,
    And,
    Or,
    Xor,
}

macro_rules! integer_operations {
    ($name:ident, $signed:ty, $unsigned:ty) => {
        /// The result, or `None` for a division by zero.
        #[inline(always)]
        pub fn $name(self, x: $signed, y: $signed) -> Option<$signed> {
            Some(match self {
                BinaryOp::Div | BinaryOp::Rem if y == 0 => return None,
                BinaryOp::Add => x.wrapping_add(y),
                BinaryOp::Sub => x.wrapping_sub(y),
                BinaryOp::Mul => x.wrapping_mul(y),
                BinaryOp::Div => x.wrapping_div(y),
                BinaryOp::Rem => x.wrapping_rem(y),
                BinaryOp::Shl => x.wrapping_shl(y as u32),
                BinaryOp::Shr => x.wrapping_shr(y as u32),
                BinaryOp::UShr => (x as $unsigned).wrapping_shr(y as u32) as $signed,
                BinaryOp::And => x & y,
                BinaryOp::Or => x | y,
                BinaryOp::Xor => x ^ y,
            })
        }
    };
}

macro_rules! floating_operations {
    ($name:ident, $type:ty) => {
        /// The result, or `None` for an operation that only integers have.
        #[inline(always)]
        pub fn $name(self, x: $type, y: $type) -> Option<$type> {
            Some(match self {
                BinaryOp::Add => x + y,
                BinaryOp::Sub => x - y,
                BinaryOp::Mul => x * y,
                BinaryOp::Div => x / y,
                BinaryOp::Rem => x % y,
                _ => return None,
            })
        }
    };
}

impl BinaryOp {
    integer_operations!(ints, i32, u32);
    integer_operations!(longs, i64, u64);
    floating_operations!(floats, f32);
    floating_operations!(doubles, f64);

    /// Shifts take an int on the right, whatever is on the left.
    pub const fn is_shift(self) -> bool {
        matches!(self, BinaryOp::Shl | BinaryOp::Shr | BinaryOp::UShr)
    }
}

/// A signed comparison.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Condition {
    Eq,
    Ne,
    Lt,
    Ge,
    Gt,
    Le,
}

impl Condition {
    #[inline(always)]
    pub fn holds<T: Ord>(self, x: T, y: T) -> bool {
        match self {
            Condition::Eq => x == y,
            Condition::Ne => x != y,
            Condition::Lt => x < y,
            Condition::Ge => x >= y,
            Condition::Gt => x > y,
            Condition::Le => x <= y,
        }
    }
}

/// `lcmp`, `fcmp` and `dcmp`: -1, 0 or 1, and `unordered` if an operand is NaN.
#[inline(always)]
pub fn compare<T: PartialOrd>(x: T, y: T, unordered: i32) -> i32 {
    x.partial_cmp(&y).map_or(unordered, |ordering| ordering as i32)
}

/// The methods of `java.lang.Math` that come from a math library, so that every tier gives the same bits.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum MathFunction {
    Sin,
    Cos,
    Tan,
    Exp,
    Log,
    Log10,
    Pow,
}

impl MathFunction {
    pub const ALL: [MathFunction; 7] = {
        use MathFunction::*;
        [Sin, Cos, Tan, Exp, Log, Log10, Pow]
    };

    pub const fn name(self) -> &'static str {
        ["sin", "cos", "tan", "exp", "log", "log10", "pow"][self as usize]
    }

    /// Only `Pow` reads `y`.
    #[inline]
    pub fn apply(self, x: f64, y: f64) -> f64 {
        match self {
            MathFunction::Sin => x.sin(),
            MathFunction::Cos => x.cos(),
            MathFunction::Tan => x.tan(),
            MathFunction::Exp => x.exp(),
            MathFunction::Log => x.ln(),
            // glibc's can be off by more than the one ulp that Java allows.
            MathFunction::Log10 => libm::log10(x),
            // C answers 1 in these cases.
            MathFunction::Pow if y.is_nan() || (y.is_infinite() && x.abs() == 1.0) => f64::NAN,
            MathFunction::Pow if y == 2.0 => x * x,
            MathFunction::Pow => x.powf(y),
        }
    }
}
