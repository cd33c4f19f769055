//! What the options have asked for so far, and the longer ways in which they change it.

use super::arguments::Arguments;
use super::values::Value;
use super::{Error, hotspot};
use crate::jdk::options::Query;
use crate::jit::options::{Action, CompileCommand, Mode};
use crate::{compiler, jdk, jit, report};

type Applied = Result<(), Error>;

#[derive(Default)]
pub struct Settings {
    /// The words that are still to be read.
    pub arguments: Arguments,
    pub target: Target,
    pub class_path: Option<String>,
    /// A text to print in place of starting the VM.
    pub answer: Option<String>,
    pub notices: Vec<String>,
    /// The first `-XX:` flag that is not known. It is an error unless another flag, earlier or later, says otherwise.
    pub unknown_flag: Option<String>,
    pub ignores_unknown_flags: bool,
    pub vm: jdk::Options,
    pub jit: jit::Options,
    pub report: report::Options,
}

/// What is to be run.
#[derive(Default, PartialEq)]
pub enum Target {
    /// The first word that is no option: a class, or a file by its ending.
    #[default]
    Class,
    Jar,
    Source,
    Module(String),
    /// The VM only answers queries.
    Nothing,
}

impl Settings {
    pub fn set_class_path(&mut self, path: Value) -> Applied {
        self.class_path = Some(path.text.into());
        Ok(())
    }

    pub fn run_module(&mut self, main: Value) -> Applied {
        self.target = Target::Module(main.name()?);
        self.set_property("jdk.module.main", main.part(main.text.split('/').next().unwrap_or_default()))
    }

    pub fn run_source(&mut self, release: Value) -> Applied {
        self.target = Target::Source;
        // The kernel passes all the options on a `#!` line as one word.
        let (number, options) = release.text.split_once(char::is_whitespace).unwrap_or((release.text, ""));
        self.arguments.insert_text(options.as_bytes());
        self.set_property("jdk.internal.javac.source", release.part(number))
    }

    pub fn ask(&mut self, query: Query) {
        self.vm.queries.push(query);
    }

    pub fn ask_and_exit(&mut self, query: Query) {
        self.target = Target::Nothing;
        self.ask(query);
    }

    /// The JDK does it as it boots.
    pub fn validate_modules(&mut self) {
        self.target = Target::Nothing;
        self.vm.properties.push(("jdk.module.validation".into(), "true".into()));
    }

    pub fn show_settings(&mut self, kind: Value) -> Applied {
        self.ask(Query::Settings(kind.option.into()));
        Ok(())
    }

    pub fn define_property(&mut self, definition: Value) -> Applied {
        match definition.text.split_once('=').unwrap_or((definition.text, "")) {
            ("java.class.path", path) => self.class_path = Some(path.into()),
            (name, value) => self.vm.properties.push((name.into(), value.into())),
        }
        self.notices.extend(hotspot::warning(definition.option));
        Ok(())
    }

    pub fn set_property(&mut self, name: &str, value: Value) -> Applied {
        self.vm.properties.push((name.into(), value.name()?));
        Ok(())
    }

    pub fn add_module_option(&mut self, kind: &str, value: Value) -> Applied {
        value.name().map(|value| self.vm.add_module_option(kind, value))
    }

    pub fn append_to_boot_path(&mut self, path: Value) -> Applied {
        let earlier = self.vm.property(jdk::options::BOOT_PATH).into_iter();
        let joined = earlier.chain([path.text]).collect::<Vec<_>>().join(":");
        self.set_property(jdk::options::BOOT_PATH, path.part(&joined))
    }

    pub fn assertions(&mut self, scope: Value, enabled: bool) -> Applied {
        let scope = scope.text.replace('/', ".");
        match scope.strip_suffix("...") {
            Some(package) => self.vm.assertions.packages.push((package.into(), enabled)),
            None => self.vm.assertions.classes.push((scope, enabled)),
        }
        Ok(())
    }

    pub fn stop_at_level(&mut self, level: Value) -> Applied {
        if level.number::<u8>()? == 0 {
            self.jit.mode = Mode::Interpret;
        }
        Ok(())
    }

    pub fn compile_command(&mut self, value: Value) -> Applied {
        let (name, pattern) = value.text.split_once([',', ' ']).unwrap_or((value.text, ""));
        match Action::ALL.into_iter().find(|action| name.eq_ignore_ascii_case(action.name())) {
            Some(action) => return self.add_command(action, value.part(pattern)),
            None if name.eq_ignore_ascii_case("quiet") => self.jit.quiet = true,
            // A hint, which scripts carry as they do HotSpot's other tuning.
            None if name.eq_ignore_ascii_case("inline") => {}
            None => {
                let commands = Action::ALL.map(Action::name).join(", ");
                return Err(value.invalid(format!("The commands are {commands} and quiet.")));
            }
        }
        Ok(())
    }

    pub fn add_command(&mut self, action: Action, pattern: Value) -> Applied {
        self.jit.commands.push(CompileCommand { action, pattern: pattern.pattern()? });
        Ok(())
    }

    pub fn add_source_path(&mut self, value: Value) -> Applied {
        for root in std::env::split_paths(&value.name()?) {
            if !root.exists() {
                return Err(value.invalid("Name folders or archives that exist, with colons between them."));
            }
            self.report.source_path.push(root);
        }
        Ok(())
    }

    pub fn disable_phases(&mut self, names: Value) -> Applied {
        let known = Vec::from_iter(compiler::optional_phases());
        names.choices("phases that can be left out", &known).map(|names| self.jit.disabled_phases.extend(names))
    }

    pub fn dump_phases(&mut self, names: Value) -> Applied {
        let known = Vec::from_iter(compiler::phase_names().chain(["all"]));
        names.choices("phases", &known).map(|names| self.jit.dump_phases.extend(names))
    }

    pub fn dump_formats(&mut self, names: Value) -> Applied {
        names.list().try_for_each(|name| name.variant("formats").map(|format| self.jit.dump_formats.push(format)))
    }

    pub fn stress(&mut self, kinds: Value) -> Applied {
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
