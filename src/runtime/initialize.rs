//! Linking and initialization of classes (JVMS 5.4 and 5.5).

use std::sync::atomic::Ordering::{Acquire, Relaxed, Release};

use parking_lot::{Condvar, Mutex};

use super::exceptions::*;
use super::known::KnownMethod;
use super::{Class, Thread, resolve};
use crate::heap::Ref;

#[derive(Clone, Copy, PartialEq, Eq)]
#[repr(u8)]
pub enum State {
    Loaded = 0,
    /// Machine code tests for this value.
    Initialized = 1,
    Linked,
    Running,
    Failed,
}

/// Guards every change of a class's state.
static STATES: Mutex<()> = Mutex::new(());
static STATE_CHANGED: Condvar = Condvar::new();

static WRAP_FAILURE: KnownMethod =
    KnownMethod::new(&EXCEPTION_IN_INITIALIZER_ERROR, "<init>", "(Ljava/lang/Throwable;)V");

impl Class {
    fn is(&self, state: State) -> bool {
        self.state.load(Acquire) == state as u8
    }

    /// Whether the class's code has been checked, so that it may run or be compiled.
    pub fn is_linked(&self) -> bool {
        !self.is(State::Loaded)
    }

    pub fn link(&'static self, thread: &Thread) -> Result<()> {
        self.link_verifying(thread, !self.is_trusted())
    }

    /// Links a class that the VM has written itself.
    pub fn link_without_verifying(&'static self, thread: &Thread) -> Result<()> {
        self.link_verifying(thread, false)
    }

    fn link_verifying(&'static self, thread: &Thread, verifies: bool) -> Result<()> {
        if !self.is_linked() {
            for supertype in self.superclass.iter().chain(self.interfaces) {
                supertype.link(thread)?;
            }
            if verifies {
                super::verify::verify(thread, self)?;
            }
            let _ = self.state.compare_exchange(State::Loaded as u8, State::Linked as u8, Release, Relaxed);
        }
        Ok(())
    }

    /// Returns once the class is initialized, or is being initialized by this thread.
    #[inline]
    pub fn initialize(&'static self, thread: &Thread) -> Result<()> {
        if self.is_initialized() || self.initializer.load(Relaxed) == thread.id() {
            return Ok(());
        }
        self.initialize_slowly(thread)
    }

    fn initialize_slowly(&'static self, thread: &Thread) -> Result<()> {
        self.link(thread)?;
        if !thread.blocking(|| self.claim(thread.id())) {
            return match self.is(State::Failed) {
                true => thread.throw(&NO_CLASS_DEF_FOUND_ERROR, format_args!("Could not initialize class {self}")),
                false => Ok(()),
            };
        }
        let outcome = self.run_initializers(thread);
        let _states = STATES.lock();
        self.initializer.store(0, Relaxed);
        self.state.store(if outcome.is_ok() { State::Initialized } else { State::Failed } as u8, Release);
        STATE_CHANGED.notify_all();
        outcome
    }

    /// Waits for any other thread's initialization, and answers whether this thread is to do it.
    fn claim(&self, thread: usize) -> bool {
        let mut states = STATES.lock();
        STATE_CHANGED.wait_while(&mut states, |()| self.is(State::Running));
        let is_first = self.is(State::Linked);
        if is_first {
            self.state.store(State::Running as u8, Release);
            self.initializer.store(thread, Relaxed);
        }
        is_first
    }

    fn run_initializers(&'static self, thread: &Thread) -> Result<()> {
        for field in self.fields.iter().filter(|field| field.is_static()) {
            if let Some(index) = field.constant_value {
                field.store(Ref::NULL, resolve::constant(thread, self, index)?);
            }
        }
        if !self.is_interface() {
            self.superclass.map_or(Ok(()), |superclass| superclass.initialize(thread))?;
            self.initialize_interfaces_with_defaults(thread)?;
        }
        let Some(initializer) = self.declared_method(b"<clinit>", b"()V") else { return Ok(()) };
        match thread.call(initializer, &[]) {
            Ok(_) => Ok(()),
            Err(thrown) if thread.is_throwing(&ERROR) => Err(thrown),
            Err(_) => {
                let wrapper = thread.construct(&WRAP_FAILURE, &[thread.take_exception().into()])?;
                Err(thread.raise(wrapper))
            }
        }
    }

    fn initialize_interfaces_with_defaults(&self, thread: &Thread) -> Result<()> {
        for interface in self.interfaces {
            interface.initialize_interfaces_with_defaults(thread)?;
            if interface.methods.iter().any(|method| !method.is_abstract() && !method.is_static()) {
                interface.initialize(thread)?;
            }
        }
        Ok(())
    }
}
