//! The Rust types that functions work with.

use super::{Builder, Function, Operand, Value};
use crate::classfile::Kind;
use crate::compiler::host::Constant;
use crate::compiler::ir::NodeId;

/// Generated code relies on what these traits say of a type, so no other crate may implement them.
pub trait Sealed {}
/// The same for tuples.
pub trait Tuple {}

/// What a [`Value`] can be: a [`Number`], a `*mut` pointer, or `()` for a result that is absent.
pub trait Scalar: Sealed + Copy {
    const KIND: Kind;

    #[doc(hidden)]
    fn constant(self) -> Option<Constant>;
}

/// `i32`, `i64`, `f32` and `f64`.
pub trait Number: Scalar {}
/// `i32` and `i64`.
pub trait Integer: Number {}
/// `f32` and `f64`.
pub trait Float: Number {}

/// What memory can hold: a [`Number`], or a `u8`, which is loaded as an `i32`.
pub trait Element: Sealed {
    type Loaded: Number;
    const STORED: Kind;
}

macro_rules! numbers {
    ($($type:ty: $family:ident, $kind:ident, $bits:expr;)*) => {$(
        impl Sealed for $type {}
        impl Number for $type {}
        impl $family for $type {}

        impl Scalar for $type {
            const KIND: Kind = Kind::$kind;

            fn constant(self) -> Option<Constant> {
                Some(Constant::$kind($bits(self)))
            }
        }

        impl Element for $type {
            type Loaded = $type;
            const STORED: Kind = Kind::$kind;
        }
    )*};
}

numbers! {
    i32: Integer, Int, i32::from;
    i64: Integer, Long, i64::from;
    f32: Float, Float, f32::to_bits;
    f64: Float, Double, f64::to_bits;
}

impl Sealed for u8 {}

impl Element for u8 {
    type Loaded = i32;
    const STORED: Kind = Kind::Byte;
}

impl<T> Sealed for *mut T {}

impl<T> Scalar for *mut T {
    const KIND: Kind = Kind::Long;

    fn constant(self) -> Option<Constant> {
        Some(Constant::Long(self.expose_provenance() as i64))
    }
}

impl Sealed for () {}

impl Scalar for () {
    const KIND: Kind = Kind::Void;

    fn constant(self) -> Option<Constant> {
        None
    }
}

/// An `extern "C" fn` of up to six [`Scalar`]s.
pub trait Signature: Sealed + Copy {
    /// A tuple with a [`Value`] for each parameter.
    type Parameters;
    type Result: Scalar;

    #[doc(hidden)]
    fn builder() -> (Builder<Self>, Self::Parameters);
    #[doc(hidden)]
    fn address(self) -> usize;
}

/// A tuple with an [`Operand`] for each parameter of `F`.
pub trait Operands<F>: Tuple {
    #[doc(hidden)]
    fn nodes<S: Signature>(self, build: &mut Builder<S>) -> Vec<NodeId>;
}

macro_rules! signature {
    ($($argument:ident: $type:ident as $operand:ident),*) => {
        impl<$($type: Scalar,)* R: Scalar> Sealed for extern "C" fn($($type),*) -> R {}

        impl<$($type: Scalar,)* R: Scalar> Signature for extern "C" fn($($type),*) -> R {
            type Parameters = ($(Value<$type>,)*);
            type Result = R;

            #[allow(unused_mut, reason = "there may be no parameter")]
            fn builder() -> (Builder<Self>, Self::Parameters) {
                let mut build = Builder::without_parameters();
                let parameters = ($(build.parameter::<$type>(),)*);
                (build, parameters)
            }

            fn address(self) -> usize {
                self as usize
            }
        }

        impl<$($operand),*> Tuple for ($($operand,)*) {}

        impl<$($type: Scalar, $operand: Operand<$type>,)* R> Operands<extern "C" fn($($type),*) -> R> for ($($operand,)*) {
            #[allow(unused_variables, reason = "there may be no parameter")]
            fn nodes<S: Signature>(self, build: &mut Builder<S>) -> Vec<NodeId> {
                let ($($argument,)*) = self;
                vec![$($argument.node(build)),*]
            }
        }

        impl<$($type: Scalar,)* R: Scalar> Function<extern "C" fn($($type),*) -> R> {
            /// Runs the code.
            pub fn call(&self, $($argument: $type),*) -> R {
                // SAFETY: the code has this signature, and stays mapped while `self` is borrowed.
                let entry = unsafe { std::mem::transmute::<*const u8, extern "C" fn($($type),*) -> R>(self.entry()) };
                entry($($argument),*)
            }
        }
    };
}

signature!();
signature!(a: A as OA);
signature!(a: A as OA, b: B as OB);
signature!(a: A as OA, b: B as OB, c: C as OC);
signature!(a: A as OA, b: B as OB, c: C as OC, d: D as OD);
signature!(a: A as OA, b: B as OB, c: C as OC, d: D as OD, e: E as OE);
signature!(a: A as OA, b: B as OB, c: C as OC, d: D as OD, e: E as OE, f: F as OF);
