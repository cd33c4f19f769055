//! Finds the JDK whose class library jitvm runs on.

use std::ffi::OsStr;
use std::path::{Path, PathBuf};
use std::{env, fmt, fs};

use crate::runtime::release::{Release, SUPPORTED};

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Jdk {
    /// A canonical path.
    pub home: PathBuf,
    pub feature_version: u16,
    pub release: &'static Release,
}

impl Jdk {
    /// The JDK in `JAVA_HOME`, else that of the `java` on `PATH`.
    pub fn locate() -> Result<Jdk, LocateError> {
        match env::var_os("JAVA_HOME").filter(|home| !home.is_empty()) {
            Some(home) => Jdk::at(home.as_ref(), "JAVA_HOME"),
            None => Jdk::on_path(&env::var_os("PATH").unwrap_or_default()),
        }
    }

    /// The newest major version of class file that this JDK runs.
    pub fn class_file_version(&self) -> u16 {
        self.feature_version + CLASS_FILE_VERSION_OFFSET
    }

    fn on_path(path: &OsStr) -> Result<Jdk, LocateError> {
        let java = env::split_paths(path).map(|folder| folder.join("java")).find(|java| java.is_file());
        let java = java.and_then(|java| java.canonicalize().ok()).ok_or(LocateError::Missing)?;
        Jdk::at(java.ancestors().nth(2).unwrap_or(&java), "the java on PATH")
    }

    /// `source` says in an error where the path came from.
    pub fn at(home: &Path, source: &'static str) -> Result<Jdk, LocateError> {
        let not_a_jdk = |lacks| LocateError::NotAJdk { home: home.into(), source, lacks };
        let release = fs::read_to_string(home.join("release")).unwrap_or_default();
        let feature_version =
            feature_version(&release).ok_or_else(|| not_a_jdk("release file that states a version"))?;
        let Some(release) = Release::numbered(feature_version) else {
            return Err(LocateError::Unsupported { home: home.into(), source, feature_version });
        };
        let home = home.canonicalize().ok().filter(|home| home.join("lib/modules").is_file());
        Ok(Jdk { home: home.ok_or_else(|| not_a_jdk("lib/modules"))?, feature_version, release })
    }
}

/// Java N writes class files whose major version is N plus this.
pub const CLASS_FILE_VERSION_OFFSET: u16 = 44;

fn feature_version(release: &str) -> Option<u16> {
    let version = release.lines().find_map(|line| line.strip_prefix("JAVA_VERSION=\""))?;
    // Up to Java 8, versions read 1.8.0.
    version.strip_prefix("1.").unwrap_or(version).split(|letter: char| !letter.is_ascii_digit()).next()?.parse().ok()
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum LocateError {
    Missing,
    NotAJdk { home: PathBuf, source: &'static str, lacks: &'static str },
    Unsupported { home: PathBuf, source: &'static str, feature_version: u16 },
}

fn supported_versions() -> String {
    let [older @ .., newest] = SUPPORTED.each_ref().map(|release| release.number.to_string());
    format!("{} or {newest}", older.join(", "))
}

impl LocateError {
    pub fn remedy(&self) -> String {
        format!(
            "Set JAVA_HOME to a JDK {}. On Debian, `apt install default-jdk-headless` installs one.",
            supported_versions()
        )
    }
}

impl fmt::Display for LocateError {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        match self {
            LocateError::Missing => {
                write!(formatter, "no JDK found: JAVA_HOME is not set, and there is no java on PATH")
            }
            LocateError::NotAJdk { home, source, lacks } => {
                write!(formatter, "no JDK found in {} (from {source}): it has no {lacks}", home.display())
            }
            LocateError::Unsupported { home, source, feature_version } => write!(
                formatter,
                "{} (from {source}) is JDK {feature_version}, but jitvm runs on JDK {}",
                home.display(),
                supported_versions()
            ),
        }
    }
}

impl std::error::Error for LocateError {}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn reads_each_style_of_version() {
        for (version, feature) in [("17.0.9", 17), ("17", 17), ("1.8.0_392", 8), ("25-ea", 25), ("11.0.1", 11)] {
            assert_eq!(
                feature_version(&format!("JAVA_VERSION_DATE=\"2\"\nJAVA_VERSION=\"{version}\"\n")),
                Some(feature)
            );
        }
    }

    #[test]
    fn follows_the_link_on_path_and_judges_what_it_finds() {
        let scratch = tempfile::tempdir().unwrap();
        let root = scratch.path().canonicalize().unwrap();
        let home = root.join("jdk");
        let path = env::join_paths([&home, &root]).unwrap();
        let add = |file: &str, text: &str| {
            fs::create_dir_all(home.join(file).parent().unwrap()).unwrap();
            fs::write(home.join(file), text).unwrap();
            Jdk::on_path(&path)
        };
        std::os::unix::fs::symlink(home.join("bin/java"), root.join("java")).unwrap();
        assert_eq!(Jdk::on_path(&path), Err(LocateError::Missing));
        assert!(matches!(add("bin/java", ""), Err(LocateError::NotAJdk { .. })));
        assert!(matches!(
            add("release", "JAVA_VERSION=\"22\""),
            Err(LocateError::Unsupported { feature_version: 22, .. })
        ));
        assert!(matches!(
            add("release", "JAVA_VERSION=\"17\""),
            Err(LocateError::NotAJdk { lacks: "lib/modules", .. })
        ));
        assert_eq!(add("lib/modules", ""), Ok(Jdk { home: home.clone(), feature_version: 17, release: &SUPPORTED[0] }));
    }
}
