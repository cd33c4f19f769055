//! One `java` process that compiles programs and runs them, so that javac starts and warms up only once.

use std::fs;
use std::io::{BufRead, BufReader, Write};
use std::path::Path;
use std::process::{Child, ChildStdout, Stdio};

use crate::support::{Program, jdk_tool};

pub const DRIVERS: &str = "tests/programs/fuzzer";

/// The programs are interpreted, which keeps the faults of HotSpot's own compilers out of the comparison.
const OPTIONS: [&str; 5] = [
    "-XX:TieredStopAtLevel=1",
    "-XX:+UseSerialGC",
    "-Xmn128m",
    "-XX:CompileCommand=quiet",
    "-XX:CompileCommand=exclude,Fuzz*::*",
];

pub struct Oracle {
    process: Child,
    answers: BufReader<ChildStdout>,
}

impl Oracle {
    pub fn start() -> Oracle {
        let mut java = jdk_tool("java");
        java.args(OPTIONS).args(Program::named(DRIVERS, "Oracle").command_line());
        let mut process = java.stdin(Stdio::piped()).stdout(Stdio::piped()).spawn().unwrap();
        Oracle { answers: BufReader::new(process.stdout.take().unwrap()), process }
    }

    /// Compiles sources, given by name and text, into `folder`. Answers with a result each, or with javac's complaint.
    pub fn results(&mut self, folder: &Path, sources: &[(String, String)]) -> Result<Vec<String>, String> {
        let mut request = folder.display().to_string();
        for (name, source) in sources {
            fs::write(folder.join(format!("{name}.java")), source).unwrap();
            request += &format!("\t{name}");
        }
        writeln!(self.process.stdin.as_ref().unwrap(), "{request}").unwrap();
        let mut lines = (&mut self.answers).lines().map(Result::unwrap);
        match lines.next().expect("java has ended") {
            verdict if verdict == "compiled" => Ok(lines.take(sources.len()).collect()),
            complaint => Err(complaint),
        }
    }
}

impl Drop for Oracle {
    fn drop(&mut self) {
        let _ = self.process.kill();
        let _ = self.process.wait();
    }
}
