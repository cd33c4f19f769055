//! The options, up to the class or jar to run. Everything after that is the program's.

use std::ffi::OsString;

use strum::VariantNames;

use super::values::{self, Value};
use super::{Command, Error, Launch, class_path, entry_point, text};
use crate::jdk::options::Main;
use crate::jdk::{self, Jdk};
use crate::jit::options::{Action, CompileCommand, Format, Mode};
use crate::report;
use crate::{compiler, jit};

const SEE_HELP: &str = "Run `jitvm --help` for the usage and the options.";

const USUAL_SOURCE_FOLDERS: [&str; 3] = [".", "src", "src/main/java"];

/// These choose or tune parts of HotSpot of which jitvm has one or none. No program can tell.
const IDLE_OPTIONS: [&str; 2] = ["-server", "-client"];
const IDLE_SWITCHES: [&str; 19] = [
    "UnlockExperimentalVMOptions",
    "UnlockDiagnosticVMOptions",
    "EnableJVMCI",
    "EnableJVMCIProduct",
    "UseJVMCICompiler",
    "UseJVMCINativeLibrary",
    "EagerJVMCI",
    "TieredCompilation",
    "UseSerialGC",
    "UseParallelGC",
    "UseG1GC",
    "UseZGC",
    "UseShenandoahGC",
    "UseCompressedOops",
    "UseCompressedClassPointers",
    "UseStringDeduplication",
    "UseTransparentHugePages",
    "UsePerfData",
    "AlwaysPreTouch",
];
const IDLE_SETTINGS: [&str; 5] =
    ["CICompilerCount", "ParallelGCThreads", "ConcGCThreads", "MaxGCPauseMillis", "ReservedCodeCacheSize"];

pub(super) struct Parser {
    rest: std::vec::IntoIter<OsString>,
    class_path: Option<String>,
    runs_jar: bool,
    vm: jdk::Options,
    jit: jit::Options,
    report: report::Options,
}

impl Parser {
    pub fn new(arguments: Vec<OsString>, class_path: Option<String>) -> Self {
        Parser {
            rest: arguments.into_iter(),
            class_path,
            runs_jar: false,
            vm: Default::default(),
            jit: Default::default(),
            report: Default::default(),
        }
    }

    pub fn command(mut self) -> Result<Command, Error> {
        let all: Vec<String> = self.rest.clone().map(text).collect();
        while let Some(argument) = self.rest.next().map(text) {
            match argument.as_str() {
                "--help" | "-help" | "-h" | "-?" => return Ok(Command::Help),
                "--version" | "-version" => return Ok(Command::Version),
                option if option.starts_with('-') => self.option(option)?,
                _ => {
                    self.vm.vm_arguments = all[..all.len() - self.rest.len() - 1].into();
                    return self.finish(Some(argument));
                }
            }
        }
        if self.runs_jar || self.vm.save_snapshot.is_none() {
            return Err(Error::new(format!("no {} to run", if self.runs_jar { "jar" } else { "class" }), SEE_HELP));
        }
        self.finish(None)
    }

    fn finish(self, target: Option<String>) -> Result<Command, Error> {
        let Parser { rest, mut class_path, runs_jar, mut vm, mut jit, mut report } = self;
        if vm.initial_heap.zip(vm.max_heap).is_some_and(|(initial, max)| initial > max) {
            return Err(Error::new("the initial heap is larger than the maximum heap", "Lower -Xms or raise -Xmx."));
        }
        check_inspection(&jit)?;
        jit.batch |= jit.mode == Mode::Compile || !jit.compile.is_empty();
        // Without another option, `--compile` would have nothing to show.
        jit.print_compilation |=
            !jit.compile.is_empty() && jit.requests().count() + jit.logs().count() == jit.compile.len();
        let jdk = Jdk::locate()?;
        class_path = class_path.as_deref().map(class_path::expand);
        vm.main = match target {
            Some(jar) if runs_jar => Some(Main::Jar(class_path.insert(entry_point::jar(jar)?).clone())),
            Some(file) if file.ends_with(".class") => {
                let (root, name) = entry_point::class_file(&file, &jdk)?;
                class_path = Some(class_path.map_or(root.clone(), |others| format!("{root}:{others}")));
                Some(Main::Class(name))
            }
            Some(name) => Some(Main::Class(entry_point::class_name(&name)?)),
            None => None,
        };
        vm.class_path = class_path.unwrap_or_else(|| ".".into());
        vm.arguments = rest.collect();
        if let (Some(_), Some(Main::Class(title) | Main::Jar(title))) = (&report.page, &vm.main) {
            report.title.clone_from(title);
            let usual = vm.class_path.split(':').chain(USUAL_SOURCE_FOLDERS).map(Into::into);
            report.source_path.extend(usual.chain([jdk.home.join("lib/src.zip")]));
        }
        Ok(Command::Run(Box::new(Launch { jdk, options: vm, jit, report })))
    }

    fn option(&mut self, option: &str) -> Result<(), Error> {
        let after = |prefix| option.strip_prefix(prefix).map(|text| Value { option, text });
        match option {
            "-jar" => self.runs_jar = true,
            "-Xint" => self.jit.mode = Mode::Interpret,
            "-Xmixed" => self.jit.mode = Mode::Mixed,
            "-Xcomp" => self.jit.mode = Mode::Compile,
            "-Xbatch" => self.jit.batch = true,
            "-ea" | "-enableassertions" => self.vm.assertions.in_user_classes = true,
            "-da" | "-disableassertions" => self.vm.assertions.in_user_classes = false,
            "-esa" | "-enablesystemassertions" => self.vm.assertions.in_system_classes = true,
            "-dsa" | "-disablesystemassertions" => self.vm.assertions.in_system_classes = false,
            "-verbose" | "-verbose:class" => self.vm.verbose_class = true,
            "-verbose:gc" => self.vm.verbose_gc = true,
            "--enable-preview" => self.vm.enable_preview = true,
            "-Xshare:off" => self.vm.ignores_cache = true,
            "-Xshare:auto" | "-Xshare:on" => self.vm.ignores_cache = false,
            "--baseline-cpu" => self.jit.baseline_cpu = true,
            "--perf-map" => self.jit.perf_map = true,
            "--dump-states" => self.jit.dump_states = true,
            "--verify-ir" => self.jit.verify_ir = true,
            _ if IDLE_OPTIONS.contains(&option) => {}
            _ if let Some(property) = after("-D") => self.property(property),
            _ if let Some(size) = after("-Xmx") => self.setting("MaxHeapSize", size)?,
            _ if let Some(size) = after("-Xms") => self.setting("InitialHeapSize", size)?,
            _ if let Some(size) = after("-Xss") => self.vm.stack_size = size.size(values::STACK)?,
            _ if let Some(scope) = after("-ea:").or(after("-enableassertions:")) => self.assertions(scope.text, true),
            _ if let Some(scope) = after("-da:").or(after("-disableassertions:")) => self.assertions(scope.text, false),
            _ if let Some(name) = after("-XX:+") => self.switch(name, true)?,
            _ if let Some(name) = after("-XX:-") => self.switch(name, false)?,
            _ if let Some(setting) = after("-XX:") => {
                let (name, value) = setting.text.split_once('=').ok_or_else(|| unknown(option))?;
                self.setting(name, setting.part(value))?;
            }
            _ => self.option_with_value(option)?,
        }
        Ok(())
    }

    /// `--name=value` or `--name value`.
    fn option_with_value(&mut self, option: &str) -> Result<(), Error> {
        type Apply = fn(&mut Parser, Value) -> Result<(), Error>;
        let attached = option.split_once('=').filter(|_| option.starts_with("--"));
        let name = attached.map_or(option, |(name, _)| name);
        let apply: Apply = match name {
            "-cp" | "-classpath" | "--class-path" => Parser::set_class_path,
            "--add-opens" => |parser, value| parser.module_option("addopens", value),
            "--add-exports" => |parser, value| parser.module_option("addexports", value),
            "--add-reads" => |parser, value| parser.module_option("addreads", value),
            "--add-modules" => |parser, value| parser.module_option("addmods", value),
            "--print-ir" => |parser, value| value.pattern().map(|pattern| parser.jit.print_ir.push(pattern)),
            "--compile" => |parser, value| value.pattern().map(|pattern| parser.jit.compile.push(pattern)),
            "--dump-format" => Parser::dump_formats,
            "--dump-phases" => Parser::dump_phases,
            "--dump-graphs" => |parser, value| value.pattern().map(|pattern| parser.jit.dump_graphs.push(pattern)),
            "--explain" => |parser, value| value.pattern().map(|pattern| parser.jit.explain.push(pattern)),
            "--dump-dir" => |parser, value| value.name().map(|folder| parser.jit.dump_dir = folder.into()),
            "--report" => |parser, value| value.name().map(|file| parser.report.page = Some(file.into())),
            "--source-path" => Parser::add_source_path,
            "--log-json" => |parser, value| value.name().map(|file| parser.report.json_log = Some(file.into())),
            "--disable-phase" => Parser::disable_phases,
            "--stress" => Parser::stress,
            "--snapshot" => |parser, value| value.name().map(|file| parser.vm.snapshot = Some(file.into())),
            "--save-snapshot" => |parser, value| value.name().map(|file| parser.vm.save_snapshot = Some(file.into())),
            _ => return Err(unknown(option)),
        };
        if let Some((_, text)) = attached {
            return apply(self, Value { option, text });
        }
        let next = self.rest.next().map(text).ok_or_else(|| Error::new(format!("{name} needs a value"), SEE_HELP))?;
        apply(self, Value { option: &format!("{name} {next}"), text: &next })
    }

    /// `-XX:+Name` or `-XX:-Name`.
    fn switch(&mut self, name: Value, on: bool) -> Result<(), Error> {
        match name.text {
            "PrintCompilation" => self.jit.print_compilation = on,
            "PrintInlining" => self.jit.print_inlining = on,
            "PrintAssembly" => self.jit.print_assembly = on,
            "CITime" => self.jit.print_times = on,
            "BackgroundCompilation" => self.jit.batch = !on,
            // Exceptions always have their stack trace.
            "OmitStackTraceInFastThrow" => {}
            idle if IDLE_SWITCHES.contains(&idle) => {}
            _ => return Err(unknown(name.option)),
        }
        Ok(())
    }

    /// `-XX:Name=value`.
    fn setting(&mut self, name: &str, value: Value) -> Result<(), Error> {
        match name {
            "MaxHeapSize" => self.vm.max_heap = value.size(values::MAX_HEAP)?,
            "InitialHeapSize" => self.vm.initial_heap = value.size(values::INITIAL_HEAP)?,
            "MaxDirectMemorySize" => {
                self.vm.properties.push(("sun.nio.MaxDirectMemorySize".into(), value.bytes()?.to_string()));
            }
            "CompileThreshold" => self.jit.threshold = Some(value.number()?),
            "CompileOnly" => value.list().try_for_each(|pattern| self.add_command(Action::CompileOnly, pattern))?,
            "CompileCommand" => self.compile_command(value)?,
            "TieredStopAtLevel" if value.number::<u8>()? == 0 => self.jit.mode = Mode::Interpret,
            "TieredStopAtLevel" => {}
            idle if IDLE_SETTINGS.contains(&idle) => {}
            _ => return Err(unknown(value.option)),
        }
        Ok(())
    }

    fn compile_command(&mut self, value: Value) -> Result<(), Error> {
        let (name, pattern) = value.text.split_once([',', ' ']).unwrap_or((value.text, ""));
        if name.eq_ignore_ascii_case("quiet") {
            self.jit.quiet = true;
            return Ok(());
        }
        let action = Action::ALL.into_iter().find(|action| name.eq_ignore_ascii_case(action.name()));
        let remedy = || format!("The commands are {} and quiet.", Action::ALL.map(Action::name).join(", "));
        self.add_command(action.ok_or_else(|| value.invalid(remedy()))?, value.part(pattern))
    }

    fn add_command(&mut self, action: Action, pattern: Value) -> Result<(), Error> {
        self.jit.commands.push(CompileCommand { action, pattern: pattern.pattern()? });
        Ok(())
    }

    fn set_class_path(&mut self, value: Value) -> Result<(), Error> {
        self.class_path = Some(value.text.into());
        Ok(())
    }

    fn add_source_path(&mut self, value: Value) -> Result<(), Error> {
        for root in std::env::split_paths(&value.name()?) {
            if !root.exists() {
                return Err(value.invalid("Name folders or archives that exist, with colons between them."));
            }
            self.report.source_path.push(root);
        }
        Ok(())
    }

    fn property(&mut self, definition: Value) {
        match definition.text.split_once('=').unwrap_or((definition.text, "")) {
            ("java.class.path", path) => self.class_path = Some(path.into()),
            (name, value) => self.vm.properties.push((name.into(), value.into())),
        }
    }

    /// The JDK reads each kind of option from properties that are numbered from 0.
    fn module_option(&mut self, kind: &str, value: Value) -> Result<(), Error> {
        let prefix = format!("jdk.module.{kind}.");
        let number = self.vm.properties.iter().filter(|(name, _)| name.starts_with(&prefix)).count();
        self.vm.properties.push((format!("{prefix}{number}"), value.name()?));
        Ok(())
    }

    fn assertions(&mut self, scope: &str, enabled: bool) {
        let scope = scope.replace('/', ".");
        match scope.strip_suffix("...") {
            Some(package) => self.vm.assertions.packages.push((package.into(), enabled)),
            None => self.vm.assertions.classes.push((scope, enabled)),
        }
    }

    fn disable_phases(&mut self, names: Value) -> Result<(), Error> {
        let known = Vec::from_iter(compiler::optional_phases());
        names.choices("phases that can be left out", &known).map(|names| self.jit.disabled_phases.extend(names))
    }

    fn dump_phases(&mut self, names: Value) -> Result<(), Error> {
        let known = Vec::from_iter(compiler::phase_names().chain(["all"]));
        names.choices("phases", &known).map(|names| self.jit.dump_phases.extend(names))
    }

    fn dump_formats(&mut self, names: Value) -> Result<(), Error> {
        let names = names.choices("formats", Format::VARIANTS)?;
        self.jit.dump_formats.extend(names.iter().flat_map(|name| name.parse::<Format>()));
        Ok(())
    }

    fn stress(&mut self, kinds: Value) -> Result<(), Error> {
        for kind in kinds.list() {
            match kind.text {
                "gc" => self.vm.stress_gc = true,
                "deopt" => self.jit.stress_deopt = Some(0),
                text if let Some(seed) = text.strip_prefix("deopt:") => {
                    self.jit.stress_deopt = Some(kind.part(seed).number()?);
                }
                _ => return Err(kind.invalid("Choose gc, deopt or deopt:SEED.")),
            }
        }
        Ok(())
    }
}

/// Refuses the options that could only do nothing.
fn check_inspection(jit: &jit::Options) -> Result<(), Error> {
    let idle = [
        (!jit.dump_formats.is_empty(), "--dump-format"),
        (jit.dump_states, "--dump-states"),
        (!jit.dump_phases.is_empty() && jit.print_ir.is_empty(), "--dump-phases"),
    ];
    if let Some((_, option)) = idle.iter().find(|(is_given, _)| *is_given && jit.dump_graphs.is_empty()) {
        return Err(Error::new(
            format!("{option} has no methods to apply to"),
            "Name them with --dump-graphs=PATTERN.",
        ));
    }
    if !jit.compile.is_empty() && jit.mode == Mode::Interpret {
        return Err(Error::new("--compile needs the JIT", "Leave out -Xint."));
    }
    Ok(())
}

fn unknown(option: &str) -> Error {
    Error::new(format!("unknown option {option}"), SEE_HELP)
}
