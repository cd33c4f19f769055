//! `--explain`: the compiler's remarks and the failed speculations, by source line, printed at exit.

use std::collections::BTreeSet;
use std::fmt::{self, Write};

use parking_lot::Mutex;
use rustc_hash::FxHashMap;

use super::Options;
use super::broker::Task;
use super::host::method_of;
use crate::classfile::bytecode::Bci;
use crate::compiler::code::DeoptReason;
use crate::compiler::dump::{printable, times};
use crate::compiler::remarks::{Remark, Verdict};
use crate::interpreter::profile::Event;
use crate::runtime::{MethodRef, text};

/// From this many compilations of one method on, their number is itself the news.
const MANY_COMPILATIONS: u32 = 3;

/// An instruction, then the calls that it was inlined at.
type Positions = Vec<(MethodRef, Bci)>;

#[derive(Default)]
pub struct Explanation(Mutex<Records>);

#[derive(Default)]
struct Records {
    /// The remarks of the latest compilation of each method, and of the latest of one of its loops.
    remarks: FxHashMap<(u32, bool), Vec<Remark>>,
    /// How often each method has been compiled.
    compilations: FxHashMap<u32, (MethodRef, u32)>,
    /// Each failure with its count, by method and instruction.
    failures: FxHashMap<(u32, Bci, Event), (Positions, u64)>,
}

impl Explanation {
    pub fn compiled(&self, task: &Task, remarks: Vec<Remark>) {
        let mut records = self.0.lock();
        records.remarks.insert((task.method.id(), task.osr.is_some()), remarks);
        records.compilations.entry(task.method.id()).or_insert((task.method, 0)).1 += 1;
    }

    pub fn failed(&self, positions: Positions, event: Event) {
        let key = (positions[0].0.id(), positions[0].1, event);
        self.0.lock().failures.entry(key).or_insert((positions, 0)).1 += 1;
    }

    pub fn render(&self, options: &Options) -> String {
        let records = self.0.lock();
        let mut lines = BTreeSet::new();
        let mut add = |positions: &[(MethodRef, Bci)], label, text: String| {
            lines.extend(Line::new(options, positions, label, text))
        };
        for remark in records.remarks.values().flatten() {
            let positions: Positions = remark.positions.iter().map(|&(method, bci)| (method_of(method), bci)).collect();
            add(
                &positions,
                if remark.verdict == Verdict::Missed { "missed" } else { "optimized" },
                remark.text.clone(),
            );
        }
        for (&(_, _, event), (positions, count)) in &records.failures {
            add(positions, "deoptimized", format!("{}: {}", times(*count), cause(event)));
        }
        for &(method, count) in records.compilations.values().filter(|compiled| compiled.1 >= MANY_COMPILATIONS) {
            add(&[(method, 0)], "compiled", format!("{method}, {count} times in all"));
        }
        // What holds for a method itself need not be said again for each place where it is inlined.
        let mut lines = Vec::from_iter(lines);
        lines.dedup_by(|line, first| {
            first.inlined_into.is_none() && Line { inlined_into: None, ..line.clone() } == *first
        });
        lines.iter().map(|line| printable(&line.to_string()) + "\n").collect()
    }
}

#[derive(Clone, PartialEq, Eq, PartialOrd, Ord)]
struct Line {
    file: String,
    number: u16,
    label: &'static str,
    text: String,
    /// The compiled method, if that is another one.
    inlined_into: Option<String>,
}

impl fmt::Display for Line {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        let Line { file, number, label, text, inlined_into } = self;
        write!(out, "{file}:{number}: {label}: {text}")?;
        inlined_into.iter().try_for_each(|caller| write!(out, " [where inlined into {caller}]"))
    }
}

impl Line {
    /// Places a remark in the innermost method that the user has asked about, if there is one.
    fn new(options: &Options, positions: &[(MethodRef, Bci)], label: &'static str, mut text: String) -> Option<Line> {
        let is_wanted = |(method, _): &(MethodRef, Bci)| options.explain.iter().any(|pattern| pattern.selects(method));
        let (method, bci) = positions[positions.iter().position(is_wanted)?];
        let (innermost, compiled) = (positions[0].0, positions[positions.len() - 1].0);
        if innermost != method {
            let _ = write!(text, " [in {innermost}]");
        }
        let inlined_into = (compiled != method).then(|| compiled.to_string());
        Some(Line {
            file: source_file(method),
            number: method.line_number(bci).unwrap_or(0),
            label,
            text,
            inlined_into,
        })
    }
}

/// The class's name stands in where it was compiled without debugging information.
fn source_file(method: MethodRef) -> String {
    let class = method.holder();
    class.source_file().map_or_else(|| class.to_string(), |name| text(name).into())
}

/// Why compiled code had to leave to the interpreter.
pub fn cause(event: Event) -> &'static str {
    let Event::Failure(reason) = event else { return "an exception came through a call that had never thrown one" };
    match DeoptReason::from_repr(reason).expect("only the JIT records failures") {
        DeoptReason::NullCheck => "a value that had never been null was null",
        DeoptReason::BoundsCheck => "an index was out of bounds for the first time",
        DeoptReason::ClassCast => "a cast failed for the first time",
        DeoptReason::ArrayStore => "an array was given an element of the wrong class for the first time",
        DeoptReason::DivisionByZero => "a divisor was zero for the first time",
        DeoptReason::NegativeArraySize => "an array's length was negative for the first time",
        DeoptReason::Unreached => "a branch went a way that it had never gone, for which there was no code",
        DeoptReason::TypeProfile => "an object had a class that had never been seen here",
        DeoptReason::Unresolved => "this code had never run, and names a class or call site that was not yet linked",
        DeoptReason::Uninitialized => "a class that this code needs was not yet initialized",
        DeoptReason::LockOrder => "this code releases locks out of order",
        DeoptReason::Linkage => "this code throws a linkage error",
        DeoptReason::Intrinsic => "an intrinsic met a rare case that it leaves to the method itself",
        DeoptReason::HoistedGuard => "a check that had been moved to before its loop failed there",
        DeoptReason::LoopLimit => "the loop's counter could overflow",
        DeoptReason::Stress => "--stress=deopt asked for it",
    }
}
