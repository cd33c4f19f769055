//! The command line.

use std::path::{Path, PathBuf};

use jitvm::jdk::Jdk;

use crate::Result;
use crate::metrics::{self, Metric};
use crate::peer::Peer;
use crate::support::Program;

pub const USAGE: &str = "\
make bench ONLY='[OPTION...] [NAME...]'

  NAME                     only the programs whose names contain it
  --folder=FOLDER          a folder of programs; may be repeated (benches/programs and tests/programs/startup)
  --peer=\"LABEL=HOME ...\"  the java of the JDK in HOME, with options; may be repeated (that of JAVA_HOME)
  --metric=NAME            wall, peak or rss; may be repeated (all three)
  --compiler               compare with C2 by -XX:+CITime instead: the metrics are time and speed
  --runs=N                 how often each VM runs each program (3)
  --rounds=N               how many rounds a benchmark does in one run (10)
  --table=FILE             write the table, in Markdown
  --plot=FILE              draw the table, in SVG
  --redraw=FILE            measure nothing, and take the first table of ratios in this Markdown file
  -DKEY=VALUE              goes to every VM; any other option goes to jitvm alone
";

const BENCHMARKS: &str = "benches/programs";
const START_UP: &str = "tests/programs/startup";

#[derive(Default)]
pub struct Settings {
    pub names: Vec<String>,
    pub folders: Vec<String>,
    pub peers: Vec<Peer>,
    pub metrics: Vec<&'static Metric>,
    pub compares_compilers: bool,
    pub runs: usize,
    pub table: Option<PathBuf>,
    pub plot: Option<PathBuf>,
    pub redraw: Option<PathBuf>,
    pub vm_options: Vec<String>,
    shared_options: Vec<String>,
    rounds: Option<usize>,
    /// The release to compile for, if a peer is older than `javac`.
    release: Option<u16>,
}

impl Settings {
    pub fn parse(arguments: Vec<String>) -> Result<Settings> {
        let jdk = Jdk::locate().map_err(|error| format!("{error}. {}", error.remedy()))?;
        let (mut settings, mut metric_names) = (Settings { runs: 3, ..Settings::default() }, Vec::new());
        for argument in &arguments {
            let (option, value) = argument.split_once('=').unwrap_or((argument, ""));
            let count = || value.parse().ok().filter(|&count| count > 0).ok_or(format!("{option} needs a count"));
            match option {
                "--folder" if !Path::new(value).is_dir() => return Err(format!("there is no folder {value}")),
                "--folder" => settings.folders.push(value.into()),
                "--peer" => settings.peers.push(Peer::parse(value, &jdk)?),
                "--metric" => metric_names.push(value),
                "--compiler" => settings.compares_compilers = true,
                "--runs" => settings.runs = count()?,
                "--rounds" => settings.rounds = Some(count()?),
                "--table" => settings.table = Some(value.into()),
                "--plot" => settings.plot = Some(value.into()),
                "--redraw" => settings.redraw = Some(value.into()),
                _ if option.starts_with("-D") => settings.shared_options.push(argument.clone()),
                _ if option.starts_with('-') => settings.vm_options.push(argument.clone()),
                _ => settings.names.push(argument.to_lowercase()),
            }
        }
        let oldest = settings.peers.iter().map(|peer| peer.feature_version).min();
        settings.release = oldest.filter(|&oldest| oldest < jdk.feature_version);
        if settings.peers.is_empty() {
            settings.peers.push(Peer::java_of(jdk));
        }
        if settings.folders.is_empty() {
            // The start-up programs end before C2 has compiled anything.
            let start_up = (!settings.compares_compilers).then_some(START_UP);
            settings.folders.extend([BENCHMARKS].into_iter().chain(start_up).map(String::from));
        }
        if settings.compares_compilers {
            settings.shared_options.push("-XX:+CITime".into());
        }
        let known = if settings.compares_compilers { &metrics::OF_COMPILERS[..] } else { &metrics::OF_RUNS };
        let find = |name| known.iter().find(|metric| metric.name == name).ok_or(format!("there is no metric {name}"));
        settings.metrics = match metric_names.is_empty() {
            true => known.iter().collect(),
            false => metric_names.into_iter().map(find).collect::<Result<_>>()?,
        };
        Ok(settings)
    }

    pub fn programs_in(&self, folder: &str) -> Vec<Program> {
        let mut programs = Program::all_for_release(folder, self.release);
        let is_named = |program: &Program| self.names.iter().any(|name| program.name.to_lowercase().contains(name));
        programs.retain(|program| self.names.is_empty() || is_named(program));
        for program in &mut programs {
            program.options.extend_from_slice(&self.shared_options);
            program.arguments.extend(self.rounds.filter(|_| folder != START_UP).map(|rounds| rounds.to_string()));
        }
        programs
    }

    /// One for each metric of each peer.
    pub fn column_titles(&self) -> Vec<String> {
        let title = |peer: &Peer, metric: &Metric| match (self.peers.len(), self.metrics.len()) {
            (_, 1) => peer.label.clone(),
            (1, _) => metric.name.into(),
            _ => format!("{}, {}", peer.label, metric.name),
        };
        self.peers.iter().flat_map(|peer| self.metrics.iter().map(|metric| title(peer, metric))).collect()
    }
}
