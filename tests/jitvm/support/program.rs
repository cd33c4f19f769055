//! Java programs, compiled once for each content into Cargo's folder for temporary files.

use std::fs::{self, File};
use std::hash::{DefaultHasher, Hash, Hasher};
use std::os::unix::process::ExitStatusExt;
use std::path::{Path, PathBuf};
use std::process::ExitStatus;

use super::{Outcome, jdk_tool, run};

#[derive(Clone, Debug, Hash)]
pub struct Program {
    /// The binary name of the main class.
    pub name: String,
    /// The root of its class files.
    pub classes: PathBuf,
    /// For both VMs. They start as those on the source's `// options:` line.
    pub options: Vec<String>,
    pub arguments: Vec<String>,
}

impl Program {
    /// Every source with a `main` in a folder of the project, in order of name.
    pub fn all_in(folder: &str) -> Vec<Program> {
        Program::all_for_release(folder, None)
    }

    /// With a release, the classes also run on that older JDK.
    pub fn all_for_release(folder: &str, release: Option<u16>) -> Vec<Program> {
        let files = fs::read_dir(Path::new(env!("CARGO_MANIFEST_DIR")).join(folder)).unwrap();
        let mut sources: Vec<_> = (files.map(|file| file.unwrap().path()))
            .filter_map(|path| Some((path.file_name()?.to_str()?.strip_suffix(".java")?.to_owned(), path.clone())))
            .map(|(name, path)| (name, fs::read_to_string(path).unwrap()))
            .collect();
        sources.sort();
        let classes = compile(&sources, release);
        let programs = sources.iter().filter(|(_, source)| source.contains("void main("));
        programs.map(|(name, source)| Program::new(name, source, &classes)).collect()
    }

    pub fn named(folder: &str, name: &str) -> Program {
        let program = Program::all_in(folder).into_iter().find(|program| program.name == name);
        program.unwrap_or_else(|| panic!("{folder} has no program {name}"))
    }

    pub fn from_source(name: &str, source: &str) -> Program {
        Program::new(name, source, &compile(&[(name.rsplit('.').next().unwrap().into(), source.into())], None))
    }

    fn new(name: &str, source: &str, classes: &Path) -> Program {
        let options = source.lines().find_map(|line| line.strip_prefix("// options:")).unwrap_or_default();
        let options = options.split_whitespace().map(Into::into).collect();
        Program { name: name.into(), classes: classes.into(), options, arguments: Vec::new() }
    }

    pub fn with_options(mut self, options: &[&str]) -> Program {
        self.options.extend(options.iter().map(ToString::to_string));
        self
    }

    pub fn with_arguments(mut self, arguments: &[&str]) -> Program {
        self.arguments.extend(arguments.iter().map(ToString::to_string));
        self
    }

    pub fn class_file(&self) -> PathBuf {
        self.classes.join(self.name.replace('.', "/") + ".class")
    }

    /// What follows `java` or `jitvm` to run it.
    pub fn command_line(&self) -> Vec<String> {
        let main = ["-cp".into(), self.classes.display().to_string(), self.name.clone()];
        [&self.options[..], &main, &self.arguments].concat()
    }

    /// The exit status and standard output under `java`, which runs only the first time.
    pub fn expected(&self) -> Outcome {
        let folder = cached("expected", self, |folder| {
            let outcome = run(jdk_tool("java").args(self.command_line()));
            assert!(outcome.status.code().is_some(), "java on {}: {}", self.name, outcome.status);
            fs::write(folder.join("status"), outcome.status.into_raw().to_string()).unwrap();
            fs::write(folder.join("stdout"), outcome.stdout).unwrap();
        });
        let read = |file| fs::read_to_string(folder.join(file)).unwrap();
        let status = ExitStatus::from_raw(read("status").parse().unwrap());
        Outcome { status, stdout: read("stdout"), ..Outcome::default() }
    }
}

/// Compiles sources, given by simple name and text, in one call of javac.
fn compile(sources: &[(String, String)], release: Option<u16>) -> PathBuf {
    cached("classes", (sources, release), |folder| {
        let mut javac = jdk_tool("javac");
        javac.current_dir(folder).args(["-J-XX:TieredStopAtLevel=1", "-encoding", "UTF-8", "-d", "."]);
        javac.args(release.map(|release| format!("--release={release}")));
        for (name, source) in sources {
            let file = format!("{name}.java");
            fs::write(folder.join(&file), source).unwrap();
            javac.arg(file);
        }
        let outcome = run(&mut javac);
        assert!(outcome.status.success(), "{}", outcome.stderr);
    })
}

/// The folder for this key and this JDK. The first thread or process to ask fills it, while the others wait.
fn cached(kind: &str, key: impl Hash, fill: impl FnOnce(&Path)) -> PathBuf {
    let mut hasher = DefaultHasher::new();
    (key, fs::metadata(jdk_tool("java").get_program()).unwrap().modified().unwrap()).hash(&mut hasher);
    let parent = Path::new(env!("CARGO_TARGET_TMPDIR")).join(kind);
    let folder = parent.join(format!("{:016x}", hasher.finish()));
    fs::create_dir_all(&parent).unwrap();
    let lock = File::create(folder.with_extension("lock")).unwrap();
    lock.lock().unwrap();
    if !folder.exists() {
        let unfinished = tempfile::tempdir_in(&parent).unwrap();
        fill(unfinished.path());
        fs::rename(unfinished.keep(), &folder).unwrap();
    }
    folder
}
