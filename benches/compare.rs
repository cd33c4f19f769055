//! Times jitvm against `java`: `cargo bench --bench compare -- [--runs=N] [--compiler] [NAME...] [-VM_OPTION...]`.
//!
//! Each figure is `java`'s median divided by jitvm's, from alternating runs, so above 1 jitvm is
//! ahead. Names pick programs by substring, and other options go to jitvm. `--compiler` compares the optimizing
//! compilers instead, by what `-XX:+CITime` prints.

#[path = "../tests/jitvm/support/mod.rs"]
pub mod support;

use std::process::ExitCode;

use support::{Outcome, Program, jdk_tool, jitvm, run};

const SUITES: [(&str, &str); 2] = [("throughput", "benches/programs"), ("start-up", "tests/programs/startup")];

type Metric = fn(&Outcome) -> Option<f64>;
type Metrics = &'static [(&'static str, Metric)];

const RUN_METRICS: Metrics = &[
    ("wall", |outcome| Some(outcome.wall.as_secs_f64())),
    ("peak", warm_round),
    ("rss", |outcome| Some(outcome.max_resident_kib as f64)),
];
const COMPILER_METRICS: Metrics =
    &[("time", compile_seconds), ("speed", |outcome| Some(1.0 / compile_speed(outcome)?))];

/// A ratio for each metric that the program has.
type Ratios = Vec<Option<f64>>;

struct Settings {
    runs: usize,
    compares_compilers: bool,
    names: Vec<String>,
    vm_options: Vec<String>,
}

impl Settings {
    fn metrics(&self) -> Metrics {
        if self.compares_compilers { COMPILER_METRICS } else { RUN_METRICS }
    }
}

fn main() -> ExitCode {
    match settings().and_then(|settings| compare(&settings)) {
        Ok(()) => ExitCode::SUCCESS,
        Err(fault) => {
            eprintln!("{fault}");
            ExitCode::FAILURE
        }
    }
}

fn settings() -> Result<Settings, String> {
    let mut settings = Settings { runs: 3, compares_compilers: false, names: Vec::new(), vm_options: Vec::new() };
    // Cargo adds `--bench`.
    for argument in std::env::args().skip(1).filter(|argument| argument != "--bench") {
        match argument.strip_prefix("--runs=") {
            Some(runs) => settings.runs = runs.parse().ok().filter(|&runs| runs > 0).ok_or("--runs needs a count")?,
            None if argument == "--compiler" => settings.compares_compilers = true,
            None if argument.starts_with('-') => settings.vm_options.push(argument),
            None => settings.names.push(argument.to_lowercase()),
        }
    }
    Ok(settings)
}

fn compare(settings: &Settings) -> Result<(), String> {
    let (mut chosen, mut failed) = (0, 0);
    // The start-up programs end before C2 has compiled anything.
    for &(title, folder) in &SUITES[..if settings.compares_compilers { 1 } else { SUITES.len() }] {
        let mut programs = Program::all_in(folder);
        let is_named = |program: &Program| settings.names.iter().any(|name| program.name.to_lowercase().contains(name));
        programs.retain(|program| settings.names.is_empty() || is_named(program));
        if !programs.is_empty() {
            chosen += programs.len();
            failed += compare_suite(title, &programs, settings);
        }
    }
    match (chosen, failed) {
        (0, _) => Err(format!("no program's name contains {}", settings.names.join(" or "))),
        (_, 0) => Ok(()),
        _ => Err(format!("{failed} of {chosen} programs failed")),
    }
}

/// Prints one table, and returns the number of programs that failed.
fn compare_suite(title: &str, programs: &[Program], settings: &Settings) -> usize {
    print_row(&format!("{title}: java / jitvm"), settings.metrics().iter().map(|&(name, _)| name.into()));
    let mut rows = Vec::new();
    for program in programs {
        match measure(program, settings) {
            Ok(ratios) => {
                print_ratios(&program.name, &ratios);
                rows.push(ratios);
            }
            Err(fault) => println!("{:28}FAILED: {fault}", program.name),
        }
    }
    let summary = |summarize: fn(Vec<f64>) -> Option<f64>| {
        (0..settings.metrics().len())
            .map(|metric| summarize(rows.iter().filter_map(|row| row[metric]).collect()))
            .collect::<Ratios>()
    };
    print_ratios("worst", &summary(|ratios| ratios.into_iter().reduce(f64::min)));
    print_ratios(&format!("geometric mean of {}", rows.len()), &summary(geometric_mean));
    println!();
    programs.len() - rows.len()
}

fn measure(program: &Program, settings: &Settings) -> Result<Ratios, String> {
    let (mut theirs, mut ours) = (Vec::new(), Vec::new());
    let program = program.clone().with_options(if settings.compares_compilers { &["-XX:+CITime"] } else { &[] });
    for _ in 0..settings.runs {
        let expected = run(jdk_tool("java").args(program.command_line()));
        if !expected.status.success() {
            return Err(format!("java itself ended with {}", expected.status));
        }
        let actual = run(jitvm().args(&settings.vm_options).args(program.command_line()));
        if let Some(difference) =
            actual.difference(&expected).filter(|_| !settings.compares_compilers || !actual.status.success())
        {
            return Err(difference);
        }
        theirs.push(expected);
        ours.push(actual);
    }
    let typical = |outcomes: &[Outcome], metric| median(outcomes.iter().filter_map(metric).collect());
    Ok(settings
        .metrics()
        .iter()
        .map(|&(_, metric)| Some(typical(&theirs, metric)? / typical(&ours, metric)?))
        .collect())
}

/// The number after `label`, in HotSpot's line for C2 or else in jitvm's table.
fn statistic(outcome: &Outcome, label: &str) -> Option<f64> {
    let text = outcome.stdout.split_once("C2 {").map_or(&outcome.stdout[..], |(_, c2)| c2.lines().next().unwrap_or(c2));
    text.split_once(label)?.1.split_whitespace().next()?.parse().ok()
}

fn compile_speed(outcome: &Outcome) -> Option<f64> {
    statistic(outcome, "speed:")
}

fn compile_seconds(outcome: &Outcome) -> Option<f64> {
    let of_c2 = || Some(statistic(outcome, "standard:")? + statistic(outcome, "osr:")?);
    of_c2().or_else(|| Some(statistic(outcome, "  total ")? / 1e3))
}

/// The median of the later half of the rounds, which a benchmark reports as `round N NANOSECONDS`.
fn warm_round(outcome: &Outcome) -> Option<f64> {
    let nanoseconds = |line: &str| line.strip_prefix("round ")?.split_once(' ')?.1.parse().ok();
    let mut rounds: Vec<f64> = outcome.stderr.lines().filter_map(nanoseconds).collect();
    median(rounds.split_off(rounds.len() / 2))
}

fn median(mut values: Vec<f64>) -> Option<f64> {
    values.sort_by(f64::total_cmp);
    Some(values.get(values.len() / 2)?.midpoint(values[(values.len() - 1) / 2]))
}

fn geometric_mean(values: Vec<f64>) -> Option<f64> {
    (!values.is_empty()).then(|| (values.iter().map(|value| value.ln()).sum::<f64>() / values.len() as f64).exp())
}

fn print_ratios(label: &str, ratios: &[Option<f64>]) {
    print_row(label, ratios.iter().map(|ratio| ratio.map_or("-".into(), |ratio| format!("{ratio:.2}"))));
}

fn print_row(label: &str, cells: impl Iterator<Item = String>) {
    println!("{label:28}{}", cells.map(|cell| format!("{cell:>8}")).collect::<String>());
}
