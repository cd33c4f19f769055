//! The options, written out for people and for shells.

use std::fmt::Write;

use super::VERSION;
use super::options::{self, Definition, Form, SECTIONS};

const SUMMARY: &str = env!("CARGO_PKG_DESCRIPTION");
const USAGES: [(&str, &str); 5] = [
    ("Demo.class", "run a class file, from any folder"),
    ("com.example.Main", "run a class on the class path"),
    ("-jar app.jar", "run a jar"),
    ("-m MODULE[/CLASS]", "run a module"),
    ("Demo.java", "compile a source file in memory, and run it"),
];
const NOTES: [&str; 4] = [
    "The class library is that of the JDK in JAVA_HOME, else of the java on PATH.",
    "Options also come from @FILE, JAVA_TOOL_OPTIONS, JDK_JAVA_OPTIONS and _JAVA_OPTIONS.",
    "A PATTERN reads Demo::workload, java/util/*.get* or Demo::add(II)I.",
    "HotSpot's options that tune a collector or a compiler are accepted and have no effect.",
];
const COLUMN: usize = 36;

#[derive(Clone, Copy, strum::EnumString, strum::VariantNames)]
#[strum(serialize_all = "lowercase")]
pub enum Shell {
    Bash,
    Fish,
    Zsh,
}

/// A spelling up to where its value starts, as a shell completes it.
fn stem(option: &Definition, spelling: &str) -> String {
    let takes_equals = matches!(option.form, Form::Separate(_)) && spelling.starts_with("--");
    format!("{spelling}{}", if takes_equals { "=" } else { "" })
}

/// Every spelling, with the value wherever it must be joined, and else after the last.
fn synopsis(option: &Definition) -> String {
    let value = option.placeholder;
    match (option.form, Vec::from_iter(option.spellings()).as_slice()) {
        (Form::Separate(_), [only]) => stem(option, only) + value,
        (Form::Separate(_), spellings) => format!("{} {value}", spellings.join(", ")),
        (_, spellings) => spellings.iter().map(|name| format!("{name}{value}")).collect::<Vec<_>>().join(", "),
    }
}

pub fn help() -> String {
    let mut text = String::new();
    for (index, (program, effect)) in USAGES.iter().enumerate() {
        let (label, words) = (if index == 0 { "Usage:" } else { "" }, format!("{program} [args...]"));
        _ = writeln!(text, "{label:6} jitvm [options] {words:28} {effect}");
    }
    for section in SECTIONS {
        _ = writeln!(text, "\n{}:", section.title);
        for option in section.options {
            let synopsis = synopsis(option);
            let gap = if synopsis.len() < COLUMN { String::new() } else { format!("\n  {:COLUMN$}", "") };
            _ = writeln!(text, "  {synopsis:COLUMN$}{gap}{}", option.help);
        }
    }
    format!("{text}\n{}\n", NOTES.join("\n"))
}

/// The manual page, in roff.
pub fn page() -> String {
    let plain = |text: &str| text.replace('-', "\\-");
    let mut text = format!(".TH JITVM 1 \"\" \"{VERSION}\"\n.SH NAME\njitvm \\- {SUMMARY}\n.SH SYNOPSIS\n");
    for (program, effect) in USAGES {
        _ = writeln!(text, ".TP\n\\fBjitvm\\fR [options] {} [args...]\n{effect}", plain(program));
    }
    _ = writeln!(text, ".SH DESCRIPTION\n{}\n.SH OPTIONS", NOTES.join("\n.PP\n"));
    for section in SECTIONS {
        _ = writeln!(text, ".SS {}", section.title);
        for option in section.options {
            _ = writeln!(text, ".TP\n.B {}\n{}", plain(&synopsis(option)), plain(option.help));
        }
    }
    text
}

/// Options are completed from the table. Anything else is completed as a file.
pub fn completions(shell: Shell) -> String {
    let stems = || options::all().flat_map(|option| option.spellings().map(|name| (stem(option, name), option.help)));
    let quoted = |text: String| format!("'{}'", text.replace('\'', "'\\''"));
    let list = |entry: fn(&str, &str) -> String| {
        stems().map(|(stem, help)| quoted(entry(&stem, help))).collect::<Vec<_>>().join(" \\\n    ")
    };
    let (script, options) = match shell {
        Shell::Bash => (include_str!("completions/jitvm.bash"), list(|stem, _| stem.into())),
        Shell::Fish => (include_str!("completions/jitvm.fish"), list(|stem, help| format!("{stem}\t{help}"))),
        Shell::Zsh => {
            (include_str!("completions/jitvm.zsh"), list(|stem, help| format!("{}:{help}", stem.replace(':', "\\:"))))
        }
    };
    script.replace("OPTIONS", &options)
}
