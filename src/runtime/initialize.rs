//! Linking and initialization of classes (JVMS 5.4 and 5.5).

use std::sync::atomic::Ordering::{Acquire, Relaxed, Release};

use parking_lot::{Condvar, Mutex};
use rustc_hash::FxHashSet;

use super::exceptions::*;
use super::failure::Symbol;
use super::known::{self, KnownField, KnownMethod};
use super::{Arena, Class, Field, Handle, Thread, constraints, resolve, strings};
use crate::classfile::{Access, Kind};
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

static THREAD_NAME: KnownField<Ref> = KnownField::new(&known::THREAD, "name");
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
            self.check_room_for_supertypes(thread)?;
            for supertype in self.superclass.iter().chain(self.interfaces) {
                supertype.link(thread)?;
            }
            if verifies {
                super::verify::verify(thread, self)?;
            }
            if !self.is_trusted() {
                constraints::impose_on_selection(thread, self)?;
            }
            let _ = self.state.compare_exchange(State::Loaded as u8, State::Linked as u8, Release, Relaxed);
        }
        Ok(())
    }

    /// Linking and initialization recurse into the supertypes. The stack's reserve is enough for those of the JDK.
    fn check_room_for_supertypes(&self, thread: &Thread) -> Result<()> {
        if self.is_trusted() { Ok(()) } else { thread.check_native_stack() }
    }

    /// Returns once the class is initialized, or is being initialized by this thread.
    #[inline]
    pub fn initialize(&'static self, thread: &Thread) -> Result<()> {
        if self.is_initialized() || self.initializer.load(Relaxed) == thread.id() {
            return Ok(());
        }
        self.initialize_slowly(thread)
    }

    /// Lets `work` use the class as its own initializer could, and leaves it to be initialized by its next use. No other
    /// thread may be running.
    pub fn postpone_initialization(&'static self, thread: &Thread, work: impl FnOnce() -> Result<()>) -> Result<()> {
        self.link(thread)?;
        self.superclass.map_or(Ok(()), |superclass| superclass.initialize(thread))?;
        if !self.claim(thread.id()) {
            return work();
        }
        let outcome = work();
        self.forget_initialization();
        outcome
    }

    /// Leaves the class to be initialized by its next use. No other thread may be running, and no code may have been
    /// quickened or compiled on the assumption that it is initialized.
    pub fn forget_initialization(&self) {
        self.initializer.store(0, Relaxed);
        self.state.store(State::Linked as u8, Release);
    }

    fn initialize_slowly(&'static self, thread: &Thread) -> Result<()> {
        self.link(thread)?;
        self.check_room_for_supertypes(thread)?;
        if !thread.blocking(|| self.claim(thread.id())) {
            return match self.is(State::Failed) {
                true => self.throw_failed(thread),
                false => Ok(()),
            };
        }
        let outcome = self.initialize_supertypes(thread).inspect_err(|_| self.record_failure(thread));
        let outcome = outcome.and_then(|()| self.run_initializer(thread));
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

    /// Sets the class's constants first, since a supertype's initializer can see them.
    fn initialize_supertypes(&'static self, thread: &Thread) -> Result<()> {
        for field in self.fields.iter().filter(|field| field.is_static()) {
            if let Some(index) = field.constant_value {
                field.store(Ref::NULL, resolve::constant(thread, self, index)?);
            }
        }
        if !self.is_interface() {
            self.superclass.map_or(Ok(()), |superclass| superclass.initialize(thread))?;
            self.initialize_interfaces_with_defaults(thread, &mut FxHashSet::default())?;
        }
        Ok(())
    }

    fn run_initializer(&self, thread: &Thread) -> Result<()> {
        let Some(initializer) = self.declared_method(b"<clinit>", b"()V") else { return Ok(()) };
        let kept = self.kept_objects(thread);
        let outcome = thread.call(initializer, &[]);
        kept.into_iter().for_each(|(field, object)| field.store(Ref::NULL, object.get().into()));
        match outcome.inspect_err(|_| self.record_failure(thread)) {
            Ok(_) => Ok(()),
            Err(thrown) if thread.is_throwing(&ERROR) => Err(thrown),
            Err(_) => {
                let wrapper = thread.construct(&WRAP_FAILURE, &[thread.take_exception().into()])?;
                Err(thread.raise(wrapper))
            }
        }
    }

    /// What the final fields of a forgotten class still hold in a snapshot. It outlasts the second initialization.
    fn kept_objects<'t>(&self, thread: &'t Thread) -> Vec<(&'static Field, Handle<'t>)> {
        let can_keep = |field: &&Field| {
            let is_object = field.kind == Kind::Reference && field.constant_value.is_none();
            is_object && field.access.contains(Access::STATIC | Access::FINAL) && self.is_trusted()
        };
        let held = |field: &'static Field| Some((field, thread.handle(field.load(Ref::NULL).to::<Ref>().non_null()?)));
        self.fields.iter().filter(can_keep).filter_map(held).collect()
    }

    /// Keeps a description of the pending exception for later uses of the class, unless making one fails too.
    fn record_failure(&self, thread: &Thread) {
        let exception = thread.handle(thread.take_exception());
        let text = |string: Ref| string.non_null().map(strings::to_rust);
        let detail = text(MESSAGE.get(exception.get())).map_or(String::new(), |message| format!(": {message}"));
        let name = thread.object().non_null().and_then(|object| text(THREAD_NAME.get(object))).unwrap_or_default();
        let message = format!("Exception {}{detail} [in thread \"{name}\"]", Class::of(exception.get()));
        let made = EXCEPTION_IN_INITIALIZER_ERROR.load(thread);
        if let Some(error) = thread.ignoring(made.and_then(|class| thread.new_exception(class, Some(&message)))) {
            super::backtrace::share(exception.get(), error);
            self.failures.push((Symbol::Initialization, Arena::of(self).root(error)));
        }
        thread.raise(exception.get());
    }

    fn throw_failed(&self, thread: &Thread) -> Result<()> {
        let message = format_args!("Could not initialize class {self}");
        let Some(cause) = self.failure(Symbol::Initialization) else {
            return thread.throw(&NO_CLASS_DEF_FOUND_ERROR, message);
        };
        thread.raise(cause.get());
        thread.throw_caused(&NO_CLASS_DEF_FOUND_ERROR, message)
    }

    /// There can be exponentially many ways to an interface, so the supertypes of each are `visited` once.
    fn initialize_interfaces_with_defaults(&self, thread: &Thread, visited: &mut FxHashSet<u32>) -> Result<()> {
        for interface in self.interfaces {
            if !interface.interfaces.is_empty() && visited.insert(interface.id()) {
                interface.initialize_interfaces_with_defaults(thread, visited)?;
            }
            if interface.methods.iter().any(|method| !method.is_abstract() && !method.is_static()) {
                interface.initialize(thread)?;
            }
        }
        Ok(())
    }
}
