//! What stands for a call: an intrinsic, the callee's own bytecode, or an `Invoke`. The parser comes here when it meets
//! a call, and the inliner when it takes one up again.

use smallvec::SmallVec;

use super::{Context, Method, Methods, Parser, Step, Stop, counting, intrinsics};
use crate::classfile::descriptor;
use crate::compiler::code::{Assumption, DeoptReason, Trap};
use crate::compiler::host::{Dispatch, InlineHint};
use crate::compiler::ir::{Builder, CallSite, Graph, NodeId, ObjectStamp, Op, Path, Stamp, Test};

/// A method with at most this many bytes of code is no larger than a call to it.
const TRIVIAL_SIZE: usize = 20;
const MOST_DEPTH: usize = 24;
/// For methods that ask to be inlined, such as the long chains of method handles.
const MOST_FORCED_DEPTH: usize = 64;
/// How often a method may be inlined into itself.
const MOST_RECURSION: usize = 1;
/// While a compilation has fewer bytes of code than this, calls are most of its time, and it may recurse further.
const SMALL_COMPILATION: u32 = 500;
const MOST_SMALL_RECURSION: usize = 3;
/// Nothing at all is inlined into a graph of this many nodes.
const MOST_NODES: usize = 40_000;

/// Where a call is made. Its position is [`Graph::origin`].
pub struct Site<'a, 'h> {
    /// The method that makes it.
    pub method: &'a Method<'h>,
    /// A state from which the interpreter comes to where control is, if there is one.
    pub before: NodeId,
    pub during: NodeId,
    /// Whether calls are to have paths for their exceptions.
    pub catches: bool,
}

pub struct Caller<'a, 'h> {
    pub build: Builder<'a, 'h>,
    pub methods: &'a Methods<'h>,
    pub site: Site<'a, 'h>,
    /// The paths on which the call throws.
    pub throws: Vec<Path>,
}

/// Makes a call direct if the receiver's stamp or the loaded classes leave it one target, and says whether it is.
pub fn bind(graph: &mut Graph, call: &mut CallSite, receiver: &mut NodeId) -> bool {
    let (host, method) = (graph.host, call.method);
    if call.dispatch == Dispatch::Direct {
        return true;
    }
    let stamp = graph.object_stamp(*receiver);
    let context = stamp.class.filter(|&class| host.is_subtype(class, call.named_class));
    let target = match context {
        Some(class) if stamp.is_exact => host.select_method(class, method),
        _ => [context, Some(call.named_class)]
            .into_iter()
            .flatten()
            .find(|&class| !host.class(class).is_interface)
            .and_then(|context| {
                let target = host.unique_method(context, method)?;
                graph.assume(Assumption::UniqueMethod { context, method, target });
                let holder = Some(host.method(target).holder).filter(|&holder| host.is_subtype(holder, context));
                *receiver = graph.pi(*receiver, ObjectStamp { class: holder, ..ObjectStamp::NON_NULL }, NodeId::NONE);
                Some(target)
            }),
    };
    if let Some(target) = target {
        (call.method, call.dispatch) = (target, Dispatch::Direct);
    }
    target.is_some()
}

/// Why a method cannot be inlined at [`Graph::origin`], whatever the benefit.
pub fn inlining_obstacle(graph: &Graph, callee: &Method, arguments: &[NodeId]) -> Option<&'static str> {
    let callers = || graph.call_chain(graph.origin).map(|position| graph.method_at(position));
    // A stream's stages call one another's same methods, but those that are made here come to an end.
    let is_new_stage = callee.info.inlining == InlineHint::Scaffolding
        && arguments.first().is_some_and(|&first| graph.is_new_object(first));
    let is_forced = callee.info.inlining == InlineHint::Always || is_new_stage;
    let most_recursion = if graph.bytecode_size < SMALL_COMPILATION { MOST_SMALL_RECURSION } else { MOST_RECURSION };
    Some(match callee.info.inlining {
        InlineHint::Never(reason) => reason,
        _ if callee.info.is_native => "native method",
        _ if callee.info.is_abstract => "abstract method",
        _ if graph.id_limit() > MOST_NODES || graph.scopes.len() > MOST_NODES => "the graph is too large",
        _ if callers().count() > if is_forced { MOST_FORCED_DEPTH } else { MOST_DEPTH } => "too deep",
        _ if !is_forced && callers().filter(|&caller| caller == callee.id).count() > most_recursion => {
            "recursion too deep"
        }
        _ => return None,
    })
}

impl<'a, 'h> Caller<'a, 'h> {
    pub fn new(build: Builder<'a, 'h>, methods: &'a Methods<'h>, site: Site<'a, 'h>) -> Caller<'a, 'h> {
        Caller { build, methods, site, throws: Vec::new() }
    }

    pub fn trap(&self, reason: DeoptReason) -> Trap {
        Trap { reason, method: self.site.method.id, bci: self.build.origin.bci }
    }

    /// Whether a guard can be made for this reason.
    pub fn may_guard(&self, reason: DeoptReason) -> bool {
        self.site.before != NodeId::NONE && !self.site.method.profile().has_failed(self.build.origin.bci, reason)
    }

    /// Deoptimizes unless the test holds, and answers with the anchor.
    pub fn guard(&mut self, test: Test, reason: DeoptReason) -> Step<NodeId> {
        let trap = self.trap(reason);
        self.build.guard(test, trap, self.site.before).ok_or(Stop::Unreachable)
    }

    /// Builds a call in the best way that needs no weighing, and answers with its value. A receiver is not null.
    pub fn call(&mut self, mut call: CallSite, arguments: &[NodeId]) -> Step<NodeId> {
        let mut arguments = SmallVec::<NodeId, 8>::from(arguments);
        if arguments.first_mut().is_some_and(|receiver| !bind(&mut self.build, &mut call, receiver)) {
            return Ok(self.invoke(call, &arguments));
        }
        if let Some(value) = self.intrinsic(call, &arguments) {
            return value;
        }
        let callee = self.methods.get(call.method);
        let info = &callee.info;
        let reason = match info.inlining {
            InlineHint::Always => Some("forced by annotation"),
            _ => (info.code.len() <= TRIVIAL_SIZE && call.frequency > 0.0).then_some("trivial"),
        };
        match reason.filter(|_| self.methods.inlines && inlining_obstacle(&self.build, &callee, &arguments).is_none()) {
            Some(reason) if callee.blocks().is_ok() && !counting::keeps_own_frame(&self.build, &callee) => {
                self.inline(call, &arguments, reason)
            }
            _ => Ok(self.invoke(call, &arguments)),
        }
    }

    /// Builds what stands for a direct call, if its target is an intrinsic for these arguments.
    pub fn intrinsic(&mut self, call: CallSite, arguments: &[NodeId]) -> Option<Step<NodeId>> {
        let callee = self.methods.get(call.method);
        intrinsics::expand(self, callee.intrinsic?, call, &callee, arguments)
    }

    /// Makes a real call.
    pub fn invoke(&mut self, call: CallSite, arguments: &[NodeId]) -> NodeId {
        let callee = self.methods.get(call.method);
        let stamp = callee.declared_stamp(descriptor::result(callee.info.descriptor));
        let mut inputs = SmallVec::<NodeId, 8>::from(arguments);
        inputs.push(self.site.during);
        self.build.calls.push(call);
        let op = Op::Invoke(self.build.calls.len() as u32 - 1);
        let invoke = self.build.emit(op, &inputs, stamp);
        if self.site.catches {
            self.throws.push(self.build.catch(invoke));
        }
        self.site.before = NodeId::NONE;
        if stamp == Stamp::Void { NodeId::NONE } else { invoke }
    }

    /// Parses the target of a direct call in its place.
    pub fn inline(&mut self, call: CallSite, arguments: &[NodeId], reason: &'static str) -> Step<NodeId> {
        let callee = self.methods.get(call.method);
        let origin = self.build.origin;
        let context = Context {
            scope: self.build.open_scope(call.method, reason),
            caller_state: self.site.during,
            caller_catches: self.site.catches,
            frequency: call.frequency,
        };
        let map = callee.blocks().map_err(Stop::Bailout)?;
        let mut parser = Parser::new(self.build.reborrow(), self.methods, &callee, map, context);
        parser.frame.replay_state = self.site.before;
        parser.take_arguments(arguments);
        parser.count_inlined_invocation();
        parser.lock_method();
        parser.run().map_err(Stop::Bailout)?;
        let Parser { returns, throws, .. } = parser;
        self.build.origin = origin;
        self.throws.extend(throws);
        // A state within the callee would do as well, but would keep the callee's values alive.
        if returns.iter().any(|&(_, state)| state != self.site.before) {
            self.site.before = NodeId::NONE;
        }
        let paths: SmallVec<Path, 4> = returns.iter().map(|&(path, _)| path).collect();
        self.build.join(&paths).ok_or(Stop::Unreachable)
    }
}
