//! What a snapshot depends on. A run may use only one whose key is the same as its own.

use std::ffi::CStr;
use std::fs;
use std::os::unix::fs::MetadataExt;
use std::path::Path;

use crate::jdk::{Jdk, Options};

/// The JDK reads properties in these name spaces, and may have read any of them before the snapshot was saved.
const JDK_PREFIXES: [&str; 12] = [
    "java.",
    "javax.",
    "jdk.",
    "sun.",
    "com.sun.",
    "org.openjdk.",
    "file.",
    "line.",
    "path.",
    "os.",
    "user.",
    "native.",
];
/// Of those, these it has not read, or reads again when it resumes.
const FREE_PREFIXES: [&str; 12] = [
    "java.awt.",
    "java.io.tmpdir",
    "java.net.preferIP",
    "java.security.egd",
    "java.util.concurrent.ForkJoinPool.",
    "java.util.logging.",
    "javax.net.",
    "javax.xml.",
    "sun.nio.MaxDirectMemorySize",
    "user.home",
    "user.name",
    "user.timezone",
];
/// These it keeps, and does nothing else with, so each value can have a snapshot of its own.
const KEYED_PREFIXES: [&str; 9] = [
    "file.encoding",
    "java.library.path",
    "jdk.module.addexports.",
    "jdk.module.addmods.",
    "jdk.module.addopens.",
    "jdk.module.addreads.",
    "line.separator",
    "user.country",
    "user.language",
];

pub struct Key {
    /// The properties that the snapshot is booted with.
    pub properties: Vec<(String, String)>,
    /// The JDK's place, the locale and those properties, a line each.
    pub settings: String,
    /// The versions of the files that jitvm and the JDK are made of, a line each.
    builds: String,
}

impl Key {
    /// Fails with the option that rules a snapshot out.
    pub fn of(jdk: &Jdk, options: &Options) -> Result<Key, String> {
        let assertions = &options.assertions;
        let mut scopes = assertions.classes.iter().chain(&assertions.packages);
        if assertions.in_system_classes || scopes.any(|(name, _)| has_prefix(&format!("{name}."), &JDK_PREFIXES)) {
            return Err("assertions in the JDK".into());
        }
        let is_read = |name: &str| has_prefix(name, &JDK_PREFIXES) && !has_prefix(name, &FREE_PREFIXES);
        let properties: Vec<_> = options.properties.iter().filter(|(name, _)| is_read(name)).cloned().collect();
        if let Some((name, _)) = properties.iter().find(|(name, _)| !has_prefix(name, &KEYED_PREFIXES)) {
            return Err(format!("-D{name}"));
        }
        let library_path = std::env::var_os("LD_LIBRARY_PATH");
        let settings = format!(
            "JDK: {:?}\nlocale: {:?}\nLD_LIBRARY_PATH: {library_path:?}\nset of -D and module options: {properties:?}\n\
             choice of --enable-preview: {}\n",
            jdk.home,
            locale(),
            options.enable_preview
        );
        let [own, image] = [Path::new("/proc/self/exe"), &jdk.home.join("lib/modules")].map(version);
        Ok(Key { properties, settings, builds: format!("build of jitvm: {own:?}\nbuild of the JDK: {image:?}\n") })
    }

    pub fn text(&self) -> String {
        format!("{}{}", self.builds, self.settings)
    }

    /// What differs from the key with this text.
    pub fn difference(&self, other: &str) -> Option<String> {
        let (text, mut other) = (self.text(), other.lines());
        let line = text.lines().find(|&line| Some(line) != other.next())?;
        line.split(':').next().map(Into::into)
    }
}

fn has_prefix(name: &str, prefixes: &[&str]) -> bool {
    prefixes.iter().any(|prefix| name.starts_with(prefix))
}

fn version(file: &Path) -> Option<(u64, i64, i64)> {
    fs::metadata(file).ok().map(|metadata| (metadata.len(), metadata.mtime(), metadata.mtime_nsec()))
}

/// The locale that the JDK will find. It decides the default encoding and language.
fn locale() -> Option<String> {
    // SAFETY: the JDK makes the same call, and no other thread is running. The answer is copied at once.
    unsafe {
        let name = libc::setlocale(libc::LC_ALL, c"".as_ptr());
        (!name.is_null()).then(|| CStr::from_ptr(name).to_string_lossy().into_owned())
    }
}
