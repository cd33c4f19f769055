//! What the runtime asks of the JDK.

use std::borrow::Cow;
use std::io::Write;
use std::sync::atomic::Ordering::Relaxed;
use std::sync::atomic::{AtomicBool, AtomicU32, AtomicU64};

use super::launcher::{self, options};
use super::natives::{self, module};
use super::{boot_path, dispatcher, image, invoke, jni, out_of_memory};
use crate::classfile::names;
use crate::heap::{CollectionKind, Report};
use crate::report::{self, Event};
use crate::runtime::exceptions::describe_loader;
use crate::runtime::foreign::Linkage;
use crate::runtime::resolve::CallLink;
use crate::runtime::services::{Library, NativeFunction};
use crate::runtime::{ClassRef, MethodRef, Result, Slot, Thread, globals, mirror, text};

/// They start as `-verbose` says, and the program may change them.
pub static LOGS_CLASSES: AtomicBool = AtomicBool::new(false);
pub static LOGS_COLLECTIONS: AtomicBool = AtomicBool::new(false);
pub static UNLOADED_CLASSES: AtomicU64 = AtomicU64::new(0);

pub struct BootLibrary;

impl Library for BootLibrary {
    fn boot_class(&self, name: &[u8]) -> Option<Cow<'_, [u8]>> {
        let (module, name) = (module::of_boot_package(names::package(name)), text(name));
        let appended = || boot_path::class_file(None, &name);
        let in_module =
            |module: String| boot_path::class_file(Some(&module), &name).or_else(|| image::class_file(&module, &name));
        module.map_or_else(appended, in_module).map(Cow::Owned)
    }

    fn newest_class_version(&self) -> u16 {
        launcher::jdk().class_file_version()
    }

    fn allows_preview(&self) -> bool {
        options().enable_preview
    }

    fn class_defined(&self, class: ClassRef) {
        globals().defined_classes.fetch_add(1, Relaxed);
        report::emit(|| Event::ClassLoaded { class: class.to_string(), source: source(class) });
        if LOGS_CLASSES.load(Relaxed) {
            log(format_args!("[class,load] {class} source: {}", source(class)));
        }
    }

    fn class_unloaded(&self, class: ClassRef) {
        jni::unbind(class);
        UNLOADED_CLASSES.fetch_add(1, Relaxed);
        if LOGS_CLASSES.load(Relaxed) {
            log(format_args!("[class,unload] unloading class {class}"));
        }
    }

    fn collected(&self, report: &Report) {
        static COUNT: AtomicU32 = AtomicU32::new(0);
        natives::management::memory::record_collection(report);
        let &Report { kind, duration: pause, bytes_before, bytes_after, .. } = report;
        report::emit(|| Event::Collected { is_full: kind != CollectionKind::Young, pause, bytes_before, bytes_after });
        if report.references_pending {
            dispatcher::references_are_pending();
        }
        if LOGS_COLLECTIONS.load(Relaxed) {
            let (number, millis) = (COUNT.fetch_add(1, Relaxed), report.duration.as_secs_f64() * 1e3);
            let kind = if report.kind == CollectionKind::Young { "Young" } else { "Full" };
            let [before, after, capacity] = [report.bytes_before, report.bytes_after, report.capacity].map(|n| n >> 20);
            log(format_args!("[gc] GC({number}) Pause {kind} {before}M->{after}M({capacity}M) {millis:.3}ms"));
        }
    }

    fn heap_exhausted(&self, message: &str) {
        out_of_memory::react(message);
    }

    fn makes_native(&self, class: &[u8], method: &[u8]) -> bool {
        natives::security::is_taken_over(class, method)
    }

    fn bind_native(&self, thread: &Thread, method: MethodRef) -> Result<NativeFunction> {
        natives::find(method).map_or_else(|| jni::bind(thread, method), Ok)
    }

    fn replacement(&self, method: MethodRef) -> Option<NativeFunction> {
        natives::find(method)
    }

    fn linkage(&self, method: MethodRef) -> Option<Linkage> {
        jni::linkage(method).or_else(|| super::foreign::downcall::linkage(method))
    }

    /// JDK 17 has `StrictMath` in C.
    fn numeric_function(&self, method: MethodRef) -> Option<usize> {
        let class = method.holder();
        (class.name == b"java/lang/StrictMath" && class.is_trusted()).then(|| jni::linked_address(method))?
    }

    fn resolve_constant(&self, thread: &Thread, from: ClassRef, index: u16) -> Result<Slot> {
        invoke::resolve_constant(thread, from, index)
    }

    fn link_call_site(&self, thread: &Thread, caller: MethodRef, index: u16) -> Result<CallLink> {
        invoke::link_call_site(thread, caller, index)
    }

    fn link_handle_call(
        &self,
        thread: &Thread,
        from: ClassRef,
        declaration: MethodRef,
        descriptor: &[u8],
    ) -> Result<CallLink> {
        invoke::link_handle_call(thread, from, declaration, descriptor)
    }
}

fn source(class: ClassRef) -> String {
    match module::of_boot_package(class.package()).filter(|_| class.is_trusted()) {
        _ if class.is_hidden => "hidden".into(),
        Some(module) => format!("jrt:/{module}"),
        None => module::name(mirror::MODULE.get(class.mirror()))
            .map_or_else(|| describe_loader(class.loader), |module| format!("module {module}")),
    }
}

/// A closed pipe loses the log, and nothing else.
pub(super) fn log(line: std::fmt::Arguments) {
    let _ = writeln!(std::io::stdout(), "{line}");
}
