//! The natives that ask who is calling: `Reflection.getCallerClass`, and the access controller's.

use std::cell::Cell;

use super::binding::{NonNull, Table};
use super::class::{mirrors, protection_domain};
use super::system::nothing;
use crate::heap::Ref;
use crate::runtime::known::{self, KnownField, KnownMethod};
use crate::runtime::stack::{self, JavaFrame};
use crate::runtime::{ClassRef, Handle, Hints, MethodKind, MethodRef, Result, Slot, Thread, arrays, mirror};

crate::known_classes! {
    METHOD_ACCESSOR = "jdk/internal/reflect/MethodAccessorImpl";
    CONSTRUCTOR_ACCESSOR = "jdk/internal/reflect/ConstructorAccessorImpl";
    PLATFORM_LOADER = "jdk/internal/loader/ClassLoaders$PlatformClassLoader";
    CONTEXT = "java/security/AccessControlContext";
    PROTECTION_DOMAIN = "java/security/ProtectionDomain";
    ACTION = "java/security/PrivilegedAction";
    EXCEPTION_ACTION = "java/security/PrivilegedExceptionAction";
}

static DOMAINS: KnownField<Ref> = KnownField::new(&CONTEXT, "context");
static PRIVILEGED_CONTEXT: KnownField<Ref> = KnownField::new(&CONTEXT, "privilegedContext");
static IS_PRIVILEGED: KnownField<bool> = KnownField::new(&CONTEXT, "isPrivileged");
static IS_AUTHORIZED: KnownField<bool> = KnownField::new(&CONTEXT, "isAuthorized");
static INHERITED_CONTEXT: KnownField<Ref> = KnownField::new(&known::THREAD, "inheritedAccessControlContext");
static RUN_ACTION: KnownMethod = KnownMethod::new(&ACTION, "run", "()Ljava/lang/Object;");
static RUN_EXCEPTION_ACTION: KnownMethod = KnownMethod::new(&EXCEPTION_ACTION, "run", "()Ljava/lang/Object;");

pub static NATIVES: Table = crate::natives! {
    "jdk/internal/reflect/Reflection" {
        "getCallerClass" => caller_class,
    }
    "jdk/internal/misc/VM" {
        "latestUserDefinedLoader0" => latest_user_loader,
    }
    "java/lang/SecurityManager" {
        "getClassContext" => class_context,
    }
    "java/security/AccessController" {
        "executePrivileged(Ljava/security/PrivilegedAction;Ljava/security/AccessControlContext;Ljava/lang/Class;)\
         Ljava/lang/Object;" => |thread: &Thread, action: NonNull, context: Ref, caller: Ref| {
            run_privileged(thread, &RUN_ACTION, action, context, caller)
        },
        "executePrivileged" => |thread: &Thread, action: NonNull, context: Ref, caller: Ref| {
            run_privileged(thread, &RUN_EXCEPTION_ACTION, action, context, caller)
        },
        "getStackAccessControlContext" => stack_context,
        "getInheritedAccessControlContext" => |thread: &Thread| INHERITED_CONTEXT.get(thread.object()),
        "getProtectionDomain" => |_: &Thread, class: ClassRef| protection_domain(class),
        "ensureMaterializedForStackWalk" => nothing,
    }
};

/// The VM runs privileged actions itself, because it must find their arguments later, whichever tier made the call.
pub fn is_taken_over(class: &[u8], method: &[u8]) -> bool {
    method == b"executePrivileged" && class == b"java/security/AccessController"
}

/// Whether the method only passes on a call that was made through reflection or a method handle.
fn is_relay(method: MethodRef) -> bool {
    let holder = method.holder();
    method.hints.contains(Hints::LAMBDA_FORM)
        || method.name == b"invoke" && holder.name == b"java/lang/reflect/Method"
        || METHOD_ACCESSOR.loaded().is_some_and(|accessor| holder.is_subtype_of(accessor))
}

/// The caller of the method that calls this native.
fn caller_class(thread: &Thread) -> Option<ClassRef> {
    let mut depth = 0;
    stack::find(thread, |JavaFrame { method, .. }| {
        depth += 1;
        (depth > 2 && !is_relay(method)).then(|| method.holder())
    })
}

fn latest_user_loader(thread: &Thread) -> Option<Ref> {
    stack::find(thread, |JavaFrame { method, .. }| {
        let holder = method.holder();
        let relays = is_relay(method) || CONSTRUCTOR_ACCESSOR.loaded().is_some_and(|class| holder.is_subtype_of(class));
        holder.loader.object().non_null().filter(|&loader| !relays && !PLATFORM_LOADER.is_instance(loader))
    })
}

fn class_context(thread: &Thread) -> Result<Ref> {
    let methods = stack::frames(thread).into_iter().map(|frame| frame.method);
    let callers = methods.filter(|method| method.kind == MethodKind::Bytecode && !is_relay(method));
    mirrors(thread, &callers.map(|method| method.holder()).collect::<Vec<_>>())
}

/// The arguments of a privileged action that is running.
struct Privilege<'t> {
    context: Handle<'t>,
    caller: Option<ClassRef>,
}

thread_local! {
    static INNERMOST_PRIVILEGE: Cell<*const ()> = const { Cell::new(std::ptr::null()) };
}

fn run_privileged(thread: &Thread, run: &KnownMethod, action: NonNull, context: Ref, caller: Ref) -> Result<Slot> {
    let privilege = Privilege { context: thread.handle(context), caller: caller.non_null().map(mirror::class_of) };
    let outer = INNERMOST_PRIVILEGE.replace(std::ptr::from_ref(&privilege).cast());
    let outcome = run.call(thread, &[action.0.into()]);
    INNERMOST_PRIVILEGE.set(outer);
    outcome
}

/// The protection domains on the stack down to the innermost privileged action, or null if only the JDK's code runs.
fn stack_context(thread: &Thread) -> Result<Ref> {
    // SAFETY: `run_privileged` withdraws the pointer before its target goes out of scope.
    let privilege = unsafe { INNERMOST_PRIVILEGE.get().cast::<Privilege>().as_ref() };
    let mut classes: Vec<ClassRef> = Vec::new();
    let mut note = |class: ClassRef| {
        let domain = protection_domain(class);
        if !domain.is_null() && classes.iter().all(|other| protection_domain(other) != domain) {
            classes.push(class);
        }
    };
    stack::find(thread, |JavaFrame { method, .. }| {
        note(method.holder());
        is_taken_over(method.holder().name, method.name).then_some(())
    });
    privilege.and_then(|privilege| privilege.caller).into_iter().for_each(note);
    if classes.is_empty() && privilege.is_some_and(|privilege| privilege.context.get().is_null()) {
        return Ok(Ref::NULL);
    }

    let domains = thread.handle(Ref::NULL);
    if !classes.is_empty() {
        let element = PROTECTION_DOMAIN.load(thread)?;
        domains.set(arrays::collect(thread, element, classes, |class| Ok(protection_domain(class)))?);
    }
    let context = thread.new_instance(CONTEXT.initialized(thread)?)?;
    DOMAINS.set(context, domains.get());
    PRIVILEGED_CONTEXT.set(context, privilege.map_or(Ref::NULL, |privilege| privilege.context.get()));
    IS_PRIVILEGED.set(context, privilege.is_some());
    IS_AUTHORIZED.set(context, true);
    Ok(context)
}
