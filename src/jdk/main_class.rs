//! Finds the program's `main` method, and calls it.

use std::ffi::OsStr;
use std::os::unix::ffi::OsStrExt;

use super::boot::describe_exception;
use super::launcher::{self, Hooks, options, refuse};
use super::options::Main;
use crate::classfile::{Access, Kind};
use crate::heap::Ref;
use crate::runtime::exceptions::*;
use crate::runtime::known::{self, KnownMethod};
use crate::runtime::{ClassRef, Loader, MethodRef, Thread, arrays, strings};

crate::known_classes! {
    HELPER = "sun/launcher/LauncherHelper";
}

static SYSTEM_LOADER: KnownMethod =
    KnownMethod::new(&known::CLASS_LOADER, "getSystemClassLoader", "()Ljava/lang/ClassLoader;");
static CHOOSE_OUTPUT: KnownMethod = KnownMethod::new(&HELPER, "initOutput", "(Z)V");
static MAIN_CLASS_OF_JAR: KnownMethod =
    KnownMethod::new(&HELPER, "getMainClassFromJar", "(Ljava/lang/String;)Ljava/lang/String;");
static PLATFORM_STRING: KnownMethod = KnownMethod::new(&HELPER, "makePlatformString", "(Z[B)Ljava/lang/String;");

const USES_STDERR: bool = true;

/// Fails with the exception that the program leaves uncaught. If it cannot be started, the process ends.
pub fn run(thread: &Thread, hooks: &Hooks) -> Result<()> {
    let name = match &options().main {
        Some(Main::Class(name)) => name.clone(),
        Some(Main::Jar(jar)) => class_in_manifest(thread, jar)?,
        None => return Ok(()),
    };
    let class = load(thread, &name).unwrap_or_else(|_| explain_load_failure(thread, &name));
    if let Some(other_work) = hooks.instead_of_main {
        launcher::exit((!other_work(thread, class)).into());
    }
    let main = main_method(class);
    class.initialize(thread)?;
    let string_class = known::STRING.load(thread)?;
    let arguments = arrays::collect(thread, string_class, &options().arguments, |text| platform_string(thread, text))?;
    thread.call(main, &[arguments.into()]).map(drop)
}

/// The JDK also applies the manifest's other attributes, and reports a jar that it cannot run.
fn class_in_manifest(thread: &Thread, jar: &str) -> Result<String> {
    CHOOSE_OUTPUT.call(thread, &[USES_STDERR.into()])?;
    let name = MAIN_CLASS_OF_JAR.call(thread, &[platform_string(thread, jar.as_ref())?.into()])?;
    Ok(strings::to_rust(name.to()))
}

fn load(thread: &Thread, name: &str) -> Result<ClassRef> {
    let loader = Loader::of(SYSTEM_LOADER.call(thread, &[])?.to());
    let class = loader.try_load(thread, &cesu8::to_java_cesu8(&name.replace('.', "/")))?;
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
    let main = class.find_method(b"main", b"([Ljava/lang/String;)V");
    main.filter(|main| main.access.contains(Access::PUBLIC | Access::STATIC)).unwrap_or_else(|| {
        let remedy = "Run the class that has one, or declare `public static void main(String[] args)`.";
        refuse(format_args!("class {class} has no public static main method"), remedy)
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
