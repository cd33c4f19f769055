//! Where the boot loader looks for classes beside the JDK's image: `--patch-module` and `-Xbootclasspath/a`.

use std::fs::{self, File};
use std::io::{BufReader, Read};
use std::path::Path;
use std::sync::LazyLock;

use parking_lot::Mutex;
use zip::ZipArchive;

use super::launcher::options;
use super::options::BOOT_PATH;

struct Entry {
    /// The module that it patches, if any.
    module: Option<&'static str>,
    path: &'static str,
    archive: Option<Mutex<ZipArchive<BufReader<File>>>>,
}

static ENTRIES: LazyLock<Vec<Entry>> = LazyLock::new(|| {
    let patches = options().properties.iter().filter(|(name, _)| name.starts_with("jdk.module.patch."));
    let patches = patches.filter_map(|(_, patch)| patch.split_once('=')).map(|(module, paths)| (Some(module), paths));
    let lists = patches.chain(options().property(BOOT_PATH).map(|paths| (None, paths)));
    lists.flat_map(|(module, paths)| paths.split(':').map(move |path| Entry::new(module, path))).collect()
});

/// A class of this module of the boot loader, or of its unnamed one.
pub fn class_file(module: Option<&str>, class: &str) -> Option<Vec<u8>> {
    ENTRIES.iter().filter(|entry| entry.module == module).find_map(|entry| entry.read(&format!("{class}.class")))
}

/// The folder or jar with a class of the unnamed module.
pub fn location(class: &str) -> Option<&'static str> {
    let has_class = |entry: &&Entry| entry.module.is_none() && entry.read(&format!("{class}.class")).is_some();
    ENTRIES.iter().find(has_class).map(|entry| entry.path)
}

impl Entry {
    fn new(module: Option<&'static str>, path: &'static str) -> Entry {
        let archive = File::open(path).ok().and_then(|file| ZipArchive::new(BufReader::new(file)).ok());
        Entry { module, path, archive: archive.map(Mutex::new) }
    }

    fn read(&self, file: &str) -> Option<Vec<u8>> {
        let Some(archive) = &self.archive else { return fs::read(Path::new(self.path).join(file)).ok() };
        let mut bytes = Vec::new();
        archive.lock().by_name(file).ok()?.read_to_end(&mut bytes).ok()?;
        Some(bytes)
    }
}
