//! Folding against evaluation: a random expression must have the same value folded as it has step by step.

use fastrand::Rng;

use super::evaluate;
use crate::classfile::Kind;
use crate::classfile::arithmetic::BinaryOp::{self, *};
use crate::compiler::host::Constant;
use crate::compiler::ir::testing::{empty_graph, integer};
use crate::compiler::ir::{Comparison, Graph, IntegerStamp, NodeId, Op, Stamp, Test, UnaryOp};

const KINDS: [Kind; 4] = [Kind::Int, Kind::Long, Kind::Float, Kind::Double];

/// Builds expressions over parameters whose values it knows.
struct Generator {
    graph: Graph<'static>,
    random: Rng,
    parameters: Vec<Constant>,
    /// Each with the value that it has without folding.
    made: Vec<(NodeId, Constant)>,
}

impl Generator {
    fn pick<T: Copy>(&mut self, choices: &[T]) -> T {
        choices[self.random.usize(..choices.len())]
    }

    fn constant(&mut self, kind: Kind) -> Constant {
        let floating = self.pick(&[0.0, -0.0, 1.0, -1.0, 2.0, 0.125, 3.0, 1e-40, 3e38, f64::NAN, f64::INFINITY]);
        match kind {
            Kind::Int => Constant::Int(integer(&mut self.random, kind) as i32),
            Kind::Long => Constant::Long(integer(&mut self.random, kind)),
            Kind::Float => Constant::Float((floating as f32).to_bits()),
            _ => Constant::Double(floating.to_bits()),
        }
    }

    /// Mostly a recent expression, so that patterns with a repeated operand arise.
    fn operand(&mut self, kind: Kind) -> (NodeId, Constant) {
        let recent: Vec<_> =
            self.made.iter().rev().copied().filter(|made| self.graph.kind(made.0) == kind).take(3).collect();
        let value = self.constant(kind);
        match self.random.u8(..10) {
            0..6 if !recent.is_empty() => self.pick(&recent),
            0..8 => {
                let mut stamp = Stamp::of(kind);
                if !kind.is_floating() && self.random.bool() {
                    let node = self.graph.constant(value);
                    let other = integer(&mut self.random, kind);
                    stamp =
                        Stamp::integer(kind, self.graph.integer_stamp(node).meet(IntegerStamp::range(other, other)));
                }
                self.parameters.push(value);
                let parameter = self.graph.add(Op::Parameter(self.parameters.len() as u16 - 1), &[], stamp);
                self.made.push((parameter, value));
                (parameter, value)
            }
            _ => (self.graph.constant(value), value),
        }
    }

    fn test(&mut self) -> (Test, bool) {
        let kind = self.pick(&[Kind::Int, Kind::Int, Kind::Int, Kind::Long, Kind::Double]);
        let comparison = match kind {
            Kind::Double => self.pick(&[Comparison::Equal, Comparison::Less, Comparison::LessOrEqual]),
            _ => self.pick(&[Comparison::Equal, Comparison::Less, Comparison::Below, Comparison::NoCommonBits]),
        };
        let (x, mut y) = (self.operand(kind), self.operand(kind));
        if kind == Kind::Int && self.random.bool() {
            y = (self.graph.int(0), Constant::Int(0));
        }
        (self.graph.compare(comparison, x.0, y.0), evaluate::comparison(comparison, x.1, y.1))
    }

    fn step(&mut self, kind: Kind) -> Option<(NodeId, Constant)> {
        let ops: &[BinaryOp] = if kind.is_floating() {
            &[Add, Sub, Mul, Div]
        } else {
            &[Add, Add, Sub, Sub, Mul, Div, Rem, Shl, Shr, UShr, And, Or, Xor]
        };
        let (op, kinds) = match (self.random.u8(..12), self.pick(ops)) {
            (0, _) => {
                (Op::Unary(self.pick(&[UnaryOp::Negate, UnaryOp::Abs, UnaryOp::BitCount, UnaryOp::Sqrt])), vec![kind])
            }
            (1, _) => (self.pick(&[Op::Min, Op::Max]), vec![kind; 2]),
            (2, _) => {
                let from = self.pick(&KINDS);
                (Op::Convert(kind), vec![Some(from).filter(|&from| from != kind)?])
            }
            (3, _) => (
                self.pick(&[
                    Op::Convert(Kind::Byte),
                    Op::Convert(Kind::Char),
                    Op::Convert(Kind::Short),
                    Op::ZeroExtend,
                ]),
                vec![Kind::Int],
            ),
            (4, _) => (Op::ThreeWay { unordered: self.pick(&[-1, 1]) }, vec![self.pick(&KINDS[1..]); 2]),
            (5 | 6, _) => {
                let ((test, holds), x, y) = (self.test(), self.operand(kind), self.operand(kind));
                return Some((self.graph.select(test, x.0, y.0), if holds { x.1 } else { y.1 }));
            }
            (_, op) => (Op::Binary(op), vec![kind, if op.is_shift() { Kind::Int } else { kind }]),
        };
        let (mut inputs, values): (Vec<_>, Vec<_>) = kinds.into_iter().map(|kind| self.operand(kind)).unzip();
        let expected = evaluate::value(op, &values)?;
        if op.anchor_index().is_some() && !kind.is_floating() {
            inputs.push(NodeId::START);
        }
        Some((self.graph.value(op, &inputs), expected))
    }

    fn evaluate(&self, node: NodeId) -> Constant {
        let (op, inputs) = (self.graph.op(node), self.graph.inputs(node));
        let operands = || -> Vec<_> { inputs.iter().take(2).map(|&input| self.evaluate(input)).collect() };
        match op {
            Op::Constant(constant) => constant,
            Op::Parameter(index) => self.parameters[usize::from(index)],
            Op::Compare(comparison) => {
                let operands = operands();
                Constant::Int(evaluate::comparison(comparison, operands[0], operands[1]).into())
            }
            Op::Select => self.evaluate(inputs[if self.evaluate(inputs[0]) == Constant::Int(1) { 1 } else { 2 }]),
            _ => evaluate::value(op, &operands()).expect("folding adds no division by zero"),
        }
    }
}

/// Java does not say which NaN an operation gives.
fn without_payload(value: Constant) -> Constant {
    match value {
        Constant::Float(bits) if f32::from_bits(bits).is_nan() => Constant::Float(f32::NAN.to_bits()),
        Constant::Double(bits) if f64::from_bits(bits).is_nan() => Constant::Double(f64::NAN.to_bits()),
        _ => value,
    }
}

#[test]
fn folding_keeps_values_and_stamps_contain_them() {
    for seed in 0..30_000 {
        let mut generator =
            Generator { graph: empty_graph(), random: Rng::with_seed(seed), parameters: Vec::new(), made: Vec::new() };
        let kind =
            generator.pick(&[Kind::Int, Kind::Int, Kind::Int, Kind::Long, Kind::Long, Kind::Float, Kind::Double]);
        for _ in 0..8 {
            let Some((node, expected)) = generator.step(kind) else { continue };
            assert_eq!(without_payload(generator.evaluate(node)), without_payload(expected), "seed {seed}");
            let constant = generator.graph.constant(expected);
            let stamp = generator.graph.integer_stamp(node);
            assert!(
                generator.graph.as_integer(constant).is_none_or(|value| stamp.contains(value)),
                "seed {seed}: {stamp:?} lacks {expected:?}"
            );
            generator.made.push((node, expected));
        }
    }
}

#[test]
fn expressions_fold_as_they_are_made() {
    let graph = &mut empty_graph();
    let [a, b] = [0, 1].map(|index| graph.add(Op::Parameter(index), &[], Stamp::of(Kind::Int)));
    let [zero, one, two, three, five] = [0, 1, 2, 3, 5].map(|value| graph.int(value));
    assert_eq!(graph.binary(Add, two, three), five);
    assert_eq!(graph.binary(Add, a, zero), a);
    let next = graph.binary(Add, one, a);
    assert_eq!(graph.inputs(next), [a, one]);
    assert_eq!(graph.binary(Add, next, two), graph.binary(Add, a, three));
    let difference = graph.binary(Sub, a, b);
    assert_eq!(graph.binary(Add, difference, b), a);
    assert_eq!(graph.binary(Mul, a, b), graph.binary(Mul, b, a));
}

#[test]
fn shifts_fold_to_a_rotation_only_if_their_counts_complete_each_other() {
    let graph = &mut empty_graph();
    let x = graph.add(Op::Parameter(0), &[], Stamp::of(Kind::Int));
    for (right, op) in [(27, Op::RotateLeft), (26, Op::Binary(Or))] {
        let (high, low) = (graph.binary_with(Shl, x, 5), graph.binary_with(UShr, x, right));
        let both = graph.binary(Or, high, low);
        assert_eq!(graph.op(both), op);
    }
}

#[test]
fn floating_point_keeps_what_the_sign_of_zero_and_nan_need() {
    let graph = &mut empty_graph();
    let (x, zero) = (graph.add(Op::Parameter(0), &[], Stamp::Double), graph.constant(Constant::Double(0)));
    for (op, y) in [(Add, zero), (Mul, zero), (Sub, x)] {
        let result = graph.binary(op, x, y);
        assert_eq!(graph.op(result), Op::Binary(op));
    }
    let is_itself = graph.compare(Comparison::Equal, x, x);
    assert_eq!(graph.known(is_itself), None);
}
