//! The JNI functions on exceptions.

use std::io::{self, Write};

use super::boundary::Text;
use crate::jdk::dispatcher;
use crate::jdk::natives::binding::NonNull;
use crate::runtime::known::{self, KnownMethod};
use crate::runtime::{ClassRef, Result, Thread, exceptions, text};

static PRINT_STACK_TRACE: KnownMethod = KnownMethod::new(&known::THROWABLE, "printStackTrace", "()V");

pub fn throw(thread: &Thread, NonNull(exception): NonNull) {
    thread.raise(exception);
}

pub fn throw_new(thread: &Thread, class: ClassRef, message: Option<Text>) -> Result<()> {
    thread.raise(thread.new_exception(class, message.map(|message| text(message.0)).as_deref())?);
    Ok(())
}

pub fn describe(thread: &Thread) {
    if let Some(exception) = thread.take_exception().non_null() {
        _ = write!(io::stderr(), "Exception in thread \"{}\" ", dispatcher::name(thread.object()));
        thread.ignoring(PRINT_STACK_TRACE.call(thread, &[exception.into()]));
    }
}

pub fn fatal_error(_: &Thread, message: Text) {
    exceptions::fatal(format_args!("fatal error in a native method: {}", text(message.0)))
}
