//! Where nodes come from: positions in bytecode, and the tree of inlined methods.

use super::Graph;
use crate::classfile::bytecode::Bci;
use crate::compiler::host::MethodId;

/// An index in [`Graph::scopes`].
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub struct ScopeId(pub u16);

/// The instruction that a node comes from.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub struct Position {
    pub scope: ScopeId,
    pub bci: Bci,
}

/// The compiled method, or one inlining of a method.
#[derive(Clone, Copy, Debug)]
pub struct Scope {
    pub method: MethodId,
    pub caller: Option<Position>,
}

/// What became of a call.
#[derive(Clone, Copy, Debug)]
pub struct InliningDecision {
    pub at: Position,
    pub callee: MethodId,
    /// The callee's scope, if its bytecode was inlined. The decisions within it have positions there.
    pub inlined_as: Option<ScopeId>,
    /// In words.
    pub reason: &'static str,
}

impl Graph<'_> {
    pub fn scope(&self, scope: ScopeId) -> Scope {
        self.scopes[usize::from(scope.0)]
    }

    pub fn method_at(&self, position: Position) -> MethodId {
        self.scope(position.scope).method
    }

    /// A position, then that of the call that it was inlined at, and so on outwards.
    pub fn call_chain(&self, position: Position) -> impl Iterator<Item = Position> {
        std::iter::successors(Some(position), |position| self.scope(position.scope).caller)
    }

    /// Records that the call at [`Graph::origin`] is inlined.
    pub fn open_scope(&mut self, callee: MethodId, reason: &'static str) -> ScopeId {
        let scope = ScopeId(self.scopes.len() as u16);
        self.scopes.push(Scope { method: callee, caller: Some(self.origin) });
        self.inlining.push(InliningDecision { at: self.origin, callee, inlined_as: Some(scope), reason });
        scope
    }

    /// Records why the bytecode of the call at [`Graph::origin`] is not inlined.
    pub fn record_call(&mut self, callee: MethodId, reason: &'static str) {
        self.inlining.push(InliningDecision { at: self.origin, callee, inlined_as: None, reason });
    }
}
