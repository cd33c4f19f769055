//! Holds each top-level module to what it may know of the others. Unit tests may use anything.

use std::fs;
use std::path::Path;

/// A module, and the paths that it must not name.
const FORBIDDEN: [(&str, &[&str]); 12] = [
    ("classfile", &["compiler", "heap", "runtime", "interpreter", "jit", "jdk", "report", "cli"]),
    ("compiler", &["heap", "runtime", "interpreter", "jit", "jdk", "report", "cli"]),
    ("heap", &["compiler", "jdk", "report"]),
    ("runtime", &["compiler", "jdk", "report"]),
    ("routines", &["compiler", "interpreter", "jit", "jdk", "report", "cli"]),
    ("interpreter", &["compiler::ir", "compiler::parser", "compiler::phases", "compiler::schedule"]),
    ("jit", &["compiler::phases"]),
    ("jdk", &["compiler"]),
    ("report", &["compiler::phases", "jit", "jdk", "cli"]),
    ("faults", &["compiler::phases", "jdk", "report", "cli"]),
    ("standalone", &["heap", "runtime", "routines", "interpreter", "jit", "jdk", "report", "cli"]),
    ("cli", &[]),
];

fn source_root() -> &'static Path {
    Path::new(concat!(env!("CARGO_MANIFEST_DIR"), "/src"))
}

#[test]
fn modules_know_only_what_they_may() {
    let mut faults = Vec::new();
    for entry in fs::read_dir(source_root()).unwrap().flatten().filter(|entry| entry.path().is_dir()) {
        let row = FORBIDDEN.iter().find(|(module, _)| entry.file_name() == *module);
        let (_, forbidden) = row.unwrap_or_else(|| panic!("{:?} needs a row in the table", entry.file_name()));
        find_faults(&entry.path(), forbidden, &mut faults);
    }
    assert!(faults.is_empty(), "{faults:#?}");
}

#[test]
fn the_compiler_and_the_class_file_reader_are_safe_code() {
    for module in ["classfile", "compiler"] {
        let source = fs::read_to_string(source_root().join(module).join("mod.rs")).unwrap();
        assert!(source.contains("#![forbid(unsafe_code)]"), "{module}");
    }
}

#[test]
fn paths_are_found_in_every_spelling() {
    let source = "use crate::{a::{self, B}, c};\n// crate::no\nfn f() { super::super::d::e(super::no); }\n\
                  #[cfg(test)]\nmod tests { use crate::no; }";
    assert_eq!(paths_from_root(source, 2), ["a::self::", "a::B::", "c::", "d::e::"]);
}

fn find_faults(path: &Path, forbidden: &[&str], faults: &mut Vec<String>) {
    if path.file_stem().is_some_and(|stem| stem == "tests" || stem == "testing") {
        return;
    }
    if path.is_dir() {
        fs::read_dir(path).unwrap().for_each(|entry| find_faults(&entry.unwrap().path(), forbidden, faults));
    } else if path.extension().is_some_and(|extension| extension == "rs") {
        let file = path.strip_prefix(source_root()).unwrap();
        let depth = file.iter().filter(|&part| part != "mod.rs").count();
        for named in paths_from_root(&fs::read_to_string(path).unwrap(), depth) {
            if forbidden.iter().any(|prefix| named.starts_with(&format!("{prefix}::"))) {
                faults.push(format!("{} names {}", file.display(), named.trim_end_matches(':')));
            }
        }
    }
}

/// The paths that start at the crate's root in a module this deep, each with `::` at its end.
fn paths_from_root(source: &str, depth: usize) -> Vec<String> {
    let product = source.split("#[cfg(test)]\nmod tests {").next().unwrap();
    let code: String = product.lines().flat_map(|line| [line.split("//").next().unwrap(), " "]).collect();
    let code = code.replace(&"super::".repeat(depth), "crate::");
    let mut paths = Vec::new();
    code.split("crate::").skip(1).for_each(|tree| _ = read_tree(tree, "", &mut paths));
    paths
}

/// Reads `a::b` or `a::{b, c::d}`, and returns the text after it.
fn read_tree<'a>(text: &'a str, prefix: &str, paths: &mut Vec<String>) -> &'a str {
    if let Some(mut rest) = text.strip_prefix('{') {
        while !rest.trim_start().starts_with('}') {
            rest = read_tree(rest.trim_start(), prefix, paths);
            rest = rest[rest.find([',', '}']).unwrap()..].trim_start_matches(',');
        }
        return &rest.trim_start()[1..];
    }
    let rest = text.trim_start_matches(|letter: char| letter.is_alphanumeric() || letter == '_');
    let path = format!("{prefix}{}::", &text[..text.len() - rest.len()]);
    match rest.strip_prefix("::") {
        Some(rest) => read_tree(rest, &path, paths),
        None => {
            paths.push(path);
            rest
        }
    }
}
