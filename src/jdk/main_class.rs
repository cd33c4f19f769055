//! Finds the program's `main` method, and calls it.

use std::ffi::OsStr;
use std::os::unix::ffi::OsStrExt;

use super::boot::describe_exception;
use super::launcher::{self, Hooks, options, refuse};
use super::options::Main;
use super::queries;
use crate::classfile::{Access, Kind};
use crate::heap::Ref;
use crate::runtime::exceptions::*;
use crate::runtime::known::{self, KnownMethod};
use crate::runtime::{ClassRef, Handle, Loader, MethodRef, Slot, Thread, arrays, mirror, release, strings};

crate::known_classes! {
    pub HELPER = "sun/launcher/LauncherHelper";
}

static SYSTEM_LOADER: KnownMethod =
    KnownMethod::new(&known::CLASS_LOADER, "getSystemClassLoader", "()Ljava/lang/ClassLoader;");
static LOAD_MAIN: KnownMethod =
    KnownMethod::new(&HELPER, "checkAndLoadMain", "(ZILjava/lang/String;)Ljava/lang/Class;");
static PLATFORM_STRING: KnownMethod = KnownMethod::new(&HELPER, "makePlatformString", "(Z[B)Ljava/lang/String;");

const USES_STDERR: bool = true;
/// The modes of `checkAndLoadMain`.
const FROM_JAR: i32 = 2;
const FROM_MODULE: i32 = 3;

/// Fails with the exception that the program leaves uncaught. If it cannot be started, the process ends.
pub fn run(thread: &Thread, hooks: &Hooks) -> Result<()> {
    queries::answer(thread)?;
    let (class, source) = match &options().main {
        Some(Main::Class(name)) => (load(thread, name).unwrap_or_else(|_| explain_load_failure(thread, name)), None),
        Some(Main::Jar(jar)) => (load_with_helper(thread, FROM_JAR, jar)?, None),
        Some(Main::Module(main)) => (load_with_helper(thread, FROM_MODULE, main)?, None),
        Some(Main::Source(file)) => (load_source_launcher(thread)?, Some(file.as_ref())),
        None => return Ok(()),
    };
    if let Some(other_work) = hooks.instead_of_main {
        launcher::exit((!other_work(thread, class)).into());
    }
    let main = main_method(class);
    if options().is_dry_run {
        return Ok(());
    }
    class.initialize(thread)?;
    let receiver = (!main.is_static()).then(|| thread.construct_with(constructor(class), &[])).transpose()?;
    let receiver = receiver.map(|receiver| thread.handle(receiver));
    let words: Vec<&OsStr> = source.into_iter().chain(options().arguments.iter().map(AsRef::as_ref)).collect();
    let words = arrays::collect(thread, known::STRING.load(thread)?, words, |text| platform_string(thread, text))?;
    let arguments = Vec::from_iter(receiver.iter().map(Handle::get).chain([words]).map(Slot::from));
    thread.call(main, &arguments[..main.argument_kinds.len()]).map(drop)
}

/// The JDK also applies a manifest's other attributes, and reports what it cannot run.
fn load_with_helper(thread: &Thread, mode: i32, what: &str) -> Result<ClassRef> {
    let what = platform_string(thread, what.as_ref())?;
    let class = mirror::class_of(LOAD_MAIN.call(thread, &[USES_STDERR.into(), mode.into(), what.into()])?.to());
    class.link(thread).map(|()| class)
}

/// The program of the JDK that compiles the file in its first argument, and runs it.
fn load_source_launcher(thread: &Thread) -> Result<ClassRef> {
    Ok(load(thread, release().source_launcher).unwrap_or_else(|_| {
        refuse("running a source file needs the module jdk.compiler", "Use a whole JDK, or compile it with javac.")
    }))
}

pub(super) fn system_loader(thread: &Thread) -> Result<&'static Loader> {
    SYSTEM_LOADER.call(thread, &[]).map(|loader| Loader::of(loader.to()))
}

fn load(thread: &Thread, name: &str) -> Result<ClassRef> {
    let class = system_loader(thread)?.try_load(thread, &cesu8::to_java_cesu8(&name.replace('.', "/")))?;
    let class = class.map_or_else(|| thread.throw(&CLASS_NOT_FOUND_EXCEPTION, name), Ok)?;
    class.link(thread).map(|()| class)
}

fn explain_load_failure(thread: &Thread, name: &str) -> ! {
    if thread.is_throwing(&CLASS_NOT_FOUND_EXCEPTION) {
        let cause = format_args!("could not find the main class {name} on the class path {:?}", options().class_path);
        refuse(cause, "Check the name, with its package, and give the folder or jar that holds it with -cp.");
    }
    let remedy = if thread.is_throwing(&UNSUPPORTED_CLASS_VERSION_ERROR) {
        &format!("Compile it with `javac --release {}`.", launcher::jdk().feature_version)
    } else if thread.is_throwing(&NO_CLASS_DEF_FOUND_ERROR) {
        "Name the class with its package, and put everything that it needs on the class path."
    } else {
        "Compile the source again with javac."
    };
    refuse(format_args!("could not load the main class {name}: {}", describe_exception(thread)), remedy)
}

fn main_method(class: ClassRef) -> MethodRef {
    let is_lenient = release().has_instance_main || release().previews_instance_main && options().enable_preview;
    let candidates = [&b"([Ljava/lang/String;)V"[..], b"()V"].map(|descriptor| class.find_method(b"main", descriptor));
    let main = match is_lenient {
        true => candidates.into_iter().flatten().find(|main| !main.access.contains(Access::PRIVATE)),
        false => candidates[0].filter(|main| main.access.contains(Access::PUBLIC | Access::STATIC)),
    };
    main.unwrap_or_else(|| {
        let remedy = "Run the class that has one, or declare `public static void main(String[] args)`.";
        refuse(
            format_args!("class {class} has no {}main method", if is_lenient { "" } else { "public static " }),
            remedy,
        )
    })
}

fn constructor(class: ClassRef) -> MethodRef {
    let usable = |constructor: &MethodRef| class.is_concrete() && !constructor.access.contains(Access::PRIVATE);
    class.declared_method(b"<init>", b"()V").filter(usable).unwrap_or_else(|| {
        let remedy =
            "Make `main` static, or give a concrete class a constructor without parameters that is not private.";
        refuse(format_args!("cannot make an instance of {class} to call its main method on"), remedy)
    })
}

/// Decodes an argument in the locale's encoding.
fn platform_string(thread: &Thread, text: &OsStr) -> Result<Ref> {
    if text.is_ascii() {
        return strings::from_modified_utf8(thread, text.as_bytes());
    }
    let bytes = arrays::from_slice(thread, Kind::Byte, text.as_bytes())?;
    Ok(PLATFORM_STRING.call(thread, &[USES_STDERR.into(), bytes.into()])?.to())
}
