//! Exceptions that no instruction throws. The thread is asked to poll until the interpreter has thrown one.

use std::sync::atomic::Ordering::{Relaxed, SeqCst};
use std::sync::atomic::{AtomicU32, compiler_fence};

use super::exceptions::*;
use super::{Root, Thread};
use crate::heap::Ref;

/// [`NOTHING`], [`FAULT`], or the address of the root that holds an exception.
#[derive(Default)]
pub struct Pending(AtomicU32);

const NOTHING: u32 = 0;
const FAULT: u32 = 1;

impl Pending {
    /// Answers with the exception, if it is one that has been made already.
    pub(super) fn take(&self) -> Option<Ref> {
        let root = Some(self.0.swap(NOTHING, SeqCst)).filter(|&pending| pending > FAULT).map(Root::at)?;
        let exception = root.get();
        root.free();
        Some(exception)
    }
}

impl Thread {
    /// Has the thread throw an error for an access that it has just failed to make. Safe in a signal handler.
    pub fn note_fault(&self) {
        _ = self.asynchronous.0.compare_exchange(NOTHING, FAULT, SeqCst, Relaxed);
        self.request_poll();
    }

    /// Has the thread throw this exception. It is the current one, or the world is stopped.
    pub fn send_exception(&self, exception: Ref) {
        self.asynchronous.take();
        self.asynchronous.0.store(Root::new(exception).address(), SeqCst);
    }

    #[inline(always)]
    pub fn has_asynchronous_exception(&self) -> bool {
        self.asynchronous.0.load(Relaxed) != NOTHING
    }

    #[inline(always)]
    pub fn check_asynchronous(&self) -> Result<()> {
        // The access that may fault comes before.
        compiler_fence(SeqCst);
        if self.has_asynchronous_exception() { self.throw_asynchronous() } else { Ok(()) }
    }

    #[cold]
    fn throw_asynchronous(&self) -> Result<()> {
        let thrown = match self.asynchronous.take() {
            Some(exception) => Err(self.raise(exception)),
            None => {
                self.throw(&INTERNAL_ERROR, "a fault occurred in an unsafe memory access: is a mapped file truncated?")
            }
        };
        self.last_asynchronous.set(self.exception());
        thrown
    }

    /// Drops the pending exception, if there is one, for the VM's own reasons. An asynchronous one is thrown again at the
    /// next poll.
    pub fn discard_exception(&self) {
        let exception = self.take_exception();
        if !exception.is_null() && exception == self.last_asynchronous.get() {
            self.send_exception(exception);
            self.request_poll();
        }
    }
}
