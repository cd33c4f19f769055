//! `--dump-graphs`: the files of one compilation.

use std::fs;
use std::io::{self, Write};
use std::path::{Path, PathBuf};
use std::process::{Command, Output, Stdio};
use std::sync::Once;

use crate::compiler::PhaseReport;
use crate::compiler::dump::{self, Bgv};
use crate::jit::broker::Task;
use crate::jit::options::{Format, Options};
use crate::runtime::exceptions::warn;
use crate::runtime::text;

/// File systems take names of up to 255 bytes.
const LONGEST_NAME: usize = 200;
/// Of DOT, where a line is a node or an edge. Graphviz takes a second or two for this many, and its time grows steeply.
const MOST_DRAWN_LINES: usize = 600;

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
        if options.dumps_as(Format::Dot) || options.dumps_as(Format::Svg) {
            let dot = dump::dot(graph, schedule, &format!("{} after {name}", self.task), options.dump_states);
            self.add_picture(&format!("{number:02}-{name}"), &dot);
        }
        if options.dumps_as(Format::Bgv) {
            let begin = || Bgv::new(graph, &format!("{}:{}", self.task.id, self.task));
            self.bgv.get_or_insert_with(begin).add(graph, schedule, name);
        }
    }

    fn add_picture(&self, stem: &str, dot: &str) {
        static COMPLAINT: Once = Once::new();
        let is_drawn = self.options.dumps_as(Format::Svg) && dot.lines().count() <= MOST_DRAWN_LINES;
        if self.options.dumps_as(Format::Dot) || !is_drawn {
            self.write(&format!("{stem}.dot"), dot.as_bytes());
        }
        if is_drawn {
            self.create(&format!("{stem}.svg"), |file| render(dot, file));
        } else if self.options.dumps_as(Format::Svg) {
            let remedy =
                "Such graphs are written as DOT. --report=FILE draws them, and --disable-phase=inline shrinks them.";
            COMPLAINT
                .call_once(|| warn(format_args!("{} is too large for Graphviz to draw soon. {remedy}", self.task)));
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
            COMPLAINT.call_once(|| warn(format_args!("cannot write {}: {error}. {remedy}", file.display())));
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
    let error = match run_graphviz(dot) {
        Ok(picture) => return fs::write(file, picture),
        Err(error) => error,
    };
    let remedy = match error.kind() {
        io::ErrorKind::NotFound => "Install Graphviz (`apt install graphviz`), or use --dump-format=dot.",
        _ => "Use --dump-format=dot to get the graph's source.",
    };
    COMPLAINT
        .call_once(|| warn(format_args!("cannot draw {} with Graphviz's `dot`: {error}. {remedy}", file.display())));
    Ok(())
}

/// `dot` reads a whole graph before it writes any of the picture, so neither pipe blocks the other.
fn run_graphviz(dot: &str) -> io::Result<Vec<u8>> {
    let mut child = Command::new("dot").arg("-Tsvg").stdin(Stdio::piped()).stdout(Stdio::piped()).spawn()?;
    let sent = child.stdin.take().expect("it is piped").write_all(dot.as_bytes());
    match child.wait_with_output()? {
        Output { status, stdout, .. } if status.success() => sent.map(|()| stdout),
        Output { status, .. } => Err(io::Error::other(status.to_string())),
    }
}
