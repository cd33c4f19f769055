//! Finds Java sources in folders and in archives.

use std::fs::{self, File};
use std::io::{BufReader, Read};
use std::path::{Path, PathBuf};

use rustc_hash::FxHashMap;
use zip::ZipArchive;

use crate::runtime::{ClassRef, text};

pub struct Sources {
    /// An archive is opened when it is first searched, since the JDK's takes a while.
    roots: Vec<(PathBuf, Option<Option<Archive>>)>,
}

struct Archive {
    zip: ZipArchive<BufReader<File>>,
    /// By their names without the first folder, which in the JDK's archive is the module.
    in_modules: FxHashMap<String, usize>,
}

/// The path of a class's source from the root of its packages. A class file may say anything, so only a plain file
/// name is believed. The name of a package has no dots, and so cannot lead upwards.
pub fn file_of(class: ClassRef) -> Option<String> {
    let name = text(class.source_file()?);
    let file = Path::new(&*text(class.package())).join(&*name);
    (Path::new(&*name).file_name()? == &*name).then(|| file.to_string_lossy().into_owned())
}

impl Sources {
    pub fn new(path: &[PathBuf]) -> Sources {
        Sources { roots: path.iter().map(|root| (root.clone(), None)).collect() }
    }

    /// The lines of what [`file_of`] named.
    pub fn read(&mut self, file: &str) -> Option<Vec<String>> {
        let bytes = self.roots.iter_mut().find_map(|(root, archive)| match root.is_dir() {
            true => fs::read(root.join(file)).ok(),
            false => archive.get_or_insert_with(|| Archive::open(root)).as_mut()?.read(file),
        })?;
        Some(lines(&String::from_utf8_lossy(&bytes)))
    }
}

/// To `javac`, a carriage return alone ends a line too.
fn lines(source: &str) -> Vec<String> {
    source.lines().flat_map(|line| line.split('\r')).map(String::from).collect()
}

impl Archive {
    fn open(path: &Path) -> Option<Archive> {
        let zip = ZipArchive::new(BufReader::new(File::open(path).ok()?)).ok()?;
        let names = zip.file_names().enumerate();
        let in_modules =
            names.filter_map(|(index, name)| Some((name.ok()?.split_once('/')?.1.into(), index))).collect();
        Some(Archive { zip, in_modules })
    }

    fn read(&mut self, file: &str) -> Option<Vec<u8>> {
        let index = self.zip.index_for_name(file).or_else(|| self.in_modules.get(file).copied())?;
        let mut bytes = Vec::new();
        self.zip.by_index(index).ok()?.read_to_end(&mut bytes).ok()?;
        Some(bytes)
    }
}

#[cfg(test)]
mod tests {
    #[test]
    fn lines_are_counted_as_javac_counts_them() {
        assert_eq!(super::lines("a\r\nb\rc\n\nd"), ["a", "b", "c", "", "d"]);
    }
}
