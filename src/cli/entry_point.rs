//! The argument that names what to run: a class file, a class or a jar.

use std::fs;
use std::path::{self, Path};

use super::Error;
use crate::classfile::{self, FormatError, names};
use crate::jdk::Jdk;
use crate::jdk::locate::CLASS_FILE_VERSION_OFFSET;

/// The class-path root under which the class in this file is found, and the class's binary name.
pub fn class_file(file: &str, jdk: &Jdk) -> Result<(String, String), Error> {
    let remedy = "Check the path, and compile the source with javac if you have not yet.";
    let unreadable = |error| Error::new(format!("cannot read {file}: {error}"), remedy);
    let name = declared_name(file, &fs::read(file).map_err(unreadable)?, jdk)?;
    let (relative, binary_name) = (format!("{name}.class"), name.replace('/', "."));
    // Links may give the folders their right names, and `..` may hide them.
    let spellings = [path::absolute(file), fs::canonicalize(file)];
    let Some(path) = spellings.iter().flatten().find(|path| path.ends_with(&relative)) else {
        return Err(Error::new(
            format!("{file} holds the class {binary_name}, so its path must end in {relative}"),
            "Move it there, or compile with `javac -d DIR`, which makes the folders of a package.",
        ));
    };
    let root = path.ancestors().nth(name.split('/').count()).and_then(Path::to_str);
    let root = root.filter(|root| !root.contains(':')).ok_or_else(|| {
        Error::new(
            format!("the folder of {file} cannot be on a class path: its name has a colon or is not UTF-8"),
            format!("Change to the folder that holds {relative} and run `jitvm {binary_name}`."),
        )
    })?;
    Ok((root.into(), binary_name))
}

fn declared_name(file: &str, bytes: &[u8], jdk: &Jdk) -> Result<String, Error> {
    let damaged = |error| {
        let what = if error == FormatError::NotAClassFile { "not a class file" } else { "damaged" };
        Error::new(format!("{file} is {what}: {error}"), "Compile the source again with javac.")
    };
    let (major, _) = classfile::version(bytes).map_err(damaged)?;
    if major > jdk.class_file_version() {
        let (needed, available) = (major - CLASS_FILE_VERSION_OFFSET, jdk.feature_version);
        return Err(Error::new(
            format!("{file} was compiled for Java {needed} (class file version {major}), but the JDK is {available}"),
            format!("Compile it with `javac --release {available}`."),
        ));
    }
    Ok(names::display(classfile::parse(bytes).map_err(damaged)?.name).into_owned())
}

/// The binary name of a class to look for on the class path.
pub fn class_name(argument: &str) -> Result<String, Error> {
    if is_file_with(".jar", argument) {
        return Err(Error::new(format!("{argument} is a jar, not a class"), format!("Run `jitvm -jar {argument}`.")));
    }
    Ok(argument.replace('/', "."))
}

/// A class may be called `java` or `jar`, so only a file that exists is taken for one.
pub fn is_file_with(extension: &str, argument: &str) -> bool {
    argument.ends_with(extension) && Path::new(argument).is_file()
}

pub fn jar(file: String) -> Result<String, Error> {
    match fs::File::open(&file) {
        Ok(_) => Ok(file),
        Err(error) => Err(Error::new(format!("cannot read the jar {file}: {error}"), "Check the path.")),
    }
}
