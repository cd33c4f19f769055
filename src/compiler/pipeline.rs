//! The table of phases, and the driver that runs it.

use std::fmt;
use std::time::Duration;

use super::code::{CompiledCode, Request};
use super::host::Host;
use super::ir::Graph;
use super::schedule::Schedule;

#[derive(Clone, Debug, Default)]
pub struct Options {
    /// Whether to check the graph after each phase.
    pub verify: bool,
    pub disabled_phases: Vec<String>,
}

/// Why a method was not compiled.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Bailout(pub String);

impl fmt::Display for Bailout {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        out.write_str(&self.0)
    }
}

/// What a phase left behind.
pub struct PhaseReport<'a> {
    pub name: &'static str,
    pub time: Duration,
    pub graph: &'a Graph<'a>,
    /// Once there is one.
    pub schedule: Option<&'a Schedule>,
}

/// Watches a compilation. `()` watches nothing.
pub trait Observer {
    fn after_phase(&mut self, _report: &PhaseReport) {}
}

impl Observer for () {}

pub fn compile(_: &dyn Host, _: Request, _: &Options, _: &mut dyn Observer) -> Result<CompiledCode, Bailout> {
    Err(Bailout("the pipeline has no phases".into()))
}
