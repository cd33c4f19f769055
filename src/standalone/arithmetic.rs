//! Arithmetic and comparisons. Integers wrap, and floating-point values follow IEEE 754.

use super::{Builder, Condition, Float, Integer, Number, Operand, Scalar, Signature, Value};
use crate::classfile::arithmetic::BinaryOp;
use crate::compiler::ir::{Comparison, NodeId, Op, UnaryOp};

macro_rules! operations {
    ($($(#[$doc:meta])* $name:ident<$family:ident>($($operand:ident: $type:ty),*) = $op:expr;)*) => {$(
        $(#[$doc])*
        pub fn $name<T: $family>(&mut self, $($operand: impl Operand<$type>),*) -> Value<T> {
            let inputs = [$($operand.node(self)),*];
            let node = self.graph.value($op, &inputs);
            self.wrap(node)
        }
    )*};
}

impl<S: Signature> Builder<S> {
    operations! {
        add<Number>(x: T, y: T) = Op::Binary(BinaryOp::Add);
        sub<Number>(x: T, y: T) = Op::Binary(BinaryOp::Sub);
        mul<Number>(x: T, y: T) = Op::Binary(BinaryOp::Mul);
        /// NaN if either is.
        min<Number>(x: T, y: T) = Op::Min;
        /// NaN if either is.
        max<Number>(x: T, y: T) = Op::Max;
        neg<Number>(x: T) = Op::Unary(UnaryOp::Negate);
        abs<Number>(x: T) = Op::Unary(UnaryOp::Abs);
        sqrt<Float>(x: T) = Op::Unary(UnaryOp::Sqrt);
        and<Integer>(x: T, y: T) = Op::Binary(BinaryOp::And);
        or<Integer>(x: T, y: T) = Op::Binary(BinaryOp::Or);
        xor<Integer>(x: T, y: T) = Op::Binary(BinaryOp::Xor);
        /// The count is taken modulo the width, as in all shifts.
        shl<Integer>(x: T, count: i32) = Op::Binary(BinaryOp::Shl);
        /// Shifts in copies of the sign.
        shr<Integer>(x: T, count: i32) = Op::Binary(BinaryOp::Shr);
        /// Shifts in zeros.
        unsigned_shr<Integer>(x: T, count: i32) = Op::Binary(BinaryOp::UShr);
    }

    /// An integer quotient is rounded towards zero, and is 0 for a divisor of 0.
    pub fn div<T: Number>(&mut self, x: impl Operand<T>, y: impl Operand<T>) -> Value<T> {
        let (x, y) = (x.node(self), y.node(self));
        let node = if T::KIND.is_floating() {
            self.graph.binary(BinaryOp::Div, x, y)
        } else {
            let zero = self.graph.integer(T::KIND, 0);
            self.divide_integers(BinaryOp::Div, x, y, zero)
        };
        self.wrap(node)
    }

    /// `x - x / y * y`, which is `x` for a divisor of 0.
    pub fn rem<T: Integer>(&mut self, x: impl Operand<T>, y: impl Operand<T>) -> Value<T> {
        let (x, y) = (x.node(self), y.node(self));
        let node = self.divide_integers(BinaryOp::Rem, x, y, x);
        self.wrap(node)
    }

    fn divide_integers(&mut self, op: BinaryOp, x: NodeId, y: NodeId, by_zero: NodeId) -> NodeId {
        let is_zero = self.graph.compare_with(Comparison::Equal, y, 0);
        if self.graph.known(is_zero) == Some(true) {
            return by_zero;
        }
        let [zero, other] = self.split(is_zero, super::control::RARELY);
        let result = self.graph.value(Op::Binary(op), &[x, y, other]);
        self.control = self.chain().merge([zero, other]);
        let merge = self.control;
        self.chain().phi(merge, [by_zero, result])
    }

    /// As Rust's `as`.
    pub fn cast<To: Number, T: Number>(&mut self, x: impl Operand<T>) -> Value<To> {
        let x = x.node(self);
        let node = if T::KIND == To::KIND { x } else { self.graph.convert(x, To::KIND) };
        self.wrap(node)
    }

    /// Chooses without a branch.
    pub fn select<T: Number>(
        &mut self,
        condition: Condition,
        if_true: impl Operand<T>,
        if_false: impl Operand<T>,
    ) -> Value<T> {
        let (test, if_true, if_false) = (self.unwrap_test(condition), if_true.node(self), if_false.node(self));
        let node = self.graph.select(test, if_true, if_false);
        self.wrap(node)
    }

    /// False for NaN, as all comparisons are.
    pub fn equal<T: Number>(&mut self, x: impl Operand<T>, y: impl Operand<T>) -> Condition {
        self.compare(Comparison::Equal, x, y)
    }

    pub fn less<T: Number>(&mut self, x: impl Operand<T>, y: impl Operand<T>) -> Condition {
        self.compare(Comparison::Less, x, y)
    }

    pub fn less_or_equal<T: Number>(&mut self, x: impl Operand<T>, y: impl Operand<T>) -> Condition {
        if T::KIND.is_floating() { self.compare(Comparison::LessOrEqual, x, y) } else { !self.less(y, x) }
    }

    pub fn unsigned_less<T: Integer>(&mut self, x: impl Operand<T>, y: impl Operand<T>) -> Condition {
        self.compare(Comparison::Below, x, y)
    }

    fn compare<T: Scalar>(&mut self, comparison: Comparison, x: impl Operand<T>, y: impl Operand<T>) -> Condition {
        let (x, y) = (x.node(self), y.node(self));
        let test = self.graph.compare(comparison, x, y);
        self.wrap_test(test)
    }
}
