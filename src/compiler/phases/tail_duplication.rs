//! Tail duplication: copies the start of a block into the paths that merge there, where one of them brings a new object
//! that the block reads.
//!
//! An `Optional` or a box that meets another object at a merge must be allocated, and its content loaded again. Once the
//! loads stand before the merge, they are forwarded, the tests of what they gave are threaded, and often nothing needs
//! the object any more.
//!
//! The merge only moves down past the copied nodes. It still dominates all that follows, so no use needs repair.

use rustc_hash::{FxHashMap, FxHashSet};

use super::{canonicalize, jump_threading, read_elimination};
use crate::classfile::Kind;
use crate::compiler::ir::{Cfg, Graph, Inputs, NodeId, Op, Stamp, Test};

/// The fixed nodes that are added for one merge.
const MOST_COPIES: usize = 24;
/// The floating nodes that the copied ones may need. This bounds the work, and the depth of recursion.
const MOST_INPUTS: usize = 300;
/// How often a merge must run for each entry of the code.
const LEAST_FREQUENCY: f32 = 0.1;
/// What a wrapper holds is often new too, and meets others at the merge that threading has made.
const ROUNDS: usize = 3;

pub fn run(graph: &mut Graph) {
    for _ in 0..ROUNDS {
        let mut merges: Vec<NodeId> = graph.nodes().filter(|&node| !worthwhile_tail(graph, node).is_empty()).collect();
        if !merges.is_empty() {
            let cfg = Cfg::new(graph);
            merges.retain(|&merge| cfg.block_of(merge).is_some_and(|block| cfg[block].frequency >= LEAST_FREQUENCY));
        }
        if merges.is_empty() {
            return;
        }
        merges.into_iter().for_each(|merge| duplicate(graph, merge));
        canonicalize::run(graph);
        read_elimination::run(graph);
        canonicalize::run(graph);
        jump_threading::run(graph);
    }
}

/// The nodes after a merge, up to the last that reads a new object or that stands in the way of a test of one.
fn worthwhile_tail(graph: &Graph, merge: NodeId) -> Inputs {
    if graph.op(merge) != Op::Merge {
        return Inputs::new();
    }
    let brings_new_object =
        |&phi: &NodeId| graph.inputs(phi)[1..].iter().any(|&value| graph.makes_object(graph.unrefined(value)));
    let mut fresh: Inputs = graph.phis(merge).filter(brings_new_object).collect();
    let room = if fresh.is_empty() { 0 } else { MOST_COPIES / (graph.inputs(merge).len() - 1).max(1) };
    let (mut tail, mut worthwhile) = (Inputs::new(), 0);
    for node in graph.rest_of_block(merge).take(room) {
        let is_fresh = |&value: &NodeId| fresh.contains(&graph.unrefined(value));
        match graph.op(node) {
            Op::Load(access) if !access.is_ordered && is_fresh(&graph.input(node, 0)) => {
                worthwhile = tail.len() + 1;
                fresh.extend((access.kind == Kind::Reference).then_some(node));
            }
            Op::Load(_) | Op::Store(_) | Op::Guard { .. } | Op::Anchor => {}
            Op::If if graph.inputs(graph.input(node, 0)).iter().any(is_fresh) => {
                worthwhile = tail.len();
                break;
            }
            _ => break,
        }
        tail.push(node);
    }
    tail.truncate(if has_few_inputs(graph, &tail[..worthwhile]) { worthwhile } else { 0 });
    tail
}

fn has_few_inputs(graph: &Graph, tail: &[NodeId]) -> bool {
    let (mut seen, mut pending) = (FxHashSet::default(), tail.to_vec());
    while let Some(node) = pending.pop().filter(|_| seen.len() <= MOST_INPUTS) {
        let inputs = graph.inputs(node).iter().filter_map(|input| input.some());
        pending.extend(inputs.filter(|&input| graph.floats(input) && seen.insert(input)));
    }
    seen.len() <= MOST_INPUTS
}

fn duplicate(graph: &mut Graph, merge: NodeId) {
    let way = |(&end, place)| Way { end, place, copies: FxHashMap::default() };
    let mut ways: Vec<Way> = graph.inputs(merge).iter().zip(1..).map(way).collect();
    for node in worthwhile_tail(graph, merge) {
        let copies = ways.iter_mut().map(|way| way.copy_fixed(graph, node));
        let inputs: Inputs = std::iter::once(merge).chain(copies).collect();
        graph.origin = graph.position(node);
        let replacement = match graph.stamp(node) {
            Stamp::Void => merge,
            stamp => graph.add(Op::Phi, &inputs, stamp),
        };
        graph.remove_fixed(node, replacement);
    }
}

/// One of the paths into the merge.
struct Way {
    end: NodeId,
    /// Of its values among the phis' inputs.
    place: usize,
    /// What floating nodes are on this path.
    copies: FxHashMap<NodeId, NodeId>,
}

impl Way {
    fn copy_fixed(&mut self, graph: &mut Graph, node: NodeId) -> NodeId {
        let inputs = self.copy_inputs(graph, node);
        graph.origin = graph.position(node);
        let copy = self.append(graph, graph.op(node), &inputs, graph.stamp(node));
        // With what the guard shows in the phi's own stamp, no pi is left anchored to the merge, which would bar threading.
        if let Op::Guard { expected, .. } = graph.op(node)
            && let Some((object, stamp)) = graph.object_fact(Test::that(graph.input(node, 0), expected))
            && graph.is_phi_of(graph.unrefined(object), graph.next(self.end))
        {
            let phi = graph.unrefined(object);
            let (value, anchor) = (graph.input(phi, self.place), self.append(graph, Op::Anchor, &[], Stamp::Void));
            let refined = graph.pi(value, stamp, anchor);
            graph.set_input(phi, self.place, refined);
        }
        copy
    }

    fn append(&self, graph: &mut Graph, op: Op, inputs: &[NodeId], stamp: Stamp) -> NodeId {
        let node = graph.add(op, inputs, stamp);
        graph.insert_before(self.end, node);
        node
    }

    fn copy_inputs(&mut self, graph: &mut Graph, node: NodeId) -> Inputs {
        Inputs::from(graph.inputs(node)).into_iter().map(|input| self.copy_value(graph, input)).collect()
    }

    fn copy_value(&mut self, graph: &mut Graph, node: NodeId) -> NodeId {
        let merge = graph.next(self.end);
        match node {
            NodeId::NONE => node,
            _ if node == merge => self.append(graph, Op::Anchor, &[], Stamp::Void),
            _ if graph.is_phi_of(node, merge) => graph.input(node, self.place),
            _ if !graph.floats(node) => node,
            _ if let Some(&copy) = self.copies.get(&node) => copy,
            _ => {
                let inputs = self.copy_inputs(graph, node);
                let copy = graph.rebuild(node, &inputs);
                self.copies.insert(node, copy);
                copy
            }
        }
    }
}
