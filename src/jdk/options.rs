//! What to run, and what the user asked of the VM around it.

use std::ffi::OsString;
use std::path::PathBuf;

/// The variables that hold options. The command line comes before the last.
pub const OPTION_VARIABLES: [&str; 3] = ["JAVA_TOOL_OPTIONS", "JDK_JAVA_OPTIONS", "_JAVA_OPTIONS"];
/// The property with the folders and jars of `-Xbootclasspath/a`.
pub const BOOT_PATH: &str = "jdk.boot.class.path.append";
pub const DIRECT_MEMORY: &str = "sun.nio.MaxDirectMemorySize";

#[derive(Clone, Debug, Default, PartialEq)]
pub struct Options {
    /// `None` when the VM is booted just to answer queries or to save a snapshot.
    pub main: Option<Main>,
    pub is_dry_run: bool,
    /// What to print before the program runs.
    pub queries: Vec<Query>,
    pub arguments: Vec<OsString>,
    /// The options that are not the launcher's own, each as one word.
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
    /// The memory and the processors to assume in place of the machine's.
    pub memory: Option<usize>,
    pub processors: Option<usize>,
    /// The heap's share of that memory.
    pub heap_percentage: Option<f64>,
    pub ignores_explicit_gc: bool,
    pub exits_when_out_of_memory: bool,
    pub out_of_memory_commands: Vec<String>,
    /// Whether the signals that end a process or ask for a thread dump keep their dispositions.
    pub leaves_signals: bool,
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

impl Options {
    pub fn property(&self, name: &str) -> Option<&str> {
        self.properties.iter().rfind(|(defined, _)| defined == name).map(|(_, value)| value.as_str())
    }

    /// The JDK reads each kind of option from properties that are numbered from 0.
    pub fn add_module_option(&mut self, kind: &str, value: String) {
        let prefix = format!("jdk.module.{kind}.");
        let number = self.properties.iter().filter(|(name, _)| name.starts_with(&prefix)).count();
        self.properties.push((format!("{prefix}{number}"), value));
    }
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Main {
    /// A binary name, such as `com.example.App`.
    Class(String),
    /// The path of a jar whose manifest names the class.
    Jar(String),
    /// `MODULE` or `MODULE/CLASS`.
    Module(String),
    /// The path of a source file.
    Source(String),
}

impl Main {
    pub fn name(&self) -> &str {
        let (Main::Class(name) | Main::Jar(name) | Main::Module(name) | Main::Source(name)) = self;
        name
    }
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Query {
    Version {
        to_stderr: bool,
    },
    FullVersion,
    /// The whole option, which says what kind of settings.
    Settings(String),
    Modules,
    Module(String),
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
