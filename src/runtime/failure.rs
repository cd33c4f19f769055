//! A symbol or call site that has failed to resolve fails in the same way ever after (JVMS 5.4.3).

use super::exceptions::*;
use super::{Arena, Class, Root, Thread, strings};
use crate::classfile::bytecode::Bci;

#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Symbol {
    /// The class itself, whose initializer has failed.
    Initialization,
    PoolEntry(u16),
    CallSite {
        method: u32,
        bci: Bci,
    },
}

impl Class {
    /// The error with which a symbol of this class first failed.
    pub(super) fn failure(&self, symbol: Symbol) -> Option<Root> {
        self.failures.iter().filter(|failure| failure.0 == symbol).last().map(|failure| failure.1)
    }

    /// Resolves a symbol of this class, unless that has failed before.
    pub(super) fn attempt<T>(&self, thread: &Thread, symbol: Symbol, resolve: impl FnOnce() -> Result<T>) -> Result<T> {
        if let Some(first) = self.failure(symbol) {
            return throw_like(thread, first);
        }
        resolve().inspect_err(|_| {
            if thread.is_throwing(&LINKAGE_ERROR) {
                self.failures.push((symbol, Arena::of(self).root(thread.exception())));
            }
        })
    }
}

/// Throws a new error with the class, message and cause of an earlier one.
fn throw_like<T>(thread: &Thread, first: Root) -> Result<T> {
    let message = MESSAGE.get(first.get()).non_null().map(strings::to_rust);
    let error = thread.new_exception(Class::of(first.get()), message.as_deref())?;
    // A throwable that has no cause yet holds itself in that field.
    if CAUSE.get(first.get()) != first.get() {
        CAUSE.set(error, CAUSE.get(first.get()));
    }
    Err(thread.raise(error))
}
