//! What to run, and what the user asked of the VM around it.

use std::ffi::OsString;
use std::path::PathBuf;

#[derive(Clone, Debug, Default, PartialEq)]
pub struct Options {
    /// `None` only when the VM is booted just to save a snapshot.
    pub main: Option<Main>,
    pub arguments: Vec<OsString>,
    /// The options as they were given.
    pub vm_arguments: Vec<String>,
    /// The value of `java.class.path`, with wildcards expanded.
    pub class_path: String,
    /// In order: a later value replaces an earlier one. Module options are here too, as the
    /// `jdk.module.*` properties that the JDK reads them from.
    pub properties: Vec<(String, String)>,
    pub assertions: Assertions,
    pub enable_preview: bool,
    /// Sizes in bytes, where they are not the defaults.
    pub max_heap: Option<usize>,
    pub initial_heap: Option<usize>,
    pub stack_size: Option<usize>,
    pub stress_gc: bool,
    /// Where to write the booted VM.
    pub save_snapshot: Option<PathBuf>,
    /// The booted VM to start from.
    pub snapshot: Option<PathBuf>,
    /// Whether no snapshot is to be taken from the cache, or saved there.
    pub ignores_cache: bool,
    pub verbose_class: bool,
    pub verbose_gc: bool,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Main {
    /// A binary name, such as `com.example.App`.
    Class(String),
    /// The path of a jar whose manifest names the class.
    Jar(String),
}

#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Assertions {
    pub in_user_classes: bool,
    /// For classes of the boot loader.
    pub in_system_classes: bool,
    /// Binary names with their settings, in the order given.
    pub classes: Vec<(String, bool)>,
    /// Each also covers its subpackages. The unnamed package is the empty string.
    pub packages: Vec<(String, bool)>,
}

impl Assertions {
    /// The most specific setting decides, and among equals the last. `class` is a binary name.
    pub fn are_enabled(&self, class: &str, is_system: bool) -> bool {
        fn parent(name: &str) -> Option<&str> {
            name.rsplit_once('.').map(|(package, _)| package)
        }
        let setting = |settings: &[(String, bool)], wanted: &str| {
            settings.iter().rfind(|(name, _)| name == wanted).map(|&(_, enabled)| enabled)
        };
        let mut packages = std::iter::successors(parent(class).or(Some("")), |package| parent(package));
        setting(&self.classes, class)
            .or_else(|| packages.find_map(|package| setting(&self.packages, package)))
            .unwrap_or(if is_system { self.in_system_classes } else { self.in_user_classes })
    }
}
