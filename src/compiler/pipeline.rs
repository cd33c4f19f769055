//! The table of phases, and the driver that runs it.

use std::fmt;
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::time::{Duration, Instant};

use super::backend::{self, Cpu, Generated, Settings};
use super::code::{CompiledCode, Request, Tier};
use super::host::Host;
use super::ir::{self, Finding, Graph, OutOfRoom};
use super::parser::{self, Methods};
use super::phases::{
    allocation_merging, barriers, boxes, canonicalize, conditional_elimination, conditional_moves, conditional_stores,
    dead_code, dead_stores, escape, inline, jump_threading, lock_coarsening, loops, lower, merge_checks,
    read_elimination, short_copies, stress, tail_duplication,
};
use super::remarks::{self, Remark};
use super::schedule::Schedule;

/// The phases in order. The driver canonicalizes after each that changes the graph. The economy tier runs only those
/// that are required.
const PHASES: &[Phase] = &[
    Phase::required("parse", Run::WithMethods(parser::parse)),
    Phase::optional("inline", Run::WithMethods(inline::run)),
    Phase::optional("jump-threading", Run::OnGraph(jump_threading::run)),
    // Equal loads must be one node before their checks can be seen to be the same.
    Phase::optional("read-elimination", Run::OnGraph(read_elimination::run)),
    Phase::optional("conditional-elimination", Run::OnGraph(conditional_elimination::run)),
    Phase::optional("tail-duplication", Run::OnGraph(tail_duplication::run)),
    // With a constant counter, the indices of small arrays are constants too, as escape analysis needs.
    Phase::for_loops("full-unroll", Run::OnGraph(loops::unroll::fully)),
    Phase::optional("escape-analysis", Run::OnGraph(escape::run)),
    Phase::optional("read-elimination", Run::Again(read_elimination::run)),
    Phase::optional("conditional-elimination", Run::Again(conditional_elimination::run)),
    Phase::optional("dead-stores", Run::OnGraph(dead_stores::run)),
    Phase::optional("lock-coarsening", Run::OnGraph(lock_coarsening::run)),
    Phase::optional("short-copies", Run::OnGraph(short_copies::run)),
    // The loop phases that follow all look for what this one has made invariant.
    Phase::for_loops("hoist", Run::OnGraph(loops::hoist::run)),
    Phase::for_loops("unswitch", Run::OnGraph(loops::unswitch::run)),
    Phase::for_loops("unroll-and-jam", Run::OnGraph(loops::jam::run)),
    Phase::for_loops("hoist", Run::Again(loops::hoist::run)),
    // Before range checks and vectors, for which it turns fields into counters and reductions.
    Phase::for_loops("shorten-recurrences", Run::OnGraph(loops::recurrences::run)),
    Phase::for_loops("range-check-elimination", Run::OnGraph(loops::range_checks::run)),
    // After the phases that move guards to a loop's entry, for which a peeled loop has no state.
    Phase::for_loops("peel", Run::OnGraph(loops::peel::run)),
    Phase::optional("conditional-elimination", Run::Again(conditional_elimination::run)),
    Phase::for_loops("vectorize", Run::WithVectors(loops::vectorize::run)),
    // Remarks are read off the graph here: later phases would only hide what they are about.
    Phase::required("expand-boxes", Run::AfterRemarks(boxes::run)),
    Phase::optional("merge-checks", Run::OnGraph(merge_checks::run)),
    Phase::optional("conditional-moves", Run::OnGraph(conditional_moves::run)),
    Phase::for_loops("strength-reduction", Run::OnGraph(loops::strength::run)),
    Phase::for_loops("partial-unroll", Run::OnGraph(loops::unroll::partially)),
    // Copies of a loop's body often load, or overwrite, what the one before has stored.
    Phase::optional("read-elimination", Run::Again(read_elimination::run)),
    Phase::optional("dead-stores", Run::Again(dead_stores::run)),
    Phase::optional("lock-coarsening", Run::Again(lock_coarsening::run)),
    // Fewer sites leave more objects new, for the next phase.
    Phase::optional("allocation-merging", Run::OnGraph(allocation_merging::run)),
    // Before lowering, which hides the base of an array access.
    Phase::optional("barrier-elimination", Run::OnGraph(barriers::run)),
    Phase::optional("conditional-stores", Run::OnGraph(conditional_stores::run)),
    Phase::required("lower", Run::OnGraph(lower::run)),
    Phase::required("stress", Run::UnderStress(stress::run)),
    Phase::required("dead-code", Run::OnGraph(dead_code::run)),
    Phase::required("schedule", Run::Schedule),
    Phase::required("generate-code", Run::Generate),
];

/// A compilation that makes more nodes and inputs than this, or takes longer, starts over without the optional phases.
const MOST_ROOM: usize = 4_000_000;
const MOST_TIME: Duration = Duration::from_secs(2);

struct Phase {
    name: &'static str,
    is_optional: bool,
    /// Most graphs have no loop, and are spared the analysis that such a phase begins with.
    is_about_loops: bool,
    run: Run,
}

enum Run {
    OnGraph(fn(&mut Graph)),
    /// Only if the graph has grown since the phase of this name last ran.
    Again(fn(&mut Graph)),
    /// Only if the processor has them.
    WithVectors(fn(&mut Graph, ir::kernel::Level)),
    AfterRemarks(fn(&mut Graph)),
    WithMethods(for<'h> fn(&mut Graph<'h>, &Methods<'h>) -> Result<(), Bailout>),
    /// Only with the address of [`Host::stress_countdown`].
    UnderStress(fn(&mut Graph, i32)),
    Schedule,
    Generate,
}

impl Phase {
    const fn required(name: &'static str, run: Run) -> Phase {
        Phase { name, is_optional: false, is_about_loops: false, run }
    }

    const fn optional(name: &'static str, run: Run) -> Phase {
        Phase { name, is_optional: true, is_about_loops: false, run }
    }

    const fn for_loops(name: &'static str, run: Run) -> Phase {
        Phase { is_about_loops: true, ..Phase::optional(name, run) }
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

/// What a method has that the compiler does not handle.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Bailout(pub String);

impl From<&'static str> for Bailout {
    fn from(reason: &'static str) -> Bailout {
        Bailout(reason.into())
    }
}

/// Why a method was not compiled.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Error {
    Bailout(Bailout),
    OverBudget,
    /// The compiler is at fault: this phase has panicked, or has left a graph that is not well formed.
    Fault {
        phase: &'static str,
        message: String,
    },
}

impl From<Bailout> for Error {
    fn from(bailout: Bailout) -> Error {
        Error::Bailout(bailout)
    }
}

impl fmt::Display for Error {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        match self {
            Error::Bailout(Bailout(reason)) => out.write_str(reason),
            Error::OverBudget => out.write_str("the method is too large"),
            Error::Fault { phase, message } => write!(out, "internal error in the phase {phase}: {message}"),
        }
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
) -> Result<CompiledCode, Error> {
    let mut attempt = |effort| {
        let mut graph = Graph::new(host, request);
        (graph.room, graph.findings) = (MOST_ROOM, observer.wants_remarks().then(Vec::new));
        let is_retry = effort == Effort::Least && request.tier == Tier::Optimizing;
        if is_retry {
            graph.note(graph.origin, Finding::OverBudget);
        }
        let methods = Methods::new(host, !(is_retry || options.disables("inline")));
        catch_faults(|phase| run_phases(&mut graph, Some(&methods), effort, options, observer, phase))
    };
    let outcome = match request.tier {
        Tier::Economy => attempt(Effort::Least),
        Tier::Optimizing => match attempt(Effort::Within(MOST_TIME)) {
            Err(Error::OverBudget) => attempt(Effort::Least),
            outcome => outcome,
        },
    };
    outcome.map(|(_, generated)| generated.code)
}

#[derive(Clone, Copy, PartialEq, Eq)]
enum Effort {
    /// Only the required phases.
    Least,
    /// All phases, if they take no longer than this together.
    Within(Duration),
}

/// Compiles a graph that was built by hand, and records what a listing needs.
pub fn compile_graph(graph: &mut Graph, options: &Options) -> Result<(Schedule, Generated), Error> {
    struct ForListing;
    impl Observer for ForListing {
        fn wants_origins(&self) -> bool {
            true
        }
    }
    canonicalize::run(graph);
    catch_faults(|phase| run_phases(graph, None, Effort::Within(Duration::MAX), options, &mut ForListing, phase))
}

/// Turns a panic into an error. `work` keeps the name of the running phase in its argument.
fn catch_faults<T>(work: impl FnOnce(&mut &'static str) -> Result<T, Error>) -> Result<T, Error> {
    let mut phase = PHASES[0].name;
    catch_unwind(AssertUnwindSafe(|| work(&mut phase))).unwrap_or_else(|panic| {
        if panic.is::<OutOfRoom>() {
            return Err(Error::OverBudget);
        }
        let message = panic.downcast_ref::<String>().map(String::as_str).or(panic.downcast_ref().copied());
        Err(Error::Fault { phase, message: message.unwrap_or("a panic").into() })
    })
}

/// Without `methods`, the phases that read bytecode are left out.
fn run_phases<'h>(
    graph: &mut Graph<'h>,
    methods: Option<&Methods<'h>>,
    effort: Effort,
    options: &Options,
    observer: &mut dyn Observer,
    current: &mut &'static str,
) -> Result<(Schedule, Generated), Error> {
    let settings = Settings { cpu: options.cpu, verify: options.verify, records_origins: observer.wants_origins() };
    let (mut schedule, mut generated, mut sizes) = (None, None, Vec::with_capacity(PHASES.len()));
    let mut spent = Duration::ZERO;
    let is_left_out = |phase: &Phase| effort == Effort::Least || options.disables(phase.name);
    for phase in PHASES.iter().filter(|phase| !(phase.is_optional && is_left_out(phase))) {
        if phase.is_optional && matches!(effort, Effort::Within(limit) if spent > limit) {
            return Err(Error::OverBudget);
        }
        let start = Instant::now();
        *current = phase.name;
        match phase.run {
            Run::Again(_) if sizes.contains(&(phase.name, graph.id_limit())) => continue,
            _ if phase.is_about_loops && !graph.nodes().any(|node| graph.op(node) == ir::Op::LoopBegin) => {}
            Run::WithVectors(run) => match options.cpu.vectors {
                Some(level) => run(graph, level),
                None => continue,
            },
            Run::OnGraph(run) | Run::Again(run) => run(graph),
            Run::AfterRemarks(run) => {
                if graph.findings.is_some() {
                    observer.remarks(remarks::collect(graph));
                }
                run(graph);
            }
            Run::WithMethods(run) => match methods {
                Some(methods) => run(graph, methods)?,
                None => continue,
            },
            Run::UnderStress(run) => match graph.host.stress_countdown() {
                Some(countdown) => run(graph, countdown),
                None => continue,
            },
            Run::Schedule => schedule.insert(Schedule::new(graph)).drop_anchors(graph),
            Run::Generate => {
                generated = schedule.as_ref().map(|at| backend::generate(graph, at, settings)).transpose()?
            }
        }
        if schedule.is_none() {
            canonicalize::run(graph);
        }
        let (name, time) = (phase.name, start.elapsed());
        spent += time;
        sizes.push((name, graph.id_limit()));
        observer.after_phase(&PhaseReport {
            name,
            time,
            graph,
            schedule: schedule.as_ref(),
            generated: generated.as_ref(),
        });
        if options.verify && generated.is_none() {
            ir::verify(graph).map_err(|message| Error::Fault { phase: name, message })?;
        }
    }
    Ok(schedule.zip(generated).expect("the last phases schedule and generate code"))
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::compiler::ir::testing::{CLASS_TREE, empty_graph};

    #[test]
    fn a_panic_is_an_error_that_names_its_phase() {
        struct Saboteur;
        impl Observer for Saboteur {
            fn after_phase(&mut self, report: &PhaseReport) {
                assert!(report.name != "lower", "on purpose");
            }
        }
        let error = compile(&CLASS_TREE, empty_graph().request, &Options::default(), &mut Saboteur).unwrap_err();
        assert_eq!(error.to_string(), "internal error in the phase lower: on purpose");
    }
}
