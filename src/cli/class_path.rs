//! Wildcards in the class path, which the JDK expects its launcher to expand.

use std::fs;

use super::text;

/// Replaces each `DIR/*` with the jars in that folder. An entry that matches none stays as it is.
pub fn expand(class_path: &str) -> String {
    let entries = class_path.split(':').map(|entry| jars(entry).unwrap_or_else(|| entry.into()));
    entries.collect::<Vec<_>>().join(":")
}

fn jars(entry: &str) -> Option<String> {
    let folder = entry.strip_suffix('*').filter(|folder| folder.is_empty() || folder.ends_with('/'))?;
    let names = fs::read_dir(format!("{folder}.")).ok()?.flatten().map(|file| text(file.file_name()));
    let jars = names.filter(|name| (name.ends_with(".jar") || name.ends_with(".JAR")) && !name.contains(':'));
    let mut paths: Vec<_> = jars.map(|name| format!("{folder}{name}")).collect();
    paths.sort();
    (!paths.is_empty()).then(|| paths.join(":"))
}
