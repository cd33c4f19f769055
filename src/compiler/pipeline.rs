//! The table of phases, and the driver that runs it.

use std::fmt;
use std::time::{Duration, Instant};

use super::backend::{self, Cpu, Generated, Settings};
use super::code::{CompiledCode, Request};
use super::host::Host;
use super::ir::{self, Graph};
use super::parser::{self, Methods};
use super::phases::{
    barriers, boxes, canonicalize, conditional_elimination, conditional_moves, dead_code, dead_stores, escape, inline,
    jump_threading, lock_coarsening, loops, lower, read_elimination, stress,
};
use super::remarks::{self, Remark};
use super::schedule::Schedule;

/// The phases in order. The driver canonicalizes after each that changes the graph.
const PHASES: &[Phase] = &[
    Phase::required("parse", Run::WithMethods(parser::parse)),
    Phase::optional("inline", Run::WithMethods(inline::run)),
    Phase::optional("jump-threading", Run::OnGraph(jump_threading::run)),
    // Equal loads must be one node before their checks can be seen to be the same.
    Phase::optional("read-elimination", Run::OnGraph(read_elimination::run)),
    Phase::optional("conditional-elimination", Run::OnGraph(conditional_elimination::run)),
    // With a constant counter, the indices of small arrays are constants too, as escape analysis needs.
    Phase::optional("full-unroll", Run::OnGraph(loops::unroll::fully)),
    Phase::optional("escape-analysis", Run::OnGraph(escape::run)),
    Phase::optional("read-elimination", Run::Again(read_elimination::run)),
    Phase::optional("conditional-elimination", Run::Again(conditional_elimination::run)),
    Phase::optional("dead-stores", Run::OnGraph(dead_stores::run)),
    Phase::optional("lock-coarsening", Run::OnGraph(lock_coarsening::run)),
    // The loop phases that follow all look for what this one has made invariant.
    Phase::optional("hoist", Run::OnGraph(loops::hoist::run)),
    Phase::optional("unswitch", Run::OnGraph(loops::unswitch::run)),
    Phase::optional("hoist", Run::Again(loops::hoist::run)),
    Phase::optional("range-check-elimination", Run::OnGraph(loops::range_checks::run)),
    // After the phases that move guards to a loop's entry, for which a peeled loop has no state.
    Phase::optional("peel", Run::OnGraph(loops::peel::run)),
    Phase::optional("conditional-elimination", Run::Again(conditional_elimination::run)),
    Phase::optional("vectorize", Run::WithVectors(loops::vectorize::run)),
    // Remarks are read off the graph here: later phases would only hide what they are about.
    Phase::required("expand-boxes", Run::AfterRemarks(boxes::run)),
    Phase::optional("conditional-moves", Run::OnGraph(conditional_moves::run)),
    Phase::optional("strength-reduction", Run::OnGraph(loops::strength::run)),
    Phase::optional("partial-unroll", Run::OnGraph(loops::unroll::partially)),
    // Copies of a loop's body often load what the one before has stored.
    Phase::optional("read-elimination", Run::Again(read_elimination::run)),
    // Before lowering, which hides the base of an array access.
    Phase::optional("barrier-elimination", Run::OnGraph(barriers::run)),
    Phase::required("lower", Run::OnGraph(lower::run)),
    Phase::required("stress", Run::UnderStress(stress::run)),
    Phase::required("dead-code", Run::OnGraph(dead_code::run)),
    Phase::required("schedule", Run::Schedule),
    Phase::required("generate-code", Run::Generate),
];

struct Phase {
    name: &'static str,
    is_optional: bool,
    run: Run,
}

enum Run {
    OnGraph(fn(&mut Graph)),
    /// Only if the graph has grown since the phase of this name last ran.
    Again(fn(&mut Graph)),
    /// Only if the processor has AVX2.
    WithVectors(fn(&mut Graph)),
    AfterRemarks(fn(&mut Graph)),
    WithMethods(for<'h> fn(&mut Graph<'h>, &Methods<'h>) -> Result<(), Bailout>),
    /// Only with the address of [`Host::stress_countdown`].
    UnderStress(fn(&mut Graph, i32)),
    Schedule,
    Generate,
}

impl Phase {
    const fn required(name: &'static str, run: Run) -> Phase {
        Phase { name, is_optional: false, run }
    }

    const fn optional(name: &'static str, run: Run) -> Phase {
        Phase { name, is_optional: true, run }
    }
}

/// Each name that an [`Observer`] may hear, once.
pub fn phase_names() -> impl Iterator<Item = &'static str> {
    let is_first = |&(index, phase): &(usize, &Phase)| PHASES[..index].iter().all(|earlier| earlier.name != phase.name);
    PHASES.iter().enumerate().filter(is_first).map(|(_, phase)| phase.name)
}

/// The names that [`Options::disabled_phases`] may hold.
pub fn optional_phases() -> impl Iterator<Item = &'static str> {
    PHASES.iter().filter(|phase| phase.is_optional && !matches!(phase.run, Run::Again(_))).map(|phase| phase.name)
}

#[derive(Clone, Debug, Default)]
pub struct Options {
    /// Whether to check the graph after each phase.
    pub verify: bool,
    pub disabled_phases: Vec<String>,
    pub cpu: Cpu,
}

impl Options {
    fn disables(&self, name: &str) -> bool {
        self.disabled_phases.iter().any(|disabled| disabled == name)
    }
}

/// Why a method was not compiled.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Bailout(pub String);

impl From<&'static str> for Bailout {
    fn from(reason: &'static str) -> Bailout {
        Bailout(reason.into())
    }
}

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
    /// After the last phase.
    pub generated: Option<&'a Generated>,
}

/// Watches a compilation. `()` watches nothing.
pub trait Observer {
    fn after_phase(&mut self, _report: &PhaseReport) {}

    fn wants_remarks(&self) -> bool {
        false
    }

    fn remarks(&mut self, _remarks: Vec<Remark>) {}

    /// Whether it needs [`Generated::origins`], as for a listing.
    fn wants_origins(&self) -> bool {
        false
    }
}

impl Observer for () {}

pub fn compile(
    host: &dyn Host,
    request: Request,
    options: &Options,
    observer: &mut dyn Observer,
) -> Result<CompiledCode, Bailout> {
    let mut graph = Graph::new(host, request);
    graph.findings = observer.wants_remarks().then(Vec::new);
    let methods = Methods::new(host, !options.disables("inline"));
    let settings = Settings { cpu: options.cpu, verify: options.verify, records_origins: observer.wants_origins() };
    let (mut schedule, mut generated, mut sizes) = (None, None, Vec::with_capacity(PHASES.len()));
    for phase in PHASES.iter().filter(|phase| !(phase.is_optional && options.disables(phase.name))) {
        let start = Instant::now();
        match phase.run {
            Run::Again(_) if sizes.contains(&(phase.name, graph.id_limit())) => continue,
            Run::WithVectors(_) if !options.cpu.avx2 => continue,
            Run::OnGraph(run) | Run::Again(run) | Run::WithVectors(run) => run(&mut graph),
            Run::AfterRemarks(run) => {
                if graph.findings.is_some() {
                    observer.remarks(remarks::collect(&mut graph));
                }
                run(&mut graph);
            }
            Run::WithMethods(run) => run(&mut graph, &methods)?,
            Run::UnderStress(run) => match host.stress_countdown() {
                Some(countdown) => run(&mut graph, countdown),
                None => continue,
            },
            Run::Schedule => schedule.insert(Schedule::new(&graph)).drop_anchors(&mut graph),
            Run::Generate => {
                generated = schedule.as_ref().map(|at| backend::generate(&graph, at, settings)).transpose()?
            }
        }
        if schedule.is_none() {
            canonicalize::run(&mut graph);
        }
        let (name, time) = (phase.name, start.elapsed());
        sizes.push((name, graph.id_limit()));
        observer.after_phase(&PhaseReport {
            name,
            time,
            graph: &graph,
            schedule: schedule.as_ref(),
            generated: generated.as_ref(),
        });
        if options.verify && generated.is_none() {
            ir::verify(&graph).map_err(|fault| Bailout(format!("internal error: after {name}, {fault}")))?;
        }
    }
    Ok(generated.expect("the last phase generates code").code)
}
