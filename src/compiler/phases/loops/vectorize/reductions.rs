//! Reductions: variables that gather something from each round.
//!
//! Each lane gathers its own share, and the shares are combined after the loop. That needs an operation that can be
//! regrouped, which rules out sums in floating point. A round may also multiply a sum by a constant, as hash codes do.

use rustc_hash::FxHashMap;

use super::Outcome;
use super::steps::{Input, Mask, bits_of};
use super::translator::Translator;
use super::values::{CARRIES_VALUE, lanewise};
use crate::classfile::Kind;
use crate::classfile::arithmetic::BinaryOp;
use crate::compiler::host::Constant;
use crate::compiler::ir::kernel::Lanewise::{self, *};
use crate::compiler::ir::kernel::{Relation, Step, Vector};
use crate::compiler::ir::{Comparison, Graph, Inputs, IntegerStamp, NodeId, Op};

/// A reduction whose terms have been translated.
#[derive(Clone, Copy)]
pub(super) struct Reduction {
    pub phi: NodeId,
    pub op: Lanewise,
    pub form: Form,
}

#[derive(Clone, Copy)]
pub(super) enum Form {
    /// It adds one in these lanes.
    Count(Vector),
    Accumulated {
        accumulator: Vector,
        next: Vector,
        is_scaled: bool,
    },
}

/// A value as the variable times `factor`, combined with a term that does not depend on it.
#[derive(Clone, Copy)]
struct Share {
    factor: i64,
    term: Term,
}

#[derive(Clone, Copy, PartialEq, Eq)]
enum Term {
    /// 1 in these lanes, and in the others what changes nothing. Only a sum has any such lanes.
    Ones(Mask),
    Lanes(Vector),
}

const NEUTRAL: Term = Term::Ones(Mask::NONE);

/// The variable that is being taken apart.
struct Variable {
    phi: NodeId,
    op: Lanewise,
    /// Of the lanes that gather it.
    kind: Kind,
    depends: FxHashMap<NodeId, bool>,
    shares: FxHashMap<NodeId, Share>,
}

impl Variable {
    fn neutral(&self, graph: &Graph) -> i64 {
        let greatest = match graph.kind(self.phi) {
            Kind::Float => f32::INFINITY.to_bits().into(),
            Kind::Double => f64::INFINITY.to_bits().cast_signed(),
            kind => IntegerStamp::of(kind).max,
        };
        match self.op {
            Min => greatest,
            Max => !greatest,
            And => -1,
            _ => 0,
        }
    }
}

impl Translator<'_, '_, '_> {
    pub(super) fn reduction(&mut self, phi: NodeId) -> Outcome<Reduction> {
        let (own, next) = (self.graph.kind(phi), self.next_value(phi));
        let (depends, shares) = (FxHashMap::default(), FxHashMap::default());
        let variable = &mut Variable { phi, op: Add, kind: bits_of(own), depends, shares };
        variable.op = self.operation(variable, next).ok_or(CARRIES_VALUE)?;
        let (op, kind) = (variable.op, variable.kind);
        if own.is_floating() && !matches!(op, Min | Max) {
            return Err("floating-point arithmetic must keep its order from round to round");
        }
        let Share { factor, term } = self.share(variable, next)?;
        let is_scaled = factor != 1;
        if is_scaled && (op != Add || self.body.descends) {
            return Err(CARRIES_VALUE);
        }
        if let (Term::Ones(mask), Add, false) = (term, op, is_scaled) {
            return Ok(Reduction { phi, op, form: Form::Count(self.steps.materialize(mask, None)) });
        }
        let neutral = Input::Constant(Constant::Long(variable.neutral(self.graph)));
        let input = self.steps.input(if own.is_floating() { neutral } else { Input::Value(phi) });
        let accumulator = self.steps.push(Step::Accumulator { input, is_spread: !matches!(op, Add | Xor) }, kind);
        let (mut running, mut term) = (accumulator, self.lanes(variable, term));
        if is_scaled {
            let [power, weights] = [Step::Power(factor), Step::Weights(factor)].map(|step| self.steps.push(step, kind));
            (running, term) =
                (self.steps.binary(Mul, kind, running, power), self.steps.binary(Mul, kind, term, weights));
        }
        let next = self.steps.binary(op, kind, running, term);
        Ok(Reduction { phi, op, form: Form::Accumulated { accumulator, next, is_scaled } })
    }

    fn depends(&mut self, variable: &mut Variable, node: NodeId) -> bool {
        if !self.view.varies(self.graph, node) || self.graph.op(node).is_fixed() || self.is_header_phi(node) {
            return node == variable.phi;
        }
        if let Some(&known) = variable.depends.get(&node) {
            return known;
        }
        let depends = self.operands(node).into_iter().any(|operand| self.depends(variable, operand));
        variable.depends.insert(node, depends);
        depends
    }

    /// The inputs, but for a choice only the values that it may take.
    fn operands(&self, node: NodeId) -> Inputs {
        match self.graph.op(node) {
            Op::Phi => self.ways(node).into_iter().map(|(_, value)| value).collect(),
            Op::Select => self.graph.inputs(node)[1..].into(),
            _ => self.graph.inputs(node).into(),
        }
    }

    /// The operation that is last applied to the variable, on some way to this value.
    fn operation(&mut self, variable: &mut Variable, node: NodeId) -> Option<Lanewise> {
        (node != variable.phi && self.depends(variable, node)).then_some(())?;
        match self.as_operation(node) {
            Some((Add | Sub | Mul | Shl | Div, ..)) => Some(Add),
            Some((op @ (And | Or | Xor | Min | Max), ..)) => Some(op),
            None if matches!(self.graph.op(node), Op::Phi | Op::Select) => {
                self.operands(node).into_iter().find_map(|arm| self.operation(variable, arm))
            }
            None if self.graph.op(node) == Op::FusedMultiplyAdd => Some(Add),
            _ => None,
        }
    }

    /// Also sees the `Max` in `if (x > max) max = x`.
    fn as_operation(&self, node: NodeId) -> Option<(Lanewise, NodeId, NodeId)> {
        if self.graph.op(node) != Op::Phi {
            return Some((lanewise(self.graph.op(node))?, self.graph.input(node, 0), self.graph.input(node, 1)));
        }
        let (cfg, &[(way, x), (other_way, y)]) = (self.view.cfg, &self.ways(node)[..]) else { return None };
        let test = self.branch_to(way).filter(|_| cfg[way].predecessors == cfg[other_way].predecessors)?;
        (self.graph.is_integer(node) && self.graph.op(test.node) == Op::Compare(Comparison::Less)).then_some(())?;
        let compared = self.graph.inputs(test.node);
        let picks_less = (compared == [x, y]) != test.is_negated;
        (compared == [x, y] || compared == [y, x]).then_some((if picks_less { Min } else { Max }, x, y))
    }

    fn share(&mut self, variable: &mut Variable, node: NodeId) -> Outcome<Share> {
        if let Some(&known) = variable.shares.get(&node) {
            return Ok(known);
        }
        let is_choice = matches!(self.graph.op(node), Op::Phi | Op::Select)
            && self.view.varies(self.graph, node)
            && !self.is_header_phi(node);
        let depends = self.depends(variable, node);
        let share = match if depends && node != variable.phi { self.as_operation(node) } else { None } {
            _ if node == variable.phi => Share { factor: 1, term: NEUTRAL },
            Some((op, x, y)) => self.apply(variable, op, x, y)?,
            None if is_choice => {
                let variable = std::cell::RefCell::new(&mut *variable);
                self.choose(
                    node,
                    |this, arm| this.share(&mut variable.borrow_mut(), arm),
                    |this, mask, x, y| this.blend_shares(&variable.borrow(), mask, x, y),
                )?
            }
            None if depends => return Err(CARRIES_VALUE),
            None => Share { factor: 0, term: self.term(variable, node)? },
        };
        variable.shares.insert(node, share);
        Ok(share)
    }

    fn apply(&mut self, variable: &mut Variable, op: Lanewise, x: NodeId, y: NodeId) -> Outcome<Share> {
        let (kind, x) = (variable.kind, self.share(variable, x)?);
        if let (Add, Mul | Shl, Some(constant)) = (variable.op, op, self.graph.as_integer(y)) {
            let scale = if op == Mul { constant } else { 1 << (constant & ((8 << kind.size_shift()) - 1)) };
            let term = (x.term != NEUTRAL).then(|| self.lanes(variable, x.term));
            let term = term.map_or(NEUTRAL, |term| Term::Lanes(self.steps.binary_with(Mul, kind, term, scale)));
            return Ok(Share { factor: x.factor.wrapping_mul(scale), term });
        }
        if op != variable.op && (op, variable.op) != (Sub, Add) {
            return Err(CARRIES_VALUE);
        }
        let y = self.share(variable, y)?;
        let term = match (x.term, y.term) {
            (term, NEUTRAL) => term,
            (NEUTRAL, term) if op != Sub => term,
            (x, y) => {
                let (x, y) = (self.lanes(variable, x), self.lanes(variable, y));
                Term::Lanes(self.steps.binary(op, kind, x, y))
            }
        };
        Ok(Share {
            factor: if op == Sub { x.factor.wrapping_sub(y.factor) } else { x.factor.wrapping_add(y.factor) },
            term,
        })
    }

    fn blend_shares(&mut self, variable: &Variable, mask: Mask, x: Share, y: Share) -> Outcome<Share> {
        let term = match (x.term, y.term) {
            _ if x.factor != y.factor => return Err(CARRIES_VALUE),
            (Term::Ones(x), Term::Ones(y)) => {
                let (x, y) = (self.steps.and(mask, x), self.steps.and(!mask, y));
                Term::Ones(self.steps.or(x, y))
            }
            (x, y) => {
                let (x, y) = (self.lanes(variable, x), self.lanes(variable, y));
                Term::Lanes(self.steps.blend(mask, x, y))
            }
        };
        Ok(Share { term, ..x })
    }

    fn term(&mut self, variable: &Variable, node: NodeId) -> Outcome<Term> {
        let (own, kind) = (self.graph.kind(node), variable.kind);
        if let (Add, Some(constant @ (0 | 1))) = (variable.op, self.graph.as_integer(node)) {
            return Ok(Term::Ones(if constant == 1 { Mask::ALL } else { Mask::NONE }));
        }
        let value = self.value(node, own)?;
        if !own.is_floating() {
            return Ok(Term::Lanes(value));
        }
        // Which NaN wins depends on the order, so those are left to the scalar loop. See `from_ordered_bits`.
        let is_number = self.steps.compare(Relation::Equal, own, value, value);
        self.stop_in(!is_number);
        let sign = self.steps.shift(Shr, kind, value, (8 << kind.size_shift()) - 1);
        let flipped = self.steps.shift(UShr, kind, sign, 1);
        Ok(Term::Lanes(self.steps.binary(Xor, kind, value, flipped)))
    }

    fn lanes(&mut self, variable: &Variable, term: Term) -> Vector {
        let mut constant = |value| self.steps.constant(value, variable.kind);
        match term {
            Term::Lanes(vector) => vector,
            NEUTRAL => constant(variable.neutral(self.graph)),
            Term::Ones(Mask::ALL) => constant(1),
            Term::Ones(mask) => {
                let (one, zero) = (constant(1), constant(0));
                self.steps.blend(mask, one, zero)
            }
        }
    }
}

impl Reduction {
    /// The kind of the kernel's result for it.
    pub fn result_kind(&self, graph: &Graph) -> Kind {
        if let Form::Count(_) = self.form { Kind::Long } else { bits_of(graph.kind(self.phi)) }
    }

    /// The variable's value after the kernel.
    pub fn finish(&self, graph: &mut Graph, result: NodeId) -> NodeId {
        let (kind, initial) = (graph.kind(self.phi), graph.input(self.phi, 1));
        if let Form::Count(_) = self.form {
            let count = graph.convert(result, kind);
            graph.binary(BinaryOp::Add, initial, count)
        } else if kind.is_floating() {
            let extreme = from_ordered_bits(graph, result, kind);
            graph.value(if self.op == Min { Op::Min } else { Op::Max }, &[initial, extreme])
        } else {
            result
        }
    }
}

/// With the other bits of a negative number flipped, floating-point values are in the order of signed integers, and
/// -0.0 comes before 0.0. Flipping again undoes it.
fn from_ordered_bits(graph: &mut Graph, bits: NodeId, kind: Kind) -> NodeId {
    let sign = graph.binary_with(BinaryOp::Shr, bits, -1);
    let flipped = graph.binary_with(BinaryOp::UShr, sign, 1);
    let bits = graph.binary(BinaryOp::Xor, bits, flipped);
    graph.value(Op::Reinterpret(kind), &[bits])
}
