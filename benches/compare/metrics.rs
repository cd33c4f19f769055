//! What is read from a run. Each figure is a cost: less is better.

use crate::support::{Outcome, Program};

pub struct Metric {
    pub name: &'static str,
    pub cost: fn(&Outcome) -> Option<f64>,
}

const PEAK: &str = "peak";

pub static OF_RUNS: [Metric; 3] = [
    Metric { name: "wall", cost: |outcome| Some(outcome.wall.as_secs_f64()) },
    Metric { name: PEAK, cost: warm_round },
    Metric { name: "rss", cost: |outcome| Some(outcome.max_resident_kib as f64) },
];

/// These need `-XX:+CITime`.
pub static OF_COMPILERS: [Metric; 2] = [
    Metric { name: "time", cost: compile_seconds },
    Metric { name: "speed", cost: |outcome| Some(1.0 / statistic(outcome, "speed:")?) },
];

impl Metric {
    /// A feature has a peak speed and nothing else, since it shares its process with others.
    pub fn cost_of_feature(&self, outcome: &Outcome, feature: &str) -> Option<f64> {
        features(outcome).find(|&(name, _)| name == feature && self.name == PEAK).map(|(_, nanoseconds)| nanoseconds)
    }
}

pub fn times_features(program: &Program) -> bool {
    program.classes.join("Feature.class").exists()
}

/// What `Feature.time` has reported, as `feature NANOSECONDS NAME`.
pub fn features(outcome: &Outcome) -> impl Iterator<Item = (&str, f64)> {
    let reports = outcome.stderr.lines().filter_map(|line| line.strip_prefix("feature ")?.split_once(' '));
    reports.filter_map(|(nanoseconds, name)| Some((name, nanoseconds.parse().ok()?)))
}

/// The median of the later half of the rounds, which a benchmark reports as `round N NANOSECONDS`.
fn warm_round(outcome: &Outcome) -> Option<f64> {
    let nanoseconds = |line: &str| line.strip_prefix("round ")?.split_once(' ')?.1.parse().ok();
    let mut rounds: Vec<f64> = outcome.stderr.lines().filter_map(nanoseconds).collect();
    median(rounds.split_off(rounds.len() / 2))
}

/// The number after `label`, in HotSpot's line for C2 or else in jitvm's table.
fn statistic(outcome: &Outcome, label: &str) -> Option<f64> {
    let text = outcome.stdout.split_once("C2 {").map_or(&outcome.stdout[..], |(_, c2)| c2.lines().next().unwrap_or(c2));
    text.split_once(label)?.1.split_whitespace().next()?.parse().ok()
}

fn compile_seconds(outcome: &Outcome) -> Option<f64> {
    let of_c2 = || Some(statistic(outcome, "standard:")? + statistic(outcome, "osr:")?);
    of_c2().or_else(|| Some(statistic(outcome, "  total ")? / 1e3))
}

pub fn median(mut values: Vec<f64>) -> Option<f64> {
    values.sort_by(f64::total_cmp);
    Some(values.get(values.len() / 2)?.midpoint(values[(values.len() - 1) / 2]))
}
