//! The function that is being built, and the handles to its values.

use std::marker::PhantomData;
use std::sync::atomic::{AtomicU64, Ordering};

use super::{Compiled, Error, Scalar, Signature};
use crate::classfile::Kind;
use crate::compiler::ir::{self, Graph, NodeId, Op, Stamp, Test};
use crate::compiler::no_vm::NoVm;

static HOST: NoVm = NoVm { class_name: |_| "standalone".into(), superclass: |_| None };

/// A large frame compares the stack pointer with the table's first word. No address is below this one.
const NO_STACK_LIMIT: usize = 0;

/// Builds a function with the signature `S`, in the order in which it runs.
pub struct Builder<S> {
    pub(super) graph: Graph<'static>,
    /// The fixed node that the next one follows.
    pub(super) control: NodeId,
    /// What each variable holds there.
    pub(super) variables: Vec<NodeId>,
    /// What the code has in place of a VM's thread: a stack limit, then the addresses of the functions that it calls.
    pub(super) table: Vec<usize>,
    /// The function's body, and the branches and loops that control is in.
    scopes: Vec<Scope>,
    is_misused: bool,
    signature: PhantomData<S>,
}

/// No two scopes are equal, even those of different functions.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
struct Scope {
    depth: usize,
    id: u64,
}

impl Scope {
    fn new(depth: usize) -> Scope {
        static NEXT_ID: AtomicU64 = AtomicU64::new(0);
        Scope { depth, id: NEXT_ID.fetch_add(1, Ordering::Relaxed) }
    }
}

/// The result of an operation. It may be used until the branch or loop that made it ends.
#[derive(Clone, Copy, Debug)]
pub struct Value<T> {
    node: NodeId,
    scope: Scope,
    scalar: PhantomData<T>,
}

/// A place for a value that changes, and the way to get one out of a branch or a loop. It takes no memory.
#[derive(Clone, Copy, Debug)]
pub struct Variable<T> {
    index: usize,
    scope: Scope,
    scalar: PhantomData<T>,
}

/// The result of a comparison. `!` gives its opposite.
#[derive(Clone, Copy, Debug)]
pub struct Condition {
    test: Test,
    scope: Scope,
}

impl std::ops::Not for Condition {
    type Output = Condition;

    fn not(self) -> Condition {
        Condition { test: !self.test, ..self }
    }
}

/// What an operation takes: a [`Value`], what a [`Variable`] holds now, or a constant.
pub trait Operand<T>: super::types::Sealed {
    #[doc(hidden)]
    fn node<S: Signature>(self, build: &mut Builder<S>) -> NodeId;
}

impl<T> super::types::Sealed for Value<T> {}
impl<T> super::types::Sealed for Variable<T> {}

impl<T: Scalar> Operand<T> for T {
    fn node<S: Signature>(self, build: &mut Builder<S>) -> NodeId {
        self.constant().map_or(NodeId::NONE, |constant| build.graph.constant(constant))
    }
}

impl<T: Scalar> Operand<T> for Value<T> {
    fn node<S: Signature>(self, build: &mut Builder<S>) -> NodeId {
        if build.check(self.scope) { self.node } else { build.placeholder(T::KIND) }
    }
}

impl<T: Scalar> Operand<T> for Variable<T> {
    fn node<S: Signature>(self, build: &mut Builder<S>) -> NodeId {
        if build.check(self.scope) { build.variables[self.index] } else { build.placeholder(T::KIND) }
    }
}

impl<S: Signature> Builder<S> {
    /// An empty function, and its parameters as a tuple.
    pub fn new() -> (Builder<S>, S::Parameters) {
        S::builder()
    }

    pub(super) fn without_parameters() -> Builder<S> {
        Builder {
            graph: HOST.empty_graph(),
            control: NodeId::START,
            variables: Vec::new(),
            table: vec![NO_STACK_LIMIT],
            scopes: vec![Scope::new(0)],
            is_misused: false,
            signature: PhantomData,
        }
    }

    /// Ends the function with its result, optimizes it and generates its code.
    pub fn compile(mut self, result: impl Operand<S::Result>) -> Result<Compiled<S>, Error> {
        if self.scopes.len() > 1 {
            return Err(Error::Unfinished);
        }
        let result = result.node(&mut self);
        self.emit(Op::Return, &[result], Kind::Void);
        if self.is_misused { Err(Error::OutOfScope) } else { Compiled::new(self.graph, self.table) }
    }

    /// A constant, or what a variable holds now, as a value.
    pub fn value<T: Scalar>(&mut self, operand: impl Operand<T>) -> Value<T> {
        let node = operand.node(self);
        self.wrap(node)
    }

    pub fn variable<T: Scalar>(&mut self, initial: impl Operand<T>) -> Variable<T> {
        let node = initial.node(self);
        self.variables.push(node);
        Variable { index: self.variables.len() - 1, scope: self.scope(), scalar: PhantomData }
    }

    pub fn set<T: Scalar>(&mut self, variable: Variable<T>, value: impl Operand<T>) {
        let node = value.node(self);
        if self.check(variable.scope) {
            self.variables[variable.index] = node;
        }
    }

    /// `update(x, Builder::add, 1)` is `x += 1`.
    pub fn update<T: Scalar, O>(
        &mut self,
        variable: Variable<T>,
        operation: impl FnOnce(&mut Self, Variable<T>, O) -> Value<T>,
        operand: O,
    ) {
        let value = operation(self, variable, operand);
        self.set(variable, value);
    }

    pub(super) fn parameter<T: Scalar>(&mut self) -> Value<T> {
        if T::KIND == Kind::Void {
            return self.wrap(NodeId::NONE);
        }
        let op = Op::Parameter(self.graph.parameters.len() as u16);
        self.graph.parameters.push(T::KIND);
        let node = self.graph.unique(op, &[], |_| Stamp::of(T::KIND));
        self.wrap(node)
    }

    pub(super) fn emit(&mut self, op: Op, inputs: &[NodeId], result: Kind) -> NodeId {
        self.control = self.graph.append(self.control, op, inputs, Stamp::of(result));
        self.control
    }

    pub(super) fn chain(&mut self) -> ir::Builder<'_, 'static> {
        ir::Builder { graph: &mut self.graph, control: self.control }
    }

    pub(super) fn wrap<T>(&self, node: NodeId) -> Value<T> {
        Value { node, scope: self.scope(), scalar: PhantomData }
    }

    pub(super) fn wrap_test(&self, test: Test) -> Condition {
        Condition { test, scope: self.scope() }
    }

    pub(super) fn unwrap_test(&mut self, condition: Condition) -> Test {
        if self.check(condition.scope) { condition.test } else { self.graph.truth(false) }
    }

    /// Whatever `body` makes is out of scope afterwards.
    pub(super) fn scoped<T>(&mut self, body: impl FnOnce(&mut Self) -> T) -> T {
        let variables = self.variables.len();
        self.scopes.push(Scope::new(self.scopes.len()));
        let result = self.lend(body);
        self.scopes.pop();
        self.variables.truncate(variables);
        result
    }

    /// Runs a closure of the user's in the middle of a branch or a loop, which only this same builder can finish.
    pub(super) fn lend<T>(&mut self, body: impl FnOnce(&mut Self) -> T) -> T {
        let scope = self.scope();
        let result = body(self);
        assert!(self.scope() == scope, "a closure has replaced its builder, or has left a branch or loop unfinished");
        result
    }

    fn scope(&self) -> Scope {
        self.scopes[self.scopes.len() - 1]
    }

    /// Whether a scope is still open. If it is not, the function will be refused.
    fn check(&mut self, scope: Scope) -> bool {
        let is_open = self.scopes.get(scope.depth) == Some(&scope);
        self.is_misused |= !is_open;
        is_open
    }

    /// Lets building go on after a misuse.
    fn placeholder(&mut self, kind: Kind) -> NodeId {
        self.graph.add(Op::Parameter(0), &[], Stamp::of(kind))
    }
}
