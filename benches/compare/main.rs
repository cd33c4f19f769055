//! Times jitvm against other VMs: `cargo bench --bench compare -- --help`.
//!
//! Each figure is the peer's median divided by jitvm's, from alternating runs, so above 1 jitvm is ahead. Measuring
//! ends in a [`Table`], and the plot is drawn from nothing else.

mod metrics;
mod peer;
mod plot;
mod settings;
#[path = "../../tests/jitvm/support/mod.rs"]
pub mod support;
mod table;

use std::collections::BTreeMap;
use std::path::Path;
use std::process::ExitCode;

use metrics::Metric;
use peer::Peer;
use settings::{Settings, USAGE};
use support::{Outcome, Program, jitvm, run};
use table::{Row, Table};

type Result<T> = std::result::Result<T, String>;

fn main() -> ExitCode {
    // Cargo adds `--bench`.
    let arguments: Vec<String> = std::env::args().skip(1).filter(|argument| argument != "--bench").collect();
    if arguments.iter().any(|argument| argument == "--help") {
        print!("{USAGE}");
        return ExitCode::SUCCESS;
    }
    let outcome = Settings::parse(arguments).and_then(|settings| match &settings.redraw {
        Some(page) => save(&read_table(page)?, &settings),
        None => compare(&settings),
    });
    outcome.inspect_err(|fault| eprintln!("{fault}")).map_or(ExitCode::FAILURE, |()| ExitCode::SUCCESS)
}

fn read_table(page: &Path) -> Result<Table> {
    let text = std::fs::read_to_string(page).map_err(|error| format!("{}: {error}", page.display()))?;
    Table::first_in(&text).ok_or_else(|| format!("{} has no table of ratios", page.display()))
}

fn save(table: &Table, settings: &Settings) -> Result<()> {
    let write =
        |file: &Path, text: String| std::fs::write(file, text).map_err(|error| format!("{}: {error}", file.display()));
    settings.table.iter().try_for_each(|file| write(file, table.to_string()))?;
    settings.plot.iter().try_for_each(|file| write(file, plot::draw(table)))
}

/// Prints each row as soon as it is known.
fn compare(settings: &Settings) -> Result<()> {
    let mut table = Table { columns: settings.column_titles(), rows: Vec::new() };
    let (mut chosen, mut failed) = (0, 0);
    print!("{table}");
    for folder in &settings.folders {
        let first = table.rows.len();
        for program in settings.programs_in(folder) {
            chosen += 1;
            match measure(&program, settings) {
                Ok(rows) => table.rows.extend(rows.into_iter().inspect(|row| println!("{row}"))),
                Err(fault) => {
                    eprintln!("{} FAILED: {fault}", program.name);
                    failed += 1;
                }
            }
        }
        let summaries = Row::summaries(folder, &table.rows[first..]);
        table.rows.extend(summaries.into_iter().inspect(|row| println!("{row}")));
    }
    save(&table, settings)?;
    match (chosen, failed) {
        (0, _) => Err(format!("no program's name contains {}", settings.names.join(" or "))),
        (_, 0) => Ok(()),
        _ => Err(format!("{failed} of {chosen} programs failed")),
    }
}

/// One row, or one for each feature that the program times.
fn measure(program: &Program, settings: &Settings) -> Result<Vec<Row>> {
    let mut theirs = vec![Vec::new(); settings.peers.len()];
    // Peers on the same JDK share jitvm's runs.
    let mut ours = BTreeMap::<&Path, Vec<Outcome>>::new();
    for round in 0..settings.runs {
        for (peer, outcomes) in settings.peers.iter().zip(&mut theirs) {
            let (expected, actual) = (peer.run(program)?, ours.entry(&peer.jdk_for_jitvm).or_default());
            if actual.len() == round {
                actual.push(run_jitvm(program, peer, &expected, settings)?);
            }
            outcomes.push(expected);
        }
    }
    let row = |name: &str, cost: &dyn Fn(&Metric, &Outcome) -> Option<f64>| {
        let typical =
            |metric, runs: &[Outcome]| metrics::median(runs.iter().filter_map(|run| cost(metric, run)).collect());
        let pairs = settings.peers.iter().zip(&theirs).map(|(peer, theirs)| (theirs, &ours[&*peer.jdk_for_jitvm]));
        let cells = pairs.flat_map(|pair| settings.metrics.iter().map(move |&metric| (metric, pair)));
        let ratios = cells.map(|(metric, (theirs, ours))| Some(typical(metric, theirs)? / typical(metric, ours)?));
        Row { name: name.into(), is_summary: false, ratios: ratios.collect() }
    };
    let features: Vec<Row> = metrics::features(&theirs[0][0])
        .map(|(name, _)| row(name, &|metric, outcome| metric.cost_of_feature(outcome, name)))
        .collect();
    Ok(match metrics::times_features(program) {
        true => features,
        false => vec![row(&program.name, &|metric, outcome| (metric.cost)(outcome))],
    })
}

fn run_jitvm(program: &Program, peer: &Peer, expected: &Outcome, settings: &Settings) -> Result<Outcome> {
    let mut command = jitvm();
    let actual =
        run(command.env("JAVA_HOME", &peer.jdk_for_jitvm).args(&settings.vm_options).args(program.command_line()));
    // The compilers' statistics are part of the output, and differ.
    match actual.difference(expected).filter(|_| !settings.compares_compilers || !actual.status.success()) {
        Some(difference) => Err(format!("against {}: {difference}", peer.label)),
        None => Ok(actual),
    }
}
