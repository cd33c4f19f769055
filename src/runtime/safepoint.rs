//! Stopping all threads. A thread is either running, and then polls often, or stopped, and then keeps away from the
//! heap and from its own frames. No lock may be held across a stop unless its takers are stopped while they wait.

use std::sync::atomic::AtomicBool;
use std::sync::atomic::Ordering::{Acquire, Relaxed, Release, SeqCst};

use parking_lot::{Mutex, MutexGuard};

use super::Thread;

/// The attached threads. Whoever stops the world holds the lock until it goes on.
static THREADS: Mutex<Vec<&'static Thread>> = Mutex::new(Vec::new());
static STOP_REQUESTED: AtomicBool = AtomicBool::new(false);

/// The list of threads, for a thread that is stopped or not attached.
pub(super) fn threads() -> MutexGuard<'static, Vec<&'static Thread>> {
    THREADS.lock()
}

/// Whether the world is stopped, or is about to be.
pub fn is_stop_requested() -> bool {
    STOP_REQUESTED.load(Relaxed)
}

impl Thread {
    #[inline(always)]
    pub fn should_poll(&self) -> bool {
        self.context.stack_limit.load(Relaxed) == usize::MAX
    }

    pub fn is_running(&self) -> bool {
        !self.is_stopped.load(Relaxed)
    }

    /// Lets the world stop, if another thread is waiting for that.
    #[inline(always)]
    pub fn poll(&self) {
        if self.should_poll() {
            // A request to stop that this withdraws is still seen when the thread resumes.
            self.withdraw_poll();
            self.blocking(|| ());
        }
    }

    pub(super) fn request_poll(&self) {
        self.context.stack_limit.store(usize::MAX, SeqCst);
    }

    fn withdraw_poll(&self) {
        let limit = if self.has_asynchronous_exception() { usize::MAX } else { self.native_limit.load(Relaxed) };
        self.context.stack_limit.store(limit, SeqCst);
    }

    /// Runs `work`, which must not touch the heap, while the collector may run.
    #[inline]
    pub fn blocking<T>(&self, work: impl FnOnce() -> T) -> T {
        self.stop();
        let result = work();
        self.resume();
        result
    }

    /// The opposite of [`Thread::blocking`]: lets a stopped thread touch the heap during `work`.
    #[inline]
    pub fn running<T>(&self, work: impl FnOnce() -> T) -> T {
        self.resume();
        let result = work();
        self.stop();
        result
    }

    #[inline]
    pub fn stop(&self) {
        self.is_stopped.store(true, Release);
    }

    #[inline]
    pub fn resume(&self) {
        // Either this thread sees the request, or the requester sees this thread running.
        self.is_stopped.store(false, SeqCst);
        while STOP_REQUESTED.load(SeqCst) {
            self.stop();
            drop(THREADS.lock());
            self.is_stopped.store(false, SeqCst);
        }
    }

    /// Runs `work` on the list of all threads while all others are stopped. `work` must not stop or resume.
    pub fn stop_the_world<T>(&self, work: impl FnOnce(&[&'static Thread]) -> T) -> T {
        self.blocking(|| {
            let threads = THREADS.lock();
            STOP_REQUESTED.store(true, SeqCst);
            threads.iter().for_each(|thread| thread.request_poll());
            threads.iter().for_each(|thread| thread.await_stop());
            let result = work(&threads);
            threads.iter().for_each(|thread| thread.withdraw_poll());
            STOP_REQUESTED.store(false, SeqCst);
            result
        })
    }

    fn await_stop(&self) {
        const SPINS: u32 = 200;
        for attempt in 0u32.. {
            match attempt {
                _ if self.is_stopped.load(Acquire) => return,
                ..SPINS => std::hint::spin_loop(),
                SPINS..2000 => std::thread::yield_now(),
                _ => std::thread::sleep(std::time::Duration::from_micros(50)),
            }
        }
    }
}
