//! A VM to compare with: the `java` of some JDK, with options.

use std::path::{Path, PathBuf};
use std::process::Command;

use jitvm::jdk::Jdk;

use crate::Result;
use crate::support::{Outcome, Program, run};

pub struct Peer {
    pub label: String,
    pub feature_version: u16,
    /// The peer's own if jitvm supports it, so that both run the same library.
    pub jdk_for_jitvm: PathBuf,
    java: PathBuf,
    options: Vec<String>,
}

impl Peer {
    /// `LABEL=HOME OPTION...`
    pub fn parse(text: &str, usual: &Jdk) -> Result<Peer> {
        let (label, command) = text.split_once('=').unwrap_or_default();
        let mut words = command.split_whitespace();
        let home = Path::new(words.next().ok_or("--peer needs LABEL=HOME")?);
        let (java, options) = (home.join("bin/java"), words.map(Into::into).collect());
        let feature_version =
            version_of(&java).ok_or(format!("{} is no java of version 9 or later", java.display()))?;
        let jdk_for_jitvm = Jdk::at(home, "--peer").map_or_else(|_| usual.home.clone(), |jdk| jdk.home);
        Ok(Peer { label: label.into(), feature_version, jdk_for_jitvm, java, options })
    }

    pub fn java_of(Jdk { home, feature_version, .. }: Jdk) -> Peer {
        let (label, java) = (format!("java {feature_version}"), home.join("bin/java"));
        Peer { label, feature_version, jdk_for_jitvm: home, java, options: Vec::new() }
    }

    pub fn run(&self, program: &Program) -> Result<Outcome> {
        let outcome = run(Command::new(&self.java).args(&self.options).args(program.command_line()));
        match outcome.status.success() {
            true => Ok(outcome),
            false => Err(format!("{} itself ended with {}\n{}", self.label, outcome.status, outcome.stderr)),
        }
    }
}

/// Not every JDK has a `release` file, so the program itself is asked.
fn version_of(java: &Path) -> Option<u16> {
    let output = Command::new(java).args(["-XshowSettings:properties", "-version"]).output().ok()?;
    let settings = String::from_utf8_lossy(&output.stderr);
    settings.lines().find_map(|line| line.trim().strip_prefix("java.specification.version = "))?.parse().ok()
}
