//! Tells the user why an option has shown nothing, and what to do about it.

use std::collections::{BTreeMap, BTreeSet};

use parking_lot::Mutex;

use crate::compiler::dump::printable;
use crate::interpreter::Translation;
use crate::jit::options::{Options, Request};
use crate::jit::pattern::{MethodPattern, loaded_classes};
use crate::jit::{Jit, policy};
use crate::runtime::exceptions::warn;
use crate::runtime::{ClassRef, MethodRef, text};

/// How many methods of one pattern are explained, and how many names are offered for a wrong one.
const MOST_EXPLAINED: usize = 3;
const MOST_OFFERED: usize = 12;

/// The best that has become of each requested method, by its id.
static FATES: Mutex<BTreeMap<u32, (MethodRef, Fate)>> = Mutex::new(BTreeMap::new());

pub enum Fate {
    InlinedInto(MethodRef),
    /// With the reason.
    Refused(String),
    Compiled,
}

pub fn record(method: MethodRef, fate: Fate) {
    let mut fates = FATES.lock();
    if matches!(fate, Fate::Compiled) || !fates.contains_key(&method.id()) {
        fates.insert(method.id(), (method, fate));
    }
}

/// For a run without a JIT.
pub fn report_interpreted(options: &Options) {
    for option in options.requests().map(|request| request.to_string()).chain(options.logs().map(Into::into)) {
        warn(format_args!("{option} shows nothing, because nothing is compiled. Leave out -Xint."));
    }
}

/// Answers whether there was anything to say.
pub fn report(jit: &Jit) -> bool {
    let mut messages: Vec<String> = jit.options.requests().flat_map(|request| explain(jit, request)).collect();
    if let Some(log) = jit.options.logs().next().filter(|_| jit.broker.compilations() == 0 && messages.is_empty()) {
        messages.push(format!("{log} showed nothing, because no method got hot. {}", sooner("CLASS::METHOD")));
    }
    messages.iter().for_each(|message| warn(format_args!("{}", printable(message))));
    !messages.is_empty()
}

fn explain(jit: &Jit, request: Request) -> Vec<String> {
    let fates = FATES.lock();
    let was_shown = |(method, fate): &(MethodRef, Fate)| {
        request.pattern.selects(method)
            && (matches!(fate, Fate::Compiled) || request.sees_inlined() && matches!(fate, Fate::InlinedInto(_)))
    };
    if fates.values().any(was_shown) {
        return Vec::new();
    }
    let mut methods = request.pattern.loaded_methods();
    if methods.is_empty() {
        return vec![format!("{request} matched no method: {}", explain_mismatch(request.pattern))];
    }
    let fate = |method: MethodRef| fates.get(&method.id()).map(|(_, fate)| fate);
    methods.sort_by_key(|&method| std::cmp::Reverse((fate(method).is_some(), calls(method))));
    let explained = methods.iter().take(MOST_EXPLAINED);
    let mut messages: Vec<_> = explained
        .map(|method| format!("{request} showed nothing: {method} {}", why(jit, method, fate(method))))
        .collect();
    if let rest @ 1.. = methods.len() - messages.len() {
        messages.push(format!("{request} matched {rest} more, of which none was compiled."));
    }
    messages
}

fn why(jit: &Jit, method: MethodRef, fate: Option<&Fate>) -> String {
    let word = shell_word(&method.to_string());
    match fate {
        Some(Fate::Refused(reason)) => format!("could not be compiled: {reason}."),
        Some(Fate::InlinedInto(caller)) => format!(
            "was only inlined, into {caller}. Ask for that method, or add -XX:CompileCommand=dontinline,{word}."
        ),
        _ if method.code.is_empty() => "has no bytecode, being native or abstract. Ask for another method.".into(),
        _ if !Translation::is_within_limits(method) => "has too large an operand stack to be compiled.".into(),
        _ if !jit.may_compile(method) => {
            "may not be compiled. Change -XX:CompileOnly or -XX:CompileCommand to allow it.".into()
        }
        _ if calls(method) == 0 => format!("never ran. Compile it without running the program: --compile={word}."),
        _ => format!("never got hot, with {} of {} calls. {}", calls(method), jit.threshold(), sooner(&word)),
    }
}

/// A remedy is pasted into a shell, and names such as `Outer$Inner::<init>` mean something there.
fn shell_word(text: &str) -> String {
    let is_plain = text.chars().all(|letter| letter.is_alphanumeric() || "._:".contains(letter));
    if is_plain { text.into() } else { format!("'{}'", text.replace('\'', r"'\''")) }
}

fn sooner(method: &str) -> String {
    format!("Run it for longer, lower -XX:CompileThreshold=N, or use --compile={method}.")
}

/// With the iterations of loops counted in.
fn calls(method: MethodRef) -> u32 {
    method.translation.get().map_or(0, |_| policy::heat(method))
}

fn explain_mismatch(pattern: &MethodPattern) -> String {
    let classes = loaded_classes();
    let named: Vec<_> = classes.iter().filter(|class| pattern.matches_class(class.name)).collect();
    let methods = || named.iter().flat_map(|class| class.methods);
    let overloads = methods().filter(|method| pattern.matches_method(method.name));
    let overloads = offer(overloads.map(|method| format!("{}{}", text(method.name), text(method.descriptor))));
    // The usual slip is to leave out the package or the outer class.
    let ends_alike = |class: &&ClassRef| {
        let mut starts = (1..class.name.len()).filter(|&start| b"/$".contains(&class.name[start - 1]));
        starts.any(|start| pattern.matches_class(&class.name[start..]))
    };
    // The last dot of `java.util.List` is taken to begin a method's name.
    let whole = pattern.in_java_spelling().replace("::", ".");
    match named[..] {
        _ if !overloads.is_empty() => format!("the descriptor differs. Choose from {overloads}."),
        [class] => format!("{class} declares only {}.", offer(methods().map(|method| text(method.name).into()))),
        [_, ..] => "no loaded class of that name declares it. Check the method's name.".into(),
        [] if classes.iter().any(|class| class.to_string() == whole) => format!("for a class, write {whole}::*."),
        [] => match offer(classes.iter().filter(ends_alike).map(ToString::to_string)) {
            names if names.is_empty() => "no such class was loaded. Check its name, with its package.".into(),
            names => format!("no such class was loaded. Give its full name: {names}."),
        },
    }
}

fn offer(names: impl Iterator<Item = String>) -> String {
    let names = BTreeSet::from_iter(names);
    let more = if names.len() > MOST_OFFERED { " and others" } else { "" };
    Vec::from_iter(names.into_iter().take(MOST_OFFERED)).join(", ") + more
}
