//! Looks for the receivers and arguments of calls among the objects that the graph itself makes.
//!
//! A lambda is often a field of an object that was just made. A stream is a list of such objects, which a loop turns into
//! a chain of sinks. Loads are forwarded and such loops peeled, a step at a time, since each step may show a call whose
//! inlining is what the next one needs.

use super::Inliner;
use crate::compiler::ir::{Graph, NodeId, Op};
use crate::compiler::phases::loops::peel;
use crate::compiler::phases::{canonicalize, read_elimination};

/// Each is a pass over the whole graph.
const MOST_STEPS: usize = 40;
/// The loads and phis between a receiver and the object that it comes from.
const LONGEST_PATH: usize = 12;

/// A direct call that was not worth inlining, for what was known of its arguments.
pub struct Refusal {
    pub invoke: NodeId,
    pub reason: &'static str,
    new_arguments: usize,
}

impl Refusal {
    pub fn new(graph: &Graph, invoke: NodeId, reason: &'static str) -> Refusal {
        Refusal { invoke, reason, new_arguments: new_arguments(graph, invoke) }
    }
}

impl Inliner<'_, '_> {
    /// Goes on until a call is ready, or there is no more to find.
    pub(super) fn search(&mut self) {
        self.review_waiting();
        while self.ready.is_empty() && self.is_hopeful() && self.take_step() {}
    }

    fn is_hopeful(&self) -> bool {
        self.search_steps < MOST_STEPS
            && (self.scaffolding_size > 0 || self.waiting.iter().any(|&invoke| has_new_origin(self.graph, invoke)))
    }

    /// Answers whether the graph has changed.
    fn take_step(&mut self) -> bool {
        self.search_steps += 1;
        let has_replaced = read_elimination::run_thoroughly(self.graph);
        canonicalize::run(self.graph);
        self.review_waiting();
        let is_outdated = |refusal: &mut Refusal| new_arguments(self.graph, refusal.invoke) > refusal.new_arguments;
        let outdated: Vec<Refusal> = self.refused.extract_if(.., is_outdated).collect();
        outdated.into_iter().for_each(|refusal| self.enqueue(refusal.invoke));
        let has_peeled = self.ready.is_empty() && peel::walks_of_new_objects(self.graph);
        self.find_new_calls();
        has_replaced || has_peeled
    }

    fn review_waiting(&mut self) {
        std::mem::take(&mut self.waiting).into_iter().for_each(|invoke| self.enqueue(invoke));
    }

    /// The waiting calls to leave to the profile. Those that no search can help go first, since they may be all that hides
    /// what the others wait for.
    pub(super) fn stop_waiting(&mut self) -> Vec<NodeId> {
        let hopeless: Vec<_> = self.waiting.extract_if(.., |invoke| !has_new_origin(self.graph, *invoke)).collect();
        if hopeless.is_empty() { std::mem::take(&mut self.waiting) } else { hopeless }
    }
}

fn new_arguments(graph: &Graph, invoke: NodeId) -> usize {
    graph.operands(invoke).iter().filter(|&&argument| graph.is_new_object(argument)).count()
}

/// Whether the receiver of a call is reached from an object that is made here.
fn has_new_origin(graph: &Graph, invoke: NodeId) -> bool {
    let source = |&node: &NodeId| {
        let input = match graph.op(node) {
            Op::Invoke(_) | Op::Load(_) => 0,
            Op::Phi => 1,
            _ => return None,
        };
        graph.unrefined(*graph.operands(node).get(input)?).some()
    };
    std::iter::successors(source(&invoke), source).take(LONGEST_PATH).any(|node| graph.is_allocation(node))
}
