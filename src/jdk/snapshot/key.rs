//! What a snapshot depends on. A run may use only one whose key is the same as its own.

use std::ffi::CStr;
use std::fs::File;
use std::io::Read;
use std::os::unix::fs::MetadataExt;
use std::path::Path;

use crate::jdk::{Jdk, Options};
use crate::runtime::arena;

/// The JDK reads properties in these name spaces, and may have read any of them before the snapshot was saved.
const JDK_PREFIXES: &[&str] = &[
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
const FREE_PREFIXES: &[&str] = &[
    "com.sun.management.",
    "java.awt.",
    "java.io.tmpdir",
    "java.library.path",
    "java.locale.providers",
    "java.naming.",
    "java.net.preferIP",
    "java.rmi.",
    "java.security.egd",
    "java.util.Arrays.useLegacyMergeSort",
    "java.util.concurrent.ForkJoinPool.",
    "java.util.currency.data",
    "java.util.logging.",
    "java.util.prefs.",
    "javax.",
    "jdk.httpclient.",
    "jdk.tls.",
    "jdk.util.jar.",
    "jdk.util.zip.",
    "jdk.virtualThreadScheduler.",
    "jdk.xml.",
    "sun.java2d.",
    "sun.nio.MaxDirectMemorySize",
    "user.home",
    "user.name",
    "user.timezone",
];
/// These it keeps, and does nothing else with, so each value can have a snapshot of its own. The file holds the
/// values, so no name may stand for a secret. Module options end in a number, which is left out here.
const KEYED: &[&str] = &[
    "file.encoding",
    "jdk.module.addexports.",
    "jdk.module.addmods.",
    "jdk.module.addopens.",
    "jdk.module.addreads.",
    "jdk.module.enable.native.access.",
    "line.separator",
    "user.country",
    "user.language",
];

/// The files whose contents a snapshot has seen. Some packagers update the time zones apart from the rest.
const JDK_FILES: [&str; 3] = ["lib/modules", "lib/tzdb.dat", "lib/currency.properties"];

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
        if assertions.in_system_classes || scopes.any(|(name, _)| has_prefix(&format!("{name}."), JDK_PREFIXES)) {
            return Err("assertions in the JDK".into());
        }
        let properties: Vec<_> =
            options.properties.iter().filter(|(name, _)| may_have_been_read(name)).cloned().collect();
        let is_keyed = |name: &str| KEYED.contains(&name.trim_end_matches(|last: char| last.is_ascii_digit()));
        if let Some((name, _)) = properties.iter().find(|(name, _)| !is_keyed(name)) {
            return Err(format!("-D{name}"));
        }
        let settings = format!(
            "JDK: {:?}\nlocale: {:?}\nset of -D and module options: {properties:?}\nchoice of --enable-preview: {}\n",
            jdk.home,
            locale(),
            options.enable_preview
        );
        let own = version(Path::new("/proc/self/exe"));
        let data = JDK_FILES.map(|file| version(&jdk.home.join(file)));
        Ok(Key { properties, settings, builds: format!("build of jitvm: {own:?}\nbuild of the JDK: {data:?}\n") })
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

fn may_have_been_read(property: &str) -> bool {
    has_prefix(property, JDK_PREFIXES) && !has_prefix(property, FREE_PREFIXES)
}

fn has_prefix(name: &str, prefixes: &[&str]) -> bool {
    prefixes.iter().any(|prefix| name.starts_with(prefix))
}

/// Some packagers give every file the same time. The start of the file tells those apart: an executable has its build
/// ID there, and `lib/modules` its index.
fn version(path: &Path) -> Option<(u64, i64, i64, u64)> {
    let (mut file, mut start) = (File::open(path).ok()?, [0; 4096]);
    file.read_exact(&mut start).ok()?;
    let metadata = file.metadata().ok()?;
    Some((metadata.len(), metadata.mtime(), metadata.mtime_nsec(), arena::hash(start.as_slice())))
}

/// The locale that the JDK will find. It decides the default encoding and language.
fn locale() -> Option<String> {
    // SAFETY: the JDK makes the same call, and no other thread is running. The answer is copied at once.
    unsafe {
        let name = libc::setlocale(libc::LC_ALL, c"".as_ptr());
        (!name.is_null()).then(|| CStr::from_ptr(name).to_string_lossy().into_owned())
    }
}

#[cfg(test)]
mod tests {
    use std::io::Write;
    use std::time::SystemTime;

    use super::*;

    #[test]
    fn builds_of_one_length_and_time_differ() {
        let version_with = |byte| {
            let mut file = tempfile::NamedTempFile::new().unwrap();
            file.write_all(&[byte; 5000]).unwrap();
            file.as_file().set_modified(SystemTime::UNIX_EPOCH).unwrap();
            version(file.path()).unwrap()
        };
        assert_eq!(version_with(1), version_with(1));
        assert_ne!(version_with(1), version_with(2));
    }
}
