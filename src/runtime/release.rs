//! What differs between the releases of the JDK that jitvm runs on.
//!
//! The rest of the VM names a field or method as JDK 17 does, and finds here where a later release keeps it. A native
//! method that only some releases have needs no entry: it is bound by its name, if it is ever called.

use std::sync::OnceLock;

#[derive(Debug, PartialEq, Eq)]
pub struct Release {
    /// The feature version, such as 17.
    pub number: u16,
    pub jni_version: i32,
    /// The members that have moved since JDK 17: the old name and the new. A method's name ends in its descriptor.
    moves: &'static [&'static [(&'static str, &'static str)]],
    /// A thread's priority, status and the like are in the object `Thread.holder`.
    pub threads_have_holder: bool,
    /// A `ThreadGroup` must be told of its threads.
    pub groups_list_threads: bool,
    /// The JDK links a call site or dynamic constant given its index in the constant pool.
    pub linking_takes_index: bool,
    /// The name of a lambda's class ends in a number.
    pub numbers_lambdas: bool,
    /// `StringConcatHelper.prepend` always takes a text to put before its value.
    pub prepend_takes_prefix: bool,
    /// A `Class` has fields for its modifiers, and for whether it is primitive.
    pub mirrors_have_modifiers: bool,
    /// `ClassLoader.findNative` checks that the method's module may use native code.
    pub restricts_jni: bool,
    /// `main` need not be public or static, or take arguments.
    pub has_instance_main: bool,
    /// The same holds under `--enable-preview`.
    pub previews_instance_main: bool,
    /// The program that compiles a source file and runs it.
    pub source_launcher: &'static str,
}

const JDK_17: Release = Release {
    number: 17,
    jni_version: jni_sys::JNI_VERSION_10,
    moves: &[],
    threads_have_holder: false,
    groups_list_threads: true,
    linking_takes_index: true,
    numbers_lambdas: true,
    prepend_takes_prefix: false,
    mirrors_have_modifiers: false,
    restricts_jni: false,
    has_instance_main: false,
    previews_instance_main: false,
    source_launcher: "com.sun.tools.javac.launcher.Main",
};

const JDK_21: Release = Release {
    number: 21,
    jni_version: jni_sys::JNI_VERSION_21,
    moves: &[MOVED_BY_21],
    threads_have_holder: true,
    groups_list_threads: false,
    linking_takes_index: false,
    numbers_lambdas: false,
    previews_instance_main: true,
    ..JDK_17
};

const JDK_25: Release = Release {
    number: 25,
    jni_version: jni_sys::JNI_VERSION_24,
    moves: &[MOVED_BY_21, MOVED_BY_25],
    prepend_takes_prefix: true,
    mirrors_have_modifiers: true,
    restricts_jni: true,
    has_instance_main: true,
    source_launcher: "com.sun.tools.javac.launcher.SourceLauncher",
    ..JDK_21
};

const MOVED_BY_21: &[(&str, &str)] = &[
    ("java/io/File.fs", "java/io/File.FS"),
    ("java/lang/Thread.daemon", "java/lang/Thread$FieldHolder.daemon"),
    ("java/lang/Thread.priority", "java/lang/Thread$FieldHolder.priority"),
    ("java/lang/Thread.stackSize", "java/lang/Thread$FieldHolder.stackSize"),
    ("java/lang/Thread.threadStatus", "java/lang/Thread$FieldHolder.threadStatus"),
    ("java/lang/Thread.nextThreadNum()I", "java/lang/Thread$ThreadNumbering.next()I"),
    ("java/nio/DirectByteBuffer.<init>(JI)V", "java/nio/DirectByteBuffer.<init>(JJ)V"),
    (
        "java/lang/invoke/MethodHandleNatives.linkCallSite(Ljava/lang/Object;ILjava/lang/Object;Ljava/lang/Object;\
         Ljava/lang/Object;Ljava/lang/Object;[Ljava/lang/Object;)Ljava/lang/invoke/MemberName;",
        "java/lang/invoke/MethodHandleNatives.linkCallSite(Ljava/lang/Object;Ljava/lang/Object;Ljava/lang/Object;\
         Ljava/lang/Object;Ljava/lang/Object;[Ljava/lang/Object;)Ljava/lang/invoke/MemberName;",
    ),
    (
        "java/lang/invoke/MethodHandleNatives.linkDynamicConstant(Ljava/lang/Object;ILjava/lang/Object;\
         Ljava/lang/Object;Ljava/lang/Object;Ljava/lang/Object;)Ljava/lang/Object;",
        "java/lang/invoke/MethodHandleNatives.linkDynamicConstant(Ljava/lang/Object;Ljava/lang/Object;\
         Ljava/lang/Object;Ljava/lang/Object;Ljava/lang/Object;)Ljava/lang/Object;",
    ),
];

const MOVED_BY_25: &[(&str, &str)] = &[
    ("java/lang/Class.vmProtectionDomain", "java/lang/Class.protectionDomain"),
    ("java/lang/Class.vmSigners", "java/lang/Class.signers"),
    (
        "java/lang/ClassLoader.findNative(Ljava/lang/ClassLoader;Ljava/lang/String;)J",
        "java/lang/ClassLoader.findNative(Ljava/lang/ClassLoader;Ljava/lang/Class;Ljava/lang/String;\
         Ljava/lang/String;)J",
    ),
];

pub static SUPPORTED: [Release; 3] = [JDK_17, JDK_21, JDK_25];

static CURRENT: OnceLock<&Release> = OnceLock::new();

/// The release that this process runs on.
#[inline]
pub fn release() -> &'static Release {
    CURRENT.get().expect("the JDK is found before the VM starts")
}

/// A field or method of a class of the boot loader. A field's descriptor is empty.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct MemberPath {
    pub class: &'static str,
    pub name: &'static str,
    pub descriptor: &'static str,
}

impl MemberPath {
    fn parse(text: &'static str) -> MemberPath {
        let (class, member) = text.split_once('.').expect("a member follows its class");
        let (name, descriptor) = member.split_at(member.find('(').unwrap_or(member.len()));
        MemberPath { class, name, descriptor }
    }

    fn is(&self, text: &str) -> bool {
        let member = text.strip_prefix(self.class).and_then(|rest| rest.strip_prefix('.'));
        member.and_then(|member| member.strip_prefix(self.name)) == Some(self.descriptor)
    }
}

impl Release {
    pub fn numbered(number: u16) -> Option<&'static Release> {
        SUPPORTED.iter().find(|release| release.number == number)
    }

    pub fn make_current(&'static self) {
        CURRENT.get_or_init(|| self);
    }

    /// Where this release keeps a member, if not where JDK 17 does.
    pub fn moved(&self, member: MemberPath) -> Option<MemberPath> {
        self.moves.iter().copied().flatten().find(|(old, _)| member.is(old)).map(|(_, new)| MemberPath::parse(new))
    }
}
