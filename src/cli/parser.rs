//! Reads the options, up to the program to run. Everything after that is the program's.

use std::ffi::OsString;
use std::os::unix::ffi::OsStrExt;

use super::arguments::{self, Arguments, Syntax};
use super::options::{self, Definition, Form};
use super::settings::{Settings, Target};
use super::values::Value;
use super::{Command, Error, Launch, class_path, entry_point, hotspot, text};
use crate::jdk::Jdk;
use crate::jdk::options::{Main, OPTION_VARIABLES};
use crate::jit::{self, options::Mode};

const SEE_HELP: &str = "Run `jitvm --help` for the usage and the options.";
const USUAL_SOURCE_FOLDERS: [&str; 3] = [".", "src", "src/main/java"];

pub type Environment<'a> = &'a dyn Fn(&str) -> Option<OsString>;

pub fn parse(words: Vec<OsString>, environment: Environment) -> Result<Command, Error> {
    let mut settings = Settings { class_path: environment("CLASSPATH").map(text), ..Settings::default() };
    let [for_tools, for_launcher, overriding] = OPTION_VARIABLES;
    read_variable(&mut settings, for_tools, environment)?;
    read_variable(&mut settings, for_launcher, environment)?;
    settings.arguments = Arguments::new(words);
    let program = read_options(&mut settings)?;
    if let Some(answer) = settings.answer {
        return Ok(Command::Print(answer));
    }
    settings.vm.arguments = settings.arguments.remaining().collect();
    read_variable(&mut settings, overriding, environment)?;
    launch(settings, program).map(|launch| Command::Run(Box::new(launch)))
}

fn read_variable(settings: &mut Settings, name: &str, environment: Environment) -> Result<(), Error> {
    let Some(value) = environment(name) else { return Ok(()) };
    let prefix = if name.starts_with("JDK") { "NOTE: " } else { "" };
    settings.notices.push(format!("{prefix}Picked up {name}: {}", value.display()));
    settings.arguments = Arguments::new(arguments::split(value.as_bytes(), Syntax::Variable));
    let target = std::mem::take(&mut settings.target);
    let names_program = read_options(settings)?.is_some() || settings.answer.is_some();
    if names_program || std::mem::replace(&mut settings.target, target) != Target::Class {
        return Err(Error::new(format!("{name} says what to run"), "Keep only options for the VM in it."));
    }
    Ok(())
}

/// Answers with the word that follows the options, unless one of them has already said what to do.
fn read_options(settings: &mut Settings) -> Result<Option<String>, Error> {
    while settings.answer.is_none() && !matches!(settings.target, Target::Module(_) | Target::Nothing) {
        match settings.arguments.next()?.map(text) {
            Some(option) if option.starts_with('-') => read_option(settings, &option)?,
            other => return Ok(other),
        }
    }
    Ok(None)
}

fn read_option(settings: &mut Settings, option: &str) -> Result<(), Error> {
    let Some((definition, rest)) = find(option) else {
        settings.vm.vm_arguments.push(option.into());
        return if hotspot::accept(settings, option)? { Ok(()) } else { Err(unknown(option)) };
    };
    let mut as_one_word = option.to_owned();
    match definition.form {
        Form::Flag(apply) => apply(settings),
        Form::Switch(apply) => apply(settings, option.starts_with("-XX:+")),
        Form::Joined(apply) => apply(settings, Value { option, text: rest })?,
        Form::Separate(apply) if !rest.is_empty() => apply(settings, Value { option, text: &rest[1..] })?,
        Form::Separate(apply) => {
            let next = settings.arguments.next()?.map(text);
            let text = &next.ok_or_else(|| Error::new(format!("{option} needs a value"), SEE_HELP))?;
            as_one_word = format!("{}={text}", definition.spellings().next_back().unwrap_or(option));
            apply(settings, Value { option: &format!("{option} {text}"), text })?;
        }
    }
    settings.vm.vm_arguments.extend(definition.is_for_vm.then_some(as_one_word));
    Ok(())
}

/// An option's definition, and what follows its name.
pub fn find(option: &str) -> Option<(&'static Definition, &str)> {
    options::all().find_map(|definition| Some((definition, after_name(definition, option)?)))
}

fn after_name<'a>(definition: &Definition, option: &'a str) -> Option<&'a str> {
    let unsigned = |switch: &'a str| switch.strip_prefix("-XX:")?.strip_prefix(['+', '-']);
    definition.spellings().find_map(|name| match (definition.form, option.strip_prefix(name)) {
        (Form::Switch(_), _) => (unsigned(option) == unsigned(name)).then_some(""),
        (Form::Joined(_), rest) | (_, rest @ Some("")) => rest,
        // On a `#!` line, a space may stand for the `=`.
        (Form::Separate(_), rest) => rest.filter(|rest| name.starts_with("--") && rest.starts_with(['=', ' '])),
        (Form::Flag(_), _) => None,
    })
}

fn launch(settings: Settings, program: Option<String>) -> Result<Launch, Error> {
    let Settings { target, class_path, notices, mut vm, mut jit, mut report, .. } = settings;
    if let Some(flag) = settings.unknown_flag.filter(|_| !settings.ignores_unknown_flags) {
        return Err(unknown(&flag));
    }
    if vm.initial_heap.zip(vm.max_heap).is_some_and(|(initial, max)| initial > max) {
        return Err(Error::new("the initial heap is larger than the maximum heap", "Lower -Xms or raise -Xmx."));
    }
    check_inspection(&jit)?;
    jit.batch |= jit.mode == Mode::Compile || !jit.compile.is_empty();
    // Without another option, `--compile` would have nothing to show.
    jit.print_compilation |=
        !jit.compile.is_empty() && jit.requests().count() + jit.logs().count() == jit.compile.len();

    let nothing_to_run = |what| Err(Error::new(format!("no {what} to run"), SEE_HELP));
    let mut class_path = class_path.as_deref().map(class_path::expand);
    vm.main = match (target, program) {
        (Target::Module(main), _) => Some(Main::Module(main)),
        (Target::Nothing, _) => None,
        (Target::Class, None) if vm.save_snapshot.is_some() || !vm.queries.is_empty() => None,
        (Target::Class, None) => return nothing_to_run("class"),
        (Target::Jar, None) => return nothing_to_run("jar"),
        (Target::Source, None) => return nothing_to_run("source file"),
        (Target::Jar, Some(jar)) => Some(Main::Jar(class_path.insert(entry_point::jar(jar)?).clone())),
        (Target::Source, Some(file)) => Some(Main::Source(file)),
        (Target::Class, Some(file)) if entry_point::is_file_with(".java", &file) => Some(Main::Source(file)),
        (Target::Class, Some(name)) => Some(Main::Class(name)),
    };
    if matches!(vm.main, Some(Main::Source(_))) {
        vm.add_module_option("addmods", "ALL-DEFAULT".into());
    }
    let jdk = Jdk::locate()?;
    match &mut vm.main {
        Some(Main::Class(file)) if file.ends_with(".class") => {
            let root;
            (root, *file) = entry_point::class_file(file, &jdk)?;
            class_path = Some(class_path.map_or(root.clone(), |others| format!("{root}:{others}")));
        }
        Some(Main::Class(name)) => *name = entry_point::class_name(name)?,
        _ => {}
    }
    let default = if matches!(vm.main, Some(Main::Module(_))) { "" } else { "." };
    vm.class_path = class_path.unwrap_or_else(|| default.into());
    if let (Some(_), Some(main)) = (&report.page, &vm.main) {
        report.title = main.name().into();
        let usual = vm.class_path.split(':').chain(USUAL_SOURCE_FOLDERS).map(Into::into);
        report.source_path.extend(usual.chain([jdk.home.join("lib/src.zip")]));
    }
    Ok(Launch { jdk, options: vm, jit, report, notices })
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
