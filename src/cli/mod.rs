//! `java`'s command line, and ours. Arguments become plain data, or an error with its remedy.

mod arguments;
mod class_path;
mod entry_point;
mod hotspot;
mod manual;
mod options;
mod parser;
mod settings;
#[cfg(test)]
mod tests;
mod values;

use std::ffi::OsString;
use std::fmt;

use crate::jdk::locate::LocateError;
use crate::jdk::{self, Jdk};
use crate::{jit, report};

const VERSION: &str = concat!("jitvm ", env!("CARGO_PKG_VERSION"));

#[derive(Debug, PartialEq)]
pub enum Command {
    /// A text for standard output.
    Print(String),
    Run(Box<Launch>),
}

#[derive(Debug, PartialEq)]
pub struct Launch {
    pub jdk: Jdk,
    pub options: jdk::Options,
    pub jit: jit::Options,
    pub report: report::Options,
    /// Lines for standard error.
    pub notices: Vec<String>,
}

/// Reads the arguments that follow the program's name, and the environment.
pub fn parse(arguments: impl IntoIterator<Item = OsString>) -> Result<Command, Error> {
    parser::parse(arguments.into_iter().collect(), &|name| std::env::var_os(name))
}

/// Why nothing can run. It prints as two lines; `java` exits with status 1 in such cases.
#[derive(Debug, PartialEq, Eq)]
pub struct Error {
    pub cause: String,
    pub remedy: String,
}

impl Error {
    pub fn new(cause: impl Into<String>, remedy: impl Into<String>) -> Self {
        Error { cause: cause.into(), remedy: remedy.into() }
    }
}

impl fmt::Display for Error {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        write!(formatter, "Error: {}.\n{}", self.cause, self.remedy)
    }
}

impl std::error::Error for Error {}

impl From<LocateError> for Error {
    fn from(error: LocateError) -> Self {
        Error::new(error.to_string(), error.remedy())
    }
}

/// Bytes that are not UTF-8 become U+FFFD, as they do in `java`.
fn text(argument: OsString) -> String {
    argument.to_string_lossy().into_owned()
}
