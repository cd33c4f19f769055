//! Translates the body of a loop into a vector [`Kernel`].
//!
//! A value is asked for in the lanes that its user needs. The low bits of a sum or a mask depend only on the low bits
//! of its operands, so bytes that Java widens to ints and narrows again stay bytes.

use rustc_hash::FxHashMap;

use super::LoopView;
use crate::classfile::Kind;
use crate::classfile::arithmetic::BinaryOp;
use crate::compiler::ir::kernel::{Kernel, Lanewise, Reduction, Step, VECTOR_BYTES, Vector};
use crate::compiler::ir::{BlockId, Comparison, Graph, Inputs, IntegerStamp, NodeId, Op, UnaryOp};

const MOST_STEPS: usize = 48;
/// Each input takes a general register.
const MOST_INPUTS: usize = 11;

/// One vector loop.
#[derive(Default)]
pub(super) struct Pass {
    pub kernel: Kernel,
    /// The first is for the number of rounds. It and the addresses are yet to be filled in.
    pub inputs: Inputs,
    /// The inputs that are addresses, each with an access that starts there.
    pub addresses: Vec<(usize, NodeId)>,
    /// The phi that it reduces into, and how its result combines with the phi's first value.
    pub reduces: Option<(NodeId, Op)>,
}

pub(super) struct Translator<'a, 'c, 'h> {
    graph: &'a mut Graph<'h>,
    view: &'a mut LoopView<'c>,
    accesses: &'a [NodeId],
    pass: Pass,
    done: FxHashMap<(NodeId, Kind), Vector>,
    /// The stores that have been translated.
    stored: Inputs,
}

fn lanewise(op: Op) -> Option<Lanewise> {
    use Lanewise::*;
    Some(match op {
        Op::Binary(BinaryOp::Rem) => return None,
        Op::Binary(op) => [Add, Sub, Mul, Div, Div, Shl, Shr, UShr, And, Or, Xor][op as usize],
        Op::Min => Min,
        Op::Max => Max,
        _ => return None,
    })
}

/// The integer kind with lanes of this kind's size.
fn bits_of(kind: Kind) -> Kind {
    [Kind::Byte, Kind::Short, Kind::Int, Kind::Long][kind.size_shift() as usize]
}

impl<'a, 'c, 'h> Translator<'a, 'c, 'h> {
    /// Translates the loop's stores, and the reduction into `phi`.
    pub fn translate(
        graph: &'a mut Graph<'h>,
        view: &'a mut LoopView<'c>,
        accesses: &'a [NodeId],
        phi: Option<NodeId>,
    ) -> Option<Pass> {
        let pass = Pass { inputs: Inputs::from([NodeId::NONE]), ..Pass::default() };
        let mut translator =
            Translator { graph, view, accesses, pass, done: FxHashMap::default(), stored: Inputs::new() };
        phi.map_or(Some(()), |phi| translator.reduce(phi))?;
        accesses.iter().try_for_each(|&access| translator.store(access))?;
        let mut pass = translator.pass;
        pass.kernel.lanes = VECTOR_BYTES >> pass.kernel.steps.iter().map(|(_, kind)| kind.size_shift()).max()?;
        (pass.inputs.len() <= MOST_INPUTS && pass.kernel.registers().is_some()).then_some(pass)
    }

    fn push(&mut self, step: Step, kind: Kind) -> Option<Vector> {
        let steps = &mut self.pass.kernel.steps;
        steps.push((step, kind));
        (steps.len() <= MOST_STEPS).then_some(steps.len() - 1)
    }

    fn binary(&mut self, op: Lanewise, kind: Kind, x: Vector, y: Vector) -> Option<Vector> {
        op.exists_for(kind).then(|| self.push(Step::Binary(op, x, y), kind))?
    }

    fn input(&mut self, node: NodeId) -> usize {
        self.pass.inputs.push(node);
        self.pass.inputs.len() - 1
    }

    fn address(&mut self, access: NodeId) -> usize {
        let place = |node| (self.graph.inputs(node)[..2].to_vec(), self.access_offset(node));
        let known =
            self.pass.addresses.iter().find(|&&(_, other)| place(other) == place(access)).map(|&(input, _)| input);
        known.unwrap_or_else(|| {
            let input = self.input(NodeId::NONE);
            self.pass.addresses.push((input, access));
            input
        })
    }

    fn access_offset(&self, node: NodeId) -> Option<i32> {
        if let Op::Load(access) | Op::Store(access) = self.graph.op(node) { Some(access.offset) } else { None }
    }

    fn store(&mut self, node: NodeId) -> Option<()> {
        let Op::Store(access) = self.graph.op(node) else { return Some(()) };
        let kind = if access.kind.is_floating() { access.kind } else { bits_of(access.kind) };
        let (value, input) = (self.value(self.graph.input(node, 3), kind)?, self.address(node));
        self.stored.push(node);
        self.push(Step::Store { input, value }, kind).map(drop)
    }

    /// Loads are made when their value is first needed, which must be on the same side of each store as they were.
    fn load(&mut self, node: NodeId, from: Kind, kind: Kind) -> Option<Vector> {
        let place = |wanted| self.accesses.iter().position(|&access| access == wanted);
        let mut stores = self.accesses.iter().filter(|&&access| self.graph.op(access).kills().is_some());
        let is_in_order = stores.all(|&store| self.stored.contains(&store) == (place(store) < place(node)));
        (is_in_order && from.size_shift() <= kind.size_shift()).then_some(())?;
        let input = self.address(node);
        self.push(Step::Load { input, from }, kind)
    }

    fn constant(&mut self, value: i64, kind: Kind) -> Option<Vector> {
        let node = self.graph.integer(bits_of(kind), value);
        self.value(node, bits_of(kind))
    }

    /// A node's value, cut to the size of `kind` if that is narrower than its own.
    fn value(&mut self, node: NodeId, kind: Kind) -> Option<Vector> {
        if let Some(&vector) = self.done.get(&(node, kind)) {
            return Some(vector);
        }
        let vector = self.compute(node, kind)?;
        self.done.insert((node, kind), vector);
        Some(vector)
    }

    fn compute(&mut self, node: NodeId, kind: Kind) -> Option<Vector> {
        let (op, own, inputs) = (self.graph.op(node), self.graph.kind(node), Inputs::from(self.graph.inputs(node)));
        if own == Kind::Reference {
            return None;
        }
        if !self.view.varies(self.graph, node) {
            let bits = if own.is_floating() { self.graph.value(Op::Reinterpret(bits_of(own)), &[node]) } else { node };
            let input = self.input(bits);
            return self.push(Step::Broadcast { input }, kind);
        }
        let is_whole = own == kind;
        match (op, &inputs[..]) {
            (Op::Load(access), _) => self.load(node, access.kind, kind),
            (Op::Select | Op::Phi, _) => self.choose(node, kind, &mut |this, value| this.value(value, kind)),
            (Op::Convert(narrow @ (Kind::Byte | Kind::Char | Kind::Short)), &[x])
                if kind.size_shift() <= narrow.size_shift() =>
            {
                self.value(x, kind)
            }
            (Op::Convert(Kind::Long | Kind::Float | Kind::Double), &[x])
                if is_whole && self.graph.kind(x) == Kind::Int =>
            {
                let x = self.value(x, Kind::Int)?;
                self.push(Step::Convert(x), kind)
            }
            (Op::Unary(UnaryOp::Sqrt), &[x]) => self.value(x, kind).and_then(|x| self.push(Step::SquareRoot(x), kind)),
            (Op::Unary(unary @ (UnaryOp::Negate | UnaryOp::Abs)), &[x]) => self.change_sign(unary, x, kind),
            (Op::Binary(shift), &[x, count])
                if shift.is_shift() && is_whole && !self.view.varies(self.graph, count) =>
            {
                let count = self.graph.binary_with(BinaryOp::And, count, (8 << kind.size_shift()) - 1);
                let count = self.graph.convert(count, kind);
                let (x, count) = (self.value(x, kind)?, self.value(count, kind)?);
                self.binary(lanewise(op)?, kind, x, count)
            }
            (Op::Binary(shift), _) if shift.is_shift() => None,
            (_, &[x, y]) if is_whole || !matches!(op, Op::Min | Op::Max) => {
                let (op, x, y) = (lanewise(op)?, self.value(x, kind)?, self.value(y, kind)?);
                self.binary(op, kind, x, y)
            }
            _ => None,
        }
    }

    fn change_sign(&mut self, op: UnaryOp, x: NodeId, kind: Kind) -> Option<Vector> {
        let (is_whole, x, sign) =
            (self.graph.kind(x) == kind, self.value(x, kind)?, IntegerStamp::of(bits_of(kind)).min);
        if kind.is_floating() {
            let (op, bits) = if op == UnaryOp::Negate { (Lanewise::Xor, sign) } else { (Lanewise::And, !sign) };
            let bits = self.constant(bits, kind)?;
            return self.binary(op, kind, x, bits);
        }
        let zero = self.constant(0, kind)?;
        let negated = self.binary(Lanewise::Sub, kind, zero, x)?;
        if op == UnaryOp::Negate {
            Some(negated)
        } else {
            is_whole.then(|| self.binary(Lanewise::Max, kind, x, negated))?
        }
    }

    /// A select, or the phi of a merge in the body. `arm` translates each of its values.
    fn choose(
        &mut self,
        node: NodeId,
        kind: Kind,
        arm: &mut dyn FnMut(&mut Self, NodeId) -> Option<Vector>,
    ) -> Option<Vector> {
        let inputs = Inputs::from(self.graph.inputs(node));
        let (&last, others) = inputs[1..].split_last().filter(|_| inputs[0] != self.view.begin)?;
        let merge = self.view.cfg.block_of(inputs[0]);
        let mut result = arm(self, last)?;
        for (way, &value) in others.iter().enumerate().filter(|&(_, &value)| value != last) {
            let mask = match merge {
                Some(merge) => {
                    self.reaches(self.view.cfg[merge].predecessors[way], self.view.cfg[merge].dominator, kind)?
                }
                None => self.mask(inputs[0], kind)?,
            };
            let if_set = arm(self, value)?;
            result = self.push(Step::Blend { mask, if_set, if_clear: result }, kind)?;
        }
        Some(result)
    }

    /// The lanes in which control goes from the dominator `from` to `block`, which is not the same.
    fn reaches(&mut self, block: BlockId, from: BlockId, kind: Kind) -> Option<Vector> {
        let (cfg, bits) = (self.view.cfg, bits_of(kind));
        let (&first, others) = cfg[block].predecessors.split_first()?;
        if !others.is_empty() {
            let first = self.reaches(first, from, kind)?;
            return others.iter().try_fold(first, |any, &way| {
                self.reaches(way, from, kind).and_then(|mask| self.binary(Lanewise::Or, bits, any, mask))
            });
        }
        let mut mask = self.mask(self.graph.input(cfg[first].end, 0), kind)?;
        if cfg[first].successors[0] != block {
            let all = self.constant(-1, kind)?;
            mask = self.binary(Lanewise::Xor, bits, mask, all)?;
        }
        if first == from {
            Some(mask)
        } else {
            self.reaches(first, from, kind).and_then(|before| self.binary(Lanewise::And, bits, before, mask))
        }
    }

    /// The lanes, of the size of `kind`, in which a condition holds.
    fn mask(&mut self, condition: NodeId, kind: Kind) -> Option<Vector> {
        let (Op::Compare(comparison), &[x, y]) = (self.graph.op(condition), self.graph.inputs(condition)) else {
            return None;
        };
        if let Some(&mask) = self.done.get(&(condition, bits_of(kind))) {
            return Some(mask);
        }
        // Values that fit the narrower lanes compare there just the same.
        let fits = |value| self.graph.integer_stamp(value).is_within(IntegerStamp::of(bits_of(kind)));
        let own = Some(self.graph.kind(x)).filter(|own| own.size_shift() <= kind.size_shift());
        let own = own.or_else(|| (fits(x) && fits(y) && !self.graph.kind(x).is_floating()).then_some(bits_of(kind)))?;
        let (x, y) = (self.value(x, own)?, self.value(y, own)?);
        let mask = match comparison {
            Comparison::Equal => self.binary(Lanewise::Equal, own, x, y)?,
            Comparison::Less => self.binary(Lanewise::Greater, own, y, x)?,
            Comparison::LessOrEqual => self.binary(Lanewise::GreaterOrEqual, own, y, x)?,
            Comparison::NoCommonBits => {
                let (common, zero) = (self.binary(Lanewise::And, own, x, y)?, self.constant(0, own)?);
                self.binary(Lanewise::Equal, own, common, zero)?
            }
            Comparison::Below => {
                let sign = self.constant(IntegerStamp::of(own).min, own)?;
                let (x, y) = (self.binary(Lanewise::Xor, own, x, sign)?, self.binary(Lanewise::Xor, own, y, sign)?);
                self.binary(Lanewise::Greater, own, y, x)?
            }
        };
        let mask =
            if own.size_shift() < kind.size_shift() { self.push(Step::Convert(mask), bits_of(kind))? } else { mask };
        self.done.insert((condition, bits_of(kind)), mask);
        Some(mask)
    }

    /// Each lane gathers its own share. That gives the same result only for integers, whose operations can be regrouped.
    fn reduce(&mut self, phi: NodeId) -> Option<()> {
        let kind = Some(self.graph.kind(phi)).filter(|kind| matches!(kind, Kind::Int | Kind::Long))?;
        let input = self.input(NodeId::NONE);
        let (accumulator, mut combine) = (self.push(Step::Accumulator { input }, kind)?, None);
        let next = self.accumulate(self.graph.input(phi, 2), phi, accumulator, &mut combine)?;
        let (op, all) = (lanewise(combine?)?, IntegerStamp::of(kind));
        let neutral = match op {
            Lanewise::Min => all.max,
            Lanewise::Max => all.min,
            Lanewise::And => -1,
            _ => 0,
        };
        self.pass.inputs[input] = self.graph.integer(kind, neutral);
        self.pass.kernel.reduction = Some(Reduction { op, accumulator, next });
        self.pass.reduces = Some((phi, combine?));
        Some(())
    }

    /// Translates a value that is the phi combined, by one operation throughout, with values that do not depend on it.
    fn accumulate(
        &mut self,
        node: NodeId,
        phi: NodeId,
        accumulator: Vector,
        combine: &mut Option<Op>,
    ) -> Option<Vector> {
        use BinaryOp::{Add, And, Or, Sub, Xor};
        let (op, kind) = (self.graph.op(node), self.graph.kind(phi));
        match (op, self.graph.inputs(node)) {
            _ if node == phi => Some(accumulator),
            (Op::Select | Op::Phi, _) => {
                self.choose(node, kind, &mut |this, value| this.accumulate(value, phi, accumulator, combine))
            }
            (Op::Binary(Add | Sub | And | Or | Xor) | Op::Min | Op::Max, &[x, y]) => {
                let family = if op == Op::Binary(Sub) { Op::Binary(Add) } else { op };
                (*combine.get_or_insert(family) == family).then_some(())?;
                let (running, term) =
                    if op != Op::Binary(Sub) && self.leads_to(y, phi, MOST_STEPS / 8) { (y, x) } else { (x, y) };
                let (running, term) = (self.accumulate(running, phi, accumulator, combine)?, self.value(term, kind)?);
                self.binary(lanewise(op)?, kind, running, term)
            }
            _ => None,
        }
    }

    fn leads_to(&mut self, node: NodeId, phi: NodeId, depth: usize) -> bool {
        let is_inner = |this: &mut Self| {
            !this.graph.op(node).is_fixed() && this.graph.inputs(node).first() != Some(&this.view.begin)
        };
        node == phi
            || depth > 0
                && self.view.varies(self.graph, node)
                && is_inner(self)
                && Inputs::from(self.graph.inputs(node)).into_iter().any(|input| self.leads_to(input, phi, depth - 1))
    }
}
