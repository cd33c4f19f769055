//! Where a thread sleeps until another signals it.

use std::time::Instant;

use parking_lot::{Condvar, Mutex};

bitflags::bitflags! {
    #[derive(Clone, Copy, Default)]
    pub(super) struct Signals: u8 {
        /// `LockSupport`'s permit.
        const PERMIT = 1;
        /// The thread may have been interrupted.
        const INTERRUPT = 2;
        /// A monitor that the thread wants may be free.
        const MONITOR = 4;
    }
}

#[derive(Default)]
pub(super) struct Parker {
    signals: Mutex<Signals>,
    signalled: Condvar,
}

impl Parker {
    pub fn signal(&self, signals: Signals) {
        *self.signals.lock() |= signals;
        self.signalled.notify_one();
    }

    /// Waits for one of `wanted`, and takes it. Answers with none if the deadline passes first.
    pub fn wait(&self, wanted: Signals, deadline: Option<Instant>) -> Signals {
        let mut signals = self.signals.lock();
        let is_missing = |signals: &mut Signals| !signals.intersects(wanted);
        match deadline {
            Some(deadline) => drop(self.signalled.wait_while_until(&mut signals, is_missing, deadline)),
            None => self.signalled.wait_while(&mut signals, is_missing),
        }
        let taken = *signals & wanted;
        *signals -= wanted;
        taken
    }

    pub fn clear(&self) {
        *self.signals.lock() = Signals::empty();
    }
}
