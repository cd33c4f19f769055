//! For `--stress=deopt`: makes every guard and poll, and the method's entry, count down and deoptimize at zero.
//!
//! It runs after the optimizations, so the code and the frame states that it puts to the test are the usual ones.

use crate::classfile::Kind;
use crate::classfile::arithmetic::BinaryOp;
use crate::compiler::code::{DeoptReason, Trap};
use crate::compiler::ir::{Access, Alias, Builder, Comparison, Graph, NodeId, Op, Stamp};

/// `countdown` is the address of an int, which the VM winds up again.
pub fn run(graph: &mut Graph, countdown: i32) {
    // No array has this kind, so no other access is ordered against these.
    let access = Access::at(Kind::Int, countdown, Alias::Array(Kind::Void));
    for node in graph.ids_since(0) {
        let place = match graph.op(node) {
            Op::Start => graph.next(node),
            Op::Guard { .. } if tests_an_effect(graph, node) || is_conditional(graph, node) => continue,
            Op::Guard { .. } | Op::Poll => node,
            _ => continue,
        };
        let Some(state) = graph.state(node) else { continue };
        let frame = graph.view_state(state).frame;
        let mut builder = Builder::before(graph, place);
        let count = builder.load(access, [NodeId::NONE; 3], Stamp::of(Kind::Int));
        let rest = builder.binary_with(BinaryOp::Add, count, -1);
        builder.store(access, [NodeId::NONE; 3], rest);
        let has_run_out = builder.compare_with(Comparison::Less, rest, 0);
        let trap = Trap { reason: DeoptReason::Stress, method: frame.method, bci: frame.bci };
        builder.guard(has_run_out.negated_if(true), trap, state);
        builder.continue_with(place);
    }
}

/// Such a guard's state is from before the leaf call, and so is right only if the call has failed and done nothing.
fn tests_an_effect(graph: &Graph, guard: NodeId) -> bool {
    let is_effect = |op: Op| matches!(op, Op::Leaf(_)) && op.kills().is_some();
    graph.inputs(graph.input(guard, 0)).iter().any(|&input| is_effect(graph.op(input)))
}

/// [`conditional_stores`](super::conditional_stores) leaves such a guard a state that is right only if it fails.
fn is_conditional(graph: &Graph, guard: NodeId) -> bool {
    let tested = graph.inputs(graph.input(guard, 0)).first();
    tested.is_some_and(|&index| (graph.op(index), graph.kind(index)) == (Op::Select, Kind::Long))
}
