//! Induction variables: values that change by the same amount on each round. All arithmetic here wraps, as Java's does.

use super::{LoopView, floats, rebuild};
use crate::classfile::Kind;
use crate::classfile::arithmetic::BinaryOp::{Add, Mul, Shl, Sub};
use crate::compiler::ir::{Graph, Inputs, NodeId, Op, UnaryOp};

/// Larger expressions are not indices, and sharing could make a walk over them exponential.
const DEEPEST: u32 = 6;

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
        if !floats(graph, node) {
            return graph.input(node, 1);
        }
        let inputs: Inputs =
            Inputs::from(graph.inputs(node)).into_iter().map(|input| self.first(graph, input)).collect();
        rebuild(graph, node, &inputs)
    }
}
