//! Intrinsics on numbers that take more than one node.

use super::Expansion;
use crate::classfile::arithmetic::{BinaryOp, MathFunction};
use crate::classfile::{Kind, descriptor};
use crate::compiler::abi::LeafCall;
use crate::compiler::host::Constant;
use crate::compiler::ir::{Comparison, NodeId, ObjectStamp, Op, Stamp, UnaryOp};
use crate::compiler::parser::Step;

/// A test of the answer folds into one comparison, and owes nothing to a profile that all callers share.
pub fn compare(at: &mut Expansion, arguments: &[NodeId]) -> Step<Option<NodeId>> {
    let longs = [0, 1].map(|index| at.convert(arguments[index], Kind::Long));
    Ok(Some(at.value(Op::ThreeWay { unordered: 1 }, &longs)))
}

pub fn rotate_right(at: &mut Expansion, arguments: &[NodeId]) -> Step<Option<NodeId>> {
    let count = at.value(Op::Unary(UnaryOp::Negate), &arguments[1..]);
    Ok(Some(at.value(Op::RotateLeft, &[arguments[0], count])))
}

/// A product fits if its upper half only repeats the sign of its lower.
pub fn multiply_exactly(at: &mut Expansion, arguments: &[NodeId]) -> Step<Option<NodeId>> {
    let (low, high) = (at.binary(BinaryOp::Mul, arguments[0], arguments[1]), at.value(Op::MultiplyHigh, arguments));
    let sign = at.binary_with(BinaryOp::Shr, low, 63);
    let fits = at.compare(Comparison::Equal, high, sign);
    at.require(fits).map(|_| Some(low))
}

pub fn numeric(at: &mut Expansion, arguments: &[NodeId]) -> Step<Option<NodeId>> {
    let Some(address) = at.method.info.numeric_function else { return Ok(None) };
    let inputs = [at.integer(Kind::Long, address as i64), arguments[0], arguments[arguments.len() - 1]];
    Ok(Some(at.fixed(Op::Leaf(LeafCall::Numeric), &inputs)))
}

pub fn power(at: &mut Expansion, arguments: &[NodeId]) -> Step<Option<NodeId>> {
    let is_square = at.as_constant(arguments[1]) == Some(Constant::Double(2f64.to_bits()));
    Ok(Some(if is_square {
        at.binary(BinaryOp::Mul, arguments[0], arguments[0])
    } else {
        at.fixed(Op::Leaf(LeafCall::Math(MathFunction::Pow)), arguments)
    }))
}

pub fn value_of(at: &mut Expansion, arguments: &[NodeId]) -> Step<Option<NodeId>> {
    let class = at.method.info.holder;
    let kind = descriptor::parameters(at.method.info.descriptor).next().map_or(Kind::Int, Kind::of);
    Ok(at.host.box_cache(class).map(|_| {
        let value = at.narrow(arguments[0], kind);
        at.emit(Op::Box(class), &[value], Stamp::Object(ObjectStamp::exactly(class)))
    }))
}
