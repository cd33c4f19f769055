//! Inlining: replaces calls by their callees, the most rewarding first, until the budget is spent.
//!
//! A callee is parsed in place from its arguments' stamps, and the graph is canonicalized before the next choice. A call
//! with several possible targets waits until nothing else is left, because the profile of shared library code mixes all
//! its callers, while the graph may yet show the receiver.

mod dispatch;
mod search;
mod weighing;

use std::collections::BinaryHeap;

use self::search::Refusal;
use self::weighing::FOLDS;
use super::canonicalize;
use crate::compiler::Bailout;
use crate::compiler::host::Dispatch;
use crate::compiler::ir::{Builder, CallSite, Graph, Inputs, NodeId, Op, Path, Stamp};
use crate::compiler::parser::{Caller, Methods, Site, Step, bind, survivor};

struct Inliner<'a, 'h> {
    graph: &'a mut Graph<'h>,
    methods: &'a Methods<'h>,
    /// Direct calls by the bits of their priority, which order as it does.
    ready: BinaryHeap<(u32, std::cmp::Reverse<NodeId>)>,
    waiting: Vec<NodeId>,
    /// Direct calls among scaffolding, whose arguments a search may yet show.
    refused: Vec<Refusal>,
    /// The nodes below this id have been searched for calls.
    seen: usize,
    hottest: f32,
    /// The bytes of code that are not charged to the budget.
    scaffolding_size: u32,
    search_steps: usize,
}

pub fn run<'h>(graph: &mut Graph<'h>, methods: &Methods<'h>) -> Result<(), Bailout> {
    let (ready, waiting, refused) = Default::default();
    let mut inliner = Inliner {
        graph,
        methods,
        ready,
        waiting,
        refused,
        seen: 0,
        hottest: 0.0,
        scaffolding_size: 0,
        search_steps: 0,
    };
    inliner.find_new_calls();
    while !(inliner.ready.is_empty() && inliner.waiting.is_empty()) {
        while let Some((_, std::cmp::Reverse(invoke))) = inliner.ready.pop() {
            inliner.consider_direct(invoke)?;
        }
        inliner.search();
        if inliner.ready.is_empty() {
            inliner.stop_waiting().into_iter().try_for_each(|invoke| inliner.consider_dispatched(invoke))?;
        }
    }
    for Refusal { invoke, reason, .. } in std::mem::take(&mut inliner.refused) {
        inliner.call_at(invoke).inspect(|call| inliner.graph.record_call(call.method, reason));
    }
    Ok(())
}

impl<'h> Inliner<'_, 'h> {
    /// `None` once the call has been found dead.
    fn call_at(&mut self, invoke: NodeId) -> Option<CallSite> {
        let Op::Invoke(index) = self.graph.op(invoke) else { return None };
        self.graph.origin = self.graph.position(invoke);
        Some(self.graph.calls[index as usize])
    }

    fn find_new_calls(&mut self) {
        let first = std::mem::replace(&mut self.seen, self.graph.id_limit());
        self.graph.ids_since(first).for_each(|node| self.enqueue(node));
    }

    fn enqueue(&mut self, invoke: NodeId) {
        let Some(call) = self.call_at(invoke) else { return };
        self.hottest = self.hottest.max(call.frequency);
        if call.frequency == 0.0 {
            return self.graph.record_call(call.method, "not seen to run");
        }
        let call = bind_invoke(self.graph, invoke);
        if call.dispatch == Dispatch::Direct {
            let size = self.methods.get(call.method).info.code.len();
            self.ready.push(((call.frequency / (size as f32 + 20.0)).to_bits(), std::cmp::Reverse(invoke)));
        } else {
            self.waiting.push(invoke);
        }
    }

    fn consider_direct(&mut self, invoke: NodeId) -> Result<(), Bailout> {
        let Some(call) = self.call_at(invoke) else { return Ok(()) };
        let callee = self.methods.get(call.method);
        let verdict = self.weigh(&callee, call.frequency, self.graph.operands(invoke));
        // The target or the arguments may be better known than when the parser looked for an intrinsic.
        if let (Err(reason), false) = (verdict, callee.may_be_intrinsic()) {
            match self.scaffolding_size {
                0 => self.graph.record_call(call.method, reason),
                _ => self.refused.push(Refusal::new(self.graph, invoke, reason)),
            }
            return Ok(());
        }
        let size_before = self.graph.bytecode_size;
        self.replace(invoke, call, |caller, arguments, settled| {
            caller.intrinsic(call, arguments).unwrap_or_else(|| match verdict {
                Ok(reason) => caller.inline(call, arguments, reason),
                Err(reason) => {
                    caller.build.record_call(call.method, reason);
                    *settled = caller.build.calls.len();
                    Ok(caller.invoke(call, arguments))
                }
            })
        })?;
        self.scaffolding_size += if verdict == Ok(FOLDS) { self.graph.bytecode_size - size_before } else { 0 };
        Ok(())
    }

    /// Builds something else in the place of an `Invoke`. That may name a new call, by its index, to be left alone.
    fn replace(
        &mut self,
        invoke: NodeId,
        call: CallSite,
        build: impl FnOnce(&mut Caller<'_, 'h>, &[NodeId], &mut usize) -> Step<NodeId>,
    ) -> Result<(), Bailout> {
        let graph = &mut *self.graph;
        let method = self.methods.get(graph.method_at(graph.origin));
        let (arguments, successors) = (Inputs::from(graph.operands(invoke)), Inputs::from(graph.successors(invoke)));
        let during = graph.state(invoke).expect("a call has a state");
        let before = if call.is_as_written { graph.state_before_call(during, &arguments) } else { NodeId::NONE };
        let site = Site { method: &method, before, during, catches: successors.len() == 2 };
        let mut caller = Caller::new(Builder::before(graph, invoke), self.methods, site);
        let mut settled = usize::MAX;
        let result = survivor(build(&mut caller, &arguments, &mut settled))?;
        let Caller { mut build, throws, .. } = caller;
        let normal = result.map(|value| build.path(value));
        let exceptional = build.join(&throws).map(|exception| build.path(exception));
        if let (Some(thrown), None) = (exceptional, successors.get(1)) {
            let state = build.state_throwing_from_call(during);
            build.effect(Op::Throw, &[thrown.value, state]);
        }
        splice(graph, invoke, [normal, exceptional]);

        let first = std::mem::replace(&mut self.seen, self.graph.id_limit());
        let new_nodes = self.graph.ids_since(first);
        canonicalize::run(self.graph);
        for node in new_nodes {
            if self.graph.op(node) != Op::Invoke(settled as u32) {
                self.enqueue(node);
            }
        }
        Ok(())
    }
}

/// Makes an `Invoke` direct if it can be, and answers with what it calls.
pub fn bind_invoke(graph: &mut Graph, invoke: NodeId) -> CallSite {
    let Op::Invoke(index) = graph.op(invoke) else { panic!("{invoke} is no Invoke") };
    let (mut call, mut receiver) = (graph.calls[index as usize], graph.input(invoke, 0));
    if call.dispatch != Dispatch::Direct && bind(graph, &mut call, &mut receiver) {
        // A copy of the node may share the old entry.
        graph.calls.push(call);
        graph.set_op(invoke, Op::Invoke(graph.calls.len() as u32 - 1));
        graph.set_input(invoke, 0, receiver);
    }
    call
}

/// Hands the successors of an `Invoke` that has been cut off to the paths that return and that throw, and deletes it.
fn splice(graph: &mut Graph, invoke: NodeId, paths: [Option<Path>; 2]) {
    let successors = Inputs::from(graph.successors(invoke));
    for (&successor, path) in successors.iter().zip(paths) {
        let Some(Path { control, mut value }) = path else { continue };
        graph.cut_before(successor);
        graph.link(control, successor);
        let old = if graph.op(successor) == Op::Catch { successor } else { invoke };
        // Checks may have been left out on the strength of the declared type.
        if let Stamp::Object(declared) = graph.stamp(old)
            && !graph.object_stamp(value).implies(declared, graph.host)
        {
            let anchor = graph.add(Op::Anchor, &[], Stamp::Void);
            graph.insert_before(successor, anchor);
            value = graph.pi(value, declared, anchor);
        }
        graph.replace_uses(old, value);
        if successors.len() == 2 {
            graph.retire(successor);
        }
    }
    graph.delete_unreachable(invoke);
}
