//! `Throwable` and `StackTraceElement`.

use super::binding::{NonNull, Table};
use super::module;
use crate::classfile::Access;
use crate::heap::Ref;
use crate::runtime::backtrace::{self, recorded_frames};
use crate::runtime::known::{self, KnownField};
use crate::runtime::stack::JavaFrame;
use crate::runtime::{Result, Thread, arrays, mirror, strings};

crate::known_classes! {
    pub ELEMENT = "java/lang/StackTraceElement";
}

static CLASS: KnownField<Ref> = KnownField::new(&ELEMENT, "declaringClassObject");
static CLASS_NAME: KnownField<Ref> = KnownField::new(&ELEMENT, "declaringClass");
static LOADER_NAME: KnownField<Ref> = KnownField::new(&ELEMENT, "classLoaderName");
static MODULE_NAME: KnownField<Ref> = KnownField::new(&ELEMENT, "moduleName");
static MODULE_VERSION: KnownField<Ref> = KnownField::new(&ELEMENT, "moduleVersion");
static METHOD_NAME: KnownField<Ref> = KnownField::new(&ELEMENT, "methodName");
static FILE_NAME: KnownField<Ref> = KnownField::new(&ELEMENT, "fileName");
static LINE_NUMBER: KnownField<i32> = KnownField::new(&ELEMENT, "lineNumber");
static NAME_OF_LOADER: KnownField<Ref> = KnownField::new(&known::CLASS_LOADER, "name");

const NO_LINE: i32 = -1;
const NATIVE_LINE: i32 = -2;

pub static NATIVES: Table = crate::natives! {
    "java/lang/Throwable" {
        "fillInStackTrace(I)Ljava/lang/Throwable;" => fill_in,
    }
    "java/lang/StackTraceElement" {
        "initStackTraceElements([Ljava/lang/StackTraceElement;Ljava/lang/Throwable;)V" =>
            |thread: &Thread, elements, NonNull(throwable)| describe_all(thread, elements, backtrace::frames(throwable)),
        "initStackTraceElements" =>
            |thread: &Thread, elements, recorded: Ref| describe_all(thread, elements, recorded_frames(recorded)),
    }
};

fn fill_in(thread: &Thread, throwable: Ref) -> Result<Ref> {
    let throwable = thread.handle(throwable);
    backtrace::record(thread, throwable.get()).map(|()| throwable.get())
}

fn describe_all(thread: &Thread, NonNull(elements): NonNull, frames: Vec<JavaFrame>) {
    for (index, frame) in frames.into_iter().take(elements.length()).enumerate() {
        describe(thread, elements.element(index), frame);
    }
}

/// A `StackTraceElement[]` of the frames that are not hidden.
pub fn new_elements(thread: &Thread, mut frames: Vec<JavaFrame>) -> Result<Ref> {
    frames.retain(|frame| !frame.method.is_hidden());
    let class = ELEMENT.initialized(thread)?;
    arrays::collect(thread, class, frames, |frame| {
        thread.new_instance(class).inspect(|&element| describe(thread, element, frame))
    })
}

/// Fills in a `StackTraceElement`. Does not collect.
pub fn describe(thread: &Thread, element: Ref, JavaFrame { method, bci }: JavaFrame) {
    let class = method.holder();
    let module = mirror::MODULE.get(class.mirror());
    let file = class.source_file();
    let line = method.line_number(bci).map_or(NO_LINE, Into::into);
    CLASS.set(element, class.mirror());
    CLASS_NAME.set(element, super::class::name(thread, class));
    LOADER_NAME.set(element, class.loader.object().non_null().map_or(Ref::NULL, |loader| NAME_OF_LOADER.get(loader)));
    MODULE_NAME.set(element, module.non_null().map_or(Ref::NULL, |module| module::NAME.get(module)));
    MODULE_VERSION.set(element, module.non_null().map_or(Ref::NULL, |module| module::VERSION.get(module)));
    METHOD_NAME.set(element, strings::literal(thread, method.name));
    FILE_NAME.set(element, file.map_or(Ref::NULL, |file| strings::literal(thread, file)));
    LINE_NUMBER.set(element, if method.access.contains(Access::NATIVE) { NATIVE_LINE } else { line });
}
