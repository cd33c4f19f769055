//! The symbols that the JDK's native libraries import from `libjvm.so`. All must exist for a library to load.

use std::ffi::{VaList, c_char, c_int, c_void};

use parking_lot::RawMutex;
use parking_lot::lock_api::RawMutex as _;

use super::boundary::{Word, enter, unsupported};
use crate::runtime::stack;

unsafe extern "C" {
    fn vsnprintf(buffer: *mut c_char, size: usize, format: *const c_char, arguments: VaList) -> c_int;
    fn vfprintf(file: *mut libc::FILE, format: *const c_char, arguments: VaList) -> c_int;
}

/// Unlike C's, it answers -1 if the text does not fit.
#[unsafe(no_mangle)]
unsafe extern "C" fn jio_vsnprintf(
    buffer: *mut c_char,
    size: usize,
    format: *const c_char,
    arguments: VaList,
) -> c_int {
    // SAFETY: the caller keeps the contract of C's function.
    let length = unsafe { vsnprintf(buffer, size, format, arguments) };
    if (length as usize) < size { length } else { -1 }
}

#[unsafe(no_mangle)]
unsafe extern "C" fn jio_vfprintf(file: *mut libc::FILE, format: *const c_char, arguments: VaList) -> c_int {
    // SAFETY: the caller keeps the contract of C's function.
    unsafe { vfprintf(file, format, arguments) }
}

#[unsafe(no_mangle)]
unsafe extern "C" fn jio_snprintf(buffer: *mut c_char, size: usize, format: *const c_char, arguments: ...) -> c_int {
    // SAFETY: the caller keeps the contract of C's function.
    unsafe { jio_vsnprintf(buffer, size, format, arguments) }
}

#[unsafe(no_mangle)]
unsafe extern "C" fn jio_fprintf(file: *mut libc::FILE, format: *const c_char, arguments: ...) -> c_int {
    // SAFETY: the caller keeps the contract of C's function.
    unsafe { jio_vfprintf(file, format, arguments) }
}

#[unsafe(export_name = "JVM_NanoTime")]
extern "C" fn nano_time() -> i64 {
    crate::runtime::threads::nano_time()
}

#[unsafe(export_name = "JVM_ActiveProcessorCount")]
extern "C" fn processor_count() -> i32 {
    crate::jdk::machine::processors() as i32
}

#[unsafe(export_name = "JVM_FindLibraryEntry")]
unsafe extern "C" fn find_library_entry(library: *mut c_void, name: *const c_char) -> *mut c_void {
    // SAFETY: the caller keeps the contract of `dlsym`.
    unsafe { libc::dlsym(library, name) }
}

#[unsafe(export_name = "JVM_NativePath")]
extern "C" fn native_path(path: *mut c_char) -> *mut c_char {
    path
}

#[unsafe(export_name = "JVM_RawMonitorCreate")]
extern "C" fn create_monitor() -> Box<RawMutex> {
    Box::new(RawMutex::INIT)
}

#[unsafe(export_name = "JVM_RawMonitorDestroy")]
extern "C" fn destroy_monitor(_: Box<RawMutex>) {}

#[unsafe(export_name = "JVM_RawMonitorEnter")]
extern "C" fn enter_monitor(monitor: &RawMutex) -> c_int {
    monitor.lock();
    0
}

#[unsafe(export_name = "JVM_RawMonitorExit")]
unsafe extern "C" fn exit_monitor(monitor: &RawMutex) {
    // SAFETY: the caller has entered the monitor.
    unsafe { monitor.unlock(Default::default()) }
}

#[unsafe(export_name = "JVM_IsUseContainerSupport")]
extern "C" fn uses_container_limits() -> bool {
    true
}

#[unsafe(export_name = "JVM_IsContainerized")]
extern "C" fn is_in_container() -> bool {
    crate::jdk::machine::container_memory().is_some()
}

#[unsafe(export_name = "JVM_IsStaticallyLinked")]
extern "C" fn is_statically_linked() -> bool {
    false
}

/// The table through which `libmanagement` calls the VM. jitvm binds what it supports by its Java name instead.
#[unsafe(export_name = "JVM_GetManagement")]
extern "C" fn management() -> &'static [extern "C" fn() -> Word; 64] {
    const GET_VERSION: usize = 2;
    extern "C" fn version() -> Word {
        Word::from_bits(0x2003_0000)
    }
    extern "C" fn other() -> Word {
        let method = enter(|thread| stack::find(thread, |frame| Some(frame.method.to_string())));
        refuse(&method.unwrap_or_default())
    }
    &const {
        let mut table = [other as extern "C" fn() -> Word; _];
        table[GET_VERSION] = version;
        table
    }
}

#[inline(never)]
fn refuse(function: &str) -> Word {
    let _ = enter(|thread| unsupported::<()>(thread, function));
    Word::from_bits(0)
}

/// Exports functions that throw an error with their name.
macro_rules! refused {
    ($($name:ident)*) => {$(
        const _: () = {
            #[unsafe(export_name = concat!("JVM_", stringify!($name)))]
            extern "C" fn export() -> Word {
                refuse(concat!("JVM_", stringify!($name)))
            }
        };
    )*};
}

// Nearly all of these serve a native method that jitvm binds by its Java name, so that its C function never runs.
refused! {
    AddModuleExports AddModuleExportsToAll AddModuleExportsToAllUnnamed AddReadsModule AreNestMates ArrayCopy
    AssertionStatusDirectives BeforeHalt CallStackWalk ConstantPoolGetClassAt ConstantPoolGetClassAtIfLoaded
    ConstantPoolGetClassRefIndexAt ConstantPoolGetDoubleAt ConstantPoolGetFieldAt ConstantPoolGetFieldAtIfLoaded
    ConstantPoolGetFloatAt ConstantPoolGetIntAt ConstantPoolGetLongAt ConstantPoolGetMemberRefInfoAt
    ConstantPoolGetMethodAt ConstantPoolGetMethodAtIfLoaded ConstantPoolGetNameAndTypeRefIndexAt
    ConstantPoolGetNameAndTypeRefInfoAt ConstantPoolGetSize ConstantPoolGetStringAt ConstantPoolGetTagAt
    ConstantPoolGetUTF8At CreateThreadSnapshot CurrentCarrierThread CurrentThread CurrentTimeMillis
    DefineArchivedModules DefineClassWithSource DefineModule DesiredAssertionStatus DumpClassListToFile
    DumpDynamicArchive DumpThreads EnsureMaterializedForStackWalk_func ExpandStackFrameInfo FillInStackTrace
    FindClassFromBootLoader FindClassFromCaller FindClassFromClass FindLoadedClass FindPrimitiveClass
    FindScopedValueBindings FindSignal FreeMemory GC GetAllThreads GetAndClearReferencePendingList GetArrayElement
    GetArrayLength GetCDSConfigStatus GetCPClassNameUTF GetCPFieldClassNameUTF GetCPFieldModifiers
    GetCPFieldSignatureUTF GetCPMethodClassNameUTF GetCPMethodModifiers GetCPMethodNameUTF GetCPMethodSignatureUTF
    GetCallerClass GetClassAccessFlags GetClassAnnotations GetClassCPEntriesCount GetClassCPTypes GetClassConstantPool
    GetClassContext GetClassDeclaredConstructors GetClassDeclaredFields GetClassDeclaredMethods GetClassFieldsCount
    GetClassFileVersion GetClassInterfaces GetClassMethodsCount GetClassModifiers GetClassNameUTF GetClassSignature
    GetClassSigners GetClassTypeAnnotations GetDeclaredClasses GetDeclaringClass GetEnclosingMethodInfo
    GetExtendedNPEMessage GetFieldIxModifiers GetFieldTypeAnnotations GetInheritedAccessControlContext
    GetMethodIxArgsSize GetMethodIxByteCode GetMethodIxByteCodeLength GetMethodIxExceptionIndexes
    GetMethodIxExceptionTableEntry GetMethodIxExceptionTableLength GetMethodIxExceptionsCount GetMethodIxLocalsCount
    GetMethodIxMaxStack GetMethodIxModifiers GetMethodIxNameUTF GetMethodIxSignatureUTF GetMethodParameters
    GetMethodTypeAnnotations GetNanoTimeAdjustment GetNestHost GetNestMembers GetNextThreadIdOffset
    GetPermittedSubclasses GetPrimitiveArrayElement GetProperties GetProtectionDomain GetRandomSeedForDumping
    GetRecordComponents GetSimpleBinaryName GetStackAccessControlContext GetStackTrace GetSystemPackage
    GetSystemPackages GetTemporaryDirectory GetVmArguments Halt HasReferencePendingList HoldsLock IHashCode
    InitAgentProperties InitClassName InitStackTraceElement InitStackTraceElementArray InitializeFromArchive
    InternString Interrupt InvokeMethod IsArrayClass IsCDSDumpingEnabled IsConstructorIx IsContinuationsSupported
    IsDumpingClassList IsFinalizationEnabled IsForeignLinkerSupported IsHiddenClass IsInterface IsPreviewEnabled
    IsPrimitiveClass IsRecord IsSameClassPackage IsSharingEnabled IsSupportedJNIVersion IsVMGeneratedMethodIx
    LatestUserDefinedLoader LoadLibrary LoadZipLibrary LogLambdaFormInvoker LookupDefineClass
    LookupLambdaProxyClassFromArchive MaxMemory MaxObjectInspectionAge MoreStackWalk NeedsClassInitBarrierForCDS
    NewArray NewInstanceFromConstructor NewMultiArray PhantomReferenceRefersTo PrintWarningAtDynamicAgentLoad
    RaiseSignal ReferenceClear ReferenceRefersTo RegisterContinuationMethods RegisterLambdaProxyClassForArchiving
    RegisterSignal ReleaseUTF ReportFinalizationComplete ResumeThread ScopedValueCache SetArrayElement
    SetBootLoaderUnnamedModule SetClassSigners SetCurrentThread SetNativeThreadName SetPrimitiveArrayElement
    SetScopedValueCache SetStackWalkContinuation SetThreadPriority Sleep SleepNanos StartThread StopThread SupportsCX8
    SuspendThread TakeVirtualThreadListToUnblock TotalMemory UnloadLibrary VirtualThreadDisableSuspend VirtualThreadEnd
    VirtualThreadHideFrames VirtualThreadMount VirtualThreadPinnedEvent VirtualThreadStart VirtualThreadUnmount
    WaitForReferencePendingList Yield
}
