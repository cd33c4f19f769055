//! `--dump-graphs`: the files of one compilation.

use std::fs::{self, File};
use std::io::{self, Write};
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};
use std::sync::Once;

use crate::compiler::PhaseReport;
use crate::compiler::dump::{self, Bgv};
use crate::jit::broker::Task;
use crate::jit::options::{Format, Options};
use crate::runtime::text;

/// File systems take names of up to 255 bytes.
const LONGEST_NAME: usize = 200;

pub struct Folder {
    options: &'static Options,
    task: Task,
    path: PathBuf,
    bgv: Option<Bgv>,
}

impl Folder {
    pub fn new(options: &'static Options, task: Task) -> Folder {
        let name = file_name(&format!("{}-{}.{}", task.id, task.method.holder(), text(task.method.name)));
        Folder { options, task, path: options.dump_dir.join(name), bgv: None }
    }

    /// Takes what the phase with this `number` left behind.
    pub fn add(&mut self, number: usize, &PhaseReport { name, graph, schedule, generated, .. }: &PhaseReport) {
        let options = self.options;
        if let Some(generated) = generated.filter(|_| options.dumps_as(Format::Elf)) {
            self.write("code.o", &dump::elf(&generated.code.bytes, generated.code_size, &self.task.to_string()));
        }
        if options.chooses_phase(name) == Some(false) {
            return;
        }
        let dot = || dump::dot(graph, schedule, &format!("{} after {name}", self.task), options.dump_states);
        if options.dumps_as(Format::Dot) {
            self.write(&format!("{number:02}-{name}.dot"), dot().as_bytes());
        }
        if options.dumps_as(Format::Svg) {
            self.create(&format!("{number:02}-{name}.svg"), |file| render(&dot(), file));
        }
        if options.dumps_as(Format::Bgv) {
            let begin = || Bgv::new(graph, &format!("{}:{}", self.task.id, self.task));
            self.bgv.get_or_insert_with(begin).add(graph, schedule, name);
        }
    }

    pub fn close(mut self) {
        if let Some(bgv) = self.bgv.take() {
            self.write("graphs.bgv", &bgv.finish());
        }
    }

    fn write(&self, name: &str, bytes: &[u8]) {
        self.create(name, |file| fs::write(file, bytes));
    }

    fn create(&self, name: &str, fill: impl FnOnce(&Path) -> io::Result<()>) {
        static COMPLAINT: Once = Once::new();
        let file = self.path.join(name);
        if let Err(error) = fs::create_dir_all(&self.path).and_then(|()| fill(&file)) {
            let remedy = "Choose another place with --dump-dir=DIR.";
            COMPLAINT.call_once(|| eprintln!("jitvm: cannot write {}: {error}. {remedy}", file.display()));
        }
    }
}

/// A class or method may have nearly any name, and a file's must stay one name in its folder.
fn file_name(name: &str) -> String {
    let safe = |letter: char| if letter.is_alphanumeric() || "-._$".contains(letter) { letter } else { '_' };
    let mut name: String = name.chars().map(safe).collect();
    name.truncate(name.floor_char_boundary(LONGEST_NAME));
    name
}

/// Fails only for the file. A fault of Graphviz has a message of its own, and leaves no file.
fn render(dot: &str, file: &Path) -> io::Result<()> {
    static COMPLAINT: Once = Once::new();
    let Err(error) = run_graphviz(dot, File::create(file)?) else { return Ok(()) };
    let remedy = match error.kind() {
        io::ErrorKind::NotFound => "Install Graphviz (`apt install graphviz`), or use --dump-format=dot.",
        _ => "Use --dump-format=dot to get the graph's source.",
    };
    COMPLAINT.call_once(|| eprintln!("jitvm: cannot draw {} with Graphviz's `dot`: {error}. {remedy}", file.display()));
    fs::remove_file(file)
}

fn run_graphviz(dot: &str, output: File) -> io::Result<()> {
    let mut child = Command::new("dot").arg("-Tsvg").stdin(Stdio::piped()).stdout(output).spawn()?;
    let sent = child.stdin.take().expect("it is piped").write_all(dot.as_bytes());
    match child.wait()? {
        status if status.success() => sent,
        status => Err(io::Error::other(status.to_string())),
    }
}
