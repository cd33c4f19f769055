//! All that has been recorded of the run. The serialized types here and below are those of `web/types.js`.

use std::cmp::Reverse;
use std::collections::BTreeMap;
use std::time::Duration;

use rustc_hash::{FxHashMap, FxHashSet};
use serde::Serialize;

use super::chunks::{Chunks, Name};
use super::compilation::{Compilation, Owners};
use super::sampler::{Sample, Tier};
use super::sources::{self, Sources};
use super::timeline::Timeline;
use super::{Event, Frame, Options, bytecode, is_own, milliseconds};
use crate::classfile::bytecode::Bci;
use crate::compiler::code;
use crate::runtime::{MethodRef, arena, text};

/// What the data may take in the page, and how much of that the hottest compilations get before all others have
/// their decisions.
const LARGEST_DATA: usize = 19_000_000;
const FIRST_SHARE: usize = LARGEST_DATA / 2;

pub struct Recording {
    methods: FxHashMap<u32, Method>,
    compilations: BTreeMap<u32, Summary>,
    deoptimizations: FxHashMap<(u32, &'static str, Frame, Vec<Frame>), Deoptimization>,
    timeline: Timeline,
    chunks: Chunks,
    sources: Sources,
    /// The bytecode and the sources that have been made chunks of, or looked for in vain.
    listed: FxHashSet<Name>,
}

#[derive(Serialize)]
struct Run<'a> {
    title: &'a str,
    command: String,
    version: &'static str,
    duration: f64,
    cpu: f64,
    methods: Vec<&'a Method>,
    compilations: Vec<&'a Summary>,
    deoptimizations: Vec<&'a Deoptimization>,
    timeline: &'a Timeline,
}

#[derive(Serialize)]
struct Method {
    id: u32,
    class: String,
    name: String,
    descriptor: String,
    is_own: bool,
    is_native: bool,
    file: Option<String>,
    samples: u32,
    inlined_samples: u32,
}

#[derive(Default, Serialize)]
struct Summary {
    id: u32,
    method: u32,
    osr: Option<Bci>,
    tier: code::Tier,
    start: f64,
    end: Option<f64>,
    retired: Option<f64>,
    failure: Option<String>,
    code_size: usize,
    inlined: Vec<u32>,
    samples: FxHashMap<u32, u32>,
    #[serde(skip)]
    is_requested: bool,
    #[serde(skip)]
    owners: Owners,
}

#[derive(Serialize)]
struct Deoptimization {
    compilation: u32,
    cause: &'static str,
    at: Place,
    frames: Vec<Place>,
    count: u64,
    first: f64,
}

#[derive(Serialize)]
struct Place {
    method: u32,
    bci: Bci,
    line: Option<u16>,
}

impl Recording {
    pub fn new(options: &Options) -> Recording {
        let (methods, compilations, deoptimizations, timeline, listed) = Default::default();
        let (chunks, sources) = (Chunks::new(), Sources::new(&options.source_path));
        Recording { methods, compilations, deoptimizations, timeline, chunks, sources, listed }
    }

    pub fn add_event(&mut self, time: Duration, event: Event) {
        let now = milliseconds(time);
        match event {
            Event::ClassLoaded { .. } => {}
            Event::CompilationStarted { compilation: id, method, osr, tier } => {
                let method = self.method(method.0).id;
                self.compilations.insert(id, Summary { id, method, osr, tier, start: now, ..Summary::default() });
            }
            Event::CompilationInstalled { compilation, code_size } => {
                self.update(compilation, |summary| (summary.end, summary.code_size) = (Some(now), code_size));
            }
            Event::CompilationFailed { compilation, reason } => {
                self.update(compilation, |summary| (summary.end, summary.failure) = (Some(now), Some(reason)));
            }
            Event::MadeNotEntrant { compilation } => self.update(compilation, |summary| summary.retired = Some(now)),
            Event::Deoptimized { compilation, cause, at, frames, .. } => {
                self.timeline.at(time).deoptimizations += 1;
                let key = (compilation, cause, at, frames);
                if let Some(known) = self.deoptimizations.get_mut(&key) {
                    known.count += 1;
                } else if self.compilations.contains_key(&compilation) {
                    let mut place = |&Frame { method, bci, line }| Place { method: self.list(method.0), bci, line };
                    let (at, frames) = (place(&at), key.3.iter().map(place).collect());
                    self.deoptimizations
                        .insert(key, Deoptimization { compilation, cause, at, frames, count: 1, first: now });
                }
            }
            Event::Collected { is_full, pause, bytes_after, .. } => {
                let slice = self.timeline.at(time.saturating_sub(pause));
                *if is_full { &mut slice.full_collections } else { &mut slice.young_collections } += 1;
                slice.pause += milliseconds(pause);
                slice.heap = bytes_after;
            }
        }
    }

    pub fn add_compilation(&mut self, compilation: Compilation) {
        let Compilation { id, is_requested, methods, decisions, code } = compilation;
        let (compiled, called) = methods.split_at(decisions.scopes.len());
        self.list(methods[0]);
        let mut inlined: Vec<u32> = compiled.iter().skip(1).map(|method| self.list(method)).collect();
        inlined.sort_unstable();
        inlined.dedup();
        called.iter().for_each(|method| _ = self.method(method));
        self.chunks.add(Name::Decisions(id), &decisions);
        self.chunks.add(Name::Code(id), &code);
        self.update(id, |summary| {
            (summary.inlined, summary.is_requested) = (inlined, is_requested);
            summary.owners = Owners::new(decisions, &code);
        });
    }

    pub fn add_sample(&mut self, Sample { time, tier, subject, offset }: Sample) {
        self.timeline.at(time).samples[tier as usize] += 1;
        match tier {
            // SAFETY: the sampler took this id from a method.
            Tier::Interpreted | Tier::Native => self.method(unsafe { arena::at(subject) }).samples += 1,
            _ => self.update(subject, |summary| *summary.samples.entry(offset).or_default() += 1),
        }
    }

    fn update(&mut self, compilation: u32, change: impl FnOnce(&mut Summary)) {
        self.compilations.get_mut(&compilation).map(change);
    }

    fn method(&mut self, method: MethodRef) -> &mut Method {
        let class = method.holder();
        self.methods.entry(method.id()).or_insert_with(|| Method {
            id: method.id(),
            class: class.to_string(),
            name: text(method.name).into(),
            descriptor: text(method.descriptor).into(),
            is_own: is_own(method),
            is_native: method.code.is_empty(),
            file: sources::file_of(class),
            samples: 0,
            inlined_samples: 0,
        })
    }

    /// Keeps a method with its bytecode and its source, and answers with its id.
    fn list(&mut self, method: MethodRef) -> u32 {
        if self.listed.insert(Name::Bytecode(method.id())) {
            self.chunks.add(Name::Bytecode(method.id()), &bytecode::listing(method));
            if let Some(file) = self.method(method).file.clone()
                && self.listed.insert(Name::Source(file.clone()))
                && let Some(lines) = self.sources.read(&file)
            {
                self.chunks.add(Name::Source(file), &lines);
            }
        }
        method.id()
    }

    /// The chunks of the page, by name.
    pub fn finish(mut self, title: &str, duration: Duration, cpu: Duration) -> Vec<(String, Vec<u8>)> {
        self.credit_inlined_methods();
        let mut deoptimizations: Vec<_> = self.deoptimizations.values().collect();
        deoptimizations.sort_by(|a, b| a.first.total_cmp(&b.first));
        let arguments: Vec<_> =
            std::env::args_os().skip(1).map(|argument| argument.to_string_lossy().into_owned()).collect();
        let run = Run {
            title,
            command: arguments.join(" "),
            version: concat!("jitvm ", env!("CARGO_PKG_VERSION")),
            duration: milliseconds(duration),
            cpu: milliseconds(cpu),
            methods: self.methods.values().collect(),
            compilations: self.compilations.values().collect(),
            deoptimizations,
            timeline: &self.timeline,
        };
        self.chunks.add(Name::Run, &run);
        self.chunks.choose([Name::Run], usize::MAX);
        self.choose_compilations();
        self.chunks.chosen
    }

    fn credit_inlined_methods(&mut self) {
        for summary in self.compilations.values() {
            for (&offset, samples) in &summary.samples {
                for method in summary.owners.at(offset) {
                    self.methods.entry(method.0).and_modify(|method| method.inlined_samples += samples);
                }
            }
        }
    }

    /// The requested and the hottest ones whole, then the decisions of the rest, then their code while there is room.
    fn choose_compilations(&mut self) {
        let mut ranking: Vec<&Summary> = self.compilations.values().collect();
        ranking.sort_by_cached_key(|summary| {
            let samples: u32 = summary.samples.values().sum();
            Reverse((summary.is_requested, samples, self.methods[&summary.method].is_own, summary.id))
        });
        for (is_whole, limit) in [(true, FIRST_SHARE), (false, LARGEST_DATA), (true, LARGEST_DATA)] {
            for summary in &ranking {
                let methods = summary.inlined.iter().chain([&summary.method]).map(|id| &self.methods[id]);
                let files =
                    methods.clone().filter(|method| is_whole || method.is_own).filter_map(|method| method.file.clone());
                let own = [Some(Name::Decisions(summary.id)), is_whole.then_some(Name::Code(summary.id))];
                let shared = methods.map(|method| Name::Bytecode(method.id)).chain(files.map(Name::Source));
                self.chunks.choose(
                    own.into_iter().flatten().chain(shared),
                    if summary.is_requested { LARGEST_DATA } else { limit },
                );
            }
        }
    }
}
