//! Cuts the JDK's ties to one process, and ties it to the next.
//!
//! The JDK itself does most of it: the parts of its boot that read the process's surroundings are run again.

use crate::heap::{Collection, Ref};
use crate::jdk::boot::{PHASE_1, PHASE_3, SYSTEM, THREAD_GROUP};
use crate::jdk::launcher::options;
use crate::jdk::{dispatcher, image};
use crate::runtime::exceptions::*;
use crate::runtime::known::{self, KnownClass, KnownField, KnownMethod};
use crate::runtime::{Class, Root, Slot, Thread, memory, release, strings, threads};

crate::known_classes! {
    VM = "jdk/internal/misc/VM";
    TERMINATOR = "java/lang/Terminator";
    STATIC_PROPERTY = "jdk/internal/util/StaticProperty";
    FILE_DESCRIPTOR = "java/io/FileDescriptor";
    RANDOM_GENERATOR = "java/security/SecureRandomSpi";
    FILE = "java/io/File";
    IO_FILE_SYSTEM = "java/io/UnixFileSystem";
    NIO_FILE_SYSTEM = "sun/nio/fs/UnixFileSystem";
    NIO_PROVIDER = "sun/nio/fs/DefaultFileSystemProvider";
    BITS = "java/nio/Bits";
    ATOMIC_LONG = "java/util/concurrent/atomic/AtomicLong";
    LOADERS = "jdk/internal/loader/ClassLoaders";
    BUILTIN_LOADER = "jdk/internal/loader/BuiltinClassLoader";
    CLASS_PATH = "jdk/internal/loader/URLClassPath";
    CLEANER_FACTORY = "jdk/internal/ref/CleanerFactory";
    CLEANER = "java/lang/ref/Cleaner";
    CLEANER_IMPL = "jdk/internal/ref/CleanerImpl";
    CLEANABLE = "java/lang/ref/Cleaner$Cleanable";
    TERMINATING_LOCAL = "jdk/internal/misc/TerminatingThreadLocal";
    QUEUE = "java/lang/ref/ReferenceQueue";
}

static INIT_LEVEL: KnownField<i32> = KnownField::new(&VM, "initLevel");
static SAVED_PROPERTIES: KnownField<Ref> = KnownField::new(&VM, "savedProps");
static PROPERTIES: KnownField<Ref> = KnownField::new(&SYSTEM, "props");
static SYSTEM_LOADER: KnownField<Ref> = KnownField::new(&known::CLASS_LOADER, "scl");
static SIGNAL_HANDLER: KnownField<Ref> = KnownField::new(&TERMINATOR, "handler");
static THREAD_LOCALS: KnownField<Ref> = KnownField::new(&known::THREAD, "threadLocals");
static KNOWS_DIRECT_LIMIT: KnownField<bool> = KnownField::new(&BITS, "MEMORY_LIMIT_SET");
static DIRECT_BUFFERS: KnownField<Ref> = KnownField::new(&BITS, "COUNT");
static COUNT_VALUE: KnownField<i64> = KnownField::new(&ATOMIC_LONG, "value");
static DESCRIPTOR: KnownField<i32> = KnownField::new(&FILE_DESCRIPTOR, "fd");
static USER_DIR: KnownField<Ref> = KnownField::new(&STATIC_PROPERTY, "USER_DIR");
static FILE_SYSTEM: KnownField<Ref> = KnownField::new(&FILE, "fs");
static IO_USER_DIR: KnownField<Ref> = KnownField::new(&IO_FILE_SYSTEM, "userDir");
static PROVIDER: KnownField<Ref> = KnownField::new(&NIO_FILE_SYSTEM, "provider");
static APP_LOADER: KnownField<Ref> = KnownField::new(&LOADERS, "APP_LOADER");
static LOADER_PATH: KnownField<Ref> = KnownField::new(&BUILTIN_LOADER, "ucp");
static OPENED_ENTRIES: KnownField<Ref> = KnownField::new(&CLASS_PATH, "loaders");
static COMMON_CLEANER: KnownField<Ref> = KnownField::new(&CLEANER_FACTORY, "commonCleaner");
static IMPLEMENTATION: KnownField<Ref> = KnownField::new(&CLEANER, "impl");
static CLEANER_QUEUE: KnownField<Ref> = KnownField::new(&CLEANER_IMPL, "queue");

static LEAVE_GROUP: KnownMethod = KnownMethod::new(&THREAD_GROUP, "threadStartFailed", "(Ljava/lang/Thread;)V");
static CLEAR_PROPERTY: KnownMethod =
    KnownMethod::new(&SYSTEM, "clearProperty", "(Ljava/lang/String;)Ljava/lang/String;");
static NIO_DEFAULT: KnownMethod = KnownMethod::new(&NIO_PROVIDER, "theFileSystem", "()Ljava/nio/file/FileSystem;");
static NEW_NIO_FILE_SYSTEM: KnownMethod =
    KnownMethod::new(&NIO_FILE_SYSTEM, "<init>", "(Lsun/nio/fs/UnixFileSystemProvider;Ljava/lang/String;)V");
static NEW_CLASS_PATH: KnownMethod = KnownMethod::new(&CLASS_PATH, "<init>", "(Ljava/lang/String;Z)V");
static PROCESS_REFERENCES: KnownMethod = KnownMethod::new(&known::REFERENCE, "processPendingReferences", "()V");
static END_THREAD_LOCALS: KnownMethod = KnownMethod::new(&TERMINATING_LOCAL, "threadTerminated", "()V");
static POLL: KnownMethod = KnownMethod::new(&QUEUE, "poll", "()Ljava/lang/ref/Reference;");
static CLEAN: KnownMethod = KnownMethod::new(&CLEANABLE, "clean", "()V");

/// The class that has split `java.library.path`. An update of each release has moved it.
static LIBRARY_PATHS: [KnownClass; 2] = [
    KnownClass::new("jdk/internal/loader/LibraryPaths"),
    KnownClass::new("jdk/internal/loader/NativeLibraries$LibraryPaths"),
];

/// Leaves the JDK as `resume` expects it, with only live objects in the heap.
pub fn suspend(thread: &Thread) -> Result<()> {
    // Thread-local variables cache native buffers, which this frees.
    END_THREAD_LOCALS.call(thread, &[])?;
    THREAD_LOCALS.set(thread.object(), Ref::NULL);
    collect_and_clean(thread)?;
    if is_initialized(&BITS) && COUNT_VALUE.get(DIRECT_BUFFERS.get(Ref::NULL)) != 0 {
        return thread.throw(&INTERNAL_ERROR, "a direct buffer is still in use");
    }
    rewind(thread)?;
    memory::collect(thread, Collection::Full);
    if memory::has_pending_references() {
        return thread.throw(&INTERNAL_ERROR, "references are left to be processed");
    }
    match memory::find_objects(thread, belongs_to_process).first() {
        Some(left) => thread.throw(&INTERNAL_ERROR, format_args!("a {} is still in use", Class::of(left.get()))),
        None => Ok(()),
    }
}

/// An open file, or a generator whose numbers would be the same in every run.
fn belongs_to_process(object: Ref) -> bool {
    RANDOM_GENERATOR.is_instance(object)
        || FILE_DESCRIPTOR.is_instance(object) && DESCRIPTOR.get(object) > libc::STDERR_FILENO
}

/// Undoes what must not be done twice.
pub fn rewind(thread: &Thread) -> Result<()> {
    if release().groups_list_threads {
        LEAVE_GROUP.call(thread, &[Root::MAIN_GROUP.get().into(), thread.object().into()])?;
    }
    Root::MAIN_THREAD.set(thread.object());
    INIT_LEVEL.set(Ref::NULL, 0);
    for field in [&SAVED_PROPERTIES, &PROPERTIES, &SIGNAL_HANDLER, &SYSTEM_LOADER] {
        field.set(Ref::NULL, Ref::NULL);
    }
    if is_initialized(&BITS) {
        KNOWS_DIRECT_LIMIT.set(Ref::NULL, false);
    }
    Ok(())
}

/// Does the work of the dormant threads, until there is none left.
fn collect_and_clean(thread: &Thread) -> Result<()> {
    CLEANER_FACTORY.initialized(thread)?;
    let queue = || CLEANER_QUEUE.get(IMPLEMENTATION.get(COMMON_CLEANER.get(Ref::NULL)));
    loop {
        memory::collect(thread, Collection::Full);
        if !memory::has_pending_references() {
            return Ok(());
        }
        PROCESS_REFERENCES.call(thread, &[])?;
        while let Some(cleanable) = POLL.call(thread, &[queue().into()])?.to::<Ref>().non_null() {
            CLEAN.call(thread, &[cleanable.into()])?;
        }
    }
}

/// Makes the calling thread the main thread of a suspended JDK.
pub fn resume(thread: &Thread) -> Result<()> {
    thread.set_object(Root::MAIN_THREAD.take());
    dispatcher::own_threads().for_each(|dormant| threads::make_dormant(dormant.get()));
    image::map();

    initialize_again(thread, &FILE_DESCRIPTOR)?;
    PHASE_1.call(thread, &[])?;
    initialize_again(thread, &STATIC_PROPERTY)?;
    for class in LIBRARY_PATHS.iter().filter(|class| is_initialized(class)) {
        initialize_again(thread, class)?;
    }
    // The module system takes these away as it boots.
    for (name, _) in options().properties.iter().filter(|(name, _)| name.starts_with("jdk.module.")) {
        CLEAR_PROPERTY.call(thread, &[strings::new(thread, name)?.into()])?;
    }
    enter_working_directory(thread)?;
    set_class_path(thread, &options().class_path)?;
    PHASE_3.call(thread, &[]).map(drop)
}

pub fn is_initialized(class: &KnownClass) -> bool {
    class.loaded().is_some_and(|class| class.is_initialized())
}

fn initialize_again(thread: &Thread, class: &KnownClass) -> Result<Slot> {
    let initializer = class.load(thread)?.declared_method(b"<clinit>", b"()V");
    initializer.map_or(Ok(Slot(0)), |initializer| thread.call(initializer, &[]))
}

fn enter_working_directory(thread: &Thread) -> Result<()> {
    IO_USER_DIR.set(FILE_SYSTEM.get(Ref::NULL), USER_DIR.get(Ref::NULL));
    if is_initialized(&NIO_PROVIDER) {
        let (constructor, system) = (NEW_NIO_FILE_SYSTEM.get(thread)?, NIO_DEFAULT.call(thread, &[])?);
        thread.call(constructor, &[system, PROVIDER.get(system.to()).into(), USER_DIR.get(Ref::NULL).into()])?;
    }
    Ok(())
}

pub fn set_class_path(thread: &Thread, class_path: &str) -> Result<()> {
    let skips_empty_entries = false;
    let path =
        thread.construct(&NEW_CLASS_PATH, &[strings::new(thread, class_path)?.into(), skips_empty_entries.into()])?;
    LOADER_PATH.set(APP_LOADER.get(Ref::NULL), path);
    Ok(())
}

/// The `List` of the class path's entries that have been searched.
pub fn opened_class_path() -> Ref {
    OPENED_ENTRIES.get(LOADER_PATH.get(APP_LOADER.get(Ref::NULL)))
}
