//! Boots the JDK's class library, from the first class to `System.initPhase3`.

use super::{dispatcher, jni, launcher};
use crate::heap::Ref;
use crate::runtime::known::{self, KnownField, KnownMethod};
use crate::runtime::threads::{DAEMON, PRIORITY};
use crate::runtime::{self, Class, Result, Root, Thread, exceptions, release, strings};

crate::known_classes! {
    pub(super) SYSTEM = "java/lang/System";
    pub(super) THREAD_GROUP = "java/lang/ThreadGroup";
    UNSAFE_CONSTANTS = "jdk/internal/misc/UnsafeConstants";
    MODULE = "java/lang/Module";
    METHOD = "java/lang/reflect/Method";
    HANDLE_NATIVES = "java/lang/invoke/MethodHandleNatives";
    FINALIZER = "java/lang/ref/Finalizer";
}

static NEW_SYSTEM_GROUP: KnownMethod = KnownMethod::new(&THREAD_GROUP, "<init>", "()V");
static NEW_GROUP: KnownMethod =
    KnownMethod::new(&THREAD_GROUP, "<init>", "(Ljava/lang/ThreadGroup;Ljava/lang/String;)V");
static ADD_TO_GROUP: KnownMethod = KnownMethod::new(&THREAD_GROUP, "add", "(Ljava/lang/Thread;)V");
static NEW_THREAD: KnownMethod =
    KnownMethod::new(&known::THREAD, "<init>", "(Ljava/lang/ThreadGroup;Ljava/lang/String;)V");
pub static PHASE_1: KnownMethod = KnownMethod::new(&SYSTEM, "initPhase1", "()V");
static PHASE_2: KnownMethod = KnownMethod::new(&SYSTEM, "initPhase2", "(ZZ)I");
pub static PHASE_3: KnownMethod = KnownMethod::new(&SYSTEM, "initPhase3", "()V");

static ADDRESS_SIZE: KnownField<i32> = KnownField::new(&UNSAFE_CONSTANTS, "ADDRESS_SIZE0");
static PAGE_SIZE: KnownField<i32> = KnownField::new(&UNSAFE_CONSTANTS, "PAGE_SIZE");
static UNALIGNED_ACCESS: KnownField<bool> = KnownField::new(&UNSAFE_CONSTANTS, "UNALIGNED_ACCESS");

const NORMAL_PRIORITY: i32 = 5;

/// Makes the calling thread the main thread of a booted JDK.
pub fn boot(thread: &Thread) -> Result<()> {
    runtime::bootstrap(thread)?;
    jni::load_base_library(thread, launcher::jdk())?;
    for class in [&known::STRING, &SYSTEM, &known::CLASS, &UNSAFE_CONSTANTS] {
        class.initialized(thread)?;
    }
    ADDRESS_SIZE.set(Ref::NULL, size_of::<usize>() as i32);
    PAGE_SIZE.set(Ref::NULL, 4096);
    UNALIGNED_ACCESS.set(Ref::NULL, true);

    let system_group = thread.handle(thread.construct(&NEW_SYSTEM_GROUP, &[])?);
    let name = strings::literal(thread, b"main");
    Root::MAIN_GROUP.set(thread.construct(&NEW_GROUP, &[system_group.get().into(), name.into()])?);
    construct_own_object(thread, Root::MAIN_GROUP.get(), "main")?;
    for class in [&MODULE, &METHOD, &FINALIZER] {
        class.initialized(thread)?;
    }
    PHASE_1.call(thread, &[])?;
    // Newer JDKs reflect through method handles, once this has told them that they may.
    HANDLE_NATIVES.initialized(thread)?;
    // It reads its properties, which `java` does before `main` too.
    known::METHOD_HANDLE.initialized(thread)?;
    exceptions::prepare_errors(thread)?;
    dispatcher::adopt(new_daemon(thread, system_group.get(), "Signal Dispatcher")?);
    let (uses_stderr, prints_trace) = (false, false);
    if PHASE_2.call(thread, &[uses_stderr.into(), prints_trace.into()])?.to::<i32>() != 0 {
        launcher::exit(1);
    }
    PHASE_3.call(thread, &[]).map(drop)
}

/// Gives the calling thread a new `java.lang.Thread` in the main group.
pub fn become_thread(thread: &Thread, name: &str) -> Result<()> {
    join_group(thread, Root::MAIN_GROUP.get(), name, false)
}

/// Gives the calling thread a new `java.lang.Thread` in a group.
pub fn join_group(thread: &Thread, group: Ref, name: &str, is_daemon: bool) -> Result<()> {
    let group = thread.handle(group);
    construct_own_object(thread, group.get(), name)?;
    DAEMON.set(thread.object(), is_daemon);
    runtime::census::arrive(thread.object());
    add_to_group(thread, group.get(), thread.object())
}

fn add_to_group(thread: &Thread, group: Ref, member: Ref) -> Result<()> {
    if release().groups_list_threads {
        ADD_TO_GROUP.call(thread, &[group.into(), member.into()])?;
    }
    Ok(())
}

/// A thread's constructor inherits from the current thread, which here is the new one itself.
fn construct_own_object(thread: &Thread, group: Ref, name: &str) -> Result<()> {
    let group = thread.handle(group);
    thread.set_object(thread.new_instance(known::THREAD.initialized(thread)?)?);
    PRIORITY.set(thread.object(), NORMAL_PRIORITY);
    let (constructor, name) = (NEW_THREAD.get(thread)?, strings::new(thread, name)?);
    thread.call(constructor, &[thread.object().into(), group.get().into(), name.into()])?;
    // There may have been no place for the status until now.
    thread.set_object(thread.object());
    Ok(())
}

fn new_daemon(thread: &Thread, group: Ref, name: &str) -> Result<Ref> {
    let (group, name) = (thread.handle(group), strings::literal(thread, name.as_bytes()));
    let daemon = thread.handle(thread.construct(&NEW_THREAD, &[group.get().into(), name.into()])?);
    DAEMON.set(daemon.get(), true);
    add_to_group(thread, group.get(), daemon.get())?;
    Ok(daemon.get())
}

/// Catches the pending exception, and describes it with its causes. It runs no Java code.
pub fn describe_exception(thread: &Thread) -> String {
    const MAX_CAUSES: usize = 8;
    let cause = |&exception: &Ref| exceptions::CAUSE.get(exception).non_null().filter(|&cause| cause != exception);
    let describe = |exception: Ref| match exceptions::MESSAGE.get(exception).non_null() {
        Some(message) => format!("{}: {}", Class::of(exception), strings::to_rust(message)),
        None => Class::of(exception).to_string(),
    };
    let chain = std::iter::successors(thread.take_exception().non_null(), cause).take(MAX_CAUSES);
    chain.map(describe).collect::<Vec<_>>().join(", caused by ")
}
