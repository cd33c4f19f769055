//! Inlining: replaces calls by their callees, the most rewarding first, until the budget is spent.
//!
//! A callee is parsed in place from its arguments' stamps, and the graph is canonicalized before the next choice. A call
//! with several possible targets waits until nothing else is left, because the profile of shared library code mixes all
//! its callers, while the graph may yet show the receiver: a lambda is often a field of an object that was just made.

use std::collections::BinaryHeap;

use smallvec::SmallVec;

use super::{canonicalize, read_elimination};
use crate::compiler::Bailout;
use crate::compiler::code::DeoptReason;
use crate::compiler::host::{ClassId, Dispatch, InlineHint};
use crate::compiler::ir::{
    Builder, CallSite, Graph, Inputs, NodeId, ObjectStamp, Op, Path, Stamp, TypeTest, decide_by_type,
};
use crate::compiler::parser::{Caller, Method, Methods, Site, Step, Stop, bind, inlining_obstacle, survivor};

/// The largest callee, in bytes of code, for a call that runs at least this often for each entry of the code.
const SIZE_LIMITS: [(f32, usize); 3] = [(0.2, 330), (0.02, 100), (0.001, 35)];
/// A callee may be this many times larger, if the profile shows that the rest never runs.
const MOST_PRUNING: usize = 3;
/// The bytes of code in one compilation.
const BUDGET: u32 = 6000;
/// Kept for callees up to this size that get a new object. Leaving one of them out undoes the escape analysis of all that
/// was inlined around it.
const RESERVE: u32 = 3000;
const RESERVED_SIZE: usize = 100;
/// A callee whose own machine code is larger than this gains little from being inlined.
const LARGE_CODE: u32 = 2500;
/// A call that is this many times rarer than the most frequent one counts as running once.
const HOT_RANGE: f32 = 200.0;
const MOST_TARGETS: usize = 3;
/// The least share of a call's receivers for which a class gets a test of its own.
const LEAST_SHARE: f32 = 0.1;
/// How often read elimination may look for the receivers of waiting calls.
const MOST_SEARCHES: usize = 8;

struct Inliner<'a, 'h> {
    graph: &'a mut Graph<'h>,
    methods: &'a Methods<'h>,
    /// Direct calls by the bits of their priority, which order as it does.
    ready: BinaryHeap<(u32, std::cmp::Reverse<NodeId>)>,
    waiting: Vec<NodeId>,
    /// The nodes below this id have been searched for calls.
    seen: usize,
    hottest: f32,
}

pub fn run<'h>(graph: &mut Graph<'h>, methods: &Methods<'h>) -> Result<(), Bailout> {
    let mut inliner = Inliner { graph, methods, ready: BinaryHeap::new(), waiting: Vec::new(), seen: 0, hottest: 0.0 };
    let mut searches = 0;
    inliner.find_new_calls();
    loop {
        while let Some((_, std::cmp::Reverse(invoke))) = inliner.ready.pop() {
            inliner.consider_direct(invoke)?;
        }
        inliner.review_waiting();
        if inliner.ready.is_empty() && searches < MOST_SEARCHES && inliner.awaits_a_load() {
            searches += 1;
            read_elimination::run(inliner.graph);
            canonicalize::run(inliner.graph);
            inliner.review_waiting();
        }
        if inliner.ready.is_empty() {
            if inliner.waiting.is_empty() {
                return Ok(());
            }
            for invoke in std::mem::take(&mut inliner.waiting) {
                inliner.consider_dispatched(invoke)?;
            }
        }
    }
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

    fn review_waiting(&mut self) {
        std::mem::take(&mut self.waiting).into_iter().for_each(|invoke| self.enqueue(invoke));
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

    /// Whether the receiver of a waiting call is loaded from an object that is made here, or from what that holds.
    fn awaits_a_load(&self) -> bool {
        let graph = &*self.graph;
        let source = |node| {
            Some(node)
                .filter(|&node| matches!(graph.op(node), Op::Load(_)))
                .and_then(|load| graph.unrefined(graph.input(load, 0)).some())
        };
        self.waiting.iter().any(|&invoke| {
            let receiver = graph.unrefined(graph.input(invoke, 0));
            std::iter::successors(source(receiver), |&base| source(base)).any(|base| graph.is_allocation(base))
        })
    }

    /// Whether to inline a method, and why.
    fn weigh(&self, callee: &Method, frequency: f32, arguments: &[NodeId]) -> Result<&'static str, &'static str> {
        let (graph, whole_size) = (&*self.graph, callee.info.code.len());
        if let Some(obstacle) = inlining_obstacle(graph, callee) {
            return Err(obstacle);
        }
        // The callee may fold for such an argument, or be all that makes it escape.
        let is_new = |&argument: &NodeId| graph.is_allocation(graph.unrefined(argument));
        let is_known = |argument: &NodeId| is_new(argument) || graph.as_object(*argument).is_some();
        let frequency = frequency / (self.hottest / HOT_RANGE).max(1.0);
        let mut limit = SIZE_LIMITS.iter().find(|&&(least, _)| frequency >= least).map_or(0, |&(_, limit)| limit);
        // An object that escapes on a rare path must be allocated on all that meet it again, as when a builder grows.
        if !callee.info.is_static && callee.info.name != "<init>" && arguments.first().is_some_and(is_new) {
            limit = limit.max(RESERVED_SIZE);
        }
        let is_near_limit = (limit + 1..=limit * MOST_PRUNING).contains(&whole_size);
        let size = if is_near_limit { callee.expected_size() } else { whole_size };
        let budget = BUDGET + if size <= RESERVED_SIZE && arguments.iter().any(is_new) { RESERVE } else { 0 };
        let reason = match callee.info.inlining {
            InlineHint::Always => "forced by annotation",
            _ if size > SIZE_LIMITS[0].1 => return Err("too large"),
            _ if size > limit => return Err("too large for how rarely it is called"),
            _ if graph.bytecode_size + size as u32 > budget => return Err("the budget is spent"),
            _ if arguments.iter().any(is_known) => "an argument is known",
            // What made its own code large is a call that will be weighed in turn.
            _ if size <= SIZE_LIMITS[2].1 => "small",
            _ if callee.info.compiled_size.is_some_and(|size| size > LARGE_CODE) => {
                return Err("already compiled to large code");
            }
            _ => "hot",
        };
        callee.blocks().map(|_| reason)
    }

    fn consider_direct(&mut self, invoke: NodeId) -> Result<(), Bailout> {
        let Some(call) = self.call_at(invoke) else { return Ok(()) };
        let callee = self.methods.get(call.method);
        let verdict = self.weigh(&callee, call.frequency, self.graph.operands(invoke));
        // The target or the arguments may be better known than when the parser looked for an intrinsic.
        if let (Err(reason), false) = (verdict, callee.may_be_intrinsic()) {
            self.graph.record_call(call.method, reason);
            return Ok(());
        }
        self.replace(invoke, call, |caller, arguments, settled| {
            caller.intrinsic(call, arguments).unwrap_or_else(|| match verdict {
                Ok(reason) => caller.inline(call, arguments, reason),
                Err(reason) => {
                    caller.build.record_call(call.method, reason);
                    *settled = caller.build.calls.len();
                    Ok(caller.invoke(call, arguments))
                }
            })
        })
    }

    /// Tests for the classes that the profile saw most, and calls their methods directly.
    fn consider_dispatched(&mut self, invoke: NodeId) -> Result<(), Bailout> {
        let Some(call) = self.call_at(invoke) else { return Ok(()) };
        let (graph, host) = (&*self.graph, self.graph.host);
        let method = self.methods.get(graph.method_at(graph.origin));
        let Some(types) = method.types_at(graph.origin.bci).filter(|_| call.is_as_written) else {
            self.graph.record_call(call.method, "no receiver is known");
            return Ok(());
        };
        let stamp = graph.object_stamp(graph.input(invoke, 0));
        let is_possible = |class| decide_by_type(TypeTest::exact(class), stamp, host) != Some(false);
        let possible: SmallVec<(ClassId, u32), 4> =
            types.classes.iter().copied().filter(|&(class, _)| is_possible(class)).collect();
        let total = possible.iter().map(|&(_, count)| count as f32).sum::<f32>() + types.others as f32;
        let are_few = types.others == 0 && possible.len() <= MOST_TARGETS;
        let is_worth_a_test = |&(class, share): &(ClassId, f32)| {
            let target = host.select_method(class, call.method).filter(|_| host.is_subtype(class, call.named_class));
            let pays = |target| self.weigh(&self.methods.get(target), call.frequency * share, &[]).is_ok();
            target.is_some_and(|target| are_few || (share >= LEAST_SHARE && pays(target)))
        };
        let shares = possible.iter().map(|&(class, count)| (class, (count as f32 / total).max(0.001)));
        let chosen: SmallVec<(ClassId, f32), 4> = shares.filter(is_worth_a_test).take(MOST_TARGETS).collect();
        if chosen.is_empty() {
            self.graph.record_call(call.method, "too many receiver classes");
            return Ok(());
        }
        let is_complete = are_few && chosen.len() == possible.len() && method.profile().is_mature;
        self.replace(invoke, call, |caller, arguments, settled| {
            switch_on_class(caller, call, arguments, &chosen, is_complete, settled)
        })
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

fn switch_on_class(
    caller: &mut Caller,
    call: CallSite,
    arguments: &[NodeId],
    classes: &[(ClassId, f32)],
    is_complete: bool,
    settled: &mut usize,
) -> Step<NodeId> {
    let (before, mut refined) = (caller.site.before, Inputs::from(arguments));
    let guards_last = is_complete && caller.may_guard(DeoptReason::TypeProfile);
    let (mut paths, mut rest, mut remaining) = (Vec::new(), Some(caller.build.control), 1.0f32);
    for (index, &(class, share)) in classes.iter().enumerate() {
        let Some(control) = rest else { break };
        (caller.build.control, caller.site.before) = (control, before);
        let test = caller.build.instance_of(arguments[0], TypeTest::exact(class));
        let matched;
        [matched, rest] = if guards_last && index == classes.len() - 1 {
            [caller.guard(test, DeoptReason::TypeProfile).ok().map(|_| caller.build.control), None]
        } else {
            caller.build.branch(test, (share / remaining).min(0.999))
        };
        remaining = (remaining - share).max(0.001);
        if let Some(control) = matched {
            caller.build.control = control;
            refined[0] = caller.build.pi(arguments[0], ObjectStamp::exactly(class), control);
            let value = survivor(caller.call(CallSite { frequency: call.frequency * share, ..call }, &refined));
            paths.extend(value.map_err(Stop::Bailout)?.map(|value| caller.build.path(value)));
        }
    }
    if let Some(control) = rest {
        (caller.build.control, *settled) = (control, caller.build.calls.len());
        caller.build.record_call(call.method, "for the other receiver classes");
        let value = caller.invoke(CallSite { frequency: call.frequency * remaining, ..call }, arguments);
        paths.push(caller.build.path(value));
    }
    caller.build.join(&paths).ok_or(Stop::Unreachable)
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
