//! Induction variables: values that change by the same amount on each round. All arithmetic here wraps, as Java's does.

use smallvec::SmallVec;

use super::LoopView;
use crate::classfile::Kind;
use crate::classfile::arithmetic::BinaryOp::{Add, Mul, Shl, Sub};
use crate::compiler::ir::{Graph, Inputs, NodeId, Op, UnaryOp};

/// Larger expressions are not indices, and sharing could make a walk over them exponential.
const DEEPEST: u32 = 6;

/// `x - y`, if both are sums of the same ints apart from small constants.
pub(super) fn distance(graph: &Graph, x: NodeId, y: NodeId) -> Option<i64> {
    const FARTHEST: i32 = 1 << 20;
    let (mut terms, mut constant) = (SmallVec::<(NodeId, i32), 8>::new(), 0i32);
    let mut pending = SmallVec::<_, 8>::from([(x, 1, DEEPEST), (y, -1, DEEPEST)]);
    while let Some((node, sign, depth)) = pending.pop() {
        match (graph.op(node), graph.inputs(node)) {
            _ if let Some(value) = graph.as_integer(node) => {
                constant = constant.wrapping_add((value as i32).wrapping_mul(sign))
            }
            (Op::Binary(op @ (Add | Sub)), &[a, b]) if depth > 0 => {
                pending.extend([(a, sign, depth - 1), (b, if op == Sub { -sign } else { sign }, depth - 1)])
            }
            _ => terms.push((node, sign)),
        }
    }
    terms.sort_unstable();
    let all_cancel = terms.chunk_by(|a, b| a.0 == b.0).all(|same| same.iter().map(|term| term.1).sum::<i32>() == 0);
    (all_cancel && (-FARTHEST..FARTHEST).contains(&constant)).then_some(constant.into())
}

impl LoopView<'_> {
    /// The invariant amount that each back edge adds to a phi of the header.
    pub(super) fn stride(&mut self, graph: &Graph, phi: NodeId) -> Option<NodeId> {
        let (Op::Phi, Kind::Int | Kind::Long, &[merge, _, next, ref others @ ..]) =
            (graph.op(phi), graph.kind(phi), graph.inputs(phi))
        else {
            return None;
        };
        let (x, y) =
            graph.as_binary(next, Add).filter(|_| merge == self.begin && others.iter().all(|&other| other == next))?;
        let (_, stride) = [(x, y), (y, x)].into_iter().find(|&(variable, _)| variable == phi)?;
        (!self.varies(graph, stride)).then_some(stride)
    }

    /// The invariant amount by which an int or a long changes from one round to the next.
    pub(super) fn step(&mut self, graph: &mut Graph, node: NodeId) -> Option<NodeId> {
        self.step_within(graph, node, DEEPEST)
    }

    fn step_within(&mut self, graph: &mut Graph, node: NodeId, depth: u32) -> Option<NodeId> {
        if graph.kind(node).is_floating() {
            return None;
        }
        if !self.varies(graph, node) {
            return Some(graph.integer(graph.kind(node), 0));
        }
        let (op, inputs, depth) = (graph.op(node), Inputs::from(graph.inputs(node)), depth.checked_sub(1)?);
        match (op, &inputs[..]) {
            (Op::Phi, _) => self.stride(graph, node),
            (Op::Binary(Add | Sub), &[x, y]) => {
                let steps = [self.step_within(graph, x, depth)?, self.step_within(graph, y, depth)?];
                Some(graph.value(op, &steps))
            }
            (Op::Binary(Mul | Shl), &[x, factor]) | (Op::Binary(Mul), &[factor, x]) if !self.varies(graph, factor) => {
                let step = self.step_within(graph, x, depth)?;
                Some(graph.value(op, &[step, factor]))
            }
            (Op::Unary(UnaryOp::Negate) | Op::Convert(Kind::Int), &[x]) => {
                let step = self.step_within(graph, x, depth)?;
                Some(graph.value(op, &[step]))
            }
            _ => None,
        }
    }

    /// The value on the first round, of a node that has a [`step`](Self::step).
    pub(super) fn first(&mut self, graph: &mut Graph, node: NodeId) -> NodeId {
        if !self.varies(graph, node) {
            return node;
        }
        if !graph.floats(node) {
            return graph.input(node, 1);
        }
        let inputs: Inputs =
            Inputs::from(graph.inputs(node)).into_iter().map(|input| self.first(graph, input)).collect();
        graph.rebuild(node, &inputs)
    }
}
