//! `-XX:+PrintCompilation`, in HotSpot's columns.

use std::fmt::{self, Arguments};
use std::io::Write;
use std::sync::Once;

use super::broker::Task;
use super::jit;
use super::options::Mode;
use crate::compiler::code::Tier;
use crate::compiler::dump::printable;
use crate::runtime::exceptions::warn;

/// HotSpot's numbers for code that profiles and for optimized code.
fn level(tier: Tier) -> u32 {
    match tier {
        Tier::Economy => 3,
        Tier::Optimizing => 4,
    }
}

/// Writes a line to standard output at once. A reader that has gone away is no reason to stop the program.
pub fn line(text: Arguments) {
    static COMPLAINT: Once = Once::new();
    if let Err(error) = std::io::stdout().write_all(format!("{text}\n").as_bytes()) {
        COMPLAINT.call_once(|| warn(format_args!("cannot write the compiler's log: {error}. The program goes on.")));
    }
}

/// Logs that a compilation begins, or with a remark what became of it.
pub fn compilation(task: &Task, remark: &str) {
    if jit().options.print_compilation {
        line(format_args!("{}", heading(task, remark)));
    }
}

pub fn heading(task: &Task, remark: &str) -> String {
    let (jit, Task { id, method, osr, tier, .. }) = (jit(), task);
    let is_blocking = remark.is_empty() && (jit.options.batch || jit.options.mode == Mode::Compile);
    let flags =
        [(osr.is_some(), '%'), (method.is_synchronized(), 's'), (!method.handlers.is_empty(), '!'), (is_blocking, 'b')];
    let flags: String = flags.iter().map(|&(is_set, letter)| if is_set { letter } else { ' ' }).collect();
    let (milliseconds, size) = (jit.started.elapsed().as_millis(), method.code.len());
    let remark = if remark.is_empty() { String::new() } else { format!("   {}", printable(remark)) };
    format!("{milliseconds:7} {id:4} {flags:5} {}       {task} ({size} bytes){remark}", level(*tier))
}

/// As in `Demo::main @ 2`, with the place where an on-stack replacement enters. `{:#}` also marks economy code.
impl fmt::Display for Task {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        out.write_str(&printable(&self.method.to_string()))?;
        if self.tier == Tier::Economy && out.alternate() {
            out.write_str(" [economy]")?;
        }
        self.osr.map_or(Ok(()), |osr| write!(out, " @ {}", osr.bci))
    }
}
