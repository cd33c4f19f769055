//! Records the run, for `--report` and `--log-json`.
//!
//! The VM tells of what happens through [`emit`], and of what the compiler did through a [`Recorder`]. Neither costs
//! more than a load and a branch unless one of the options is given.

mod bytecode;
mod chunks;
mod compilation;
mod event;
mod graphs;
mod page;
mod recording;
mod sampler;
mod sources;
mod timeline;

use std::fs::File;
use std::io::{self, LineWriter};
use std::path::{Path, PathBuf};
use std::sync::OnceLock;
use std::time::{Duration, Instant};

use parking_lot::{Mutex, MutexGuard};

pub use compilation::Recorder;
pub use event::{Event, Frame, Method};
pub use sampler::Locate;

use compilation::Compilation;
use recording::Recording;

use crate::runtime::MethodRef;
use crate::runtime::exceptions::warn;

/// How often the recording's own thread takes in what has arrived.
const PERIOD: Duration = Duration::from_millis(20);
/// That thread gives way to the program and the compiler.
const NICENESS: i32 = 4;

#[derive(Clone, Debug, Default, PartialEq)]
pub struct Options {
    pub page: Option<PathBuf>,
    pub json_log: Option<PathBuf>,
    /// The folders and archives in which sources are looked for, in order.
    pub source_path: Vec<PathBuf>,
    /// The name of the program.
    pub title: String,
}

/// A file that was asked for cannot be written.
#[derive(Debug)]
pub struct Error {
    file: PathBuf,
    cause: io::Error,
}

impl std::fmt::Display for Error {
    fn fmt(&self, out: &mut std::fmt::Formatter) -> std::fmt::Result {
        write!(out, "cannot write {}: {}", self.file.display(), self.cause)
    }
}

struct Report {
    options: Options,
    started: Instant,
    json_log: Mutex<Option<LineWriter<File>>>,
    /// The program's threads only leave things here. All work on them is done elsewhere, so that it delays nothing.
    events: Mutex<Vec<(Duration, Event)>>,
    compilations: Mutex<Vec<Compilation>>,
    /// With the page's file, until that is written.
    recording: Mutex<Option<(Recording, File)>>,
}

static REPORT: OnceLock<Report> = OnceLock::new();

/// Starts to record, if the options ask for that. The files are made now, so that a run is not wasted on a bad name.
pub fn install(options: Options, locate: Locate) -> Result<(), Error> {
    if options.page.is_none() && options.json_log.is_none() {
        return Ok(());
    }
    let create = |file: &Path| File::create(file).map_err(|cause| Error { file: file.into(), cause });
    let json_log = options.json_log.as_deref().map(create).transpose()?.map(LineWriter::new).into();
    let recording =
        options.page.as_deref().map(create).transpose()?.map(|file| (Recording::new(&options), file)).into();
    let (events, compilations) = Default::default();
    let report =
        REPORT.get_or_init(|| Report { options, started: Instant::now(), json_log, events, compilations, recording });
    let Some(file) = &report.options.page else { return Ok(()) };
    crate::runtime::unloading::keep_metadata();
    let worker = std::thread::Builder::new().name("report".into()).spawn(|| report.work());
    worker.and_then(|_| sampler::start(locate)).map_err(|cause| Error { file: file.clone(), cause })
}

/// `event` is called only if someone listens.
#[inline]
pub fn emit(event: impl FnOnce() -> Event) {
    if let Some(report) = REPORT.get() {
        report.receive(event());
    }
}

/// Writes the page. The process is about to end.
pub fn finish() {
    let Some(report @ Report { options: Options { page: Some(path), .. }, .. }) = REPORT.get() else { return };
    let (duration, cpu) = (report.started.elapsed(), sampler::stop());
    // The lock is held to the end, so that a second thread on its way out waits for the page.
    let mut guard = report.recording.lock();
    let Some((mut recording, file)) = guard.take() else { return };
    while report.step(&mut recording) {}
    let written = page::write(file, &recording.finish(&report.options.title, duration, cpu));
    match written {
        Ok(()) => warn(format_args!("wrote {}", path.display())),
        Err(cause) => warn(format_args!("{}", Error { file: path.clone(), cause })),
    }
}

/// The report, if it makes a page.
fn for_page() -> Option<&'static Report> {
    REPORT.get().filter(|report| report.options.page.is_some())
}

impl Report {
    #[cold]
    fn receive(&self, event: Event) {
        // Under the lock, so that the times in the log ascend.
        let mut log = self.json_log.lock();
        let time = self.started.elapsed();
        if let Some((file, path)) = log.as_mut().zip(self.options.json_log.as_ref())
            && let Err(cause) = event.write_line(time, file)
        {
            warn(format_args!("{}", Error { file: path.clone(), cause }));
            *log = None;
        }
        if self.options.page.is_some() {
            self.events.lock().push((time, event));
        }
    }

    fn work(&self) {
        sampler::dedicate_thread(sampler::Tier::Recording);
        // On Linux the priority is the calling thread's alone.
        _ = rustix::process::nice(NICENESS);
        loop {
            let mut guard = self.recording.lock();
            let Some((recording, _)) = &mut *guard else { return };
            let was_busy = self.step(recording);
            MutexGuard::unlock_fair(guard);
            if !was_busy {
                std::thread::sleep(PERIOD);
            }
        }
    }

    /// Takes in the events, the samples and one compilation, and answers whether there was one. The events are
    /// fetched last, so that they hold the start of each compilation that the others name.
    fn step(&self, recording: &mut Recording) -> bool {
        let compilation = self.compilations.lock().pop();
        let samples = Vec::from_iter(std::iter::from_fn(sampler::next_sample));
        let events = std::mem::take(&mut *self.events.lock());
        events.into_iter().for_each(|(time, event)| recording.add_event(time, event));
        samples.into_iter().for_each(|sample| recording.add_sample(sample));
        compilation.map(|compilation| recording.add_compilation(compilation)).is_some()
    }
}

/// Whether a method is the user's, and not the JDK's.
fn is_own(method: MethodRef) -> bool {
    let class = method.holder();
    !class.is_trusted() && !["java/", "jdk/", "sun/"].iter().any(|root| class.name.starts_with(root.as_bytes()))
}

/// The unit of all times in the log and the page.
fn milliseconds(time: Duration) -> f64 {
    time.as_micros() as f64 / 1e3
}
