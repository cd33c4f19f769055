//! Native libraries, and the natives of `jdk.internal.loader.NativeLibraries` that load them.
//!
//! Java code knows a library by the address of its [`SharedObject`], which means the same after a snapshot. A library
//! of the snapshot is opened when a function of it is first needed, and the natives that set it up are then run again.

use std::cell::RefCell;
use std::ffi::{CStr, CString};
use std::os::unix::ffi::OsStrExt;

use jni_sys::JNI_VERSION_1_1;
use parking_lot::{ReentrantMutex, ReentrantMutexGuard};

use super::{arrays, invocation, linking};
use crate::classfile::Kind;
use crate::heap::Ref;
use crate::heap::address_space::JDK_IMAGE;
use crate::jdk::natives::binding::{NonNull, Table};
use crate::jdk::natives::system::nothing;
use crate::jdk::{Jdk, image};
use crate::runtime::exceptions::*;
use crate::runtime::foreign::{Call, SharedObject};
use crate::runtime::known::KnownField;
use crate::runtime::{MethodRef, Slot, Thread, arena, globals, mirror, strings};

crate::known_classes! {
    pub NATIVE_LIBRARIES = "jdk/internal/loader/NativeLibraries";
    LIBRARY = "jdk/internal/loader/NativeLibraries$NativeLibraryImpl";
    RAW_LIBRARY = "jdk/internal/loader/RawNativeLibraries$RawNativeLibraryImpl";
}

static HANDLE: KnownField<u64> = KnownField::new(&LIBRARY, "handle");
static RAW_HANDLE: KnownField<u64> = KnownField::new(&RAW_LIBRARY, "handle");
static JNI_VERSION: KnownField<i32> = KnownField::new(&LIBRARY, "jniVersion");
static FROM_CLASS: KnownField<Ref> = KnownField::new(&LIBRARY, "fromClass");

pub const NATIVES: Table = crate::natives! {
    "jdk/internal/loader/NativeLibraries" {
        "load(Ljdk/internal/loader/NativeLibraries$NativeLibraryImpl;Ljava/lang/String;ZZZ)Z" => load,
        "load" => |thread: &Thread, object, name, is_built_in, must_load| {
            load(thread, object, name, is_built_in, true, must_load)
        },
        "unload(Ljava/lang/String;ZZJ)V" => unload,
        "unload" => |thread: &Thread, name, is_built_in, handle| unload(thread, name, is_built_in, true, handle),
        "findEntry0" => |thread: &Thread, NonNull(object), name| find_entry(thread, HANDLE.get(object), name),
        "findBuiltinLib" => find_built_in,
    }
    "jdk/internal/loader/NativeLibrary" { "findEntry0" => find_entry }
    "jdk/internal/loader/RawNativeLibraries" {
        "load0" => load_raw,
        "unload0" => nothing,
    }
    "jdk/internal/jimage/NativeImageBuffer" { "getNativeMap" => map_image }
};

/// The VM has this library's one native method, which saves loading it and the C++ runtime.
const BUILT_IN: &str = "libjimage.so";
/// The handle of that library, which is no address in the arena.
const BUILT_IN_HANDLE: u64 = 1;

type Library = &'static SharedObject;

/// What `dlopen` gave.
#[derive(Clone, Copy)]
struct Opened(usize);

impl Opened {
    fn new(thread: &Thread, path: &[u8]) -> Result<Opened> {
        let open = || {
            let path = CString::new(path).map_err(|error| error.to_string())?;
            // SAFETY: the path is terminated, and `dlerror` has a message after a failure.
            unsafe {
                match libc::dlopen(path.as_ptr(), libc::RTLD_LAZY) as usize {
                    0 => Err(CStr::from_ptr(libc::dlerror()).to_string_lossy().into_owned()),
                    handle => Ok(Opened(handle)),
                }
            }
        };
        let path = String::from_utf8_lossy(path);
        thread.blocking(open).or_else(|error| thread.throw(&UNSATISFIED_LINK_ERROR, format_args!("{path}: {error}")))
    }

    /// The address of a symbol, or 0.
    fn find(self, thread: &Thread, symbol: &str) -> usize {
        // SAFETY: the library is never closed, and the name is terminated.
        let find = |symbol: CString| unsafe { libc::dlsym(self.0 as _, symbol.as_ptr()) } as usize;
        thread.blocking(|| CString::new(symbol).map_or(0, find))
    }

    /// Calls `JNI_OnLoad` or `JNI_OnUnload`, if the library has it. Answers with the version of JNI that it wants.
    fn notify(self, thread: &Thread, hook: &str) -> Result<i32> {
        let call = Call::with_words(&[Slot(invocation::java_vm() as u64), Slot(0)]);
        match self.find(thread, hook) {
            0 => Ok(JNI_VERSION_1_1),
            // SAFETY: both hooks take the VM and a null pointer.
            hook => unsafe { linking::run_native(thread, &call, hook, Kind::Int, thread.handle_mark()) }.map(Slot::to),
        }
    }
}

type OpenLibraries = RefCell<Vec<(Library, Opened)>>;

/// The libraries that are open in this process. The lock keeps other threads out of one that is being set up again.
fn open_libraries(thread: &Thread) -> ReentrantMutexGuard<'static, OpenLibraries> {
    static OPEN: ReentrantMutex<OpenLibraries> = ReentrantMutex::new(RefCell::new(Vec::new()));
    thread.blocking(|| OPEN.lock())
}

fn opened(thread: &Thread, library: Library) -> Result<Opened> {
    let open = open_libraries(thread);
    let is_wanted = |entry: &(Library, Opened)| std::ptr::eq(entry.0, library);
    if let Some(entry) = open.borrow().iter().find(|entry| is_wanted(entry)) {
        return Ok(entry.1);
    }
    let opened = Opened::new(thread, library.path)?;
    open.borrow_mut().push((library, opened));
    let set_up = || {
        opened.notify(thread, "JNI_OnLoad")?;
        oldest_first(library.initializers.iter()).try_for_each(|method| thread.call(method, &[]).map(drop))
    };
    set_up().map(|()| opened).inspect_err(|_| open.borrow_mut().retain(|entry| !is_wanted(entry)))
}

fn oldest_first<T>(newest_first: impl Iterator<Item = T>) -> impl Iterator<Item = T> {
    newest_first.collect::<Vec<T>>().into_iter().rev()
}

fn record(path: &[u8]) -> Library {
    arena::keep(SharedObject { path: arena::copy(path), initializers: Default::default() })
}

/// Opens `libjava`, which the JDK expects the VM to have loaded. A VM that starts from a snapshot does not call this.
pub fn load_base_library(thread: &Thread, jdk: &Jdk) -> Result<()> {
    let library = record(jdk.home.join("lib/libjava.so").as_os_str().as_bytes());
    globals().boot_libraries.push(library);
    opened(thread, library).map(drop)
}

/// The address of a symbol in the boot loader's libraries, or 0. `method` is about to call it.
pub(super) fn find_for_boot_method(thread: &Thread, method: MethodRef, symbol: &str) -> Result<usize> {
    let libraries: Vec<Library> = oldest_first(globals().boot_libraries.iter().copied()).collect();
    // The base library comes first, and needs no other. The rest call each other, so they are opened together.
    for group in <[_; 2]>::from(libraries.split_at(1)) {
        let handles = group.iter().map(|library| opened(thread, library)).collect::<Result<Vec<_>>>()?;
        for (library, handle) in group.iter().zip(handles) {
            let address = handle.find(thread, symbol);
            if address != 0 {
                if sets_library_up(method) && !library.initializers.iter().any(|&known| known == method) {
                    library.initializers.push(method);
                }
                return Ok(address);
            }
        }
    }
    Ok(0)
}

/// Whether the method stores IDs or settings in C variables. `platformProperties` chooses the encoding of file names.
fn sets_library_up(method: MethodRef) -> bool {
    method.argument_slots == 0 && (method.name.starts_with(b"init") || method.name == b"platformProperties")
}

fn load(
    thread: &Thread,
    NonNull(object): NonNull,
    NonNull(name): NonNull,
    is_built_in: bool,
    is_jni: bool,
    must_load: bool,
) -> Result<bool> {
    if is_built_in {
        HANDLE.set(object, BUILT_IN_HANDLE);
        return Ok(true);
    }
    let (object, path) = (thread.handle(object), strings::to_rust(name));
    let opened = match Opened::new(thread, path.as_bytes()) {
        failure @ Err(_) if !must_load => return Ok(thread.ignoring(failure).is_some()),
        outcome => outcome?,
    };
    if is_jni {
        let version = opened.notify(thread, "JNI_OnLoad")?;
        if !invocation::is_supported(version) {
            return thread.throw(
                &UNSATISFIED_LINK_ERROR,
                format_args!("unsupported JNI version {version:#010X} required by {path}"),
            );
        }
        JNI_VERSION.set(object.get(), version);
    }
    let library = record_opened(thread, &path, opened);
    if is_jni && FROM_CLASS.get(object.get()).non_null().is_none_or(|from| mirror::class_of(from).is_trusted()) {
        globals().boot_libraries.push(library);
    }
    HANDLE.set(object.get(), arena::address(library).into());
    Ok(true)
}

/// For `java.lang.foreign`, which calls none of JNI's hooks.
fn load_raw(thread: &Thread, NonNull(object): NonNull, NonNull(name): NonNull) -> bool {
    let (object, path) = (thread.handle(object), strings::to_rust(name));
    let library =
        thread.ignoring(Opened::new(thread, path.as_bytes())).map(|opened| record_opened(thread, &path, opened));
    library.map(|library| RAW_HANDLE.set(object.get(), arena::address(library).into())).is_some()
}

/// A library is never closed, so one that is loaded again gets the same record.
fn record_opened(thread: &Thread, path: &str, opened: Opened) -> Library {
    let open = open_libraries(thread);
    let earlier = open.borrow().iter().find(|entry| entry.1.0 == opened.0).map(|entry| entry.0);
    earlier.unwrap_or_else(|| open.borrow_mut().push_mut((record(path.as_bytes()), opened)).0)
}

fn by_handle(thread: &Thread, handle: u64) -> Result<Option<Opened>> {
    // SAFETY: `load` made the handle.
    (handle > BUILT_IN_HANDLE).then(|| opened(thread, unsafe { arena::at(handle as u32) })).transpose()
}

/// The library stays mapped, since methods may still be bound to its functions.
fn unload(thread: &Thread, _name: Ref, _is_built_in: bool, is_jni: bool, handle: u64) -> Result<()> {
    by_handle(thread, handle)?
        .filter(|_| is_jni)
        .map_or(Ok(()), |opened| opened.notify(thread, "JNI_OnUnload").map(drop))
}

fn find_entry(thread: &Thread, handle: u64, NonNull(name): NonNull) -> Result<u64> {
    let name = strings::to_rust(name);
    Ok(by_handle(thread, handle)?.map_or(0, |opened| opened.find(thread, &name) as u64))
}

fn find_built_in(_: &Thread, NonNull(file): NonNull) -> Option<Ref> {
    (strings::to_rust(file) == BUILT_IN).then_some(file)
}

/// A buffer over the JDK's own run-time image. With null, the JDK opens the file itself.
fn map_image(thread: &Thread, NonNull(path): NonNull) -> Result<Ref> {
    if image::path() != strings::to_rust(path) {
        return Ok(Ref::NULL);
    }
    arrays::new_direct_buffer(thread, JDK_IMAGE.start as i64, image::map().into())
}
