//! The one definition of the options. The parser, the help, the manual page and the completions all read it.

use super::manual::{self, Shell};
use super::settings::{Settings, Target};
use super::values::{self, Value};
use super::{Error, VERSION};
use crate::jdk::options::{DIRECT_MEMORY, Query};
use crate::jit::options::{Action, Mode};

type Apply = fn(&mut Settings, Value) -> Result<(), Error>;

pub struct Section {
    pub title: &'static str,
    pub options: &'static [Definition],
}

pub struct Definition {
    /// With commas between them.
    spellings: &'static str,
    pub form: Form,
    /// What the help calls the value.
    pub placeholder: &'static str,
    pub help: &'static str,
    /// Whether the program finds the option among the VM's arguments. As on `java`, those of the launcher are not.
    pub is_for_vm: bool,
}

#[derive(Clone, Copy)]
pub enum Form {
    Flag(fn(&mut Settings)),
    /// `-XX:+Name`, which `-XX:-Name` turns off.
    Switch(fn(&mut Settings, bool)),
    /// The value comes straight after the name.
    Joined(Apply),
    /// The value is the next word. After a name with two dashes, it may follow an `=`.
    Separate(Apply),
}

impl Definition {
    pub fn spellings(&self) -> impl DoubleEndedIterator<Item = &'static str> {
        self.spellings.split(',').map(str::trim_start)
    }

    const fn for_launcher(self) -> Definition {
        Definition { is_for_vm: false, ..self }
    }
}

pub fn all() -> impl Iterator<Item = &'static Definition> {
    SECTIONS.iter().flat_map(|section| section.options)
}

const fn flag(spellings: &'static str, help: &'static str, apply: fn(&mut Settings)) -> Definition {
    Definition { spellings, form: Form::Flag(apply), placeholder: "", help, is_for_vm: true }
}

const fn switch(spellings: &'static str, help: &'static str, apply: fn(&mut Settings, bool)) -> Definition {
    Definition { spellings, form: Form::Switch(apply), placeholder: "", help, is_for_vm: true }
}

const fn joined(spellings: &'static str, placeholder: &'static str, help: &'static str, apply: Apply) -> Definition {
    Definition { spellings, form: Form::Joined(apply), placeholder, help, is_for_vm: true }
}

const fn separate(spellings: &'static str, placeholder: &'static str, help: &'static str, apply: Apply) -> Definition {
    Definition { spellings, form: Form::Separate(apply), placeholder, help, is_for_vm: true }
}

#[rustfmt::skip]
pub static SECTIONS: &[Section] = &[
    Section { title: "What to run", options: &[
        separate("-cp, -classpath, --class-path", "PATH", "folders, jars and DIR/* (default: CLASSPATH, else .)",
            Settings::set_class_path).for_launcher(),
        flag("-jar", "run the class that a jar's manifest names", |s| s.target = Target::Jar).for_launcher(),
        separate("-m, --module", "MODULE[/CLASS]", "run a module", Settings::run_module).for_launcher(),
        separate("--source", "RELEASE", "run a source file of any name, as this release of Java",
            Settings::run_source).for_launcher(),
        flag("--dry-run", "load the main class, and do not run it", |s| s.vm.is_dry_run = true).for_launcher(),
        joined("-D", "NAME=VALUE", "set a system property", Settings::define_property),
        flag("-ea, -enableassertions", "enable assertions", |s| s.vm.assertions.in_user_classes = true),
        flag("-da, -disableassertions", "disable them", |s| s.vm.assertions.in_user_classes = false),
        joined("-ea:, -enableassertions:", "SCOPE", "enable them in a CLASS or a PACKAGE...",
            |s, scope| s.assertions(scope, true)),
        joined("-da:, -disableassertions:", "SCOPE", "disable them there", |s, scope| s.assertions(scope, false)),
        flag("-esa, -enablesystemassertions", "enable them in the JDK", |s| s.vm.assertions.in_system_classes = true),
        flag("-dsa, -disablesystemassertions", "disable them there", |s| s.vm.assertions.in_system_classes = false),
        flag("--enable-preview", "allow the JDK's preview features", |s| s.vm.enable_preview = true),
        joined("-Xbootclasspath/a:", "PATH", "give the boot loader more folders and jars", Settings::append_to_boot_path),
        joined("-XX:VMOptionsFile=", "FILE", "read options from a file, as @FILE does",
            |s, file| s.arguments.insert_file(file.text.as_ref())).for_launcher(),
        flag("--disable-@files", "take no later word for an argument file",
            |s| s.arguments.expands_files = false).for_launcher(),
    ] },
    Section { title: "Modules", options: &[
        separate("-p, --module-path", "PATH", "modules, and folders of them", |s, v| s.set_property("jdk.module.path", v)),
        separate("--upgrade-module-path", "PATH", "those that replace modules of the JDK",
            |s, v| s.set_property("jdk.module.upgrade.path", v)),
        separate("--add-modules", "MODULE,...", "resolve these too", |s, v| s.add_module_option("addmods", v)),
        separate("--limit-modules", "MODULE,...", "see only these", |s, v| s.set_property("jdk.module.limitmods", v)),
        separate("--add-reads", "MODULE=OTHER", "let a module read another", |s, v| s.add_module_option("addreads", v)),
        separate("--add-exports", "MODULE/PACKAGE=OTHER", "export a package", |s, v| s.add_module_option("addexports", v)),
        separate("--add-opens", "MODULE/PACKAGE=OTHER", "open it to reflection", |s, v| s.add_module_option("addopens", v)),
        separate("--patch-module", "MODULE=PATH", "add or replace classes", |s, v| s.add_module_option("patch", v)),
        separate("--enable-native-access", "MODULE,...", "let these modules use native code",
            |s, v| s.add_module_option("enable.native.access", v)),
        separate("--illegal-native-access", "MODE", "for the others: allow, warn or deny",
            |s, v| s.set_property("jdk.module.illegal.native.access", v)),
        separate("--sun-misc-unsafe-memory-access", "MODE", "allow, warn, debug or deny",
            |s, v| s.set_property("sun.misc.unsafe.memory.access", v)),
    ] },
    Section { title: "Memory and processors", options: &[
        joined("-Xmx, -mx, -XX:MaxHeapSize=", "SIZE", "the largest heap, such as 64m or 2g",
            |s, size| size.size(values::MAX_HEAP).map(|size| s.vm.max_heap = size)),
        joined("-Xms, -ms, -XX:InitialHeapSize=", "SIZE", "the least that the largest heap may be",
            |s, size| size.size(values::INITIAL_HEAP).map(|size| s.vm.initial_heap = size)),
        joined("-XX:MaxRAMPercentage=", "PERCENT", "the largest heap, as a share of the memory (default: 25)",
            |s, share| share.percentage().map(|share| s.vm.heap_percentage = Some(share))),
        joined("-XX:MaxRAM=", "SIZE", "the memory that this is a share of",
            |s, size| size.size(values::MAX_HEAP).map(|size| s.vm.memory = size)),
        joined("-XX:MaxDirectMemorySize=", "SIZE", "the limit on direct buffers",
            |s, size| s.set_property(DIRECT_MEMORY, size.part(&size.bytes()?.to_string()))),
        joined("-Xss, -ss", "SIZE", "a thread's stack", |s, size| size.size(values::STACK).map(|size| s.vm.stack_size = size)),
        joined("-XX:ThreadStackSize=", "KILOBYTES", "the same",
            |s, size| size.kilobytes(values::STACK).map(|size| s.vm.stack_size = size)),
        joined("-XX:ActiveProcessorCount=", "N", "the processors that the program is told of",
            |s, count| count.number::<isize>().map(|count| s.vm.processors = count.try_into().ok().filter(|&n| n > 0))),
        switch("-XX:+DisableExplicitGC", "make System.gc() do nothing", |s, on| s.vm.ignores_explicit_gc = on),
        switch("-XX:+ExitOnOutOfMemoryError, -XX:+CrashOnOutOfMemoryError", "exit with status 3 when the heap is full",
            |s, on| s.vm.exits_when_out_of_memory = on),
        joined("-XX:OnOutOfMemoryError=", "COMMAND", "run this when it first is, with the process's ID for %p",
            |s, command| command.name().map(|command| s.vm.out_of_memory_commands.push(command))),
        flag("-Xrs", "leave SIGHUP, SIGINT, SIGQUIT and SIGTERM alone", |s| s.vm.leaves_signals = true),
    ] },
    Section { title: "What is compiled", options: &[
        flag("-Xmixed", "hot methods (the default)", |s| s.jit.mode = Mode::Mixed),
        flag("-Xint", "nothing", |s| s.jit.mode = Mode::Interpret),
        flag("-Xcomp", "every method, before its first call", |s| s.jit.mode = Mode::Compile),
        flag("-Xbatch", "hot methods, while their caller waits", |s| s.jit.batch = true),
        switch("-XX:-BackgroundCompilation", "the same", |s, on| s.jit.batch = !on),
        joined("-XX:TieredStopAtLevel=", "N", "with 0, nothing", Settings::stop_at_level),
        joined("-XX:CompileThreshold=", "N", "calls that make a method hot",
            |s, calls| calls.number().map(|calls| s.jit.threshold = Some(calls))),
        joined("-XX:Tier3InvocationThreshold=", "N", "calls that get it economy code",
            |s, calls| calls.number().map(|calls| s.jit.economy_threshold = Some(calls))),
        joined("-XX:ReservedCodeCacheSize=", "SIZE", "the room for machine code (at most and by default 256m)",
            |s, size| size.size(values::CODE_CACHE).map(|size| s.jit.code_cache_size = size)),
        switch("-XX:-TieredCompilation", "no economy code", |s, on| s.jit.tiered = on),
        joined("-XX:CompileOnly=", "PATTERN,...", "only these methods",
            |s, patterns| patterns.list().try_for_each(|pattern| s.add_command(Action::CompileOnly, pattern))),
        joined("-XX:CompileCommand=", "COMMAND,PATTERN", "exclude, compileonly, dontinline, print, or just quiet",
            Settings::compile_command),
        separate("--compile", "PATTERN", "these methods, at once, and do not run the program",
            |s, v| v.pattern().map(|pattern| s.jit.compile.push(pattern))),
    ] },
    Section { title: "What the VM did", options: &[
        separate("--report", "FILE", "write an HTML page with the run and all its compilations",
            |s, v| v.name().map(|file| s.report.page = Some(file.into()))),
        separate("--source-path", "PATH", "folders and archives with the sources for that page", Settings::add_source_path),
        separate("--log-json", "FILE", "log compilations, deoptimizations, collections and classes",
            |s, v| v.name().map(|file| s.report.json_log = Some(file.into()))),
        separate("--explain", "PATTERN", "say by source line what was optimized, what was not, and why",
            |s, v| v.pattern().map(|pattern| s.jit.explain.push(pattern))),
        switch("-XX:+PrintCompilation", "log each compilation", |s, on| s.jit.print_compilation = on),
        switch("-XX:+PrintInlining", "with the calls that it inlined, or why not", |s, on| s.jit.print_inlining = on),
        switch("-XX:+PrintAssembly", "print the machine code (for some: CompileCommand=print)",
            |s, on| s.jit.print_assembly = on),
        switch("-XX:+CITime", "print the time of each phase at exit", |s, on| s.jit.print_times = on),
        separate("--print-ir", "PATTERN", "print the scheduled graph",
            |s, v| v.pattern().map(|pattern| s.jit.print_ir.push(pattern))),
        separate("--dump-graphs", "PATTERN", "write the graph as DOT after every phase",
            |s, v| v.pattern().map(|pattern| s.jit.dump_graphs.push(pattern))),
        separate("--dump-phases", "NAME,...", "print or write it after these phases, or all", Settings::dump_phases),
        separate("--dump-format", "FORMAT,...", "dot, svg, bgv (Seafoam, IGV) or elf (objdump)", Settings::dump_formats),
        flag("--dump-states", "draw frame states too", |s| s.jit.dump_states = true),
        separate("--dump-dir", "DIR", "where to (default: graphs)", |s, v| v.name().map(|dir| s.jit.dump_dir = dir.into())),
        flag("--perf-map", "name compiled methods for `perf report`", |s| s.jit.perf_map = true),
        flag("-verbose, -verbose:class, -Xlog:class+load", "log class loading", |s| s.vm.verbose_class = true),
        flag("-verbose:gc, -Xlog:gc", "log collections", |s| s.vm.verbose_gc = true),
    ] },
    Section { title: "Checking the VM", options: &[
        flag("--verify-ir", "check the graph after every phase", |s| s.jit.verify_ir = true),
        separate("--disable-phase", "NAME,...", "leave out optimization phases", Settings::disable_phases),
        joined("-XX:UseAVX=", "LEVEL", "compile for at most 0: SSE, 1: AVX, 2: AVX2 or 3: AVX-512",
            |s, level| level.choices("levels", &["0", "1", "2", "3"]).and(level.number()).map(|n| s.jit.avx_level = n)),
        flag("--baseline-cpu", "compile without AVX, BMI and FMA, as level 0 does", |s| s.jit.avx_level = 0),
        separate("--stress", "KIND,...", "gc: collect very often; deopt[:SEED]: deoptimize at random", Settings::stress),
    ] },
    Section { title: "Start-up", options: &[
        flag("-Xshare:off", "boot the JDK, rather than use a cached snapshot", |s| s.vm.ignores_cache = true),
        flag("-Xshare:auto, -Xshare:on", "use one if there is one (the default)", |s| s.vm.ignores_cache = false),
        separate("--save-snapshot", "FILE", "write the booted VM to a file",
            |s, v| v.name().map(|file| s.vm.save_snapshot = Some(file.into()))),
        separate("--snapshot", "FILE", "start from such a file",
            |s, v| v.name().map(|file| s.vm.snapshot = Some(file.into()))),
    ] },
    Section { title: "Information", options: &[
        flag("-h, -?, -help, --help", "print the usage and the options", |s| s.answer = Some(manual::help())),
        flag("--version", "print the version of jitvm", |s| s.answer = Some(format!("{VERSION}\n"))),
        flag("-version", "print those of the JDK and jitvm, as java does",
            |s| s.ask_and_exit(Query::Version { to_stderr: true })),
        flag("-fullversion", "print that of the JDK in one line", |s| s.ask_and_exit(Query::FullVersion)),
        flag("-showversion", "print them, and go on", |s| s.ask(Query::Version { to_stderr: true })).for_launcher(),
        flag("--show-version", "the same, on standard output", |s| s.ask(Query::Version { to_stderr: false })).for_launcher(),
        joined("-XshowSettings", "[:KIND]", "print the settings: all, locale, properties, system or vm",
            Settings::show_settings).for_launcher(),
        flag("--list-modules", "list the modules that can be found", |s| s.ask_and_exit(Query::Modules)),
        separate("-d, --describe-module", "MODULE", "describe one",
            |s, v| v.name().map(|module| s.ask_and_exit(Query::Module(module)))),
        flag("--validate-modules", "check the module path for conflicts", Settings::validate_modules),
        flag("--show-module-resolution", "log how modules are resolved",
            |s| s.vm.properties.push(("jdk.module.showModuleResolution".into(), "true".into()))),
        flag("--print-manual", "print the manual page, for man", |s| s.answer = Some(manual::page())),
        separate("--print-completions", "SHELL", "print the completions for bash, fish or zsh",
            |s, v| v.variant::<Shell>("shells").map(|shell| s.answer = Some(manual::completions(shell)))),
    ] },
];
