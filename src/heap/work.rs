//! What a collection has yet to do, and how several threads share that.

use std::sync::atomic::AtomicBool;
use std::sync::atomic::Ordering::Relaxed;
use std::thread;

use parking_lot::{Condvar, Mutex, MutexGuard};

use super::slot::Elements;

/// How many items a thread traces between looks at whether another is idle. Waking one takes as long as some hundreds.
pub const SHARING_INTERVAL: u32 = 2048;

/// Runs `work` on the calling thread and on up to `helpers` more, and answers with the helpers' results. Starting a
/// thread costs little beside a collection that is worth sharing, and one that cannot be started is done without.
pub fn with_helpers<T: Send>(helpers: usize, help: impl Fn() -> T + Sync, work: impl FnOnce()) -> Vec<T> {
    thread::scope(|scope| {
        let start = |_| thread::Builder::new().name("collector".into()).spawn_scoped(scope, &help).ok();
        let started: Vec<_> = (0..helpers).map_while(start).collect();
        work();
        started.into_iter().map(|helper| helper.join().expect("a collector's thread has failed")).collect()
    })
}

/// Tasks that any thread may take, and that may give rise to more.
pub struct Pool<T> {
    state: Mutex<State<T>>,
    changed: Condvar,
    /// Whether more threads are idle than there are tasks.
    is_short: AtomicBool,
}

struct State<T> {
    tasks: Vec<T>,
    busy: usize,
    idle: usize,
}

impl<T> Pool<T> {
    /// The last task is taken first.
    pub fn new(tasks: Vec<T>) -> Pool<T> {
        Pool { state: Mutex::new(State { tasks, busy: 0, idle: 0 }), changed: Condvar::new(), is_short: false.into() }
    }

    /// Adds a task, if a thread is waiting for one and `spare` finds one.
    pub fn offer(&self, spare: impl FnOnce() -> Option<T>) {
        if self.is_short.load(Relaxed)
            && let Some(task) = spare()
        {
            let mut state = self.state.lock();
            state.tasks.push(task);
            self.is_short.store(state.idle > state.tasks.len(), Relaxed);
            self.changed.notify_one();
        }
    }

    /// Performs tasks until none is left and no other thread is busy with one.
    pub fn serve(&self, mut perform: impl FnMut(T)) {
        let mut state = self.state.lock();
        loop {
            if let Some(task) = state.tasks.pop() {
                state.busy += 1;
                self.is_short.store(state.idle > state.tasks.len(), Relaxed);
                MutexGuard::unlocked(&mut state, || perform(task));
                state.busy -= 1;
            } else if state.busy > 0 {
                state.idle += 1;
                self.is_short.store(true, Relaxed);
                self.changed.wait(&mut state);
                state.idle -= 1;
            } else {
                self.changed.notify_all();
                return;
            }
        }
    }
}

/// What one thread has yet to trace, the newest first.
pub struct WorkList<T> {
    pub items: Vec<T>,
    pub long_arrays: Vec<Elements>,
}

impl<T> Default for WorkList<T> {
    fn default() -> WorkList<T> {
        WorkList { items: Vec::new(), long_arrays: Vec::new() }
    }
}

impl<T> WorkList<T> {
    /// Takes out about half. The oldest item stays: in a linked list it is the rest of the list, and to hand that to and
    /// fro would only add waiting.
    pub fn split(&mut self) -> Option<WorkList<T>> {
        let mut is_given = true;
        let every_other = |_: &mut T| {
            is_given = !is_given;
            is_given
        };
        let items: Vec<T> = self.items.extract_if(.., every_other).collect();
        let long_arrays: Vec<Elements> = self.long_arrays.iter_mut().filter_map(Elements::split_off_half).collect();
        (items.len() + long_arrays.len() > 0).then_some(WorkList { items, long_arrays })
    }
}

/// A short delay for objects while they are prefetched, so that their cache misses overlap (Cher, Hosking and
/// Vijaykumar, "Software prefetching for mark-sweep", 2004).
pub struct PrefetchQueue<T> {
    entries: [T; QUEUE_LENGTH],
    head: usize,
    tail: usize,
}

const QUEUE_LENGTH: usize = 16;

impl<T: Copy + Default> PrefetchQueue<T> {
    pub fn new() -> PrefetchQueue<T> {
        PrefetchQueue { entries: [T::default(); QUEUE_LENGTH], head: 0, tail: 0 }
    }

    /// Adds an entry, and answers with the oldest if the queue is then full.
    #[inline(always)]
    pub fn push(&mut self, entry: T) -> Option<T> {
        self.entries[self.tail % QUEUE_LENGTH] = entry;
        self.tail += 1;
        if self.tail - self.head == QUEUE_LENGTH { self.pop() } else { None }
    }

    #[inline(always)]
    pub fn pop(&mut self) -> Option<T> {
        (self.head < self.tail).then(|| {
            self.head += 1;
            self.entries[(self.head - 1) % QUEUE_LENGTH]
        })
    }
}
