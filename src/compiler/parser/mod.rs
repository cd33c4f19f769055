//! Bytecode to graph, by abstract interpretation.
//!
//! The parser runs a method's blocks once each, in reverse postorder, over a frame that holds nodes in place of values.
//! Nodes fold as they are made. What the profile never saw is left out behind a guard. An inlined method is parsed
//! straight into its caller's graph, so it starts from its arguments' stamps.

mod blocks;
mod call;
mod checks;
mod counting;
mod flow;
mod frame;
mod instructions;
mod intrinsics;
mod methods;
mod objects;

pub use call::{Caller, Site, bind, inlining_obstacle};
pub use methods::{Method, Methods};
use smallvec::SmallVec;

use self::blocks::{BlockMap, Obstacle};
use self::frame::Frame;
use super::Bailout;
use super::code::{OsrEntry, Resume};
use super::host::Constant;
use super::ir::{Access, Alias, Builder, FrameState, Graph, NodeId, ObjectStamp, Op, Path, ScopeId, Stamp};
use crate::classfile::bytecode::Bci;
use crate::classfile::{Kind, descriptor};

/// Why the code after something is not built.
#[derive(Clone, Copy, Debug)]
pub enum Stop {
    /// Control does not go on.
    Unreachable,
    Bailout(Obstacle),
}

pub type Step<T = ()> = Result<T, Stop>;

/// `None` where control does not go on.
pub fn survivor<T>(step: Step<T>) -> Result<Option<T>, Obstacle> {
    match step {
        Ok(value) => Ok(Some(value)),
        Err(Stop::Unreachable) => Ok(None),
        Err(Stop::Bailout(obstacle)) => Err(obstacle),
    }
}

/// How one method fits into the graph.
#[derive(Clone, Copy)]
struct Context {
    scope: ScopeId,
    /// The caller's state during the call, unless this is the compiled method.
    caller_state: NodeId,
    /// Whether the caller wants to be handed the exceptions of calls.
    caller_catches: bool,
    /// How often the method is entered for each entry of the code.
    frequency: f32,
}

struct Parser<'a, 'h> {
    build: Builder<'a, 'h>,
    methods: &'a Methods<'h>,
    method: &'a Method<'h>,
    map: &'a BlockMap,
    context: Context,
    frame: Frame,
    /// Whether the method is synchronized on an object that a frame around it has locked, and so takes no lock itself.
    shares_callers_lock: bool,
    block: usize,
    /// The top of the stack before the current instruction.
    top_before: usize,
    /// For each block, the forward edges that have reached it, each as the end of its chain and its frame.
    arrivals: Vec<Vec<(NodeId, Frame)>>,
    /// The loops that have begun: the header's block, its `LoopBegin`, and the frame with its phis.
    loops: Vec<(usize, NodeId, Frame)>,
    /// The ways out of an inlined method, those that return with their replay state.
    returns: SmallVec<(Path, NodeId), 2>,
    throws: Vec<Path>,
}

/// Builds the graph of the requested method.
pub fn parse<'h>(graph: &mut Graph<'h>, methods: &Methods<'h>) -> Result<(), Bailout> {
    let method = methods.get(graph.request.method);
    let osr = graph.request.osr;
    let osr_map = osr.map(|entry| method.blocks()?.entered_at(&method.info, entry.bci)).transpose()?;
    let map = osr_map.as_ref().map_or_else(|| method.blocks(), Ok)?;
    let context = Context { scope: ScopeId(0), caller_state: NodeId::NONE, caller_catches: false, frequency: 1.0 };
    let mut parser = Parser::new(Builder { graph, control: NodeId::START }, methods, &method, map, context);
    match osr {
        Some(entry) => parser.enter_from_interpreter(entry),
        None => parser.enter_from_call(),
    }
    Ok(parser.run()?)
}

impl<'a, 'h> Parser<'a, 'h> {
    fn new(
        mut build: Builder<'a, 'h>,
        methods: &'a Methods<'h>,
        method: &'a Method<'h>,
        map: &'a BlockMap,
        context: Context,
    ) -> Parser<'a, 'h> {
        build.bytecode_size += method.info.code.len() as u32;
        build.origin.scope = context.scope;
        build.origin.bci = 0;
        // The extra slot holds an exception, for which the stack of a method without handlers may have no room.
        let frame = Frame::new(method.info.max_locals.into(), usize::from(method.info.max_stack) + 1);
        let arrivals = if map.blocks.len() > 1 { vec![Vec::new(); map.blocks.len()] } else { Vec::new() };
        let (top_before, loops, returns, throws) = (frame.top, Vec::new(), SmallVec::new(), Vec::new());
        Parser {
            build,
            methods,
            method,
            map,
            context,
            frame,
            shares_callers_lock: false,
            block: 0,
            top_before,
            arrivals,
            loops,
            returns,
            throws,
        }
    }

    fn bci(&self) -> Bci {
        self.build.origin.bci
    }

    fn locals(&self) -> usize {
        self.method.info.max_locals.into()
    }

    fn is_inlined(&self) -> bool {
        self.context.caller_state != NodeId::NONE
    }

    fn enter_from_call(&mut self) {
        let (host, info) = (self.build.host, &self.method.info);
        let receiver = (!info.is_static).then(|| {
            Stamp::declared(host, Kind::Reference, Some(info.holder)).join(Stamp::Object(ObjectStamp::NON_NULL), host)
        });
        let stamps = descriptor::parameters(info.descriptor).map(|declared| self.method.declared_stamp(declared));
        let mut arguments = Vec::new();
        for (index, stamp) in receiver.into_iter().chain(stamps).enumerate() {
            self.build.parameters.push(stamp.kind());
            arguments.push(self.build.add(Op::Parameter(index as u16), &[], stamp));
        }
        self.take_arguments(&arguments);
        let state = self.state(Resume::Enter, 0, self.locals());
        self.poll_at_entry(state);
        self.lock_method();
    }

    fn take_arguments(&mut self, arguments: &[NodeId]) {
        let mut slot = 0;
        for &argument in arguments {
            self.frame.slots[slot] = argument;
            slot += self.build.kind(argument).slots();
        }
    }

    fn lock_method(&mut self) {
        let info = &self.method.info;
        if info.is_synchronized {
            let mirror = info.is_static.then(|| Constant::Object(self.build.host.mirror(info.holder)));
            let object = mirror.map_or_else(|| self.frame.slots[0], |mirror| self.build.constant(mirror));
            self.shares_callers_lock = self.is_locked_by_caller(object);
            if self.shares_callers_lock {
                self.frame.locks.push(self.build.unrefined(object));
            } else {
                self.lock(object, 0);
            }
        }
    }

    fn is_locked_by_caller(&self, object: NodeId) -> bool {
        let graph = &*self.build;
        let callers = std::iter::successors(self.context.caller_state.some(), |&state| graph.view_state(state).caller);
        let mut locks = callers.flat_map(|state| graph.view_state(state).locks);
        locks.any(|&lock| graph.unrefined(lock) == graph.unrefined(object))
    }

    /// Loads the live locals, the stack and the locks from the interpreter's buffer.
    fn enter_from_interpreter(&mut self, entry: OsrEntry) {
        let map = self.map;
        self.build.origin.bci = entry.bci;
        let kinds = self.build.host.slot_kinds(self.method.id, entry.bci);
        self.build.parameters.push(Kind::Long);
        let buffer = self.build.add(Op::Parameter(0), &[], Stamp::of(Kind::Long));
        let mut load = |cell: usize, stamp: Stamp| {
            let access = Access::at(stamp.kind(), 8 * cell as i32, Alias::Any);
            self.build.load(access, [buffer, NodeId::NONE, NodeId::NONE], stamp)
        };
        let stack = self.frame.top..kinds.len();
        for slot in map.blocks[0].live_locals.ones().chain(stack) {
            self.frame.slots[slot] = kinds[slot].map_or(NodeId::NONE, |kind| load(slot, Stamp::of(kind)));
        }
        self.frame.top = kinds.len();
        let locks = self.frame.top..self.frame.top + usize::from(entry.locks);
        self.frame.locks.extend(locks.map(|cell| load(cell, Stamp::Object(ObjectStamp::NON_NULL))));
    }

    /// A state of this frame, with the slots below `top`.
    fn state(&mut self, resume: Resume, bci: Bci, top: usize) -> NodeId {
        let is_covered = self.has_cleanup(bci)
            || self.context.caller_state.some().is_some_and(|caller| self.build.view_state(caller).frame.is_covered);
        self.state_with(FrameState { is_covered, ..self.describe(resume, bci, top) })
    }

    fn describe(&self, resume: Resume, bci: Bci, top: usize) -> FrameState {
        let (method, slots, locks) = (self.method.id, top as u16, self.frame.locks.len() as u8);
        let elided_locks = u8::from(self.shares_callers_lock && locks > 0);
        FrameState { method, bci, resume, is_covered: false, slots, locks, elided_locks }
    }

    fn state_with(&mut self, frame: FrameState) -> NodeId {
        let values = self.frame.slots[..frame.slots.into()].iter().chain(&self.frame.locks);
        let mut inputs = SmallVec::<NodeId, 32>::from([self.context.caller_state]);
        inputs.extend(values.map(|&value| self.build.unrefined(value)));
        self.build.add(Op::FrameState(frame), &inputs, Stamp::Void)
    }

    /// Whether an exception at this instruction has a handler to try or a lock to release in this frame.
    fn has_cleanup(&self, bci: Bci) -> bool {
        !self.frame.locks.is_empty() || self.method.info.handlers.iter().any(|handler| handler.covers(bci))
    }

    /// A state from which the interpreter comes to the current instruction again.
    fn replay_state(&mut self) -> NodeId {
        if self.frame.replay_state.some().is_none_or(|state| self.holds_spent_result(state)) {
            self.frame.replay_state = self.state(Resume::Execute, self.bci(), self.top_before);
        }
        self.frame.replay_state
    }

    /// Whether a state of this frame would keep a call's result alive after its last use, and so have it allocated.
    fn holds_spent_result(&self, state: NodeId) -> bool {
        let (graph, view) = (&*self.build, self.build.view_state(state));
        let is_spent = |value: NodeId| {
            matches!(graph.op(value), Op::Invoke(_) | Op::Phi)
                && graph.kind(value) == Kind::Reference
                && self.frame.slots[..self.top_before].iter().all(|&held| graph.unrefined(held) != value)
        };
        graph.input(state, 0) == self.context.caller_state
            && !self.is_economy()
            && view.values[self.locals()..].last().and_then(|top| top.some()).is_some_and(is_spent)
    }

    /// Notes that something has happened that must not happen twice.
    fn side_effect(&mut self) {
        self.frame.replay_state = NodeId::NONE;
    }
}
