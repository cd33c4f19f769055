//! HotSpot's options that jitvm has no counterpart of. Scripts carry them, so all that can be are accepted.
//!
//! In these lists, a name stands for `-XX:+Name`, `-XX:-Name` and `-XX:Name=value` unless it starts with a dash.
//! A `*` stands for any text.

use super::Error;
use super::settings::Settings;
use crate::jit::pattern::matches_wildcards;

/// These choose or tune parts of HotSpot of which jitvm has one or none. No program can tell.
const IDLE: &str = "\
    -server -client -d64 -Xdebug -Xnoagent -Xfuture -Xincgc -Xnoclassgc -Xcheck:jni -Xverify* -noverify -verify* -Xmn* \
    -Xmaxf* -Xminf* --illegal-access=* --finalization=enabled \
    -Xdock:* -XstartOnFirstThread -Xdiag \
    Unlock*Options *JVMCI* UseGraalJIT Tier* C1* C2* CICompiler* CompilationMode Compile*Scaling *Compiler*Threads \
    *Inline* *Inlining* DoEscapeAnalysis Eliminate* Optimize* Aggressive* Loop* UseLoop* UseCounted* UseSuperWord \
    UseSSE* *Intrinsic* AutoBoxCacheMax TypeProfile* MaxNodeLimit NodeLimit* Per*Cutoff Per*TrapLimit \
    *Vector* DontCompileHugeMethods TrustFinalNonStaticFields UseOnStackReplacement OnStackReplace* \
    *CodeCache* *CodeHeap* OmitStackTraceInFastThrow PreserveFramePointer DebugNonSafepoints *Safepoint* \
    Use*GC UseGC* UseAdaptive* Adaptive* G1* CMS* UseCMS* Z* Shenandoah* Parallel* ParGC* ConcGCThreads GC* *GCPause* \
    *NewSize NewRatio *Survivor* *Tenuring* *HeapFreeRatio InitiatingHeapOccupancyPercent SoftMaxHeapSize MinHeapSize \
    MinRAM* InitialRAM* MaxRAMFraction ShrinkHeapInSteps ScavengeBefore* ExplicitGCInvokes* SoftRefLRU* *TLAB* \
    UseDynamicNumberOf* UseCondCardMark *ClassUnloading* AlwaysPreTouch* AlwaysTenure AlwaysActAsServerClassMachine \
    NeverActAsServerClassMachine *LargePage* UseTransparentHugePages UseNUMA* TrimNativeHeapInterval \
    UseCompressed* UseCompactObjectHeaders ObjectAlignmentInBytes CompressedClassSpaceSize *Metaspace* *PermSize \
    *StringDeduplication* StringTableSize CompactStrings *BiasedLocking* LockingMode *Contended UseMembar \
    *ThreadPriorit* UseFast* UseContainerSupport UseCGroupMemoryLimitForHeap MaxFDLimit \
    *SharedArchive* SharedClassListFile UseSharedSpaces VerifySharedSpaces ArchiveClassesAtExit AOT* \
    *PerfData* PerfDisableSharedMem *AttachMechanism StartAttachListener EnableDynamicAgentLoading \
    AllowRedefinitionToAddDeleteMethods BytecodeVerification* CheckJNICalls ShowCodeDetailsInExceptionMessages \
    ErrorFile OnError CreateCoredumpOnCrash ShowMessageBoxOnError SuppressFatalErrorMessage DisplayVMOutput* \
    HeapDumpPath HeapDumpGzipLevel LogFile NumberOfGCLogFiles FlightRecorder FlightRecorderOptions";

/// These ask for something beside the program's work, which goes on without it.
const IGNORED: [(&str, &str); 5] = [
    ("HeapDumpOn* HeapDump*FullGC", "writes no heap dumps"),
    ("-Xlog* -verbose:* Print* Trace* LogCompilation LogVMOutput", "has no such log"),
    ("NativeMemoryTracking", "does not track native memory"),
    ("MaxJavaStackTraceDepth StackTraceInThrowable", "keeps 1024 frames in a stack trace"),
    ("-Dcom.sun.management.jmxremote.port=*", "starts no JMX agent"),
];

/// The program would not do what its user expects without these.
const REFUSED: [(&str, &str); 5] = [
    ("-javaagent:*", "Java agents"),
    ("-agentlib:* -agentpath:* -Xrun*", "JVMTI agents, such as debuggers and profilers"),
    ("-XX:StartFlightRecording*", "the Flight Recorder"),
    ("-splash:*", "splash screens"),
    ("--finalization=disabled", "running without finalization"),
];

/// Answers whether the option may be HotSpot's.
pub fn accept(settings: &mut Settings, option: &str) -> Result<bool, Error> {
    if let Some((_, feature)) = REFUSED.iter().find(|(list, _)| is_listed(option, list)) {
        return Err(Error::new(format!("jitvm does not support {feature} ({option})"), "Leave the option out."));
    }
    match option {
        "-XX:+IgnoreUnrecognizedVMOptions" => settings.ignores_unknown_flags = true,
        "-XX:-IgnoreUnrecognizedVMOptions" => settings.ignores_unknown_flags = false,
        _ if is_listed(option, "-Xlog:disable -Xlog:async -Xlog:*=off*") => {}
        _ if let Some(warning) = warning(option) => {
            settings.notices.extend((!option.starts_with("-XX:-")).then_some(warning));
        }
        _ if is_listed(option, IDLE) => {}
        _ if option.starts_with("-X") => _ = settings.unknown_flag.get_or_insert(option.into()),
        _ => return Ok(false),
    }
    Ok(true)
}

pub fn warning(option: &str) -> Option<String> {
    let (_, reason) = IGNORED.iter().find(|(list, _)| is_listed(option, list))?;
    Some(format!("Warning: {option} is ignored, as jitvm {reason}."))
}

fn is_listed(option: &str, list: &str) -> bool {
    let flag = option.strip_prefix("-XX:");
    let name = flag.and_then(|flag| flag.strip_prefix(['+', '-']).or_else(|| Some(flag.split_once('=')?.0)));
    let subject = |pattern: &str| if pattern.starts_with('-') { Some(option) } else { name };
    list.split_whitespace().any(|pattern| {
        subject(pattern).is_some_and(|subject| matches_wildcards(pattern.as_bytes(), subject.as_bytes()))
    })
}
