//! What the user asked of the JIT.

use std::fmt;
use std::path::PathBuf;

use super::pattern::MethodPattern;

#[derive(Clone, Debug, PartialEq)]
pub struct Options {
    pub mode: Mode,
    /// Whether a thread waits for the compilation that it requests.
    pub batch: bool,
    /// The invocations that make a method hot, if not the policy's own figure.
    pub threshold: Option<u32>,
    pub commands: Vec<CompileCommand>,
    /// Whether the commands go unannounced.
    pub quiet: bool,
    pub print_compilation: bool,
    /// Whether the time spent in each phase is printed at exit.
    pub print_times: bool,
    pub print_ir: Vec<MethodPattern>,
    pub dump_graphs: Vec<MethodPattern>,
    /// The phases after which graphs are printed or written, if the user has chosen any.
    pub dump_phases: Vec<String>,
    pub explain: Vec<MethodPattern>,
    pub dump_dir: PathBuf,
    pub verify_ir: bool,
    /// Whether code keeps to x86-64-v2, whatever the processor has.
    pub baseline_cpu: bool,
    /// The seed that picks where to deoptimize needlessly.
    pub stress_deopt: Option<u64>,
    pub disabled_phases: Vec<String>,
}

impl Default for Options {
    fn default() -> Self {
        Options {
            mode: Mode::Mixed,
            batch: false,
            threshold: None,
            commands: Vec::new(),
            quiet: false,
            print_compilation: false,
            print_times: false,
            print_ir: Vec::new(),
            dump_graphs: Vec::new(),
            dump_phases: Vec::new(),
            explain: Vec::new(),
            dump_dir: "graphs".into(),
            verify_ir: false,
            baseline_cpu: false,
            stress_deopt: None,
            disabled_phases: Vec::new(),
        }
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Mode {
    /// Interpret, and compile what is hot.
    Mixed,
    Interpret,
    /// Compile each method before its first call.
    Compile,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct CompileCommand {
    pub action: Action,
    pub pattern: MethodPattern,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Action {
    Exclude,
    CompileOnly,
    DontInline,
}

impl Action {
    pub const ALL: [Action; 3] = [Action::Exclude, Action::CompileOnly, Action::DontInline];

    pub const fn name(self) -> &'static str {
        match self {
            Action::Exclude => "exclude",
            Action::CompileOnly => "compileonly",
            Action::DontInline => "dontinline",
        }
    }
}

/// The line with which HotSpot announces the command.
impl fmt::Display for CompileCommand {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        let name = self.action.name();
        write!(formatter, "CompileCommand: {name} {} bool {name} = true", self.pattern)
    }
}

/// Methods are named as [`MethodPattern::matches`] takes them.
impl Options {
    pub fn may_compile(&self, class: &[u8], method: &[u8], descriptor: &[u8]) -> bool {
        let matches = |pattern: &MethodPattern| pattern.matches(class, method, descriptor);
        let mut only = self.patterns(Action::CompileOnly).peekable();
        self.mode != Mode::Interpret
            && (only.peek().is_none() || only.any(matches))
            && !self.patterns(Action::Exclude).any(matches)
    }

    /// As in HotSpot, what may not be compiled may not be inlined either.
    pub fn may_inline(&self, class: &[u8], method: &[u8], descriptor: &[u8]) -> bool {
        self.may_compile(class, method, descriptor)
            && !self.patterns(Action::DontInline).any(|pattern| pattern.matches(class, method, descriptor))
    }

    /// The patterns of the methods whose compilations the user wants to see, each with its option.
    pub fn requests(&self) -> impl Iterator<Item = (&'static str, &MethodPattern)> {
        [("--print-ir=", &self.print_ir), ("--dump-graphs=", &self.dump_graphs), ("--explain=", &self.explain)]
            .into_iter()
            .flat_map(|(option, patterns)| patterns.iter().map(move |pattern| (option, pattern)))
    }

    /// `None` if the user has made no choice.
    pub fn chooses_phase(&self, name: &str) -> Option<bool> {
        (!self.dump_phases.is_empty()).then(|| self.dump_phases.iter().any(|chosen| chosen == name || chosen == "all"))
    }

    /// The commands to print on standard output at start-up, a line each.
    pub fn announcements(&self) -> &[CompileCommand] {
        if self.quiet { &[] } else { &self.commands }
    }

    fn patterns(&self, action: Action) -> impl Iterator<Item = &MethodPattern> {
        self.commands.iter().filter(move |command| command.action == action).map(|command| &command.pattern)
    }
}
