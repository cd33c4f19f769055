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
    /// Whether there may be an economy tier.
    pub tiered: bool,
    /// The invocations after which a method gets economy code, if not the policy's own figure.
    pub economy_threshold: Option<u32>,
    /// In bytes, if less than the address space has.
    pub code_cache_size: Option<usize>,
    pub commands: Vec<CompileCommand>,
    /// Whether the commands go unannounced.
    pub quiet: bool,
    /// The methods to compile in place of running the program.
    pub compile: Vec<MethodPattern>,
    pub print_compilation: bool,
    pub print_inlining: bool,
    pub print_assembly: bool,
    pub perf_map: bool,
    /// Whether the time spent in each phase is printed at exit.
    pub print_times: bool,
    pub print_ir: Vec<MethodPattern>,
    pub dump_graphs: Vec<MethodPattern>,
    /// The phases after which graphs are printed or written, if the user has chosen any.
    pub dump_phases: Vec<String>,
    /// DOT, if the user has chosen none.
    pub dump_formats: Vec<Format>,
    /// Whether frame states are drawn.
    pub dump_states: bool,
    pub explain: Vec<MethodPattern>,
    pub dump_dir: PathBuf,
    pub verify_ir: bool,
    /// The most that compiled code may use: 0 is SSE alone, 1 AVX, 2 AVX2 and 3 AVX-512.
    pub avx_level: u8,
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
            tiered: true,
            economy_threshold: None,
            code_cache_size: None,
            commands: Vec::new(),
            quiet: false,
            compile: Vec::new(),
            print_compilation: false,
            print_inlining: false,
            print_assembly: false,
            perf_map: false,
            print_times: false,
            print_ir: Vec::new(),
            dump_graphs: Vec::new(),
            dump_phases: Vec::new(),
            dump_formats: Vec::new(),
            dump_states: false,
            explain: Vec::new(),
            dump_dir: "graphs".into(),
            verify_ir: false,
            avx_level: 2,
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

#[derive(Clone, Copy, Debug, PartialEq, Eq, strum::EnumString, strum::VariantNames)]
#[strum(serialize_all = "lowercase")]
pub enum Format {
    Dot,
    Svg,
    Bgv,
    Elf,
}

/// An option that asks to see the compilations of some methods.
#[derive(Clone, Copy)]
pub struct Request<'a> {
    /// Up to the pattern.
    option: &'static str,
    pub pattern: &'a MethodPattern,
}

const EXPLAIN: &str = "--explain=";

impl Request<'_> {
    /// Whether the option also shows something of a method that is inlined.
    pub fn sees_inlined(self) -> bool {
        self.option == EXPLAIN
    }
}

impl fmt::Display for Request<'_> {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        write!(formatter, "{}{}", self.option, self.pattern.in_java_spelling())
    }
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
    Print,
}

impl Action {
    pub const ALL: [Action; 4] = [Action::Exclude, Action::CompileOnly, Action::DontInline, Action::Print];

    pub const fn name(self) -> &'static str {
        match self {
            Action::Exclude => "exclude",
            Action::CompileOnly => "compileonly",
            Action::DontInline => "dontinline",
            Action::Print => "print",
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

    /// Economy code is what a spare core makes for a program that runs as it pleases. Unless it is asked for, it is
    /// not made for a user who steers compilations or looks into them.
    pub fn has_economy_tier(&self) -> bool {
        let is_inspected = self.requests().next().is_some() || self.print_inlining || self.print_assembly;
        let is_steered = self.batch || self.threshold.is_some();
        self.tiered && self.mode == Mode::Mixed && (self.economy_threshold.is_some() || !(is_inspected || is_steered))
    }

    /// As in HotSpot, what may not be compiled may not be inlined either.
    pub fn may_inline(&self, class: &[u8], method: &[u8], descriptor: &[u8]) -> bool {
        self.may_compile(class, method, descriptor)
            && !self.patterns(Action::DontInline).any(|pattern| pattern.matches(class, method, descriptor))
    }

    pub fn requests(&self) -> impl Iterator<Item = Request<'_>> {
        let lists = [
            ("--compile=", &self.compile),
            ("--print-ir=", &self.print_ir),
            ("--dump-graphs=", &self.dump_graphs),
            (EXPLAIN, &self.explain),
        ];
        let commands = self.commands.iter().filter_map(|CompileCommand { action, pattern }| match action {
            Action::Print => Some(Request { option: "-XX:CompileCommand=print,", pattern }),
            // This is how the methods of a log are chosen.
            Action::CompileOnly => self.logs().next().map(|_| Request { option: "-XX:CompileOnly=", pattern }),
            _ => None,
        });
        let lists =
            lists.into_iter().flat_map(|(option, all)| all.iter().map(move |pattern| Request { option, pattern }));
        lists.chain(commands)
    }

    /// The options in force that show every compilation.
    pub fn logs(&self) -> impl Iterator<Item = &'static str> {
        let logs = [
            (self.print_assembly, "-XX:+PrintAssembly"),
            (self.print_inlining, "-XX:+PrintInlining"),
            (self.print_compilation, "-XX:+PrintCompilation"),
            (self.perf_map, "--perf-map"),
        ];
        logs.into_iter().filter_map(|(is_on, option)| is_on.then_some(option))
    }

    pub fn dumps_as(&self, format: Format) -> bool {
        self.dump_formats.contains(&format) || self.dump_formats.is_empty() && format == Format::Dot
    }

    /// `None` if the user has made no choice.
    pub fn chooses_phase(&self, name: &str) -> Option<bool> {
        (!self.dump_phases.is_empty()).then(|| self.dump_phases.iter().any(|chosen| chosen == name || chosen == "all"))
    }

    /// The commands to print on standard output at start-up, a line each.
    pub fn announcements(&self) -> &[CompileCommand] {
        if self.quiet { &[] } else { &self.commands }
    }

    pub(super) fn patterns(&self, action: Action) -> impl Iterator<Item = &MethodPattern> {
        self.commands.iter().filter(move |command| command.action == action).map(|command| &command.pattern)
    }
}
