//! `Object`, `String` and references.

use std::time::Duration;

use super::binding::Table;
use super::system::nothing;
use crate::heap::Ref;
use crate::runtime::exceptions::*;
use crate::runtime::memory::{self, REFERENT};
use crate::runtime::{Class, Thread, known, monitor, strings};

crate::known_classes! {
    CLONE_NOT_SUPPORTED_EXCEPTION = "java/lang/CloneNotSupportedException";
}

pub static NATIVES: Table = crate::natives! {
    "java/lang/Object" {
        "getClass" => |_: &Thread, object: Ref| Class::of(object),
        "hashCode" => |_: &Thread, object: Ref| memory::identity_hash(object),
        "clone" => clone,
        "notify" => |thread: &Thread, object: Ref| monitor::notify(thread, object, false),
        "notifyAll" => |thread: &Thread, object: Ref| monitor::notify(thread, object, true),
        "wait(J)V" => wait,
        "wait0" => wait,
    }
    "java/lang/String" {
        "intern" => |_: &Thread, string: Ref| strings::intern(string),
    }
    "java/lang/StringUTF16" {
        "isBigEndian" => |_: &Thread| false,
    }
    "java/lang/ref/Reference" {
        "getAndClearReferencePendingList" => |_: &Thread| memory::take_pending_references(),
        "hasReferencePendingList" => |_: &Thread| memory::has_pending_references(),
        "waitForReferencePendingList" => memory::await_pending_references,
        "refersTo0" => refers_to,
        "clear0" => clear,
    }
    "java/lang/ref/PhantomReference" {
        "refersTo0" => refers_to,
        "clear0" => clear,
    }
    "java/lang/ref/Finalizer" {
        "isFinalizationEnabled" => |_: &Thread| true,
        "reportComplete" => nothing,
    }
};

fn clone(thread: &Thread, object: Ref) -> Result<Ref> {
    if !known::CLONEABLE.is_instance(object) || known::REFERENCE.is_instance(object) {
        return thread.throw(&CLONE_NOT_SUPPORTED_EXCEPTION, Class::of(object));
    }
    thread.clone_object(object)
}

fn wait(thread: &Thread, object: Ref, millis: i64) -> Result<()> {
    let timeout = timeout(thread, millis)?;
    monitor::wait(thread, object, Some(timeout).filter(|timeout| !timeout.is_zero()))
}

pub fn timeout(thread: &Thread, millis: i64) -> Result<Duration> {
    let negative = |_| thread.throw(&ILLEGAL_ARGUMENT_EXCEPTION, "timeout value is negative");
    millis.try_into().or_else(negative).map(Duration::from_millis)
}

fn clear(_: &Thread, reference: Ref) {
    REFERENT.set(reference, Ref::NULL);
}

fn refers_to(_: &Thread, reference: Ref, object: Ref) -> bool {
    REFERENT.get(reference) == object
}
